//! The command palette, which finds actions by name and also takes a few commands of vi.

use std::cmp::Reverse;

use super::prompt::{PromptEvent, rows_of};
use super::{Layer, Overlay, PromptLine, Response, above_footer};
use crate::tui::actions::{Action, Binding, all_bindings, binding_named, name_of};
use crate::tui::canvas::{Canvas, Row};
use crate::tui::context::Context;
use crate::tui::features::{QUIT_UNSAVED, SAVE_AND_QUIT, is_substitution};
use crate::tui::fuzzy::Fuzzy;
use crate::tui::keymap::Key;
use crate::tui::layout::{BORDERS, framed_height};
use crate::tui::scroll::moved_within;

const MAX_ROWS: u16 = 10;
const WIDTH: u16 = 76;
const EMBED_ADVICE: &str =
    "with --embed OUT.cpp, or [embed] in wavebench.toml, each full build embeds";

pub struct Palette {
    line: PromptLine,
    /// The commands that match the text, the best first.
    offered: Vec<&'static Binding>,
    chosen: usize,
}

/// Opens the palette on a command that waits for its arguments, with `suggestion` typed in.
pub fn ask_for_arguments(action: Action, suggestion: &str, cx: &mut Context) {
    cx.open(Palette::new(&format!("{} {suggestion}", name_of(action))));
}

fn vi_way_to_quit(typed: &str) -> Option<Action> {
    match typed.trim() {
        "wq" | "x" => Some(SAVE_AND_QUIT),
        "q!" => Some(QUIT_UNSAVED),
        _ => None,
    }
}

fn command_with_arguments(typed: &str) -> Option<&'static Binding> {
    let (name, _) = typed.trim_start().split_once(' ')?;
    binding_named(name).filter(|binding| binding.takes_arguments())
}

fn matching_commands(typed: &str) -> Vec<&'static Binding> {
    if let Some(binding) = command_with_arguments(typed) {
        return vec![binding];
    }
    let is_line_number = typed.trim().parse::<usize>().is_ok();
    if is_line_number || typed.contains('/') || vi_way_to_quit(typed).is_some() {
        return Vec::new();
    }
    let query = match typed {
        "w" => "save",
        "wa" => "save-all",
        "q" => "quit",
        other => other,
    };
    let mut fuzzy = Fuzzy::new(query);
    let mut ranked = Vec::new();
    for binding in all_bindings() {
        let by_name = fuzzy.score(binding.name);
        if let Some(score) = by_name.or_else(|| fuzzy.score(binding.meaning)) {
            // The very name comes first, then the other names, then the meanings.
            let rank = (binding.name == query, by_name.is_some(), score);
            ranked.push((Reverse(rank), binding));
        }
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, binding)| binding).collect()
}

impl Palette {
    pub fn new(typed: &str) -> Self {
        Self {
            line: PromptLine::new(" :", typed),
            offered: matching_commands(typed),
            chosen: 0,
        }
    }

    fn match_again(&mut self) {
        self.offered = matching_commands(&self.line.text);
        self.chosen = 0;
    }

    fn move_by(&mut self, rows: isize) {
        self.chosen = moved_within(self.chosen, rows, self.offered.len());
    }

    fn run(&self, cx: &mut Context) {
        let typed = self.line.text.as_str();
        if is_substitution(typed) {
            cx.run_with(Action::Replace, vec![typed.to_owned()]);
        } else if let Some(binding) = command_with_arguments(typed) {
            match shlex::split(typed) {
                Some(words) => cx.run_with(binding.action, words[1..].to_vec()),
                None => cx.complain("a quote is not closed"),
            }
        } else if let Ok(line) = typed.trim().parse() {
            cx.jump_to(line, 1);
        } else if let Some(action) = vi_way_to_quit(typed) {
            cx.run(action);
        } else if typed.split_whitespace().next() == Some("embed") {
            cx.inform(EMBED_ADVICE);
        } else if let Some(binding) = self.offered.get(self.chosen) {
            cx.run(binding.action);
        } else {
            cx.complain(format!("there is no command `{typed}`"));
        }
    }
}

impl Overlay for Palette {
    fn layer(&self) -> Layer {
        Layer::Prompt
    }

    fn on_key(&mut self, key: &Key, cx: &mut Context) -> Response {
        match self.line.on_key(key) {
            PromptEvent::Changed => self.match_again(),
            PromptEvent::Moved(motion) => self.move_by(rows_of(motion)),
            PromptEvent::Ignored => {}
            PromptEvent::Cancelled => return Response::Close,
            PromptEvent::Accepted => {
                self.run(cx);
                return Response::Close;
            }
        }
        Response::Used
    }

    fn on_paste(&mut self, text: &str, _cx: &mut Context) -> Response {
        self.line.paste(text);
        self.match_again();
        Response::Used
    }

    fn on_wheel(&mut self, rows: isize, _cx: &mut Context) -> Response {
        self.move_by(rows);
        Response::Used
    }

    fn prompt_line(&self) -> Option<&PromptLine> {
        Some(&self.line)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, cx: &Context) {
        if self.offered.is_empty() {
            return;
        }
        let height = framed_height(self.offered.len(), MAX_ROWS + BORDERS);
        let area = above_footer(cx.screen.area, WIDTH, height);
        let inside = canvas.popup(area, "Commands", "a number goes to that line");
        canvas.menu(inside, self.chosen, self.offered.len(), |canvas, index| {
            let binding = self.offered[index];
            let keys = cx.keymap.keys_in(cx.key_scope(), binding.action).join(" ");
            Row {
                left: vec![
                    format!("{:<20}", binding.name).into(),
                    canvas.faint(binding.meaning),
                ],
                right: vec![canvas.accent(keys + " ")],
            }
        });
    }
}

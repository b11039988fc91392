//! Every action with its keys. The help, the palette and docs/workbench.md are made from this table.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::app::Tab;
use crate::text::{did_you_mean, nearest_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Up,
    Down,
    Left,
    Right,
    WordLeft,
    WordRight,
    LineStart,
    LineEnd,
    PageUp,
    PageDown,
    Top,
    Bottom,
}

/// What changes the text or the selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Editing {
    Insert,
    Append,
    LineBelow,
    LineAbove,
    Select,
    SelectLines,
    SelectAll,
    Copy,
    Cut,
    Paste,
    Delete,
    Undo,
    Redo,
    Comment,
    Indent,
    Outdent,
    Complete,
    Fix,
    Revert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    Edit(Editing),
    Replace,
    Save,
    SaveAll,
    Changes,
    Explain,
    Definition,
    JumpBack,
    Uses,
    Expansion,
    Outline,
    Values,
    Effective,
    NextPane,
    PreviousPane,
    Open,
    Back,
    NextKernel,
    PreviousKernel,
    Find,
    NextMatch,
    PreviousMatch,
    NextProblem,
    PreviousProblem,
    Sort,
    Reverse,
    Build,
    BuildAll,
    Cancel,
    Editor,
    Log,
    Split,
    Zoom,
    Palette,
    Help,
    Suspend,
    Quit,
    Show(Tab),
    Library,
    Inspect,
    Hex,
    Extract,
    CompareHead,
    CompareBuild,
    Mark,
    MainLoop,
    Pressure,
    FreeRegisters,
    Hints,
    Lift,
    Retarget,
    Rename,
    New,
    BuildClient,
    Run,
    Results,
}

pub struct Binding {
    pub action: Action,
    /// For the palette.
    pub name: &'static str,
    /// A sequence of keys has spaces between them.
    pub keys: &'static [&'static str],
    pub meaning: &'static str,
}

const fn bind(
    action: Action,
    name: &'static str,
    keys: &'static [&'static str],
    meaning: &'static str,
) -> Binding {
    Binding {
        action,
        name,
        keys,
        meaning,
    }
}

pub const GROUPS: [(&str, &[Binding]); 8] = [
    (
        "Move",
        &[
            bind(Action::Move(Motion::Up), "up", &["k", "up"], "up"),
            bind(Action::Move(Motion::Down), "down", &["j", "down"], "down"),
            bind(Action::Move(Motion::Left), "left", &["h", "left"], "left"),
            bind(
                Action::Move(Motion::Right),
                "right",
                &["l", "right"],
                "right",
            ),
            bind(
                Action::Move(Motion::WordLeft),
                "word-left",
                &["W", "ctrl-left"],
                "a word left",
            ),
            bind(
                Action::Move(Motion::WordRight),
                "word-right",
                &["w", "ctrl-right"],
                "a word right",
            ),
            bind(
                Action::Move(Motion::LineStart),
                "line-start",
                &["0", "home"],
                "to the start of the line",
            ),
            bind(
                Action::Move(Motion::LineEnd),
                "line-end",
                &["$", "end"],
                "to the end of the line",
            ),
            bind(
                Action::Move(Motion::PageUp),
                "page-up",
                &["pageup", "ctrl-u"],
                "a page up",
            ),
            bind(
                Action::Move(Motion::PageDown),
                "page-down",
                &["pagedown", "ctrl-d"],
                "a page down",
            ),
            bind(
                Action::Move(Motion::Top),
                "top",
                &["g g", "ctrl-home"],
                "to the top",
            ),
            bind(
                Action::Move(Motion::Bottom),
                "bottom",
                &["G", "ctrl-end"],
                "to the bottom",
            ),
            bind(Action::NextPane, "next-pane", &["tab"], "next pane"),
            bind(
                Action::PreviousPane,
                "previous-pane",
                &["shift-tab"],
                "previous pane",
            ),
            bind(
                Action::Open,
                "open",
                &["enter"],
                "open the kernel or problem",
            ),
            bind(Action::Back, "back", &["esc"], "clear, or go back"),
            bind(
                Action::NextKernel,
                "next-kernel",
                &["J"],
                "next kernel, from any pane",
            ),
            bind(
                Action::PreviousKernel,
                "previous-kernel",
                &["K"],
                "previous kernel",
            ),
        ],
    ),
    (
        "Find",
        &[
            bind(
                Action::Find,
                "find",
                &["/"],
                "filter the list, or search the text",
            ),
            bind(Action::NextMatch, "next-match", &["n"], "next match"),
            bind(
                Action::PreviousMatch,
                "previous-match",
                &["N"],
                "previous match",
            ),
            bind(
                Action::NextProblem,
                "next-problem",
                &["] d"],
                "next problem",
            ),
            bind(
                Action::PreviousProblem,
                "previous-problem",
                &["[ d"],
                "previous problem",
            ),
            bind(
                Action::Sort,
                "sort",
                &["s"],
                "sort by name, status, target or size",
            ),
            bind(Action::Reverse, "reverse", &["S"], "reverse the order"),
        ],
    ),
    (
        "Know",
        &[
            bind(
                Action::Explain,
                "explain",
                &["space", "f1"],
                "explain what is at the cursor",
            ),
            bind(
                Action::Definition,
                "definition",
                &["g d", "f12"],
                "to the definition or branch target",
            ),
            bind(
                Action::JumpBack,
                "jump-back",
                &["ctrl-o"],
                "back to where you came from",
            ),
            bind(
                Action::Uses,
                "uses",
                &["g r"],
                "list uses; :uses v200 takes a name",
            ),
            bind(
                Action::Outline,
                "outline",
                &["g o"],
                "list labels and macros",
            ),
            bind(
                Action::Expansion,
                "expand",
                &["g m"],
                "expand the macro or repeat block",
            ),
            bind(
                Action::Values,
                "values",
                &["g v"],
                "show the registers behind symbols",
            ),
            bind(
                Action::Effective,
                "effective-config",
                &["g e"],
                "the config with its defaults",
            ),
        ],
    ),
    (
        "Tune",
        &[
            bind(Action::MainLoop, "main-loop", &["M"], "to the main loop"),
            bind(
                Action::Pressure,
                "pressure",
                &["g p"],
                "show the live registers of each line",
            ),
            bind(
                Action::FreeRegisters,
                "free-registers",
                &["g f"],
                "list the registers that are free",
            ),
            bind(
                Action::Hints,
                "hints",
                &["g i"],
                "show hints among the problems",
            ),
            bind(
                Action::Lift,
                "lift",
                &["g t"],
                "turn raw words into text with labels",
            ),
            bind(
                Action::Retarget,
                "retarget",
                &[],
                "move to a target: :retarget GFX",
            ),
            bind(
                Action::Rename,
                "rename",
                &[],
                "file and symbols: :rename NAME",
            ),
            bind(Action::New, "new", &[], "from a template: :new NAME [GFX]"),
        ],
    ),
    (
        "Edit",
        &[
            bind(
                Action::Edit(Editing::Insert),
                "insert",
                &["i"],
                "start typing; Esc stops",
            ),
            bind(
                Action::Edit(Editing::Append),
                "append",
                &["A"],
                "type at the end of the line",
            ),
            bind(
                Action::Edit(Editing::LineBelow),
                "line-below",
                &["o"],
                "type on a new line below",
            ),
            bind(
                Action::Edit(Editing::LineAbove),
                "line-above",
                &["O"],
                "type on a new line above",
            ),
            bind(
                Action::Edit(Editing::Select),
                "select",
                &["v"],
                "select, as Shift and the mouse do",
            ),
            bind(
                Action::Edit(Editing::SelectLines),
                "select-lines",
                &["V"],
                "select whole lines",
            ),
            bind(
                Action::Edit(Editing::SelectAll),
                "select-all",
                &["ctrl-a"],
                "select all of this pane",
            ),
            bind(
                Action::Edit(Editing::Copy),
                "copy",
                &["y y"],
                "copy the selection or the line",
            ),
            bind(
                Action::Edit(Editing::Cut),
                "cut",
                &["d d", "ctrl-x"],
                "cut the selection or the line",
            ),
            bind(
                Action::Edit(Editing::Paste),
                "paste",
                &["p", "ctrl-v"],
                "paste what was copied here",
            ),
            bind(
                Action::Edit(Editing::Delete),
                "delete",
                &["x", "delete"],
                "delete the selection or a character",
            ),
            bind(Action::Edit(Editing::Undo), "undo", &["u"], "undo"),
            bind(Action::Edit(Editing::Redo), "redo", &["ctrl-r"], "redo"),
            bind(
                Action::Edit(Editing::Comment),
                "comment",
                &["g c", "ctrl-/"],
                "comment lines out, or in",
            ),
            bind(Action::Edit(Editing::Indent), "indent", &[">"], "indent"),
            bind(Action::Edit(Editing::Outdent), "outdent", &["<"], "outdent"),
            bind(
                Action::Replace,
                "replace",
                &["R"],
                "replace, by a regular expression",
            ),
            bind(
                Action::Edit(Editing::Complete),
                "complete",
                &["ctrl-space", "ctrl-n"],
                "complete the word; Tab accepts",
            ),
            bind(
                Action::Edit(Editing::Fix),
                "fix",
                &["a"],
                "fix the problem on this line",
            ),
        ],
    ),
    (
        "Work",
        &[
            bind(Action::Save, "save", &["ctrl-s"], "save"),
            bind(Action::SaveAll, "save-all", &[], "save every kernel"),
            bind(
                Action::Changes,
                "changes",
                &["D"],
                "show the unsaved changes",
            ),
            bind(
                Action::Edit(Editing::Revert),
                "revert",
                &[],
                "go back to the saved text",
            ),
            bind(Action::Build, "build", &["b"], "build this kernel alone"),
            bind(Action::BuildAll, "build-all", &["B"], "build every library"),
            bind(Action::BuildClient, "client", &[], "build Tensile's client"),
            bind(
                Action::Run,
                "run",
                &["g x"],
                "on the GPU; :run M,N,BATCH,K sets sizes",
            ),
            bind(Action::Results, "results", &["g s"], "show the last run"),
            bind(
                Action::Cancel,
                "cancel",
                &["X", "ctrl-c"],
                "cancel the build or the run",
            ),
            bind(
                Action::Editor,
                "editor",
                &["e"],
                "open $EDITOR at this line",
            ),
        ],
    ),
    (
        "Tabs",
        &[
            bind(
                Action::Show(Tab::Assembly),
                "assembly",
                &["1"],
                "the assembly",
            ),
            bind(
                Action::Show(Tab::Object),
                "object",
                &["2"],
                "inside the kernel's code object",
            ),
            bind(
                Action::Show(Tab::Analysis),
                "analysis",
                &["3"],
                "occupancy, loops, pressure, hints",
            ),
            bind(
                Action::Show(Tab::Diff),
                "diff",
                &["4"],
                "compare; :diff OLD [NEW] takes files",
            ),
            bind(Action::Log, "log", &["L", "5"], "show or hide the log"),
            bind(
                Action::Library,
                "library",
                &["g l"],
                "inside the library that was built",
            ),
            bind(
                Action::Inspect,
                "inspect",
                &[],
                "inside any file: :inspect FILE",
            ),
            bind(
                Action::Hex,
                "hex",
                &["H"],
                "the selected part as bytes, or back",
            ),
            bind(
                Action::Extract,
                "extract",
                &[],
                "write the part out: :extract DIR",
            ),
            bind(
                Action::CompareHead,
                "diff-head",
                &["g h"],
                "compare with git's HEAD",
            ),
            bind(
                Action::CompareBuild,
                "diff-build",
                &["g b"],
                "compare with the last build",
            ),
            bind(
                Action::Mark,
                "mark",
                &["m"],
                "compare other kernels with this one",
            ),
        ],
    ),
    (
        "Screen",
        &[
            bind(
                Action::Split,
                "split",
                &["|"],
                "panes side by side, or stacked",
            ),
            bind(
                Action::Zoom,
                "zoom",
                &["z"],
                "give this pane the whole screen",
            ),
            bind(
                Action::Palette,
                "commands",
                &[":"],
                "commands; :120 goes to line 120",
            ),
            bind(Action::Help, "help", &["?"], "help"),
            bind(Action::Suspend, "suspend", &["ctrl-z"], "suspend"),
            bind(Action::Quit, "quit", &["q"], "quit"),
        ],
    ),
];

pub fn bindings() -> impl Iterator<Item = &'static Binding> {
    GROUPS.iter().flat_map(|(_, bindings)| *bindings)
}

pub fn key_name(key: KeyEvent) -> String {
    let name = match key.code {
        KeyCode::Char(' ') => "space".to_owned(),
        // Terminals send one byte for both.
        KeyCode::Char('7') if key.modifiers == KeyModifiers::CONTROL => "/".to_owned(),
        KeyCode::Char(c) => c.to_string(),
        KeyCode::BackTab => return "shift-tab".to_owned(),
        KeyCode::F(number) => format!("f{number}"),
        other => format!("{other:?}").to_lowercase(),
    };
    let held = |modifier: KeyModifiers, prefix: &'static str| {
        if key.modifiers.contains(modifier) {
            prefix
        } else {
            ""
        }
    };
    format!(
        "{}{}{name}",
        held(KeyModifiers::CONTROL, "ctrl-"),
        held(KeyModifiers::ALT, "alt-")
    )
}

const NAMED_KEYS: &str = "space enter esc tab shift-tab backspace delete insert up down left right home end pageup pagedown";

fn is_key(name: &str) -> bool {
    let bare = name.trim_start_matches("ctrl-").trim_start_matches("alt-");
    bare.chars().count() == 1
        || NAMED_KEYS.split(' ').any(|known| known == bare)
        || bare
            .strip_prefix('f')
            .is_some_and(|number| matches!(number.parse(), Ok(1..=24)))
}

pub enum Lookup {
    Action(Action),
    /// More keys have to follow.
    Prefix,
    Unbound,
}

/// The keys in force.
pub struct Keymap(Vec<(String, Action)>);

impl Default for Keymap {
    fn default() -> Self {
        Self(
            bindings()
                .flat_map(|binding| {
                    binding
                        .keys
                        .iter()
                        .map(|&keys| (keys.to_owned(), binding.action))
                })
                .collect(),
        )
    }
}

/// Whether one sequence is the other, or starts it.
fn clash(a: &str, b: &str) -> bool {
    a.split(' ').zip(b.split(' ')).all(|(a, b)| a == b)
}

impl Keymap {
    /// The user's keys for a command replace its own, and are taken from any other that has them.
    pub fn with(own: &BTreeMap<String, Vec<String>>) -> Result<Self> {
        let (Self(mut all), mut added) = (Self::default(), Vec::<(String, Action)>::new());
        for (name, sequences) in own {
            let Some(binding) = bindings().find(|binding| binding.name == name) else {
                bail!(
                    "there is no command `{name}`{}",
                    did_you_mean(nearest_name(name, bindings().map(|binding| binding.name)))
                );
            };
            for sequence in sequences {
                if let Some(key) = sequence.split(' ').find(|key| !is_key(key)) {
                    bail!(
                        "`{key}` is no key; write them like \"x\", \"ctrl-x\", \"f5\" or, for a sequence, \"g d\""
                    );
                }
                if let Some((other, _)) = added.iter().find(|(other, _)| clash(other, sequence)) {
                    bail!("`{other}` and `{sequence}` cannot both be bound");
                }
                added.push((sequence.clone(), binding.action));
            }
            all.retain(|(_, action)| *action != binding.action);
        }
        all.retain(|(keys, _)| added.iter().all(|(own, _)| !clash(own, keys)));
        Ok(Self([all, added].concat()))
    }

    /// As they are typed: `]d`, `ctrl-u`.
    pub fn keys_of(&self, action: Action) -> Vec<String> {
        let shown = |keys: &String| {
            if keys.split(' ').all(|key| key.len() == 1) {
                keys.replace(' ', "")
            } else {
                keys.clone()
            }
        };
        self.0
            .iter()
            .filter(|(_, bound)| *bound == action)
            .map(|(keys, _)| shown(keys))
            .collect()
    }

    /// Without a key, the way through the palette.
    pub fn first_key(&self, action: Action) -> String {
        let by_name = || {
            bindings()
                .find(|binding| binding.action == action)
                .map(|binding| format!(":{}", binding.name))
        };
        self.keys_of(action)
            .into_iter()
            .next()
            .or_else(by_name)
            .unwrap_or_default()
    }

    pub fn look_up(&self, sequence: &str) -> Lookup {
        match self.0.iter().find(|(keys, _)| clash(keys, sequence)) {
            Some((keys, action)) if keys == sequence => Lookup::Action(*action),
            Some((keys, _)) if keys.len() > sequence.len() => Lookup::Prefix,
            _ => Lookup::Unbound,
        }
    }
}

//! Every action with its keys. The help, the palette and docs/workbench.md are made from this table.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    Top,
    Bottom,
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
}

pub struct Binding {
    pub action: Action,
    /// For the palette.
    pub name: &'static str,
    /// A sequence of keys has spaces between them.
    pub keys: &'static [&'static str],
    pub meaning: &'static str,
}

const fn bind(action: Action, name: &'static str, keys: &'static [&'static str], meaning: &'static str) -> Binding {
    Binding { action, name, keys, meaning }
}

pub const GROUPS: [(&str, &[Binding]); 4] = [
    (
        "Move",
        &[
            bind(Action::Up, "up", &["k", "up"], "up"),
            bind(Action::Down, "down", &["j", "down"], "down"),
            bind(Action::Left, "left", &["h", "left"], "left"),
            bind(Action::Right, "right", &["l", "right"], "right"),
            bind(Action::PageUp, "page-up", &["pageup", "ctrl-u"], "a page up"),
            bind(Action::PageDown, "page-down", &["pagedown", "ctrl-d"], "a page down"),
            bind(Action::Top, "top", &["g g", "home"], "to the top"),
            bind(Action::Bottom, "bottom", &["G", "end"], "to the bottom"),
            bind(Action::NextPane, "next-pane", &["tab"], "next pane"),
            bind(Action::PreviousPane, "previous-pane", &["shift-tab"], "previous pane"),
            bind(Action::Open, "open", &["enter"], "open the kernel or problem"),
            bind(Action::Back, "back", &["esc"], "clear, or go back"),
            bind(Action::NextKernel, "next-kernel", &["J"], "next kernel, from any pane"),
            bind(Action::PreviousKernel, "previous-kernel", &["K"], "previous kernel"),
        ],
    ),
    (
        "Find",
        &[
            bind(Action::Find, "find", &["/"], "filter the list, or search the text"),
            bind(Action::NextMatch, "next-match", &["n"], "next match"),
            bind(Action::PreviousMatch, "previous-match", &["N"], "previous match"),
            bind(Action::NextProblem, "next-problem", &["] d"], "next problem"),
            bind(Action::PreviousProblem, "previous-problem", &["[ d"], "previous problem"),
            bind(Action::Sort, "sort", &["s"], "sort by name, status, target or size"),
            bind(Action::Reverse, "reverse", &["S"], "reverse the order"),
        ],
    ),
    (
        "Work",
        &[
            bind(Action::Build, "build", &["b"], "build this kernel alone"),
            bind(Action::BuildAll, "build-all", &["B"], "build every library"),
            bind(Action::Cancel, "cancel", &["x", "ctrl-c"], "cancel the build"),
            bind(Action::Editor, "editor", &["e"], "open $EDITOR at this line"),
        ],
    ),
    (
        "Screen",
        &[
            bind(Action::Log, "log", &["L"], "show or hide the log"),
            bind(Action::Split, "split", &["|"], "panes side by side, or stacked"),
            bind(Action::Zoom, "zoom", &["z"], "give this pane the whole screen"),
            bind(Action::Palette, "commands", &[":"], "commands; :120 goes to line 120"),
            bind(Action::Help, "help", &["?"], "help"),
            bind(Action::Suspend, "suspend", &["ctrl-z"], "suspend"),
            bind(Action::Quit, "quit", &["q"], "quit"),
        ],
    ),
];

pub fn bindings() -> impl Iterator<Item = &'static Binding> {
    GROUPS.iter().flat_map(|(_, bindings)| *bindings)
}

impl Binding {
    /// As they are typed: `]d`, `ctrl-u`.
    pub fn shown_keys(&self) -> Vec<String> {
        self.keys.iter().map(|keys| keys.replace(' ', "")).collect()
    }
}

pub fn first_key(action: Action) -> String {
    bindings()
        .find(|binding| binding.action == action)
        .and_then(|binding| binding.shown_keys().into_iter().next())
        .unwrap_or_default()
}

pub fn key_name(key: KeyEvent) -> String {
    let name = match key.code {
        KeyCode::Char(' ') => "space".to_owned(),
        KeyCode::Char(c) => c.to_string(),
        KeyCode::BackTab => return "shift-tab".to_owned(),
        KeyCode::F(number) => format!("f{number}"),
        other => format!("{other:?}").to_lowercase(),
    };
    let held =
        |modifier: KeyModifiers, prefix: &'static str| if key.modifiers.contains(modifier) { prefix } else { "" };
    format!("{}{}{name}", held(KeyModifiers::CONTROL, "ctrl-"), held(KeyModifiers::ALT, "alt-"))
}

pub enum Lookup {
    Action(Action),
    /// More keys have to follow.
    Prefix,
    Unbound,
}

pub fn look_up(sequence: &str) -> Lookup {
    let is_continued = |keys: &&str| keys.strip_prefix(sequence).is_some_and(|rest| rest.starts_with(' '));
    match bindings().find(|binding| binding.keys.contains(&sequence)) {
        Some(binding) => Lookup::Action(binding.action),
        None if bindings().any(|binding| binding.keys.iter().any(is_continued)) => Lookup::Prefix,
        None => Lookup::Unbound,
    }
}

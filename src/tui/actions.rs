//! Every action with its keys. The help, the palette and docs/workbench.md are made from these
//! tables and from those of the tabs.

use super::features::vim::{self, IN_TEXT, Vim};
use super::layout::Resizing;
use super::scroll::Direction::{self, Backwards, Forwards};
use super::tabs::{TABS, TabKind};
use Action::*;
use Editing::*;
use Motion::*;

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

impl Motion {
    /// How many rows down it goes, unless it goes sideways.
    pub fn rows(self, page: isize) -> Option<isize> {
        match self {
            Up => Some(-1),
            Down => Some(1),
            PageUp => Some(-page),
            PageDown => Some(page),
            Top => Some(isize::MIN),
            Bottom => Some(isize::MAX),
            _ => None,
        }
    }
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
    Yank,
    Cut,
    Paste,
    Delete,
    Undo,
    Redo,
    Comment,
    Indent,
    Outdent,
    Complete,
    Revert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    /// A motion key was pressed with Shift.
    SelectTo(Motion),
    Edit(Editing),
    Vim(Vim),
    SearchWord(Direction),
    MoveLines(Direction),
    Related(Direction),
    Resize(Resizing),
    Schedule,
    Rewait,
    Dataflow,
    Against,
    RenameSymbol,
    Hide,
    /// An action that a tab or another component defines for itself, under a name of its own.
    Own(&'static str),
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
    Triage,
    Sort,
    Reverse,
    Explain,
    Definition,
    JumpBack,
    Uses,
    Outline,
    Expansion,
    Values,
    Effective,
    MainLoop,
    Pressure,
    FreeRegisters,
    Hints,
    Lift,
    Retarget,
    Rename,
    New,
    Replace,
    Fix,
    Save,
    SaveAll,
    Changes,
    Build,
    BuildAll,
    BuildClient,
    Run,
    Results,
    Cancel,
    Editor,
    Split,
    Zoom,
    Palette,
    Help,
    Suspend,
    Quit,
}

pub struct Binding {
    pub action: Action,
    /// The palette and the settings know the action by this name.
    pub name: &'static str,
    /// A sequence of keys has spaces between them.
    pub keys: &'static [&'static str],
    pub meaning: &'static str,
}

impl Binding {
    /// A command takes arguments if its help shows how to give them.
    pub fn takes_arguments(&self) -> bool {
        self.meaning.contains(&format!(":{} ", self.name))
    }
}

/// Makes a table of bindings from rows of action, name, keys and meaning.
macro_rules! bindings {
    ($($action:expr, $name:literal, $keys:expr, $meaning:literal;)*) => {
        &[$($crate::tui::actions::Binding {
            action: $action,
            name: $name,
            keys: &$keys,
            meaning: $meaning,
        }),*]
    };
}
pub(super) use bindings;

const MOVE: &[Binding] = bindings! {
    Move(Up), "up", ["k", "up"], "up";
    Move(Down), "down", ["j", "down"], "down";
    Move(Left), "left", ["h", "left"], "left";
    Move(Right), "right", ["l", "right"], "right";
    Move(WordLeft), "word-left", ["W", "ctrl-left"], "a word left";
    Move(WordRight), "word-right", ["w", "ctrl-right"], "a word right";
    Move(LineStart), "line-start", ["0", "home"], "to the start of the line";
    Move(LineEnd), "line-end", ["$", "end"], "to the end of the line";
    Move(PageUp), "page-up", ["pageup", "ctrl-u"], "a page up";
    Move(PageDown), "page-down", ["pagedown", "ctrl-d"], "a page down";
    Move(Top), "top", ["g g", "ctrl-home"], "to the top";
    Move(Bottom), "bottom", ["G", "ctrl-end"], "to the bottom";
    NextPane, "next-pane", ["tab"], "next pane";
    PreviousPane, "previous-pane", ["shift-tab"], "previous pane";
    Open, "open", ["enter"], "open the kernel or problem";
    Back, "back", ["esc"], "clear, or go back";
    NextKernel, "next-kernel", ["J"], "next kernel, from any pane";
    PreviousKernel, "previous-kernel", ["K"], "previous kernel";
};

const FIND: &[Binding] = bindings! {
    Find, "find", ["/"], "filter the list, or search the text";
    NextMatch, "next-match", ["n"], "next match";
    PreviousMatch, "previous-match", ["N"], "previous match";
    NextProblem, "next-problem", ["] d"], "next problem, the gravest new first";
    PreviousProblem, "previous-problem", ["[ d"], "previous problem";
    Triage, "triage", ["!"], "all kernels' problems, by rule";
    Related(Forwards), "next-related", ["] r"], "next line that this problem names";
    Related(Backwards), "previous-related", ["[ r"], "previous such line";
    Sort, "sort", ["s"], "sort by name, status, target or size";
    Reverse, "reverse", ["S"], "reverse the order";
};

const KNOW: &[Binding] = bindings! {
    Explain, "explain", ["space", "f1"], "explain what is at the cursor";
    Definition, "definition", ["g d", "f12"], "to the definition or branch target";
    JumpBack, "jump-back", ["ctrl-o"], "back to where you came from";
    Uses, "uses", ["g r"], "list uses; :uses v200 takes a name";
    Outline, "outline", ["g o"], "list labels and macros";
    Expansion, "expand", ["g m"], "expand the macro or repeat block";
    Values, "values", ["g v"], "show the registers behind symbols";
    Effective, "effective-config", ["g e"], "the config with its defaults";
};

const TUNE: &[Binding] = bindings! {
    MainLoop, "main-loop", ["M"], "to the main loop";
    Pressure, "pressure", ["g p"], "show the live registers of each line";
    FreeRegisters, "free-registers", ["g f"], "free registers, across a selection too";
    Hints, "hints", ["g i"], "show hints among the problems";
};

const TRANSFORM: &[Binding] = bindings! {
    Lift, "lift", ["g t"], "turn raw words into text with labels";
    Retarget, "retarget", [], "move to a target: :retarget GFX";
    Rename, "rename", [], "rename the file and kernel: :rename NAME";
    New, "new", [], "make a kernel: :new NAME [GFX]";
};

const SCHEDULE: &[Binding] = bindings! {
    Schedule, "schedule", ["g L"], "the loop with cycles, stalls and waits";
    MoveLines(Backwards), "move-up", ["alt-up", "[ e"], "move lines up, and mend the waits";
    MoveLines(Forwards), "move-down", ["alt-down", "] e"], "move lines down";
    Rewait, "rewait", ["g W"], "recompute the selection's waits, or all";
    Dataflow, "dataflow", ["="], "to where the dataflow differs";
    Against, "against", [], "compare it: :against saved|head|FILE";
    RenameSymbol, "rename-symbol", ["g R", "f2"], "rename the symbol here: :rename-symbol NAME";
};

const EDIT: &[Binding] = bindings! {
    Edit(Insert), "insert", ["i"], "start typing; Esc stops";
    Edit(Append), "append", ["A"], "type at the end of the line";
    Edit(LineBelow), "line-below", ["o"], "type on a new line below";
    Edit(LineAbove), "line-above", ["O"], "type on a new line above";
    Edit(Select), "select", ["v"], "select, as Shift and the mouse do";
    Edit(SelectLines), "select-lines", ["V"], "select whole lines";
    Edit(SelectAll), "select-all", ["ctrl-a"], "select all of this pane";
    Edit(Yank), "copy", [], "copy the selection or the line";
    Edit(Cut), "cut", ["ctrl-x"], "cut the selection or the line";
    Edit(Paste), "paste", ["p", "ctrl-v"], "paste what was copied here";
    Edit(Delete), "delete", ["x", "delete"], "delete the selection or a character";
    Edit(Undo), "undo", ["u"], "undo";
    Edit(Redo), "redo", ["ctrl-r"], "redo";
    Edit(Comment), "comment", ["ctrl-/"], "comment lines out, or in";
    Edit(Indent), "indent", [], "indent";
    Edit(Outdent), "outdent", [], "outdent";
    Replace, "replace", ["R"], "replace, by a regular expression";
    Edit(Complete), "complete", ["ctrl-space", "ctrl-n"], "complete the word; Tab accepts";
    Fix, "fix", ["a"], "fix the problem on this line";
};

const WORK: &[Binding] = bindings! {
    Save, "save", ["ctrl-s"], "save";
    SaveAll, "save-all", [], "save every kernel";
    Changes, "changes", ["D"], "show the unsaved changes";
    Edit(Revert), "revert", [], "go back to the saved text";
    Build, "build", ["b"], "build this kernel alone";
    BuildAll, "build-all", ["B"], "build every library";
    BuildClient, "client", [], "build Tensile's client";
    Run, "run", ["g x"], "on the GPU; :run M,N,BATCH,K sets sizes";
    Results, "results", ["g s"], "show the last run";
    Cancel, "cancel", ["X", "ctrl-c"], "cancel the build or the run";
    Editor, "editor", ["e"], "open $EDITOR at this line";
};

const SCREEN: &[Binding] = bindings! {
    Split, "split", ["|"], "panes side by side, or stacked";
    Zoom, "zoom", ["z"], "give this pane the whole screen";
    Resize(Resizing::Wider), "wider", ["ctrl-w >"], "widen this pane, or drag its frame";
    Resize(Resizing::Narrower), "narrower", ["ctrl-w <"], "narrow it";
    Resize(Resizing::Taller), "taller", ["ctrl-w +"], "make it taller";
    Resize(Resizing::Shorter), "shorter", ["ctrl-w -"], "make it shorter";
    Hide, "hide", ["ctrl-w c"], "hide it; :hide PANE hides or shows one";
    Resize(Resizing::Reset), "reset-panes", ["ctrl-w ="], "show all panes at their usual size";
    Palette, "commands", [":"], "commands; :120 goes to line 120";
    Help, "help", ["?"], "help";
    Suspend, "suspend", ["ctrl-z"], "suspend";
    Quit, "quit", ["q"], "quit";
};

pub const TESTING: &str = "Test and debug";
pub const TUNING: &str = "Tune";
pub const BUILDING: &str = "Save and build";
pub const INSPECTING: &str = "Inspect and compare";
pub const ARRANGING: &str = "Arrange the screen";

/// The bindings of one task, which is a page of the help.
pub struct Group {
    pub heading: &'static str,
    pub bindings: Vec<&'static Binding>,
    /// Its keys work only in the tab that has its heading as a title.
    pub is_local: bool,
}

pub fn groups() -> Vec<Group> {
    let group = |heading, own: &'static [Binding]| {
        let mut bindings = Vec::new();
        for tab in TABS.iter().filter(|tab| tab.task == heading) {
            bindings.extend(tab.bindings);
        }
        bindings.extend(own);
        Group {
            heading,
            bindings,
            is_local: false,
        }
    };
    let mut groups = vec![
        group("Move", MOVE),
        group("Find problems", FIND),
        group("Look things up", KNOW),
        group("Edit", EDIT),
        group(TESTING, &[]),
        group(TUNING, TUNE),
        group("Reschedule", SCHEDULE),
        group("Make and port", TRANSFORM),
        group(BUILDING, WORK),
        group(INSPECTING, &[]),
        group(ARRANGING, SCREEN),
        group("Edit as in vim", vim::EDITING_KEYS),
        group("Move as in vim", vim::MOVING_KEYS),
    ];
    for tab in TABS.iter().filter(|tab| !tab.own_keys.is_empty()) {
        groups.push(Group {
            is_local: true,
            ..group(tab.title, tab.own_keys)
        });
    }
    groups
}

pub fn all_bindings() -> impl Iterator<Item = &'static Binding> {
    groups().into_iter().flat_map(|group| group.bindings)
}

pub fn binding_named(name: &str) -> Option<&'static Binding> {
    all_bindings().find(|binding| binding.name == name)
}

/// Where an action's keys work, if that is only in the text or in the tab with this title.
pub fn scope_of(action: Action) -> Option<&'static str> {
    if let Vim(_) = action {
        return Some(IN_TEXT);
    }
    let has_it = |tab: &&&TabKind| tab.own_keys.iter().any(|binding| binding.action == action);
    Some(TABS.iter().find(has_it)?.title)
}

pub fn name_of(action: Action) -> &'static str {
    let binding = all_bindings().find(|binding| binding.action == action);
    binding.map_or("", |binding| binding.name)
}

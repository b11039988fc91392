//! What a front can tell the debugger to do.

use super::views::Spot;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forwards,
    Backwards,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// It goes by one instruction of the wave in focus.
    Step,
    /// It goes by one line, with all of a macro or a call.
    Over,
    Continue,
    ToCursor,
}

/// The parts of the debugger that have a cursor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Code,
    Registers,
    /// It shows one of the views.
    Detail,
}

/// The size of a pane, in characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room {
    pub width: usize,
    pub height: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rooms {
    pub registers: Room,
    pub detail: Room,
}

/// The numbers in these are steps forwards, or backwards if they are negative. The words are as the
/// user has typed them.
#[derive(Clone, Debug)]
pub enum Order {
    Run(Motion, Direction),
    MoveCursor {
        rows: isize,
        columns: isize,
    },
    /// For the code, the row is a line.
    Select(Pane, Spot),
    /// Moves the code's cursor, and leaves the focus where it is.
    GoToLine(usize),
    /// Brings the code's cursor back to the instruction that runs next.
    GoToCurrent,
    NextPane(isize),
    NextView(isize),
    NextType(isize),
    NextWave(isize),
    NextGroup(isize),
    NextBuffer,
    /// Goes to where the selected value came from, or to the selected finding.
    Open,
    /// Repeats [`Order::Open`] as far as a factor that does not belong in the wrong element.
    FindMisplacedFactor,
    /// Takes the last [`Order::Open`] back.
    Return,
    Delete,
    Break(Vec<String>),
    Watch(Vec<String>),
    Focus(Vec<String>),
    Show(Vec<String>),
}

impl Order {
    pub fn may_take_long(&self) -> bool {
        matches!(
            self,
            Self::Run(Motion::Continue | Motion::ToCursor, _)
                | Self::Open
                | Self::FindMisplacedFactor
                | Self::NextGroup(_)
                | Self::Focus(_)
        )
    }
}

//! The debugger's keys, and the orders that they give.

use crate::debug::{Direction, Motion, Order};
use crate::tui::actions::{self, Action, Binding, bindings};

pub const STEP: Action = Action::Own("step");
pub const STEP_BACK: Action = Action::Own("step-back");
pub const STEP_OVER: Action = Action::Own("step-over");
const STEP_BACK_OVER: Action = Action::Own("step-back-over");
pub const CONTINUE: Action = Action::Own("continue");
const CONTINUE_BACK: Action = Action::Own("continue-back");
pub const TO_CURSOR: Action = Action::Own("to-cursor");
const BACK_TO_CURSOR: Action = Action::Own("back-to-cursor");
pub const BREAK: Action = Action::Own("break");
pub const WATCH: Action = Action::Own("watch");
pub const DELETE: Action = Action::Own("delete-stop");
pub const ORIGIN: Action = Action::Own("origin");
pub const WRONG_FACTOR: Action = Action::Own("wrong-factor");
pub const RETURN: Action = Action::Own("origin-back");
const CURRENT: Action = Action::Own("current-line");
pub const NEXT_PART: Action = Action::Own("next-part");
const PREVIOUS_PART: Action = Action::Own("previous-part");
pub const NEXT_VIEW: Action = Action::Own("next-view");
const PREVIOUS_VIEW: Action = Action::Own("previous-view");
pub const NEXT_BUFFER: Action = Action::Own("next-buffer");
pub const NEXT_TYPE: Action = Action::Own("next-type");
const PREVIOUS_TYPE: Action = Action::Own("previous-type");
const SHOW_VALUE: Action = Action::Own("show");
const PAGE_RIGHT: Action = Action::Own("page-right");
const PAGE_LEFT: Action = Action::Own("page-left");
pub const NEXT_WAVE: Action = Action::Own("next-wave");
const PREVIOUS_WAVE: Action = Action::Own("previous-wave");
const NEXT_GROUP: Action = Action::Own("next-group");
const PREVIOUS_GROUP: Action = Action::Own("previous-group");
const FOCUS: Action = Action::Own("focus");

/// A page sideways is one tile of the usual matrix instruction.
const PAGE_COLUMNS: isize = 16;

pub const KEYS: &[Binding] = bindings! {
    STEP, "step", ["s", "f11"], "run one instruction of this wave";
    STEP_BACK, "step-back", ["S"], "take one back";
    STEP_OVER, "step-over", ["n", "f10"], "run one line, with its macro or call";
    STEP_BACK_OVER, "step-back-over", ["N"], "take one line back";
    CONTINUE, "continue", ["c", "f5"], "run to the next stop";
    CONTINUE_BACK, "continue-back", ["C"], "back to the last stop, or the start";
    TO_CURSOR, "to-cursor", ["r"], "run this wave to the cursor";
    BACK_TO_CURSOR, "back-to-cursor", ["R"], "back to its last time at the cursor";
    BREAK, "break", ["b", "f9"], "stop here, or :break 120 count 3 if s4 == 0";
    WATCH, "watch", ["w"], "stop at writes to this, or :watch lds 128";
    DELETE, "delete-stop", ["x"], "delete the selected stop";
    ORIGIN, "origin", ["enter"], "to where this value came from";
    WRONG_FACTOR, "wrong-factor", ["f"], "on from a wrong element to a factor with !";
    RETURN, "origin-back", ["backspace", "ctrl-o"], "return from there";
    CURRENT, "current-line", ["."], "the cursor to the wave's line";
    NEXT_PART, "next-part", ["tab"], "to the code, registers or view";
    PREVIOUS_PART, "previous-part", ["shift-tab"], "to the previous part";
    NEXT_VIEW, "next-view", ["v"], "next view";
    PREVIOUS_VIEW, "previous-view", ["V"], "previous view";
    NEXT_BUFFER, "next-buffer", ["m"], "memory, and then its next buffer";
    NEXT_TYPE, "next-type", ["t"], "show values in the next type";
    PREVIOUS_TYPE, "previous-type", ["T"], "show them in the previous type";
    SHOW_VALUE, "show", [], "a view or value: :show v4 as f16";
    PAGE_RIGHT, "page-right", ["L"], "16 columns right";
    PAGE_LEFT, "page-left", ["H"], "16 columns left";
    NEXT_WAVE, "next-wave", [">"], "next wave";
    PREVIOUS_WAVE, "previous-wave", ["<"], "previous wave";
    NEXT_GROUP, "next-group", ["}"], "to the start of the next work-group";
    PREVIOUS_GROUP, "previous-group", ["{"], "to the start of the previous one";
    FOCUS, "focus", [], "go to a wave: :focus group 1,0,0 wave 2 lane 5";
};

fn sideways(columns: isize) -> Order {
    Order::MoveCursor { rows: 0, columns }
}

/// Motions up and down are left to the pane, which knows its height.
pub fn order_of_motion(motion: actions::Motion) -> Option<Order> {
    Some(match motion {
        actions::Motion::Left => sideways(-1),
        actions::Motion::Right => sideways(1),
        actions::Motion::WordLeft => sideways(-PAGE_COLUMNS),
        actions::Motion::WordRight => sideways(PAGE_COLUMNS),
        actions::Motion::LineStart => sideways(isize::MIN),
        actions::Motion::LineEnd => sideways(isize::MAX),
        _ => return None,
    })
}

pub fn order_of(action: Action, arguments: &[&str]) -> Option<Order> {
    use Direction::{Backwards, Forwards};
    let words = || arguments.iter().map(|&word| word.to_owned()).collect();
    Some(match action {
        STEP => Order::Run(Motion::Step, Forwards),
        STEP_BACK => Order::Run(Motion::Step, Backwards),
        STEP_OVER => Order::Run(Motion::Over, Forwards),
        STEP_BACK_OVER => Order::Run(Motion::Over, Backwards),
        CONTINUE => Order::Run(Motion::Continue, Forwards),
        CONTINUE_BACK => Order::Run(Motion::Continue, Backwards),
        TO_CURSOR => Order::Run(Motion::ToCursor, Forwards),
        BACK_TO_CURSOR => Order::Run(Motion::ToCursor, Backwards),
        BREAK => Order::Break(words()),
        WATCH => Order::Watch(words()),
        DELETE => Order::Delete,
        ORIGIN => Order::Open,
        WRONG_FACTOR => Order::FindMisplacedFactor,
        RETURN => Order::Return,
        CURRENT => Order::GoToCurrent,
        NEXT_PART => Order::NextPane(1),
        PREVIOUS_PART => Order::NextPane(-1),
        NEXT_VIEW => Order::NextView(1),
        PREVIOUS_VIEW => Order::NextView(-1),
        NEXT_BUFFER => Order::NextBuffer,
        NEXT_TYPE => Order::NextType(1),
        PREVIOUS_TYPE => Order::NextType(-1),
        SHOW_VALUE => Order::Show(words()),
        PAGE_RIGHT => sideways(PAGE_COLUMNS),
        PAGE_LEFT => sideways(-PAGE_COLUMNS),
        NEXT_WAVE => Order::NextWave(1),
        PREVIOUS_WAVE => Order::NextWave(-1),
        NEXT_GROUP => Order::NextGroup(1),
        PREVIOUS_GROUP => Order::NextGroup(-1),
        FOCUS => Order::Focus(words()),
        _ => return None,
    })
}

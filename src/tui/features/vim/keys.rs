//! The keys that the text has as vim does. There they hide what they do in other panes.

use Vim::*;

use crate::tui::actions::{Action, Binding, bindings};
use crate::tui::editor::TextMotion::{self, *};
use crate::tui::scroll::Direction::{self, Backwards, Forwards};

/// This is the name of the scope in which these keys work.
pub const IN_TEXT: &str = "In the text, as in vim";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Delete,
    Change,
    Yank,
    Indent,
    Outdent,
    Comment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vim {
    Leader,
    Digit,
    Go(TextMotion),
    FindIn(Direction),
    FindBefore(Direction),
    FindAgain(Direction),
    SetMark,
    GoToMark {
        is_exact: bool,
    },
    SearchWord(Direction),
    Operate(Operator),
    /// An operator and a motion on one key.
    Shorthand(Operator, TextMotion),
    OnLines(Operator),
    TypeAfter,
    TypeAtIndent,
    PutBefore,
    ReplaceCharacter,
    SwitchCase,
    Join,
    SelectBlock,
    Repeat,
}

const fn key(vim: Vim) -> Action {
    Action::Vim(vim)
}

pub const EDITING_KEYS: &[Binding] = bindings! {
    key(Leader), "as-elsewhere", ["\\"], "goes before a key that vim uses too: \\b \\7";
    key(Digit), "count", ["1", "2", "3", "4", "5", "6", "7", "8", "9"], "a count, as in 3dd and 120G";
    key(Operate(Operator::Delete)), "delete-to", ["d"], "cut: dd dw d$ diw di[, or a selection";
    key(Operate(Operator::Change)), "change-to", ["c"], "cut as d does, and type";
    key(Operate(Operator::Yank)), "copy-to", ["y"], "copy, with the same motions";
    key(Operate(Operator::Indent)), "indent-to", [">"], "indent: >> >j";
    key(Operate(Operator::Outdent)), "outdent-to", ["<"], "outdent";
    key(Operate(Operator::Comment)), "comment-to", ["g c"], "comment out, or in: gcc gcj";
    key(Repeat), "repeat", ["."], "repeat the last change";
    key(PutBefore), "paste-before", ["P"], "paste before the cursor";
    key(SelectBlock), "select-block", ["ctrl-v"], "select a block; I and A type in it";
    key(TypeAfter), "type-after", ["a"], "type after the cursor";
    key(TypeAtIndent), "type-at-indent", ["I"], "type at the start of the line";
    key(Shorthand(Operator::Delete, LineEnd)), "delete-rest", ["D"], "cut the rest of the line";
    key(Shorthand(Operator::Change, LineEnd)), "change-rest", ["C"], "change the rest of the line";
    key(Shorthand(Operator::Delete, Left)), "delete-before", ["X"], "cut the character before";
    key(Shorthand(Operator::Change, Right)), "change-character", ["s"], "change the character";
    key(OnLines(Operator::Change)), "change-line", ["S"], "change the line";
    key(OnLines(Operator::Yank)), "copy-line", ["Y"], "copy the line";
    key(ReplaceCharacter), "replace-character", ["r"], "replace the character with the next key";
    key(SwitchCase), "switch-case", ["~"], "switch the letter's case";
    key(Join), "join", ["g J"], "join the next line to this one";
};

pub const MOVING_KEYS: &[Binding] = bindings! {
    key(Go(FirstColumn)), "first-column", ["0"], "to the first column";
    key(Go(FirstNonBlank)), "first-non-blank", ["^"], "to the first character";
    key(Go(WordBack { is_big: false })), "word-back", ["b"], "to the start of the word";
    key(Go(WordEnd { is_big: false })), "word-end", ["e"], "to the end of the word";
    key(Go(Word { is_big: true })), "big-word", ["W"], "past the next blank";
    key(Go(WordBack { is_big: true })), "big-word-back", ["B"], "back to the last blank";
    key(Go(WordEnd { is_big: true })), "big-word-end", ["E"], "up to the next blank";
    key(Go(Paragraph(Forwards))), "paragraph-down", ["}"], "to the next blank line";
    key(Go(Paragraph(Backwards))), "paragraph-up", ["{"], "to the previous one";
    key(Go(Match)), "match", ["%"], "to the other bracket, .endif or .endm";
    key(FindIn(Forwards)), "find-character", ["f"], "to the next key's character";
    key(FindIn(Backwards)), "find-character-back", ["F"], "back to it";
    key(FindBefore(Forwards)), "till-character", ["t"], "up to it";
    key(FindBefore(Backwards)), "till-character-back", ["T"], "back up to it";
    key(FindAgain(Forwards)), "find-again", [";"], "to that character again";
    key(FindAgain(Backwards)), "find-again-back", [","], "the other way";
    key(SearchWord(Forwards)), "search-word", ["*"], "search for the word at the cursor";
    key(SearchWord(Backwards)), "search-word-back", ["#"], "search for it upwards";
    key(SetMark), "set-mark", ["m"], "set the mark of the next key";
    key(GoToMark { is_exact: false }), "to-mark-line", ["'"], "to a mark's line; '' goes back";
    key(GoToMark { is_exact: true }), "to-mark", ["`"], "to the mark itself";
};

//! Which branches of `.if` the assembler takes, as far as the text tells.

/// Whether the assembler comes to a statement. Of two nested conditions, the lesser counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Never,
    Maybe,
    Always,
}

impl Reach {
    fn of(holds: Option<bool>) -> Self {
        match holds {
            Some(true) => Self::Always,
            Some(false) => Self::Never,
            None => Self::Maybe,
        }
    }

    fn opposite(self) -> Self {
        match self {
            Self::Never => Self::Always,
            Self::Maybe => Self::Maybe,
            Self::Always => Self::Never,
        }
    }
}

/// An `.if` whose `.endif` is still to come.
struct Choice {
    /// Whether the assembler comes to the present branch.
    branch: Reach,
    /// Whether it comes to the next test, which it does if all tests so far have failed.
    next_test: Reach,
}

#[derive(Default)]
pub struct Conditions {
    open: Vec<Choice>,
}

impl Conditions {
    pub fn reach(&self) -> Reach {
        self.open.last().map_or(Reach::Always, |last| last.branch)
    }

    /// Call this with the first word of each statement. `holds` evaluates the statement's test.
    pub fn follow(&mut self, word: &str, holds: impl FnOnce() -> Option<bool>) {
        if word.starts_with(".if") {
            self.open.push(Choice {
                branch: Reach::Never,
                next_test: self.reach(),
            });
            self.enter_branch(holds());
        } else if word == ".elseif" {
            self.enter_branch(holds());
        } else if word == ".else" {
            self.enter_branch(Some(true));
        } else if word == ".endif" {
            self.open.pop();
        }
    }

    fn enter_branch(&mut self, holds: Option<bool>) {
        if let Some(choice) = self.open.last_mut() {
            let test = Reach::of(holds);
            choice.branch = choice.next_test.min(test);
            choice.next_test = choice.next_test.min(test.opposite());
        }
    }
}

/// Whether the condition `word` holds for an operand of this value, if it is about a value.
pub fn holds_for(word: &str, value: i64) -> Option<bool> {
    match word {
        ".if" | ".ifne" | ".elseif" => Some(value != 0),
        ".ifeq" => Some(value == 0),
        ".ifge" => Some(value >= 0),
        ".ifgt" => Some(value > 0),
        ".ifle" => Some(value <= 0),
        ".iflt" => Some(value < 0),
        _ => None,
    }
}

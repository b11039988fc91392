//! The way from a line in a macro or an included file out to the kernel's own file.

use super::{Diagnostic, Location, Related};

/// How a line brings other lines in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Call,
    Include,
    Repeat,
}

impl Link {
    fn message(self) -> &'static str {
        match self {
            Self::Call => "in a macro that is called here",
            Self::Include => "in a file that is included here",
            Self::Repeat => "in a block that is repeated here",
        }
    }
}

impl Diagnostic {
    /// Adds the line that the finding is about, and the `links` that lead to it, innermost first.
    /// The finding's own line is not shown twice.
    pub fn add_chain(&mut self, written: Location, message: &str, links: Vec<(Location, Link)>) {
        if !written.is_on_line_of(&self.location) {
            self.related.push(Related {
                location: written,
                message: message.to_owned(),
                is_real_line: true,
            });
        }
        for (location, link) in links {
            // A macro that calls itself gives the same link for each level.
            let is_shown = |other: &Related| other.location == location && !other.is_real_line;
            if !location.is_on_line_of(&self.location) && !self.related.iter().any(is_shown) {
                self.related(location, link.message());
            }
        }
    }

    /// The line in a macro or an included file that the finding is about, if it is about one.
    pub fn real_line(&self) -> Option<&Location> {
        let real = self.related.iter().find(|related| related.is_real_line)?;
        Some(&real.location)
    }

    /// The message with the real line, for the formats that show no other places.
    pub fn message_with_real_line(&self) -> String {
        match self.real_line() {
            Some(real) => format!("{} (written at {real})", self.message),
            None => self.message.clone(),
        }
    }
}

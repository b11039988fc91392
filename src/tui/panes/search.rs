use crate::workspace::Version;
use crate::workspace::live::Matches;

#[derive(Default)]
pub struct Search {
    pub query: String,
    /// Once the background has found them.
    pub found: Option<(Version, Matches)>,
    /// The text that was last searched, and whether its words were decoded by then.
    pub asked: Option<(Version, bool)>,
    /// Where the search began. While there is one, each result moves the cursor to the first match from there.
    pub origin: Option<usize>,
}

impl Search {
    pub fn start_from(&mut self, line: usize) {
        *self = Self {
            origin: Some(line),
            ..Self::default()
        };
    }

    pub fn set_query(&mut self, query: &str) {
        (self.query, self.asked) = (query.to_owned(), None);
        self.found.take_if(|_| query.is_empty());
    }

    pub fn is_on(&self) -> bool {
        !self.query.is_empty()
    }

    pub fn matches(&self) -> Option<&Matches> {
        self.found.as_ref().map(|(_, matches)| matches)
    }

    /// Goes round at the ends. `now` says where a line that was found has moved to.
    pub fn next(
        &self,
        from: usize,
        forwards: bool,
        now: impl Fn(Version, usize) -> usize,
    ) -> Option<usize> {
        let (version, Matches { lines, .. }) = self.found.as_ref()?;
        let found = match forwards {
            true => lines
                .get(lines.partition_point(|&line| now(*version, line) <= from))
                .or(lines.first()),
            false => lines[..lines.partition_point(|&line| now(*version, line) < from)]
                .last()
                .or(lines.last()),
        };
        found.map(|&line| now(*version, line))
    }
}

use regex::{Regex, RegexBuilder};

#[derive(Default)]
pub struct Search {
    pub query: String,
    pub pattern: Option<Regex>,
    /// The lines that match, once the background has found them.
    pub lines: Option<Vec<usize>>,
    /// Where the search began. While there is one, each result moves the cursor to the first match from there.
    pub origin: Option<usize>,
}

impl Search {
    pub fn start_from(&mut self, line: usize) {
        *self = Self { origin: Some(line), ..Self::default() };
    }

    /// Plain text. Letter case counts only if it has a capital.
    pub fn set_query(&mut self, query: &str) {
        let pattern =
            RegexBuilder::new(&regex::escape(query)).case_insensitive(!query.contains(char::is_uppercase)).build();
        (self.query, self.pattern) = (query.to_owned(), pattern.ok().filter(|_| !query.is_empty()));
    }

    /// Takes a result in, and returns the line to go to.
    pub fn found(&mut self, pattern: &str, lines: Vec<usize>) -> Option<usize> {
        self.pattern.as_ref().filter(|current| current.as_str() == pattern)?;
        self.lines = Some(lines);
        let origin = self.origin?;
        Some(self.next(origin - 1, true).unwrap_or(origin))
    }

    /// Goes round at the ends.
    pub fn next(&self, from: usize, forwards: bool) -> Option<usize> {
        let lines = self.lines.as_ref()?;
        let found = match forwards {
            true => lines.get(lines.partition_point(|&line| line <= from)).or(lines.first()),
            false => lines[..lines.partition_point(|&line| line < from)].last().or(lines.last()),
        };
        found.copied()
    }
}

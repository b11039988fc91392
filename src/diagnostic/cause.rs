//! What tells a finding from others after its lines have moved, and which findings are new.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Diagnostic;
use crate::text::count;

/// This ends the message of a finding that stands for others too.
static REPEATS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r" \((and in \d+ more places?|\d+ later findings? of this rule are not shown)\)")
        .expect("it is valid")
});
/// These parts of a message change with the code around a fault.
static SURROUNDINGS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"\bline \d+( \([^()]*:\d+\))?| \(s_wait[^;]* with the uses after it\)|cnt(\(\d+\)| \d+)",
    )
    .expect("it is valid")
});
/// These parts say in which launch a fault was met first.
static LAUNCH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" \(work-group [^()]*\)|, with --size .*").expect("it is valid"));
static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w$]+").expect("it is valid"));

/// The message of a related place that is another instance of the finding.
pub const ALSO_HERE: &str = "also here";

impl Diagnostic {
    /// This is the same for a fault wherever it lies, whatever the kernel's name is, and whether its
    /// code is text or raw words.
    pub fn cause(&self) -> String {
        let message = REPEATS.replace_all(&self.message, "");
        let message = SURROUNDINGS.replace_all(&message, "");
        let message = LAUNCH.replace_all(&message, "");
        let location = &self.location;
        let marked = &location.excerpt[location.marked.range()];
        let code = self.instruction.as_deref().unwrap_or(marked);
        let code: String = code.split_whitespace().collect();

        let name = location.file.file_stem().unwrap_or_default();
        let without_name = |word: &Captures<'_>| {
            if word[0] == *name {
                return String::new();
            }
            word[0].to_owned()
        };
        let whole = format!("{message}\n{code}");
        format!("{}\n{}", self.rule, WORD.replace_all(&whole, without_name))
    }

    /// The finding itself, and then those that it stands for.
    fn instances(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.repeats)
    }

    /// Says in the message that the finding is in other places too.
    pub fn count_more_places(&mut self, places: usize) {
        if places > 0 {
            self.message += &format!(" (and in {})", count(places, "more place"));
        }
    }
}

/// Returns the findings about a file that its earlier version did not have. One that stands for
/// several places is moved to the first new one.
pub fn new_since(earlier: &[Diagnostic], findings: &[Diagnostic]) -> Vec<Diagnostic> {
    let mut is_new = new_instances(earlier, findings).into_iter();
    let mut result = Vec::new();
    for finding in findings {
        let mut new = Vec::new();
        for instance in finding.instances() {
            if is_new.next() == Some(true) {
                new.push(instance);
            }
        }
        if new.len() > finding.repeats.len() {
            result.push(finding.clone());
        } else if let [first, others @ ..] = new.as_slice() {
            let mut shown = (*first).clone();
            shown.severity = finding.severity;
            shown.message = REPEATS.replace_all(&first.message, "").into_owned();
            shown.count_more_places(others.len());
            shown.related.retain(|related| related.message != ALSO_HERE);
            shown.repeats = others.iter().copied().cloned().collect();
            result.push(shown);
        }
    }
    result
}

/// Says of each instance of `findings`, in their order, whether no earlier one is left for it.
fn new_instances(earlier: &[Diagnostic], findings: &[Diagnostic]) -> Vec<bool> {
    let instances: Vec<&Diagnostic> = findings.iter().flat_map(Diagnostic::instances).collect();
    let mut unmatched: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, instance) in instances.iter().enumerate() {
        unmatched.entry(instance.cause()).or_default().push(index);
    }

    let mut is_new = vec![true; instances.len()];
    for old in earlier.iter().flat_map(Diagnostic::instances) {
        let Some(candidates) = unmatched.get_mut(&old.cause()) else {
            continue;
        };
        // Unrolled code has one cause many times. The line only says which of them is the new one.
        let distance = |&index: &usize| instances[index].location.line.abs_diff(old.location.line);
        if let Some(nearest) = candidates.iter().copied().min_by_key(distance) {
            is_new[nearest] = false;
            candidates.retain(|&index| index != nearest);
        }
    }
    is_new
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::{Location, Rule, Severity};

    #[test]
    fn the_launch_is_no_part_of_a_cause_and_a_wrong_value_is() {
        const RULE: Rule = Rule {
            name: "rule",
            severity: Severity::Error,
            summary: "",
            explanation: "",
        };
        let cause =
            |message| Diagnostic::new(&RULE, Location::file("k.s".as_ref()), message).cause();
        assert_eq!(
            cause("v1 is loading (work-group 0,0,0, wave 0), with --size 1,1,1,1"),
            cause("v1 is loading (work-group 1,0,0, wave 2; 4 times in all), with --size 2,1,1,8")
        );
        assert_ne!(cause("D[0, 0] is 1"), cause("D[0, 0] is 2"));
    }
}

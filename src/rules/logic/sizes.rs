use super::Naming;
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::tensile::SIZE_MULTIPLES;
use crate::yaml::Node;

pub static RULE: Rule = Rule {
    name: "logic-sizes",
    severity: Severity::Warning,
    summary: "A logic file promises sizes that its custom kernel excludes.",
    explanation: "The `Assert…ElementMultiple` keys of the kernel's config replace those of the \
        solution. So the library passes over the solution at a size that the logic file allows, or \
        even picks it for, and another kernel runs, or none.",
};

/// Each axis has its letter, and its place in a size.
const AXES: [(&str, usize); 3] = [("M", 0), ("N", 1), ("K", 3)];

fn multiple_of(node: &Node) -> Option<u64> {
    u64::try_from(node.as_int()?)
        .ok()
        .filter(|&multiple| multiple > 0)
}

pub fn check(naming: &Naming<'_>, findings: &mut Vec<Diagnostic>) {
    let Some(config) = naming.kernel.config() else {
        return;
    };
    let name = &naming.kernel.name;
    for (key, (letter, place)) in SIZE_MULTIPLES.into_iter().zip(AXES) {
        let Some(own) = config.get(key) else { continue };
        let Some(needed) = multiple_of(own) else {
            continue;
        };
        let mut add = |span, promise: String, more_places| {
            let message =
                format!("{promise}, but {name} needs {letter} to be a multiple of {needed}");
            let mut finding = Diagnostic::new(&RULE, naming.in_logic(span), message);
            finding.related(naming.in_kernel(own.span), "the kernel's multiple");
            finding.count_more_places(more_places);
            findings.push(finding);
        };
        if let Some(node) = naming.solution.get(key)
            && let Some(promised) = multiple_of(node)
            && promised % needed != 0
        {
            add(node.span, format!("this solution has {key}: {promised}"), 0);
        }
        let sizes = naming.solution.sizes.iter();
        let mut excluded = sizes.filter(|size| size.lengths[place] % needed != 0);
        if let Some(first) = excluded.next() {
            let promise = format!("this size has {letter} = {}", first.lengths[place]);
            add(first.span, promise, excluded.count());
        }
    }
}

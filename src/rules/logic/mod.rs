//! Rules that compare a library-logic file with the custom kernels that it names.

mod problem;
mod sizes;

use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::kernel::Kernel;
use crate::rules::code::NOT_CHECKED;
use crate::tensile::{Logic, Solution, Table};
use crate::text::{Span, did_you_mean, nearest_name};
use crate::yaml::Node;

pub static RULES: &[&Rule] = &[&KERNEL, &problem::RULE, &sizes::RULE];

static KERNEL: Rule = Rule {
    name: "logic-kernel",
    severity: Severity::Error,
    summary: "A logic file names a custom kernel that does not exist, or is for another target.",
    explanation: "Tensile stops building the library when it finds no file of that name. A kernel \
        for another family of processors is a warning: newer versions of Tensile rewrite its \
        target, and it may then work.",
};

/// A solution of a logic file, with the kernel that it names.
pub struct Naming<'a> {
    pub logic: &'a Logic,
    pub solution: &'a Solution,
    pub name: &'a Node,
    pub kernel: &'a Kernel,
    pub table: &'a Table,
}

impl Naming<'_> {
    pub fn check(&self) -> Vec<Diagnostic> {
        let mut findings = Vec::from_iter(self.other_target());
        problem::check(self, &mut findings);
        sizes::check(self, &mut findings);
        findings
    }

    fn in_logic(&self, span: Span) -> Location {
        Location::new(&self.logic.source, span)
    }

    fn in_kernel(&self, span: Span) -> Location {
        Location::new(&self.kernel.source, span)
    }

    fn other_target(&self) -> Option<Diagnostic> {
        let wanted = self.logic.target.as_ref()?;
        let stated = self.kernel.target()?;
        if wanted.as_checked().family() == stated.value.as_checked().family() {
            return None;
        }
        let message = format!(
            "this file is for {wanted}, and {} for {}",
            self.kernel.name, stated.value
        );
        let mut finding = Diagnostic::new(&KERNEL, self.in_logic(self.name.span), message);
        finding.severity(Severity::Warning);
        finding.related(self.in_kernel(stated.span), "the kernel's target");
        Some(finding)
    }
}

pub fn missing_kernel<'a>(
    logic: &Logic,
    name: &Node,
    known: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    let text = name.as_str().unwrap_or_default();
    let message = format!(
        "there is no {text}.s{}",
        did_you_mean(nearest_name(text, known))
    );
    Diagnostic::new(&KERNEL, Location::new(&logic.source, name.span), message)
}

pub fn not_checked(logic: &Logic, name: &Node, reason: &str) -> Diagnostic {
    let message = format!("this custom kernel was not checked: {reason}");
    Diagnostic::new(
        &NOT_CHECKED,
        Location::new(&logic.source, name.span),
        message,
    )
}

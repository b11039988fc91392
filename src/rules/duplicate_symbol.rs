use crate::diagnostic::{Diagnostic, Location, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "duplicate-symbol",
    severity: Severity::Error,
    summary: "Two kernels of one library define the same global symbol.",
    explanation: "The library cannot be linked. This usually follows copying a kernel and renaming \
        only the file. Only the kernels that are checked together are compared, and the one whose \
        file has the symbol's name keeps it. For kernels that are built one by one, set \
        `separate = true` in `wavebench.toml`.",
};

/// The finding before it is known whether there is another kernel.
pub fn unfinished(location: &Location) -> Diagnostic {
    Diagnostic::new(&RULE, location.clone(), "")
}

pub fn finish(
    mut diagnostic: Diagnostic,
    symbol: &str,
    library: &str,
    other: &Location,
) -> Diagnostic {
    diagnostic.message = format!(
        "{} also defines {symbol}, and both go into {library}.co",
        other.file.display()
    );
    diagnostic.related(other.clone(), "the other definition");
    diagnostic
}

use crate::diagnostic::{Rule, Severity};
use crate::kernel::Kernel;
use crate::rules::reports::Reports;

pub static RULE: Rule = Rule {
    name: "code-object-version",
    severity: Severity::Warning,
    summary: "The code-object version differs from the library's or from the metadata's.",
    explanation: "`.amdhsa_code_object_version` beats the command line, and objects of different \
        versions cannot be linked together. Tensile's default is 4; if you build with another, set \
        `code-object-version`. `amdhsa.version` is [1, 1] for version 4 and [1, 2] for 5 and 6.",
};

/// `library` is absent for plain assembly, which is linked with nothing of Tensile's.
pub fn check(kernel: &Kernel, library: Option<u8>, reports: &mut Reports) {
    let directives: Vec<_> = kernel.directives(".amdhsa_code_object_version").collect();
    let [directive] = directives.as_slice() else {
        return;
    };
    let Ok(version) = kernel.source.slice(directive.operands).parse::<u8>() else {
        return;
    };
    if let Some(library) = library
        && library != version
    {
        let message = format!(
            "this makes a version {version} object, which cannot be linked with the library's \
             version {library} objects"
        );
        let help =
            format!("remove the line, or build everything with --code-object-version {version}");
        reports
            .add_at(&RULE, directive.operands, message)
            .help(help);
        return;
    }

    let Some(entry) = kernel.metadata_entry("amdhsa.version") else {
        return;
    };
    let written = &entry.value;
    let minor = i64::from(version.clamp(3, 5) - 3);
    if written.as_ints().is_some_and(|items| items != [1, minor]) {
        let message = format!(
            "amdhsa.version is {written}, but code object version {version} has [1, {minor}]"
        );
        reports.add_at(&RULE, written.span, message);
    }
}

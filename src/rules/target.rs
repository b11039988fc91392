//! Findings about whether a kernel can be assembled at all.

use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::isa::Target;
use crate::kernel::Kernel;
use crate::text::{Edit, Span};

pub static MISSING: Rule = Rule {
    name: "missing-target",
    severity: Severity::Warning,
    summary: "The file does not say which processor it is for.",
    explanation: "The target is taken from `.amdgcn_target`, `amdhsa.target` or the config's \
        `ISA`. The directive may stand in an include, or under a condition on a `-D`. Without one \
        the assembly is not checked, and `build` fails. State it in the file, or supply it with \
        `--arch` or `arch` in `wavebench.toml`.",
};

pub static RETIRED: Rule = Rule {
    name: "retired-target",
    severity: Severity::Warning,
    summary: "The target is gfx940 or gfx941.",
    explanation: "These early MI300 processors have left Tensile, ROCm and LLVM. Their \
        instructions are gfx942's, so the kernel is checked as gfx942. To move it, change the name \
        in `.amdgcn_target`. To build it as it is, install LLVM 19 (Debian's `clang-19`).",
};

pub static NO_TOOLCHAIN: Rule = Rule {
    name: "no-toolchain",
    severity: Severity::Warning,
    summary: "No toolchain that was found knows the target.",
    explanation: "The assembly is not checked, and `build` fails. `wavebench doctor` shows what \
        was found and how to get more.",
};

/// Where the file names its target, or its start.
pub fn location(kernel: &Kernel) -> Location {
    Location::new(
        &kernel.source,
        kernel
            .target()
            .map_or_else(Span::default, |stated| stated.span),
    )
}

pub fn missing(kernel: &Kernel) -> Diagnostic {
    match kernel.directives(".amdgcn_target").next() {
        Some(directive) => {
            let message = "no single target can be read here; write it like \
                \"amdgcn-amd-amdhsa--gfx942\", or pass --arch";
            Diagnostic::new(
                &MISSING,
                Location::new(&kernel.source, directive.operands),
                message,
            )
        }
        None => {
            let message = "the file names no target, so it was not assembled; add .amdgcn_target \
                or pass --arch";
            Diagnostic::new(&MISSING, location(kernel), message)
        }
    }
}

/// The edits that put the processor of `to` wherever the file names that of `from`.
pub fn retargeting(kernel: &Kernel, from: &Target, to: &Target) -> Vec<Edit> {
    let old = from.processor();
    let mut edits = Vec::new();
    for stated in kernel.stated_targets() {
        if stated.value.processor() != old || stated.is_included {
            continue;
        }
        if let Some(at) = kernel.source.slice(stated.span).find(old) {
            let name = Span::at(stated.span.start + at, old.len());
            edits.push(Edit::replace(name, to.processor()));
            continue;
        }
        // The config names a processor by three numbers.
        let items = kernel
            .config()
            .and_then(|config| config.get("ISA")?.as_list())
            .unwrap_or_default();
        for (item, number) in items.iter().zip(to.isa().unwrap_or_default()) {
            if item.as_int() != Some(number.into()) {
                edits.push(Edit::replace(item.span, number.to_string()));
            }
        }
    }
    edits
}

pub fn retired(kernel: &Kernel, target: &Target, successor: &Target) -> Diagnostic {
    let old = target.processor();
    let new = successor.processor();
    let message = format!(
        "{old} is retired, so the kernel was checked as {new}; to move it, write {new} here"
    );
    let mut diagnostic = Diagnostic::new(&RETIRED, location(kernel), message);
    let edits = retargeting(kernel, target, successor);
    if !edits.is_empty() {
        diagnostic.fix_changing_meaning(format!("Retarget to {new}"), edits);
    }
    diagnostic
}

//! Findings about whether a kernel can be assembled at all.

use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::isa::Target;
use crate::kernel::Kernel;
use crate::text::{Edit, Span};

pub static MISSING: Rule = Rule {
    name: "missing-target",
    severity: Severity::Warning,
    summary: "The file does not say which processor it is for.",
    explanation: "The target is taken from `.amdgcn_target`, `amdhsa.target` or the config's `ISA`. Without one the \
assembly is not checked, and `build` fails. State it in the file, or supply it with `--arch` or `arch` in \
`wavebench.toml`.",
};

pub static RETIRED: Rule = Rule {
    name: "retired-target",
    severity: Severity::Warning,
    summary: "The target is gfx940 or gfx941.",
    explanation: "These early MI300 processors have left Tensile, ROCm and LLVM. Their instructions are gfx942's, so \
the kernel is checked as gfx942. To move it, change the name in `.amdgcn_target`. To build it as it is, install \
LLVM 19 (Debian's `clang-19`).",
};

pub static NO_TOOLCHAIN: Rule = Rule {
    name: "no-toolchain",
    severity: Severity::Warning,
    summary: "No toolchain that was found knows the target.",
    explanation: "The assembly is not checked, and `build` fails. `wavebench doctor` shows what was found and how to \
get more.",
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
            let message = "no single target can be read here; write it like \"amdgcn-amd-amdhsa--gfx942\", or pass --arch";
            Diagnostic::new(
                &MISSING,
                Location::new(&kernel.source, directive.operands),
                message,
            )
        }
        None => {
            let message = "the file names no target, so it was not assembled; add .amdgcn_target or pass --arch";
            Diagnostic::new(&MISSING, location(kernel), message)
        }
    }
}

/// The edits that put `processor` wherever the file names its target.
pub fn retargeting(kernel: &Kernel, from: &Target, to: &Target) -> Vec<Edit> {
    let edits = |span: Span| match kernel.source.slice(span).find(from.processor()) {
        Some(at) => vec![Edit::replace(
            Span::at(span.start + at, from.processor().len()),
            to.processor(),
        )],
        None => {
            let items = kernel
                .config()
                .and_then(|config| config.get("ISA")?.as_list())
                .unwrap_or_default();
            let changed = items
                .iter()
                .zip(to.isa().unwrap_or_default())
                .filter(|(item, new)| item.as_int() != Some((*new).into()));
            changed
                .map(|(item, new)| Edit::replace(item.span, new.to_string()))
                .collect()
        }
    };
    let stated = kernel
        .stated_targets()
        .into_iter()
        .filter(|stated| stated.value.processor() == from.processor());
    stated.flat_map(|stated| edits(stated.span)).collect()
}

pub fn retired(kernel: &Kernel, target: &Target, successor: &Target) -> Diagnostic {
    let (old, new) = (target.processor(), successor.processor());
    let message = format!(
        "{old} is retired, so the kernel was checked as {new}; to move it, write {new} here"
    );
    let mut diagnostic = Diagnostic::new(&RETIRED, location(kernel), message);
    diagnostic.fix_changing_meaning(
        format!("Retarget to {new}"),
        retargeting(kernel, target, successor),
    );
    diagnostic
}

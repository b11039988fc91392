use super::{Code, Reports};
use crate::codeobj::Descriptor;
use crate::diagnostic::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "entry-alignment",
    severity: Severity::Error,
    summary: "The kernel's code or its descriptor is not aligned.",
    explanation: "The hardware drops the low 8 bits of the entry's address, so `.p2align 8` must \
        stand before the label, with no code in between. The descriptor needs `.p2align 6`. With \
        preloaded arguments the kernel is entered 256 bytes after its label; those bytes hold a \
        prologue for firmware that cannot preload, and padding.",
};

const ALIGNMENT: u64 = 256;

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let entry = code.entry;
    let name = &entry.name;
    let start = entry.start.map_or(0, |start| start.offset);
    if !start.is_multiple_of(ALIGNMENT) {
        let message = format!(
            "{name} starts {} bytes past a multiple of {ALIGNMENT}; put .p2align 8 right before \
             its label",
            start % ALIGNMENT
        );
        reports.add(&RULE, code.definition_of(name), message);
    } else if code.program.section.alignment < ALIGNMENT {
        let message = format!(
            "{name} is aligned to {} bytes and needs {ALIGNMENT}; put .p2align 8 before its label",
            code.program.section.alignment
        );
        reports.add(&RULE, code.definition_of(name), message);
    }
    let size = Descriptor::SIZE as u64;
    if !entry.descriptor_place.offset.is_multiple_of(size) || entry.descriptor_alignment < size {
        reports.add(
            &RULE,
            code.directive(".amdhsa_kernel"),
            format!(
                "the descriptor of {name} is not aligned to {size} bytes; put .p2align 6 before it"
            ),
        );
    }

    let second_entry = start + Descriptor::PRELOAD_SKIP;
    if code.descriptor.has_second_entry(code.family)
        && code.program.index_at(second_entry).is_none()
    {
        let message = "with preloaded arguments the kernel is entered 256 bytes after its label, \
            and no instruction starts there";
        reports.add(
            &RULE,
            code.directive(".amdhsa_user_sgpr_kernarg_preload_length"),
            message,
        );
    }
}

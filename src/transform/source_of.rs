//! A source file for a kernel that has none.

use crate::inspect::BuiltKernel;
use crate::isa::Target;

/// gfx9 adds this many to the SGPRs that a file declares.
const RESERVED_SGPRS: u32 = 6;

/// The file with one word a line, which is then lifted as any other.
pub fn raw_source_of(kernel: &BuiltKernel) -> Result<String, String> {
    let (name, target) = (
        kernel.name(),
        kernel.target().ok_or("its processor is not known")?,
    );
    if name.is_empty() || !name.chars().all(crate::asm::is_symbol_char) {
        return Err("its name cannot be written as a label".into());
    }
    let mut text = format!(".amdgcn_target \"{}--{target}\"\n", Target::TRIPLE);
    if let version @ 5.. = kernel.object.header.code_object_version {
        text += &format!(".amdhsa_code_object_version {version}\n");
    }
    text += &format!(
        ".text\n.protected {name}\n.globl {name}\n.type {name},@function\n\n.rodata\n.p2align 6\n.amdhsa_kernel {name}\n"
    );
    let (directives, addressable) = (kernel.directives(), target.addressable_sgprs() as u32);
    for (directive, value) in directives.iter().filter(|(directive, value)| {
        *directive != "next_free_sgpr" && !(directive.starts_with("exception") && *value == 0)
    }) {
        text += &format!("  .amdhsa_{directive} {value}\n");
    }
    let sgprs = kernel
        .entry()
        .descriptor
        .sgprs(target.family())
        .map_or(addressable, |all| u32::from(all) - RESERVED_SGPRS);
    text += &format!(
        "  .amdhsa_next_free_sgpr {}\n.end_amdhsa_kernel\n\n",
        sgprs.min(addressable)
    );
    text += &format!("{}\n.text\n.p2align 8\n{name}:\n", kernel.metadata_block());
    text.extend(
        kernel
            .code()
            .as_chunks()
            .0
            .iter()
            .map(|&word| format!(".long {:#010x}\n", u32::from_le_bytes(word))),
    );
    Ok(text)
}

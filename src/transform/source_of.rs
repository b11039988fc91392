//! A source file for a kernel that has none.

use anyhow::{Context, Result, bail};

use crate::inspect::BuiltKernel;
use crate::isa::Target;

/// gfx9 adds this many to the SGPRs that a file declares.
const RESERVED_SGPRS: u32 = 6;

/// Writes the file with one word a line, which is then lifted as any other.
pub fn raw_source_of(kernel: &BuiltKernel) -> Result<String> {
    let name = kernel.name();
    let target = kernel.target().context("its processor is not known")?;
    if name.is_empty() || !name.chars().all(crate::asm::is_symbol_char) {
        bail!("its name cannot be written as a label");
    }
    let mut text = format!(".amdgcn_target \"{}--{target}\"\n", Target::TRIPLE);
    let version = kernel.object.header.code_object_version;
    if version >= 5 {
        text += &format!(".amdhsa_code_object_version {version}\n");
    }
    text += &format!(".text\n.protected {name}\n.globl {name}\n.type {name},@function\n\n");

    text += &format!(".rodata\n.p2align 6\n.amdhsa_kernel {name}\n");
    for (directive, value) in kernel.directives() {
        let is_default_exception = directive.starts_with("exception") && value == 0;
        if directive != "next_free_sgpr" && !is_default_exception {
            text += &format!("  .amdhsa_{directive} {value}\n");
        }
    }
    let addressable = target.addressable_sgprs() as u32;
    let sgprs = match kernel.entry().descriptor.sgprs(target.family()) {
        Some(allocated) => addressable.min(u32::from(allocated) - RESERVED_SGPRS),
        None => addressable,
    };
    text += &format!("  .amdhsa_next_free_sgpr {sgprs}\n.end_amdhsa_kernel\n\n");

    text += &format!("{}\n.text\n.p2align 8\n{name}:\n", kernel.metadata_block());
    for &word in kernel.code().as_chunks().0 {
        text += &format!(".long {:#010x}\n", u32::from_le_bytes(word));
    }
    Ok(text)
}

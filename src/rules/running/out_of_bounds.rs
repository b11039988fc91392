use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::emulator::{Fault, Stray};
use crate::program::Code;
use crate::text::count;

pub static RULE: Rule = Rule {
    name: "out-of-bounds",
    severity: Severity::Error,
    summary: "An access reaches outside the memory that the launch gave the kernel.",
    explanation: "On a GPU it reads or destroys whatever lies there, or ends the process with a \
        page fault. The message names the buffer that the address is nearest to. An offset near 4 \
        GiB usually means a lost carry, or a sign that was not extended.\n\nNo finding is made for \
        what the hardware discards and kernels use on purpose: the lanes of a buffer access that \
        fail its range check, reads beyond the work-group's LDS, and writes to LDS addresses that \
        no LDS reaches. A read that starts at most 16 bytes before a buffer is a warning, since \
        Tensile shifts a vector back at an edge and ignores that part.",
};

pub fn finding(code: &Code<'_>, index: usize, fault: &Fault) -> Diagnostic {
    let message = match fault {
        Fault::Stray {
            address,
            size,
            is_write,
            stray,
        } => {
            let verb = if *is_write { "writes" } else { "reads" };
            format!(
                "this {verb} {} {}, at address {address:#x}",
                count(*size, "byte"),
                relative_place(stray)
            )
        }
        Fault::OutsideLds { address, lds_size } => format!(
            "this writes LDS at {address:#x}, past the {lds_size} bytes that the work-group has"
        ),
        Fault::OutsideScratch {
            address,
            scratch_size,
        } => format!(
            "this reaches scratch memory at {address:#x}, past the {scratch_size} bytes that a \
             lane has"
        ),
        _ => unreachable!("the other faults have rules of their own"),
    };
    let mut finding = code.finding(&RULE, index, message);
    if fault.is_slightly_early_read() {
        finding.severity(Severity::Warning);
    }
    finding
}

fn relative_place(stray: &Stray) -> String {
    match stray {
        Stray::Outside { buffer, offset, .. } if *offset < 0 => format!(
            "from {} before the start of {buffer}",
            offset.unsigned_abs()
        ),
        Stray::Outside {
            buffer,
            offset,
            buffer_size,
        } => format!("at offset {offset} of {buffer}, which has {buffer_size}"),
        _ => "where no buffer is".to_owned(),
    }
}

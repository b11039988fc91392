//! Machine code to text, by the built-in LLVM or else by the llvm-objdump beside a clang.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Assembler, Assembly, Toolchain, clang::Clang};
use crate::isa::Target;
use crate::jobs::{Exit, Invocation, Limits, Run};
use crate::program::Listing;
use crate::store::describe;
use crate::text::Source;

pub struct Decoding<'a> {
    pub code: &'a [u8],
    /// Sorted offsets at which an instruction starts.
    pub boundaries: Vec<u64>,
    pub target: &'a Target,
    pub wave_size: u32,
}

impl Decoding<'_> {
    pub(super) fn features(&self) -> String {
        let halves = if self.target.has_register_halves() {
            ",+real-true16"
        } else {
            ""
        };
        format!("+wavefrontsize{}{halves}", self.wave_size)
    }
}

impl Toolchain {
    pub async fn disassemble(&self, job: &Decoding<'_>) -> Result<Listing, String> {
        match &self.assembler {
            Assembler::Builtin(pool) => self.slots.run(pool.disassemble(job)).await,
            Assembler::Clang(clang) => self.slots.run(with_objdump(clang, job)).await,
        }
    }
}

pub(super) fn failure(exit: &Exit, output: &str) -> String {
    match exit {
        Exit::Broken(cause) => format!("the disassembler did not finish: {cause}"),
        _ => format!(
            "the disassembler failed: {}",
            output.lines().next().unwrap_or("it printed nothing")
        ),
    }
}

/// The code goes into an object of its own, since it has had its relocations applied.
async fn with_objdump(clang: &Clang, job: &Decoding<'_>) -> Result<Listing, String> {
    let objdump = clang.objdump.as_ref().ok_or(format!(
        "there is no llvm-objdump beside {}",
        clang.program.display()
    ))?;
    let no_scratch = |error: std::io::Error| format!("no scratch file: {}", describe(&error));
    let scratch = tempfile::Builder::new()
        .prefix("wavebench-")
        .tempdir()
        .map_err(no_scratch)?;
    std::fs::write(scratch.path().join("code"), job.code).map_err(no_scratch)?;
    let edges: Vec<u64> = [0]
        .into_iter()
        .chain(job.boundaries.iter().copied())
        .chain([job.code.len() as u64])
        .collect();
    let pieces = edges.windows(2).filter(|pair| pair[0] < pair[1]);
    let text: String = pieces
        .map(|pair| {
            format!(
                "at{0}: .incbin \"code\", {0}, {1}\n",
                pair[0],
                pair[1] - pair[0]
            )
        })
        .collect();
    let wrapping = Assembly {
        source: Arc::new(Source::new(scratch.path().join("code.s"), text)),
        root: None,
        target: job.target.clone(),
        wave_size: job.wave_size,
        code_object_version: Default::default(),
        debug_info: false,
        time_limit: Limits::DEFAULT_SECONDS,
        is_urgent: false,
    };
    let (made, object) = (
        clang.assemble(&wrapping).await,
        scratch.path().join("code.o"),
    );
    std::fs::write(
        &object,
        made.bytes
            .ok_or_else(|| failure(&made.run.exit, &made.run.output))?,
    )
    .map_err(no_scratch)?;
    let listing = Invocation::new(objdump)
        .args([
            "-dz",
            &format!("--mcpu={}", job.target.processor()),
            &format!("--mattr={}", job.features()),
        ])
        .arg(object)
        .keeping_all_output();
    let Run { exit, output, .. } = listing.run().await;
    if exit != Exit::Success {
        return Err(failure(&exit, &output));
    }
    let lines: HashMap<usize, (&str, usize)> = output.lines().filter_map(objdump_line).collect();
    Ok(Listing::sweep(job.code, &job.boundaries, |at, _| {
        lines.get(&at).map(|&(text, size)| (text.to_owned(), size))
    }))
}

/// Reads `s_branch 3  // 000000000010: BF820003 <at0+0x20>`.
fn objdump_line(line: &str) -> Option<(usize, (&str, usize))> {
    let (text, remark) = line.split_once("// ")?;
    let (offset, words) = remark.split_once(": ")?;
    let words = words
        .split(' ')
        .take_while(|word| word.len() == 8 && word.bytes().all(|b| b.is_ascii_hexdigit()));
    let text = Some(text.trim()).filter(|text| !text.starts_with('.'))?;
    Some((
        usize::from_str_radix(offset, 16).ok()?,
        (text, 4 * words.count()),
    ))
}

//! Turns machine code into text, by the built-in LLVM or else by the llvm-objdump beside a clang.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Error, Result, anyhow, bail};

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
    pub async fn disassemble(&self, job: &Decoding<'_>) -> Result<Listing> {
        match &self.assembler {
            Assembler::Builtin(pool) => self.slots.run(pool.disassemble(job)).await,
            Assembler::Clang(clang) => self.slots.run(with_objdump(clang, job)).await,
        }
    }
}

pub(super) fn failure(exit: &Exit, output: &str) -> Error {
    if let Exit::Broken(cause) = exit {
        return anyhow!("the disassembler did not finish: {cause}");
    }
    let first_line = output.lines().next().unwrap_or("it printed nothing");
    anyhow!("the disassembler failed: {first_line}")
}

fn no_scratch_file(error: std::io::Error) -> Error {
    anyhow!("no scratch file: {}", describe(&error))
}

async fn with_objdump(clang: &Clang, job: &Decoding<'_>) -> Result<Listing> {
    let Some(objdump) = &clang.objdump else {
        bail!(
            "there is no llvm-objdump beside {}",
            clang.program.display()
        );
    };
    let scratch = tempfile::Builder::new()
        .prefix("wavebench-")
        .tempdir()
        .map_err(no_scratch_file)?;
    let object = write_object(clang, job, scratch.path()).await?;
    let invocation = Invocation::new(objdump)
        .arg("-dz")
        .arg(format!("--mcpu={}", job.target.processor()))
        .arg(format!("--mattr={}", job.features()))
        .arg(object)
        .keeping_all_output();
    let Run { exit, output, .. } = invocation.run().await;
    if exit != Exit::Success {
        return Err(failure(&exit, &output));
    }
    let by_offset: HashMap<usize, ObjdumpLine<'_>> = output
        .lines()
        .filter_map(ObjdumpLine::parse)
        .map(|line| (line.offset, line))
        .collect();
    Ok(Listing::sweep(job.code, &job.boundaries, |offset, _| {
        let line = by_offset.get(&offset)?;
        Some((line.text.to_owned(), line.size))
    }))
}

/// The code goes into an object of its own, since it has had its relocations applied.
async fn write_object(clang: &Clang, job: &Decoding<'_>, folder: &Path) -> Result<PathBuf> {
    std::fs::write(folder.join("code"), job.code).map_err(no_scratch_file)?;
    let assembly = Assembly {
        source: Arc::new(Source::new(folder.join("code.s"), labelled_pieces(job))),
        root: None,
        include_dirs: Vec::new(),
        defsyms: Default::default(),
        target: job.target.clone(),
        wave_size: job.wave_size,
        cu_mode: false,
        code_object_version: Default::default(),
        debug_info: false,
        time_limit: Limits::DEFAULT_SECONDS,
        is_urgent: false,
    };
    let made = clang.assemble(&assembly).await;
    let Some(bytes) = made.bytes else {
        return Err(failure(&made.run.exit, &made.run.output));
    };
    let object = folder.join("code.o");
    std::fs::write(&object, bytes).map_err(no_scratch_file)?;
    Ok(object)
}

/// Assembly that includes the file `code` with a label at each boundary, where objdump starts anew.
fn labelled_pieces(job: &Decoding<'_>) -> String {
    let mut text = String::new();
    let mut start = 0;
    for end in job
        .boundaries
        .iter()
        .copied()
        .chain([job.code.len() as u64])
    {
        if start < end {
            text += &format!("at{start}: .incbin \"code\", {start}, {}\n", end - start);
        }
        start = end;
    }
    text
}

struct ObjdumpLine<'a> {
    offset: usize,
    text: &'a str,
    size: usize,
}

impl<'a> ObjdumpLine<'a> {
    /// Reads `s_branch 3  // 000000000010: BF820003 <at0+0x20>`.
    fn parse(line: &'a str) -> Option<Self> {
        let (text, remark) = line.split_once("// ")?;
        let text = text.trim();
        // A word that is no instruction is listed as a directive.
        if text.starts_with('.') {
            return None;
        }
        let (offset, words) = remark.split_once(": ")?;
        let is_word = |word: &&str| word.len() == 8 && word.bytes().all(|b| b.is_ascii_hexdigit());
        Some(Self {
            offset: usize::from_str_radix(offset, 16).ok()?,
            text,
            size: 4 * words.split(' ').take_while(is_word).count(),
        })
    }
}

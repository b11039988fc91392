//! Assembling and disassembling, as requests to a pool's workers.

use std::time::Instant;

use anyhow::Result;

use super::Pool;
use super::llvm::Llvm;
use super::protocol::{AssembleRequest, DisassembleRequest, Request, decode_listing};
use crate::asm::messages::MAIN_FILE;
use crate::asm::{defsyms, with_line_table};
use crate::jobs::{Breakdown, Exit, Limits, Run};
use crate::program::Listing;
use crate::toolchain::{Assembly, Decoding, Made, decoding, trace};

/// This many bytes of text take as long to assemble as a byte of code takes to decode.
const DECODING_WEIGHT: usize = 16;
const MAX_FATAL_WORDS: usize = 32;

impl Pool {
    pub async fn assemble(&self, job: &Assembly, label: &str) -> Made {
        let processor = job.target.processor();
        let features = features_of(job);
        let version = job.code_object_version.0;
        let path = std::path::absolute(job.source.path()).unwrap_or_default();
        let mut flags = String::from(if job.debug_info { " -g" } else { "" });
        for flag in job.input_flags() {
            flags += &format!(" {}", flag.display());
        }
        let command = format!(
            "({label}) assemble -mcpu={processor} -mattr={features} \
             -mcode-object-version={version}{flags} {}",
            path.display()
        );
        let request = Request::Assemble(AssembleRequest {
            folder: path.parent().unwrap_or(&path).into(),
            root: job.root.clone().unwrap_or_default().into(),
            include_dirs: trace::folder_list(&job.include_dirs),
            processor: processor.to_owned(),
            features,
            code_object_version: version,
        });
        let text = job.source.text();
        let limits = job.limits();
        // A carriage return ends a statement, and adds to neither the line nor the column.
        let preamble = defsyms::statements(&job.defsyms, '\r');
        let input = |text: &str| [preamble.as_bytes(), text.as_bytes()].concat();

        let started = Instant::now();
        // The file's own text goes first even for debug info, so that messages have its line
        // numbers.
        let mut answer = self
            .ask(&request, &input(text), limits, job.is_urgent)
            .await;
        let mut opened = trace::take_records(&mut answer.printed);
        if job.debug_info
            && answer.exit == Exit::Success
            && let Some(marked) = with_line_table(text, &path.to_string_lossy())
        {
            let mut second = self.ask(&request, &input(&marked), limits, false).await;
            opened = trace::take_records(&mut second.printed);
            if second.exit == Exit::Success {
                answer.body = second.body;
            } else {
                answer.exit = Exit::broken("it cannot add debug info to this file; use a clang");
                answer.printed = second.printed;
            }
        }
        Made {
            bytes: (answer.exit == Exit::Success).then_some(answer.body),
            run: Run {
                command,
                output: answer.printed.replace(Llvm::INLINE_NAME, MAIN_FILE),
                exit: answer.exit,
                took: started.elapsed(),
            },
            opened,
        }
    }

    /// Some words that are no instruction crash LLVM. They are found one by one, and left out.
    pub async fn disassemble(&self, job: &Decoding<'_>) -> Result<Listing> {
        let limits = Limits::new(Limits::DEFAULT_SECONDS, DECODING_WEIGHT * job.code.len());
        let mut crash_offsets: Option<Vec<usize>> = None;
        loop {
            let request = Request::Disassemble(DisassembleRequest {
                processor: job.target.processor().to_owned(),
                features: job.features(),
                boundaries: job.boundaries.clone(),
                crash_offsets: crash_offsets.clone(),
            });
            let answer = self.ask(&request, job.code, limits, false).await;
            if let Some(listing) = decode_listing(&answer.body) {
                return Ok(listing);
            }
            let is_out_of_time = matches!(answer.exit, Exit::Broken(Breakdown::OutOfTime(_)));
            if crash_offsets.is_none() && !is_out_of_time {
                // The next try prints each offset, which shows where it crashes.
                crash_offsets = Some(Vec::new());
            } else if let Some(known) = &mut crash_offsets
                && known.len() < MAX_FATAL_WORDS
                && let Some(offset) = last_offset_in(&answer.printed)
            {
                known.push(offset);
            } else {
                return Err(decoding::failure(&answer.exit, &answer.printed));
            }
        }
    }
}

/// The value for LLVM's `-mattr`, in which a target's `xnack+` is spelled `+xnack`.
fn features_of(job: &Assembly) -> String {
    let mut flags = Vec::new();
    for feature in job.target.features() {
        flags.push(match feature.strip_suffix('+') {
            Some(name) => format!("+{name}"),
            None => format!("-{}", feature.trim_end_matches('-')),
        });
    }
    if job.wave_size == 64 {
        flags.push("+wavefrontsize64".to_owned());
    }
    if job.cu_mode {
        flags.push("+cumode".to_owned());
    }
    if job.target.has_register_halves() {
        flags.push("+real-true16".to_owned());
    }
    flags.join(",")
}

fn last_offset_in(printed: &str) -> Option<usize> {
    printed.lines().rev().find_map(|line| line.parse().ok())
}

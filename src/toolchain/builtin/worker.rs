//! The worker's side: wavebench started again with a hidden argument.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::mpsc;

use anyhow::{Context, Result};
use foldhash::HashMap;
use rustix::process::{Signal, getpid, kill_process};

use super::Request;
use super::llvm::Llvm;
use crate::asm::Scan;
use crate::codeobj::trim;
use crate::jobs::Limits;
use crate::program::Listing;
use crate::store::frame;
use crate::toolchain::trace;

pub const WORKER_ARGUMENT: &str = "__llvm-worker";

/// Of each processor. A few megabytes hold all that hipBLASLt's kernels use.
const MAX_REMEMBERED: usize = 200_000;

/// By processor and features. Sibling kernels share most encodings, and LLVM takes microseconds for each.
type Remembered = HashMap<(String, String), HashMap<Vec<u8>, String>>;

pub fn serve(library: &Path) -> Result<()> {
    // `.print` writes to stdout, where it would garble the answers, and an `.include` can read stdin.
    let mut answers = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    let (llvm, mut remembered) = (Llvm::load(library)?, Remembered::default());
    for request in requests(input) {
        let ((limits, request), body) =
            frame::decode::<(Limits, Request)>(&request).context("the request is malformed")?;
        limits.impose()?;
        let made = answer(&llvm, &mut remembered, request, body)?;
        let frame = frame::encode(&made.is_some(), &made.unwrap_or_default());
        answers.write_all(&(frame.len() as u64).to_le_bytes())?;
        answers.write_all(&frame)?;
    }
    Ok(())
}

/// Read on a thread of their own, which ends the worker when the parent is gone, even while LLVM loops.
fn requests(mut input: File) -> mpsc::Receiver<Vec<u8>> {
    let mut read = move || -> io::Result<Vec<u8>> {
        let mut length = [0; 8];
        input.read_exact(&mut length)?;
        let mut request = vec![0; u64::from_le_bytes(length) as usize];
        input.read_exact(&mut request)?;
        Ok(request)
    };
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        while read().is_ok_and(|request| sender.send(request).is_ok()) {}
        let _ = kill_process(getpid(), Signal::KILL);
    });
    receiver
}

fn answer(
    llvm: &Llvm,
    remembered: &mut Remembered,
    request: Request,
    body: &[u8],
) -> Result<Option<Vec<u8>>> {
    match request {
        Request::Describe => {
            llvm.print_version_and_processors()?;
            Ok(Some(Vec::new()))
        }
        Request::Disassemble {
            processor,
            features,
            boundaries,
            fatal,
        } => {
            let disassembler = llvm.disassembler(&processor, &features)?;
            let known = remembered.entry((processor, features)).or_default();
            let listing = Listing::sweep(body, &boundaries, |at, bytes| {
                if let Some(found) = Listing::SIZES
                    .iter()
                    .find_map(|&size| Some((known.get(bytes.get(..size)?)?.clone(), size)))
                {
                    return Some(found);
                }
                if let Some(fatal) = &fatal {
                    eprintln!("{at}");
                    if fatal
                        .iter()
                        .any(|&known| body.get(known..known + 8) == body.get(at..at + 8))
                    {
                        return None;
                    }
                }
                let (text, size) = disassembler.decode(bytes)?;
                if known.len() < MAX_REMEMBERED {
                    known.insert(bytes.get(..size)?.to_vec(), text.clone());
                }
                Some((text, size))
            });
            let sequence: Vec<u8> = listing
                .sequence
                .iter()
                .flat_map(|which| which.to_le_bytes())
                .collect();
            Ok(Some(frame::encode(&listing, &sequence)))
        }
        Request::Assemble {
            folder,
            root,
            processor,
            features,
            code_object_version,
        } => {
            // The C interface has no include path. If the folder is gone, so are its includes.
            std::env::set_current_dir(OsStr::from_bytes(&folder))
                .or_else(|_| std::env::set_current_dir("/"))?;
            // SAFETY: the only other thread waits for requests, and never reads the environment.
            #[expect(unsafe_code, reason = "the boundary with the OS")]
            unsafe {
                std::env::set_var(trace::ROOT_VARIABLE, root);
            }
            let text = std::str::from_utf8(body)?;
            let source = [&text[..end_of_input(text)], trim::END_MARK_SOURCE].concat();
            // The kernel comes from memory. This starts the trace, and proves that the trace sees LLVM's reads.
            llvm.try_to_open(Llvm::INLINE_NAME)?;
            let object = llvm.assemble(
                source.as_bytes(),
                &processor,
                &features,
                code_object_version,
            )?;
            if object
                .as_ref()
                .is_some_and(|object| !Limits::allows_output(object.len()))
            {
                // As a tool ends that writes its object to a file.
                kill_process(getpid(), Signal::XFSZ)?;
            }
            let alignment = || stated_alignment(text);
            Ok(object
                .map(|object| trim::to_assembler_output(&object, alignment))
                .transpose()?)
        }
    }
}

/// The assembler reads nothing after an `.end`, unless that stands in a condition or a macro.
fn end_of_input(text: &str) -> usize {
    let scan = Scan::new(text);
    let is_nested = |at: usize| {
        [".endif", ".endm"].iter().any(|closer| {
            scan.directives(text, closer)
                .any(|found| found.name.start > at)
        })
    };
    scan.directives(text, ".end")
        .last()
        .map(|found| found.name.start)
        .filter(|&at| !is_nested(at))
        .unwrap_or(text.len())
}

/// The largest alignment that is asked for in `.text`.
fn stated_alignment(text: &str) -> u64 {
    let scan = Scan::new(text);
    let mut switches = Vec::new();
    for name in [".text", ".section", ".rodata", ".data"] {
        switches.extend(scan.directives(text, name));
    }
    switches.sort_by_key(|switch| switch.name);
    let is_in_text = |at: usize| {
        let earlier = &switches[..switches.partition_point(|switch| switch.name.start < at)];
        let Some(latest) = earlier.last() else {
            return true;
        };
        [latest.name, latest.operands]
            .iter()
            .any(|span| text[span.range()].starts_with(".text"))
    };
    let asked = [".p2align", ".align", ".balign"]
        .into_iter()
        .flat_map(|name| {
            scan.directives(text, name)
                .filter(|found| is_in_text(found.name.start))
                .map(move |found| {
                    let number = text[found.operands.range()]
                        .split(',')
                        .next()?
                        .trim()
                        .parse::<u32>()
                        .ok()?;
                    if name == ".p2align" {
                        1_u64.checked_shl(number)
                    } else {
                        Some(number.into())
                    }
                })
        });
    asked
        .map(|bytes| bytes.unwrap_or(u64::MAX))
        .fold(4, u64::max)
}

//! The worker's side: wavebench started again with a hidden argument.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::mpsc;

use anyhow::{Context, Result};
use foldhash::HashMap;
use rustix::process::{Signal, getpid, kill_process};

use super::directives::{end_of_input, stated_alignment};
use super::llvm::Llvm;
use super::protocol::{AssembleRequest, DisassembleRequest, Request, encode_listing};
use crate::codeobj::trim;
use crate::jobs::Limits;
use crate::program::Listing;
use crate::store::frame;
use crate::toolchain::trace;

pub const WORKER_ARGUMENT: &str = "__llvm-worker";

/// How many encodings are remembered for each processor. A few megabytes hold all that hipBLASLt's
/// kernels use.
const MAX_REMEMBERED: usize = 200_000;

/// The text of each encoding that has been decoded.
type Decoded = HashMap<Vec<u8>, String>;

struct Server {
    llvm: Llvm,
    /// The key is the processor and its features. Sibling kernels share most encodings, and LLVM
    /// takes microseconds for each.
    decoded: HashMap<(String, String), Decoded>,
}

pub fn serve(library: &Path) -> Result<()> {
    // `.print` writes to stdout, where it would garble the answers, and an `.include` can
    // read stdin.
    let mut answers = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    let mut server = Server {
        llvm: Llvm::load(library)?,
        decoded: HashMap::default(),
    };
    for request in requests(input) {
        let ((limits, request), body) =
            frame::decode::<(Limits, Request)>(&request).context("the request is malformed")?;
        limits.impose()?;
        let answer = server.answer(request, body)?;
        let frame = frame::encode(&answer.is_some(), &answer.unwrap_or_default());
        answers.write_all(&(frame.len() as u64).to_le_bytes())?;
        answers.write_all(&frame)?;
    }
    Ok(())
}

/// Reads requests on a thread of their own, which ends the worker when the parent is gone, even
/// while LLVM loops.
fn requests(mut input: File) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        while let Ok(request) = read_request(&mut input) {
            if sender.send(request).is_err() {
                break;
            }
        }
        let _ = kill_process(getpid(), Signal::KILL);
    });
    receiver
}

fn read_request(input: &mut File) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    input.read_exact(&mut length)?;
    let mut request = vec![0; u64::from_le_bytes(length) as usize];
    input.read_exact(&mut request)?;
    Ok(request)
}

impl Server {
    /// Returns the answer's body, or `None` if LLVM refused the input.
    fn answer(&mut self, request: Request, body: &[u8]) -> Result<Option<Vec<u8>>> {
        match request {
            Request::Describe => {
                self.llvm.print_version_and_processors()?;
                Ok(Some(Vec::new()))
            }
            Request::Assemble(request) => self.assemble(request, str::from_utf8(body)?),
            Request::Disassemble(request) => {
                let listing = self.disassemble(request, body)?;
                Ok(Some(encode_listing(&listing)))
            }
        }
    }

    fn assemble(&self, request: AssembleRequest, text: &str) -> Result<Option<Vec<u8>>> {
        // The C interface has no include path, so the trace searches the further folders. If the
        // kernel's folder is gone, so are its includes.
        if std::env::set_current_dir(&request.folder).is_err() {
            std::env::set_current_dir("/")?;
        }
        // SAFETY: the only other thread waits for requests, and never reads the environment.
        #[expect(unsafe_code, reason = "the boundary with the OS")]
        unsafe {
            std::env::set_var(trace::ROOT_VARIABLE, &request.root);
            std::env::set_var(trace::FOLDERS_VARIABLE, &request.include_dirs);
        }
        // The mark shows where the code ends. It must come before any `.end`, which stops LLVM.
        let source = trim::to_generator_input(&text[..end_of_input(text)]);
        // LLVM opens no file for a source in memory. It is made to try one, which starts the trace
        // and shows that tracing works.
        self.llvm.try_to_open(Llvm::INLINE_NAME)?;
        let object = self.llvm.assemble(
            source.as_bytes(),
            &request.processor,
            &request.features,
            request.code_object_version,
        )?;
        let Some(object) = object else {
            return Ok(None);
        };
        if !Limits::allows_output(object.len()) {
            // A tool that writes its object to a file would end in the same way.
            kill_process(getpid(), Signal::XFSZ)?;
        }
        let trimmed = trim::to_assembler_output(&object, text, || stated_alignment(text))?;
        Ok(Some(trimmed))
    }

    fn disassemble(&mut self, request: DisassembleRequest, code: &[u8]) -> Result<Listing> {
        let disassembler = self
            .llvm
            .disassembler(&request.processor, &request.features)?;
        let decoded = self
            .decoded
            .entry((request.processor, request.features))
            .or_default();
        let decode = |offset: usize, bytes: &[u8]| {
            if let Some(found) = look_up(decoded, bytes) {
                return Some(found);
            }
            if let Some(crash_offsets) = &request.crash_offsets {
                // After a crash, the parent takes the last offset that was printed for its cause.
                eprintln!("{offset}");
                let words_at = |offset: usize| code.get(offset..code.len().min(offset + 8));
                if crash_offsets
                    .iter()
                    .any(|&known| words_at(known) == words_at(offset))
                {
                    return None;
                }
            }
            let (text, size) = disassembler.decode(bytes)?;
            if decoded.len() < MAX_REMEMBERED {
                decoded.insert(bytes.get(..size)?.to_vec(), text.clone());
            }
            Some((text, size))
        };
        Ok(Listing::sweep(code, &request.boundaries, decode))
    }
}

/// The text and size of the instruction that `bytes` start with, if it has been decoded before.
fn look_up(decoded: &Decoded, bytes: &[u8]) -> Option<(String, usize)> {
    for size in Listing::SIZES {
        if let Some(encoding) = bytes.get(..size)
            && let Some(text) = decoded.get(encoding)
        {
            return Some((text.clone(), size));
        }
    }
    None
}

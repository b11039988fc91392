//! Learns which files the assembler reads. Macros can put any directive and any name together, so
//! only the assembler itself can tell, and LLVM has no option that lists them. A small preloaded
//! library, `trace.c`, prints a record for each.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::jobs::OUTPUT_LIMIT;
use crate::store::{OpenedFile, Stamp};

/// Names the file with whose opening the records start.
const KERNEL_VARIABLE: &str = "WAVEBENCH_TRACE_KERNEL";
/// Names a folder that stands for `/` when an absolute name is included.
pub const ROOT_VARIABLE: &str = "WAVEBENCH_TRACE_ROOT";
/// Names the folders in which a missing file is looked for, as an assembler's `-I` would.
pub const FOLDERS_VARIABLE: &str = "WAVEBENCH_TRACE_FOLDERS";
const RECORD: &str = "\x1fwavebench ";

static LIBRARY: LazyLock<Option<PathBuf>> = LazyLock::new(|| publish_library().ok());

/// The library stays in memory, since a folder for temporary files may be full or may forbid
/// programs.
#[cfg(target_os = "linux")]
fn publish_library() -> std::io::Result<PathBuf> {
    use std::io::Write;
    use std::os::fd::IntoRawFd;

    let descriptor = rustix::fs::memfd_create("trace", rustix::fs::MemfdFlags::CLOEXEC)?;
    let mut file = std::fs::File::from(descriptor);
    file.write_all(include_bytes!(concat!(env!("OUT_DIR"), "/trace.so")))?;
    let own_process = Path::new("/proc/self").canonicalize()?;
    Ok(own_process.join("fd").join(file.into_raw_fd().to_string()))
}

#[cfg(not(target_os = "linux"))]
fn publish_library() -> std::io::Result<PathBuf> {
    Err(std::io::ErrorKind::Unsupported.into())
}

/// The variables that make a program print records once it has opened `kernel`.
pub fn environment(kernel: &Path) -> Vec<(&'static str, OsString)> {
    let Some(library) = LIBRARY.as_ref() else {
        return Vec::new();
    };
    let mut preloaded = library.clone().into_os_string();
    if let Some(others) = std::env::var_os("LD_PRELOAD") {
        preloaded.push(":");
        preloaded.push(others);
    }
    vec![("LD_PRELOAD", preloaded), (KERNEL_VARIABLE, kernel.into())]
}

/// The value of [`FOLDERS_VARIABLE`]. A name may have a colon, so another character ends each.
pub fn folder_list(folders: &[PathBuf]) -> OsString {
    let mut list = OsString::new();
    for folder in folders {
        list.push(folder);
        list.push("\x1f");
    }
    list
}

/// Takes the records out of what an assembler printed. The result is absent if they are not known
/// to be complete: the library did not see the kernel being opened, or the output was cut.
pub fn take_records(output: &mut String) -> Option<Vec<OpenedFile>> {
    let mut is_intact = (output.len() as u64) < OUTPUT_LIMIT;
    let mut has_started = false;
    let mut opened = Vec::new();
    let mut messages = String::new();
    for line in output.split_inclusive('\n') {
        let Some((message, record)) = line.split_once(RECORD) else {
            messages.push_str(line);
            continue;
        };
        messages.push_str(message);
        if record == "start\n" {
            has_started = true;
        } else if let Some(file) = parse_open(record) {
            opened.push(file);
        } else {
            is_intact = false;
        }
    }
    *output = messages;
    (has_started && is_intact).then_some(opened)
}

/// Reads `open NAME`, with the name in hexadecimal, and the file's stamp after it if the file
/// exists.
fn parse_open(record: &str) -> Option<OpenedFile> {
    let fields = record.strip_prefix("open ")?.strip_suffix('\n')?;
    let (name, stamp) = match fields.split_once(' ') {
        Some((name, stamp)) => (name, Some(Stamp::parse(stamp)?)),
        None => (fields, None),
    };
    let mut bytes = Vec::new();
    for digits in name.as_bytes().chunks(2) {
        bytes.push(u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?);
    }
    Some(OpenedFile {
        name: OsString::from_vec(bytes),
        stamp,
    })
}

//! Assembling, linking and bundling, with the Rust toolchain's own LLVM or with any clang.

mod builtin;
mod clang;
mod decoding;
mod discovery;
mod linking;
mod search;
mod slots;
mod trace;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use builtin::{WORKER_ARGUMENT, serve as serve_as_worker};
pub use decoding::Decoding;
pub use discovery::{Candidate, Origin, Toolchains, advice};

use crate::asm::defsyms::Defsyms;
use crate::codeobj::bundle;
use crate::isa::Target;
use crate::jobs::{Exit, Limits, Run, blocking};
use crate::settings::{BuildId, CodeObjectVersion};
use crate::store::{OpenedFile, describe, size_of};
use crate::text::Source;
use linking::Linker;
use slots::Slots;

#[derive(Clone, Debug)]
pub struct Assembly {
    /// Includes are looked up in the folder of its path. The text need not be what that file holds.
    pub source: Arc<Source>,
    /// A folder that stands for `/` when an absolute name is included.
    pub root: Option<PathBuf>,
    /// The folders for includes after the source's own. A relative one counts from that.
    pub include_dirs: Vec<PathBuf>,
    pub defsyms: Defsyms,
    pub target: Target,
    pub wave_size: u32,
    pub cu_mode: bool,
    pub code_object_version: CodeObjectVersion,
    pub debug_info: bool,
    /// The seconds of CPU time that a small file gets. A large one gets more.
    pub time_limit: u32,
    /// Whether somebody is typing. Such a job waits for no slot, and gets a worker that stays warm
    /// when other jobs are cancelled.
    pub is_urgent: bool,
}

impl Assembly {
    fn limits(&self) -> Limits {
        Limits::new(self.time_limit, self.source.text().len())
    }

    /// The flags that give clang the folders and the defsyms.
    fn input_flags(&self) -> Vec<OsString> {
        let mut flags = Vec::new();
        for folder in &self.include_dirs {
            flags.push(OsString::from_iter(["-I".as_ref(), folder.as_os_str()]));
        }
        for (name, value) in &self.defsyms {
            flags.push(format!("-Wa,-defsym,{name}={value}").into());
        }
        flags
    }

    fn folder(&self) -> &Path {
        crate::store::folder_of(self.source.path())
    }
}

/// A run of a tool, and the file that it made if it succeeded.
pub struct Made {
    pub run: Run,
    pub bytes: Option<Vec<u8>>,
    /// The files that an assembler opened beside the kernel, if they could be seen.
    pub opened: Option<Vec<OpenedFile>>,
}

impl Made {
    pub fn from_file(mut run: Run, path: &Path) -> Self {
        let mut bytes = None;
        if run.exit == Exit::Success {
            match std::fs::read(path) {
                Ok(read) => bytes = Some(read),
                Err(error) => {
                    run.exit = Exit::broken(format!("it wrote no output: {}", describe(&error)));
                }
            }
        }
        Self {
            run,
            bytes,
            opened: None,
        }
    }

    fn broken(command: &str, cause: String) -> Self {
        Self {
            run: broken_run(command, cause),
            bytes: None,
            opened: None,
        }
    }
}

fn broken_run(command: &str, cause: String) -> Run {
    Run {
        command: command.to_owned(),
        output: String::new(),
        exit: Exit::broken(cause),
        took: Duration::ZERO,
    }
}

enum Assembler {
    Builtin(builtin::Pool),
    Clang(clang::Clang),
}

impl Assembler {
    async fn assemble(&self, job: &Assembly, label: &str) -> Made {
        match self {
            Self::Builtin(pool) => pool.assemble(job, label).await,
            Self::Clang(clang) => clang.assemble(job).await,
        }
    }
}

pub struct Toolchain {
    /// The name that users see, such as `builtin LLVM 22.1.2` or `clang 19.1.7`.
    pub label: String,
    /// A hash that changes whenever its output could.
    pub identity: String,
    pub processors: BTreeSet<String>,
    assembler: Assembler,
    linker: Linker,
    /// Without one, our own writer bundles.
    bundler: Option<PathBuf>,
    slots: Slots,
}

impl Toolchain {
    pub fn knows(&self, target: &Target) -> bool {
        self.processors.contains(target.processor())
    }

    /// What assembles, links and bundles.
    pub fn parts(&self) -> [(&'static str, String); 3] {
        let assembler = match &self.assembler {
            Assembler::Builtin(pool) => &pool.library,
            Assembler::Clang(clang) => &clang.program,
        };
        let bundler = match &self.bundler {
            Some(program) => program.display().to_string(),
            None => "wavebench's own".to_owned(),
        };
        [
            ("assembler", assembler.display().to_string()),
            ("linker", self.linker.program().display().to_string()),
            ("bundler", bundler),
        ]
    }

    /// In the output, the kernel's own file is called [`crate::asm::messages::MAIN_FILE`].
    pub async fn assemble(&self, job: &Assembly) -> Made {
        let assembling = self.assembler.assemble(job, &self.label);
        if job.is_urgent {
            return assembling.await;
        }
        self.slots.run(assembling).await
    }

    /// `output` is a scratch file.
    pub async fn link(&self, objects: &[PathBuf], build_id: &BuildId, output: &Path) -> Run {
        let mut linker = self.linker.invocation(build_id);
        if linking::fit_on_command_line(objects) {
            linker = linker.args(objects);
        } else {
            let response_file = output.with_extension("linker_args");
            let shown = response_file.display();
            if let Err(error) = std::fs::write(&response_file, linking::response_file_text(objects))
            {
                let cause = format!("cannot write {shown}: {}", describe(&error));
                return broken_run(&linker.shown(), cause);
            }
            linker = linker.arg(format!("@{shown}"));
        }
        self.slots.run(linker.arg("-o").arg(output).run()).await
    }

    /// Compresses the code object in the scratch file `linked`.
    pub async fn bundle(&self, linked: &Path, target: &Target) -> Made {
        let processor = target.processor().to_owned();
        if let Some(bundler) = &self.bundler {
            let output = linked.with_extension("bundle");
            let bundling = linking::bundling(bundler, &processor, linked, &output);
            return Made::from_file(self.slots.run(bundling.run()).await, &output);
        }
        let command = format!(
            "(builtin) bundle and compress {} for {processor}",
            linked.display()
        );
        let linked = linked.to_owned();
        let started = Instant::now();
        let compress = move || {
            let file = std::fs::File::open(&linked)?;
            bundle::compressed(&processor, file, size_of(&linked) as usize)
        };
        match self.slots.run(blocking(compress)).await {
            Ok(bytes) => Made {
                run: Run {
                    command,
                    output: String::new(),
                    exit: Exit::Success,
                    took: started.elapsed(),
                },
                bytes: Some(bytes),
                opened: None,
            },
            Err(error) => Made::broken(&command, describe(&error)),
        }
    }
}

/// The processors in what LLVM prints for `-mcpu=help`. Its features follow under the same
/// layout.
fn processors_in(help: &str) -> BTreeSet<String> {
    let listed = help.split("Available features").next().unwrap_or_default();
    let names = listed
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    names
        .filter(|name| name.parse::<Target>().is_ok())
        .map(str::to_owned)
        .collect()
}

//! Assembling, linking and bundling, with the Rust toolchain's own LLVM or with any clang.

mod builtin;
mod clang;
mod decoding;
mod discovery;
mod slots;
mod trace;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

pub use builtin::{WORKER_ARGUMENT, serve as serve_as_worker};
pub use decoding::Decoding;
pub use discovery::{Origin, Toolchains, advice};

use crate::codeobj::bundle;
use crate::isa::Target;
use crate::jobs::{Exit, Invocation, Limits, Run, blocking};
use crate::settings::{BuildId, CodeObjectVersion};
use crate::store::{OpenedFile, describe, size_of};
use crate::text::Source;
use slots::Slots;

#[derive(Clone, Debug)]
pub struct Assembly {
    /// Includes are looked up in the folder of its path. The text need not be what that file holds.
    pub source: Arc<Source>,
    /// A folder that stands for `/` when an absolute name is included.
    pub root: Option<PathBuf>,
    pub target: Target,
    pub wave_size: u32,
    pub code_object_version: CodeObjectVersion,
    pub debug_info: bool,
    /// In seconds of CPU time, before what a large file gets more.
    pub time_limit: u32,
    /// Somebody is typing. It waits for no slot, and gets a worker that stays warm when other jobs are cancelled.
    pub is_urgent: bool,
}

impl Assembly {
    fn limits(&self) -> Limits {
        Limits::new(self.time_limit, self.source.text().len())
    }

    fn folder(&self) -> &Path {
        crate::store::folder_of(self.source.path())
    }
}

/// A run of a tool, and the file that it made if it succeeded.
pub struct Made {
    pub run: Run,
    pub bytes: Option<Vec<u8>>,
    /// The files that an assembler opened beside the kernel. Absent if they could not be seen.
    pub opened: Option<Vec<OpenedFile>>,
}

impl Made {
    pub fn from_file(mut run: Run, path: &Path) -> Self {
        let bytes = (run.exit == Exit::Success)
            .then(|| std::fs::read(path))
            .transpose()
            .unwrap_or_else(|error| {
                run.exit = Exit::Broken(format!("it wrote no output: {}", describe(&error)));
                None
            });
        Self {
            run,
            bytes,
            opened: None,
        }
    }

    fn broken(command: &str, cause: String) -> Self {
        let run = Run {
            command: command.to_owned(),
            output: String::new(),
            exit: Exit::Broken(cause),
            took: Default::default(),
        };
        Self {
            run,
            bytes: None,
            opened: None,
        }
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

#[derive(Clone, Debug)]
enum Linker {
    /// The clang driver, which runs `ld.lld`.
    Clang(PathBuf),
    RustLld(PathBuf),
}

pub struct Toolchain {
    /// Such as `builtin LLVM 22.1.2` or `clang 19.1.7`.
    pub label: String,
    /// Changes whenever its output could.
    pub identity: String,
    pub processors: BTreeSet<String>,
    assembler: Assembler,
    linker: Linker,
    /// Without one, our own writer bundles.
    bundler: Option<PathBuf>,
    slots: Slots,
}

/// A linker's command line longer than this goes into a response file. Every system allows more.
const MAX_COMMAND_BYTES: usize = 100_000;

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
        let (Linker::Clang(linker) | Linker::RustLld(linker)) = &self.linker;
        let bundler = self
            .bundler
            .as_ref()
            .map_or("wavebench's own".into(), |path| path.display().to_string());
        [
            ("assembler", assembler.display().to_string()),
            ("linker", linker.display().to_string()),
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
        let build_id = format!("--build-id={build_id}");
        let linker = match &self.linker {
            Linker::Clang(clang) => Invocation::new(clang).args([
                &format!("--target={}", Target::TRIPLE),
                "-Xlinker",
                &build_id,
            ]),
            Linker::RustLld(lld) => Invocation::new(lld).args([
                "-flavor",
                "gnu",
                "--no-undefined",
                "-shared",
                &build_id,
            ]),
        };
        let linker = if objects
            .iter()
            .map(|object| object.as_os_str().len() + 1)
            .sum::<usize>()
            < MAX_COMMAND_BYTES
        {
            linker.args(objects)
        } else {
            let response_file = output.with_extension("linker_args");
            let quoted = |path: &PathBuf| {
                format!(
                    "\"{}\"\n",
                    path.to_string_lossy()
                        .replace('\\', "\\\\")
                        .replace('"', "\\\"")
                )
            };
            if let Err(error) = std::fs::write(
                &response_file,
                objects.iter().map(quoted).collect::<String>(),
            ) {
                return Made::broken(
                    &linker.shown(),
                    format!(
                        "cannot write {}: {}",
                        response_file.display(),
                        describe(&error)
                    ),
                )
                .run;
            }
            linker.arg(format!("@{}", response_file.display()))
        };
        self.slots.run(linker.arg("-o").arg(output).run()).await
    }

    /// Compresses the code object in the scratch file `linked`.
    pub async fn bundle(&self, linked: &Path, target: &Target) -> Made {
        let processor = target.processor().to_owned();
        if let Some(bundler) = &self.bundler {
            let output = linked.with_extension("bundle");
            let bundling = clang::bundling(bundler, &processor, linked, &output);
            return Made::from_file(self.slots.run(bundling.run()).await, &output);
        }
        let command = format!(
            "(builtin) bundle and compress {} for {processor}",
            linked.display()
        );
        let (linked, started) = (linked.to_owned(), Instant::now());
        let compress = move || {
            bundle::compressed(
                &processor,
                std::fs::File::open(&linked)?,
                size_of(&linked) as usize,
            )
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

/// The processors in what LLVM prints for `-mcpu=help`. Its features follow under the same layout.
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

//! ROCm's or any clang, run with Tensile's command lines.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Assembler, Assembly, Linker, Made, Slots, Toolchain, processors_in, trace};
use crate::asm::messages::MAIN_FILE;
use crate::isa::Target;
use crate::jobs::{Exit, Invocation, find_program};
use crate::store::{self, Cache, Key, Stamp, describe};

const LAUNCHER_VARIABLE: &str = "Tensile_ASM_COMPILER_LAUNCHER";
const TRUE16: [&str; 4] = ["-Xclangas", "-target-feature", "-Xclangas", "+real-true16"];

pub struct Clang {
    pub program: PathBuf,
    pub objdump: Option<PathBuf>,
    launcher: Vec<OsString>,
    takes_true16: bool,
}

#[derive(Serialize, Deserialize)]
struct Probe {
    /// The version, the installation's folder and the processors.
    report: String,
    takes_true16: bool,
}

impl Probe {
    async fn cached(program: &Path, cache: &Cache) -> Result<Self> {
        let key = Key::of(&("clang", program.to_string_lossy(), Stamp::of(program)));
        if let Some((probe, _)) = cache.get(key) {
            return Ok(probe);
        }
        let probe = Self::run(program).await?;
        cache.put(key, &probe, &[]);
        Ok(probe)
    }

    async fn run(program: &Path) -> Result<Self> {
        let driver = Invocation::new(program)
            .arg(format!("--target={}", Target::TRIPLE))
            .arg("-nogpulib");
        let list_processors = driver.clone().arg("--print-supported-cpus");
        let try_true16 = driver
            .args(["-###", "-x", "assembler", "-c", "/dev/null"])
            .args(TRUE16);
        let (listed, tried) = tokio::join!(list_processors.run(), try_true16.run());
        if let Exit::Broken(cause) = listed.exit {
            bail!(cause);
        }
        ensure!(
            !processors_in(&listed.output).is_empty(),
            "it is no clang that can build for AMD GPUs"
        );
        Ok(Self {
            report: listed.output,
            takes_true16: !tried.output.contains("error:"),
        })
    }

    /// The rest of the first line of the report that holds `word`.
    fn text_after(&self, word: &str) -> Option<&str> {
        let (_, rest) = self.report.lines().find_map(|line| line.split_once(word))?;
        Some(rest.trim())
    }

    fn label(&self) -> String {
        let vendor = if self.report.starts_with("AMD") {
            "ROCm "
        } else {
            ""
        };
        let version = self
            .text_after("version ")
            .and_then(|rest| rest.split([' ', '-']).next())
            .unwrap_or("of unknown version");
        format!("{vendor}clang {version}")
    }

    /// Finds a tool that was installed together with the clang `program`.
    fn tool_beside(&self, program: &Path, name: &str) -> Option<PathBuf> {
        let installed_in = self.text_after("InstalledDir:").map(Path::new);
        let folders = [installed_in, program.parent()].into_iter().flatten();
        folders
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
    }
}

/// `spare_linker` is for a clang that was installed without lld.
pub(super) async fn open(
    program: &Path,
    cache: &Cache,
    spare_linker: Option<PathBuf>,
    slots: Slots,
) -> Result<Toolchain> {
    let probe = Probe::cached(program, cache).await?;
    let own_lld = probe
        .tool_beside(program, "ld.lld")
        .or_else(|| which::which("ld.lld").ok());
    let (linker, lld) = if let Some(lld) = own_lld {
        (Linker::Clang(program.to_owned()), lld)
    } else if let Some(lld) = spare_linker {
        (Linker::RustLld(lld.clone()), lld)
    } else {
        bail!("it has no ld.lld to link with; install lld");
    };
    let bundler = probe.tool_beside(program, "clang-offload-bundler");
    let stamps = [
        Stamp::of(program),
        Stamp::of(&lld),
        bundler.as_deref().and_then(Stamp::of),
    ];
    let bundle_format = std::env::var("COMPRESSED_BUNDLE_FORMAT_VERSION").ok();
    Ok(Toolchain {
        label: probe.label(),
        identity: Key::of(&(&probe.report, stamps, bundle_format)).hex(),
        processors: processors_in(&probe.report),
        assembler: Assembler::Clang(Clang {
            program: program.to_owned(),
            objdump: probe.tool_beside(program, "llvm-objdump"),
            launcher: launcher()?,
            takes_true16: probe.takes_true16,
        }),
        linker,
        bundler,
        slots,
    })
}

fn launcher() -> Result<Vec<OsString>> {
    let line = std::env::var(LAUNCHER_VARIABLE).unwrap_or_default();
    let words = shlex::split(&line)
        .with_context(|| format!("{LAUNCHER_VARIABLE} has an unclosed quote"))?;
    let mut words: Vec<OsString> = words.into_iter().map(OsString::from).collect();
    // It runs in the kernel's folder, where a relative name would find another program.
    if let Some(program) = words.first_mut() {
        let Some(found) = find_program(&*program) else {
            bail!(
                "{LAUNCHER_VARIABLE} names {}, which was not found",
                program.display()
            );
        };
        *program = found.into();
    }
    Ok(words)
}

impl Clang {
    pub async fn assemble(&self, job: &Assembly) -> Made {
        self.try_assemble(job).await.unwrap_or_else(|error| {
            Made::broken("assemble", format!("no scratch file: {}", describe(&error)))
        })
    }

    async fn try_assemble(&self, job: &Assembly) -> std::io::Result<Made> {
        let scratch = tempfile::Builder::new().prefix("wavebench-").tempdir()?;
        let path = std::path::absolute(job.source.path())?;
        let text = job.source.text().as_bytes();
        let object = scratch.path().join("kernel.o");
        // The real file makes a command that can be pasted, and debug info that names it.
        let is_on_disk = || store::read(&path).is_ok_and(|bytes| bytes == text);
        if is_on_disk() {
            let made = self.run(job, &path, &object).await;
            if is_on_disk() {
                return Ok(made);
            }
        }
        let copy = scratch.path().join(path.file_name().unwrap_or_default());
        std::fs::write(&copy, text)?;
        Ok(self.run(job, &copy, &object).await)
    }

    fn invocation(&self, job: &Assembly, source: &Path, object: &Path) -> Invocation {
        let mut clang = Invocation::new(&self.program)
            .args(["-x", "assembler"])
            .arg(format!("--target={}", Target::TRIPLE));
        if job.debug_info {
            clang = clang.arg("-g");
        }
        clang = clang
            .arg(format!(
                "-mcode-object-version={}",
                job.code_object_version.0
            ))
            .arg("-c");
        if self.takes_true16 && job.target.has_register_halves() {
            clang = clang.args(TRUE16);
        }
        if job.cu_mode {
            clang = clang.arg("-mcumode");
        }
        let wave_size = match job.wave_size {
            64 => "-mwavefrontsize64",
            _ => "-mno-wavefrontsize64",
        };
        clang
            .arg(format!("-mcpu={}", job.target))
            .arg(wave_size)
            .args(job.input_flags())
            .arg(source)
            .arg("-o")
            .arg(object)
            .limited_to(job.limits())
            .in_folder(job.folder())
    }

    async fn run(&self, job: &Assembly, source: &Path, object: &Path) -> Made {
        let mut invocation = self.invocation(job, source, object);
        // Git's copy needs the trace, which supplies its includes. A launcher only saves time.
        if self.launcher.is_empty() || job.root.is_some() {
            let mut environment = trace::environment(source);
            let root = job.root.clone().unwrap_or_default();
            environment.push((trace::ROOT_VARIABLE, root.into()));
            invocation = invocation.with_environment(environment);
        } else {
            // A launcher may answer from its own cache or another machine, so its reads say
            // nothing.
            invocation = invocation.launched_by(&self.launcher);
        }
        let mut run = invocation.run().await;
        let opened = trace::take_records(&mut run.output);
        run.output = run.output.replace(&*source.to_string_lossy(), MAIN_FILE);
        Made {
            opened,
            ..Made::from_file(run, object)
        }
    }
}

//! ROCm's or any clang, run with Tensile's command lines.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Assembler, Assembly, Linker, Made, Slots, Toolchain, processors_in, trace};
use crate::asm::messages::MAIN_FILE;
use crate::isa::Target;
use crate::jobs::{Exit, Invocation};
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

async fn probe(program: &Path) -> Result<Probe, String> {
    let driver =
        Invocation::new(program).args([&format!("--target={}", Target::TRIPLE), "-nogpulib"]);
    let asking = driver.clone().arg("--print-supported-cpus");
    let trying = driver
        .args(["-###", "-x", "assembler", "-c", "/dev/null"])
        .args(TRUE16);
    let (asked, tried) = tokio::join!(asking.run(), trying.run());
    match asked.exit {
        Exit::Broken(cause) => Err(cause),
        _ if processors_in(&asked.output).is_empty() => {
            Err("it is no clang that can build for AMD GPUs".into())
        }
        _ => Ok(Probe {
            report: asked.output,
            takes_true16: !tried.output.contains("error:"),
        }),
    }
}

/// `spare_linker` is for a clang that was installed without lld.
pub(super) async fn open(
    program: &Path,
    cache: &Cache,
    spare_linker: Option<PathBuf>,
    slots: Slots,
) -> Result<Toolchain, String> {
    let key = Key::of(&("clang", program.to_string_lossy(), Stamp::of(program)));
    let probe = match cache.get::<Probe>(key) {
        Some((known, _)) => known,
        None => {
            let probe = probe(program).await?;
            cache.put(key, &probe, &[]);
            probe
        }
    };
    let after = |word: &str| {
        probe
            .report
            .lines()
            .find_map(|line| Some(line.split_once(word)?.1.trim()))
    };
    let version = after("version ")
        .and_then(|rest| rest.split([' ', '-']).next())
        .unwrap_or("of unknown version");
    let folders = [after("InstalledDir:").map(Path::new), program.parent()];
    let beside = |name: &str| {
        folders
            .iter()
            .flatten()
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
    };

    let (linker, lld) = match (
        beside("ld.lld").or_else(|| which::which("ld.lld").ok()),
        spare_linker,
    ) {
        (Some(lld), _) => (Linker::Clang(program.to_owned()), lld),
        (None, Some(lld)) => (Linker::RustLld(lld.clone()), lld),
        (None, None) => return Err("it has no ld.lld to link with; install lld".into()),
    };
    let bundler = beside("clang-offload-bundler");
    let stamps =
        [Some(program), Some(&lld), bundler.as_deref()].map(|path| path.and_then(Stamp::of));
    let bundle_format = std::env::var("COMPRESSED_BUNDLE_FORMAT_VERSION").ok();
    Ok(Toolchain {
        label: format!(
            "{}clang {version}",
            if probe.report.starts_with("AMD") {
                "ROCm "
            } else {
                ""
            }
        ),
        identity: Key::of(&(&probe.report, stamps, bundle_format)).hex(),
        processors: processors_in(&probe.report),
        assembler: Assembler::Clang(Clang {
            program: program.to_owned(),
            objdump: beside("llvm-objdump"),
            launcher: launcher()?,
            takes_true16: probe.takes_true16,
        }),
        linker,
        bundler,
        slots,
    })
}

fn launcher() -> Result<Vec<OsString>, String> {
    let line = std::env::var(LAUNCHER_VARIABLE).unwrap_or_default();
    let words = shlex::split(&line).ok_or(format!("{LAUNCHER_VARIABLE} has an unclosed quote"))?;
    let mut words: Vec<OsString> = words.into_iter().map(OsString::from).collect();
    // It runs in the kernel's folder, where a relative name would find another program.
    if let Some(program) = words.first_mut() {
        let found = which::which(&program)
            .ok()
            .and_then(|path| std::path::absolute(path).ok());
        *program = found
            .ok_or(format!(
                "{LAUNCHER_VARIABLE} names {}, which was not found",
                program.display()
            ))?
            .into();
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
        let (path, text) = (
            std::path::absolute(job.source.path())?,
            job.source.text().as_bytes(),
        );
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

    async fn run(&self, job: &Assembly, source: &Path, object: &Path) -> Made {
        let invocation = Invocation::new(&self.program)
            .args(["-x", "assembler", &format!("--target={}", Target::TRIPLE)])
            .args(job.debug_info.then_some("-g"))
            .args([
                &format!("-mcode-object-version={}", job.code_object_version.0),
                "-c",
            ])
            .args(
                TRUE16
                    .into_iter()
                    .filter(|_| self.takes_true16 && job.target.has_register_halves()),
            )
            .arg(format!("-mcpu={}", job.target))
            .arg(if job.wave_size == 64 {
                "-mwavefrontsize64"
            } else {
                "-mno-wavefrontsize64"
            })
            .args([source, Path::new("-o"), object]);
        let mut invocation = invocation.limited_to(job.limits()).in_folder(job.folder());
        // Git's copy needs the trace, which supplies its includes. A launcher only saves time.
        if self.launcher.is_empty() || job.root.is_some() {
            let mut environment = trace::environment(source);
            environment.push((
                trace::ROOT_VARIABLE,
                job.root.clone().unwrap_or_default().into(),
            ));
            invocation = invocation.with_environment(environment);
        } else {
            // A launcher may answer from its own cache or another machine, so its reads say nothing.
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

pub fn bundling(bundler: &Path, processor: &str, input: &Path, output: &Path) -> Invocation {
    Invocation::new(bundler)
        .args(["--compress", "--type=o", "--bundle-align=4096"])
        .arg(format!(
            "--targets=host-x86_64-unknown-linux-gnu,hipv4-{}-unknown-{processor}",
            Target::TRIPLE
        ))
        .args([
            "--input=/dev/null",
            &format!("--input={}", input.display()),
            &format!("--output={}", output.display()),
        ])
}

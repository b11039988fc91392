//! One run of a kernel: the files and commands that it takes, and carrying them out.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail};

use super::checkout::{Checkout, copy_package};
use super::cmake::step;
use super::results::Reader;
use super::{Construction, Log, Record, benchmark, machine};
use crate::driver::Loaded;
use crate::jobs::{Invocation, blocking};
use crate::settings::{Settings, Size, cache_dir};
use crate::store::Key;

const BENCHMARK: &str = "benchmark.yaml";
const CLIENT_LINK: &str = "client";
const PACKAGES: &str = "python";
const OUTPUT: &str = "output";

pub struct Plan {
    loaded: Arc<Loaded>,
    /// It is this kernel's own, and holds its last run.
    pub folder: PathBuf,
    pub benchmark: String,
    pub missing: super::Missing,
    construction: Option<Construction>,
    /// The Python package, and the command that runs its copy.
    tensile: Option<(PathBuf, Invocation)>,
}

fn tensile_command(
    settings: &Settings,
    python: &Path,
    package: &Path,
    folder: &Path,
) -> Invocation {
    let (mut search_path, name) = (
        OsString::from("PYTHONPATH="),
        package.file_name().unwrap_or_default(),
    );
    search_path.push(folder.join(PACKAGES));
    std::env::var_os("PYTHONPATH")
        .iter()
        .for_each(|more| search_path.extend([":".as_ref(), more.as_os_str()]));
    // By `env`, since not every launcher passes the environment on. -B leaves no bytecode in the checkout.
    let python = Invocation::new("env")
        .arg(search_path)
        .arg(python)
        .args(["-B", "-u"]);
    let program = match package.join("bin/Tensile").is_file() {
        true => python.arg(folder.join(PACKAGES).join(name).join("bin/Tensile")),
        false => python.arg("-m").arg(name).arg("run"),
    };
    let lock = settings
        .client
        .lock
        .iter()
        .flat_map(std::path::absolute)
        .flat_map(|lock| ["--client-lock".into(), lock]);
    program
        .args([
            folder.join(BENCHMARK),
            folder.join(OUTPUT),
            "--prebuilt-client".into(),
            folder.join(CLIENT_LINK),
        ])
        .args(lock)
}

impl Plan {
    pub async fn new(settings: &Settings, loaded: Arc<Loaded>, sizes: &[Size]) -> Result<Self> {
        let (client, mut missing) = (&settings.client, super::Missing::new());
        if let Some(fault) = loaded.fault() {
            bail!("{}: {fault}", loaded.path().display());
        }
        let benchmark = benchmark::benchmark_of(
            &loaded.kernel,
            client,
            if sizes.is_empty() {
                &loaded.settings.client.sizes
            } else {
                sizes
            },
        )?;
        let runs = client
            .work_dir
            .clone()
            .or_else(|| Some(cache_dir()?.join("runs")))
            .context("there is no folder to run in: pass --work-dir")?;
        let folder = std::path::absolute(runs)?.join(format!(
            "run-{}",
            &Key::of(&std::path::absolute(loaded.path())?.to_string_lossy()).hex()[..16]
        ));
        let launcher = shlex::split(client.launcher.as_deref().unwrap_or_default())
            .context("the launcher has an unclosed quote")?;
        let python = client.python.as_deref().unwrap_or(Path::new("python3"));
        let found_python = machine::program(python, ": name a Python with --python");
        match launcher.first() {
            Some(program) => missing
                .extend(machine::program(Path::new(program), ", which the launcher names").err()),
            None => missing.extend(
                [
                    machine::gpu().err(),
                    machine::rocm_program("amdclang++").err(),
                    found_python.clone().err(),
                ]
                .into_iter()
                .flatten(),
            ),
        }
        if folder
            .to_string_lossy()
            .contains(|c: char| !(c.is_alphanumeric() || "/._-+@".contains(c)))
        {
            missing.insert(format!(
                "Tensile's run script cannot take the blanks or signs in {}: pass --work-dir",
                folder.display()
            ));
        }
        let construction = Construction::plan(settings, &loaded.targets, &mut missing).await;
        let package = Checkout::open(client.source.as_deref()).and_then(|checkout| {
            checkout.package.ok_or(format!(
                "{} is no Tensile checkout: it has no Tensile.py",
                checkout.root.display()
            ))
        });
        let tensile = package
            .map_err(|cause| _ = missing.insert(cause))
            .ok()
            .map(|package| {
                let command = tensile_command(
                    settings,
                    found_python.as_deref().unwrap_or(python),
                    &package,
                    &folder,
                );
                (
                    package,
                    command.launched_by(&launcher.iter().map(OsString::from).collect::<Vec<_>>()),
                )
            });
        Ok(Self {
            loaded,
            folder,
            benchmark,
            missing,
            construction,
            tensile,
        })
    }

    pub fn commands(&self) -> Vec<String> {
        self.construction
            .iter()
            .flat_map(Construction::commands)
            .chain(self.tensile.iter().map(|(_, command)| command.shown()))
            .collect()
    }

    /// Each with what it is.
    pub fn files(&self) -> Vec<(PathBuf, String)> {
        let copy = self.tensile.iter().map(|(package, _)| {
            let what = format!(
                "a copy of {}, with only this kernel in CustomKernels",
                package.display()
            );
            (
                self.folder
                    .join(PACKAGES)
                    .join(package.file_name().unwrap_or_default()),
                what,
            )
        });
        let link = self.construction.iter().map(|construction| {
            (
                self.folder.join(CLIENT_LINK),
                format!("a link to {}", construction.program().display()),
            )
        });
        copy.chain(link)
            .chain([(self.folder.join(BENCHMARK), "the benchmark".to_owned())])
            .collect()
    }

    async fn lay_out(&self, package: &Path, program: PathBuf) -> std::io::Result<std::fs::File> {
        let (folder, package, loaded, benchmark) = (
            self.folder.clone(),
            package.to_owned(),
            self.loaded.clone(),
            self.benchmark.clone(),
        );
        blocking(move || {
            // Tensile skips a benchmark whose results it finds.
            let _ = std::fs::remove_dir_all(&folder);
            let kernels = copy_package(
                &package,
                &folder
                    .join(PACKAGES)
                    .join(package.file_name().unwrap_or_default()),
            )?;
            std::fs::create_dir(&kernels)?;
            std::fs::write(
                kernels.join(format!("{}.s", loaded.kernel.name)),
                loaded.kernel.text(),
            )?;
            std::fs::write(folder.join(BENCHMARK), benchmark)?;
            std::os::unix::fs::symlink(program, folder.join(CLIENT_LINK))?;
            std::fs::File::create(folder.join("run.log"))
        })
        .await
    }

    /// Its results go into the kernel's history. The inner error is a build or a run that gave no result.
    pub async fn carry_out(&self, log: Arc<Log>) -> Result<Result<(), String>> {
        super::require(&self.missing)?;
        let (construction, (package, command)) = self
            .construction
            .as_ref()
            .zip(self.tensile.as_ref())
            .context("nothing is missing")?;
        let program = match construction.carry_out(&*log).await? {
            Ok(program) => program,
            Err(cause) => return Ok(Err(cause)),
        };
        let _one_run_at_a_time =
            super::lock::take(&self.folder.with_extension("lock"), &*log).await?;
        let file = self
            .lay_out(package, program)
            .await
            .with_context(|| format!("cannot prepare {}", self.folder.display()))?;
        let reader = Arc::new(Mutex::new(Reader::default()));
        let reading = reader.clone();
        let listen = move |line: &str| {
            let _ = writeln!(&file, "{line}");
            reading
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .read(line);
            log(line);
        };
        let failure = step("Tensile", &command.clone().in_folder(&self.folder), &listen)
            .await
            .err();
        let results = std::mem::take(
            &mut reader
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .measurements,
        );
        if results.is_empty() {
            return Ok(Err(format!(
                "{} ({})",
                failure.as_deref().unwrap_or("the client printed no result"),
                self.folder.join("run.log").display()
            )));
        }
        let record = Record::new(&self.loaded.kernel.name, self.loaded.hash, failure, results);
        record.store(self.loaded.path()).map(Ok)
    }
}

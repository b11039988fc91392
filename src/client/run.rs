//! One run of a kernel: the files and commands that it takes, and carrying them out.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail};

use super::checkout::{Checkout, copy_package};
use super::results::Reader;
use super::{ClientBuild, ClientError, Log, Missing, Record, benchmark, lock, machine, run_step};
use crate::driver::Loaded;
use crate::jobs::{Invocation, blocking};
use crate::settings::{Client, Settings, Size, cache_dir};
use crate::store::Key;

// These are the names in a run's folder.
const BENCHMARK: &str = "benchmark.yaml";
const CLIENT_LINK: &str = "client";
const PACKAGES: &str = "python";
const OUTPUT: &str = "output";
const LOG: &str = "run.log";

pub struct Plan {
    loaded: Arc<Loaded>,
    /// The folder is this kernel's own, and holds its last run.
    pub folder: PathBuf,
    pub benchmark: String,
    pub missing: Missing,
    client_build: Option<ClientBuild>,
    tensile: Option<Tensile>,
}

struct Tensile {
    /// The Python package in the user's checkout.
    package: PathBuf,
    /// The command that runs the package's copy.
    command: Invocation,
}

/// A file or folder that a run lays out.
pub struct PlannedFile {
    pub path: PathBuf,
    pub description: String,
}

impl Plan {
    /// If `sizes` is empty, those of the kernel's settings are taken.
    pub async fn new(settings: &Settings, loaded: Arc<Loaded>, sizes: &[Size]) -> Result<Self> {
        if let Some(fault) = loaded.fault() {
            bail!("{}: {fault}", loaded.path().display());
        }
        let client = &settings.client;
        let sizes = if sizes.is_empty() {
            &loaded.settings.client.sizes
        } else {
            sizes
        };
        let benchmark = benchmark::benchmark_of(&loaded.kernel, client, sizes)?;
        let folder = run_folder(client, loaded.path())?;

        let mut missing = Missing::default();
        if !is_safe_in_script(&folder) {
            missing.add(format!(
                "Tensile's run script cannot take the blanks or signs in {}: pass --work-dir",
                folder.display()
            ));
        }
        let tensile = Tensile::plan(client, &folder, &mut missing)?;
        let client_build = ClientBuild::plan(settings, &loaded.targets, &mut missing).await;
        Ok(Self {
            loaded,
            folder,
            benchmark,
            missing,
            client_build,
            tensile,
        })
    }

    pub fn commands(&self) -> Vec<String> {
        let mut commands = Vec::new();
        if let Some(build) = &self.client_build {
            commands.extend(build.commands());
        }
        if let Some(tensile) = &self.tensile {
            commands.push(tensile.command.shown());
        }
        commands
    }

    pub fn files(&self) -> Vec<PlannedFile> {
        let mut files = Vec::new();
        if let Some(Tensile { package, .. }) = &self.tensile {
            files.push(PlannedFile {
                path: path_of_copy(package, &self.folder),
                description: format!(
                    "a copy of {}, with only this kernel in CustomKernels",
                    package.display()
                ),
            });
        }
        if let Some(build) = &self.client_build {
            files.push(PlannedFile {
                path: self.folder.join(CLIENT_LINK),
                description: format!("a link to {}", build.program().display()),
            });
        }
        files.push(PlannedFile {
            path: self.folder.join(BENCHMARK),
            description: "the benchmark".to_owned(),
        });
        files
    }

    /// Builds the client and runs the kernel. The results go into the kernel's history.
    pub async fn carry_out(&self, log: Arc<Log>) -> Result<(), ClientError> {
        self.missing.require_none()?;
        let client_build = self.client_build.as_ref().context("nothing is missing")?;
        let tensile = self.tensile.as_ref().context("nothing is missing")?;
        let program = client_build.carry_out(&*log).await?;
        let _one_run_at_a_time = lock::take(&self.folder.with_extension("lock"), &*log).await?;
        let log_file = self
            .lay_out(&tensile.package, program)
            .await
            .with_context(|| format!("cannot prepare {}", self.folder.display()))?;

        let reader = Arc::new(Mutex::new(Reader::default()));
        let shared_reader = reader.clone();
        let on_line = move |line: &str| {
            let _ = writeln!(&log_file, "{line}");
            shared_reader
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .read(line);
            log(line);
        };
        let command = tensile.command.clone().in_folder(&self.folder);
        let outcome = run_step("Tensile", &command, &on_line).await;
        let failure = outcome.err().map(|error| error.to_string());

        let mut reader = reader.lock().unwrap_or_else(PoisonError::into_inner);
        let results = std::mem::take(&mut reader.measurements);
        if results.is_empty() {
            let cause = failure.as_deref().unwrap_or("the client printed no result");
            let message = format!("{cause} ({})", self.folder.join(LOG).display());
            return Err(ClientError::ToolFailed(message));
        }
        let record = Record::new(&self.loaded.kernel.name, self.loaded.hash, failure, results);
        Ok(record.store(self.loaded.path())?)
    }

    /// Writes the run's folder anew, and returns its log file.
    async fn lay_out(&self, package: &Path, program: PathBuf) -> io::Result<File> {
        let folder = self.folder.clone();
        let package = package.to_owned();
        let loaded = self.loaded.clone();
        let benchmark = self.benchmark.clone();
        blocking(move || {
            // Tensile skips a benchmark whose results it finds.
            let _ = fs::remove_dir_all(&folder);
            let kernels = copy_package(&package, &path_of_copy(&package, &folder))?;
            fs::create_dir(&kernels)?;
            let kernel = &loaded.kernel;
            fs::write(kernels.join(format!("{}.s", kernel.name)), kernel.text())?;
            fs::write(folder.join(BENCHMARK), benchmark)?;
            std::os::unix::fs::symlink(program, folder.join(CLIENT_LINK))?;
            File::create(folder.join(LOG))
        })
        .await
    }
}

impl Tensile {
    /// Adds what this machine lacks to `missing`. Returns `None` if the package was not found.
    fn plan(client: &Client, folder: &Path, missing: &mut Missing) -> Result<Option<Self>> {
        let launcher = shlex::split(client.launcher.as_deref().unwrap_or_default())
            .context("the launcher has an unclosed quote")?;
        let named_python = client.python.as_deref().unwrap_or(Path::new("python3"));
        let found_python = machine::program(named_python, ": name a Python with --python");
        let python = found_python.as_deref().unwrap_or(named_python).to_owned();
        // With a launcher, Tensile may run on another machine, which cannot be checked from here.
        if let Some(program) = launcher.first() {
            missing.check(machine::program(
                Path::new(program),
                ", which the launcher names",
            ));
        } else {
            missing.check(machine::gpu());
            missing.check(machine::rocm_program("amdclang++"));
            missing.check(found_python);
        }
        let Some(package) = missing.check(find_package(client)) else {
            return Ok(None);
        };
        let launcher: Vec<OsString> = launcher.into_iter().map(OsString::from).collect();
        let command = tensile_command(client, &python, &package, folder).launched_by(&launcher);
        Ok(Some(Self { package, command }))
    }
}

fn find_package(client: &Client) -> Result<PathBuf> {
    let Checkout { root, package } = Checkout::open(client.source.as_deref())?;
    package.with_context(|| {
        format!(
            "{} is no Tensile checkout: it has no Tensile.py",
            root.display()
        )
    })
}

fn run_folder(client: &Client, kernel: &Path) -> Result<PathBuf> {
    let runs = match &client.work_dir {
        Some(named) => named.clone(),
        None => cache_dir()
            .context("there is no folder to run in: pass --work-dir")?
            .join("runs"),
    };
    let key = Key::of(&std::path::absolute(kernel)?.to_string_lossy());
    Ok(std::path::absolute(runs)?.join(format!("run-{}", key.short_hex())))
}

/// Tensile puts paths into a shell script without quotes.
fn is_safe_in_script(folder: &Path) -> bool {
    let is_safe = |c: char| c.is_alphanumeric() || "/._-+@".contains(c);
    folder.to_string_lossy().chars().all(is_safe)
}

fn path_of_copy(package: &Path, folder: &Path) -> PathBuf {
    folder
        .join(PACKAGES)
        .join(package.file_name().unwrap_or_default())
}

fn tensile_command(client: &Client, python: &Path, package: &Path, folder: &Path) -> Invocation {
    let mut search_path = OsString::from("PYTHONPATH=");
    search_path.push(folder.join(PACKAGES));
    if let Some(inherited) = std::env::var_os("PYTHONPATH") {
        search_path.push(":");
        search_path.push(inherited);
    }
    // It goes through `env`, since not every launcher passes the environment on. With -B, Python
    // leaves no bytecode in the checkout.
    let mut command = Invocation::new("env")
        .arg(search_path)
        .arg(python)
        .args(["-B", "-u"]);
    if package.join("bin/Tensile").is_file() {
        command = command.arg(path_of_copy(package, folder).join("bin/Tensile"));
    } else {
        let module = package.file_name().unwrap_or_default();
        command = command.arg("-m").arg(module).arg("run");
    }
    command = command
        .arg(folder.join(BENCHMARK))
        .arg(folder.join(OUTPUT))
        .arg("--prebuilt-client")
        .arg(folder.join(CLIENT_LINK));
    if let Some(lock) = &client.lock
        && let Ok(lock) = std::path::absolute(lock)
    {
        command = command.arg("--client-lock").arg(lock);
    }
    command
}

//! Builds the client with Tensile's options.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::checkout::{Checkout, Layout, Project};
use super::{ClientError, Log, Missing, lock, machine, run_step};
use crate::isa::Target;
use crate::jobs::Invocation;
use crate::settings::{Client, Settings, cache_dir};
use crate::store::{Key, write_atomically};
use crate::text::join_or;

const CLASSIC_PROGRAM: &str = "client/tensile_client";
const TENSILELITE_PROGRAM: &str = "tensilelite/client/tensilelite-client";
/// Where in the build folder the client can end up.
const PROGRAMS: [&str; 3] = [
    CLASSIC_PROGRAM,
    TENSILELITE_PROGRAM,
    "client/tensilelite-client",
];
/// This file holds the command that configured its folder.
const STAMP: &str = "wavebench-configured";

/// How the client comes about.
pub enum ClientBuild {
    Prebuilt(PathBuf),
    Cmake(Box<CmakeBuild>),
}

pub struct CmakeBuild {
    folder: PathBuf,
    configure: Invocation,
    build: Invocation,
    /// The file that Tensile's `--client-lock` names.
    shared_lock: Option<PathBuf>,
    layout: Layout,
}

impl ClientBuild {
    /// Adds what this machine lacks to `missing`. Returns `None` if so much is missing that not
    /// even the commands can be shown.
    pub async fn plan(
        settings: &Settings,
        targets: &[Target],
        missing: &mut Missing,
    ) -> Option<Self> {
        let Some(prebuilt) = &settings.client.prebuilt else {
            let build = CmakeBuild::plan(settings, targets, missing)?;
            return Some(Self::Cmake(Box::new(build)));
        };
        let runs_here = settings.client.launcher.is_none();
        let found = missing.check(machine::prebuilt_client(prebuilt, runs_here).await);
        Some(Self::Prebuilt(found.unwrap_or_else(|| prebuilt.clone())))
    }

    pub fn commands(&self) -> Vec<String> {
        match self {
            Self::Prebuilt(_) => Vec::new(),
            Self::Cmake(cmake) => vec![cmake.configure.shown(), cmake.build.shown()],
        }
    }

    /// Where the program is or, before it is built, will be.
    pub fn program(&self) -> PathBuf {
        match self {
            Self::Prebuilt(path) => path.clone(),
            Self::Cmake(cmake) => cmake.program(),
        }
    }

    /// Builds the client if that is needed, and returns its path.
    pub async fn carry_out(&self, log: &Log) -> Result<PathBuf, ClientError> {
        match self {
            Self::Prebuilt(path) => Ok(path.clone()),
            Self::Cmake(cmake) => cmake.carry_out(log).await,
        }
    }
}

impl CmakeBuild {
    fn plan(settings: &Settings, targets: &[Target], missing: &mut Missing) -> Option<Self> {
        let client = &settings.client;
        let cmake = missing
            .check(machine::program(Path::new("cmake"), ": install CMake"))
            .unwrap_or_else(|| "cmake".into());
        let cxx = compiler(client.cxx.as_deref(), "amdclang++", missing);
        let cc = compiler(client.cc.as_deref(), "amdclang", missing);
        let checkout = missing.check(Checkout::open(client.source.as_deref()))?;
        let Project { source, layout } = missing.check(checkout.project())?;
        let Some(folder) = build_folder(client, &source, targets) else {
            missing.add("there is no folder to build in: pass --build-dir");
            return None;
        };

        let mut options = tensile_options(layout, targets);
        options.insert("CMAKE_CXX_COMPILER".into(), cxx.to_string_lossy().into());
        options.insert("CMAKE_C_COMPILER".into(), cc.to_string_lossy().into());
        options.extend(client.defines.clone());
        let mut configure = Invocation::new(&cmake);
        if let Layout::TensileLite { has_preset: true } = layout {
            configure = configure.args(["--preset", "tensilelite"]);
        }
        for (name, value) in options {
            configure = configure.arg("-D").arg(format!("{name}={value}"));
        }
        let configure = configure.arg("-S").arg(source).arg("-B").arg(&folder);
        let build = Invocation::new(&cmake)
            .arg("--build")
            .arg(&folder)
            .args(["--parallel", &settings.jobs.to_string()]);
        Some(Self {
            folder,
            configure,
            build,
            shared_lock: client.lock.clone(),
            layout,
        })
    }

    fn program(&self) -> PathBuf {
        let usual = self.folder.join(match self.layout {
            Layout::Classic => CLASSIC_PROGRAM,
            Layout::TensileLite { .. } => TENSILELITE_PROGRAM,
        });
        if usual.is_file() {
            return usual;
        }
        let mut others = PROGRAMS.iter().map(|name| self.folder.join(name));
        others.find(|path| path.is_file()).unwrap_or(usual)
    }

    async fn carry_out(&self, log: &Log) -> Result<PathBuf, ClientError> {
        let own_lock = self.folder.join("wavebench.lock");
        let mut locks = vec![lock::take(&own_lock, log).await?];
        if let Some(shared) = &self.shared_lock
            && shared.canonicalize().ok() != own_lock.canonicalize().ok()
        {
            locks.push(lock::take(shared, log).await?);
        }
        self.configure_if_needed(log).await?;
        run_step("building the client", &self.build, log).await?;
        let program = self.program();
        if !program.is_file() {
            let cause = format!("the build made no {}", join_or(PROGRAMS));
            return Err(ClientError::ToolFailed(cause));
        }
        Ok(program)
    }

    async fn configure_if_needed(&self, log: &Log) -> Result<(), ClientError> {
        let stamp = self.folder.join(STAMP);
        let cmake_cache = self.folder.join("CMakeCache.txt");
        let command = self.configure.shown();
        // CMake remembers options that are no longer given, so its cache is deleted when they
        // change. A folder that somebody else configured has no stamp, and keeps its cache.
        if let Ok(last_command) = std::fs::read_to_string(&stamp) {
            if last_command == command && cmake_cache.exists() {
                return Ok(());
            }
            let _ = std::fs::remove_file(cmake_cache);
        }
        write_stamp(&stamp, "")?;
        run_step("configuring the client", &self.configure, log).await?;
        write_stamp(&stamp, &command)?;
        Ok(())
    }
}

fn write_stamp(stamp: &Path, command: &str) -> Result<()> {
    write_atomically(stamp, command.as_bytes())
        .with_context(|| format!("cannot write {}", stamp.display()))
}

/// The compiler that the user named, or else ROCm's. One that is missing still gets a path, so that
/// the command can be shown.
fn compiler(named: Option<&Path>, rocm_name: &str, missing: &mut Missing) -> PathBuf {
    match named {
        Some(named) => missing
            .check(machine::program(named, ""))
            .unwrap_or_else(|| named.to_owned()),
        None => missing
            .check(machine::rocm_program(rocm_name))
            .unwrap_or_else(|| machine::rocm_root().join("bin").join(rocm_name)),
    }
}

fn build_folder(client: &Client, source: &Path, targets: &[Target]) -> Option<PathBuf> {
    let folder = match &client.build_dir {
        Some(named) => named.clone(),
        None => {
            let key = Key::of(&(source.to_string_lossy(), targets));
            cache_dir()?.join("clients").join(key.short_hex())
        }
    };
    std::path::absolute(folder).ok()
}

/// The options that Tensile itself gives to CMake.
fn tensile_options(layout: Layout, targets: &[Target]) -> BTreeMap<String, String> {
    let mut options = BTreeMap::new();
    let mut set = |name: &str, value: &str| {
        options.insert(name.to_owned(), value.to_owned());
    };
    set("CMAKE_BUILD_TYPE", "Release");
    match layout {
        Layout::Classic => {
            set("TENSILE_USE_MSGPACK", "ON");
            set("TENSILE_USE_LLVM", "ON");
            set("Tensile_LIBRARY_FORMAT", "yaml");
            set("Tensile_ENABLE_MARKER", "False");
        }
        Layout::TensileLite { .. } => {
            set("TENSILELITE_ENABLE_HOST", "ON");
            set("TENSILELITE_ENABLE_CLIENT", "ON");
            if !targets.is_empty() {
                let names: Vec<String> = targets.iter().map(Target::to_string).collect();
                set("GPU_TARGETS", &names.join(";"));
            }
        }
    }
    if std::env::var_os("CCACHE_BASEDIR").is_some() {
        set("CMAKE_C_COMPILER_LAUNCHER", "ccache");
        set("CMAKE_CXX_COMPILER_LAUNCHER", "ccache");
    }
    options
}

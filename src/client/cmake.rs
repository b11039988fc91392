//! Builds the client with Tensile's options.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::checkout::{Checkout, Layout};
use super::{Log, lock, machine};
use crate::isa::Target;
use crate::jobs::{Exit, Invocation};
use crate::settings::{Settings, cache_dir};
use crate::store::{Key, write_atomically};

const PROGRAMS: [&str; 3] = [
    "client/tensile_client",
    "tensilelite/client/tensilelite-client",
    "client/tensilelite-client",
];
/// Holds the command that configured the folder.
const STAMP: &str = "wavebench-configured";

/// How the client comes about.
pub enum Construction {
    Prebuilt(PathBuf),
    Cmake {
        folder: PathBuf,
        configure: Box<Invocation>,
        build: Box<Invocation>,
        lock: Option<PathBuf>,
        layout: Layout,
    },
}

fn options(layout: Layout, targets: &[Target]) -> BTreeMap<String, String> {
    let gpu_targets = targets
        .iter()
        .map(Target::to_string)
        .collect::<Vec<_>>()
        .join(";");
    let mut options = vec![("CMAKE_BUILD_TYPE", "Release")];
    match layout {
        Layout::Classic => options.extend([
            ("TENSILE_USE_MSGPACK", "ON"),
            ("TENSILE_USE_LLVM", "ON"),
            ("Tensile_LIBRARY_FORMAT", "yaml"),
            ("Tensile_ENABLE_MARKER", "False"),
        ]),
        Layout::TensileLite { .. } => {
            options.extend([
                ("TENSILELITE_ENABLE_HOST", "ON"),
                ("TENSILELITE_ENABLE_CLIENT", "ON"),
            ]);
            options.extend((!targets.is_empty()).then_some(("GPU_TARGETS", gpu_targets.as_str())));
        }
    }
    if std::env::var_os("CCACHE_BASEDIR").is_some() {
        options.extend([
            ("CMAKE_C_COMPILER_LAUNCHER", "ccache"),
            ("CMAKE_CXX_COMPILER_LAUNCHER", "ccache"),
        ]);
    }
    options
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

impl Construction {
    /// Adds what this machine lacks to `missing`. Absent if not even the commands can be told.
    pub async fn plan(
        settings: &Settings,
        targets: &[Target],
        missing: &mut super::Missing,
    ) -> Option<Self> {
        let client = &settings.client;
        if let Some(path) = &client.prebuilt {
            return Some(Self::Prebuilt(
                machine::prebuilt_client(path, client.launcher.is_none())
                    .await
                    .unwrap_or_else(|cause| {
                        missing.insert(cause);
                        path.clone()
                    }),
            ));
        }
        let mut found = |outcome: Result<PathBuf, String>, otherwise: PathBuf| {
            outcome
                .map_err(|cause| _ = missing.insert(cause))
                .unwrap_or(otherwise)
        };
        let cmake = found(
            machine::program(Path::new("cmake"), ": install CMake"),
            "cmake".into(),
        );
        let compilers = [
            ("CMAKE_CXX_COMPILER", &client.cxx, "amdclang++"),
            ("CMAKE_C_COMPILER", &client.cc, "amdclang"),
        ]
        .map(|(option, named, name)| {
            let path = match named {
                Some(named) => found(machine::program(named, ""), named.clone()),
                None => found(
                    machine::rocm_program(name),
                    machine::rocm_root().join("bin").join(name),
                ),
            };
            (option.to_owned(), path.to_string_lossy().into_owned())
        });
        let project =
            Checkout::open(client.source.as_deref()).and_then(|checkout| checkout.project());
        let (source, layout) = project.map_err(|cause| _ = missing.insert(cause)).ok()?;
        let own_folder = || {
            Some(
                cache_dir()?
                    .join("clients")
                    .join(&Key::of(&(source.to_string_lossy(), targets)).hex()[..16]),
            )
        };
        let folder = client
            .build_dir
            .clone()
            .or_else(own_folder)
            .and_then(|folder| std::path::absolute(folder).ok());
        let folder = folder
            .ok_or_else(|| {
                _ = missing.insert("there is no folder to build in: pass --build-dir".into())
            })
            .ok()?;
        let mut options = options(layout, targets);
        options.extend(compilers.into_iter().chain(client.defines.clone()));
        let configure = Invocation::new(&cmake)
            .args(
                ["--preset", "tensilelite"]
                    .into_iter()
                    .filter(|_| layout == Layout::TensileLite { has_preset: true }),
            )
            .args(
                options
                    .iter()
                    .flat_map(|(name, value)| ["-D".to_owned(), format!("{name}={value}")]),
            )
            .args([Path::new("-S"), &source, Path::new("-B"), &folder]);
        let build = Invocation::new(&cmake)
            .arg("--build")
            .arg(&folder)
            .args(["--parallel", &settings.jobs.to_string()]);
        Some(Self::Cmake {
            folder,
            configure: configure.into(),
            build: build.into(),
            lock: client.lock.clone(),
            layout,
        })
    }

    pub fn commands(&self) -> Vec<String> {
        if let Self::Cmake {
            configure, build, ..
        } = self
        {
            vec![configure.shown(), build.shown()]
        } else {
            Vec::new()
        }
    }

    /// Where the program is or, before it is built, will be.
    pub fn program(&self) -> PathBuf {
        match self {
            Self::Prebuilt(path) => path.clone(),
            Self::Cmake { folder, layout, .. } => {
                let usual = PROGRAMS[usize::from(*layout != Layout::Classic)];
                [usual]
                    .iter()
                    .chain(&PROGRAMS)
                    .map(|name| folder.join(name))
                    .find(|path| path.is_file())
                    .unwrap_or_else(|| folder.join(usual))
            }
        }
    }

    /// The inner error is a failed build, whose cause is in the log.
    pub async fn carry_out(&self, log: &Log) -> Result<Result<PathBuf, String>> {
        let Self::Cmake {
            folder,
            configure,
            build,
            lock,
            ..
        } = self
        else {
            return Ok(Ok(self.program()));
        };
        let own_lock = folder.join("wavebench.lock");
        let mut locks = vec![lock::take(&own_lock, log).await?];
        if let Some(shared) = lock
            .as_ref()
            .filter(|shared| shared.canonicalize().ok() != own_lock.canonicalize().ok())
        {
            locks.push(lock::take(shared, log).await?);
        }
        let (stamp, cache) = (folder.join(STAMP), folder.join("CMakeCache.txt"));
        let configured_by = std::fs::read_to_string(&stamp).ok();
        if configured_by != Some(configure.shown()) || !cache.exists() {
            // CMake remembers options that are no longer given. A folder that somebody else configured keeps its own.
            if configured_by.is_some() {
                let _ = std::fs::remove_file(cache);
            }
            let write = |text: &str| {
                write_atomically(&stamp, text.as_bytes())
                    .with_context(|| format!("cannot write {}", stamp.display()))
            };
            write("")?;
            if let Err(cause) = step("configuring the client", configure, log).await {
                return Ok(Err(cause));
            }
            write(&configure.shown())?;
        }
        let is_there = |()| {
            Some(self.program())
                .filter(|path| path.is_file())
                .ok_or(format!(
                    "the build made no {}",
                    crate::text::join_or(PROGRAMS)
                ))
        };
        Ok(step("building the client", build, log)
            .await
            .and_then(is_there))
    }
}

pub async fn step(what: &str, invocation: &Invocation, log: &Log) -> Result<(), String> {
    log(&format!("$ {}", invocation.shown()));
    match invocation.stream(log).await {
        Exit::Success => Ok(()),
        Exit::Refused => Err(format!("{what} failed; its log says why")),
        Exit::Broken(cause) => Err(format!("{what} failed: {cause}")),
    }
}

//! The kernels that a benchmark works on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::{json, output, scratch_folder, wavebench};

/// The built-in toolchain does not know these.
const RETIRED_TARGETS: [&str; 2] = ["gfx940", "gfx941"];

/// Copies of a folder's kernels for the target that has the most.
pub struct Sample {
    pub home: TempDir,
    pub folder: PathBuf,
    pub target: String,
    /// The kernels are in name order.
    pub kernels: Vec<SampleKernel>,
}

pub struct SampleKernel {
    pub path: PathBuf,
    pub wave_size: u64,
}

impl Sample {
    pub fn of(source: &Path) -> Self {
        let home = scratch_folder();
        let listed = json(wavebench(home.path()).arg("list").arg(source));
        let mut by_target: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
        for kernel in listed["kernels"].as_array().expect("a list") {
            if let Some(target) = kernel["target"].as_str()
                && !RETIRED_TARGETS.contains(&target)
            {
                by_target.entry(target).or_default().push(kernel);
            }
        }
        let commonest = by_target
            .into_iter()
            .max_by_key(|(_, kernels)| kernels.len());
        let (target, originals) = commonest.expect("a kernel names its target");

        let folder = home.path().join("kernels");
        std::fs::create_dir(&folder).expect("a scratch folder");
        let mut kernels = Vec::new();
        for original in originals {
            let file = Path::new(original["file"].as_str().expect("a path"));
            let path = folder.join(file.file_name().expect("a file"));
            // A copy must be writable even if its original is not.
            std::fs::write(&path, std::fs::read(file).expect("it can be read")).expect("a copy");
            kernels.push(SampleKernel {
                path,
                wave_size: original["wave_size"].as_u64().expect("a wave size"),
            });
        }
        Self {
            home,
            folder,
            target: target.to_owned(),
            kernels,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn wavebench(&self) -> Command {
        wavebench(self.home.path())
    }

    pub fn empty_the_cache(&self) {
        let _ = std::fs::remove_dir_all(self.path("CACHE"));
    }

    /// Returns the path of the library.
    pub fn build(&self) -> PathBuf {
        output(
            self.wavebench()
                .arg("build")
                .arg(&self.folder)
                .arg("--out")
                .arg(self.path("out")),
        );
        self.path(&format!("out/{0}/TensileLibrary_{0}.co", self.processor()))
    }

    pub fn processor(&self) -> &str {
        self.target.split(':').next().unwrap_or_default()
    }

    pub fn bundle_label(&self) -> String {
        format!("hipv4-amdgcn-amd-amdhsa-unknown-{}", self.processor())
    }
}

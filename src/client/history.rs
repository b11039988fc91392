//! The results of runs, kept for each kernel. docs/client.md describes the format.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::results::{Measurement, Reader};
use crate::settings::state_dir;
use crate::store::recovery::whole_path;
use crate::store::{self, Key};

const FORMAT: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    format: u64,
    pub kernel: String,
    /// When it ran, in RFC 3339's form. It is empty if read from a log or a CSV file.
    pub time: String,
    /// The BLAKE3 hash of the text that ran.
    pub source_hash: String,
    /// Why Tensile itself did not end well.
    pub failure: Option<String>,
    pub results: Vec<Measurement>,
}

fn history_folder(kernel: &Path) -> Option<PathBuf> {
    let key = Key::of_bytes(whole_path(kernel).as_os_str().as_encoded_bytes());
    Some(state_dir()?.join("runs").join(key.short_hex()))
}

/// The files of a kernel's runs, the newest first.
pub fn history_of(kernel: &Path) -> Vec<PathBuf> {
    let Some(folder) = history_folder(kernel) else {
        return Vec::new();
    };
    let mut files = store::entries_of(&folder);
    files.retain(|path| path.extension() == Some("json".as_ref()));
    files.sort_by(|a, b| b.cmp(a));
    files
}

impl Record {
    pub(super) fn new(
        kernel: &str,
        source_hash: Key,
        failure: Option<String>,
        results: Vec<Measurement>,
    ) -> Self {
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        Self {
            format: FORMAT,
            kernel: kernel.to_owned(),
            time,
            source_hash: source_hash.hex(),
            failure,
            results,
        }
    }

    pub(super) fn store(&self, kernel: &Path) -> Result<()> {
        let path = history_folder(kernel)
            .context("there is no home folder")?
            .join(format!("{}.json", self.time.replace(':', "-")));
        store::write_atomically(&path, &serde_json::to_vec_pretty(self)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Reads one of our own records, a log of the client, or one of its CSV files.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse_file(path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse_file(path: &Path) -> Result<Self> {
        let text = String::from_utf8(store::read(path)?).context("it is not UTF-8 text")?;
        let text = text.trim_start_matches('\u{feff}');
        if text.trim_start().starts_with('{') {
            return Self::from_json(text);
        }
        let mut reader = Reader::default();
        for line in text.lines() {
            reader.read(line);
        }
        ensure!(
            !reader.measurements.is_empty(),
            "it holds no table of the client's results"
        );
        Ok(Self {
            format: FORMAT,
            kernel: crate::kernel::name_of(path),
            time: String::new(),
            source_hash: String::new(),
            failure: None,
            results: reader.measurements,
        })
    }

    fn from_json(text: &str) -> Result<Self> {
        let fields: serde_json::Value = serde_json::from_str(text)?;
        let format = &fields["format"];
        ensure!(!format.is_null(), "it is JSON, but no record of a run");
        ensure!(
            *format == FORMAT,
            "it has format {format}, and this wavebench reads {FORMAT}"
        );
        Ok(serde_json::from_value(fields)?)
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some() || self.results.iter().any(Measurement::has_failed)
    }

    /// Sums the run up in a few words, for a list.
    pub fn headline(&self) -> String {
        if self.has_failed() {
            return "FAILED".to_owned();
        }
        let speeds = self.results.iter().filter_map(|result| result.gflops);
        match speeds.reduce(f64::max) {
            Some(best) if best >= 1e3 => format!("{:.1} TFLOPS", best / 1e3),
            Some(best) => format!("{best:.0} GFLOPS"),
            None => "no time".to_owned(),
        }
    }
}

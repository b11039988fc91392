//! The results of runs, kept for each kernel. docs/client.md describes the format.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::results::{Measurement, Reader};
use crate::settings::state_dir;
use crate::store::recovery::whole_path;
use crate::store::{self, Key};
use crate::text::{Page, Tone};

const FORMAT: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    format: u64,
    pub kernel: String,
    /// In RFC 3339's form. Empty for a file that is not ours.
    pub time: String,
    /// The BLAKE3 hash of the text that ran.
    pub source_hash: String,
    /// Why Tensile itself did not end well.
    pub failure: Option<String>,
    pub results: Vec<Measurement>,
}

fn folder_of(kernel: &Path) -> Option<PathBuf> {
    Some(
        state_dir()?
            .join("runs")
            .join(&Key::of_bytes(whole_path(kernel).as_os_str().as_encoded_bytes()).hex()[..16]),
    )
}

/// The files of a kernel's runs, the newest first.
pub fn history_of(kernel: &Path) -> Vec<PathBuf> {
    let entries = folder_of(kernel)
        .into_iter()
        .flat_map(|folder| folder.read_dir())
        .flatten()
        .flatten();
    let mut files: Vec<PathBuf> = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension() == Some("json".as_ref()))
        .collect();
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
        let path = folder_of(kernel)
            .context("there is no home folder")?
            .join(format!("{}.json", self.time.replace(':', "-")));
        store::write_atomically(&path, &serde_json::to_vec_pretty(self)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// One of ours, a log of the client, or one of its CSV files.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let text = String::from_utf8(store::read(path)?).context("it is not UTF-8 text")?;
            let text = text.trim_start_matches('\u{feff}');
            if text.trim_start().starts_with('{') {
                let fields: serde_json::Value = serde_json::from_str(text)?;
                ensure!(
                    fields["format"] == FORMAT,
                    "it has format {}, and this wavebench reads {FORMAT}",
                    fields["format"]
                );
                return Ok(serde_json::from_value(fields)?);
            }
            let mut reader = Reader::default();
            text.lines().for_each(|line| reader.read(line));
            ensure!(
                !reader.measurements.is_empty(),
                "it holds no table of the client's results"
            );
            let (time, source_hash) = Default::default();
            Ok(Self {
                format: FORMAT,
                kernel: crate::kernel::name_of(path),
                time,
                source_hash,
                failure: None,
                results: reader.measurements,
            })
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some() || self.results.iter().any(Measurement::has_failed)
    }

    /// A few words for a list.
    pub fn headline(&self) -> String {
        match self
            .results
            .iter()
            .filter_map(|result| result.gflops)
            .reduce(f64::max)
        {
            _ if self.has_failed() => "FAILED".to_owned(),
            Some(best @ 1e3..) => format!("{:.1} TFLOPS", best / 1e3),
            best => best.map_or("no time".to_owned(), |best| format!("{best:.0} GFLOPS")),
        }
    }

    pub fn page(&self, previous: Option<&Self>) -> Page {
        let mut page = Page::new(format!("Results of {}", self.kernel));
        let figure =
            |number: Option<f64>| number.map_or("-".to_owned(), |number| format!("{number:.1}"));
        let width = self
            .results
            .iter()
            .map(|result| result.size.len())
            .fold("SIZE".len(), usize::max);
        let has_several = self
            .results
            .iter()
            .any(|result| result.solution != self.results[0].solution);
        let before = if previous.is_some() {
            "    PREVIOUS   CHANGE"
        } else {
            ""
        };
        page.add(
            Tone::Heading,
            format!(
                "{:width$}    TIME µs     GFLOPS{before}  VALIDATION",
                "SIZE"
            ),
        );
        for result in &self.results {
            let earlier = previous.and_then(|previous| {
                previous
                    .results
                    .iter()
                    .find(|other| other.size == result.size)
            });
            let speeds = earlier
                .filter(|earlier| !earlier.has_failed() && !result.has_failed())
                .and_then(|earlier| result.gflops.zip(earlier.gflops));
            let change = speeds.map_or("-".to_owned(), |(now, then)| {
                format!("{:+.1}%", 100.0 * (now / then - 1.0))
            });
            let then = earlier.map_or("-".to_owned(), |earlier| {
                if earlier.has_failed() {
                    "failed".to_owned()
                } else {
                    figure(earlier.gflops)
                }
            });
            let before = previous
                .map(|_| format!("{then:>12}{change:>9}"))
                .unwrap_or_default();
            let (validation, solution) = (
                result.validation.as_deref().unwrap_or("not failed"),
                if has_several { &result.solution } else { "" },
            );
            let text = format!(
                "{:width$}{:>11}{:>11}{before}  {validation}  {solution}",
                result.size,
                figure(result.time_us),
                figure(result.gflops)
            );
            page.add(
                if result.has_failed() {
                    Tone::Removed
                } else {
                    Tone::Plain
                },
                text.trim_end(),
            );
        }
        page.lines
            .extend(self.failure.clone().map(|cause| (Tone::Removed, cause)));
        let times = [("run at", Some(self)), ("previous", previous)].map(|(label, run)| {
            run.filter(|run| !run.time.is_empty())
                .map(|run| format!("{label} {}", run.time))
        });
        page.add_all(
            Tone::Faint,
            &times.into_iter().flatten().collect::<Vec<_>>().join(", "),
        );
        page
    }
}

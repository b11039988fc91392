//! Tensile's master library, which tells the host which kernel serves which problem.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, ensure};
use rmpv::Value;

use crate::codeobj::read_msgpack;
use crate::text::{Budget, OverBudget, count};
use crate::yaml;

#[derive(Debug)]
pub struct Master {
    pub tree: Value,
    pub kernels: BTreeSet<String>,
    /// Those that no code object holds. Absent if there was none to look in.
    pub missing: Option<Vec<String>>,
}

/// A file that passes the budget may be sound, so it is not called damaged.
fn unreadable(error: anyhow::Error, verdict: &'static str) -> anyhow::Error {
    if error.is::<OverBudget>() {
        error
    } else {
        error.context(verdict)
    }
}

impl Master {
    pub(super) fn read(bytes: &[u8], budget: &mut Budget) -> Result<Self> {
        let tree = match bytes {
            [0x80..=0x8f | 0xde | 0xdf, ..] => read_msgpack(bytes, budget)
                .map_err(|error| unreadable(error, "its msgpack is damaged or cut off"))?,
            _ => {
                let text = str::from_utf8(bytes.strip_suffix(&[0]).unwrap_or(bytes))
                    .context("it is not YAML")?;
                yaml::stream::read(text, budget)
                    .map_err(|error| unreadable(error, "it is not YAML"))?
            }
        };
        ensure!(
            tree["solutions"].is_array() || tree["library"].is_map(),
            "it is no master library: it has no `solutions` or `library`"
        );
        let name = |solution: &Value| {
            Some(
                solution["kernelName"]
                    .as_str()
                    .or(solution["name"].as_str())?
                    .to_owned(),
            )
        };
        Ok(Self {
            kernels: tree["solutions"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(name)
                .collect(),
            tree,
            missing: None,
        })
    }

    pub(super) fn compare_with(&mut self, held: &HashSet<String>) {
        self.missing = Some(
            self.kernels
                .iter()
                .filter(|name| !held.contains(*name))
                .cloned()
                .collect(),
        );
    }

    pub(super) fn remark(&self) -> String {
        let solutions = count(
            self.tree["solutions"].as_array().map_or(0, Vec::len),
            "solution",
        );
        let missing = self
            .missing
            .as_ref()
            .map_or("no code object to look in".into(), |names| {
                format!("{} missing", names.len())
            });
        format!(
            "{solutions}, {}, {missing}",
            count(self.kernels.len(), "kernel")
        )
    }
}

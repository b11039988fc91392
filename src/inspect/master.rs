//! Tensile's master library, which tells the host which kernel serves which problem.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, ensure};

use crate::codeobj::{Packed, PackedValue};
use crate::text::{Budget, OverBudget, count};
use crate::yaml;

#[derive(Debug)]
pub struct Master {
    pub tree: Packed,
    pub kernels: BTreeSet<String>,
    /// The kernels that no code object holds. It is `None` if there was no object to look in.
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

fn read_tree(bytes: &[u8], budget: &mut Budget) -> Result<Packed> {
    let starts_msgpack_map = matches!(bytes.first(), Some(0x80..=0x8f | 0xde | 0xdf));
    if starts_msgpack_map {
        return Packed::of_file(bytes, budget)
            .map_err(|error| unreadable(error, "its msgpack is damaged or cut off"));
    }
    // An embedded library ends with a zero.
    let bytes = bytes.strip_suffix(&[0]).unwrap_or(bytes);
    let text = str::from_utf8(bytes).context("it is not YAML")?;
    let packed = yaml::stream::read(text, budget);
    Packed::new(
        packed.map_err(|error| unreadable(error, "it is not YAML"))?,
        budget,
    )
}

fn solutions(tree: &Packed) -> Option<PackedValue<'_>> {
    tree.root().get("solutions").filter(|value| value.is_list())
}

impl Master {
    pub(super) fn read(bytes: &[u8], budget: &mut Budget) -> Result<Self> {
        let tree = read_tree(bytes, budget)?;
        let solutions = solutions(&tree);
        ensure!(
            solutions.is_some() || tree.root().get("library").is_some_and(PackedValue::is_map),
            "it is no master library: it has no `solutions` or `library`"
        );
        let mut kernels = BTreeSet::new();
        for (_, solution) in (0..).map_while(|index| solutions?.member(index)) {
            let text = |key| solution.get(key)?.as_str();
            if let Some(name) = text("kernelName").or_else(|| text("name")) {
                kernels.insert(name.to_owned());
            }
        }
        Ok(Self {
            tree,
            kernels,
            missing: None,
        })
    }

    pub(super) fn compare_with(&mut self, held: &HashSet<String>) {
        let missing = self.kernels.iter().filter(|name| !held.contains(*name));
        self.missing = Some(missing.cloned().collect());
    }

    pub(super) fn remark(&self) -> String {
        let solutions = count(
            solutions(&self.tree).map_or(0, PackedValue::member_count),
            "solution",
        );
        let kernels = count(self.kernels.len(), "kernel");
        match &self.missing {
            Some(missing) => format!("{solutions}, {kernels}, {} missing", missing.len()),
            None => format!("{solutions}, {kernels}, no code object to look in"),
        }
    }
}

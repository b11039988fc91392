//! How a library-logic file has a kernel launched.

use serde::Serialize;

use super::case::{Axis, Case, Group, Size};
use super::knob::Knob;
use super::overrides::{CONFIG_KEYS, Override};
use super::spec::Spec;
use crate::kernel::Kernel;
use crate::tensile::{
    Geometry, Logic, PROBLEM_TYPE, SIZE_MULTIPLES, SUPPORT_PARAMS, Solution, Table,
};
use crate::yaml::Node;

/// A size is cut to this many whole tiles along each side. That leaves a first, a middle and a last.
const KEPT_TILES: u64 = 3;
const KEPT_BATCHES: u64 = 2;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ShippedLaunch {
    pub overrides: Vec<Override>,
    pub sizes: Vec<Size>,
}

impl ShippedLaunch {
    /// As in Tensile, a key of the kernel's own config wins over the solution's.
    pub fn of(logic: &Logic, solution: &Solution, kernel: &Kernel, table: &Table) -> Self {
        let knobs = Knob::ALL.map(Knob::name);
        let mut overrides = Vec::new();
        for key in knobs.iter().map(String::as_str).chain(CONFIG_KEYS) {
            let node = match key {
                "TransposeA" | "TransposeB" => logic.problem.get(key),
                _ => solution.get(key),
            };
            let Some(value) = node.and_then(Node::as_number) else {
                continue;
            };
            if !is_decided_by(kernel, key)
                && !is_default(table, key, value)
                && let Ok(setting) = format!("{key}={value}").parse()
            {
                overrides.push(setting);
            }
        }
        let mut sizes = Vec::new();
        for size in &solution.sizes {
            let [m, n, batch, k] = size.lengths;
            sizes.push(Size { m, n, batch, k });
        }
        Self { overrides, sizes }
    }
}

fn is_decided_by(kernel: &Kernel, key: &str) -> bool {
    let Some(config) = kernel.config() else {
        return false;
    };
    if key.starts_with("MacroTile") && Geometry::of(config, 64).macro_tile.is_some() {
        return true;
    }
    let sections = [
        Some(config),
        config.get(SUPPORT_PARAMS),
        config.get(PROBLEM_TYPE),
    ];
    sections
        .into_iter()
        .flatten()
        .any(|section| section.get(key).is_some())
}

/// For some keys the test guesses where the file is silent, so even their default says something.
fn is_default(table: &Table, key: &str, value: f64) -> bool {
    if SIZE_MULTIPLES.contains(&key) || key == "GlobalSplitU" {
        return false;
    }
    let parameter = table.parameters.get(key).or(table.support_params.get(key));
    let Some(default) = parameter.and_then(|parameter| parameter.default.as_ref()) else {
        return false;
    };
    default.as_f64().or(default.as_bool().map(f64::from)) == Some(value)
}

impl Spec {
    /// Drops whole tiles, and keeps what is left over at each edge.
    pub(super) fn shortened(&self, size: Size) -> Option<Case> {
        let splits = self.default_case(Vec::new()).splits();
        let mut short = Size {
            batch: size.batch.min(KEPT_BATCHES),
            ..size
        };
        for axis in Axis::ALL {
            let lengths = self.along(axis);
            let mut step = lengths.tile.next_multiple_of(lengths.multiple);
            if axis == Axis::K {
                step *= splits;
            }
            let length = size.along(axis);
            short = short.with(axis, length.min(KEPT_TILES * step + length % step));
        }
        self.case_for(&Group(vec![short])).ok()
    }
}

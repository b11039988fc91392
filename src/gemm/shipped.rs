//! How a library-logic file has a kernel launched.

use serde::Serialize;

use super::case::{Axis, Case, Size};
use super::knob::Knob;
use super::name;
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

/// Solutions that differ only in what the host passes at run time share one of these.
#[derive(Clone, Debug, PartialEq)]
pub struct ShippedLaunch {
    /// These are the first solution's.
    pub overrides: Vec<Override>,
    pub solutions: Vec<ShippedSolution>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ShippedSolution {
    knobs: Vec<Override>,
    pub sizes: Vec<Size>,
}

impl ShippedLaunch {
    /// As in Tensile, a key of the kernel's own config wins over the solution's.
    pub fn of(logic: &Logic, solution: &Solution, kernel: &Kernel, table: &Table) -> Self {
        let knob_names = Knob::ALL.map(Knob::name);
        let mut overrides = Vec::new();
        let mut knobs = Vec::new();
        for key in knob_names.iter().map(String::as_str).chain(CONFIG_KEYS) {
            let node = match key {
                "TransposeA" | "TransposeB" => logic.problem.get(key),
                _ => solution.get(key),
            };
            let Some(value) = node.and_then(Node::as_number) else {
                continue;
            };
            let Ok(setting) = format!("{key}={value}").parse::<Override>() else {
                continue;
            };
            if is_decided_by(kernel, key) || is_in_name(&kernel.name, key, value) {
                continue;
            }
            if setting.knob().is_some() {
                knobs.push(setting.clone());
            }
            if !is_default(table, key, value) {
                overrides.push(setting);
            }
        }
        let mut sizes = Vec::new();
        for size in &solution.sizes {
            let [m, n, batch, k] = size.lengths;
            sizes.push(Size { m, n, batch, k });
        }
        Self {
            overrides,
            solutions: vec![ShippedSolution { knobs, sizes }],
        }
    }

    pub fn can_join(&self, other: &Self) -> bool {
        let is_fixed = |setting: &&Override| setting.knob().is_none();
        self.overrides
            .iter()
            .filter(is_fixed)
            .eq(other.overrides.iter().filter(is_fixed))
    }
}

/// The test takes these from the name anyway, and a failure's command is shorter without them.
fn is_in_name(kernel_name: &str, key: &str, value: f64) -> bool {
    let length = |axis: usize| name::tile(kernel_name).map(|tile| tile[axis] as f64);
    let transpose =
        |input: usize| name::problem(kernel_name).map(|named| f64::from(named.transposes[input]));
    let named = match key {
        "MacroTile0" => length(0),
        "MacroTile1" => length(1),
        "DepthU" => length(2),
        "TransposeA" => transpose(0),
        "TransposeB" => transpose(1),
        _ => None,
    };
    named == Some(value)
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
    /// Gives a case with edges on every side, and one for each of the solution's sizes. A knob in
    /// `fixed` keeps its value.
    pub(super) fn shipped_cases(
        &self,
        solution: &ShippedSolution,
        fixed: &[Override],
    ) -> Vec<Case> {
        let mut base = self.default_case(Vec::new());
        for setting in solution.knobs.iter().chain(fixed) {
            if let Some(knob) = setting.knob() {
                base.knobs[knob] = setting.value;
            }
        }
        let with_size = |size: Size| Case {
            sizes: vec![size],
            ..base.clone()
        };
        let [m, n, k] = Axis::ALL.map(|axis| self.whole_step(axis, &base) + 1);
        let mut cases = vec![self.fitted(with_size(Size { m, n, batch: 1, k }))];
        for &size in &solution.sizes {
            let case = with_size(self.shortened(size, &base));
            // The host never launches a size that the kernel excludes.
            if self.fitted(case.clone()).sizes == case.sizes {
                cases.push(case);
            }
        }
        cases
    }

    /// A length can lose this much and keep what is left over at its edge.
    fn whole_step(&self, axis: Axis, case: &Case) -> u64 {
        let lengths = self.along(axis);
        let step = lengths.tile.next_multiple_of(lengths.multiple);
        if axis == Axis::K {
            step * case.splits()
        } else {
            step
        }
    }

    fn shortened(&self, size: Size, case: &Case) -> Size {
        let mut short = Size {
            batch: size.batch.min(KEPT_BATCHES),
            ..size
        };
        for axis in Axis::ALL {
            let step = self.whole_step(axis, case);
            let length = size.along(axis);
            short = short.with(axis, length.min(KEPT_TILES * step + length % step));
        }
        short
    }
}

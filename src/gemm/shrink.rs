//! Makes a failing case as small and as plain as it can be.

use super::case::{Axis, Case, Size};
use super::knob::Knob;
use super::spec::Spec;
use super::tester::Tester;
use super::trial::{Symptom, Trial};

/// Each step at least takes a setting back or shortens a length, and halving needs fewer than this.
const MAX_STEPS: usize = 60;
/// Most steps find their case among the first few, so only this many run at once.
const CANDIDATES_AT_ONCE: usize = 2;

impl Tester<'_> {
    pub(super) fn shrink(&mut self, mut smallest: Trial, symptom: Symptom) -> Trial {
        let mut passing: Vec<Case> = Vec::new();
        for _ in 0..MAX_STEPS {
            let mut candidates = simpler_cases(self.spec, &smallest.case);
            candidates.retain(|case| !passing.contains(case) && self.can_run(case));
            let mut failing = None;
            for cases in candidates.chunks(CANDIDATES_AT_ONCE) {
                failing = self.probe(cases, symptom).into_iter().flatten().next();
                if failing.is_some() {
                    break;
                }
                passing.extend_from_slice(cases);
            }
            match failing {
                Some(trial) => smallest = trial,
                None => break,
            }
        }
        smallest
    }
}

/// The boldest changes come first.
fn simpler_cases(spec: &Spec, case: &Case) -> Vec<Case> {
    let mut cases = Vec::new();
    if case.sizes.len() > 1 {
        for gemm in 0..case.sizes.len() {
            let mut fewer = case.clone();
            fewer.sizes.remove(gemm);
            cases.push(fewer);
        }
    }
    for (gemm, &size) in case.sizes.iter().enumerate() {
        if size.batch > 1 {
            cases.push(case.with_size(gemm, Size { batch: 1, ..size }));
            cases.push(case.with_size(
                gemm,
                Size {
                    batch: size.batch.min(2),
                    ..size
                },
            ));
        }
        for axis in Axis::ALL {
            let length = size.along(axis);
            let tile = spec.along(axis).tile;
            // Some of these keep the remainder, since that is what many faults depend on.
            for shorter in [
                1,
                length % 16,
                length % tile,
                length % tile + tile,
                length / 2,
                length.saturating_sub(tile),
            ] {
                let shrunk = spec.fitted(case.with_size(gemm, size.with(axis, shorter)));
                if shrunk.sizes[gemm].along(axis) < length {
                    cases.push(shrunk);
                }
            }
        }
    }
    // Without a split, K is free to shrink further.
    let can_unsplit = spec.choices[Knob::GlobalSplitU].contains(&1.0);
    for knob in Knob::ALL {
        let plain = if knob == Knob::GlobalSplitU && can_unsplit {
            1.0
        } else {
            spec.choices[knob][0]
        };
        cases.push(spec.fitted(case.with_knob(knob, plain)));
    }
    let mut distinct = Vec::new();
    for candidate in cases {
        if candidate != *case && !distinct.contains(&candidate) {
            distinct.push(candidate);
        }
    }
    distinct
}

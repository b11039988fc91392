//! Finds out which cases around a failing one fail too.

use super::case::{Axis, Case};
use super::knob::Knob;
use super::tester::Tester;
use super::trial::Symptom;

/// This many lengths from the failing one up are tried, which is two of the widest vectors.
const NEIGHBOURS: u64 = 32;

/// These settings only reorder the work, and these values turn that off.
const REORDERINGS: [(Knob, f64); 2] = [(Knob::StaggerU, 0.0), (Knob::WorkGroupMapping, 1.0)];

struct Probe {
    length: u64,
    fails: bool,
}

impl Tester<'_> {
    /// The case must have been shrunk, so that each setting that it still has is needed.
    pub(super) fn patterns(&mut self, case: &Case, symptom: Symptom) -> Vec<String> {
        let mut patterns = Vec::new();
        if case.sizes.len() > 1 {
            patterns.push("fails only in a group of several GEMMs".to_owned());
        } else {
            for axis in Axis::ALL {
                let probes = self.probe_along(case, axis, symptom);
                patterns.extend(pattern_along(axis, self.spec.along(axis).tile, &probes));
            }
        }
        if case.sizes.iter().any(|size| size.batch > 1) {
            patterns.push("fails only with several batches".to_owned());
        }
        let mut needed = Vec::new();
        for knob in Knob::ALL {
            let is_unsplit = knob == Knob::GlobalSplitU && case.splits() == 1;
            if case.knobs[knob] != self.spec.choices[knob][0] && !is_unsplit {
                needed.push(knob.setting(case.knobs[knob]));
            }
        }
        if !needed.is_empty() {
            patterns.push(format!(
                "this case passes without {}",
                needed.join(", or without ")
            ));
        }
        if self.fails_only_unsplit(case, symptom) {
            patterns.push(
                "it passes where K is split; `SupportUserGSU: false` would keep callers from \
                 choosing no split"
                    .to_owned(),
            );
        }
        for (knob, off) in REORDERINGS {
            let choices = &self.spec.choices[knob];
            let is_on_by_default = case.knobs[knob] == choices[0] && choices[1..].contains(&off);
            if is_on_by_default && self.probe(&[case.with_knob(knob, off)], symptom)[0].is_none() {
                patterns.push(format!("this case passes with {}", knob.setting(off)));
            }
        }
        patterns
    }

    fn fails_only_unsplit(&mut self, case: &Case, symptom: Symptom) -> bool {
        let own_splits = self.spec.choices[Knob::GlobalSplitU][0];
        if case.splits() > 1 || own_splits == 1.0 {
            return false;
        }
        // Each part gets the whole K, since a shorter one might not come to the fault.
        let mut split = case.with_knob(Knob::GlobalSplitU, own_splits);
        for size in &mut split.sizes {
            size.k *= own_splits as u64;
        }
        let split = self.spec.fitted(split);
        if !self.can_run(&split) {
            return false;
        }
        // The longer K alone may make it pass.
        let unsplit = split.with_knob(Knob::GlobalSplitU, 1.0);
        matches!(self.probe(&[unsplit, split], symptom)[..], [Some(_), None])
    }

    fn probe_along(&mut self, case: &Case, axis: Axis, symptom: Symptom) -> Vec<Probe> {
        let size = case.sizes[0];
        let start = size.along(axis);
        let step = self.spec.step(axis, case);
        let tile = self.spec.along(axis).tile.next_multiple_of(step);
        let mut lengths: Vec<u64> = (0..NEIGHBOURS.div_ceil(step))
            .map(|count| start + count * step)
            .collect();
        for tiles in 0..3 {
            lengths.push(start + (tiles + 1) * tile);
            lengths.push(start.next_multiple_of(tile) + tiles * tile);
        }
        lengths.sort_unstable();
        lengths.dedup();
        let mut cases: Vec<Case> = lengths
            .into_iter()
            .map(|length| case.with_size(0, size.with(axis, length)))
            .collect();
        cases.retain(|case| self.can_run(case));
        let failures = self.probe(&cases, symptom);
        cases
            .iter()
            .zip(failures)
            .map(|(case, failure)| Probe {
                length: case.sizes[0].along(axis),
                fails: failure.is_some(),
            })
            .collect()
    }
}

/// The probes are sorted by their length.
fn pattern_along(axis: Axis, tile: u64, probes: &[Probe]) -> Option<String> {
    let last_failure = probes.iter().rfind(|probe| probe.fails)?.length;
    let first_pass = probes.iter().find(|probe| !probe.fails)?.length;
    if last_failure < first_pass {
        return Some(format!(
            "fails when {axis:?} ≤ {last_failure}, and passes from {first_pass} up"
        ));
    }
    let powers_of_two = (1..tile.ilog2() + 1).map(|power| 1 << power);
    let passes_at_multiples = |multiple: &u64| {
        probes
            .iter()
            .all(|probe| !probe.fails || probe.length % multiple != 0)
    };
    let multiple = powers_of_two.chain([tile]).find(passes_at_multiples)?;
    let fails_at_all_others = probes
        .iter()
        .all(|probe| probe.fails || probe.length % multiple == 0);
    let when = if fails_at_all_others {
        "when"
    } else {
        "at some sizes where"
    };
    Some(format!(
        "fails {when} {axis:?} % {multiple} ≠ 0; `{}: {multiple}` would exclude it",
        axis.multiple_key()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(fails: impl Fn(u64) -> bool) -> Option<String> {
        let lengths = (1..=32).chain([64, 65, 128, 129]);
        let probes: Vec<Probe> = lengths
            .map(|length| Probe {
                length,
                fails: fails(length),
            })
            .collect();
        pattern_along(Axis::M, 64, &probes)
    }

    #[test]
    fn a_pattern_claims_no_more_than_the_probes_show() {
        assert_eq!(
            pattern(|m| m % 4 != 0).unwrap(),
            "fails when M % 4 ≠ 0; `AssertFree0ElementMultiple: 4` would exclude it"
        );
        assert!(
            pattern(|m| m % 8 == 4)
                .unwrap()
                .starts_with("fails at some sizes where M % 8 ≠ 0")
        );
        assert_eq!(
            pattern(|m| m < 8).unwrap(),
            "fails when M ≤ 7, and passes from 8 up"
        );
        assert_eq!(pattern(|_| true), None);
        assert_eq!(pattern(|m| m == 1 || m == 128), None);
    }
}

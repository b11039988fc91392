//! Chooses the cases for a kernel. The choice is the same in every run.

use fastrand::Rng;

use super::case::{Axis, Case, Size};
use super::fields::{Field, Role};
use super::knob::Knob;
use super::spec::{Reduction, Spec};

/// No vector has more elements, so the lengths up to this have every remainder that matters to one.
const WIDEST_VECTOR: u64 = 16;
/// Tensile's loops leave by another way for each number of trips up to this: they prefetch at most
/// three trips ahead, and are unrolled twice.
const DISTINCT_TRIP_COUNTS: u64 = 5;
/// The sweep tries every remainder of K for a `DepthU` up to this.
const MAX_SWEEP: u64 = 128;
/// A kernel that adds up the slices itself loads only so many at once, and loops for the rest. In
/// hipBLASLt that loop was seen to start at 11.
const MANY_SPLITS: f64 = 16.0;
/// These are numbers of tiles along M and N, and of batches.
const GRIDS: [[u64; 3]; 4] = [[2, 3, 1], [1, 1, 3], [3, 1, 1], [1, 4, 1]];
/// A tensor with more bytes than this needs more than a signed offset of 32 bits.
const HUGE_BYTES: u64 = (1 << 31) + (1 << 28);

pub struct Chooser<'a> {
    spec: &'a Spec,
    rng: Rng,
}

impl<'a> Chooser<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Self {
            spec,
            rng: Rng::with_seed(1),
        }
    }

    fn tile(&self, axis: Axis) -> u64 {
        self.spec.along(axis).tile
    }

    fn whole_tile(&self, trips: u64) -> Size {
        Size {
            m: self.tile(Axis::M),
            n: self.tile(Axis::N),
            batch: 1,
            k: trips * self.tile(Axis::K),
        }
    }

    /// The default case, with K split as little as it can be.
    fn unsplit(&self, size: Size) -> Case {
        let fewest = self.spec.choices[Knob::GlobalSplitU]
            .iter()
            .copied()
            .fold(f64::INFINITY, f64::min);
        self.spec
            .default_case(vec![size])
            .with_knob(Knob::GlobalSplitU, fewest)
    }

    /// One whole tile as the config launches it, and then through each exit of the loop.
    pub fn whole_tiles(&self) -> Vec<Case> {
        let mut cases = vec![self.spec.default_case(vec![self.whole_tile(2)])];
        for trips in 1..=DISTINCT_TRIP_COUNTS {
            let mut case = self.unsplit(self.whole_tile(trips));
            case.sizes[0].k *= case.splits();
            cases.push(case);
        }
        cases
            .into_iter()
            .map(|case| self.spec.fitted(case))
            .collect()
    }

    /// The user may have fixed the knob, or the kernel may lack it.
    fn with_if_allowed(&self, case: Case, knob: Knob, value: f64) -> Case {
        if !self.spec.choices[knob].contains(&value) {
            return case;
        }
        case.with_knob(knob, value)
    }

    /// Generated code has its own last trips and stores for a whole tile with an alpha of 1 and a
    /// beta of 0, after an odd and an even number of trips.
    pub fn plain_products(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        for trips in 1..=3 {
            let mut case = self.unsplit(self.whole_tile(trips));
            case = self.with_if_allowed(case, Knob::Alpha, 1.0);
            case = self.with_if_allowed(case, Knob::Beta, 0.0);
            case.sizes[0].k *= case.splits();
            cases.push(self.spec.fitted(case));
        }
        cases
    }

    /// Generated code has stores for a whole tile, for an edge along N alone and for one along M.
    /// It has each with beta, without it, and for a split K.
    pub fn each_store_path(&self) -> Vec<Case> {
        let whole = self.whole_tile(1);
        let short = |axis: Axis| whole.with(axis, self.tile(axis) / 2);
        let mut cases = Vec::new();
        for size in [whole, short(Axis::N), short(Axis::M)] {
            let usual = self.unsplit(size);
            let without_beta = self.with_if_allowed(usual.clone(), Knob::Beta, 0.0);
            let split = self.with_if_allowed(usual.clone(), Knob::GlobalSplitU, 2.0);
            for case in [usual, without_beta, split] {
                let case = self.spec.fitted(case);
                if !cases.contains(&case) {
                    cases.push(case);
                }
            }
        }
        let may_vary_splits = self.spec.choices[Knob::GlobalSplitU].len() > 1;
        if self.spec.reduction == Reduction::Synchronizer && may_vary_splits {
            let many = self
                .unsplit(whole)
                .with_knob(Knob::GlobalSplitU, MANY_SPLITS);
            cases.push(self.spec.fitted(many));
        }
        cases
    }

    /// Each value of each knob, the first few on grids of several tiles.
    pub fn each_setting(&mut self) -> Vec<Case> {
        let most = Knob::ALL
            .into_iter()
            .map(|knob| self.spec.choices[knob].len())
            .max()
            .unwrap_or(1);
        let mut cases = Vec::new();
        for turn in 0..most.max(GRIDS.len()) {
            let [along_m, along_n, batch] = *GRIDS.get(turn).unwrap_or(&[1; 3]);
            let mut size = self.whole_tile(2 + turn as u64 % 3);
            size.batch = batch;
            // The last tile each way has only a few elements, which keeps the case quick.
            size.m = (along_m - 1) * size.m + self.rng.u64(1..=WIDEST_VECTOR);
            size.n = (along_n - 1) * size.n + self.rng.u64(1..=WIDEST_VECTOR);
            let mut case = self.spec.default_case(vec![size]);
            for knob in Knob::ALL {
                let choices = &self.spec.choices[knob];
                case.knobs[knob] = choices[(turn + knob as usize) % choices.len()];
            }
            // With an alpha of zero the products would show nothing of the other settings.
            if case.knobs[Knob::Alpha] == 0.0 {
                case.knobs[Knob::Alpha] = self.spec.choices[Knob::Alpha][0];
            }
            cases.push(self.finished(case));
        }
        cases
    }

    /// Every remainder of K, with small and odd M and N, edge tiles, and other settings by chance.
    pub fn sweep(&mut self) -> Vec<Case> {
        let depth = self.spec.along(Axis::K);
        let remainders = if self.spec.claims_no_sizes {
            1
        } else {
            depth.tile.div_ceil(depth.multiple)
        };
        let mut cases = Vec::new();
        for turn in 0..remainders.clamp(3 * WIDEST_VECTOR, MAX_SWEEP) {
            let mut case = self.with_random_knobs(self.whole_tile(1));
            let remainder = turn % remainders * remainders.div_ceil(MAX_SWEEP) + 1;
            let trips =
                self.rng.u64(0..DISTINCT_TRIP_COUNTS - 1) * self.rng.u64(1..=case.splits().min(3));
            let small = turn % WIDEST_VECTOR + 1;
            let [rows, columns] = [Axis::M, Axis::N].map(|axis| self.tile(axis));
            let [any_rows, any_columns] = [rows, columns].map(|tile| self.rng.u64(1..=tile));
            let (m, n) = match turn / WIDEST_VECTOR % 4 {
                0 => (small, any_columns),
                1 => (any_rows, small),
                2 if turn % 2 == 0 => (rows + any_rows, small),
                2 => (small, columns + any_columns),
                _ if turn % 4 == 0 => (rows, columns),
                _ => (any_rows, any_columns),
            };
            case.sizes[0] = Size {
                m,
                n,
                batch: 1,
                k: trips * depth.tile + remainder * depth.multiple,
            };
            cases.push(self.finished(case));
        }
        cases
    }

    /// Each knob keeps its default half of the time. Products that are skipped test little.
    fn with_random_knobs(&mut self, size: Size) -> Case {
        let mut case = self.unsplit(size);
        for knob in Knob::ALL {
            if self.rng.bool() {
                case.knobs[knob] = self.any_value(knob);
            }
        }
        if case.knobs[Knob::Alpha] == 0.0 && self.rng.u8(..4) > 0 {
            case.knobs[Knob::Alpha] = self.spec.choices[Knob::Alpha][0];
        }
        case
    }

    fn any_value(&mut self, knob: Knob) -> f64 {
        let choices = &self.spec.choices[knob];
        choices[self.rng.usize(..choices.len())]
    }

    fn any_length(&mut self, axis: Axis, most_tiles: u64) -> u64 {
        let tile = self.tile(axis);
        let last = if self.rng.u8(..3) == 0 {
            tile
        } else {
            self.rng.u64(1..=tile)
        };
        self.rng.u64(..most_tiles) * tile + last
    }

    /// Gives a kernel for groups a second GEMM now and then, and fits the sizes to its claims.
    fn finished(&mut self, mut case: Case) -> Case {
        while self.spec.is_grouped && case.sizes.len() < 4 && self.rng.u8(..5) == 0 {
            let [m, n, k] = Axis::ALL.map(|axis| self.any_length(axis, 1));
            case.sizes.insert(
                self.rng.usize(..=case.sizes.len()),
                Size { m, n, batch: 1, k },
            );
        }
        self.spec.fitted(case)
    }

    pub fn random(&mut self) -> Case {
        let [m, n] = [Axis::M, Axis::N].map(|axis| self.any_length(axis, 3));
        let k = self.any_length(Axis::K, 2 * DISTINCT_TRIP_COUNTS);
        let batch = if self.rng.u8(..4) == 0 { 2 } else { 1 };
        let case = self.with_random_knobs(Size { m, n, batch, k });
        self.finished(case)
    }

    /// Changes a little in one of some cases. Those that reached new lines are often near more.
    pub fn near(&mut self, cases: &[Case]) -> Case {
        let mut case = cases[self.rng.usize(..cases.len())].clone();
        let mut knobs = Knob::ALL.to_vec();
        knobs.retain(|&knob| self.spec.choices[knob].len() > 1);
        for _ in 0..2 {
            if let Some(knob) = self.rng.choice(knobs.iter().copied()) {
                case.knobs[knob] = self.any_value(knob);
            }
        }
        let axis = Axis::ALL[self.rng.usize(..3)];
        let most_tiles = if axis == Axis::K {
            DISTINCT_TRIP_COUNTS
        } else {
            1
        };
        case.sizes[0] = case.sizes[0].with(axis, self.any_length(axis, most_tiles));
        self.spec.fitted(case)
    }

    /// Cases in which D, A, B or the batches go past 2^31 bytes, while the offsets within a tile
    /// stay as small as the host's own checks demand.
    pub fn huge(&self) -> Vec<Case> {
        let tile = self.whole_tile(2);
        let [d_size, a_size, b_size] = [self.spec.result, self.spec.inputs[0], self.spec.inputs[1]]
            .map(|number| u64::from(number.bits() / 8));
        let side = (HUGE_BYTES / d_size).isqrt();
        let depth = 8192;
        let mut sizes = vec![
            Size {
                m: side,
                n: side,
                ..tile
            },
            Size {
                m: HUGE_BYTES / a_size / depth,
                n: 1,
                k: depth,
                batch: 1,
            },
            Size {
                m: 1,
                n: HUGE_BYTES / b_size / depth,
                k: depth,
                batch: 1,
            },
        ];
        if self.spec.has(Field::Batch) && self.spec.has(Field::BatchStride(Role::D)) {
            sizes.push(Size {
                m: 2048,
                n: 2048,
                batch: HUGE_BYTES / d_size / (2048 * 2048),
                k: tile.k,
            });
        }
        sizes
            .into_iter()
            .map(|size| self.spec.fitted(self.unsplit(size)))
            .collect()
    }
}

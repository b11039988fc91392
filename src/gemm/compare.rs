//! The reference for one GEMM, and the comparison of a kernel's result with it.

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2, Axis, ShapeBuilder};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::activation::Activation;
use super::case::Case;
use super::fields::Role;
use super::knob::Knob;
use super::operands::Operands;
use super::right_value::{Factors, RightValue};
use super::spec::Spec;
use super::tensor::Tensor;
use crate::emulator::{Buffer, Memory, Number, Position, Rounding, UNWRITTEN};

/// A map has at most this many characters across, and lines down.
const MAP_WIDTH: u64 = 64;
const MAP_HEIGHT: u64 = 16;
/// Of a tensor that is made on demand, at most this many of the stored elements are compared.
const MAX_SAMPLES: usize = 2048;
/// Kernels compute the smooth activations in f32 from instructions that are good to one unit in
/// the last place, and subtract nearly equal numbers on the way. This allows 32 such units.
const SMOOTH_TOLERANCE: f64 = 32.0 * f32::EPSILON as f64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mismatch {
    /// This is the index of the GEMM in its group.
    pub gemm: usize,
    pub wrong: u64,
    pub compared: u64,
    /// The rest is about the first wrong element, whose row, column and batch these are.
    pub position: [u64; 3],
    /// These are text, since JSON has no NaN.
    pub got: String,
    pub expected: String,
    /// K was split, and the raw sums in the workspace were compared.
    pub is_raw_sum: bool,
    #[serde(skip)]
    pub address: u64,
    /// It shows that element's batch, with M going down and N across. A cell is `.` where all is
    /// right, `#` where all is wrong, and else `x`.
    pub map: Vec<String>,
    /// A cell of the map has this many rows and columns.
    pub map_cell: [u64; 2],
}

/// What one GEMM of a launch should give.
pub struct Reference<'a> {
    spec: &'a Spec,
    case: &'a Case,
    gemm: &'a Operands,
    activation: Activation,
    output: &'a Buffer,
    c: &'a Tensor,
    d: &'a Tensor,
    /// This includes the scale of C. It is zero where raw sums are compared.
    beta: f64,
    result_scale: f64,
}

#[derive(Clone, Copy)]
struct Term {
    factor: f64,
    addend: f64,
}

/// Which elements of one batch are wrong, column by column.
type Verdicts = Vec<bool>;

impl<'a> Reference<'a> {
    pub fn new(spec: &'a Spec, case: &'a Case, gemm: &'a Operands, memory: &'a Memory) -> Self {
        let address = if gemm.slices.is_some() {
            gemm.workspace
        } else {
            gemm.address(Role::D)
        };
        let mut reference = Self {
            spec,
            case,
            gemm,
            activation: case.activation(),
            output: memory.buffer(address),
            c: gemm.matrix(Role::C),
            d: gemm.matrix(Role::D),
            beta: 0.0,
            result_scale: 1.0,
        };
        if gemm.slices.is_none() {
            reference.beta = case.knobs[Knob::Beta] * reference.factor(Role::ScaleC, 0, 0, 1.0);
            reference.result_scale = reference.factor(Role::ScaleD, 0, 0, 1.0);
        }
        reference
    }

    /// The value of a vector or a scalar at an index, or `absent`.
    #[inline]
    fn factor(&self, role: Role, index: u64, batch: u64, absent: f64) -> f64 {
        match self.gemm.tensor(role) {
            Some(tensor) => tensor
                .value(Position {
                    row: index.min(tensor.rows - 1),
                    column: 0,
                    batch: batch.min(tensor.batches - 1),
                })
                .into(),
            None => absent,
        }
    }

    /// What the epilogue does to a row, if `input` is 0, or to a column.
    fn term(&self, input: usize, index: u64, batch: u64) -> Term {
        let scale = self.factor([Role::ScaleA, Role::ScaleB][input], index, 0, 1.0);
        let mut term = Term {
            factor: scale,
            addend: 0.0,
        };
        if self.gemm.slices.is_some() {
            // The slices hold raw sums. Only an input that is narrowed has been scaled before.
            if self.spec.inputs[input].bits() <= self.spec.multiplied_bits {
                term.factor = 1.0;
            }
        } else if input == usize::from(self.case.is_on(Knob::FactorDim)) {
            term.factor *= self.case.knobs[Knob::Alpha];
            term.factor *= self.factor(Role::AlphaVector, index, 0, 1.0);
            term.addend = self.factor(Role::Bias, index, batch, 0.0);
        }
        term
    }

    /// The value before the activation, from the sum of the products.
    #[inline]
    fn linear(&self, position: Position, row: Term, column: Term, sum: f64) -> f64 {
        let c = f64::from(self.c.value(position));
        row.factor * column.factor * sum + self.beta * c + row.addend + column.addend
    }

    fn linear_at(&self, position: Position) -> f64 {
        let row = self.term(0, position.row, position.batch);
        let column = self.term(1, position.column, position.batch);
        self.linear(position, row, column, self.sum_at(position))
    }

    /// Kernels keep results of 8 bits within their range.
    #[inline]
    fn rounded(&self, value: f64) -> f64 {
        let number = self.spec.result;
        let rounding = if number.bits() == 8 {
            Rounding::NearestSaturating
        } else {
            Rounding::Nearest
        };
        number.rounded(value, rounding)
    }

    #[inline]
    fn finished(&self, linear: f64) -> f64 {
        self.activation.apply(linear) * self.result_scale
    }

    fn expected(&self, position: Position) -> f64 {
        let linear = self.linear_at(position);
        if self.gemm.slices.is_some() {
            linear
        } else {
            self.rounded(self.finished(linear))
        }
    }

    #[inline]
    fn is_right(&self, got: f64, linear: f64) -> bool {
        if self.gemm.slices.is_some() {
            return got == linear;
        }
        let exact = self.finished(linear);
        if got == exact || got == self.rounded(exact) {
            return true;
        }
        let unit = match self.spec.compute {
            Number::HALF => 1.0 / 256.0,
            _ if !self.activation.is_exact() => SMOOTH_TOLERANCE,
            // With a scale of the user's own, a product may need more bits than an f32 has.
            Number::Single if f64::from(linear as f32) != linear => SMOOTH_TOLERANCE,
            _ => return false,
        };
        let tolerance = unit * linear.abs().max(exact.abs()).max(1.0);
        self.rounded(exact - tolerance) <= got && got <= self.rounded(exact + tolerance)
    }

    #[inline]
    fn element(&self, number: Number, offset: u64) -> f64 {
        let size = number.bits() as usize / 8;
        let mut bytes = [0; 8];
        match self
            .output
            .held_bytes()
            .get(offset as usize..)
            .and_then(<[u8]>::first_chunk)
        {
            Some(&eight) => bytes = eight,
            None => self.output.read(offset, &mut bytes[..size]),
        }
        number.decode(u64::from_le_bytes(bytes))
    }

    #[inline]
    fn got(&self, position: Position) -> f64 {
        let Some(slices) = &self.gemm.slices else {
            return self.element(self.d.number, self.d.offset_of(position));
        };
        let in_part = |part| Position {
            batch: part * self.gemm.size.batch + position.batch,
            ..position
        };
        (0..self.case.splits())
            .map(|part| self.element(slices.number, slices.offset_of(in_part(part))))
            .sum()
    }

    /// Where alpha is zero, kernels may skip the products.
    fn skips_products(&self) -> bool {
        self.gemm.slices.is_some() && self.case.knobs[Knob::Alpha] == 0.0
    }

    /// The sums of one batch, column by column.
    fn sums(&self, batch: u64) -> Vec<f32> {
        let size = self.gemm.size;
        let [m, n, k] = [size.m, size.n, size.k].map(|length| length as usize);
        let [a, b] = [Role::A, Role::B].map(|role| self.gemm.matrix(role).values(batch));
        let view = |values, rows, columns, is_transposed: bool| match is_transposed {
            true => ArrayView2::from_shape((rows, columns), values),
            false => ArrayView2::from_shape((rows, columns).f(), values),
        };
        let a = view(&a, m, k, self.spec.transposes[0]).expect("the values fill the shape");
        let b = view(&b, k, n, self.spec.transposes[1]).expect("the values fill the shape");
        let mut sums = vec![0.0; m * n];
        // Each thread packs all of A again, so it takes many columns.
        let columns = n.div_ceil(rayon::current_num_threads()).max(512);
        sums.par_chunks_mut(m * columns)
            .zip(b.axis_chunks_iter(Axis(1), columns).collect::<Vec<_>>())
            .for_each(|(sums, b)| {
                let mut sums = ArrayViewMut2::from_shape((m, b.ncols()).f(), sums)
                    .expect("the sums fill the shape");
                general_mat_mul(1.0, &a, &b, 0.0, &mut sums);
            });
        sums
    }

    fn sum_at(&self, position: Position) -> f64 {
        let Position { row, column, batch } = position;
        let element = |input: usize, role, row, column| {
            let (row, column) = if self.spec.transposes[input] {
                (column, row)
            } else {
                (row, column)
            };
            f64::from(
                self.gemm
                    .matrix(role)
                    .value(Position { row, column, batch }),
            )
        };
        (0..self.gemm.size.k)
            .map(|k| element(0, Role::A, row, k) * element(1, Role::B, k, column))
            .sum()
    }

    fn verdicts(&self, batch: u64) -> Verdicts {
        let rows = self.d.rows as usize;
        let sums = self.sums(batch);
        let row_terms: Vec<Term> = (0..self.d.rows)
            .map(|row| self.term(0, row, batch))
            .collect();
        let skips_products = self.skips_products();
        let mut wrong = vec![false; sums.len()];
        let columns = wrong
            .par_chunks_mut(rows)
            .zip(sums.par_chunks(rows))
            .enumerate();
        columns
            .with_min_len(self.d.columns_per_thread())
            .for_each(|(column, (wrong, sums))| {
                let column_term = self.term(1, column as u64, batch);
                for row in 0..rows {
                    let position = Position {
                        row: row as u64,
                        column: column as u64,
                        batch,
                    };
                    let got = self.got(position);
                    let linear =
                        self.linear(position, row_terms[row], column_term, sums[row].into());
                    let is_accepted =
                        self.is_right(got, linear) || (skips_products && got.is_finite());
                    wrong[row] = !is_accepted;
                }
            });
        wrong
    }

    /// Returns the right value of the element at an address, if it has another.
    pub fn right_value_at(&self, address: u64) -> Option<RightValue> {
        let (tensor, start) = self.compared_tensor();
        let mut position = tensor.position_of(address.checked_sub(start)?)?;
        position.batch %= self.gemm.size.batch;
        let got = self.got(position);
        let is_skipped = self.skips_products() && got.is_finite();
        let is_accepted = is_skipped || self.is_right(got, self.linear_at(position));
        if is_accepted {
            return None;
        }
        let row = self.term(0, position.row, position.batch);
        let column = self.term(1, position.column, position.batch);
        let has_epilogue = self.gemm.slices.is_none();
        Some(RightValue {
            factors: [0, 1].map(|input| self.factors_of(input, position)),
            value: self.expected(position),
            sum: self.sum_at(position),
            factor: row.factor * column.factor,
            beta: self.beta,
            c: self.c.value(position).into(),
            bias: row.addend + column.addend,
            is_activated: has_epilogue
                && self.finished(self.linear_at(position)) != self.linear_at(position),
        })
    }

    /// `input` is 0 for A and 1 for B.
    fn factors_of(&self, input: usize, position: Position) -> Factors {
        let role = [Role::A, Role::B][input];
        let index = [position.row, position.column][input];
        let is_along_columns = self.spec.transposes[input] == (input == 0);
        let offset_of = |k| {
            let (row, column) = if is_along_columns {
                (k, index)
            } else {
                (index, k)
            };
            self.gemm.matrix(role).offset_of(Position {
                row,
                column,
                ..position
            })
        };
        Factors {
            first_address: self.gemm.address(role) + offset_of(0),
            step: offset_of(1) - offset_of(0),
            count: self.gemm.size.k,
        }
    }

    /// Returns it with its address.
    fn compared_tensor(&self) -> (&Tensor, u64) {
        match &self.gemm.slices {
            Some(slices) => (slices, self.gemm.workspace),
            None => (self.d, self.gemm.address(Role::D)),
        }
    }

    /// Compares every element.
    pub fn compare(&self, index: usize) -> Option<Mismatch> {
        let size = self.gemm.size;
        let mut mismatch: Option<Mismatch> = None;
        for batch in 0..size.batch {
            let verdicts = self.verdicts(batch);
            let Some(first) = verdicts.iter().position(|&is_wrong| is_wrong) else {
                continue;
            };
            let mismatch = mismatch.get_or_insert_with(|| {
                let mut mismatch = self.mismatch_at(
                    index,
                    Position {
                        row: first as u64 % size.m,
                        column: first as u64 / size.m,
                        batch,
                    },
                );
                mismatch.compared = size.m * size.n * size.batch;
                draw_map(&mut mismatch, &verdicts, size.m, size.n);
                mismatch
            });
            mismatch.wrong += verdicts.iter().filter(|&&is_wrong| is_wrong).count() as u64;
        }
        mismatch
    }

    /// Compares some of the elements that were stored, where only some work-groups ran. The first
    /// and the last element must be among them.
    pub fn compare_stored(&self, index: usize) -> Option<Mismatch> {
        let d = self.d;
        let mut offsets = self.output.written_offsets();
        offsets.retain(|offset| offset % d.element_size() == 0);
        let step = offsets.len() / MAX_SAMPLES + 1;
        let mut samples = vec![0, d.size() - d.element_size()];
        samples.extend(offsets.into_iter().step_by(step));
        let positions: Vec<Position> = samples
            .into_iter()
            .filter_map(|offset| d.position_of(offset))
            .collect();
        let wrong: Vec<&Position> = positions
            .par_iter()
            .filter(|&&position| !self.is_right(self.got(position), self.linear_at(position)))
            .collect();
        Some(Mismatch {
            wrong: wrong.len() as u64,
            compared: positions.len() as u64,
            ..self.mismatch_at(index, **wrong.first()?)
        })
    }

    fn mismatch_at(&self, gemm: usize, position: Position) -> Mismatch {
        let (tensor, start) = self.compared_tensor();
        let mut bytes = vec![0; tensor.element_size() as usize];
        self.output.read(tensor.offset_of(position), &mut bytes);
        let got = self.got(position);
        let is_untouched = got.is_nan() && bytes.iter().all(|&byte| byte == UNWRITTEN);
        Mismatch {
            gemm,
            wrong: 0,
            compared: 0,
            position: [position.row, position.column, position.batch],
            got: if is_untouched {
                "the NaN of unwritten memory".to_owned()
            } else {
                (got as f32).to_string()
            },
            expected: (self.expected(position) as f32).to_string(),
            is_raw_sum: self.gemm.slices.is_some(),
            address: start + tensor.offset_of(position),
            map: Vec::new(),
            map_cell: [1, 1],
        }
    }
}

fn draw_map(mismatch: &mut Mismatch, verdicts: &Verdicts, rows: u64, columns: u64) {
    let [height, width] =
        [rows.div_ceil(MAP_HEIGHT), columns.div_ceil(MAP_WIDTH)].map(u64::next_power_of_two);
    mismatch.map_cell = [height, width];
    for top in (0..rows).step_by(height as usize) {
        let mut line = String::new();
        for left in (0..columns).step_by(width as usize) {
            let mut seen = [false; 2];
            for column in left..columns.min(left + width) {
                for row in top..rows.min(top + height) {
                    seen[usize::from(verdicts[(column * rows + row) as usize])] = true;
                }
            }
            line.push(match seen {
                [_, false] => '.',
                [false, true] => '#',
                [true, true] => 'x',
            });
        }
        mismatch.map.push(line);
    }
}

//! The tensors of one GEMM, and their place in the emulator's memory.

use super::case::{Case, Size};
use super::fields::{Field, Role};
use super::knob::{BIAS_TYPES, Knob};
use super::spec::{Reduction, Spec};
use super::tensor::{INTEGERS, POWERS_OF_TWO, Tensor, UNITS, WHOLE_POWERS_OF_TWO, across_line};
use crate::emulator::{Buffer, Layout, Memory, UNWRITTEN, Writes};

const ROLES: [Role; 10] = [
    Role::D,
    Role::C,
    Role::A,
    Role::B,
    Role::ScaleA,
    Role::ScaleB,
    Role::ScaleC,
    Role::ScaleD,
    Role::AlphaVector,
    Role::Bias,
];

/// The host gives a kernel this many words that are zero, for its work-groups to count with.
const SYNCHRONIZER_WORDS: usize = 40960;

pub struct Operands {
    pub size: Size,
    /// The index is the [`Role`]. A tensor that is absent gets a null pointer.
    tensors: [Option<Tensor>; ROLES.len()],
    addresses: [u64; ROLES.len()],
    /// The raw sums go here, where K is split. Each part of K has batches of its own.
    pub slices: Option<Tensor>,
    pub workspace: u64,
    pub synchronizer: u64,
}

fn tensor_for(role: Role, spec: &Spec, case: &Case, gemm: usize) -> Option<Tensor> {
    let Size { m, n, batch, k } = case.sizes[gemm];
    // Each tensor has a padding of its own, so that no stride can stand in for another. But a
    // kernel with a synchronizer uses the strides of both C and D for its workspace, and the host
    // makes them equal.
    let is_like_d =
        role == Role::C && spec.reduction == Reduction::Synchronizer && case.splits() > 1;
    let padding = case.count(Knob::Padding) * if is_like_d { 1 } else { role as u64 + 1 };
    let seed = (gemm * ROLES.len()) as u64 + role as u64;
    let integers = if spec.compute.bits() < 32 {
        UNITS
    } else {
        INTEGERS
    };
    let matrix = |number, rows, columns| {
        Some(Tensor::new(
            number,
            [rows, columns, batch],
            padding,
            integers,
            seed,
        ))
    };
    let scale = |length| {
        let palette = if spec.compute.is_float() {
            POWERS_OF_TWO
        } else {
            WHOLE_POWERS_OF_TWO
        };
        (spec.takes(role) && case.is_on(Knob::Scales))
            .then(|| Tensor::new(spec.compute, [length, 1, 1], 0, palette, seed))
    };
    let factor_length = if case.is_on(Knob::FactorDim) { n } else { m };
    match role {
        Role::D | Role::C => matrix(spec.result, m, n),
        Role::A if spec.transposes[0] => matrix(spec.inputs[0], k, m),
        Role::A => matrix(spec.inputs[0], m, k),
        Role::B if spec.transposes[1] => matrix(spec.inputs[1], n, k),
        Role::B => matrix(spec.inputs[1], k, n),
        Role::ScaleA if spec.has_vector_scales => scale(m),
        Role::ScaleB if spec.has_vector_scales => scale(n),
        Role::ScaleA | Role::ScaleB | Role::ScaleC | Role::ScaleD => scale(1),
        Role::AlphaVector => scale(factor_length),
        Role::Bias if spec.takes(role) => {
            let (_, _, number) = BIAS_TYPES
                .into_iter()
                .find(|&(_, value, _)| value == case.knobs[Knob::Bias])?;
            // The user's arguments have no stride for the bias.
            let is_per_batch = case.is_on(Knob::BiasPerBatch) && !case.is_on(Knob::UserArgs);
            let batches = if is_per_batch { batch } else { 1 };
            Some(Tensor::new(
                number,
                [factor_length, 1, batches],
                0,
                integers,
                seed,
            ))
        }
        Role::Bias => None,
    }
}

impl Operands {
    pub fn new(spec: &Spec, case: &Case, gemm: usize) -> Self {
        let size = case.sizes[gemm];
        let has_slices =
            spec.reduction == Reduction::Slices && spec.stream_k == 0 && case.splits() > 1;
        Self {
            size,
            tensors: ROLES.map(|role| tensor_for(role, spec, case, gemm)),
            addresses: [0; ROLES.len()],
            slices: has_slices.then(|| {
                Tensor::new(
                    spec.compute,
                    [size.m, size.n, size.batch * case.splits()],
                    0,
                    INTEGERS,
                    0,
                )
            }),
            workspace: 0,
            synchronizer: 0,
        }
    }

    pub fn tensor(&self, role: Role) -> Option<&Tensor> {
        self.tensors[role as usize].as_ref()
    }

    /// Returns A, B, C or D.
    pub fn matrix(&self, role: Role) -> &Tensor {
        self.tensor(role).expect("every GEMM has its four matrices")
    }

    pub fn address(&self, role: Role) -> u64 {
        self.addresses[role as usize]
    }

    pub fn all(&self) -> impl Iterator<Item = &Tensor> {
        self.tensors.iter().flatten()
    }

    pub fn workspace_size(&self, spec: &Spec, case: &Case) -> u64 {
        let sum_size = u64::from(spec.compute.bits() / 8).max(4);
        let d = self.matrix(Role::D);
        match (&self.slices, spec.reduction) {
            (Some(slices), _) => slices.size(),
            _ if spec.stream_k > 0 => {
                spec.lengths[0].tile
                    * spec.lengths[1].tile
                    * sum_size
                    * case.count(Knob::StreamKGrid)
            }
            // These kernels lay their parts out with the strides of D.
            (None, Reduction::Synchronizer) if case.splits() > 1 => d
                .batch_stride
                .saturating_mul(d.batches)
                .saturating_mul(case.splits() * sum_size),
            _ => 0,
        }
    }

    /// `suffix` follows the names of the buffers.
    pub fn place(
        &mut self,
        spec: &Spec,
        case: &Case,
        memory: &mut Memory,
        suffix: &str,
        is_on_demand: bool,
    ) {
        let mut add = |buffer| memory.add(across_line(buffer, case.is_on(Knob::EarlyLine)));
        let unwritten = |name: String, size, writes| match is_on_demand {
            true => Buffer::on_demand(name, size, writes, |_| UNWRITTEN),
            false => Buffer::unwritten(name, size as usize, writes),
        };
        for role in ROLES {
            let Some(tensor) = self.tensors[role as usize] else {
                continue;
            };
            let name = format!("{}{suffix}", role.name());
            let mut buffer = match role {
                Role::D if adds_atomically(spec, case) => {
                    let c = self.matrix(Role::C);
                    let palette = c.palette.map(|value| value * case.knobs[Knob::Beta] as f32);
                    Tensor {
                        palette,
                        seed: c.seed,
                        ..tensor
                    }
                    .buffer(&name, tensor.as_output(), is_on_demand)
                }
                Role::D => unwritten(name, tensor.size(), tensor.as_output()),
                _ => tensor.buffer(&name, Writes::Nowhere, is_on_demand),
            };
            buffer.layout = Some(layout_in_product(role, &tensor, spec));
            self.addresses[role as usize] = add(buffer);
        }
        let mut workspace = unwritten(
            format!("the workspace{suffix}"),
            self.workspace_size(spec, case),
            Writes::Anywhere,
        );
        workspace.layout = self.slices.as_ref().map(Tensor::layout);
        self.workspace = add(workspace);
        let words = if spec.has(Field::Synchronizer) {
            SYNCHRONIZER_WORDS
        } else {
            0
        };
        self.synchronizer = add(Buffer::new(
            format!("the synchronizer{suffix}"),
            vec![0; 4 * words],
            Writes::Anywhere,
        ));
    }
}

/// However they are stored, elements are named as in A[m, k] and B[k, n].
fn layout_in_product(role: Role, tensor: &Tensor, spec: &Spec) -> Layout {
    let mut layout = tensor.layout();
    match role {
        Role::A => layout.is_row_major = spec.transposes[0],
        Role::B => layout.is_row_major = spec.transposes[1],
        Role::C | Role::D => {}
        _ => layout.is_vector = true,
    }
    if layout.is_row_major {
        std::mem::swap(&mut layout.rows, &mut layout.columns);
    }
    layout
}

fn adds_atomically(spec: &Spec, case: &Case) -> bool {
    spec.reduction == Reduction::Atomics && (case.splits() > 1 || spec.stream_k > 0)
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::D => "D",
            Self::C => "C",
            Self::A => "A",
            Self::B => "B",
            Self::ScaleA => "scaleA",
            Self::ScaleB => "scaleB",
            Self::ScaleC => "scaleC",
            Self::ScaleD => "scaleD",
            Self::AlphaVector => "scaleAlphaVec",
            Self::Bias => "the bias",
        }
    }
}

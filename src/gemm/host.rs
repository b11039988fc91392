//! The grid and the arguments with which Tensile's host launches a kernel.

use super::case::{Axis, Case, Size};
use super::fields::{Divisor, Field, Role, Share};
use super::knob::Knob;
use super::operands::Operands;
use super::spec::{Reduction, Spec};
use crate::emulator::{Buffer, Launch, Memory, Number, Rounding, UNWRITTEN, Writes};
use crate::isa::{Family, Feature};

/// The host puts the number of compute units where a config leaves it open. This is an MI300X's.
const COMPUTE_UNITS: i32 = 304;
/// The host's records lie in a workspace that goes on after them.
const RECORD_SLACK: usize = 256;

/// The top bits of a universal header's first word say where the arguments are.
const IN_RECORDS: u32 = 1 << 30;
const IN_USER_ARGUMENTS: u32 = 2 << 30;

#[derive(Default)]
struct Bytes(Vec<u8>);

impl Bytes {
    fn word(&mut self, value: u64) {
        self.0.extend((value as u32).to_le_bytes());
    }

    fn pointer(&mut self, address: u64) {
        self.0.extend(address.to_le_bytes());
    }

    /// A number of 16 bits is written twice.
    fn scalar(&mut self, number: Number, value: f64) {
        let size = number.bits() as usize / 8;
        let bytes = number.encode(value, Rounding::Nearest).to_le_bytes();
        self.0
            .extend(bytes[..size].iter().cycle().take(size.max(4)));
    }

    fn pad(&mut self, count: usize) {
        self.0.resize(self.0.len() + count, 0);
    }
}

pub struct Host<'a> {
    pub spec: &'a Spec,
    pub case: &'a Case,
    pub family: Family,
}

impl Host<'_> {
    fn tiles(&self, size: Size) -> [u64; 3] {
        [
            size.m.div_ceil(self.spec.along(Axis::M).tile),
            size.n.div_ceil(self.spec.along(Axis::N).tile),
            size.batch,
        ]
    }

    fn grid_of(&self, size: Size) -> [u64; 3] {
        if self.spec.stream_k > 0 {
            return [self.case.count(Knob::StreamKGrid), 1, 1];
        }
        let [x, y, z] = self.tiles(size);
        [x, y * self.case.splits(), z]
    }

    fn groups_of(&self, size: Size) -> u64 {
        self.grid_of(size).into_iter().fold(1, u64::saturating_mul)
    }

    pub fn work_groups(&self) -> u64 {
        self.case
            .sizes
            .iter()
            .map(|&size| self.groups_of(size))
            .fold(0, u64::saturating_add)
    }

    fn is_grouped(&self) -> bool {
        self.spec.is_grouped || self.case.sizes.len() > 1
    }

    /// The number of work-groups must fit 32 bits.
    pub fn launch(&self, gemms: &[Operands], memory: &mut Memory) -> Launch {
        // On gfx12 the host leaves the grid as it is.
        let is_flat = self.is_grouped()
            || (self.spec.version >= 1 && !self.family.has(Feature::ArchitectedSgprs));
        let grid = if is_flat {
            [self.work_groups(), 1, 1]
        } else {
            self.grid_of(gemms[0].size)
        };
        let mut bytes = Bytes::default();
        if self.is_grouped() {
            self.write_group_header(&mut bytes, gemms, memory);
        } else {
            if self.spec.is_universal {
                bytes.word(1);
                self.write_internal_words(&mut bytes);
            }
            self.write_fields(&mut bytes, &gemms[0]);
        }
        let mut launch = Launch::new(
            grid.map(|side| side as u32),
            [self.spec.threads, 1, 1],
            bytes.0,
        );
        launch.preloads = self.case.is_on(Knob::Preload);
        launch
    }

    fn write_internal_words(&self, bytes: &mut Bytes) {
        let Self { spec, case, .. } = self;
        let mapping = case.knobs[Knob::WorkGroupMapping] as i32;
        let mut first = case.splits();
        let mut second = 0;
        match spec.version {
            _ if !spec.takes_mapping => {}
            0 => first = first.min(255) | u64::from(mapping.min(255) as u8) << 8,
            1 => second = mapping,
            _ => {
                let dies = case.knobs[Knob::WorkGroupMappingXCC] as i32;
                let mut group = case.knobs[Knob::WorkGroupMappingXCCGroup] as i32;
                if dies > 1 && group == -1 {
                    group = COMPUTE_UNITS;
                }
                second = group << 22 | dies << 16 | mapping & 0xffff;
            }
        }
        if spec.version >= 2 {
            first |= case.count(Knob::GlobalSplitUCoalesced) << 15
                | case.count(Knob::GlobalSplitUWorkGroupMappingRoundRobin) << 14;
        }
        if spec.takes_stagger && case.is_on(Knob::StaggerU) {
            let bytes_per_trip = spec.along(Axis::K).tile * u64::from(spec.multiplied_bits / 8);
            let shift = case
                .count(Knob::StaggerUStride)
                .div_ceil(bytes_per_trip)
                .next_power_of_two()
                .ilog2();
            first |= case.count(Knob::StaggerU) << 16
                | u64::from(shift) << 24
                | case.count(Knob::StaggerUMapping) << 29;
        }
        bytes.word(first);
        if spec.version >= 1 {
            bytes.word(second as u64);
            bytes.word(self.work_groups());
        }
    }

    fn write_group_header(&self, bytes: &mut Bytes, gemms: &[Operands], memory: &mut Memory) {
        let mut records = Bytes::default();
        let mut first_group = 0;
        for gemm in gemms {
            records.word(first_group);
            first_group += self.groups_of(gemm.size);
        }
        let mut user = Bytes::default();
        for gemm in gemms {
            self.write_fields(&mut records, gemm);
            self.write_user_arguments(&mut user, gemm);
        }
        records.0.extend([UNWRITTEN; RECORD_SLACK]);
        let records = memory.add(Buffer::new(
            "the host's records",
            records.0,
            Writes::Nowhere,
        ));
        let has_user_arguments = self.case.is_on(Knob::UserArgs);
        let mut user_address = 0;
        if has_user_arguments {
            user_address = memory.add(Buffer::new("the user's arguments", user.0, Writes::Nowhere));
        }
        let count = gemms.len() as u32;
        if self.spec.is_universal {
            bytes.word(
                (count
                    | if has_user_arguments {
                        IN_USER_ARGUMENTS
                    } else {
                        IN_RECORDS
                    })
                .into(),
            );
            self.write_internal_words(bytes);
            bytes.pointer(if has_user_arguments {
                user_address
            } else {
                records
            });
        } else {
            bytes.word(count.into());
            bytes.pointer(user_address);
            bytes.pointer(records);
            bytes.word(self.work_groups());
            self.write_internal_words(bytes);
        }
        bytes.pointer(gemms[0].synchronizer);
        bytes.pointer(gemms[0].workspace);
    }

    /// This is the host's `DeviceUserArguments`.
    fn write_user_arguments(&self, bytes: &mut Bytes, gemm: &Operands) {
        const MATRICES: [Role; 4] = [Role::D, Role::C, Role::A, Role::B];
        for field in [Field::M, Field::N, Field::Batch, Field::K] {
            self.write_field(bytes, field, gemm);
        }
        for role in MATRICES {
            // A kernel with a synchronizer finds the workspace in the header, and needs D itself.
            if gemm.slices.is_some() {
                self.write_field(bytes, Field::Address(role), gemm);
            } else {
                bytes.pointer(gemm.address(role));
            }
        }
        for role in MATRICES {
            self.write_field(bytes, Field::ColumnStride(role), gemm);
            self.write_field(bytes, Field::BatchStride(role), gemm);
        }
        for field in [Field::Alpha, Field::Beta] {
            let end = bytes.0.len() + 16;
            self.write_field(bytes, field, gemm);
            bytes.0.resize(end, 0);
        }
        for role in [
            Role::ScaleA,
            Role::ScaleB,
            Role::ScaleC,
            Role::ScaleD,
            Role::AlphaVector,
            Role::Bias,
        ] {
            bytes.pointer(gemm.address(role));
        }
        self.write_field(bytes, Field::BiasType, gemm);
        // A reserved word follows, and then E with its strides.
        bytes.pad(4 + 8 + 8);
        for field in [
            Field::ActivationParameter(0),
            Field::ActivationParameter(1),
            Field::ActivationType,
        ] {
            self.write_field(bytes, field, gemm);
        }
    }

    fn write_fields(&self, bytes: &mut Bytes, gemm: &Operands) {
        for &field in &self.spec.fields {
            self.write_field(bytes, field, gemm);
        }
    }

    fn write_field(&self, bytes: &mut Bytes, field: Field, gemm: &Operands) {
        let Self { spec, case, .. } = self;
        // Where the sums go to slices, those stand in for both D and C.
        let layout_of = |role| match role {
            Role::D | Role::C if gemm.slices.is_some() => gemm.slices.as_ref(),
            _ => gemm.tensor(role),
        };
        let is_synchronized = spec.reduction == Reduction::Synchronizer && case.splits() > 1;
        match field {
            Field::M => bytes.word(gemm.size.m),
            Field::N => bytes.word(gemm.size.n),
            Field::Batch => bytes.word(gemm.size.batch),
            Field::K => bytes.word(gemm.size.k),
            Field::Address(Role::D | Role::C) if gemm.slices.is_some() => {
                bytes.pointer(gemm.workspace)
            }
            Field::Address(Role::D) if is_synchronized => bytes.pointer(gemm.workspace),
            Field::Address(role) => bytes.pointer(gemm.address(role)),
            Field::ColumnStride(role) => {
                bytes.word(layout_of(role).map_or(0, |tensor| tensor.column_stride))
            }
            Field::BatchStride(Role::Bias) if !case.is_on(Knob::BiasPerBatch) => bytes.word(0),
            Field::BatchStride(role) => {
                bytes.word(layout_of(role).map_or(0, |tensor| tensor.batch_stride))
            }
            Field::Workspace => bytes.pointer(gemm.workspace),
            Field::Synchronizer => bytes.pointer(gemm.synchronizer),
            Field::FinalD => bytes.pointer(gemm.address(Role::D)),
            Field::Alpha => bytes.scalar(spec.compute, case.knobs[Knob::Alpha]),
            Field::Beta => bytes.scalar(spec.compute, case.knobs[Knob::Beta]),
            Field::LateHeader => self.write_internal_words(bytes),
            Field::BiasType => bytes.word(case.count(Knob::Bias)),
            Field::FactorDim => bytes.word(case.count(Knob::FactorDim)),
            Field::ActivationParameter(index) => {
                bytes.scalar(spec.compute, case.activation().parameters()[index])
            }
            Field::ActivationType => bytes.word(case.count(Knob::Activation)),
            Field::Zero => bytes.word(0),
            Field::Share(share) => bytes.word(self.share(share, gemm.size)),
        }
    }

    fn share(&self, share: Share, size: Size) -> u64 {
        let [along_m, along_n, batches] = self.tiles(size);
        let tiles = along_m * along_n * batches;
        let trips = size.k.div_ceil(self.spec.along(Axis::K).tile);
        let grid = self.case.count(Knob::StreamKGrid);
        // Between one and two tiles for each work-group are shared out by trips, and the rest
        // whole.
        let shared_tiles = match tiles % grid {
            0 => grid,
            _ if tiles < grid => tiles,
            rest => grid + rest,
        };
        let divide_by = |divisor| {
            magic_division(match divisor {
                Divisor::TilesAlongM => along_m,
                Divisor::TilesPerBatch => along_m * along_n,
                Divisor::TripsPerTile => trips,
            })
        };
        match share {
            Share::Multiplier(divisor) => divide_by(divisor).multiplier,
            Share::Shift(divisor) => divide_by(divisor).shift,
            Share::TripsPerTile => trips,
            Share::TotalTrips => tiles * trips,
            Share::TripsPerGroup if self.spec.stream_k == 1 => (tiles * trips).div_ceil(grid),
            Share::TripsPerGroup => shared_tiles * trips / grid,
            Share::Grid => grid,
            Share::SharedTiles => shared_tiles,
            Share::ExtraTrips => shared_tiles * trips % grid,
        }
    }
}

/// A kernel divides by taking the high word of a product, and shifting it.
struct Magic {
    multiplier: u64,
    /// Bit 31 says that the multiplier has a 33rd bit.
    shift: u64,
}

/// Finds the least shift for which a multiplier divides every word rightly, as Hacker's Delight
/// shows in its chapter 10.
fn magic_division(divisor: u64) -> Magic {
    let divisor = u128::from(divisor);
    let words = 1_u128 << 32;
    let hardest_dividend = words - words % divisor - 1;
    let mut shift = 0;
    loop {
        let power = words << shift;
        let multiplier = power.div_ceil(divisor);
        if power > hardest_dividend * (multiplier * divisor - power) {
            return Magic {
                multiplier: (multiplier % words) as u64,
                shift: shift | ((multiplier / words) as u64) << 31,
            };
        }
        shift += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::magic_division;

    #[test]
    fn a_multiplier_and_a_shift_divide_as_the_host_does() {
        for divisor in (1..200).chain([1000, 65537, 1 << 20]) {
            let magic = magic_division(divisor);
            for dividend in [
                0,
                1,
                divisor - 1,
                divisor,
                7 * divisor + 3,
                0x7fff_ffff,
                0xffff_ffff,
            ] {
                let high = ((dividend * magic.multiplier) >> 32) + dividend * (magic.shift >> 31);
                assert_eq!(
                    high >> (magic.shift & 63),
                    dividend / divisor,
                    "{dividend} / {divisor}"
                );
            }
        }
    }
}

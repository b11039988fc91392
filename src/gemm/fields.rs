//! The arguments that the host writes for one GEMM, after or around its header.

use crate::tensile::{is_header_name, plain_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    D,
    C,
    A,
    B,
    ScaleA,
    ScaleB,
    ScaleC,
    ScaleD,
    AlphaVector,
    Bias,
}

/// The figures by which a Stream-K kernel shares out its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    /// A divisor comes as a multiplier and a shift.
    Multiplier(Divisor),
    Shift(Divisor),
    TripsPerTile,
    TotalTrips,
    TripsPerGroup,
    Grid,
    SharedTiles,
    ExtraTrips,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divisor {
    TilesAlongM,
    TilesPerBatch,
    TripsPerTile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    M,
    N,
    Batch,
    K,
    Address(Role),
    ColumnStride(Role),
    BatchStride(Role),
    Workspace,
    Synchronizer,
    Alpha,
    Beta,
    /// A kernel without universal arguments gets the rest of the header here.
    LateHeader,
    BiasType,
    FactorDim,
    ActivationParameter(usize),
    ActivationType,
    /// This is the real D, where the first pointer leads to the workspace.
    FinalD,
    Zero,
    Share(Share),
}

/// The names are the generator's, in the order of the host before version 3.
const FIELDS: [(&str, Field); 48] = [
    ("SizesFree0", Field::M),
    ("SizesFree1", Field::N),
    ("SizesFree2", Field::Batch),
    ("SizesSum0", Field::K),
    ("D", Field::Address(Role::D)),
    ("C", Field::Address(Role::C)),
    ("A", Field::Address(Role::A)),
    ("B", Field::Address(Role::B)),
    ("AddressWS", Field::Workspace),
    ("AddressFlags", Field::Synchronizer),
    ("strideD0", Field::ColumnStride(Role::D)),
    ("strideD1", Field::BatchStride(Role::D)),
    ("strideC0", Field::ColumnStride(Role::C)),
    ("strideC1", Field::BatchStride(Role::C)),
    ("strideA0", Field::ColumnStride(Role::A)),
    ("strideA1", Field::BatchStride(Role::A)),
    ("strideB0", Field::ColumnStride(Role::B)),
    ("strideB1", Field::BatchStride(Role::B)),
    ("alpha", Field::Alpha),
    ("beta", Field::Beta),
    ("internalArgs", Field::LateHeader),
    ("AddressScaleA", Field::Address(Role::ScaleA)),
    ("AddressScaleB", Field::Address(Role::ScaleB)),
    ("AddressScaleC", Field::Address(Role::ScaleC)),
    ("AddressScaleD", Field::Address(Role::ScaleD)),
    ("AddressScaleAlphaVec", Field::Address(Role::AlphaVector)),
    ("bias", Field::Address(Role::Bias)),
    ("biasType", Field::BiasType),
    ("StrideBias", Field::BatchStride(Role::Bias)),
    ("factorDim", Field::FactorDim),
    ("activationAlpha", Field::ActivationParameter(0)),
    ("activationBeta", Field::ActivationParameter(1)),
    ("activationType", Field::ActivationType),
    ("dstD", Field::FinalD),
    ("Synchronizer", Field::Synchronizer),
    ("GSUSync", Field::Zero),
    (
        "MagicNumberProblemNumGroupTiles0",
        Field::Share(Share::Multiplier(Divisor::TilesAlongM)),
    ),
    (
        "MagicShiftProblemNumGroupTiles0",
        Field::Share(Share::Shift(Divisor::TilesAlongM)),
    ),
    ("ItersPerTile", Field::Share(Share::TripsPerTile)),
    (
        "MagicNumberItersPerTile",
        Field::Share(Share::Multiplier(Divisor::TripsPerTile)),
    ),
    (
        "MagicShiftItersPerTile",
        Field::Share(Share::Shift(Divisor::TripsPerTile)),
    ),
    (
        "MagicNumProblemNumGroupTiles0By1",
        Field::Share(Share::Multiplier(Divisor::TilesPerBatch)),
    ),
    (
        "MagicShiftProblemNumGroupTiles0By1",
        Field::Share(Share::Shift(Divisor::TilesPerBatch)),
    ),
    ("TotalIters", Field::Share(Share::TotalTrips)),
    ("SKItersPerWG", Field::Share(Share::TripsPerGroup)),
    ("skGrid", Field::Share(Share::Grid)),
    ("skTiles", Field::Share(Share::SharedTiles)),
    ("skExtraIters", Field::Share(Share::ExtraTrips)),
];

fn position_of(name: &str) -> Option<usize> {
    FIELDS
        .iter()
        .position(|(known, _)| plain_name(known) == plain_name(name))
}

pub fn names_a_size(name: &str) -> bool {
    position_of(name) == Some(0)
}

/// Gives the fields that have these names, in the host's order. The error is a name that is not
/// known.
pub fn in_host_order(
    names: &[String],
    version: u32,
    has_late_header: bool,
) -> Result<Vec<Field>, &str> {
    let mut positions = Vec::new();
    for name in names.iter().filter(|name| !is_header_name(name)) {
        positions.push(position_of(name).ok_or(name.as_str())?);
    }
    let is_share = |position: &usize| matches!(FIELDS[*position].1, Field::Share(_));
    let declared_share = positions.iter().position(is_share);
    if has_late_header {
        positions.extend(position_of("internalArgs"));
    }
    // Hosts differ in where they put the shares, and in their order for version 3. There the
    // kernel's own order has to stand.
    if version < 3 {
        let mut shares = positions.clone();
        shares.retain(is_share);
        positions.retain(|position| !is_share(position));
        positions.sort_unstable();
        let place = declared_share.unwrap_or(0).min(positions.len());
        positions.splice(place..place, shares);
    }
    Ok(positions
        .into_iter()
        .map(|position| FIELDS[position].1)
        .collect())
}

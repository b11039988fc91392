//! The keys from which Tensile derives the tile and the work-group.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use super::{Clues, Draft, Section::Top};
use crate::gemm::name;
use crate::tensile::{MATRIX_INSTRUCTION, MatrixInstruction, Shape, Tiling};

/// This is far above any real side of a tile, and keeps the search for its parts short.
const MAX_LENGTH: i64 = 4096;
const MAX_THREADS: i64 = 1024;
const ONE_OF_SEVERAL: &str = "other splits give the same tile and threads, and the same launch";

/// The tile's lengths along M, N and K.
pub fn lengths(clues: &Clues<'_, '_>) -> Option<[i64; 3]> {
    let of_symbols = || {
        Some([
            clues.symbol("MT0")?,
            clues.symbol("MT1")?,
            clues.symbol("DepthU")?,
        ])
    };
    let of_name = || Some(name::tile(clues.name())?.map(|length| length as i64));
    let lengths = of_symbols().or_else(of_name)?;
    lengths
        .iter()
        .all(|length| (1..=MAX_LENGTH).contains(length))
        .then_some(lengths)
}

/// What the parts of a work-group must multiply to.
struct Totals {
    tile: [i64; 2],
    threads: i64,
    lanes: i64,
    /// The generator's comment says how many threads lie along M and along N.
    sub_group: Option<Vec<i64>>,
}

pub fn offer(draft: &mut Draft<'_>, clues: &Clues<'_, '_>) {
    let lanes = i64::from(clues.code.descriptor.wave_size());
    draft.offer(Top, "WavefrontSize", lanes);
    let threads = clues
        .code
        .metadata
        .map_or(0, |metadata| metadata.max_threads);
    let Some([rows, columns, depth]) = lengths(clues) else {
        if draft.get(Top, "DepthU").is_none() {
            draft.leave_open(
                "the tile; state DepthU, WorkGroup, and ThreadTile or MatrixInstruction, and \
                 run adopt -i on it for the sizes that it takes",
            );
        }
        return;
    };
    draft.offer(Top, "DepthU", depth);
    let totals = Totals {
        tile: [rows, columns],
        threads: threads.min(MAX_THREADS as u64) as i64,
        lanes,
        sub_group: clues.comment("SubGroup"),
    };
    let is_told = match clues.product() {
        Some((shape, _)) => offer_matrix(draft, clues, &totals, shape),
        None => offer_thread_tile(draft, &totals),
    };
    if is_told.is_none() {
        draft.leave_open(&format!(
            "how {threads} threads share a tile of {rows}x{columns}"
        ));
    }
}

fn divisors(number: i64) -> impl Iterator<Item = i64> {
    (1..=number).filter(move |divisor| number % divisor == 0)
}

/// Gives each way to lay `units` out over M and N. What is left over splits K. The likeliest is
/// first: no split, and a square.
fn layouts(units: i64) -> Vec<[i64; 3]> {
    let mut layouts = Vec::new();
    for along_m in divisors(units) {
        for along_n in divisors(units / along_m) {
            layouts.push([along_m, along_n, units / along_m / along_n]);
        }
    }
    layouts.sort_by_key(|&[along_m, along_n, split]| (split, along_m + along_n, along_n));
    layouts
}

impl Totals {
    fn quotients(&self, parts: [i64; 2]) -> Option<[i64; 2]> {
        let divides = [0, 1]
            .iter()
            .all(|&side| self.tile[side] % parts[side] == 0);
        divides.then(|| [0, 1].map(|side| self.tile[side] / parts[side]))
    }

    fn allows_sub_group(&self, threads: [i64; 2]) -> bool {
        self.sub_group
            .as_ref()
            .is_none_or(|stated| *stated == threads)
    }
}

fn offer_work_group(draft: &mut Draft<'_>, sides: [i64; 3], choices: usize) {
    if choices == 1 {
        draft.offer(Top, "WorkGroup", json!(sides));
    } else {
        draft.assume(Top, "WorkGroup", json!(sides), ONE_OF_SEVERAL);
    }
}

fn offer_thread_tile(draft: &mut Draft<'_>, totals: &Totals) -> Option<()> {
    let mut fitting = Vec::new();
    for sides @ [along_m, along_n, _] in layouts(totals.threads) {
        if let Some(thread_tile) = totals.quotients([along_m, along_n])
            && totals.allows_sub_group([along_m, along_n])
        {
            fitting.push((sides, thread_tile));
        }
    }
    let &(sides, thread_tile) = fitting.first()?;
    offer_work_group(draft, sides, fitting.len());
    draft.offer(Top, "ThreadTile", json!(thread_tile));
    Some(())
}

/// Gives each tiling that fits, with the number of parts into which it splits K.
fn tilings(clues: &Clues<'_, '_>, totals: &Totals, [m, n, _, blocks]: Shape) -> Vec<(Tiling, i64)> {
    static WAVE_TILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"_MIWT(\d+)_(\d+)").expect("it is valid"));

    let named = WAVE_TILE
        .captures(clues.name())
        .map(|found| found.extract::<2>().1);
    let mut fitting = Vec::new();
    for [waves_m, waves_n, split] in layouts(totals.threads / totals.lanes) {
        for blocks_m in divisors(blocks) {
            let blocks_n = blocks / blocks_m;
            let parts = [m * blocks_m * waves_m, n * blocks_n * waves_n];
            let Some(wave_tile) = totals.quotients(parts) else {
                continue;
            };
            // A lane holds four rows of a 4x4 result, so its threads are counted by blocks.
            let threads = if m == 4 {
                [waves_m * blocks_m, parts[1]]
            } else {
                [waves_m * totals.lanes / n, waves_n * n]
            };
            if totals.allows_sub_group(threads)
                && named.is_none_or(|named| named == wave_tile.map(|side| side.to_string()))
            {
                let tiling = Tiling {
                    blocks: [blocks_m, blocks_n],
                    wave_tile,
                    wave_group: [waves_m, waves_n],
                };
                fitting.push((tiling, split));
            }
        }
    }
    fitting
}

fn offer_matrix(
    draft: &mut Draft<'_>,
    clues: &Clues<'_, '_>,
    totals: &Totals,
    shape: Shape,
) -> Option<()> {
    if draft.get(Top, MATRIX_INSTRUCTION).is_some() {
        return Some(());
    }
    let fitting = tilings(clues, totals, shape);
    let &(tiling, split) = fitting.first()?;
    let along_m = shape[0] * tiling.blocks[0] * tiling.wave_group[0];
    let sides = [along_m, totals.threads / split / along_m, split];
    offer_work_group(draft, sides, fitting.len());

    // Tensile of 2024 knows only the long form, and none of the keys that it expands to.
    if !draft.table.parameters.contains_key("MIWaveTile") {
        let long_form = [
            &shape[..],
            &tiling.blocks[..1],
            &tiling.wave_tile,
            &tiling.wave_group,
        ];
        draft.offer(Top, MATRIX_INSTRUCTION, long_form.concat());
        return Some(());
    }
    draft.offer(Top, MATRIX_INSTRUCTION, json!(shape));
    let instruction = MatrixInstruction {
        shape,
        long_form: None,
        tiling: Some(tiling),
    };
    let lanes = Some(totals.lanes as u32);
    for (key, value) in
        instruction.derived_keys(&draft.as_node()?, draft.table, Some(draft.target), lanes)
    {
        draft.offer(Top, key, value);
    }
    Some(())
}

//! How A or B gets from memory into LDS, where each of its rows has its elements of K side by side.

use super::{CHUNK, MATRIX_SIDE, STRIP, WAVES_A_SIDE, registers};

/// A thread loads this many elements with one instruction.
const VECTOR: u64 = 8;

pub struct Input {
    pub letter: char,
    /// This is Tensile's letter for the index along its side of the tile.
    index: char,
    /// This is the number of that side.
    side: u8,
    pub length: u64,
    depth: u64,
    is_contiguous_along_k: bool,
}

/// What one load of all threads covers, counted from the tile's corner.
struct Piece {
    row: u64,
    k: u64,
}

impl Input {
    pub fn a(length: u64, depth: u64, is_contiguous_along_k: bool) -> Self {
        Self {
            letter: 'A',
            index: 'I',
            side: 0,
            length,
            depth,
            is_contiguous_along_k,
        }
    }

    pub fn b(length: u64, depth: u64, is_contiguous_along_k: bool) -> Self {
        Self {
            letter: 'B',
            index: 'J',
            side: 1,
            ..Self::a(length, depth, is_contiguous_along_k)
        }
    }

    /// A wave has this many results of a matrix instruction along this side.
    pub fn tiles(&self) -> u64 {
        self.length / WAVES_A_SIDE / MATRIX_SIDE
    }

    /// A vector along the side must not cross the matrix's edge.
    pub fn multiple(&self) -> u64 {
        if self.is_contiguous_along_k {
            1
        } else {
            VECTOR
        }
    }

    pub fn loads(&self) -> u64 {
        (self.length / STRIP) * (self.depth / CHUNK)
    }

    fn piece(&self, load: u64) -> Piece {
        let chunks = self.depth / CHUNK;
        Piece {
            row: load / chunks * STRIP,
            k: load % chunks * CHUNK,
        }
    }

    fn address(&self, load: u64) -> String {
        registers(&format!("Global{}", self.letter), load, 1)
    }

    fn loaded(&self, offset: u64, count: u64) -> String {
        registers(&format!("G2L{}", self.letter), offset, count)
    }

    pub fn addresses(&self) -> Vec<String> {
        let Self {
            letter,
            index,
            side,
            ..
        } = self;
        let stride = format!("s[sgprStrides{letter}]");
        let write = format!("v[vgprLocalWrite{letter}]");
        let mut lines = vec![format!(
            "\n/* Where this thread loads {letter}, and writes it to LDS */"
        )];
        if self.is_contiguous_along_k {
            lines.extend([
                "  v_lshrrev_b32 v[vgprTmp], 2, v[vgprSerial] // row".to_owned(),
                "  v_and_b32 v[vgprTmp+1], 3, v[vgprSerial]".to_owned(),
                "  v_lshlrev_b32 v[vgprTmp+1], 3, v[vgprTmp+1] // first of 8 elements of K"
                    .to_owned(),
                format!("  s_mov_b32 s[sgprStep{letter}], DepthU*2"),
            ]);
        } else {
            lines.extend([
                "  v_and_b32 v[vgprTmp], 7, v[vgprSerial]".to_owned(),
                "  v_lshlrev_b32 v[vgprTmp], 3, v[vgprTmp] // first of 8 rows".to_owned(),
                "  v_lshrrev_b32 v[vgprTmp+1], 3, v[vgprSerial] // element of K".to_owned(),
                format!("  s_mul_i32 s[sgprStep{letter}], {stride}, DepthU*2"),
            ]);
        }
        lines.extend([
            format!("  v_mul_u32_u24 {write}, LdsRow, v[vgprTmp]"),
            format!("  v_lshl_add_u32 {write}, v[vgprTmp+1], 1, {write}"),
            format!("  v_add_u32 v[vgprTmp], s[sgprWorkGroup{side}], v[vgprTmp]"),
            format!(
                "  s_sub_u32 s[sgprLast{index}], s[sgprSize{index}], {} // rows past the edge repeat the last",
                self.multiple()
            ),
        ]);
        for load in 0..self.loads() {
            let Piece { row, k } = self.piece(load);
            let address = self.address(load);
            let strided = if self.is_contiguous_along_k {
                &address
            } else {
                "v[vgprOut]"
            };
            lines.extend([
                format!("  v_add_u32 {address}, {row}, v[vgprTmp]"),
                format!("  v_min_u32 {address}, s[sgprLast{index}], {address}"),
                format!("  v_add_u32 v[vgprOut], {k}, v[vgprTmp+1]"),
                format!("  v_mul_lo_u32 {strided}, {stride}, {strided}"),
                format!("  v_add_lshl_u32 {address}, {address}, v[vgprOut], 1"),
            ]);
        }
        lines
    }

    pub fn global_loads(&self) -> Vec<String> {
        let base = format!("s[sgprAddress{0}:sgprAddress{0}+1]", self.letter);
        let mut lines = Vec::new();
        for load in 0..self.loads() {
            let data = self.loaded(4 * load, 4);
            lines.push(format!(
                "  global_load_dwordx4 {data}, {}, {base}",
                self.address(load)
            ));
        }
        lines
    }

    /// `later_loads` were issued after all of this input's.
    pub fn lds_writes(&self, later_loads: u64) -> Vec<String> {
        let letter = self.letter;
        let mut lines = Vec::new();
        for load in 0..self.loads() {
            let Piece { row, k } = self.piece(load);
            let write = |mnemonic: &str, data: String, row: u64| {
                let offset = format!("LdsOffset{letter}+{row}*LdsRow+{}", 2 * k);
                format!("  {mnemonic} v[vgprLocalWrite{letter}], {data} offset:{offset}")
            };
            lines.push(format!(
                "  s_waitcnt vmcnt({})",
                later_loads + self.loads() - 1 - load
            ));
            if self.is_contiguous_along_k {
                lines.push(write("ds_write_b128", self.loaded(4 * load, 4), row));
                continue;
            }
            for element in 0..VECTOR {
                let mnemonic = ["ds_write_b16", "ds_write_b16_d16_hi"][element as usize % 2];
                lines.push(write(
                    mnemonic,
                    self.loaded(4 * load + element / 2, 1),
                    row + element,
                ));
            }
        }
        lines
    }
}

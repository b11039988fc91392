//! Words that try every opcode, so that the disassembler names a target's instructions.

/// An instruction format, and where its first word has the opcode.
struct Format {
    /// These bits tell the format from the others.
    mark: u32,
    lowest_bit: u32,
    width: u32,
}

const fn format(mark: u32, lowest_bit: u32, width: u32) -> Format {
    Format {
        mark,
        lowest_bit,
        width,
    }
}

/// These are the formats of gfx9 to gfx12.
const FORMATS: [Format; 18] = [
    format(0x0000_0000, 25, 6),  // VOP2
    format(0x7C00_0000, 17, 8),  // VOPC
    format(0x7E00_0000, 9, 8),   // VOP1
    format(0x8000_0000, 23, 7),  // SOP2, SOPK
    format(0xBE80_0000, 8, 8),   // SOP1
    format(0xBF00_0000, 16, 8),  // SOPC, SOPP
    format(0xC000_0000, 18, 12), // most of the long formats
    format(0xC400_0000, 14, 8),  // VBUFFER
    format(0xC800_0000, 17, 9),  // VOPD
    format(0xCC00_0000, 16, 10), // VOP3P, VINTERP
    format(0xD000_0000, 16, 11), // VOP3
    format(0xD000_0000, 14, 8),  // VIMAGE
    format(0xD800_0000, 17, 8),  // DS
    format(0xDC00_0000, 14, 11), // FLAT
    format(0xE400_0000, 14, 8),  // VSAMPLE
    format(0xE800_0000, 15, 4),  // MTBUF
    format(0xEC00_0000, 14, 12), // VFLAT
    format(0xF400_0000, 13, 8),  // SMEM
];

/// These fill the operands of the first and the second word.
const OPERANDS: [[u32; 2]; 5] = [
    [0, 0],
    // These two have no scalar address, in either of its places.
    [0, 0x007C_0000],
    [0x7C, 0],
    [0, THREE_VGPRS],
    // This adds the high halves that matrix instructions select.
    [0x4000, 0x1800_0000 | THREE_VGPRS],
];

const THREE_VGPRS: u32 = 0x0402_0100;

pub const PROBE_SIZE: usize = 16;

/// Returns machine code with one try in each [`PROBE_SIZE`] bytes.
pub fn opcode_probes() -> Vec<u8> {
    let mut words = Vec::new();
    for format in FORMATS {
        for opcode in 0..1 << format.width {
            let word = format.mark | (opcode << format.lowest_bit);
            for [first, second] in OPERANDS {
                words.extend([word | first, second | safe_sources(word), 0, 0]);
            }
        }
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// LLVM 22 crashes on an SGPR where 32 registers are wanted, so gfx9's matrix and VOP3 words get
/// VGPRs.
fn safe_sources(word: u32) -> u32 {
    match word >> 22 {
        0x34F => THREE_VGPRS,
        0x349 => 0x100,
        _ => 0,
    }
}

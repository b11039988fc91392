//! Words that try every opcode, so that the disassembler names a target's instructions.

/// The bits that mark a format, and the place and width of its opcode, on gfx9 to gfx12.
const FORMATS: [(u32, u32, u32); 18] = [
    (0x0000_0000, 25, 6),  // VOP2
    (0x7C00_0000, 17, 8),  // VOPC
    (0x7E00_0000, 9, 8),   // VOP1
    (0x8000_0000, 23, 7),  // SOP2, SOPK
    (0xBE80_0000, 8, 8),   // SOP1
    (0xBF00_0000, 16, 8),  // SOPC, SOPP
    (0xC000_0000, 18, 12), // most of the long formats
    (0xC400_0000, 14, 8),  // VBUFFER
    (0xC800_0000, 17, 9),  // VOPD
    (0xCC00_0000, 16, 10), // VOP3P, VINTERP
    (0xD000_0000, 16, 11), // VOP3
    (0xD000_0000, 14, 8),  // VIMAGE
    (0xD800_0000, 17, 8),  // DS
    (0xDC00_0000, 14, 11), // FLAT
    (0xE400_0000, 14, 8),  // VSAMPLE
    (0xE800_0000, 15, 4),  // MTBUF
    (0xEC00_0000, 14, 12), // VFLAT
    (0xF400_0000, 13, 8),  // SMEM
];

/// Operands for the first and the second word: zeros, no scalar address in either place, and three VGPRs,
/// without and with the high halves that matrix instructions select.
const OPERANDS: [(u32, u32); 5] = [
    (0, 0),
    (0, 0x007C_0000),
    (0x7C, 0),
    (0, 0x0402_0100),
    (0x4000, 0x1C02_0100),
];

pub const PROBE_SIZE: usize = 16;

/// One try in each [`PROBE_SIZE`] bytes.
pub fn opcode_probes() -> Vec<u8> {
    let opcodes = FORMATS
        .into_iter()
        .flat_map(|(mark, place, width)| (0..1 << width).map(move |opcode| mark | opcode << place));
    // LLVM 22 crashes on an SGPR where 32 registers are wanted, so gfx9's VOP3 and matrix words get VGPRs.
    let sources = |word: u32| match word >> 22 {
        0x34F => 0x0402_0100,
        0x349 => 0x100,
        _ => 0,
    };
    let words = opcodes
        .flat_map(|word| OPERANDS.map(|(low, second)| [word | low, second | sources(word), 0, 0]));
    words.flatten().flat_map(u32::to_le_bytes).collect()
}

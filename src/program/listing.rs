//! What a disassembler makes of a section. Real code has few distinct encodings, so each is decoded
//! and kept once.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

const WORD_BYTES: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    pub distinct: Vec<Listed>,
    /// These are indices into `distinct`, for the whole section in order.
    #[serde(skip)]
    pub sequence: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    /// A word that is no instruction has no text.
    pub text: String,
    pub size: u8,
}

impl Listing {
    /// An instruction has one of these sizes, in bytes.
    pub const SIZES: [usize; 5] = [4, 8, 12, 16, 20];

    /// Goes through `code` from its start. No instruction crosses one of the sorted `boundaries`,
    /// so data between routines does not put the rest out of step. `decode` gets an offset and the
    /// bytes from there on, and returns the text and the size of the instruction.
    pub fn sweep(
        code: &[u8],
        boundaries: &[u64],
        decode: impl FnMut(usize, &[u8]) -> Option<(String, usize)>,
    ) -> Self {
        let mut sweep = Sweep {
            listing: Self::default(),
            kinds: HashMap::default(),
            decode,
        };
        let mut start = 0;
        for &boundary in boundaries {
            let end = code.len().min(boundary as usize).max(start);
            sweep.add_all(&code[..end], start);
            start = end;
        }
        sweep.add_all(code, start);
        sweep.listing
    }
}

struct Sweep<'a, Decode> {
    listing: Listing,
    /// This maps each encoding that has been decoded to its index in the listing's `distinct`.
    kinds: HashMap<&'a [u8], u32>,
    decode: Decode,
}

impl<'a, Decode: FnMut(usize, &[u8]) -> Option<(String, usize)>> Sweep<'a, Decode> {
    fn add_all(&mut self, code: &'a [u8], mut offset: usize) {
        while offset < code.len() {
            let rest = &code[offset..];
            let kind = match self.known_kind(rest) {
                Some(kind) => kind,
                None => self.new_kind(offset, rest),
            };
            self.listing.sequence.push(kind);
            offset += usize::from(self.listing.distinct[kind as usize].size);
        }
    }

    fn known_kind(&self, rest: &[u8]) -> Option<u32> {
        for size in Listing::SIZES {
            if let Some(&kind) = self.kinds.get(rest.get(..size)?) {
                return Some(kind);
            }
        }
        None
    }

    fn new_kind(&mut self, offset: usize, rest: &'a [u8]) -> u32 {
        let kind = self.listing.distinct.len() as u32;
        let listed = match (self.decode)(offset, rest) {
            Some((text, size)) if (1..=rest.len()).contains(&size) => {
                self.kinds.insert(&rest[..size], kind);
                Listed {
                    text,
                    size: size as u8,
                }
            }
            // This word is not remembered, because it may start an instruction elsewhere.
            _ => Listed {
                text: String::new(),
                size: rest.len().min(WORD_BYTES) as u8,
            },
        };
        self.listing.distinct.push(listed);
        kind
    }
}

//! What a disassembler makes of a section. Two million real instructions have few distinct encodings.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// The text and size of each distinct encoding. A word that is no instruction has no text.
    pub distinct: Vec<(String, u8)>,
    /// Indices into `distinct`, for the whole section in order.
    #[serde(skip)]
    pub sequence: Vec<u32>,
}

impl Listing {
    /// The sizes that an instruction can have, in bytes.
    pub const SIZES: [usize; 5] = [4, 8, 12, 16, 20];

    /// Goes through `code` from its start. No instruction crosses one of the sorted `boundaries`, so data
    /// between routines does not put the rest out of step. `decode` gets an offset and the bytes from there on.
    pub fn sweep(
        code: &[u8],
        boundaries: &[u64],
        mut decode: impl FnMut(usize, &[u8]) -> Option<(String, usize)>,
    ) -> Self {
        let mut listing = Self::default();
        let mut known: HashMap<&[u8], u32> = HashMap::default();
        let mut at = 0;
        for end in boundaries
            .iter()
            .map(|&end| code.len().min(end as usize))
            .chain([code.len()])
        {
            while at < end {
                let rest = &code[at..end];
                let which = Self::SIZES
                    .iter()
                    .find_map(|&size| known.get(rest.get(..size)?).copied())
                    .unwrap_or_else(|| {
                        let which = listing.distinct.len() as u32;
                        let decoded =
                            decode(at, rest).filter(|&(_, size)| (1..=rest.len()).contains(&size));
                        // A word that is no instruction here may start one elsewhere.
                        known.extend(decoded.as_ref().map(|&(_, size)| (&rest[..size], which)));
                        let (text, size) = decoded.unwrap_or((String::new(), rest.len().min(4)));
                        listing.distinct.push((text, size as u8));
                        which
                    });
                listing.sequence.push(which);
                at += usize::from(listing.distinct[which as usize].1);
            }
        }
        listing
    }
}

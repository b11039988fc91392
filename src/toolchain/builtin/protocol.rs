//! What the parent and a worker say to each other. Each message is a frame behind its length.
//!
//! A request's head holds the limits and a [`Request`]. An answer's head says whether it succeeded.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::program::Listing;
use crate::store::frame;

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Request {
    /// Prints the version and the processors.
    Describe,
    /// The request's body is the source, and the answer's body is the object.
    Assemble(AssembleRequest),
    /// The request's body is the code, and the answer's body comes from [`encode_listing`].
    Disassemble(DisassembleRequest),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct AssembleRequest {
    /// Includes are looked up here. It is no `PathBuf`, since that must be UTF-8 in JSON.
    pub folder: OsString,
    /// What goes before an absolute name that is included.
    pub root: OsString,
    /// The further folders for includes, as the trace takes them.
    pub include_dirs: OsString,
    pub processor: String,
    pub features: String,
    pub code_object_version: u8,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct DisassembleRequest {
    pub processor: String,
    pub features: String,
    pub boundaries: Vec<u64>,
    /// Offsets of words that LLVM has crashed on. With this list, even an empty one, the worker
    /// prints each offset before it decodes there.
    pub crash_offsets: Option<Vec<usize>>,
}

/// The sequence goes into the frame's body, since it is too long for JSON.
pub(super) fn encode_listing(listing: &Listing) -> Vec<u8> {
    let indices = listing.sequence.iter();
    let sequence: Vec<u8> = indices.flat_map(|index| index.to_le_bytes()).collect();
    frame::encode(listing, &sequence)
}

pub(super) fn decode_listing(bytes: &[u8]) -> Option<Listing> {
    let (mut listing, sequence) = frame::decode::<Listing>(bytes)?;
    let (indices, _) = sequence.as_chunks();
    listing.sequence = indices.iter().copied().map(u32::from_le_bytes).collect();
    Some(listing)
}

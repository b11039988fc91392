//! A JSON head with a binary body, as the cache stores it and the workers exchange it.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn encode(head: &impl Serialize, body: &[u8]) -> Vec<u8> {
    let mut frame = serde_json::to_vec(head).expect("heads are plain data");
    // Compact JSON holds no newline.
    frame.push(b'\n');
    frame.extend_from_slice(body);
    frame
}

pub fn decode<Head: DeserializeOwned>(frame: &[u8]) -> Option<(Head, &[u8])> {
    let end = memchr::memchr(b'\n', frame)?;
    let head = serde_json::from_slice(&frame[..end]).ok()?;
    Some((head, &frame[end + 1..]))
}

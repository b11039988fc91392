//! A large msgpack document that is looked into where it lies. As a tree of values it would take
//! thirty times its size.

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use rmpv::Value;

use super::msgpack::{MAX_DEPTH, check_size, read_length};
use crate::text::Budget;

/// A list or map of fewer bytes is searched from its start, and needs no index.
const MIN_INDEXED_BYTES: usize = 2048;
const CUT_OFF: &str = "it ends inside a value";

pub struct Packed {
    bytes: Vec<u8>,
    /// For the offset of each large list or map, this says where each of its members starts.
    members: HashMap<usize, Vec<u32>>,
}

impl std::fmt::Debug for Packed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Packed").finish_non_exhaustive()
    }
}

#[derive(Clone, Copy)]
pub struct PackedValue<'a> {
    packed: &'a Packed,
    offset: usize,
}

/// What the first bytes of a value say.
struct Head {
    /// A map has two values for each of its members, and a list one. A scalar has none.
    values_per_member: usize,
    members: usize,
    /// This is where the first member starts, or where a scalar ends.
    end: usize,
}

impl Head {
    fn at(bytes: &[u8], offset: usize) -> Result<Self> {
        let mut rest = bytes.get(offset..).context(CUT_OFF)?;
        let marker = *rest.first().context(CUT_OFF)?;
        let values_per_member = match marker {
            0x90..=0x9f | 0xdc | 0xdd => 1,
            0x80..=0x8f | 0xde | 0xdf => 2,
            _ => 0,
        };
        let mut members = 0;
        if values_per_member > 0 {
            members = read_length(&mut rest)?;
        } else {
            rmpv::decode::read_value_ref(&mut rest)?;
        }
        Ok(Self {
            values_per_member,
            members,
            end: bytes.len() - rest.len(),
        })
    }
}

struct Indexer<'a> {
    bytes: &'a [u8],
    budget: &'a mut Budget,
    members: HashMap<usize, Vec<u32>>,
    /// These are the starts of the members so far, of all lists and maps that are still open.
    starts: Vec<u32>,
}

impl Indexer<'_> {
    /// Returns where the value ends.
    fn walk(&mut self, offset: usize, depth: usize) -> Result<usize> {
        ensure!(
            depth <= MAX_DEPTH,
            "it nests deeper than the limit of {MAX_DEPTH} levels"
        );
        let head = Head::at(self.bytes, offset)?;
        // A view of it may come to hold a row for each value.
        self.budget.take(head.members * size_of::<Value>())?;
        let first = self.starts.len();
        let mut end = head.end;
        for _ in 0..head.members {
            self.starts.push(u32::try_from(end)?);
            for _ in 0..head.values_per_member {
                end = self.walk(end, depth + 1)?;
            }
        }
        if head.members > 0 && end - offset >= MIN_INDEXED_BYTES {
            self.members.insert(offset, self.starts[first..].to_vec());
        }
        self.starts.truncate(first);
        Ok(end)
    }
}

impl Packed {
    pub fn of_file(bytes: &[u8], budget: &mut Budget) -> Result<Self> {
        check_size(bytes)?;
        Self::new(bytes.to_vec(), budget)
    }

    pub fn new(bytes: Vec<u8>, budget: &mut Budget) -> Result<Self> {
        budget.take(bytes.len())?;
        let mut indexer = Indexer {
            bytes: &bytes,
            budget,
            members: HashMap::default(),
            starts: Vec::new(),
        };
        indexer.walk(0, 0)?;
        let members = indexer.members;
        Ok(Self { bytes, members })
    }

    pub fn root(&self) -> PackedValue<'_> {
        PackedValue {
            packed: self,
            offset: 0,
        }
    }
}

impl<'a> PackedValue<'a> {
    fn head(self) -> Head {
        Head::at(&self.packed.bytes, self.offset).expect("every value was read for the index")
    }

    fn at(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// The value that follows this one.
    fn next(self) -> Self {
        let head = self.head();
        let mut next = self.at(head.end);
        let mut left = head.members;
        if let Some(&last) = self
            .packed
            .members
            .get(&self.offset)
            .and_then(|starts| starts.last())
        {
            next = self.at(last as usize);
            left = 1;
        }
        for _ in 0..left * head.values_per_member {
            next = next.next();
        }
        next
    }

    pub fn is_list(self) -> bool {
        self.head().values_per_member == 1
    }

    pub fn is_map(self) -> bool {
        self.head().values_per_member == 2
    }

    pub fn member_count(self) -> usize {
        self.head().members
    }

    /// A member of a map comes with its key.
    pub fn member(self, index: usize) -> Option<(Option<Self>, Self)> {
        let head = self.head();
        if index >= head.members {
            return None;
        }
        let first = match self.packed.members.get(&self.offset) {
            Some(starts) => self.at(starts[index] as usize),
            None => {
                let before = 0..index * head.values_per_member;
                before.fold(self.at(head.end), |value, _| value.next())
            }
        };
        if head.values_per_member == 2 {
            return Some((Some(first), first.next()));
        }
        Some((None, first))
    }

    pub fn get(self, wanted: &str) -> Option<Self> {
        if !self.is_map() {
            return None;
        }
        let mut key = self.at(self.head().end);
        for _ in 0..self.member_count() {
            let value = key.next();
            if key.as_str() == Some(wanted) {
                return Some(value);
            }
            key = value.next();
        }
        None
    }

    pub fn as_str(self) -> Option<&'a str> {
        if self.head().values_per_member > 0 {
            return None;
        }
        match rmpv::decode::read_value_ref(&mut &self.packed.bytes[self.offset..]) {
            Ok(rmpv::ValueRef::String(text)) => text.into_str(),
            _ => None,
        }
    }

    /// Whether this and all within it are at most `limit` values. It looks at no more than that.
    pub fn has_at_most(self, limit: usize) -> bool {
        self.room_after(limit).is_some()
    }

    fn room_after(self, room: usize) -> Option<usize> {
        let mut room = room.checked_sub(1)?;
        for index in 0..self.member_count() {
            let (key, value) = self.member(index)?;
            if let Some(key) = key.filter(|key| key.member_count() > 0) {
                room = key.room_after(room)?;
            }
            room = value.room_after(room)?;
        }
        Some(room)
    }

    /// This unpacks all of it, so ask [`Self::has_at_most`] first.
    pub fn unpacked(self) -> Value {
        rmpv::decode::read_value(&mut &self.packed.bytes[self.offset..]).unwrap_or(Value::Nil)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_member_is_the_one_that_rmpv_wrote_with_and_without_an_index() {
        for length in [0, 1, 15, 16, 3000] {
            let entry = |number: usize| {
                (
                    format!("k{number}").into(),
                    Value::Array(vec![number.into(); 3]),
                )
            };
            let map = Value::Map((0..length).map(entry).collect());
            let written = Value::Array(vec![map.clone(), "end".into()]);
            let mut bytes = Vec::new();
            rmpv::encode::write_value(&mut bytes, &written).unwrap();
            let packed = Packed::of_file(&bytes, &mut Budget::new(usize::MAX)).unwrap();
            assert_eq!(packed.root().member(1).unwrap().1.as_str(), Some("end"));
            let (_, own) = packed.root().member(0).unwrap();
            assert_eq!(own.unpacked(), map);
            for index in (0..length).step_by(7) {
                let (key, value) = own.member(index).unwrap();
                assert_eq!((key.unwrap().unpacked(), value.unpacked()), entry(index));
            }
            assert!(own.member(length).is_none());
            assert!(
                Packed::of_file(&bytes[..bytes.len() - 1], &mut Budget::new(usize::MAX)).is_err()
            );
        }
    }
}

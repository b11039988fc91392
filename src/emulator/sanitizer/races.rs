//! Finds races in LDS. Between two barriers, each wave marks the bytes that it uses. At the second,
//! a byte that one wave has changed and another has used is a race, in whatever order they ran.

use std::ops::Range;

use crate::emulator::finding::{AccessKind, Fault, Race, Site};
use crate::emulator::machine::Record;
use crate::emulator::registers::{LANES, lanes_of};

const USES: usize = 3;

#[derive(Clone)]
pub struct LdsAccess {
    pub site: Site,
    pub kind: AccessKind,
    pub addresses: [u32; LANES],
    /// These lanes are active, and lie within LDS.
    pub lanes: u64,
    pub size: u32,
    /// It was issued before the last barrier.
    pub was_pending: bool,
}

impl LdsAccess {
    fn bytes(&self, lane: usize) -> Range<u32> {
        self.addresses[lane]..self.addresses[lane] + self.size
    }

    fn lane_at(&self, address: u32) -> Option<usize> {
        lanes_of(self.lanes).find(|&lane| self.bytes(lane).contains(&address))
    }

    /// The bytes from its lowest address to its highest.
    pub fn span(&self) -> Range<u32> {
        let starts = || lanes_of(self.lanes).map(|lane| self.addresses[lane]);
        starts().min().unwrap_or(0)..starts().max().map_or(0, |last| last + self.size)
    }

    /// Returns the first byte that both use.
    pub fn first_shared_byte(&self, other: &Self) -> Option<u32> {
        lanes_of(self.lanes)
            .flat_map(|lane| self.bytes(lane))
            .find(|&address| other.lane_at(address).is_some())
    }

    /// Reports that it races with `other` for a byte.
    pub fn report(&self, other: &Self, address: u32, record: &mut Record) {
        let site = Site {
            lane: self.lane_at(address),
            ..self.site
        };
        let other_site = Site {
            lane: other.lane_at(address),
            ..other.site
        };
        record.report(
            site,
            Fault::Race(Race {
                address,
                own_use: self.kind,
                other: other_site,
                other_use: other.kind,
                was_pending: other.was_pending,
            }),
        );
    }
}

/// One bit for each byte of LDS.
#[derive(Clone)]
struct ByteSet(Vec<u64>);

impl ByteSet {
    fn new(size: usize) -> Self {
        Self(vec![0; size.div_ceil(64)])
    }

    /// Adds the bytes of an access, but for those that `left_out` gives for a word. The result is
    /// not zero if any was new.
    #[inline(always)]
    fn add(&mut self, access: &LdsAccess, left_out: impl Fn(usize) -> u64) -> u64 {
        let mut new_bits = 0;
        for lane in lanes_of(access.lanes) {
            for_each_word(
                access.addresses[lane],
                access.size,
                #[inline(always)]
                |word, bits| {
                    let bits = bits & !left_out(word);
                    new_bits |= bits & !self.0[word];
                    self.0[word] |= bits;
                },
            );
        }
        new_bits
    }

    fn has(&self, address: u32) -> bool {
        self.0[address as usize / 64] >> (address % 64) & 1 == 1
    }
}

/// Calls `visit` with the one or two words of a set that hold some bytes, and their bits there.
#[inline(always)]
fn for_each_word(address: u32, size: u32, mut visit: impl FnMut(usize, u64)) {
    let word = address as usize / 64;
    let offset = address % 64;
    let bits = (1 << size) - 1;
    visit(word, bits << offset);
    if offset + size > 64 {
        visit(word + 1, bits >> (64 - offset));
    }
}

#[derive(Clone)]
pub struct Races {
    /// For each wave, the bytes of each [`AccessKind`]. A read of its own write is not marked, since
    /// whatever races with it races with that write too.
    used: Vec<[ByteSet; USES]>,
    written_by_any: ByteSet,
    /// These were written again with another value. Waves may all write the same value.
    rewritten: ByteSet,
    /// The accesses that marked a byte first, from which the lines of a race are found.
    log: Vec<LdsAccess>,
}

impl Races {
    pub fn new(waves: usize, lds_size: usize) -> Self {
        let empty = ByteSet::new(lds_size);
        Self {
            used: vec![[(); USES].map(|()| empty.clone()); waves],
            written_by_any: empty.clone(),
            rewritten: empty,
            log: Vec::new(),
        }
    }

    /// This must be called before a write, with what is there and what will be.
    #[inline]
    pub fn note_write(&mut self, address: u32, old: &[u8], new: &[u8]) {
        let mut written = 0;
        for_each_word(address, new.len() as u32, |word, bits| {
            written |= self.written_by_any.0[word] & bits
        });
        if written != 0 {
            for ((byte, old), new) in (address..).zip(old).zip(new) {
                if old != new && self.written_by_any.has(byte) {
                    self.rewritten.0[byte as usize / 64] |= 1 << (byte % 64);
                }
            }
        }
    }

    pub fn mark(&mut self, access: &LdsAccess) {
        let [read, written, updated] = &mut self.used[access.site.wave];
        let new_bits = match access.kind {
            AccessKind::Read => read.add(access, |word| written.0[word]),
            AccessKind::Update => updated.add(access, |_| 0),
            AccessKind::Write => {
                self.written_by_any.add(access, |_| 0);
                written.add(access, |_| 0)
            }
        };
        if new_bits != 0 {
            self.log.push(access.clone());
        }
    }

    /// Marks an access from before a barrier, which may still happen after it.
    pub fn carry_over(&mut self, mut access: LdsAccess) {
        access.was_pending = true;
        self.mark(&access);
    }

    /// Reports the races since the last barrier, and starts afresh.
    pub fn close_interval(&mut self, record: &mut Record) {
        if self
            .log
            .iter()
            .any(|access| access.kind != AccessKind::Read)
        {
            let racy = self.racy_bytes();
            if racy.0.iter().any(|&bits| bits != 0) {
                self.report(&racy, record);
            }
            self.written_by_any.0.fill(0);
            self.rewritten.0.fill(0);
        }
        let mut marked: Vec<(usize, usize)> = self
            .log
            .drain(..)
            .map(|access| (access.site.wave, access.kind as usize))
            .collect();
        marked.sort_unstable();
        marked.dedup();
        for (wave, kind) in marked {
            self.used[wave][kind].0.fill(0);
        }
    }

    fn racy_bytes(&self) -> ByteSet {
        let words = self.rewritten.0.len();
        let mut racy = ByteSet(vec![0; words]);
        let mut earlier = [(); USES].map(|()| vec![0; words]);
        for [read, written, updated] in &self.used {
            let [was_read, was_written, was_updated] = &mut earlier;
            for word in 0..words {
                let changes = written.0[word] | updated.0[word];
                let was_changed = was_written[word] | was_updated[word];
                racy.0[word] |= read.0[word] & was_changed | changes & was_read[word];
                racy.0[word] |=
                    written.0[word] & was_updated[word] | updated.0[word] & was_written[word];
                racy.0[word] |= written.0[word] & was_written[word] & self.rewritten.0[word];
                was_read[word] |= read.0[word];
                was_written[word] |= written.0[word];
                was_updated[word] |= updated.0[word];
            }
        }
        racy
    }

    fn conflict(&self, first: &LdsAccess, second: &LdsAccess, address: u32) -> bool {
        let are_harmless = match (first.kind, second.kind) {
            (AccessKind::Write, AccessKind::Write) => !self.rewritten.has(address),
            (first, second) => first == second,
        };
        first.site.wave != second.site.wave && !are_harmless && second.lane_at(address).is_some()
    }

    /// A race is reported at its write, unless that came before the barrier.
    fn report(&self, racy: &ByteSet, record: &mut Record) {
        let mut reported = Vec::new();
        for access in self
            .log
            .iter()
            .filter(|access| access.kind != AccessKind::Read)
        {
            if reported.contains(&access.site.index) {
                continue;
            }
            let mut bytes = lanes_of(access.lanes).flat_map(|lane| access.bytes(lane));
            let Some(address) = bytes.find(|&address| racy.has(address)) else {
                continue;
            };
            let Some(other) = self
                .log
                .iter()
                .find(|other| self.conflict(access, other, address))
            else {
                continue;
            };
            reported.extend([access.site.index, other.site.index]);
            if access.was_pending {
                other.report(access, address, record);
            } else {
                access.report(other, address, record);
            }
        }
    }
}

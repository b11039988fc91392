//! Reads and writes the bytes of an access in memory, LDS and scratch memory.

use super::Both;
use super::addressing::Places;
use super::atomics::Atomic;
use super::data::{Data, copy_few};
use crate::emulator::finding::{AccessKind, Fault, Sink, StopCause, Unwritten};
use crate::emulator::local::Local;
use crate::emulator::memory::{Stray, share_region};
use crate::emulator::registers::{LANES, lanes_of};
use crate::emulator::sanitizer::LdsAccess;
use crate::emulator::wave::Running;
use crate::isa::{Instruction, Trait};

#[inline(always)]
fn range_of(places: &Places, lane: usize) -> std::ops::Range<usize> {
    let start = places.addresses[lane] as usize;
    start..start + usize::from(places.sizes[lane])
}

#[inline]
fn gather(bytes: &[u8], places: &Places, lanes: u64, data: &mut Data) {
    for lane in lanes_of(lanes) {
        if let Some(source) = bytes.get(range_of(places, lane)) {
            copy_few(&mut data[lane], source);
        }
    }
}

#[inline]
fn scatter(bytes: &mut [u8], places: &Places, lanes: u64, data: &Data) {
    for lane in lanes_of(lanes) {
        if let Some(target) = bytes.get_mut(range_of(places, lane)) {
            copy_few(target, &data[lane][..target.len()]);
        }
    }
}

impl Local {
    fn load(&self, places: &Places, lanes: u64, data: &mut Both) {
        if lanes == 0 {
            return;
        }
        let whole = lanes & !cut_short(places, lanes);
        let may_differ = match places.size {
            16 => self.load_whole::<16>(places, whole, &mut data.own),
            8 => self.load_whole::<8>(places, whole, &mut data.own),
            4 => self.load_whole::<4>(places, whole, &mut data.own),
            2 => self.load_whole::<2>(places, whole, &mut data.own),
            _ => {
                gather(&self.bytes, places, whole, &mut data.own);
                true
            }
        };
        gather(&self.bytes, places, lanes & !whole, &mut data.own);
        if !self.twin.is_empty() && (may_differ || whole != lanes) {
            let mut twin = data.own;
            gather(&self.twin, places, lanes, &mut twin);
            if twin != data.own {
                data.twin = Some(Box::new(twin));
            }
        }
    }

    /// Reads lanes that lie wholly within range, and returns whether the twin differs there. The
    /// size is a constant, so that each lane is one move.
    fn load_whole<const SIZE: usize>(&self, places: &Places, lanes: u64, data: &mut Data) -> bool {
        let mut differs = false;
        for lane in lanes_of(lanes) {
            let range = places.addresses[lane] as usize..places.addresses[lane] as usize + SIZE;
            let bytes = &self.bytes[range.clone()];
            data[lane][..SIZE].copy_from_slice(bytes);
            differs |= self.twin.get(range).is_some_and(|twin| twin != bytes);
        }
        differs
    }

    fn store(&mut self, places: &Places, lanes: u64, data: &Both) {
        scatter(&mut self.bytes, places, lanes, &data.own);
        if !self.twin.is_empty() {
            scatter(&mut self.twin, places, lanes, data.twin_or_own());
        }
    }
}

/// The lanes that reach less than their whole access.
fn cut_short(places: &Places, lanes: u64) -> u64 {
    if lanes == 0 {
        return 0;
    }
    if places
        .sizes
        .iter()
        .fold(0, |missing, size| missing | (size ^ places.size))
        == 0
    {
        return 0;
    }
    let mut short = 0;
    for lane in 0..LANES {
        short |= u64::from(places.sizes[lane] != places.size) << lane;
    }
    short & lanes
}

impl Running<'_, '_> {
    /// Reads global memory, and reports a stray access.
    pub(super) fn read_global(
        &mut self,
        lane: Option<usize>,
        address: u64,
        target: &mut [u8],
    ) -> Result<(), StopCause> {
        let Err(stray) = self.machine.memory.read(address, target) else {
            return Ok(());
        };
        if share_region(address, self.machine.dispatch.addresses.code) {
            return Err(StopCause::Unsupported(Some("global variables")));
        }
        self.report_stray(lane, address, target.len(), false, stray);
        Ok(())
    }

    pub(super) fn write_global(&mut self, lane: Option<usize>, address: u64, source: &[u8]) {
        let watched = self.machine.dispatch.launch.watched_address;
        if watched.is_some_and(|watched| watched.wrapping_sub(address) < source.len() as u64) {
            let mut site = self.wave.site();
            site.lane = lane;
            self.machine.record.watched_store = Some(site);
        }
        self.machine.stores += 1;
        if let Err(stray) = self.machine.memory.write(address, source) {
            self.report_stray(lane, address, source.len(), true, stray);
        }
    }

    fn report_stray(
        &mut self,
        lane: Option<usize>,
        address: u64,
        size: usize,
        is_write: bool,
        stray: Stray,
    ) {
        self.report(
            lane,
            Fault::Stray {
                address,
                size,
                is_write,
                stray,
            },
        );
    }

    pub(super) fn note_global_read(&mut self, address: u64) {
        if self.machine.memory.is_writable(address) {
            self.wave.note_read(address);
        }
    }

    /// `data` must be zero, which is what the bytes out of range read.
    pub(super) fn load(
        &mut self,
        places: &Places,
        instruction: &Instruction,
        data: &mut Both,
    ) -> Result<(), StopCause> {
        if let Some(first) = lanes_of(places.global).find(|&lane| places.sizes[lane] > 0) {
            self.note_global_read(places.addresses[first]);
            let window = self.machine.memory.window(places.addresses[first]);
            let mut elsewhere = 0;
            for lane in lanes_of(places.global) {
                match window.get(places.addresses[lane], places.sizes[lane].into()) {
                    Some(source) => copy_few(&mut data.own[lane], source),
                    None => elsewhere |= u64::from(places.sizes[lane] > 0) << lane,
                }
            }
            // Kernels prefetch their code with buffer loads, which may well run past its end.
            if instruction.has(Trait::Buffer)
                && share_region(
                    places.addresses[first],
                    self.machine.dispatch.addresses.code,
                )
            {
                elsewhere = 0;
            }
            for lane in lanes_of(elsewhere) {
                self.read_global(
                    Some(lane),
                    places.addresses[lane],
                    &mut data.own[lane][..places.sizes[lane].into()],
                )?;
            }
        }
        self.shared.lds.load(places, places.lds, data);
        self.wave.scratch.load(places, places.scratch, data);
        self.check_scratch_range(places);
        Ok(())
    }

    /// There is an `origin` if the instruction reads something that nothing wrote.
    pub(super) fn store(&mut self, places: &Places, data: &Both, origin: Option<Unwritten>) {
        self.check_defined(places, data, origin);
        for lane in lanes_of(places.global) {
            if places.sizes[lane] > 0 {
                self.write_global(
                    Some(lane),
                    places.addresses[lane],
                    &data.own[lane][..places.sizes[lane].into()],
                );
            }
        }
        if let Some(races) = &mut self.shared.races {
            for lane in lanes_of(places.lds) {
                if let Some(old) = self
                    .shared
                    .lds
                    .bytes
                    .get(range_of(places, lane))
                    .filter(|old| !old.is_empty())
                {
                    races.note_write(
                        places.addresses[lane] as u32,
                        old,
                        &data.own[lane][..old.len()],
                    );
                }
            }
        }
        if places.lds != 0 {
            self.shared.lds.store(places, places.lds, data);
            self.check_lds_range(places);
        }
        self.wave.scratch.store(places, places.scratch, data);
        self.check_scratch_range(places);
    }

    /// Returns the old values. The lanes take their turns from the lowest up.
    pub(super) fn update(
        &mut self,
        places: &Places,
        atomic: &Atomic,
        operands: &[Both; 2],
        origin: Option<Unwritten>,
    ) -> Result<Both, StopCause> {
        let size = usize::from(places.size);
        let whole = places.active & !cut_short(places, places.active);
        let mut old = Both::zeroed();
        for operand in operands {
            self.check_defined(places, operand, origin);
        }
        if let Some(first) = lanes_of(places.global & whole).next() {
            self.note_global_read(places.addresses[first]);
        }
        for lane in lanes_of(places.global & whole) {
            self.read_global(
                Some(lane),
                places.addresses[lane],
                &mut old.own[lane][..size],
            )?;
            let new = atomic.apply(
                &old.own[lane],
                &operands[0].own[lane],
                &operands[1].own[lane],
            );
            if new[..size] != old.own[lane][..size] {
                self.write_global(Some(lane), places.addresses[lane], &new[..size]);
            }
        }
        let mut twin_old = old.own;
        for (local, lanes) in [
            (&mut self.shared.lds, places.lds),
            (&mut self.wave.scratch, places.scratch),
        ] {
            for lane in lanes_of(lanes & whole) {
                let range = range_of(places, lane);
                let update = |bytes: &mut [u8], old: &mut Data, operands: [&Data; 2]| {
                    old[lane][..size].copy_from_slice(bytes);
                    bytes.copy_from_slice(
                        &atomic.apply(&old[lane], &operands[0][lane], &operands[1][lane])[..size],
                    );
                };
                update(
                    &mut local.bytes[range.clone()],
                    &mut old.own,
                    operands.each_ref().map(|operand| &operand.own),
                );
                match local.twin.get_mut(range) {
                    Some(bytes) => update(
                        bytes,
                        &mut twin_old,
                        operands.each_ref().map(Both::twin_or_own),
                    ),
                    None => twin_old[lane] = old.own[lane],
                }
            }
        }
        old.twin = (twin_old != old.own).then(|| Box::new(twin_old));
        self.check_lds_range(places);
        self.check_scratch_range(places);
        Ok(old)
    }

    fn check_defined(&mut self, places: &Places, data: &Both, origin: Option<Unwritten>) {
        if let Some(origin) = origin
            && let Some(lane) = data.first_difference(places, places.global)
        {
            self.report(
                Some(lane),
                Fault::Uninitialized {
                    sink: Sink::Memory,
                    origin,
                },
            );
        }
    }

    /// The hardware drops a write beyond a work-group's LDS. Kernels use that on purpose, with an
    /// address that no LDS reaches.
    fn check_lds_range(&mut self, places: &Places) {
        let reachable = u64::from(self.machine.dispatch.executable.lds_limit);
        let mut outside = lanes_of(cut_short(places, places.lds));
        if let Some(lane) = outside.find(|&lane| places.addresses[lane] < reachable) {
            self.report(
                Some(lane),
                Fault::OutsideLds {
                    address: places.addresses[lane],
                    lds_size: self.shared.lds.size(),
                },
            );
        }
    }

    fn check_scratch_range(&mut self, places: &Places) {
        if let Some(lane) = lanes_of(cut_short(places, places.scratch)).next() {
            let scratch_size = self.machine.dispatch.executable.scratch_size;
            let address = places.addresses[lane] - (lane * scratch_size) as u64;
            self.report(
                Some(lane),
                Fault::OutsideScratch {
                    address,
                    scratch_size,
                },
            );
        }
    }

    #[inline]
    pub(super) fn note_lds_use(
        &mut self,
        instruction: &Instruction,
        places: &Places,
        kind: AccessKind,
    ) {
        let site = self.wave.site();
        let Some((races, checks)) = self.shared.races.as_mut().zip(self.wave.checks.as_mut())
        else {
            return;
        };
        let lanes = places.lds & !cut_short(places, places.lds);
        if lanes == 0 {
            return;
        }
        let access = LdsAccess {
            site,
            kind,
            addresses: places.addresses.map(|address| address as u32),
            lanes,
            size: places.size.into(),
            was_pending: false,
        };
        if !instruction.is_lds_dma() {
            let mut own_span = None;
            for load in checks.outstanding.loads_into_lds() {
                let own_span = own_span.get_or_insert_with(|| access.span());
                let span = load.span();
                if span.start < own_span.end
                    && own_span.start < span.end
                    && let Some(address) = access.first_shared_byte(load)
                {
                    access.report(load, address, self.machine.record);
                }
            }
        }
        races.mark(&access);
        if self.wave.has_signalled {
            checks.unordered_lds.push(access.clone());
        }
        checks.outstanding.add_lds(instruction, access);
    }
}

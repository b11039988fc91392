//! Where each lane of the next instruction's access goes.

use super::grid::{Cell, Link, List, Mark};
use crate::debug::datum::{Byte, Datum};
use crate::debug::format::Format;
use crate::debug::scene::Scene;
use crate::emulator::{AccessKind, BufferDescriptor, Meeting, Reach, Space};
use crate::isa::{BANK_WIDTH, Class, Registers, Role};
use crate::text::number_runs;

pub fn describe_descriptor(scene: &Scene<'_>, registers: Registers) -> String {
    let descriptor = BufferDescriptor::read(&scene.wave.file, registers.number());
    let base = descriptor.base;
    let unit = if descriptor.stride == 0 {
        "bytes"
    } else {
        "records"
    };
    let mut text = format!(
        "{registers} describes a buffer of {} {unit} at {base:#x}, which is {}",
        descriptor.records,
        scene.element_name(base)
    );
    if descriptor.stride != 0 {
        text += &format!("; its stride is {}", descriptor.stride);
    }
    if descriptor.is_swizzled {
        text += "; it is swizzled";
    }
    if descriptor.adds_lane_id {
        text += "; each lane adds its number";
    }
    text + "."
}

fn summary(scene: &Scene<'_>, reach: &Reach) -> String {
    let verb = match reach.kind {
        AccessKind::Read => "reads",
        AccessKind::Write => "writes",
        AccessKind::Update => "updates",
    };
    let (space, cost, unit) = match reach.space {
        Space::Lds => ("LDS", reach.lds_cycles(scene.family), "cycles"),
        Space::Memory => ("memory", reach.segments(), "segments"),
        Space::Scratch => {
            return format!("Each lane {verb} {} bytes of scratch memory.", reach.size);
        }
    };
    let mut text = format!("Each lane {verb} {} bytes of {space}", reach.size);
    if cost.excess() > 0 {
        text += &format!(", in {} {unit} where {} would do", cost.actual, cost.ideal);
    }
    text + "."
}

fn in_banks(scene: &Scene<'_>, reach: &Reach, meetings: &[Meeting], lane: usize) -> String {
    let address = reach.addresses[lane];
    let bank = address / BANK_WIDTH % reach.bank_rule(scene.family).banks;
    let mut text = format!("LDS byte {address:<5}  bank {bank:<2}");
    let mut others = Vec::new();
    for meeting in meetings
        .iter()
        .filter(|meeting| meeting.lanes.contains(&lane))
    {
        others.extend(
            meeting
                .lanes
                .iter()
                .filter(|&&other| reach.addresses[other] != address),
        );
    }
    others.sort_unstable();
    others.dedup();
    if !others.is_empty() {
        text += &format!("  meets lane {}", number_runs(&others));
    }
    text
}

fn in_memory(scene: &Scene<'_>, reach: &Reach, lane: usize, base: Option<u64>) -> String {
    let bytes = reach.bytes(lane);
    let mut text = match base {
        Some(base) => format!("offset {:<7}", bytes.start.wrapping_sub(base)),
        None => format!("{:#x}", bytes.start),
    };
    if !bytes.is_empty() {
        let [first, last] = [bytes.start, bytes.end - 1].map(|address| scene.element_name(address));
        text += &if first == last {
            format!("  {first}")
        } else {
            format!("  {first} to {last}")
        };
    }
    text
}

fn cell_of(
    scene: &Scene<'_>,
    reach: &Reach,
    meetings: &[Meeting],
    lane: usize,
    base: Option<u64>,
) -> Cell {
    if reach.lanes >> lane & 1 == 0 {
        return Cell {
            mark: Mark::Inactive,
            ..Cell::plain("off")
        };
    }
    let address = reach.addresses[lane];
    let datum = match reach.space {
        Space::Memory => scene.session.element_at(address),
        space => Datum::of_bytes(
            Byte::At(space, address),
            reach.size.min(4).into(),
            Format::Hex(32),
        ),
    };
    let mut text = match reach.space {
        Space::Lds => in_banks(scene, reach, meetings, lane),
        Space::Memory => in_memory(scene, reach, lane, base),
        Space::Scratch => scene.place_of(datum),
    };
    match reach.sizes[lane] {
        0 => return Cell::plain(text + "  out of range"),
        size if size < reach.size => text += &format!("  only {size} bytes are in range"),
        _ => {}
    }
    Cell::linked(text, Link::Datum(datum))
}

pub fn of_next(scene: &Scene<'_>) -> List {
    let Some(instruction) = scene.instruction().filter(|_| !scene.reaches.is_empty()) else {
        return List::saying("No lane accesses memory or LDS in the next instruction.");
    };
    let mut list = List::default();
    let descriptor = instruction.registers_for(Role::Descriptor);
    list.notes
        .extend(descriptor.map(|registers| describe_descriptor(scene, registers)));
    let base = descriptor
        .map(|registers| BufferDescriptor::read(&scene.wave.file, registers.number()).base);
    let is_scalar = instruction.class == Class::ScalarMemory;
    if is_scalar {
        list.rows.push(("wave".to_owned(), Vec::new()));
    } else {
        list.rows
            .extend((0..scene.lanes()).map(|lane| (format!("lane {lane:2}"), Vec::new())));
    }
    for reach in &scene.reaches {
        let mut meetings = Vec::new();
        if reach.space == Space::Lds {
            meetings = reach.meetings(scene.family);
        }
        if !is_scalar {
            list.notes.push(summary(scene, reach));
        }
        for (lane, (_, cells)) in list.rows.iter_mut().enumerate() {
            cells.push(cell_of(scene, reach, &meetings, lane, base));
        }
    }
    list.notes.dedup();
    list
}

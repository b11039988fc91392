//! The state in which the runtime and the hardware start a wave, as LLVM's AMDGPUUsage describes
//! it.

use super::buffer::{Buffer, UNWRITTEN, Writes};
use super::executable::Executable;
use super::launch::Launch;
use super::machine::{Addresses, Dispatch};
use super::memory::Memory;
use super::numbers::low_bits;
use super::registers::{Mode, RegisterFile};
use super::wave::Wave;
use crate::codeobj::Input;
use crate::isa::{Feature, RegisterSet, Registers};

/// Wide scalar loads and the preload may read past the last argument. The runtime's memory for
/// arguments goes on there, and so does the emulator's.
const ARGUMENT_SLACK: usize = 4096;

/// In a descriptor, these bits make each lane reach its own scratch memory.
const SCRATCH_DESCRIPTOR: [u32; 4] = [0, 1 << 31, u32::MAX, 1 << 23];

fn argument_bytes(launch: &Launch) -> Vec<u8> {
    let mut bytes = launch.arguments.clone();
    bytes.resize(bytes.len() + ARGUMENT_SLACK, UNWRITTEN);
    bytes
}

pub fn place_in_memory(
    executable: &Executable<'_>,
    launch: &Launch,
    memory: &mut Memory,
) -> Addresses {
    let image = &executable.image;
    let code = Buffer::new(
        "the kernel's code or constants",
        image.bytes.clone(),
        Writes::Nowhere,
    );
    let code = memory.add(code) + image.code_offset;
    let arguments = memory.add(Buffer::new(
        "the kernel's arguments",
        argument_bytes(launch),
        Writes::Nowhere,
    ));
    let packet = dispatch_packet(executable, launch, arguments);
    let dispatch_packet = memory.add(Buffer::new("the dispatch packet", packet, Writes::Nowhere));
    Addresses {
        code,
        arguments,
        dispatch_packet,
    }
}

/// This is HSA's `hsa_kernel_dispatch_packet_t`.
fn dispatch_packet(executable: &Executable<'_>, launch: &Launch, arguments: u64) -> Vec<u8> {
    const KERNEL_DISPATCH: u16 = 2;
    let mut packet = Vec::new();
    packet.extend(KERNEL_DISPATCH.to_le_bytes());
    packet.extend(launch.dimensions().to_le_bytes());
    for side in launch.block {
        packet.extend((side as u16).to_le_bytes());
    }
    packet.resize(12, 0);
    for (groups, items) in launch.grid.into_iter().zip(launch.block) {
        packet.extend(groups.wrapping_mul(items).to_le_bytes());
    }
    packet.extend((executable.scratch_size as u32).to_le_bytes());
    packet.extend((executable.descriptor.lds_bytes() + launch.dynamic_lds).to_le_bytes());
    packet.resize(40, 0);
    packet.extend(arguments.to_le_bytes());
    packet.resize(64, 0);
    packet
}

impl Launch {
    pub(super) fn dimensions(&self) -> u16 {
        let last_used = (0..3).rfind(|&axis| self.grid[axis] > 1 || self.block[axis] > 1);
        last_used.unwrap_or(0) as u16 + 1
    }
}

/// The registers of a wave, and which of them have been given a value.
struct Initial {
    file: RegisterFile,
    written: RegisterSet,
}

impl Initial {
    fn set(&mut self, registers: Registers, words: &[u32]) {
        for (register, &word) in registers.each().zip(words) {
            if let Some(scalar) = self.file.scalars.get_mut(register.number()) {
                *scalar = word;
                self.written.insert(register);
            }
        }
    }
}

fn words_of(address: u64) -> Vec<u32> {
    vec![address as u32, (address >> 32) as u32]
}

pub fn waves(dispatch: Dispatch<'_>, group: [u32; 3]) -> Vec<Wave> {
    let Dispatch {
        executable, launch, ..
    } = dispatch;
    let count = launch
        .block
        .iter()
        .product::<u32>()
        .div_ceil(executable.wave_size);
    let entry = match executable.preload_entry {
        Some(entry) if launch.preloads => entry,
        _ => executable.entry,
    };
    let mut waves = Vec::new();
    for number in 0..count {
        let mut initial = Initial {
            file: RegisterFile::new(u32::MAX, executable.wave_size),
            written: RegisterSet::default(),
        };
        initial.file.scalars[Registers::SCC.number()] = 1;
        initial.file.mode = Mode(executable.descriptor.float_mode());
        if executable.descriptor.saturates_narrow_floats() {
            initial.file.mode.0 |= Mode::SATURATES_NARROW_FLOATS;
        }
        if executable.program.family.has(Feature::IeeeMode)
            && executable.descriptor.is_in_ieee_mode()
        {
            initial.file.mode.0 |= Mode::IEEE;
        }
        set_scalars(&mut initial, dispatch, group, number, count);
        set_work_item_ids(&mut initial, dispatch, number);
        waves.push(Wave::new(
            dispatch,
            group,
            number as usize,
            entry,
            initial.file,
            &initial.written,
        ));
    }
    waves
}

fn set_scalars(
    initial: &mut Initial,
    dispatch: Dispatch<'_>,
    group: [u32; 3],
    wave: u32,
    waves: u32,
) {
    let Dispatch {
        executable,
        launch,
        addresses,
    } = dispatch;
    let family = executable.program.family;
    let [x, y, z] = group;
    for sgprs in executable.descriptor.initial_sgprs(family) {
        let words = match sgprs.input {
            Input::PrivateSegmentBuffer => SCRATCH_DESCRIPTOR.to_vec(),
            Input::DispatchPointer => words_of(addresses.dispatch_packet),
            Input::KernargPointer => words_of(addresses.arguments),
            Input::QueuePointer
            | Input::DispatchId
            | Input::FlatScratchInit
            | Input::ScratchWaveOffset => vec![0, 0],
            Input::PrivateSegmentSize => vec![executable.scratch_size as u32],
            Input::PreloadedArguments if launch.preloads => preloaded_words(dispatch),
            Input::PreloadedArguments => Vec::new(),
            Input::WorkGroupIdX => vec![x],
            Input::WorkGroupIdY => vec![y],
            Input::WorkGroupIdZ => vec![z],
            Input::WorkGroupInfo => vec![u32::from(wave == 0) << 31 | wave << 20 | waves],
        };
        initial.set(sgprs.registers, &words);
    }
    if family.has(Feature::ArchitectedSgprs) {
        initial.set(Registers::trap(7), &[z << 16 | y & 0xffff]);
        initial.set(Registers::trap(8), &[wave << 25]);
        initial.set(Registers::trap(9), &[x]);
    }
}

fn preloaded_words(dispatch: Dispatch<'_>) -> Vec<u32> {
    let preload = dispatch.executable.descriptor.preload();
    let bytes = argument_bytes(dispatch.launch);
    let (words, _) = bytes.as_chunks();
    words
        .iter()
        .skip(preload.first_word.into())
        .take(preload.words.into())
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}

/// Every emulated target has the three ids in v0, with ten bits for each.
fn set_work_item_ids(initial: &mut Initial, dispatch: Dispatch<'_>, wave: u32) {
    let wave_size = dispatch.executable.wave_size;
    let [width, height, depth] = dispatch.launch.block;
    let first_item = wave * wave_size;
    let enabled_bits =
        low_bits(10 * u32::from(dispatch.executable.descriptor.work_item_ids())) as u32;
    let ids = Registers::vector(0, 1);
    for (item, id) in (first_item..).zip(initial.file.vector_mut(ids.number())) {
        *id = ((item % width) | (item / width % height) << 10 | (item / width / height) << 20)
            & enabled_bits;
    }
    initial.written.insert(ids);
    let active = (width * height * depth - first_item).min(wave_size);
    initial.set(Registers::EXEC, &words_of(low_bits(active)));
}

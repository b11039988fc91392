//! What each operand is for, and the type of its value.

use super::{Class, Element, Instruction, Operand, Operation, Trait};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Result,
    /// It gets one bit for each lane: the outcome of a comparison, or a carry.
    MaskResult,
    /// A value that an ALU computes with.
    Source,
    /// It holds one bit for each lane: a condition, or a carry.
    LaneMask,
    /// Each lane's own address, or its part of one.
    Address,
    /// What a store or an atomic takes to memory or LDS.
    Data,
    /// The address that all lanes share.
    Base,
    /// It describes a buffer, an image or a sampler.
    Descriptor,
    /// All lanes add this to their address.
    Offset,
    /// A field of the encoding, such as a count or a branch distance.
    Immediate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandType {
    pub role: Role,
    /// The operand holds one or more values of this type. It is absent where the row does not say.
    pub element: Option<Element>,
}

/// Returns the type of each of the instruction's operands.
pub(super) fn operand_types(instruction: &Instruction) -> Vec<OperandType> {
    let mut types = Vec::new();
    for index in 0..instruction.destinations {
        types.push(destination_type(instruction, index));
    }
    let roles_in_access = roles_in_access(instruction);
    for (index, operand) in instruction.operands[instruction.destinations..]
        .iter()
        .enumerate()
    {
        let role = match roles_in_access.get(index) {
            Some(&role) => role,
            None => role_of_source(instruction, operand, types.len()),
        };
        let element = match role {
            Role::Source => source_element(instruction, index),
            Role::Data => instruction.opcode.element,
            _ => None,
        };
        types.push(OperandType { role, element });
    }
    types
}

fn destination_type(instruction: &Instruction, index: usize) -> OperandType {
    let is_mask = match instruction.operation() {
        Operation::Compare | Operation::Classify => true,
        Operation::Swap | Operation::SwapLanes(_) | Operation::SwapIndexed => false,
        _ => instruction.is_valu() && index == 1,
    };
    if is_mask {
        return OperandType {
            role: Role::MaskResult,
            element: None,
        };
    }
    // The second result of a ray stack is its new top, whose type the name does not give.
    let is_stack_top = instruction.operation() == Operation::RayStack && index == 1;
    OperandType {
        role: Role::Result,
        element: if is_stack_top {
            None
        } else {
            instruction.opcode.element
        },
    }
}

/// `position` counts the destinations too.
fn role_of_source(instruction: &Instruction, operand: &Operand, position: usize) -> Role {
    let is_last = position + 1 == instruction.operands.len();
    if is_last && instruction.has(Trait::TakesLaneMask) {
        return Role::LaneMask;
    }
    if let Some(registers) = operand.registers() {
        return match instruction.has(Trait::Image) {
            true if registers.is_per_lane() => Role::Address,
            true => Role::Descriptor,
            false => Role::Source,
        };
    }
    let has_only_fields = matches!(
        instruction.operation(),
        Operation::MoveShort
            | Operation::MoveShortIfScc
            | Operation::AddShort
            | Operation::MultiplyShort
            | Operation::CompareShort
            | Operation::GetHardwareRegister
            | Operation::SetHardwareRegister
    );
    let computes = instruction.class == Class::Salu || instruction.is_valu();
    if computes && !has_only_fields {
        Role::Source
    } else {
        Role::Immediate
    }
}

/// The roles of the operands that an access to memory or LDS reads, in their order.
fn roles_in_access(instruction: &Instruction) -> Vec<Role> {
    let takes_data = match instruction.operation() {
        Operation::Load => false,
        Operation::Store => !instruction.is_lds_dma(),
        // Where the old value replaces the data, the data is among the destinations.
        Operation::Atomic(_) => {
            !(instruction.has(Trait::ReturnsInPlace) && instruction.destinations > 0)
        }
        Operation::PushToLanes | Operation::PullFromLanes => true,
        Operation::Swizzle => return vec![Role::Data],
        _ => return Vec::new(),
    };
    let data: &[Role] = if takes_data { &[Role::Data] } else { &[] };
    let has_address = !instruction.has(Trait::AddsLaneId);
    let address: &[Role] = if has_address { &[Role::Address] } else { &[] };
    let is_buffer = instruction.has(Trait::Buffer);
    match instruction.class {
        Class::ScalarMemory if is_buffer => [data, &[Role::Descriptor, Role::Offset]].concat(),
        Class::ScalarMemory => [data, &[Role::Base, Role::Offset]].concat(),
        Class::Lds => [address, data, data].concat(),
        _ if instruction.has(Trait::Image) => data.to_vec(),
        _ => {
            let shared: &[Role] = match instruction.class {
                _ if is_buffer => &[Role::Descriptor, Role::Offset],
                // Only gfx1250 gives flat accesses a base, and it then prints one more operand.
                Class::Flat if !ends_with_scalar(instruction) => &[],
                _ => &[Role::Base],
            };
            // An access between memory and LDS may have no address of its own, or one for each.
            let sources = instruction.operands.len() - instruction.destinations;
            let addresses = vec![Role::Address; sources.saturating_sub(data.len() + shared.len())];
            if is_buffer {
                [data, &addresses, shared].concat()
            } else {
                [&addresses, data, shared].concat()
            }
        }
    }
}

fn ends_with_scalar(instruction: &Instruction) -> bool {
    let last = instruction.operands.last().and_then(Operand::registers);
    last.is_some_and(|registers| !registers.is_per_lane())
}

/// `index` counts the sources alone.
fn source_element(instruction: &Instruction, index: usize) -> Option<Element> {
    let opcode = instruction.opcode;
    let element = opcode.source_element?;
    // A count or a bit's number has 32 bits, or 16 beside a value of 16.
    let count_bits = element.bits().clamp(16, 32);
    let count = Element::Unsigned(count_bits);
    let shift_index = if opcode.has(Trait::Reversed) { 0 } else { 1 };
    Some(match (opcode.operation, index) {
        (Operation::ShiftLeft | Operation::ShiftRight, _) if index == shift_index => count,
        (Operation::BitMask | Operation::ClearBit | Operation::SetBit, _) => count,
        (
            Operation::ExtractBits
            | Operation::IsBitClear
            | Operation::IsBitSet
            | Operation::ShiftLeftAndAdd
            | Operation::TrigonometricSegment
            | Operation::Classify,
            1,
        ) => count,
        (Operation::ScaleByPowerOfTwo, 1) => Element::Signed(count_bits),
        // What is added to a product has the type of the result.
        (Operation::MultiplyAdd | Operation::Dot(_) | Operation::MatrixMultiply, 2) => {
            opcode.element?
        }
        (
            Operation::ConvertRandomly
            | Operation::ConvertScaled(_)
            | Operation::ConvertScaledRandomly(_)
            | Operation::PackIntoByte,
            1..,
        )
        | (Operation::SparseMatrixMultiply | Operation::ConvertPairRandomly, 2..)
        | (Operation::MatrixMultiply, 3..)
        | (
            Operation::MixedMultiplyAdd
            | Operation::SumOfDifferences
            | Operation::LookUpPacked
            | Operation::RayStack
            | Operation::ReturnFromTrap,
            _,
        ) => return None,
        _ => element,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::Family;

    fn roles(text: &str) -> String {
        let instruction = Instruction::new(text, &[], Family::Gfx942, 64);
        let roles: Vec<String> = instruction
            .types
            .iter()
            .map(|one| format!("{:?}", one.role))
            .collect();
        roles.join(" ")
    }

    /// The orders are those of LLVM's pages on the syntax of each instruction.
    #[test]
    fn each_kind_of_instruction_has_its_own_order() {
        let cases = [
            (
                "v_addc_co_u32 v1, vcc, 1, v3, vcc",
                "Result MaskResult Source Source LaneMask",
            ),
            ("v_cmp_lt_f32 s[0:1], v0, v1", "MaskResult Source Source"),
            ("s_addk_i32 s1, 0x10", "Result Immediate"),
            ("s_load_dword s1, s[2:3], 0x10", "Result Base Offset"),
            ("s_atomic_dec s1, s[2:3], 0x0", "Data Base Offset"),
            (
                "buffer_store_dword v1, off, s[4:7], 0",
                "Data Address Descriptor Offset",
            ),
            (
                "buffer_load_dword v1, s[4:7], s8 offen lds",
                "Address Descriptor Offset",
            ),
            (
                "buffer_atomic_add v1, v2, s[4:7], 0 offen sc0",
                "Result Address Descriptor Offset",
            ),
            (
                "global_atomic_add v0, v1, v2, s[0:1] sc0",
                "Result Address Data Base",
            ),
            ("scratch_store_dword off, v1, s2", "Address Data Base"),
            ("flat_store_dword v[0:1], v2", "Address Data"),
            ("ds_write2_b32 v0, v1, v2 offset1:1", "Address Data Data"),
            ("ds_write_addtid_b32 v1", "Data"),
        ];
        for (text, expected) in cases {
            assert_eq!(roles(text), expected, "{text}");
        }
    }
}

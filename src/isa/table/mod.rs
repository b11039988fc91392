//! The opcode table. It is the only place that knows instructions by their spelling.
//!
//! A row gives the number of operands that are written, the [`Operation`], the names, and the
//! [`Trait`]s. Names are parted by blanks, and braces expand as in a shell. The words of a name
//! give the rest of a regular family: its types, its comparison and its matrix shape. Where a
//! name spells no type, or a misleading one, the type follows it after `=`.

macro_rules! rows {
    ($($results:literal $operation:ident $(($detail:expr))? $names:literal $($trait:ident)*;)*) => {
        &[$(super::Row {
            results: $results,
            operation: crate::isa::Operation::$operation $(($detail))?,
            names: $names,
            traits: &[$(crate::isa::Trait::$trait),*],
        }),*]
    };
}

mod lds;
mod memory;
mod names;
mod scalar;
mod vector;

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{Class, Opcode, Operation, Trait};

struct Row {
    results: u8,
    operation: Operation,
    names: &'static str,
    traits: &'static [Trait],
}

/// Rows that share the start of their names, their class and some traits.
struct Section {
    prefix: &'static str,
    class: Class,
    traits: &'static [Trait],
    rows: &'static [&'static [Row]],
}

macro_rules! sections {
    ($($prefix:literal $class:ident [$($rows:path),*] $($trait:ident)*;)*) => {
        &[$(Section {
            prefix: $prefix,
            class: Class::$class,
            traits: &[$(Trait::$trait),*],
            rows: &[$($rows),*],
        }),*]
    };
}

const SECTIONS: &[Section] = sections! {
    "s_"        Salu           [scalar::ARITHMETIC, scalar::BITS, scalar::STATE];
    "s_"        Branch         [scalar::BRANCHES];
    "s_"        Wait           [scalar::WAITS];
    "s_"        Nop            [scalar::NOP];
    "s_"        Other          [scalar::CONTROL];
    "s_"        ScalarMemory   [memory::SCALAR, memory::SCALAR_OTHER];
    "s_"        ScalarMemory   [memory::ATOMICS] ReturnsInPlace;
    "s_buffer_" ScalarMemory   [memory::SCALAR, memory::ATOMICS] Buffer ReturnsInPlace;
    "s_scratch_" ScalarMemory  [memory::SCALAR] Scratch;
    "v_"        Valu           [vector::ARITHMETIC, vector::BITS, vector::LANES];
    "v_"        Valu           [vector::CONVERSIONS, vector::GRAPHICS];
    "v_pk_"     Valu           [vector::PACKED] Packed SelectsHalves;
    "v_"        Valu           [vector::MIXED_PRECISION] SelectsHalves;
    "v_"        Transcendental [vector::TRANSCENDENTAL];
    "v_"        Matrix         [vector::MATRIX];
    "v_"        Invalid        [vector::ILLEGAL];
    "ds_"       Lds            [lds::ACCESSES, lds::ATOMICS, lds::OTHER];
    ""          Lds            [lds::PARAMETERS];
    "buffer_"   VectorMemory   [memory::PLAIN, memory::FORMATTED, memory::BUFFER] Buffer;
    "buffer_"   VectorMemory   [memory::ATOMICS] Buffer ReturnsInPlace;
    "tbuffer_"  VectorMemory   [memory::FORMATTED] Buffer;
    "global_"   VectorMemory   [memory::PLAIN, memory::ATOMICS, memory::ADDRESSED, memory::GLOBAL];
    "scratch_"  VectorMemory   [memory::PLAIN, memory::ADDRESSED] Scratch;
    "cluster_"  VectorMemory   [memory::CLUSTER];
    "image_"    VectorMemory   [memory::IMAGE, memory::ATOMICS] Image ReturnsInPlace;
    "flat_"     Flat           [memory::PLAIN, memory::ATOMICS, memory::FLAT];
    "tensor_"   Other          [memory::TENSOR];
    ""          Export         [memory::EXPORT];
};

static OPCODES: LazyLock<HashMap<String, Opcode>> = LazyLock::new(|| every_opcode().collect());

/// Finds the opcode of a mnemonic that has no suffix for its encoding.
pub fn find(mnemonic: &str) -> Option<&'static Opcode> {
    OPCODES.get(mnemonic)
}

pub(super) fn every_opcode() -> impl Iterator<Item = (String, Opcode)> {
    let mut opcodes = Vec::new();
    for section in SECTIONS {
        for row in section.rows.iter().copied().flatten() {
            for spelling in names::expand(section.prefix, row.names) {
                opcodes.push(resolve(section, row, spelling));
            }
        }
    }
    opcodes.into_iter()
}

fn resolve(section: &Section, row: &Row, mut spelling: String) -> (String, Opcode) {
    let name_length = spelling.find('=').unwrap_or(spelling.len());
    let types = names::types(&spelling);
    spelling.truncate(name_length);

    let mut opcode = Opcode::new(row.operation, section.class);
    opcode.results = row.results;
    opcode.traits = section.traits.iter().chain(row.traits).copied().collect();
    opcode.element = types.first;
    opcode.source_element = types.last;
    opcode.first_source_element = types.second.or(types.last);
    if matches!(row.operation, Operation::Compare | Operation::CompareShort) {
        opcode.comparison = names::comparison(&spelling);
    }
    if section.class == Class::Matrix {
        opcode.product = names::product(&spelling);
    }
    (spelling, opcode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_has_two_rows() {
        let mut seen = std::collections::HashSet::new();
        for (name, _) in every_opcode() {
            assert!(seen.insert(name.clone()), "{name}");
        }
    }

    #[test]
    fn each_comparison_and_matrix_name_spells_its_details() {
        for (name, opcode) in every_opcode() {
            if matches!(
                opcode.operation,
                Operation::Compare | Operation::CompareShort
            ) {
                assert!(opcode.comparison.is_some(), "{name}");
            }
            if opcode.class == Class::Matrix {
                assert!(opcode.product.is_some(), "{name}");
            }
        }
    }

    #[test]
    fn the_names_of_different_generations_mean_the_same() {
        let pairs = [
            ("s_addc_u32", "s_add_co_ci_u32"),
            ("s_andn2_saveexec_b64", "s_and_not1_saveexec_b64"),
            ("s_load_dwordx4", "s_load_b128"),
            ("ds_read2st64_b32", "ds_load_2addr_stride64_b32"),
            ("buffer_load_sbyte_d16_hi", "buffer_load_d16_hi_i8"),
            ("global_atomic_smax_x2", "global_atomic_max_i64"),
            ("v_mfma_f32_32x32x4f16", "v_mfma_f32_32x32x4_2b_f16"),
        ];
        for (old, new) in pairs {
            assert_eq!(find(old).unwrap(), find(new).unwrap(), "{old}");
        }
    }
}

//! What could be typed next.

use super::Index;
use super::index::Kind;
use crate::asm::{blank_comments, is_symbol_char, statements};
use crate::kernel::CONFIG_KEY;
use crate::tensile::{Allowed, Parameter, Table};

const DIRECTIVES: &str = ".align .amdgcn_target .amdgpu_metadata .amdhsa_code_object_version .amdhsa_kernel .byte .else \
.elseif .end_amdgpu_metadata .end_amdhsa_kernel .endif .endm .endr .equ .error .fill .globl .if .ifdef .ifndef .incbin .include \
.irp .long .macro .p2align .protected .purgem .quad .rept .rodata .section .set .short .size .text .type .zero";
const DESCRIPTOR_FIELDS: &str = "accum_offset dx10_clamp enable_private_segment float_denorm_mode_16_64 float_denorm_mode_32 \
float_round_mode_16_64 float_round_mode_32 forward_progress fp16_overflow group_segment_fixed_size ieee_mode kernarg_size \
memory_ordered next_free_sgpr next_free_vgpr private_segment_fixed_size reserve_vcc system_sgpr_workgroup_id_x \
system_sgpr_workgroup_id_y system_sgpr_workgroup_id_z system_sgpr_workgroup_info system_vgpr_workitem_id tg_split \
user_sgpr_count user_sgpr_dispatch_id user_sgpr_dispatch_ptr user_sgpr_kernarg_preload_length \
user_sgpr_kernarg_preload_offset user_sgpr_kernarg_segment_ptr user_sgpr_queue_ptr uses_dynamic_stack wavefront_size32 \
workgroup_processor_mode";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completion {
    /// How many bytes before the cursor a choice replaces.
    pub typed: usize,
    /// Each with a remark. The best are first.
    pub choices: Vec<(String, String)>,
}

/// Those that start with what was typed, then those that hold it.
fn narrowed(typed: &str, all: impl IntoIterator<Item = (String, String)>) -> Completion {
    let wanted = typed.to_ascii_lowercase();
    let is_name = wanted.len() > 2;
    let ranked = |choice: (String, String)| {
        Some((
            choice
                .0
                .to_ascii_lowercase()
                .find(&wanted)
                .filter(|&at| at == 0 || is_name)?
                > 0,
            choice,
        ))
    };
    let mut found: Vec<_> = all.into_iter().filter_map(ranked).collect();
    found.sort_by_key(|(is_inside, (text, _))| (*is_inside, text != typed));
    Completion {
        typed: typed.len(),
        choices: found.into_iter().map(|(_, choice)| choice).collect(),
    }
}

fn last_word(before: &str) -> &str {
    &before[before.trim_end_matches(is_symbol_char).len()..]
}

/// The key that a line of YAML stands under, given that line and then those above it.
pub fn parent_key(mut lines: impl Iterator<Item = String>) -> Option<String> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let own = indent(&lines.next()?);
    let parent = lines.find(|line| {
        indent(line) < own && !line.trim().is_empty() && !line.trim().starts_with('#')
    })?;
    Some(parent.split(':').next()?.trim().to_owned())
}

/// `before` is the line up to the cursor.
pub fn complete_config(table: &Table, parent: &str, before: &str) -> Completion {
    let sections = table.sections();
    let section = sections
        .iter()
        .find(|(name, _)| *name == if parent == CONFIG_KEY { "" } else { parent });
    let Some((name, parameters)) = section.filter(|_| !before.contains('#')) else {
        return Completion::default();
    };
    let Some((key, value)) = before.split_once(": ") else {
        let inner = sections
            .iter()
            .skip(1)
            .filter(|_| name.is_empty())
            .map(|(name, _)| (format!("{name}:"), String::new()));
        let keys = parameters
            .iter()
            .map(|(key, parameter)| (format!("{key}: "), parameter.summary.clone()));
        return narrowed(before.trim_start(), keys.chain(inner));
    };
    narrowed(
        value.trim_start(),
        parameters
            .get(key.trim())
            .map(|parameter| values(table, parameter))
            .unwrap_or_default(),
    )
}

fn values(table: &Table, parameter: &Parameter) -> Vec<(String, String)> {
    if parameter.is_data_type() {
        return table
            .data_types
            .iter()
            .map(|known| {
                (
                    known.char.clone(),
                    format!("{}, {} bits", known.name, known.bits),
                )
            })
            .collect();
    }
    let truths = || {
        if parameter.types == ["bool"] {
            vec!["false".into(), "true".into()]
        } else {
            Vec::new()
        }
    };
    let default = parameter.default_text();
    let remarked = |value: String| {
        (
            value.clone(),
            if value == default.trim_matches('"') {
                "default"
            } else {
                ""
            }
            .to_owned(),
        )
    };
    parameter
        .values()
        .map_or_else(truths, Allowed::choices)
        .into_iter()
        .map(remarked)
        .collect()
}

/// `before` is the line up to the cursor, and stands at `offset` of what was indexed.
pub fn complete_assembly(
    index: Option<&Index>,
    mnemonics: &[String],
    before: &str,
    offset: usize,
) -> Completion {
    let typed = last_word(before);
    if blank_comments(before) != before || typed.starts_with(|c: char| c.is_ascii_digit()) {
        return Completion::default();
    }
    let is_first = statements(before).next().is_none_or(|statement| {
        statement.code == typed && (typed.is_empty() || !statement.word.is_empty())
    });
    let named = index.into_iter().flat_map(|index| {
        let fitting = index
            .names
            .iter()
            .filter(move |(_, (kind, _))| (*kind == Kind::Macro) == is_first);
        fitting.map(move |(name, (kind, _))| {
            let remark = match kind {
                Kind::Label => "label".into(),
                Kind::Macro => "macro".into(),
                Kind::Symbol => index
                    .symbols
                    .value(name, offset)
                    .map_or("symbol".into(), |value| format!("= {value}")),
            };
            (name.clone(), remark)
        })
    });
    let fields = DESCRIPTOR_FIELDS
        .split(' ')
        .map(|field| format!(".amdhsa_{field}"));
    let directives = DIRECTIVES
        .split(' ')
        .map(str::to_owned)
        .chain(fields)
        .filter(|_| typed.starts_with('.'));
    let words = directives
        .chain(mnemonics.iter().cloned())
        .filter(|_| is_first);
    narrowed(typed, named.chain(words.map(|word| (word, String::new()))))
}

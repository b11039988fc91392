//! What could be typed next.

use super::Index;
use super::index::Kind;
use crate::asm::{blank_comments, is_symbol_char, statements};
use crate::kernel::CONFIG_KEY;
use crate::tensile::{Parameter, Table};

const DIRECTIVES: &str = ".align .amdgcn_target .amdgpu_metadata .amdhsa_code_object_version \
    .amdhsa_kernel .byte .else .elseif .end_amdgpu_metadata .end_amdhsa_kernel .endif .endm .endr \
    .equ .error .fill .globl .if .ifdef .ifndef .incbin .include .irp .long .macro .p2align \
    .protected .purgem .quad .rept .rodata .section .set .short .size .text .type .zero";
const DESCRIPTOR_FIELDS: &str = "accum_offset dx10_clamp enable_private_segment \
    float_denorm_mode_16_64 float_denorm_mode_32 float_round_mode_16_64 float_round_mode_32 \
    forward_progress fp16_overflow group_segment_fixed_size ieee_mode kernarg_size memory_ordered \
    next_free_sgpr next_free_vgpr private_segment_fixed_size reserve_vcc \
    system_sgpr_workgroup_id_x system_sgpr_workgroup_id_y system_sgpr_workgroup_id_z \
    system_sgpr_workgroup_info system_vgpr_workitem_id tg_split user_sgpr_count \
    user_sgpr_dispatch_id user_sgpr_dispatch_ptr user_sgpr_kernarg_preload_length \
    user_sgpr_kernarg_preload_offset user_sgpr_kernarg_segment_ptr user_sgpr_queue_ptr \
    uses_dynamic_stack wavefront_size32 workgroup_processor_mode";

/// This many letters also match inside a name. Fewer would match nearly everything.
const MIN_INFIX: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completion {
    /// A choice replaces this many bytes before the cursor.
    pub typed: usize,
    /// The best choices come first.
    pub choices: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub text: String,
    /// A few words say what the choice is, such as a symbol's value. They may be empty.
    pub detail: String,
}

impl Candidate {
    fn new(text: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            detail: detail.into(),
        }
    }
}

/// Keeps the choices that start with what was typed, and after them those that hold it.
fn narrowed(typed: &str, all: Vec<Candidate>) -> Completion {
    let wanted = typed.to_ascii_lowercase();
    let mut choices = Vec::new();
    let mut infix_matches = Vec::new();
    for choice in all {
        match choice.text.to_ascii_lowercase().find(&wanted) {
            Some(0) => choices.push(choice),
            Some(_) if wanted.len() >= MIN_INFIX => infix_matches.push(choice),
            _ => {}
        }
    }
    choices.sort_by_key(|choice| choice.text != typed);
    choices.append(&mut infix_matches);
    Completion {
        typed: typed.len(),
        choices,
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

/// `before` is the line up to the cursor, and `parent` the key that it stands under.
pub fn complete_config(table: &Table, parent: &str, before: &str) -> Completion {
    if before.contains('#') {
        return Completion::default();
    }
    let section = if parent == CONFIG_KEY { "" } else { parent };
    let sections = table.sections();
    let Some((_, parameters)) = sections.iter().find(|(name, _)| *name == section) else {
        return Completion::default();
    };
    if let Some((key, typed)) = before.split_once(": ") {
        let parameter = parameters.get(key.trim());
        let choices = parameter.map(|parameter| values(table, parameter));
        return narrowed(typed.trim_start(), choices.unwrap_or_default());
    }

    let mut choices = Vec::new();
    for (key, parameter) in parameters.iter() {
        choices.push(Candidate::new(format!("{key}: "), &parameter.summary));
    }
    if section.is_empty() {
        for (inner, _) in &sections[1..] {
            choices.push(Candidate::new(format!("{inner}:"), ""));
        }
    }
    narrowed(before.trim_start(), choices)
}

fn values(table: &Table, parameter: &Parameter) -> Vec<Candidate> {
    let mut choices = Vec::new();
    if parameter.is_data_type() {
        for data_type in &table.data_types {
            let detail = format!("{}, {} bits", data_type.name, data_type.bits);
            choices.push(Candidate::new(&data_type.char, detail));
        }
        return choices;
    }
    let values = match parameter.values() {
        Some(allowed) => allowed.choices(),
        None if parameter.types == ["bool"] => vec!["false".into(), "true".into()],
        None => Vec::new(),
    };
    let default = parameter.default_text();
    for value in values {
        let is_default = value == default.trim_matches('"');
        choices.push(Candidate::new(
            value,
            if is_default { "default" } else { "" },
        ));
    }
    choices
}

/// `before` is the line up to the cursor, and stands at `offset` of what was indexed.
pub fn complete_assembly(
    index: Option<&Index>,
    mnemonics: &[String],
    before: &str,
    offset: usize,
) -> Completion {
    let typed = last_word(before);
    let is_in_comment = blank_comments(before) != before;
    if is_in_comment || typed.starts_with(|c: char| c.is_ascii_digit()) {
        return Completion::default();
    }
    let starts_statement = statements(before).next().is_none_or(|statement| {
        statement.code == typed && (typed.is_empty() || !statement.word.is_empty())
    });
    let choices = if starts_statement {
        statement_choices(index, mnemonics, typed)
    } else if let Some(index) = index {
        operand_choices(index, offset)
    } else {
        Vec::new()
    };
    narrowed(typed, choices)
}

/// Macros, directives and mnemonics can start a statement.
fn statement_choices(index: Option<&Index>, mnemonics: &[String], typed: &str) -> Vec<Candidate> {
    let mut choices = Vec::new();
    if let Some(index) = index {
        for (name, defined) in &index.names {
            if defined.kind == Kind::Macro {
                choices.push(Candidate::new(name, "macro"));
            }
        }
    }
    if typed.starts_with('.') {
        for directive in DIRECTIVES.split(' ') {
            choices.push(Candidate::new(directive, ""));
        }
        for field in DESCRIPTOR_FIELDS.split(' ') {
            choices.push(Candidate::new(format!(".amdhsa_{field}"), ""));
        }
    }
    for mnemonic in mnemonics {
        choices.push(Candidate::new(mnemonic, ""));
    }
    choices
}

fn operand_choices(index: &Index, offset: usize) -> Vec<Candidate> {
    let mut choices = Vec::new();
    for (name, defined) in &index.names {
        let detail = match defined.kind {
            Kind::Macro => continue,
            Kind::Label => "label".to_owned(),
            Kind::Symbol => match index.symbols.value(name, offset) {
                Some(value) => format!("= {value}"),
                None => "symbol".to_owned(),
            },
        };
        choices.push(Candidate::new(name, detail));
    }
    choices
}

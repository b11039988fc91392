//! Where a file's labels and descriptors stand, found once for all of its kernels.

use foldhash::HashMap;

use super::Kernel;
use crate::asm::is_symbol_char;
use crate::text::Span;

/// The words that a colon follows, in comments too.
pub struct LabelIndex {
    /// The words are sorted by their text, and then by their place.
    words: Vec<Span>,
}

impl LabelIndex {
    pub fn new(kernel: &Kernel) -> Self {
        let text = kernel.text();
        let mut words = Vec::new();
        for colon in memchr::memchr_iter(b':', text.as_bytes()) {
            let before = text[..colon].trim_end_matches(is_symbol_char);
            // Most colons stand in a range of registers, such as `v[4:5]` or `v[base+4:base+5]`.
            if before.len() < colon && !before.ends_with(['[', '+']) {
                words.push(Span::new(before.len(), colon));
            }
        }
        words.sort_by_key(|word| &text[word.range()]);
        Self { words }
    }

    /// Where `name:` stands in the kernel that this was made of.
    pub fn find(&self, kernel: &Kernel, name: &str) -> Option<Span> {
        if !name.chars().all(is_symbol_char) {
            return kernel.label(name);
        }
        let text = kernel.text();
        let first = self
            .words
            .partition_point(|word| &text[word.range()] < name);
        let mut alike = self.words[first..]
            .iter()
            .take_while(|word| &text[word.range()] == name);
        alike
            .find(|word| kernel.scan.is_in_code(text, word.start))
            .copied()
    }
}

/// The `.amdhsa_kernel` blocks.
pub struct DescriptorIndex {
    operands: HashMap<String, Span>,
    /// The operand of the file's only block, which may be a macro's argument.
    only: Option<Span>,
    closers: Vec<usize>,
}

impl DescriptorIndex {
    pub fn new(kernel: &Kernel) -> Self {
        let mut declared = kernel.declarations(".amdhsa_kernel");
        declared.retain(|declaration| !declaration.is_included);
        let all: Vec<Span> = declared.iter().map(|found| found.span).collect();
        let mut operands = HashMap::default();
        for &span in &all {
            operands
                .entry(kernel.source.slice(span).trim_matches('"').to_owned())
                .or_insert(span);
        }
        let only = if all.len() == 1 { Some(all[0]) } else { None };
        let closers = kernel
            .directives(".end_amdhsa_kernel")
            .map(|closer| closer.name.start)
            .collect();
        Self {
            operands,
            only,
            closers,
        }
    }

    /// The operand of `.amdhsa_kernel name`.
    pub fn operand(&self, name: &str) -> Option<Span> {
        self.operands.get(name).copied().or(self.only)
    }

    /// What stands between that operand and the closing directive.
    pub fn body(&self, name: &str) -> Option<Span> {
        let start = self.operand(name)?.end;
        let end = self
            .closers
            .get(self.closers.partition_point(|&closer| closer <= start))?;
        Some(Span::new(start, *end))
    }
}

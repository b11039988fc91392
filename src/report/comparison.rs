//! A comparison as JSON, and as Markdown for a pull request.

use serde_json::{Value, json};

use super::markdown::{code_span, fenced};
use super::without_log_commands;
use crate::diagnostic::{Diagnostic, Tally};
use crate::inspect::{ChangeStatus, Comparison, KernelChange, Review};
use crate::text::{Page, count, elide_middle};

/// GitHub takes comments of 65,536 characters. The rest is room for the closing lines.
const MAX_BYTES: usize = 64_000;
/// A block of details ends after this many lines, so that one kernel leaves room for others.
const MAX_BLOCK_LINES: usize = 60;
/// A longer name would push the figures out of sight.
const NAME_WIDTH: usize = 56;

const TABLE_HEAD: &str = "| Kernel | Dataflow | Test | New findings | Mended | VGPRs | AGPRs \
    | SGPRs | LDS | Waves | Loop cycles | Bank conflicts |\n\
    |---|---|---|---|---|--:|--:|--:|--:|--:|--:|--:|\n";

pub fn comparison_json(comparison: &Comparison) -> Value {
    let mut fields = json!(comparison);
    for (index, kernel) in comparison.kernels.iter().enumerate() {
        let Some(review) = &kernel.review else {
            continue;
        };
        let own = &mut fields["kernels"][index];
        own["file"] = json!(review.file.as_ref().map(|file| file.to_string_lossy()));
        own["old_file"] = json!(review.old_file.as_ref().map(|file| file.to_string_lossy()));
        own["old"] = json!(review.old);
        own["new"] = json!(review.new);
        own["new_findings"] = super::json(&review.new_findings).into();
        own["mended_findings"] = super::json(&review.mended_findings).into();
    }
    fields
}

pub fn comparison_markdown(comparison: &Comparison) -> String {
    let mut text = format!(
        "### Kernels: {} → {}\n\n{} different, {} the same.",
        code_span(&comparison.old),
        code_span(&comparison.new),
        count(comparison.kernels.len(), "kernel"),
        comparison.unchanged
    );
    if comparison.differs_outside_kernels {
        text += " Functions or data outside the kernels differ.";
    }
    if comparison.kernels.is_empty() {
        return text + "\n";
    }
    text += " Tests and bank conflicts come from an emulator, and cycles from a model.\n\n";
    text += TABLE_HEAD;

    // If the room runs out, it is the harmless changes that are left out.
    let mut kernels: Vec<&KernelChange> = comparison.kernels.iter().collect();
    kernels.sort_by_key(|kernel| {
        let review = kernel.review.as_ref();
        std::cmp::Reverse(review.and_then(|review| Tally::of(&review.new_findings).status()))
    });
    let rows = kernels.iter().map(|kernel| row(kernel));
    for part in rows.chain(kernels.iter().map(|kernel| details(kernel))) {
        if text.len() + part.len() > MAX_BYTES {
            text += "\nThe rest does not fit into a comment; `wavebench diff` shows all.\n";
            break;
        }
        text += &part;
    }
    without_log_commands(&text)
}

fn row(kernel: &KernelChange) -> String {
    let no_review = Review::default();
    let review = kernel.review.as_ref().unwrap_or(&no_review);
    let tally = |findings: &[Diagnostic]| match findings {
        [] => String::new(),
        _ => Tally::of(findings).to_string(),
    };
    let mut cells = vec![
        code_span(&elide_middle(&kernel.name, NAME_WIDTH)).replace('|', "\\|"),
        match kernel.status {
            ChangeStatus::Changed => kernel.dataflow.verdict.to_string(),
            other => format!("*{other}*"),
        },
        review.change(|side| side.test),
        tally(&review.new_findings),
        tally(&review.mended_findings),
        review.change(|side| side.vgprs),
        review.change(|side| side.agprs),
        review.change(|side| side.sgprs),
        review.change(|side| side.lds_bytes),
        review.change(|side| side.waves_per_simd),
        review.change(|side| side.loop_cycles),
        review.change(|side| side.bank_conflicts),
    ];
    for cell in &mut cells[1..] {
        if cell.contains('→') {
            *cell = format!("**{cell}**");
        }
    }
    format!("| {} |\n", cells.join(" | "))
}

fn details(kernel: &KernelChange) -> String {
    let mut facts = Page::default();
    kernel.add_facts(&mut facts, false);
    let mut hunks = Page::default();
    kernel.add_hunks(&mut hunks, false);
    format!(
        "\n<details><summary>\n\n{}\n\n</summary>\n\n{}{}\n</details>\n",
        code_span(&kernel.name),
        block("text", facts),
        block("diff", hunks)
    )
}

fn block(language: &str, page: Page) -> String {
    let mut lines: Vec<String> = page.lines.into_iter().map(|(_, text)| text).collect();
    if lines.is_empty() {
        return String::new();
    }
    if lines.len() > MAX_BLOCK_LINES {
        let rest = lines.split_off(MAX_BLOCK_LINES);
        lines.push(format!("… and {}", count(rest.len(), "more line")));
    }
    fenced(language, &lines)
}

use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::kernel::{CONFIG_KEY, Kernel};
use crate::rules::reports::Reports;
use crate::text::{Edit, Span, did_you_mean, nearest_name};

pub static RULE: Rule = Rule {
    name: "config-block",
    severity: Severity::Error,
    summary: "Tensile does not find a `custom.config`.",
    explanation: "Tensile reads the lines between one that is exactly `---` and one that is \
        exactly `...`, and takes the key `custom.config` from them. It never looks at \
        `.amdgpu_metadata`. The assembler also accepts indented markers, trailing spaces and no \
        markers at all, so such a file builds and then fails in Tensile. For assembly that has no \
        Tensile config, use `--dialect plain`.",
};

const PLAIN_HINT: &str = "for assembly without a Tensile config, use --dialect plain";

const CUT_OFF: &str = "is it cut off?";

pub fn is_cut_off(diagnostic: &Diagnostic) -> bool {
    diagnostic.rule == RULE.name && diagnostic.message.ends_with(CUT_OFF)
}

/// Reports a block that the file ends in, and returns whether there is one. Everything else found
/// in such a file would follow from that.
pub fn check_cut_off(kernel: &Kernel, reports: &mut Reports) -> bool {
    let Some(block) = kernel.metadata.iter().find(|block| block.closer.is_none()) else {
        return false;
    };
    let last = kernel.source.line_count();
    let message = format!("the file ends at line {last} without .end_amdgpu_metadata; {CUT_OFF}");
    reports.add_at(&RULE, block.opener, message);
    true
}

/// Whether Tensile finds the lines that were meant for it.
pub fn check_markers(kernel: &Kernel, reports: &mut Reports) -> bool {
    let blocks = &kernel.tensile.blocks;
    let (marker, effect) = match blocks.last() {
        Some(block) if block.is_closed => return true,
        Some(_) => ("...", "Tensile does not see the end of the config block"),
        None => ("---", "Tensile does not see the config block"),
    };
    if let Some((line, flaw)) = near_marker(kernel, marker) {
        reports
            .add_at(
                &RULE,
                line,
                format!("{effect} because of the {flaw}: the line must be exactly `{marker}`"),
            )
            .fix(
                format!("Write exactly `{marker}`"),
                vec![Edit::replace(line, marker)],
            );
    } else if let Some(block) = blocks.last() {
        let message =
            "no `...` line closes this block, so Tensile reads the rest of the file as YAML";
        let diagnostic = reports.add_at(&RULE, block.opener, message);
        if let Some(metadata) = kernel
            .metadata
            .iter()
            .find(|metadata| metadata.body.contains(block.opener.start))
        {
            let line = format!("...{}", kernel.source.line_ending());
            diagnostic.fix(
                "Close the block",
                vec![Edit::insert(metadata.body.end, line)],
            );
        }
    } else if let Some(entry) = kernel.metadata_entry(CONFIG_KEY) {
        reports.add_at(
            &RULE,
            entry.key.span,
            format!("{effect}: it must stand between a `---` and a `...` line"),
        );
    } else {
        reports
            .add_at(
                &RULE,
                Span::default(),
                "the file has no custom.config block",
            )
            .help(PLAIN_HINT);
    }
    false
}

/// Finds a line of the metadata that would be `marker` but for what surrounds it, and names that.
fn near_marker(kernel: &Kernel, marker: &str) -> Option<(Span, &'static str)> {
    let source = &kernel.source;
    for block in &kernel.metadata {
        for line in source.line_of(block.body.start)..source.line_of(block.body.end) {
            if let Some(flaw) = flaw_of_marker(source.line(line), marker) {
                return Some((source.line_span(line), flaw));
            }
        }
    }
    None
}

fn flaw_of_marker(line: &str, marker: &str) -> Option<&'static str> {
    if line == marker {
        return None;
    }
    let rest = line.trim_start().strip_prefix(marker)?;
    if rest.is_empty() {
        Some("indentation")
    } else if rest.trim().is_empty() {
        Some("trailing space")
    } else if rest.trim_start().starts_with(['#', ';', '/']) {
        Some("comment after the marker")
    } else {
        None
    }
}

pub fn check_config_key(kernel: &Kernel, reports: &mut Reports) {
    let Some(root) = &kernel.tensile.document.root else {
        return;
    };
    let Some(block) = kernel.tensile.blocks.first() else {
        return;
    };
    if let Some(entry) = root.entry(CONFIG_KEY) {
        if !entry.value.is_map() {
            let message = "custom.config must hold indented `key: value` lines";
            reports.add_at(&RULE, entry.key.span, message);
        }
        return;
    }
    let message = "the block has no custom.config";
    let is_misspelling = |key: &str| nearest_name(key, [CONFIG_KEY]).is_some();
    let Some(misspelled) = root
        .entries()
        .iter()
        .find(|entry| is_misspelling(&entry.name()))
    else {
        reports
            .add_at(&RULE, block.opener, message)
            .help(PLAIN_HINT);
        return;
    };
    let span = misspelled.key.span;
    let advice = did_you_mean(Some(CONFIG_KEY));
    reports
        .add_at(&RULE, span, format!("{message}{advice}"))
        .fix(
            "Rename it to custom.config",
            vec![Edit::replace(span, CONFIG_KEY)],
        );
}

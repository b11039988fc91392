use crate::diagnostic::{Diagnostic, Findings, Rule, Severity};
use crate::kernel::{CONFIG_KEY, Kernel};
use crate::text::{Edit, Span, did_you_mean, nearest_name};

pub static RULE: Rule = Rule {
    name: "config-block",
    severity: Severity::Error,
    summary: "Tensile does not find a `custom.config`.",
    explanation: "Tensile reads the lines between one that is exactly `---` and one that is exactly `...`, and takes \
the key `custom.config` from them. It never looks at `.amdgpu_metadata`. The assembler also accepts indented \
markers, trailing spaces and no markers at all, so such a file builds and then fails in Tensile. For assembly that \
has no Tensile config, use `--dialect plain`.",
};

const PLAIN_HINT: &str = "for assembly without a Tensile config, use --dialect plain";

const CUT_OFF: &str = "is it cut off?";

pub fn is_cut_off(diagnostic: &Diagnostic) -> bool {
    diagnostic.rule == RULE.name && diagnostic.message.ends_with(CUT_OFF)
}

/// Reports a block that the file ends in. Everything else found in such a file would follow from that.
pub fn check_cut_off(kernel: &Kernel, findings: &mut Findings<'_>) -> bool {
    let unclosed = kernel.metadata.iter().find(|block| block.closer.is_none());
    unclosed.is_some_and(|block| {
        let last = kernel.source.line_count();
        let message =
            format!("the file ends at line {last} without .end_amdgpu_metadata; {CUT_OFF}");
        findings.report(&RULE, block.opener, message);
        true
    })
}

/// Whether Tensile finds the lines that were meant for it.
pub fn check_markers(kernel: &Kernel, findings: &mut Findings<'_>) -> bool {
    let blocks = &kernel.tensile.blocks;
    let (marker, effect) = match blocks.last() {
        Some(block) if block.is_closed => return true,
        Some(_) => ("...", "Tensile does not see the end of the config block"),
        None => ("---", "Tensile does not see the config block"),
    };
    if let Some((line, flaw)) = near_marker(kernel, marker) {
        findings
            .report(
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
        let diagnostic = findings.report(&RULE, block.opener, message);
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
        findings.report(
            &RULE,
            entry.key.span,
            format!("{effect}: it must stand between a `---` and a `...` line"),
        );
    } else {
        findings
            .report(
                &RULE,
                Span::default(),
                "the file has no custom.config block",
            )
            .help(PLAIN_HINT);
    }
    false
}

/// A line of the metadata that would be `marker` but for what surrounds it.
fn near_marker(kernel: &Kernel, marker: &str) -> Option<(Span, &'static str)> {
    let source = &kernel.source;
    let mut lines = kernel
        .metadata
        .iter()
        .flat_map(|m| source.line_of(m.body.start)..source.line_of(m.body.end));
    lines.find_map(|line| {
        let flaw = match source.line(line).trim_start().strip_prefix(marker)? {
            "" if source.line(line) == marker => return None,
            "" => "indentation",
            rest if rest.trim().is_empty() => "trailing space",
            rest if rest.trim_start().starts_with(['#', ';', '/']) => "comment after the marker",
            _ => return None,
        };
        Some((source.line_span(line), flaw))
    })
}

pub fn check_config_key(kernel: &Kernel, findings: &mut Findings<'_>) {
    let (Some(root), Some(block)) = (&kernel.tensile.document.root, kernel.tensile.blocks.first())
    else {
        return;
    };
    match root.entry(CONFIG_KEY) {
        Some(entry) if entry.value.is_map() => {}
        Some(entry) => {
            findings.report(
                &RULE,
                entry.key.span,
                "custom.config must hold indented `key: value` lines",
            );
        }
        None => {
            let is_slip = |key: &str| nearest_name(key, [CONFIG_KEY]).is_some();
            let slip = root
                .entries()
                .iter()
                .find(|entry| is_slip(&entry.name()))
                .map(|entry| entry.key.span);
            let message = format!(
                "the block has no custom.config{}",
                did_you_mean(slip.map(|_| CONFIG_KEY))
            );
            let diagnostic = findings.report(&RULE, slip.unwrap_or(block.opener), message);
            match slip {
                Some(span) => diagnostic.fix(
                    "Rename it to custom.config",
                    vec![Edit::replace(span, CONFIG_KEY)],
                ),
                None => diagnostic.help(PLAIN_HINT),
            };
        }
    }
}

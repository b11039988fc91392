use super::{Context, wrong_type};
use crate::diagnostic::{Rule, Severity};
use crate::rules::reports::Reports;
use crate::tensile::{Launch, MATRIX_INSTRUCTION, PROBLEM_TYPE, SUPPORT_PARAMS};
use crate::text::{Span, did_you_mean, join_or, nearest_name};
use crate::yaml::{Entry, Node};

pub static RULE: Rule = Rule {
    name: "custom-kernel-block",
    severity: Severity::Error,
    summary: "The `CustomKernel` block is malformed, or is absent and cannot be inferred.",
    explanation: "Under `tensilelite-next` the host launches a kernel by `CustomKernel: {args, \
        macrotile, threads, grid}`. Without the block Tensile infers it from the names in `.args`, \
        and stops at one that it does not know. A file with `Source` is external and must describe \
        itself in full. Our lists of argument types and semantics may be incomplete, so an unknown \
        one is a warning.",
};

const REQUIRED: [&str; 4] = ["args", "macrotile", "threads", "grid"];
const OPTIONAL: [&str; 5] = [
    "name",
    "generated",
    "workspaceType",
    "workspaceSizePerElemC",
    "workspaceSizePerElemBias",
];

/// A message lists the possible words only if they are fewer than this.
const MAX_LISTED: usize = 20;

pub fn check(context: &Context<'_>, reports: &mut Reports) {
    let Some(launch) = &context.table.launch else {
        return;
    };
    match context.config.entry("CustomKernel") {
        Some(block) if block.value.is_map() => check_block(launch, block, reports),
        Some(block) => wrong_type::report_not_mapping(block, reports),
        None => check_inference(context, launch, reports),
    }
    check_persistent_arguments(context.config, reports);
    check_external(context.config, reports);
}

fn check_external(config: &Node, reports: &mut Reports) {
    let Some(source) = config.entry("Source") else {
        return;
    };
    let mut missing = vec![
        "Version",
        "Features",
        PROBLEM_TYPE,
        MATRIX_INSTRUCTION,
        "CustomKernel",
    ];
    missing.retain(|key| config.get(key).is_none());
    if source.value.get("Origin").is_none() {
        missing.push("Source.Origin");
    }
    if !missing.is_empty() {
        let message = format!(
            "a kernel with Source is external and also needs {}",
            missing.join(", ")
        );
        reports.add_at(&RULE, source.key.span, message);
    }
}

fn check_keys(map: &Node, at: Span, required: &[&str], optional: &[&str], reports: &mut Reports) {
    for key in required {
        if map.get(key).is_none() {
            reports.add_at(&RULE, at, format!("`{key}` is required here"));
        }
    }
    let known = [required, optional].concat();
    for entry in map.entries() {
        let name = entry.name();
        if !known.contains(&name.as_str()) {
            let advice = did_you_mean(nearest_name(&name, known.iter().copied()));
            reports
                .add_at(&RULE, entry.key.span, format!("unknown key {name}{advice}"))
                .severity(Severity::Warning);
        }
    }
}

fn check_word(
    node: &Node,
    kind: &str,
    known: &[String],
    severity: Severity,
    reports: &mut Reports,
) {
    let word = node.as_str().unwrap_or_default();
    if !known.iter().any(|listed| listed == word) {
        let advice = match nearest_name(word, known.iter().map(String::as_str)) {
            None if known.len() < MAX_LISTED => format!("; it takes {}", join_or(known)),
            nearest => did_you_mean(nearest),
        };
        reports
            .add_at(&RULE, node.span, format!("unknown {kind} {node}{advice}"))
            .severity(severity);
    }
}

fn check_block(launch: &Launch, block: &Entry, reports: &mut Reports) {
    let map = &block.value;
    check_keys(map, block.key.span, &REQUIRED, &OPTIONAL, reports);
    check_triple(map, "macrotile", 0, reports);
    check_triple(map, "threads", 1, reports);
    if let Some(grid) = map.get("grid") {
        check_grid(launch, grid, reports);
    }
    if let Some(workspace) = map.get("workspaceType") {
        check_word(
            workspace,
            "workspace type",
            &launch.workspace_types,
            Severity::Error,
            reports,
        );
    }
    if let Some(arguments) = map.get("args") {
        check_arguments(launch, arguments, reports);
    }
}

fn check_triple(map: &Node, key: &str, least: i64, reports: &mut Reports) {
    let Some(node) = map.get(key) else { return };
    let items = node.as_ints().unwrap_or_default();
    if items.len() != 3 || items.iter().any(|&item| item < least) {
        let message = format!("{key} must be three positive integers, not {node}");
        reports.add_at(&RULE, node.span, message);
    }
}

fn check_grid(launch: &Launch, grid: &Node, reports: &mut Reports) {
    let Some(sides @ [_, _, _]) = grid.as_list() else {
        let message = "grid must have three items, such as [TilesX, TilesY, Batch]";
        reports.add_at(&RULE, grid.span, message);
        return;
    };
    for side in sides {
        check_word(side, "grid", &launch.grids, Severity::Error, reports);
    }
}

fn check_arguments(launch: &Launch, list: &Node, reports: &mut Reports) {
    let Some(arguments) = list.as_list() else {
        reports.add_at(&RULE, list.span, "args must be a list of {type, semantic}");
        return;
    };
    for argument in arguments {
        check_keys(
            argument,
            argument.span,
            &["type", "semantic"],
            &["padding", "index"],
            reports,
        );
        for (key, known) in [
            ("type", &launch.argument_types),
            ("semantic", &launch.semantics),
        ] {
            if let Some(word) = argument.get(key) {
                let kind = format!("argument {key}");
                check_word(word, &kind, known, Severity::Warning, reports);
            }
        }
    }
}

/// Whether the name is one of a series that Tensile knows, such as `strideA1` or `SizesFree0`.
fn is_numbered_name(name: &str) -> bool {
    const SERIES: [&str; 6] = [
        "SizesFree",
        "SizesSum",
        "strideMetadata",
        "strideMXSA",
        "strideMXSB",
        "StrideE",
    ];
    if name.starts_with("MagicNumberSize") || name.starts_with("MagicShiftSize") {
        return true;
    }
    if let Some(rest) = name.strip_prefix("stride")
        && let [b'A'..=b'Z', b'0'..=b'9', ..] = rest.as_bytes()
    {
        return true;
    }
    let mut endings = SERIES.iter().filter_map(|series| name.strip_prefix(series));
    endings.any(|ending| ending.starts_with(|c: char| c.is_ascii_digit()))
}

fn check_inference(context: &Context<'_>, launch: &Launch, reports: &mut Reports) {
    let Some(declared) = context.kernel.declared_kernels().first() else {
        return;
    };
    let Some(arguments) = declared.get(".args").and_then(Node::as_list) else {
        reports.add_at(
            &RULE,
            declared.span,
            "there is no CustomKernel block, and no .args to infer it from",
        );
        return;
    };
    // Workgroup-mapping arguments of rocRoller kernels are recognised by their expressions.
    for argument in arguments
        .iter()
        .filter(|argument| argument.get(".expression").is_none())
    {
        let Some(node) = argument.get(".name") else {
            reports.add_at(
                &RULE,
                argument.span,
                "there is no CustomKernel block, and this argument has no .name to infer it from",
            );
            return;
        };
        let name = node.as_str().unwrap_or_default();
        if !launch.argument_names.contains_key(name) && !is_numbered_name(name) {
            let nearest = did_you_mean(nearest_name(
                name,
                launch.argument_names.keys().map(String::as_str),
            ));
            let message = format!(
                "there is no CustomKernel block, and Tensile cannot infer one from the name \
                 {node}{nearest}"
            );
            reports.add_at(&RULE, node.span, message);
        }
    }
}

fn check_persistent_arguments(config: &Node, reports: &mut Reports) {
    let Some(support) = config.get(SUPPORT_PARAMS) else {
        return;
    };
    let arguments = config
        .get("CustomKernel")
        .and_then(|block| block.get("args")?.as_list());
    let version = support.get("PersistentLoopArgsVersion");
    let Some(version) = version.filter(|version| version.as_int() == Some(1)) else {
        let mut arguments = arguments.unwrap_or_default().iter();
        if let Some(grid) = arguments.find(|argument| has_semantic(argument, "PersistentGrid")) {
            let message = "a PersistentGrid argument needs PersistentLoopArgsVersion: 1";
            reports.add_at(&RULE, grid.span, message);
        }
        return;
    };
    let Some(layout_version) = support.get("KernArgsVersion") else {
        return;
    };
    if layout_version.as_int() != Some(3) {
        let message = "PersistentLoopArgsVersion 1 needs KernArgsVersion 3";
        reports.add_at(&RULE, version.span, message);
    }
    if let Some(arguments) = arguments
        && !arguments.windows(2).any(is_persistent_pair)
    {
        let message = "PersistentLoopArgsVersion 1 needs the uint32 arguments ItersPerTile and \
                       PersistentGrid side by side";
        reports.add_at(&RULE, version.span, message);
    }
}

fn has_semantic(argument: &Node, semantic: &str) -> bool {
    argument.get("semantic").and_then(Node::as_str) == Some(semantic)
}

fn is_persistent_pair(pair: &[Node]) -> bool {
    has_semantic(&pair[0], "ItersPerTile")
        && has_semantic(&pair[1], "PersistentGrid")
        && pair.iter().all(is_unpadded_uint32)
}

fn is_unpadded_uint32(argument: &Node) -> bool {
    let is_padded = argument.get("padding").is_some_and(Node::is_truthy);
    argument.get("type").and_then(Node::as_str) == Some("uint32") && !is_padded
}

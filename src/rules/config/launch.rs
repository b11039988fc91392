use super::{Context, wrong_type};
use crate::diagnostic::{Findings, Rule, Severity};
use crate::tensile::{Launch, MATRIX_INSTRUCTION, PROBLEM_TYPE, SUPPORT_PARAMS};
use crate::text::{Span, did_you_mean, join_or, nearest_name};
use crate::yaml::{Entry, Node};

pub static RULE: Rule = Rule {
    name: "custom-kernel-block",
    severity: Severity::Error,
    summary: "The `CustomKernel` block is malformed, or is absent and cannot be inferred.",
    explanation: "Under `tensilelite-next` the host launches a kernel by `CustomKernel: {args, macrotile, threads, \
grid}`. Without the block Tensile infers it from the names in `.args`, and stops at one that it does not know. A file \
with `Source` is external and must describe itself in full. Our lists of argument types and semantics may be \
incomplete, so an unknown one is a warning.",
};

const REQUIRED: [&str; 4] = ["args", "macrotile", "threads", "grid"];
const OPTIONAL: [&str; 5] = [
    "name",
    "generated",
    "workspaceType",
    "workspaceSizePerElemC",
    "workspaceSizePerElemBias",
];

pub fn check(context: &Context<'_>, findings: &mut Findings<'_>) {
    let Some(launch) = &context.table.launch else {
        return;
    };
    let block = context.config.entry("CustomKernel");
    match block {
        Some(block) if block.value.is_map() => check_block(launch, block, findings),
        Some(block) => wrong_type::report_not_mapping(block, findings),
        None => check_inference(context, launch, findings),
    }
    check_persistent_arguments(context.config, findings);
    if let Some(source) = context.config.entry("Source") {
        let keys = [
            "Version",
            "Features",
            PROBLEM_TYPE,
            MATRIX_INSTRUCTION,
            "CustomKernel",
        ];
        let mut missing: Vec<&str> = keys
            .into_iter()
            .filter(|key| context.config.get(key).is_none())
            .collect();
        missing.extend(
            source
                .value
                .get("Origin")
                .is_none()
                .then_some("Source.Origin"),
        );
        if !missing.is_empty() {
            let message = format!(
                "a kernel with Source is external and also needs {}",
                missing.join(", ")
            );
            findings.report(&RULE, source.key.span, message);
        }
    }
}

fn check_keys(
    map: &Node,
    at: Span,
    required: &[&str],
    optional: &[&str],
    findings: &mut Findings<'_>,
) {
    for key in required.iter().filter(|key| map.get(key).is_none()) {
        findings.report(&RULE, at, format!("`{key}` is required here"));
    }
    let known = || required.iter().chain(optional).copied();
    for entry in map
        .entries()
        .iter()
        .filter(|entry| !known().any(|key| key == entry.name()))
    {
        let message = format!(
            "unknown key {}{}",
            entry.name(),
            did_you_mean(nearest_name(&entry.name(), known()))
        );
        findings
            .report(&RULE, entry.key.span, message)
            .severity(Severity::Warning);
    }
}

fn check_word(
    node: &Node,
    kind: &str,
    known: &[String],
    severity: Severity,
    findings: &mut Findings<'_>,
) {
    let word = node.as_str().unwrap_or_default();
    if !known.iter().any(|listed| listed == word) {
        let advice = match nearest_name(word, known.iter().map(String::as_str)) {
            None if known.len() < 20 => format!("; it takes {}", join_or(known)),
            nearest => did_you_mean(nearest),
        };
        findings
            .report(&RULE, node.span, format!("unknown {kind} {node}{advice}"))
            .severity(severity);
    }
}

fn check_block(launch: &Launch, block: &Entry, findings: &mut Findings<'_>) {
    let map = &block.value;
    check_keys(map, block.key.span, &REQUIRED, &OPTIONAL, findings);
    for key in ["macrotile", "threads"] {
        let is_triple = |items: Vec<i64>| {
            items.len() == 3
                && items
                    .iter()
                    .all(|&item| item >= i64::from(key == "threads"))
        };
        if let Some(node) = map
            .get(key)
            .filter(|node| !node.as_ints().is_some_and(is_triple))
        {
            findings.report(
                &RULE,
                node.span,
                format!("{key} must be three positive integers, not {node}"),
            );
        }
    }
    if let Some(grid) = map.get("grid") {
        match grid.as_list() {
            Some(sides @ [_, _, _]) => sides.iter().for_each(|side| {
                check_word(side, "grid", &launch.grids, Severity::Error, findings)
            }),
            _ => {
                _ = findings.report(
                    &RULE,
                    grid.span,
                    "grid must have three items, such as [TilesX, TilesY, Batch]",
                )
            }
        }
    }
    if let Some(workspace) = map.get("workspaceType") {
        check_word(
            workspace,
            "workspace type",
            &launch.workspace_types,
            Severity::Error,
            findings,
        );
    }
    let Some(arguments) = map.get("args") else {
        return;
    };
    let Some(arguments) = arguments.as_list() else {
        findings.report(
            &RULE,
            arguments.span,
            "args must be a list of {type, semantic}",
        );
        return;
    };
    for argument in arguments {
        check_keys(
            argument,
            argument.span,
            &["type", "semantic"],
            &["padding", "index"],
            findings,
        );
        for (key, known) in [
            ("type", &launch.argument_types),
            ("semantic", &launch.semantics),
        ] {
            if let Some(word) = argument.get(key) {
                check_word(
                    word,
                    &format!("argument {key}"),
                    known,
                    Severity::Warning,
                    findings,
                );
            }
        }
    }
}

fn is_numbered_name(name: &str) -> bool {
    let numbered = |rest: Option<&str>| {
        rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let tensor_stride = name
        .strip_prefix("stride")
        .and_then(|rest| rest.strip_prefix(|c: char| c.is_ascii_uppercase()));
    let prefixes = [
        "SizesFree",
        "SizesSum",
        "strideMetadata",
        "strideMXSA",
        "strideMXSB",
        "StrideE",
    ];
    numbered(tensor_stride)
        || prefixes
            .iter()
            .any(|prefix| numbered(name.strip_prefix(prefix)))
        || ["MagicNumberSize", "MagicShiftSize"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

fn check_inference(context: &Context<'_>, launch: &Launch, findings: &mut Findings<'_>) {
    let Some(declared) = context.kernel.declared_kernels().first() else {
        return;
    };
    let Some(arguments) = declared.get(".args").and_then(Node::as_list) else {
        findings.report(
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
            findings.report(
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
                "there is no CustomKernel block, and Tensile cannot infer one from the name {node}{nearest}"
            );
            findings.report(&RULE, node.span, message);
        }
    }
}

fn check_persistent_arguments(config: &Node, findings: &mut Findings<'_>) -> Option<()> {
    let support = config.get(SUPPORT_PARAMS)?;
    let arguments = config
        .get("CustomKernel")
        .and_then(|block| block.get("args")?.as_list());
    let is = |argument: &Node, semantic: &str| {
        argument.get("semantic").and_then(Node::as_str) == Some(semantic)
    };
    let Some(version) = support
        .get("PersistentLoopArgsVersion")
        .filter(|version| version.as_int() == Some(1))
    else {
        let grid = arguments?
            .iter()
            .find(|argument| is(argument, "PersistentGrid"))?;
        findings.report(
            &RULE,
            grid.span,
            "a PersistentGrid argument needs PersistentLoopArgsVersion: 1",
        );
        return None;
    };
    if support.get("KernArgsVersion")?.as_int() != Some(3) {
        findings.report(
            &RULE,
            version.span,
            "PersistentLoopArgsVersion 1 needs KernArgsVersion 3",
        );
    }
    let is_word = |argument: &Node| {
        argument.get("type").and_then(Node::as_str) == Some("uint32")
            && !argument.get("padding").is_some_and(Node::is_truthy)
    };
    let is_pair = |pair: &[Node]| {
        is(&pair[0], "ItersPerTile") && is(&pair[1], "PersistentGrid") && pair.iter().all(is_word)
    };
    if !arguments?.windows(2).any(is_pair) {
        let message = "PersistentLoopArgsVersion 1 needs the uint32 arguments ItersPerTile and PersistentGrid side by side";
        findings.report(&RULE, version.span, message);
    }
    Some(())
}

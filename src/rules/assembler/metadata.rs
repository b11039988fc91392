//! Why LLVM calls the metadata invalid. It says no more than that, on the closing directive.

use crate::kernel::Kernel;
use crate::text::{Span, did_you_mean, nearest_name};
use crate::yaml::{Node, Value};

const KERNEL_NAMES: [&str; 2] = [".name", ".symbol"];
const KERNEL_NUMBERS: [&str; 8] = [
    ".kernarg_segment_size",
    ".kernarg_segment_align",
    ".group_segment_fixed_size",
    ".private_segment_fixed_size",
    ".max_flat_workgroup_size",
    ".wavefront_size",
    ".sgpr_count",
    ".vgpr_count",
];
const ARGUMENT_NUMBERS: [&str; 2] = [".size", ".offset"];
const ARGUMENT_WORDS: [(&str, &[&str]); 4] = [
    (
        ".value_kind",
        &[
            "by_value",
            "global_buffer",
            "dynamic_shared_pointer",
            "sampler",
            "image",
            "pipe",
            "queue",
        ],
    ),
    (
        ".address_space",
        &[
            "private", "global", "constant", "local", "generic", "region",
        ],
    ),
    (".access", ACCESS),
    (".actual_access", ACCESS),
];
const ACCESS: &[&str] = &["read_only", "write_only", "read_write"];

type Causes = Vec<(Span, String)>;

fn require(map: &Node, what: &str, numbers: &[&str], others: &[&str], causes: &mut Causes) {
    let at = map
        .entries()
        .first()
        .map_or(map.span, |entry| entry.key.span);
    let required = || numbers.iter().chain(others).copied();
    for key in required() {
        let unknown = map
            .entries()
            .iter()
            .filter_map(|entry| entry.key.as_str())
            .filter(|name| required().all(|key| key != *name));
        match map.get(key) {
            None => match nearest_name(key, unknown)
                .filter(|near| strsim::osa_distance(near, key) <= 2)
                .and_then(|near| map.entry(near))
            {
                Some(slip) => causes.push((
                    slip.key.span,
                    format!(
                        "{key} is missing from {what}; is {} a slip of it?",
                        slip.name()
                    ),
                )),
                None => causes.push((at, format!("{key} is missing from {what}"))),
            },
            Some(node) if numbers.contains(&key) && !matches!(node.value, Value::Int(_)) => {
                causes.push((node.span, format!("{key} must be an integer, not {node}")));
            }
            Some(_) => {}
        }
    }
}

pub fn causes(kernel: &Kernel) -> Causes {
    let mut causes = Vec::new();
    for root in kernel
        .metadata
        .iter()
        .filter_map(|block| block.document.root.as_ref())
    {
        require(
            root,
            "the metadata",
            &[],
            &["amdhsa.version", "amdhsa.kernels"],
            &mut causes,
        );
        if let Some(version) = root
            .get("amdhsa.version")
            .filter(|node| node.as_ints().is_none_or(|items| items.len() != 2))
        {
            causes.push((
                version.span,
                format!("amdhsa.version must be two integers, not {version}"),
            ));
        }
        if let Some(kernels) = root
            .entry("amdhsa.kernels")
            .filter(|entry| entry.value.as_list().is_none())
        {
            causes.push((kernels.key.span, "amdhsa.kernels must be a list".to_owned()));
        }
    }
    for declared in kernel.declared_kernels() {
        require(
            declared,
            "this kernel's entry",
            &KERNEL_NUMBERS,
            &KERNEL_NAMES,
            &mut causes,
        );
        for argument in declared
            .get(".args")
            .and_then(Node::as_list)
            .unwrap_or_default()
        {
            require(
                argument,
                "this argument",
                &ARGUMENT_NUMBERS,
                &[".value_kind"],
                &mut causes,
            );
            for (key, known) in ARGUMENT_WORDS {
                let is_known = |word: &str| known.contains(&word) || word.starts_with("hidden_");
                if let Some(node) = argument
                    .get(key)
                    .filter(|node| !node.as_str().is_some_and(is_known))
                {
                    let nearest = did_you_mean(nearest_name(
                        node.as_str().unwrap_or_default(),
                        known.iter().copied(),
                    ));
                    causes.push((node.span, format!("{key} cannot be {node}{nearest}")));
                }
            }
        }
    }
    causes
}

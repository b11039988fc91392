//! Why LLVM calls the metadata invalid. It says no more than that, on the closing directive.

use crate::kernel::Kernel;
use crate::text::{Span, did_you_mean, nearest_name};
use crate::yaml::{Entry, Node, Value};

pub const LLVM_SAYS: &str = "invalid HSA metadata";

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

/// Each fault is a span and what is wrong there.
type Faults = Vec<(Span, String)>;

pub fn faults(kernel: &Kernel) -> Faults {
    let mut faults = Vec::new();
    for block in &kernel.metadata {
        if let Some(root) = &block.document.root {
            check_root(root, &mut faults);
        }
    }
    for declared in kernel.declared_kernels() {
        require(
            declared,
            "this kernel's entry",
            &KERNEL_NUMBERS,
            &KERNEL_NAMES,
            &mut faults,
        );
        let arguments = declared.get(".args").and_then(Node::as_list);
        for argument in arguments.unwrap_or_default() {
            check_argument(argument, &mut faults);
        }
    }
    faults
}

/// `map` must have the keys in `numbers`, with integers as values, and those in `others`.
fn require(map: &Node, what: &str, numbers: &[&str], others: &[&str], faults: &mut Faults) {
    let required = [numbers, others].concat();
    for key in &required {
        if let Some(node) = map.get(key) {
            if numbers.contains(key) && !matches!(node.value, Value::Int(_)) {
                faults.push((node.span, format!("{key} must be an integer, not {node}")));
            }
        } else if let Some(entry) = misspelling_of(key, map, &required) {
            let name = entry.name();
            let fault = format!("{key} is missing from {what}; is {name} a slip of it?");
            faults.push((entry.key.span, fault));
        } else {
            let first = map.entries().first();
            let span = first.map_or(map.span, |entry| entry.key.span);
            faults.push((span, format!("{key} is missing from {what}")));
        }
    }
}

fn misspelling_of<'a>(key: &str, map: &'a Node, required: &[&str]) -> Option<&'a Entry> {
    let names = map.entries().iter().filter_map(|entry| entry.key.as_str());
    let nearest = nearest_name(key, names.filter(|name| !required.contains(name)))?;
    if strsim::osa_distance(nearest, key) > 2 {
        return None;
    }
    map.entry(nearest)
}

fn check_root(root: &Node, faults: &mut Faults) {
    let required = ["amdhsa.version", "amdhsa.kernels"];
    require(root, "the metadata", &[], &required, faults);
    if let Some(version) = root.get("amdhsa.version")
        && version.as_ints().is_none_or(|items| items.len() != 2)
    {
        let fault = format!("amdhsa.version must be two integers, not {version}");
        faults.push((version.span, fault));
    }
    if let Some(kernels) = root.entry("amdhsa.kernels")
        && kernels.value.as_list().is_none()
    {
        faults.push((kernels.key.span, "amdhsa.kernels must be a list".to_owned()));
    }
}

fn check_argument(argument: &Node, faults: &mut Faults) {
    require(
        argument,
        "this argument",
        &ARGUMENT_NUMBERS,
        &[".value_kind"],
        faults,
    );
    for (key, known) in ARGUMENT_WORDS {
        let Some(node) = argument.get(key) else {
            continue;
        };
        let word = node.as_str().unwrap_or_default();
        if !known.contains(&word) && !word.starts_with("hidden_") {
            let advice = did_you_mean(nearest_name(word, known.iter().copied()));
            faults.push((node.span, format!("{key} cannot be {node}{advice}")));
        }
    }
}

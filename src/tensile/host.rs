//! The arguments that Tensile's host writes for one GEMM, as far as the kernel's own config decides them.

use super::{Problem, SUPPORT_PARAMS, Table};
use crate::yaml::Node;

const HEADER: [&str; 4] = ["Gemm info", "kernel info0", "kernel info1", "numWG"];
const OPTIONAL: [&str; 9] = [
    "AddressScaleA",
    "AddressScaleB",
    "AddressScaleC",
    "AddressScaleD",
    "AddressScaleAlphaVec",
    "bias",
    "biasType",
    "StrideBias",
    "beta",
];

#[derive(Clone, Debug)]
pub struct HostArgument {
    /// As Tensile's generator declares it.
    pub name: String,
    pub offset: u64,
    pub size: u64,
}

/// The generator's spellings have varied.
fn plain_name(name: &str) -> String {
    let name = name.to_ascii_lowercase().replace([' ', '_'], "");
    match name.strip_prefix("address").unwrap_or(&name) {
        "kernelinfo" | "internalargs" => "kernelinfo0".to_owned(),
        other => other.to_owned(),
    }
}

pub fn is_header_name(name: &str) -> bool {
    HEADER
        .iter()
        .any(|known| plain_name(known) == plain_name(name))
}

impl HostArgument {
    pub fn end(&self) -> u64 {
        self.offset + self.size
    }

    pub fn is_named(&self, name: &str) -> bool {
        plain_name(&self.name) == plain_name(name)
    }
}

#[derive(Clone, Debug)]
pub struct HostLayout {
    pub version: i64,
    pub arguments: Vec<HostArgument>,
}

impl HostLayout {
    /// Whether the host writes an argument of this name for some configs only.
    pub fn knows_name(name: &str) -> bool {
        is_header_name(name)
            || OPTIONAL
                .iter()
                .any(|known| plain_name(known) == plain_name(name))
    }

    /// Empty if it cannot be told. Version 3 has two, since some hosts write it in the older order.
    /// `has_workspace` says that the kernel is for Stream-K, whatever its config says.
    pub fn candidates(config: &Node, table: &Table, has_workspace: bool) -> Vec<Self> {
        let of = |is_reordered: bool| Self::new(config, table, has_workspace, is_reordered);
        match of(false) {
            Some(older) if older.version == 3 => of(true).into_iter().chain([older]).collect(),
            only => only.into_iter().collect(),
        }
    }

    fn add(&mut self, is_written: bool, names: &[&str], size: u64) {
        for name in names.iter().filter(|_| is_written) {
            let offset = self.arguments.last().map_or(0, HostArgument::end);
            self.arguments.push(HostArgument {
                name: (*name).to_owned(),
                offset,
                size,
            });
        }
    }

    fn new(config: &Node, table: &Table, has_workspace: bool, is_reordered: bool) -> Option<Self> {
        let problem = Problem::of(config, table)
            .filter(|problem| problem.node.get("IndexAssignmentsA").is_none())?;
        let support = config.get(SUPPORT_PARAMS)?;
        let version = support
            .get("KernArgsVersion")?
            .as_int()
            .filter(|version| (0..=3).contains(version))?;
        let is_universal = support.get("UseUniversalArgs").is_none_or(Node::is_truthy);
        let is_set = |key: &str| config.get(key).is_some_and(Node::is_truthy);
        let is_stream_k = is_set("StreamK") || has_workspace;
        let has_workspace = has_workspace || (is_stream_k && !is_set("StreamKAtomic"));
        let header = &HEADER[..if version == 0 { 2 } else { 4 }];
        let free = if problem.is_on("Batched") { 3 } else { 2 };
        let scalar = u64::from(table.data_type_named(problem.compute_char()?)?.bits / 8).max(4);
        let inputs = [
            ("A", true),
            ("MXSA", problem.is_on("MXBlockA")),
            ("B", true),
            ("MXSB", problem.is_on("MXBlockB")),
            ("Metadata", problem.is_on("Sparse")),
        ];
        let strides = |layout: &mut Self, tensor: &str, is_written: bool, initial: &str| {
            let count = free - usize::from(!problem.is_on(initial));
            (0..count)
                .for_each(|index| layout.add(is_written, &[&format!("stride{tensor}{index}")], 4));
        };
        let output_strides = |layout: &mut Self| {
            ["D", "C"]
                .iter()
                .for_each(|tensor| strides(layout, tensor, true, "UseInitialStridesCD"))
        };

        let mut layout = Self {
            version,
            arguments: Vec::new(),
        };
        layout.add(is_universal, header, 4);
        layout.add(true, &["SizesFree0", "SizesFree1", "SizesFree2"][..free], 4);
        layout.add(true, &["SizesSum0"], 4);
        layout.add(!is_reordered, &["D", "C"], 8);
        inputs[..if is_reordered { 4 } else { 5 }]
            .iter()
            .for_each(|&(tensor, is_written)| layout.add(is_written, &[tensor], 8));
        if is_reordered && (is_stream_k || inputs[1].1 || inputs[3].1 || inputs[4].1) {
            return Some(layout);
        }
        layout.add(has_workspace, &["AddressWS", "AddressFlags"], 8);
        if !is_reordered {
            output_strides(&mut layout);
        }
        inputs.iter().for_each(|&(tensor, is_written)| {
            strides(&mut layout, tensor, is_written, "UseInitialStridesAB")
        });
        layout.add(true, &["alpha"], scalar);
        layout.add(is_reordered || problem.is_on("UseBeta"), &["beta"], scalar);
        if is_reordered {
            layout.add(true, &["D", "C"], 8);
            output_strides(&mut layout);
        }
        // Stream-K's words come here or last, by the host's age.
        if !is_stream_k {
            layout.add(
                !is_universal && !problem.is_on("GroupedGemm"),
                &header[1..],
                4,
            );
            layout.add(problem.is_on("UseScaleAB"), &OPTIONAL[..2], 8);
            layout.add(problem.is_on("UseScaleCD"), &OPTIONAL[2..4], 8);
            layout.add(
                problem.is_on("UseScaleAlphaVec"),
                &["AddressScaleAlphaVec"],
                8,
            );
            layout.add(problem.is_on("UseBias"), &["bias"], 8);
            layout.add(
                problem.is_on("UseBias") && !problem.is_on("Gradient"),
                &["biasType", "StrideBias"],
                4,
            );
        }
        Some(layout)
    }
}

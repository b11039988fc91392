//! The arguments that Tensile's host writes for one GEMM, as far as the kernel's own config decides
//! them.

use super::{Problem, SUPPORT_PARAMS, Table};
use crate::yaml::Node;

const HEADER: [&str; 4] = ["Gemm info", "kernel info0", "kernel info1", "numWG"];
/// The host writes these for some configs only.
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
    /// The name is the one that Tensile's generator declares.
    pub name: String,
    pub offset: u64,
    pub size: u64,
}

/// Reduces a name to a form that can be compared, because the generator's spellings have varied.
pub fn plain_name(name: &str) -> String {
    let name = name.to_ascii_lowercase().replace([' ', '_'], "");
    match name.strip_prefix("address").unwrap_or(&name) {
        "kernelinfo" | "internalargs" => "kernelinfo0".to_owned(),
        other => other.to_owned(),
    }
}

fn is_among(names: &[&str], name: &str) -> bool {
    let name = plain_name(name);
    names.iter().any(|known| plain_name(known) == name)
}

pub fn is_header_name(name: &str) -> bool {
    is_among(&HEADER, name)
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
        is_header_name(name) || is_among(&OPTIONAL, name)
    }

    /// Gives no layout if it cannot be told. Version 3 has two, since some hosts write it in the
    /// older order. `has_workspace` says that the kernel is for Stream-K, whatever its config says.
    pub fn candidates(config: &Node, table: &Table, has_workspace: bool) -> Vec<Self> {
        let Some(gemm) = Gemm::of(config, table, has_workspace) else {
            return Vec::new();
        };
        if gemm.version == 3 {
            vec![gemm.newer_layout(), gemm.older_layout()]
        } else {
            vec![gemm.older_layout()]
        }
    }

    /// Appends arguments that have `size` bytes each.
    fn add(&mut self, names: &[&str], size: u64) {
        for &name in names {
            let offset = self.arguments.last().map_or(0, HostArgument::end);
            self.arguments.push(HostArgument {
                name: name.to_owned(),
                offset,
                size,
            });
        }
    }
}

const WORD: u64 = 4;
const POINTER: u64 = 8;
const OUTPUTS: [&str; 2] = ["D", "C"];

/// The parts of a config that decide the arguments.
struct Gemm<'a> {
    problem: Problem<'a>,
    version: i64,
    /// Whether the header comes first, and not after the other arguments.
    is_universal: bool,
    is_stream_k: bool,
    has_workspace: bool,
    /// The size of alpha, and of beta.
    scalar_size: u64,
}

impl<'a> Gemm<'a> {
    fn of(config: &'a Node, table: &'a Table, has_workspace: bool) -> Option<Self> {
        let problem = Problem::of(config, table)?;
        let support = config.get(SUPPORT_PARAMS)?;
        let version = support.get("KernArgsVersion")?.as_int()?;
        if problem.node.get("IndexAssignmentsA").is_some() || !(0..=3).contains(&version) {
            return None;
        }
        let is_set = |key: &str| config.get(key).is_some_and(Node::is_truthy);
        let compute_type = table.data_type_named(problem.compute_char()?)?;
        Some(Self {
            problem,
            version,
            is_universal: support.get("UseUniversalArgs").is_none_or(Node::is_truthy),
            is_stream_k: has_workspace || is_set("StreamK"),
            has_workspace: has_workspace || (is_set("StreamK") && !is_set("StreamKAtomic")),
            scalar_size: u64::from(compute_type.bits / 8).max(WORD),
        })
    }

    /// In the older order the outputs come before the inputs.
    fn older_layout(&self) -> HostLayout {
        let mut layout = self.header_and_sizes();
        let inputs = self.inputs();
        layout.add(&OUTPUTS, POINTER);
        layout.add(&inputs, POINTER);
        if self.has_workspace {
            layout.add(&["AddressWS", "AddressFlags"], POINTER);
        }
        self.add_strides(&mut layout, &OUTPUTS, "UseInitialStridesCD");
        self.add_strides(&mut layout, &inputs, "UseInitialStridesAB");
        layout.add(&["alpha"], self.scalar_size);
        if self.problem.is_on("UseBeta") {
            layout.add(&["beta"], self.scalar_size);
        }
        // Stream-K's words come here or last, by the host's age, so the rest is not known.
        if !self.is_stream_k {
            self.add_epilogue(&mut layout);
        }
        layout
    }

    /// In the newer order the outputs come after alpha and beta.
    fn newer_layout(&self) -> HostLayout {
        let mut layout = self.header_and_sizes();
        let inputs = self.inputs();
        let is_plain = inputs == ["A", "B"] && !self.is_stream_k;
        layout.add(
            inputs.strip_suffix(&["Metadata"]).unwrap_or(&inputs),
            POINTER,
        );
        // The rest is known only for a GEMM without Stream-K, block scales or sparsity.
        if !is_plain {
            return layout;
        }
        self.add_strides(&mut layout, &inputs, "UseInitialStridesAB");
        layout.add(&["alpha", "beta"], self.scalar_size);
        layout.add(&OUTPUTS, POINTER);
        self.add_strides(&mut layout, &OUTPUTS, "UseInitialStridesCD");
        self.add_epilogue(&mut layout);
        layout
    }

    fn header(&self) -> &'static [&'static str] {
        if self.version == 0 {
            &HEADER[..2]
        } else {
            &HEADER
        }
    }

    fn free_sizes(&self) -> &'static [&'static str] {
        if self.problem.is_on("Batched") {
            &["SizesFree0", "SizesFree1", "SizesFree2"]
        } else {
            &["SizesFree0", "SizesFree1"]
        }
    }

    fn header_and_sizes(&self) -> HostLayout {
        let mut layout = HostLayout {
            version: self.version,
            arguments: Vec::new(),
        };
        if self.is_universal {
            layout.add(self.header(), WORD);
        }
        layout.add(self.free_sizes(), WORD);
        layout.add(&["SizesSum0"], WORD);
        layout
    }

    fn inputs(&self) -> Vec<&'static str> {
        let mut inputs = vec!["A"];
        if self.problem.is_on("MXBlockA") {
            inputs.push("MXSA");
        }
        inputs.push("B");
        if self.problem.is_on("MXBlockB") {
            inputs.push("MXSB");
        }
        if self.problem.is_on("Sparse") {
            inputs.push("Metadata");
        }
        inputs
    }

    /// A tensor's first stride is written only if the key `initial_strides` is on.
    fn add_strides(&self, layout: &mut HostLayout, tensors: &[&str], initial_strides: &str) {
        let mut count = self.free_sizes().len();
        if !self.problem.is_on(initial_strides) {
            count -= 1;
        }
        for tensor in tensors {
            for index in 0..count {
                layout.add(&[&format!("stride{tensor}{index}")], WORD);
            }
        }
    }

    fn add_epilogue(&self, layout: &mut HostLayout) {
        let problem = self.problem;
        if !self.is_universal && !problem.is_on("GroupedGemm") {
            layout.add(&self.header()[1..], WORD);
        }
        if problem.is_on("UseScaleAB") {
            layout.add(&["AddressScaleA", "AddressScaleB"], POINTER);
        }
        if problem.is_on("UseScaleCD") {
            layout.add(&["AddressScaleC", "AddressScaleD"], POINTER);
        }
        if problem.is_on("UseScaleAlphaVec") {
            layout.add(&["AddressScaleAlphaVec"], POINTER);
        }
        if problem.is_on("UseBias") {
            layout.add(&["bias"], POINTER);
            if !problem.is_on("Gradient") {
                layout.add(&["biasType", "StrideBias"], WORD);
            }
        }
    }
}

//! Reads a [`Spec`] from a kernel's config, and from its name and arguments where that is silent.

mod choices;

use anyhow::{Context, Result, anyhow, bail};

use super::case::Axis;
use super::fields::{self, Field, Role, Share};
use super::knob::{Knob, PerKnob};
use super::name::{self, Types};
use super::overrides::{Override, value_of};
use super::spec::{Lengths, Reduction, Spec};
use crate::emulator::{Launch, Number};
use crate::isa::{Element, Family};
use crate::program::Code;
use crate::tensile::{Geometry, HostLayout, PROBLEM_TYPE, Problem, SUPPORT_PARAMS, Table};
use crate::yaml::Node;

/// The reference computes none of these.
const UNSUPPORTED_KEYS: [&str; 14] = [
    "Sparse",
    "UseE",
    "Gradient",
    "OutputAmaxD",
    "StochasticRounding",
    "UseInitialStridesAB",
    "UseInitialStridesCD",
    "MXBlockA",
    "MXBlockB",
    "SwizzleTensorA",
    "SwizzleTensorB",
    "ScaleBlockSizeA",
    "UseGateResidual",
    "IndexAssignmentsA",
];

/// This is far above any real side of a tile or multiple, and keeps the chosen cases small.
const MAX_LENGTH: f64 = 4096.0;

struct Reader<'a> {
    code: &'a Code<'a>,
    config: &'a Node,
    table: &'a Table,
    problem: Option<Problem<'a>>,
    overrides: &'a [Override],
    assumptions: Vec<String>,
}

impl Spec {
    /// The error says why the kernel cannot be tested.
    pub fn of(code: &Code<'_>, overrides: &[Override]) -> Result<Self> {
        let (config, table) = code.config().context(
            "it has no custom.config, and so is no GEMM of Tensile's; `wavebench adopt` writes \
             one, and `wavebench emulate` runs any kernel",
        )?;
        Reader {
            code,
            config,
            table,
            problem: Problem::of(config, table),
            overrides,
            assumptions: Vec::new(),
        }
        .read()
    }
}

impl<'a> Reader<'a> {
    fn node(&self, key: &str) -> Option<&'a Node> {
        let config = self.config;
        let in_section = |section| config.get(section)?.get(key);
        config
            .get(key)
            .or_else(|| in_section(SUPPORT_PARAMS))
            .or_else(|| in_section(PROBLEM_TYPE))
    }

    /// The number that the user or the file gives.
    fn stated(&self, key: &str) -> Option<f64> {
        value_of(self.overrides, key).or_else(|| self.node(key)?.as_number())
    }

    fn number(&self, key: &str) -> f64 {
        let default = || {
            let table = self.table;
            let mut sections = [
                &table.parameters,
                &table.support_params,
                &table.problem_type,
            ]
            .into_iter();
            let default = sections
                .find_map(|section| section.get(key))?
                .default
                .as_ref()?;
            default.as_f64().or(default.as_bool().map(f64::from))
        };
        self.stated(key).or_else(default).unwrap_or(0.0)
    }

    fn assume(&mut self, what: &str) {
        self.assumptions.push(what.to_owned());
    }

    fn is_on(&self, key: &str) -> bool {
        self.number(key) != 0.0
    }

    fn length(&self, key: &str) -> Option<u64> {
        self.stated(key)
            .filter(|length| (1.0..=MAX_LENGTH).contains(length))
            .map(|length| length as u64)
    }

    fn read(mut self) -> Result<Spec> {
        for key in UNSUPPORTED_KEYS {
            if self.node(key).is_some_and(Node::is_truthy) {
                bail!("the reference does not compute a problem with `{key}`");
            }
        }
        if !self.is_on("StridedBatched") {
            bail!("the test does not launch batches as lists of pointers");
        }
        let version = self.number("KernArgsVersion") as u32;
        let is_universal = self.is_on("UseUniversalArgs");
        let is_grouped = self.is_on("GroupedGemm");
        let fields = self.fields(version, !is_universal && !is_grouped)?;
        let (types, transposes) = self.problem()?;
        let family = self.code.family;
        let number = |letters: &str, input| {
            number_of(letters, input, family).context(format!(
                "the reference does not compute with the type {letters}"
            ))
        };
        let threads = self
            .code
            .metadata
            .map_or(0, |metadata| metadata.max_threads);
        if !(1..=Launch::MAX_WORK_ITEMS.into()).contains(&threads) {
            bail!("its metadata gives no `.max_flat_workgroup_size` from 1 to 1024");
        }
        let scales = self.node("UseScaleAB").and_then(Node::as_str);
        let mut spec = Spec {
            inputs: [number(&types.inputs[0], 0)?, number(&types.inputs[1], 1)?],
            multiplied_bits: number(&types.multiplied, 0)?.bits(),
            result: number(&types.result, 0)?,
            compute: number(&types.compute, 0)?,
            transposes,
            has_vector_scales: scales
                .map_or(name::has_vector_scales(&self.code.entry.name), |kind| {
                    kind == "Vector"
                }),
            threads: threads as u32,
            version,
            is_universal,
            is_grouped,
            takes_mapping: self.is_on("SupportCustomWGM"),
            takes_stagger: self.is_on("SupportCustomStaggerU"),
            reduction: self.reduction(&fields),
            stream_k: self.stream_k(&fields),
            fields,
            lengths: self.lengths(transposes)?,
            claims_no_sizes: self.problem.is_none()
                && Axis::ALL
                    .iter()
                    .all(|axis| self.stated(axis.multiple_key()).is_none()),
            choices: PerKnob::default(),
            overrides: self.overrides.to_vec(),
            assumptions: Vec::new(),
        };
        if spec.claims_no_sizes {
            self.assume(
                "the config states no problem and no multiples, so only whole tiles and whole \
                 trips along K are chosen",
            );
        }
        for knob in Knob::ALL {
            spec.choices[knob] = self.choices(knob, &spec)?;
        }
        let adds_atomically = spec.reduction == Reduction::Atomics
            && (spec.stream_k > 0 || spec.choices[Knob::GlobalSplitU][0] > 1.0);
        if adds_atomically && !has_plain_epilogue(&spec) {
            bail!(
                "the test adds atomically only into a D of the compute type, without a bias or an \
                 activation"
            );
        }
        spec.assumptions = self.assumptions;
        Ok(spec)
    }

    fn fields(&mut self, version: u32, has_late_header: bool) -> Result<Vec<Field>> {
        let declared = self
            .code
            .metadata
            .iter()
            .flat_map(|metadata| &metadata.arguments);
        let mut names: Vec<String> = declared
            .filter(|argument| !argument.is_hidden())
            .map(|argument| argument.label())
            .collect();
        if !names.iter().any(|name| fields::names_a_size(name)) {
            let layouts = HostLayout::candidates(self.config, self.table, false);
            let layout = layouts.first().context(
                "neither its config nor its arguments are those of a GEMM; `wavebench emulate` \
                 runs any kernel",
            )?;
            names = layout
                .arguments
                .iter()
                .map(|argument| argument.name.clone())
                .collect();
            self.assume(
                "`.args` does not have Tensile's names, so the arguments are those that the config \
                 implies",
            );
        }
        fields::in_host_order(&names, version, has_late_header)
            .map_err(|name| anyhow!("the test does not know what to pass as its argument `{name}`"))
    }

    fn problem(&mut self) -> Result<(Types, [bool; 2])> {
        let keys = ["TransposeA", "TransposeB"];
        if let Some(problem) = self.problem {
            let types = types_of(problem).context("its ProblemType has no valid DataType")?;
            return Ok((types, keys.map(|key| self.is_on(key))));
        }
        let named = name::problem(&self.code.entry.name)
            .context("neither a ProblemType nor its name says which types it multiplies")?;
        let Types {
            inputs: [a, b],
            result,
            compute,
            ..
        } = &named.types;
        self.assume(&format!(
            "the config has no ProblemType, so the name gives the transposes and the types: A \
                 {a}, B {b}, D {result}, compute {compute}"
        ));
        let transposes = [0, 1].map(|input| {
            self.stated(keys[input])
                .map_or(named.transposes[input], |value| value != 0.0)
        });
        Ok((named.types, transposes))
    }

    fn reduction(&self, fields: &[Field]) -> Reduction {
        let algorithm = self.node("GlobalSplitUAlgorithm").and_then(Node::as_str);
        if fields.contains(&Field::FinalD) {
            Reduction::Synchronizer
        } else if self.is_on("StreamKAtomic")
            || (algorithm == Some("SingleBuffer") && !fields.contains(&Field::Workspace))
        {
            Reduction::Atomics
        } else {
            Reduction::Slices
        }
    }

    fn stream_k(&mut self, fields: &[Field]) -> u32 {
        if !fields.iter().any(|field| matches!(field, Field::Share(_))) {
            return 0;
        }
        if self.is_on("StreamK") {
            return self.number("StreamK") as u32;
        }
        self.assume("its arguments say that it is a Stream-K kernel");
        // The kinds from 2 up take the same arguments.
        if fields.contains(&Field::Share(Share::SharedTiles)) {
            2
        } else {
            1
        }
    }

    fn lengths(&mut self, transposes: [bool; 2]) -> Result<[Lengths; 3]> {
        let geometry = Geometry::of(self.config, self.code.descriptor.wave_size());
        let named = name::tile(&self.code.entry.name);
        // Each input is read in vectors along the axis that is contiguous in memory.
        let is_contiguous = [!transposes[0], transposes[1], false];
        let mut all = Vec::new();
        let mut from_name = Vec::new();
        for (index, key) in ["MacroTile0", "MacroTile1", "DepthU"]
            .into_iter()
            .enumerate()
        {
            let derived = geometry
                .macro_tile
                .and_then(|(tile, _)| tile.get(index).map(|&length| length as u64));
            let mut tile = if value_of(self.overrides, key).is_some() {
                self.length(key)
            } else {
                derived.or(self.length(key))
            };
            if tile.is_none() {
                tile = named.map(|tile| tile[index]);
                from_name.extend(tile.map(|length| format!("{key} {length}")));
            }
            let tile = tile.filter(|&length| (1..=MAX_LENGTH as u64).contains(&length));
            let tile = tile.context(format!(
                "neither its config nor its name gives {key}; state it, or pass --set {key}=N"
            ))?;
            let vector_width = ["GlobalReadVectorWidthA", "GlobalReadVectorWidthB"]
                .get(index)
                .and_then(|key| self.length(key));
            all.push(Lengths {
                tile,
                multiple: self.length(Axis::ALL[index].multiple_key()).unwrap_or(1),
                least: match vector_width {
                    _ if !is_contiguous[index] => 1,
                    Some(width) => width,
                    // No vector has more than 16 elements.
                    None => 16,
                },
            });
        }
        if !from_name.is_empty() {
            self.assume(&format!("the name gives {}", from_name.join(", ")));
        }
        Ok([all[0], all[1], all[2]])
    }
}

fn has_plain_epilogue(spec: &Spec) -> bool {
    spec.result == spec.compute && !spec.takes(Role::Bias) && !spec.has(Field::ActivationType)
}

fn types_of(problem: Problem<'_>) -> Option<Types> {
    let letters = |key| Some(problem.data_type(key)?.char.clone());
    Some(Types {
        inputs: [letters("DataTypeA")?, letters("DataTypeB")?],
        multiplied: letters("DataType")?,
        result: letters("DestDataType")?,
        compute: problem.compute_char()?.to_owned(),
    })
}

/// A mixed type such as `F8B8` has a part for each `input`. Older configs write `F8` for the format
/// that their target has, and so the target decides.
fn number_of(letters: &str, input: usize, family: Family) -> Option<Number> {
    let element = match (letters.trim_end_matches('N'), input) {
        ("S", _) => Element::Float(32),
        ("D", _) => Element::Float(64),
        ("H", _) => Element::Float(16),
        ("B", _) => Element::BrainFloat(16),
        ("I", _) => Element::Signed(32),
        ("I8", _) => Element::Signed(8),
        ("F8", _) | ("F8B8", 0) | ("B8F8", 1) => Element::Float(8),
        ("B8", _) | ("B8F8", 0) | ("F8B8", 1) => Element::BrainFloat(8),
        _ => return None,
    };
    Number::of(element, family)
}

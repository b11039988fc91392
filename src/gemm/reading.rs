//! Reads a [`Spec`] from a kernel's config, and from its name and arguments where that is silent.

use anyhow::{Context, Result, anyhow, bail};

use super::activation::Activation;
use super::case::Axis;
use super::fields::{self, Field, Role, Share};
use super::knob::{BIAS_TYPES, Knob, NO_BIAS, PerKnob};
use super::name::{self, Types};
use super::overrides::{Override, value_of};
use super::spec::{Lengths, Reduction, Spec};
use crate::emulator::{Launch, Number};
use crate::isa::{Element, Family, Feature};
use crate::program::Code;
use crate::tensile::{Geometry, HostLayout, PROBLEM_TYPE, Problem, SUPPORT_PARAMS, Table};
use crate::text::join_or;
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
            "it has no custom.config, and so is no GEMM of Tensile's; `wavebench emulate` runs \
                 any kernel",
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

    /// The values to try, the default first.
    fn choices(&mut self, knob: Knob, spec: &Spec) -> Result<Vec<f64>> {
        if let Some(value) = value_of(self.overrides, &knob.name()) {
            return Ok(vec![value]);
        }
        let is_float = spec.compute.is_float();
        let has_scales = [Role::ScaleA, Role::ScaleC, Role::AlphaVector]
            .iter()
            .any(|&role| spec.takes(role));
        Ok(match knob {
            Knob::StreamKGrid if spec.stream_k > 0 => vec![4.0, 1.0, 2.0, 3.0, 7.0, 16.0],
            Knob::Alpha if is_float => vec![2.0, 1.0, 0.0, -1.0 / 64.0],
            Knob::Alpha => vec![2.0, 1.0, 0.0, -1.0],
            Knob::Beta if spec.has(Field::Beta) => vec![-2.0, 0.0, 1.0],
            Knob::Padding => vec![0.0, 1.0, 8.0],
            Knob::Bias if spec.takes(Role::Bias) => self.bias_types(spec),
            Knob::Bias => vec![NO_BIAS],
            Knob::BiasPerBatch if spec.has(Field::BatchStride(Role::Bias)) => vec![0.0, 1.0],
            Knob::Scales if has_scales => vec![1.0, 0.0],
            Knob::Activation => self.activations(spec)?,
            Knob::FactorDim if spec.has(Field::FactorDim) => vec![0.0, 1.0],
            Knob::FactorDim => vec![f64::from(
                self.number("UseBias") == 2.0 || self.number("UseScaleAlphaVec") == 2.0,
            )],
            Knob::UserArgs if spec.is_grouped && self.is_on("SupportUserArgs") => vec![0.0, 1.0],
            Knob::Preload if self.code.descriptor.preload().words > 0 => vec![1.0, 0.0],
            Knob::EarlyLine => vec![0.0, 1.0],
            Knob::StreamKGrid
            | Knob::Beta
            | Knob::BiasPerBatch
            | Knob::Scales
            | Knob::UserArgs
            | Knob::Preload => {
                vec![0.0]
            }
            _ => self.config_choices(knob, spec)?,
        })
    }

    /// A key of the config has its own value, and others where the host can pass others.
    fn config_choices(&mut self, knob: Knob, spec: &Spec) -> Result<Vec<f64>> {
        let key = knob.name();
        // With `GlobalSplitU: 0` the generator leaves out the code for a split.
        let can_split = self.is_on("SupportUserGSU")
            && self.is_on("GlobalSplitU")
            && spec.stream_k == 0
            && (spec.reduction != Reduction::Atomics || has_plain_epilogue(spec));
        if knob == Knob::GlobalSplitU
            && spec.claims_no_sizes
            && spec.reduction == Reduction::Synchronizer
            && self.stated(&key).is_none()
        {
            self.assume("it takes a synchronizer, so K is always split");
            return Ok(vec![2.0, 3.0, 4.0]);
        }
        let mut own = self.number(&key);
        if knob == Knob::GlobalSplitU {
            // Stream-K kernels have 0 here.
            own = own.max(1.0);
        }
        if !knob.allows(own) {
            bail!("the host cannot pass `{key}: {own}`");
        }
        let maps_to_dies =
            spec.takes_mapping && spec.version >= 2 && self.code.family.has(Feature::SeveralDies);
        let others: &[f64] = match knob {
            Knob::GlobalSplitU if can_split => &[1.0, 2.0, 3.0, 5.0],
            Knob::GlobalSplitUCoalesced | Knob::GlobalSplitUWorkGroupMappingRoundRobin
                if can_split && spec.version >= 2 =>
            {
                &[0.0, 1.0]
            }
            Knob::WorkGroupMapping if spec.takes_mapping => &[1.0, 2.0, 3.0, 8.0],
            Knob::WorkGroupMappingXCC if maps_to_dies => &[1.0, 2.0, 8.0],
            Knob::WorkGroupMappingXCCGroup if maps_to_dies => &[-1.0, 0.0, 8.0],
            Knob::StaggerU if spec.takes_stagger => &[0.0, 2.0, 32.0],
            Knob::StaggerUStride if spec.takes_stagger => &[-1.0, 1024.0],
            Knob::StaggerUMapping if spec.takes_stagger => &[0.0, 1.0, 2.0, 3.0, 4.0],
            _ => &[],
        };
        let mut choices = vec![own];
        choices.extend(others.iter().filter(|&&other| other != own));
        Ok(choices)
    }

    /// Without a list, Tensile allows the types of the inputs, of the result and of the sums.
    fn bias_types(&self, spec: &Spec) -> Vec<f64> {
        let mut allowed = vec![spec.compute, spec.result];
        if let Some(listed) = self.node("BiasDataTypeList").and_then(Node::as_list) {
            let types = listed
                .iter()
                .filter_map(|spelling| self.table.data_type(spelling));
            allowed = types
                .filter_map(|listed| number_of(&listed.char, 0, self.code.family))
                .collect();
        }
        let known = BIAS_TYPES
            .iter()
            .filter(|(_, _, number)| allowed.contains(number));
        known.map(|&(_, value, _)| value).chain([NO_BIAS]).collect()
    }

    fn fixed_activation(&self) -> Result<f64> {
        if !self.is_on("Activation") || !self.is_on("ActivationFused") {
            return Ok(Activation::None.number());
        }
        let name = self.node("ActivationType").and_then(Node::as_str);
        match name.unwrap_or("none") {
            "all" | "hipblaslt_all" => {
                bail!("its config has a choice of activations, and its arguments have none")
            }
            name => Knob::Activation
                .parse(name)
                .with_context(|| format!("the reference lacks the activation {name}")),
        }
    }

    /// Which functions `all` stands for depends on the generator's age, so the labels say it.
    fn activations(&mut self, spec: &Spec) -> Result<Vec<f64>> {
        if !spec.has(Field::ActivationType) {
            return Ok(vec![self.fixed_activation()?]);
        }
        let labels: Vec<String> = self
            .code
            .object
            .symbols
            .iter()
            .map(|symbol| symbol.name.to_ascii_lowercase())
            .filter(|label| label.contains("activation_"))
            .collect();
        let has_label = |name: &str| {
            labels
                .iter()
                .any(|label| label.split('_').any(|word| word == name))
        };
        let mut found: Vec<(&str, Activation)> = Activation::NAMED
            .into_iter()
            .filter(|&(name, activation)| activation == Activation::None || has_label(name))
            .collect();
        if found.len() == 1 {
            found.extend(Activation::NAMED.into_iter().filter(|(_, one)| {
                *one == Activation::Relu || (*one == Activation::Gelu && spec.compute.is_float())
            }));
            let names = join_or(found.iter().map(|(name, _)| name));
            self.assume(&format!(
                "no label names its activations, so it gets those of hipBLASLt: {names}"
            ));
        }
        Ok(found
            .iter()
            .map(|(_, activation)| activation.number())
            .collect())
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

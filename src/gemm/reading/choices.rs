//! Works out which values of each knob a kernel claims to handle.

use anyhow::{Context, Result, bail};

use super::{Reader, has_plain_epilogue, number_of};
use crate::gemm::activation::Activation;
use crate::gemm::fields::{Field, Role};
use crate::gemm::knob::{BIAS_TYPES, Knob, NO_BIAS};
use crate::gemm::overrides::value_of;
use crate::gemm::spec::{Reduction, Spec};
use crate::isa::Feature;
use crate::text::join_or;
use crate::yaml::Node;

impl Reader<'_> {
    /// The values to try, the default first.
    pub(super) fn choices(&mut self, knob: Knob, spec: &Spec) -> Result<Vec<f64>> {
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

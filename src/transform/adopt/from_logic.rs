//! What a solution of a logic file says of its kernel.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::{Clues, Draft, Section};
use crate::program::Code;
use crate::tensile::{Logic, SIZE_MULTIPLES, Solution};
use crate::text::count;
use crate::yaml::Node;

const NAME_KEYS: [&str; 3] = ["KernelNameMin", "SolutionNameMin", "CustomKernelName"];
const PROBLEM_KEYS: &str = "OperationType DataType DataTypeA DataTypeB DestDataType \
    ComputeDataType F32XdlMathOp HighPrecisionAccumulate TransposeA TransposeB UseBeta Batched \
    StridedBatched GroupedGemm SupportUserArgs UseBias BiasDataTypeList BiasSrc Gradient UseE \
    DataTypeE UseScaleAB UseScaleCD UseScaleAlphaVec OutputAmaxD Sparse Activation ActivationType \
    ActivationComputeDataType StochasticRounding";
/// The other parameters only told the generator what code to write.
const LAUNCH_KEYS: &str = "GlobalSplitU GlobalSplitUAlgorithm GlobalSplitUCoalesced \
    GlobalSplitUWorkGroupMappingRoundRobin WorkGroupMapping WorkGroupMappingXCC \
    WorkGroupMappingXCCGroup StaggerU StaggerUStride StaggerUMapping StreamK StreamKAtomic \
    GlobalReadVectorWidthA GlobalReadVectorWidthB ActivationFused";
const SUPPORT_KEYS: &str = "SupportUserGSU SupportCustomWGM SupportCustomStaggerU UseUniversalArgs";

/// Finds the solution with this index or, without one, with the kernel's name or else its tile.
pub fn solution_for<'a>(
    code: &Code<'_>,
    logic: &'a Logic,
    index: Option<i64>,
) -> Result<&'a Solution> {
    let file = logic.source.path().display();
    if let Some(index) = index {
        let found = logic
            .solutions
            .iter()
            .find(|solution| solution.index == index);
        return found.with_context(|| format!("{file} has no solution {index}"));
    }
    let has_name = |solution: &&Solution| {
        let mut names = NAME_KEYS
            .iter()
            .filter_map(|key| solution.get(key)?.as_str());
        names.any(|name| name == code.entry.name)
    };
    if let Some(solution) = logic.solutions.iter().find(has_name) {
        return Ok(solution);
    }
    let tile = super::tile::lengths(&Clues { code });
    let has_tile = |solution: &&Solution| {
        let keys = ["MacroTile0", "MacroTile1", "DepthU"];
        tile.is_some_and(|tile| keys.map(|key| solution.get(key)?.as_int()) == tile.map(Some))
    };
    match logic.solutions.iter().filter(has_tile).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        ref others => bail!(
            "no solution of {file} has its name, and it has {} with its tile; pick one with \
             --solution INDEX",
            count(others.len(), "solution")
        ),
    }
}

pub fn offer(draft: &mut Draft<'_>, logic: &Logic, solution: &Solution) {
    for key in PROBLEM_KEYS.split(' ') {
        offer_node(draft, Section::Problem, key, logic.problem.get(key));
    }
    for key in LAUNCH_KEYS.split(' ').chain(SIZE_MULTIPLES) {
        offer_node(draft, Section::Top, key, solution.get(key));
    }
    for key in SUPPORT_KEYS.split(' ') {
        offer_node(draft, Section::Support, key, solution.get(key));
    }
}

/// Logic files mix booleans with integers and give types by number, which a config must not.
fn offer_node(draft: &mut Draft<'_>, section: Section, key: &str, node: Option<&Node>) {
    let (Some(node), Some(parameter)) = (node, draft.parameters(section).get(key)) else {
        return;
    };
    // The generator derives values that it would refuse in a config, such as a stride of 0.
    if parameter
        .allowed
        .as_ref()
        .is_some_and(|allowed| !allowed.contains(node))
        && key != "UseScaleAB"
    {
        return;
    }
    let spelled = |node: &Node| {
        draft
            .spelling_of(&draft.table.data_type(node)?.char)
            .map(Value::from)
    };
    let value = match parameter.types.first().map(String::as_str) {
        Some("datatype") => spelled(node),
        Some("datatypes") => node
            .as_list()
            .map(|all| all.iter().filter_map(spelled).collect()),
        Some("bool") => Some(node.is_truthy().into()),
        Some("str") if key == "UseScaleAB" && node.as_str().is_none() => {
            node.is_truthy().then(|| "Scalar".into())
        }
        _ if node.as_str().is_some_and(is_word) => Some(node.to_json()),
        _ => node.as_number().map(|number| (number as i64).into()),
    };
    if let Some(value) = value {
        draft.offer(section, key, value);
    }
}

/// Any other text could break the YAML that it is written into.
fn is_word(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

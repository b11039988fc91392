//! The benchmark file that makes Tensile run one custom kernel.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::kernel::Kernel;
use crate::settings::{Client, Size};
use crate::tensile::PROBLEM_TYPE;
use crate::yaml::{self, Node};

pub fn benchmark_of(kernel: &Kernel, client: &Client, sizes: &[Size]) -> Result<String> {
    ensure!(!sizes.is_empty(), "give a size, as M,N,BATCH,K");
    let problem = kernel.config().and_then(|config| config.get(PROBLEM_TYPE));
    let Some(problem) = problem.filter(|problem| problem.is_map()) else {
        bail!(
            "{} has no ProblemType in its custom.config, so Tensile cannot benchmark it",
            kernel.name
        );
    };
    let group = json!({
        "CustomKernels": [kernel.name],
        "BenchmarkFinalParameters": final_parameters(problem, sizes)?,
    });
    let benchmark = json!({
        "GlobalParameters": global_parameters(client)?,
        "BenchmarkProblems": [[problem.to_json(), group]],
    });
    Ok(yaml::data::write(&serde_json::from_value(benchmark)?))
}

fn global_parameters(client: &Client) -> Result<Value> {
    let mut globals = json!({"NumElementsToValidate": -1, "PrintSolutionRejectionReason": true});
    for (key, text) in &client.globals {
        let value = yaml::parse(text, &|offset| offset)
            .root
            .with_context(|| format!("the value of {key} is not YAML"))?;
        globals[key] = value.to_json();
    }
    Ok(globals)
}

fn final_parameters(problem: &Node, sizes: &[Size]) -> Result<Vec<Value>> {
    let is_on = |key: &str| problem.get(key).is_some_and(Node::is_truthy);
    let mut exact_sizes = Vec::new();
    for &Size([m, n, batch, k]) in sizes {
        if is_on("Batched") {
            exact_sizes.push(json!({"Exact": [m, n, batch, k]}));
        } else {
            ensure!(
                batch == 1,
                "the kernel is not Batched, so its batch must be 1"
            );
            exact_sizes.push(json!({"Exact": [m, n, k]}));
        }
    }
    let mut parameters = vec![json!({"ProblemSizes": exact_sizes})];
    if is_on("UseBias") {
        parameters.push(json!({"BiasTypeArgs": [bias_type(problem).map(Node::to_json)]}));
    }
    if is_on("Activation") {
        parameters.push(json!({"ActivationArgs": [[{"Enum": "none"}]]}));
    }
    Ok(parameters)
}

fn bias_type(problem: &Node) -> Option<&Node> {
    if let Some(listed) = problem.get("BiasDataTypeList").and_then(Node::as_list)
        && let Some(first) = listed.first()
    {
        return Some(first);
    }
    ["ComputeDataType", "DestDataType", "DataType"]
        .into_iter()
        .find_map(|key| problem.get(key))
}

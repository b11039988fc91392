//! The benchmark file that makes Tensile run one custom kernel.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::kernel::Kernel;
use crate::settings::{Client, Size};
use crate::tensile::PROBLEM_TYPE;
use crate::yaml::{self, Node};

pub fn benchmark_of(kernel: &Kernel, client: &Client, sizes: &[Size]) -> Result<String> {
    ensure!(!sizes.is_empty(), "give a size, as M,N,BATCH,K");
    let problem = kernel
        .config()
        .and_then(|config| config.get(PROBLEM_TYPE))
        .filter(|problem| problem.is_map());
    let problem = problem.with_context(|| {
        format!(
            "{} has no ProblemType in its custom.config, so Tensile cannot benchmark it",
            kernel.name
        )
    })?;
    let is_on = |key: &str| problem.get(key).is_some_and(Node::is_truthy);
    let exact = |&Size([m, n, batch, k]): &Size| {
        ensure!(
            is_on("Batched") || batch == 1,
            "the kernel is not Batched, so its batch must be 1"
        );
        Ok(if is_on("Batched") {
            json!({"Exact": [m, n, batch, k]})
        } else {
            json!({"Exact": [m, n, k]})
        })
    };
    let mut last =
        vec![json!({"ProblemSizes": sizes.iter().map(exact).collect::<Result<Vec<_>>>()?})];
    if is_on("UseBias") {
        let listed = problem
            .get("BiasDataTypeList")
            .and_then(|list| list.as_list()?.first());
        let bias = listed.or_else(|| {
            ["ComputeDataType", "DestDataType", "DataType"]
                .into_iter()
                .find_map(|key| problem.get(key))
        });
        last.push(json!({"BiasTypeArgs": [bias.map(Node::to_json)]}));
    }
    if is_on("Activation") {
        last.push(json!({"ActivationArgs": [[{"Enum": "none"}]]}));
    }
    let mut globals = json!({"NumElementsToValidate": -1, "PrintSolutionRejectionReason": true});
    for (key, text) in &client.globals {
        globals[key] = yaml::parse(text, &|offset| offset)
            .root
            .with_context(|| format!("the value of {key} is not YAML"))?
            .to_json();
    }
    let group = json!({"CustomKernels": [kernel.name], "BenchmarkFinalParameters": last});
    Ok(yaml::data::write(&serde_json::from_value(
        json!({"GlobalParameters": globals, "BenchmarkProblems": [[problem.to_json(), group]]}),
    )?))
}

use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::gemm::name;
use crate::tensile::{PROBLEM_TYPE, Problem};
use crate::yaml::{Node, Value};

pub static RULE: Rule = Rule {
    name: "assumed-problem",
    severity: Severity::Warning,
    summary: "The config leaves the problem to Tensile's defaults, and the code computes another.",
    explanation: "What `ProblemType` does not state, Tensile assumes: f32, with B transposed and A \
        not. A file that is fresh from the generator has no `ProblemType` at all. It works where a \
        logic file names it, since the problem then comes from there. A benchmark refuses it, or \
        launches it for the wrong problem. What the code computes is read from a name such as \
        `Cijk_Alik_Bljk_HHS_BH`, or else from the matrix instructions of a kernel that takes \
        Tensile's arguments.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let Some((config, table)) = code.config() else {
        return;
    };
    let nothing_stated = Node {
        value: Value::Map(Vec::new()),
        span: config.span,
    };
    let problem = Problem::of(config, table).unwrap_or(Problem::new(&nothing_stated, table));
    let is_left_out = |key: &str| problem.node.get(key).is_none();
    // The file may have been given another name than the generator's.
    let named = name::problem(&code.entry.name).or_else(|| name::problem(&code.kernel.name));

    let mut assumed = Vec::new();
    let mut computed = Vec::new();
    let mut differ = |key: &str, default: &str, actual: &str| {
        if is_left_out(key) && default != actual {
            assumed.push(format!("{key}: {default}"));
            computed.push(format!("{key}: {actual}"));
        }
    };
    let default_type = |key: &str| problem.data_type(key).map_or("S", |found| &found.char);
    if let Some(named) = &named {
        differ(
            "DataType",
            default_type("DataType"),
            &named.types.multiplied,
        );
        if !is_left_out("DataType") || named.types.result != named.types.multiplied {
            differ(
                "DestDataType",
                default_type("DestDataType"),
                &named.types.result,
            );
        }
        for (key, is_transposed) in ["TransposeA", "TransposeB"]
            .into_iter()
            .zip(named.transposes)
        {
            differ(
                key,
                &problem.is_on(key).to_string(),
                &is_transposed.to_string(),
            );
        }
    } else if takes_tensiles_arguments(code)
        && let Some(actual) = type_of_products(code)
    {
        differ("DataType", default_type("DataType"), actual);
    }
    if assumed.is_empty() {
        return;
    }

    let stated = config.entry(PROBLEM_TYPE);
    let subject = match stated {
        Some(_) => "by default",
        None => "without a ProblemType",
    };
    let source = if named.is_some() { "name" } else { "code" };
    let message = format!(
        "{subject} Tensile assumes {{{}}}, but the kernel's {source} says {{{}}}",
        assumed.join(", "),
        computed.join(", ")
    );
    let first_key = stated
        .or(config.entries().first())
        .map(|entry| entry.key.span);
    reports
        .add(&RULE, code.at(first_key.unwrap_or(config.span)), message)
        .help("state them under ProblemType; without that, only a logic file makes it right");
}

/// Other kernels have matrix instructions too, and are never launched as a GEMM.
fn takes_tensiles_arguments(code: &Code<'_>) -> bool {
    let mut arguments = code
        .metadata
        .iter()
        .flat_map(|metadata| &metadata.arguments);
    arguments.any(|argument| argument.name.as_deref() == Some("SizesSum0"))
}

/// Returns Tensile's letters for what all the matrix instructions multiply.
fn type_of_products(code: &Code<'_>) -> Option<&'static str> {
    let matrices = code
        .kinds
        .iter()
        .filter_map(|&index| code.program[index].matrix.as_ref());
    let mut inputs = matrices.map(|matrix| matrix.input.as_str());
    let first = inputs.next()?;
    if !inputs.all(|input| input == first) {
        return None;
    }
    match first {
        "f64" => Some("D"),
        "f16" => Some("H"),
        "bf16" => Some("B"),
        "i8" | "iu8" => Some("I8"),
        "fp8_fp8" => Some("F8"),
        "bf8_bf8" => Some("B8"),
        _ => None,
    }
}

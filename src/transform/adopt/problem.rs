//! The problem type, from the arguments, the generator's symbols and the name.

use std::sync::LazyLock;

use regex::Regex;

use super::{Clues, Draft, Section::Problem};
use crate::gemm::name::{self, Types};
use crate::isa::Operation;
use crate::yaml::Node;

/// Each key is on where the kernel takes the argument.
const SWITCHES: [(&str, &str); 5] = [
    ("UseBeta", "beta"),
    ("Batched", "SizesFree2"),
    ("UseScaleCD", "AddressScaleC"),
    ("UseE", "E"),
    ("OutputAmaxD", "AddrAmaxOut"),
];

pub fn offer(draft: &mut Draft<'_>, clues: &Clues<'_, '_>) {
    draft.offer(Problem, "OperationType", "GEMM");
    offer_types(draft, clues);
    offer_transposes(draft, clues);
    if !clues.has_named_arguments() {
        for key in ["UseBeta", "Batched"] {
            draft.assume(Problem, key, true, "its arguments have no names");
        }
        return;
    }
    for (key, argument) in SWITCHES {
        draft.offer(Problem, key, clues.takes(argument));
    }
    draft.offer(Problem, "GroupedGemm", clues.has_word("GG"));
    draft.offer(Problem, "StridedBatched", !clues.has_word("GB"));
    if name::problem(clues.name()).is_some() {
        draft.offer(Problem, "SupportUserArgs", clues.has_word("UserArgs"));
    }
    if clues.takes("MetaData") {
        draft.offer(Problem, "Sparse", if clues.has_word("SPB") { 2 } else { 1 });
    }
    let rounds_randomly = clues
        .opcodes()
        .any(|opcode| opcode.operation == Operation::ConvertRandomly);
    draft.offer(Problem, "StochasticRounding", rounds_randomly);
    offer_vectors(draft, clues);
    offer_activation(draft, clues);
}

/// Gives Tensile's letters for a type of the metadata or of a matrix instruction.
fn letters_of(value_type: &str) -> Option<&'static str> {
    Some(match value_type {
        "f32" | "xf32" => "S",
        "f64" => "D",
        "f16" | "pkf16" => "H",
        "bf16" => "B",
        "i8" | "iu8" => "I8",
        "i32" => "I",
        "fp8" | "fp8_fp8" => "F8",
        "bf8" | "bf8_bf8" => "B8",
        "fp8_bf8" => "F8B8",
        "bf8_fp8" => "B8F8",
        _ => return None,
    })
}

fn declared_type(clues: &Clues<'_, '_>, argument: &str) -> Option<&'static str> {
    let arguments = clues
        .code
        .kernel
        .declared_kernels()
        .first()?
        .get(".args")?
        .as_list()?;
    let is_it = |node: &&Node| node.get(".name").and_then(|name| name.as_str()) == Some(argument);
    letters_of(arguments.iter().find(is_it)?.get(".value_type")?.as_str()?)
}

fn types_of_arguments(clues: &Clues<'_, '_>) -> Option<Types> {
    let declared = |argument| declared_type(clues, argument).map(str::to_owned);
    let inputs = [declared("A")?, declared("B")?];
    let multiplied = clues.product().and_then(|(_, input)| letters_of(input));
    Some(Types {
        multiplied: multiplied.map_or(inputs[0].clone(), str::to_owned),
        inputs,
        result: declared("D")?,
        compute: declared("alpha")?,
    })
}

fn offer_types(draft: &mut Draft<'_>, clues: &Clues<'_, '_>) {
    let named = name::problem(clues.name()).map(|named| named.types);
    let Some(mut types) = named.or_else(|| types_of_arguments(clues)) else {
        return assume_types(draft, clues);
    };
    // A short name leaves the compute type out.
    if let Some(compute) = declared_type(clues, "alpha") {
        types.compute = compute.to_owned();
    }
    let mut offer = |key: &str, letters: &str| {
        if let Some(spelling) = draft.spelling_of(letters) {
            draft.offer(Problem, key, spelling);
        }
    };
    offer("DataType", &types.multiplied);
    for (key, input) in ["DataTypeA", "DataTypeB"].into_iter().zip(&types.inputs) {
        if *input != types.multiplied {
            offer(key, input);
        }
    }
    offer("DestDataType", &types.result);
    offer("ComputeDataType", &types.compute);
    if clues.product().is_some_and(|(_, input)| input == "xf32") {
        offer("F32XdlMathOp", "X");
    }
    draft.offer(
        Problem,
        "HighPrecisionAccumulate",
        types.compute != types.multiplied,
    );
}

fn assume_types(draft: &mut Draft<'_>, clues: &Clues<'_, '_>) {
    let multiplied = clues.product().and_then(|(_, input)| letters_of(input));
    let Some(spelling) = multiplied.and_then(|letters| draft.spelling_of(letters)) else {
        return draft.assume(Problem, "DataType", "s", "nothing tells the types");
    };
    let sums = match multiplied {
        Some("D") => "d",
        Some("I8") => "i",
        _ => "s",
    };
    draft.offer(Problem, "DataType", spelling.clone());
    draft.assume(
        Problem,
        "DestDataType",
        sums,
        "only the type of the sums is known",
    );
    draft.offer(Problem, "ComputeDataType", sums);
    draft.offer(Problem, "HighPrecisionAccumulate", sums != spelling);
}

fn offer_transposes(draft: &mut Draft<'_>, clues: &Clues<'_, '_>) {
    let named = name::problem(clues.name()).map(|named| named.transposes);
    // The generator has a symbol for the axis along which an input is contiguous.
    let keys = [
        ("TransposeA", "constStrideA0I", "constStrideAL"),
        ("TransposeB", "constStrideBL", "constStrideB1J"),
    ];
    for (index, (key, if_plain, if_transposed)) in keys.into_iter().enumerate() {
        if clues.defines(if_plain) || clues.defines(if_transposed) {
            draft.offer(Problem, key, clues.defines(if_transposed));
        } else if let Some(named) = named {
            draft.offer(Problem, key, named[index]);
        } else {
            draft.assume(Problem, key, false, "nothing tells the transposes");
        }
    }
}

/// The bias and the vector of alphas go along M (1), along N (2), or as the caller says (3).
fn offer_vectors(draft: &mut Draft<'_>, clues: &Clues<'_, '_>) {
    static LETTERS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[FB]8N?|I8|[SDHBI]").expect("it is valid"));

    let axes = if clues.takes("factorDim") {
        3
    } else {
        1 + i64::from(clues.has_word("FDN"))
    };
    if clues.takes("AddressScaleAlphaVec") {
        draft.offer(Problem, "UseScaleAlphaVec", axes);
    }
    if clues.takes("AddressScaleA") {
        let kind = if clues.has_word("SABV") {
            "Vector"
        } else {
            "Scalar"
        };
        draft.offer(Problem, "UseScaleAB", kind);
    }
    if !clues.takes("bias") {
        return;
    }
    draft.offer(Problem, "UseBias", axes);
    for rest in clues.words_after("Bias") {
        if let Some(source @ ("A" | "B" | "D")) = rest.strip_prefix("Src") {
            draft.offer(Problem, "Gradient", true);
            draft.offer(Problem, "BiasSrc", source);
        } else if !rest.is_empty() {
            let letters = LETTERS.find_iter(rest);
            let types: Vec<String> = letters
                .filter_map(|one| draft.spelling_of(one.as_str()))
                .collect();
            draft.offer(Problem, "BiasDataTypeList", types);
        }
    }
}

fn offer_activation(draft: &mut Draft<'_>, clues: &Clues<'_, '_>) {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let kinds = "HA|A|ABS|CLIPPEDRELU|D?GELU|GELUSCALING|LEAKYRELU|RELU|SIGMOID|SILU|TANH";
        Regex::new(&format!("_({kinds})([SDHI])(?:NG)?(?:_|$)")).expect("it is valid")
    });

    if !clues.words_after("Grad").is_empty() {
        draft.offer(Problem, "Gradient", true);
    }
    let Some(found) = WORD.captures(clues.name()) else {
        if clues.takes("activationType") {
            draft.offer(Problem, "Activation", true);
            draft.assume(
                Problem,
                "ActivationType",
                "all",
                "the caller picks one of some set",
            );
        }
        return;
    };
    let kind = match &found[1] {
        "HA" => "hipblaslt_all".to_owned(),
        "A" => "all".to_owned(),
        fixed => fixed.to_lowercase(),
    };
    draft.offer(Problem, "Activation", true);
    draft.offer(Problem, "ActivationType", kind);
    draft.offer(
        Problem,
        "ActivationComputeDataType",
        found[2].to_lowercase(),
    );
}

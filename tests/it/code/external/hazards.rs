//! Compares the wait states between two instructions with those that LLVM's hazard recognizer adds.

use std::collections::BTreeSet;

use regex::Regex;

use super::check;
use crate::code::{CDNA, findings_of, wrapped};
use crate::external::{project, tool};
use crate::project::Project;

const EXEC: &str = "implicit $exec";

/// Two instructions in LLVM's MIR, with nothing between them.
struct Pair {
    first: String,
    second: String,
}

impl Pair {
    fn new(first: &str, second: &str) -> Self {
        Self {
            first: first.to_owned(),
            second: second.to_owned(),
        }
    }
}

#[derive(Clone, Copy)]
struct Mfma {
    name: &'static str,
    result_registers: u16,
    factor_registers: u16,
}

/// The first VGPR of the operands that the pairs vary.
struct Operands {
    result: u16,
    a: u16,
    c: u16,
}

fn vgprs(first: u16, count: u16) -> String {
    let names: Vec<String> = (first..first + count)
        .map(|index| format!("vgpr{index}"))
        .collect();
    format!("${}", names.join("_"))
}

impl Mfma {
    fn with(self, operands: Operands) -> String {
        let result = vgprs(operands.result, self.result_registers);
        let a = vgprs(operands.a, self.factor_registers);
        let b = vgprs(100, self.factor_registers);
        let c = vgprs(operands.c, self.result_registers);
        let opcode = format!("V_MFMA_{}_vgprcd_e64", self.name);
        format!("{result} = {opcode} {a}, {b}, {c}, 0, 0, 0, implicit $mode, {EXEC}")
    }
}

fn mfmas(target: &str) -> Vec<Mfma> {
    let mfma = |name, result_registers, factor_registers| Mfma {
        name,
        result_registers,
        factor_registers,
    };
    let mut all = vec![
        mfma("F32_4X4X1F32", 4, 1),
        mfma("F32_16X16X4F32", 4, 1),
        mfma("F32_32X32X2F32", 16, 1),
        mfma("F32_16X16X1F32", 16, 1),
        mfma("F32_4X4X4F16", 4, 2),
        mfma("F32_16X16X16F16", 4, 2),
        mfma("F32_32X32X8F16", 16, 2),
        mfma("F32_16X16X4F16", 16, 2),
        mfma("F32_32X32X4F16", 32, 2),
        mfma("F32_16X16X16BF16_1K", 4, 2),
        mfma("F64_16X16X4F64", 8, 2),
        mfma("F64_4X4X4F64", 2, 2),
    ];
    all.extend(match target {
        "gfx90a" => [
            mfma("I32_16X16X16I8", 4, 1),
            mfma("I32_32X32X8I8", 16, 1),
            mfma("F32_16X16X8BF16", 4, 1),
        ],
        "gfx942" => [
            mfma("I32_16X16X32I8", 4, 2),
            mfma("F32_32X32X16_FP8_FP8", 16, 2),
            mfma("F32_16X16X8XF32", 4, 2),
        ],
        _ => [
            mfma("F32_16X16X32_F16", 4, 4),
            mfma("F32_32X32X16_BF16", 16, 4),
            mfma("I32_16X16X64_I8", 4, 4),
        ],
    });
    all
}

fn copy(to: u16, from: u16) -> String {
    format!("$vgpr{to} = V_MOV_B32_e32 $vgpr{from}, {EXEC}")
}

fn store_of_v0() -> String {
    format!("GLOBAL_STORE_DWORD $vgpr102_vgpr103, $vgpr0, 0, 0, {EXEC}")
}

fn pairs_with_mfma(target: &str) -> Vec<Pair> {
    let one_of_each_unit = ["F32_16X16X4F32", "F32_16X16X16F16", "F64_16X16X4F64"];
    let mut pairs = Vec::new();
    for mfma in mfmas(target) {
        let first = mfma.with(Operands {
            result: 0,
            a: 96,
            c: 32,
        });
        let accumulation = mfma.with(Operands {
            result: 0,
            a: 96,
            c: 0,
        });
        let mut seconds = vec![
            copy(104, 0),
            copy(0, 104),
            copy(32, 104),
            store_of_v0(),
            accumulation,
        ];
        for other in mfmas(target) {
            if !one_of_each_unit.contains(&other.name) {
                continue;
            }
            seconds.push(other.with(Operands {
                result: 64,
                a: 0,
                c: 64,
            }));
            if other.result_registers != mfma.result_registers {
                seconds.push(other.with(Operands {
                    result: 64,
                    a: 96,
                    c: 0,
                }));
            }
        }
        for second in seconds {
            pairs.push(Pair::new(&first, &second));
        }
        pairs.push(Pair::new(&copy(96, 104), &first));
    }
    pairs
}

fn other_pairs() -> Vec<Pair> {
    let firsts = [
        copy(0, 104),
        format!("$sgpr0 = V_READFIRSTLANE_B32 $vgpr104, {EXEC}"),
        format!("V_CMP_EQ_U32_e32 0, $vgpr104, implicit-def $vcc, {EXEC}"),
        format!("V_CMPX_EQ_U32_e32 0, $vgpr104, implicit-def $vcc, implicit-def $exec, {EXEC}"),
        format!("$vgpr0 = V_RCP_F32_e32 $vgpr104, implicit $mode, {EXEC}"),
        format!("$vgpr0 = V_MOV_B32_sdwa 0, $vgpr104, 0, 5, 0, 6, {EXEC}"),
        format!("$vgpr0 = V_DOT4_I32_I8 8, $vgpr104, 8, $vgpr104, 8, $vgpr104, 0, 0, 0, {EXEC}"),
        format!("GLOBAL_STORE_DWORDX4 $vgpr102_vgpr103, $vgpr0_vgpr1_vgpr2_vgpr3, 0, 0, {EXEC}"),
        "$m0 = S_MOV_B32 0".to_owned(),
        "S_SETREG_B32 $sgpr1, 2049, implicit-def $mode, implicit $mode".to_owned(),
    ];
    let seconds = [
        copy(105, 0),
        copy(0, 105),
        store_of_v0(),
        format!("$vgpr105 = V_MOV_B32_e32 $sgpr0, {EXEC}"),
        format!("$vgpr105 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr104, 0, 0, {EXEC}"),
        "$sgpr4 = V_READLANE_B32 $vgpr104, $sgpr0".to_owned(),
        format!("$sgpr4 = V_READFIRSTLANE_B32 $vgpr0, {EXEC}"),
        format!("$vgpr105 = V_MOV_B32_dpp $vgpr105, $vgpr0, 257, 15, 15, 0, {EXEC}"),
        format!(
            "$vgpr105 = V_DIV_FMAS_F32_e64 0, $vgpr104, 0, $vgpr104, 0, $vgpr104, 0, 0, \
             implicit $mode, implicit $vcc, {EXEC}"
        ),
        format!("$vgpr105 = V_EXP_F32_e32 $vgpr0, implicit $mode, {EXEC}"),
        format!("S_SENDMSG 1, {EXEC}, implicit $m0"),
        "$sgpr4 = S_MOVRELS_B32 $sgpr5, implicit $m0".to_owned(),
        "$sgpr4 = S_GETREG_B32 2049, implicit $mode".to_owned(),
    ];
    let mut pairs = Vec::new();
    for first in &firsts {
        for second in &seconds {
            pairs.push(Pair::new(first, second));
        }
    }
    pairs
}

/// A pair as assembly, and the wait states that LLVM puts between the two.
#[derive(Default)]
struct Padded {
    instructions: Vec<String>,
    wait_states: u32,
}

fn padded_by_llvm(project: &Project, target: &str, pairs: &[Pair]) -> Vec<Padded> {
    let mut mir = String::new();
    for (index, Pair { first, second }) in pairs.iter().enumerate() {
        let body = format!("  bb.0:\n    {first}\n    {second}\n    S_ENDPGM 0");
        mir += &format!("---\nname: pair{index}\nbody: |\n{body}\n...\n");
    }
    project.write("pairs.mir", mir);
    let cpu = format!("-mcpu={target}");
    let arguments = [
        "-mtriple=amdgcn",
        &cpu,
        "-start-before=post-RA-hazard-rec",
        "pairs.mir",
        "-o",
        "-",
    ];
    let mut all = Vec::new();
    for function in tool(project, "llc-22", &arguments)
        .split("; %bb.0:\n")
        .skip(1)
    {
        let mut padded = Padded::default();
        for line in function
            .lines()
            .map(str::trim)
            .take_while(|&line| line != "s_endpgm")
        {
            match line.strip_prefix("s_nop ") {
                Some(count) => padded.wait_states += count.parse::<u32>().unwrap() + 1,
                None => padded.instructions.push(line.to_owned()),
            }
        }
        all.push(padded);
    }
    assert_eq!(all.len(), pairs.len());
    all
}

#[test]
fn wait_states_are_those_of_llvms_hazard_recognizer() {
    let count_in_message = Regex::new(r"(?:needs|leaves) (\d+)").unwrap();
    let mut wrong = BTreeSet::new();
    for target in CDNA {
        let project = project();
        let mut pairs = pairs_with_mfma(target);
        pairs.extend(other_pairs());
        let padded = padded_by_llvm(&project, target, &pairs);
        let mut kernels = Vec::new();
        for (index, theirs) in padded.iter().enumerate() {
            let name = format!("pair{index}");
            let body = theirs.instructions.join("\n") + "\ns_endpgm";
            kernels.push((name.clone(), wrapped(&name, target, &body)));
        }
        let report = check(&project, &kernels);
        for (index, theirs) in padded.iter().enumerate() {
            let code = theirs.instructions.join(" / ");
            let file = format!("pair{index}.s");
            let mut ours = 0;
            for found in findings_of(&report, &file) {
                assert_ne!(found["rule"], "assembler", "{code}");
                if found["rule"] != "wait-states" {
                    continue;
                }
                let message = found["message"].as_str().unwrap();
                ours = count_in_message.captures(message).unwrap()[1]
                    .parse()
                    .unwrap();
                if found["severity"] != expected_severity(&theirs.instructions) {
                    wrong.insert(format!("{target}: {code}: {}", found["severity"]));
                }
            }
            if ours != theirs.wait_states {
                wrong.insert(format!(
                    "{target}: {code}: {ours}, LLVM {}",
                    theirs.wait_states
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// With nothing between the two, a hazard is an error unless only LLVM asks for the wait.
fn expected_severity(pair: &[String]) -> &'static str {
    let masks_access = pair[0].starts_with("v_cmpx") && pair[1].starts_with("global_");
    let overwrites_half = pair[0].contains("dst_sel:WORD_1") && pair[1] == "v_mov_b32_e32 v0, v105";
    if masks_access || overwrites_half {
        "warning"
    } else {
        "error"
    }
}

//! LLVM as the authority: its compiler's output is right, and its hazard recognizer knows the wait states.

use std::collections::BTreeMap;

use super::{ALL, CDNA, findings_of, wrapped};
use crate::external::{project, tool};
use crate::project::Project;

const SOURCE: &str = include_str!("../../fixtures/compiled.cl");

/// One file for each kernel of the fixture that the target has.
pub fn compiled(
    project: &Project,
    source: &str,
    target: &str,
    level: &str,
) -> Vec<(String, String)> {
    let (common, kernels) = source.split_at(source.find("\n//---").unwrap());
    let compile = |piece: &str| {
        project.write("piece.cl", format!("{common}\n{piece}"));
        let flags = [
            "-x",
            "cl",
            "-cl-std=CL2.0",
            "-nogpulib",
            "--target=amdgcn-amd-amdhsa",
            &format!("-mcpu={target}"),
            level,
        ];
        let text = tool(
            project,
            "clang-22",
            &[&flags[..], &["-S", "piece.cl", "-o", "-"]].concat(),
        );
        let name = text.split_once(".amdhsa_kernel ")?.1.lines().next()?;
        Some((format!("{name}_{}", target.split(':').next()?), text))
    };
    kernels
        .split("\n//---")
        .skip(1)
        .filter_map(compile)
        .collect()
}

fn check(project: &Project, files: &[(String, String)]) -> serde_json::Value {
    files
        .iter()
        .for_each(|(name, text)| project.write(&format!("{name}.s"), text));
    project.write(
        "wavebench.toml",
        "dialect = 'plain'\n[rules]\nduplicate-symbol = 'off'",
    );
    project.check(&[]).json()
}

#[test]
fn compiler_output_is_clean() {
    let project = project();
    let mut files = Vec::new();
    for (target, level) in ALL
        .iter()
        .flat_map(|target| ["-O0", "-O2"].map(|level| (target, level)))
    {
        files.extend(
            compiled(&project, SOURCE, target, level)
                .into_iter()
                .map(|(name, text)| (name + level, text)),
        );
    }
    let found = check(&project, &files);
    let shown =
        |one: &serde_json::Value| format!("{}:{}: {}", one["file"], one["line"], one["message"]);
    let wrong: Vec<_> = found["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|one| one["severity"] != "note")
        .map(shown)
        .collect();
    assert!(wrong.is_empty() && files.len() > 80, "{}", wrong.join("\n"));
}

#[test]
fn nine_in_ten_removed_waits_and_nops_are_caught() {
    for target in ALL {
        let project = project();
        let mut mutants: Vec<(String, String)> = Vec::new();
        // Without XNACK, for which LLVM adds nops that only part memory clauses.
        let processor = format!(
            "{target}{}",
            if CDNA.contains(target) { ":xnack-" } else { "" }
        );
        for (name, text) in compiled(&project, SOURCE, &processor, "-O2") {
            let lines: Vec<&str> = text.lines().map(str::trim).collect();
            // A wait beside a barrier or a fence orders memory, and guards no register.
            let is_fence = |n: usize| {
                lines[n + 1..]
                    .iter()
                    .find(|line| !line.starts_with("s_wait") && !line.starts_with(';'))
                    .is_some_and(|next| {
                        next.starts_with("s_barrier")
                            || next.contains("_inv")
                            || next.contains("_wb")
                    })
            };
            let is_wait = |line: &str| {
                [
                    "s_waitcnt ",
                    "s_wait_loadcnt",
                    "s_wait_dscnt",
                    "s_wait_kmcnt",
                ]
                .iter()
                .any(|start| line.starts_with(start))
            };
            let is_nop = |line: &str| {
                line.starts_with("v_nop") || (line.starts_with("s_nop") && CDNA.contains(target))
            };
            // The calling convention's waits are for the caller's loads, and for stores.
            let is_convention = |n: usize| {
                lines[n..]
                    .iter()
                    .find(|line| !line.starts_with("s_wait"))
                    .unwrap()
                    .starts_with("s_setpc")
                    || lines[..n].iter().rfind(|line| !line.starts_with("s_wait"))
                        == Some(&"; %bb.0:")
            };
            let is_reached = |n: &usize| {
                !lines[..*n]
                    .iter()
                    .rev()
                    .take_while(|line| **line != "; %bb.0:")
                    .any(|line| *line == "s_trap 2")
            };
            for n in (0..lines.len()).filter(is_reached).filter(|&n| {
                is_nop(lines[n]) || (is_wait(lines[n]) && !is_fence(n) && !is_convention(n))
            }) {
                let kept = text.lines().enumerate().map(|(other, line)| {
                    if other == n {
                        "\n".to_owned()
                    } else {
                        format!("{line}\n")
                    }
                });
                mutants.push((
                    format!("{name}_{}_{}", n + 1, lines[n].split(' ').next().unwrap()),
                    kept.collect(),
                ));
            }
        }
        let found = check(&project, &mutants);
        let missed: Vec<_> = mutants
            .iter()
            .map(|(name, _)| name)
            .filter(|name| {
                findings_of(&found, &format!("{name}.s"))
                    .all(|one| one["rule"] != "missing-wait" && one["rule"] != "wait-states")
            })
            .collect();
        println!(
            "{target}: {} of {} caught; not {missed:?}",
            mutants.len() - missed.len(),
            mutants.len()
        );
        assert!(
            mutants.len() > 40 && missed.len() * 10 <= mutants.len(),
            "{target}"
        );
    }
}

fn tuple(file: &str, first: u16, count: u16) -> String {
    (first..first + count)
        .map(|index| format!("${file}{index}"))
        .collect::<Vec<_>>()
        .join("_")
        .replace("_$", "_")
}

/// Opcodes with the registers of their result and of each factor.
fn matrix_opcodes(target: &str) -> Vec<(&'static str, u16, u16)> {
    let mut all = vec![
        ("F32_4X4X1F32", 4, 1),
        ("F32_16X16X4F32", 4, 1),
        ("F32_32X32X2F32", 16, 1),
        ("F32_16X16X1F32", 16, 1),
        ("F32_4X4X4F16", 4, 2),
        ("F32_16X16X16F16", 4, 2),
        ("F32_32X32X8F16", 16, 2),
        ("F32_16X16X4F16", 16, 2),
        ("F32_32X32X4F16", 32, 2),
        ("F32_16X16X16BF16_1K", 4, 2),
        ("F64_16X16X4F64", 8, 2),
        ("F64_4X4X4F64", 2, 2),
    ];
    all.extend(match target {
        "gfx90a" => [
            ("I32_16X16X16I8", 4, 1),
            ("I32_32X32X8I8", 16, 1),
            ("F32_16X16X8BF16", 4, 1),
        ],
        "gfx942" => [
            ("I32_16X16X32I8", 4, 2),
            ("F32_32X32X16_FP8_FP8", 16, 2),
            ("F32_16X16X8XF32", 4, 2),
        ],
        _ => [
            ("F32_16X16X32_F16", 4, 4),
            ("F32_32X32X16_BF16", 16, 4),
            ("I32_16X16X64_I8", 4, 4),
        ],
    });
    all
}

fn pairs(target: &str) -> Vec<(String, String)> {
    let exec = "implicit $exec";
    let mfma = |(name, results, factors): (&str, u16, u16), result: u16, a: u16, c: u16| {
        let [result, a, b, c] = [
            (result, results),
            (a, factors),
            (100, factors),
            (c, results),
        ]
        .map(|(first, count)| tuple("vgpr", first, count));
        format!(
            "{result} = V_MFMA_{name}_vgprcd_e64 {a}, {b}, {c}, 0, 0, 0, implicit $mode, {exec}"
        )
    };
    let copy = |to: u16, from: u16| format!("$vgpr{to} = V_MOV_B32_e32 $vgpr{from}, {exec}");
    let store =
        |data: u16| format!("GLOBAL_STORE_DWORD $vgpr102_vgpr103, $vgpr{data}, 0, 0, {exec}");
    let mut all = Vec::new();
    for first in matrix_opcodes(target) {
        let mut seconds = vec![
            copy(104, 0),
            copy(0, 104),
            copy(32, 104),
            store(0),
            mfma(first, 0, 96, 0),
        ];
        for second in matrix_opcodes(target).into_iter().filter(|second| {
            ["F32_16X16X4F32", "F32_16X16X16F16", "F64_16X16X4F64"].contains(&second.0)
        }) {
            seconds.push(mfma(second, 64, 0, 64));
            seconds.extend((second.1 != first.1).then(|| mfma(second, 64, 96, 0)));
        }
        all.extend(
            seconds
                .into_iter()
                .map(|second| (mfma(first, 0, 96, 32), second)),
        );
        all.push((copy(96, 104), mfma(first, 0, 96, 32)));
    }
    let firsts = [
        copy(0, 104),
        format!("$sgpr0 = V_READFIRSTLANE_B32 $vgpr104, {exec}"),
        format!("V_CMP_EQ_U32_e32 0, $vgpr104, implicit-def $vcc, {exec}"),
        format!("V_CMPX_EQ_U32_e32 0, $vgpr104, implicit-def $vcc, implicit-def $exec, {exec}"),
        format!("$vgpr0 = V_RCP_F32_e32 $vgpr104, implicit $mode, {exec}"),
        format!("$vgpr0 = V_MOV_B32_sdwa 0, $vgpr104, 0, 5, 0, 6, {exec}"),
        format!("$vgpr0 = V_DOT4_I32_I8 8, $vgpr104, 8, $vgpr104, 8, $vgpr104, 0, 0, 0, {exec}"),
        format!("GLOBAL_STORE_DWORDX4 $vgpr102_vgpr103, $vgpr0_vgpr1_vgpr2_vgpr3, 0, 0, {exec}"),
        "$m0 = S_MOV_B32 0".to_owned(),
        "S_SETREG_B32 $sgpr1, 2049, implicit-def $mode, implicit $mode".to_owned(),
    ];
    let seconds = [
        copy(105, 0),
        copy(0, 105),
        store(0),
        format!("$vgpr105 = V_MOV_B32_e32 $sgpr0, {exec}"),
        format!("$vgpr105 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr104, 0, 0, {exec}"),
        "$sgpr4 = V_READLANE_B32 $vgpr104, $sgpr0".to_owned(),
        format!("$sgpr4 = V_READFIRSTLANE_B32 $vgpr0, {exec}"),
        format!("$vgpr105 = V_MOV_B32_dpp $vgpr105, $vgpr0, 257, 15, 15, 0, {exec}"),
        format!(
            "$vgpr105 = V_DIV_FMAS_F32_e64 0, $vgpr104, 0, $vgpr104, 0, $vgpr104, 0, 0, implicit $mode, implicit $vcc, {exec}"
        ),
        format!("$vgpr105 = V_EXP_F32_e32 $vgpr0, implicit $mode, {exec}"),
        format!("S_SENDMSG 1, {exec}, implicit $m0"),
        "$sgpr4 = S_MOVRELS_B32 $sgpr5, implicit $m0".to_owned(),
        "$sgpr4 = S_GETREG_B32 2049, implicit $mode".to_owned(),
    ];
    all.extend(firsts.iter().flat_map(|first| {
        seconds
            .iter()
            .map(move |second| (first.clone(), second.clone()))
    }));
    all
}

#[test]
fn wait_states_are_those_of_llvms_hazard_recognizer() {
    let mut wrong = Vec::new();
    let number = regex::Regex::new(r"(?:needs|leaves) (\d+)").unwrap();
    for target in CDNA {
        let (project, pairs) = (project(), pairs(target));
        let function = |(n, (first, second)): (usize, &(String, String))| {
            format!(
                "---\nname: pair{n}\nbody: |\n  bb.0:\n    {first}\n    {second}\n    S_ENDPGM 0\n...\n"
            )
        };
        project.write(
            "pairs.mir",
            pairs.iter().enumerate().map(function).collect::<String>(),
        );
        let flags = [
            "-mtriple=amdgcn",
            &format!("-mcpu={target}"),
            "-start-before=post-RA-hazard-rec",
            "pairs.mir",
            "-o",
            "-",
        ];
        let (mut files, mut wanted) = (Vec::new(), BTreeMap::new());
        for function in tool(&project, "llc-22", &flags).split("; %bb.0:\n").skip(1) {
            let lines = function
                .lines()
                .map(str::trim)
                .take_while(|line| *line != "s_endpgm");
            let (nops, code): (Vec<&str>, Vec<&str>) =
                lines.partition(|line| line.starts_with("s_nop"));
            let name = format!("pair{}", files.len());
            wanted.insert(
                name.clone(),
                (
                    nops.iter()
                        .map(|nop| nop[6..].parse::<u32>().unwrap() + 1)
                        .sum::<u32>(),
                    code.join(" / "),
                ),
            );
            files.push((
                name.clone(),
                wrapped(&name, target, &format!("{}\ns_endpgm", code.join("\n"))),
            ));
        }
        assert_eq!(files.len(), pairs.len());
        let found = check(&project, &files);

        for (name, (theirs, code)) in wanted {
            let file = format!("{name}.s");
            assert!(
                findings_of(&found, &file).all(|one| one["rule"] != "assembler"),
                "{code}"
            );
            let finding = findings_of(&found, &file).find(|one| one["rule"] == "wait-states");
            let ours = finding.map_or(0, |one| {
                number.captures(one["message"].as_str().unwrap()).unwrap()[1]
                    .parse()
                    .unwrap()
            });
            wrong.extend(
                (ours != theirs).then(|| format!("{target}: {code}: {ours}, LLVM {theirs}")),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn clang_and_llvm_objdump_alone_find_the_same() {
    let faults = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/faults");
    let mut without_rust = project();
    without_rust.set("WAVEBENCH_RUST_SYSROOT", "/nowhere");
    without_rust.set("WAVEBENCH_TOOLCHAIN", "clang-22");
    let [ours, theirs] = [project(), without_rust].map(|project| {
        project
            .run(&["check", "--format", "concise", faults])
            .stdout
    });
    assert!(ours.contains("wait-states"));
    assert_eq!(ours, theirs);
}

#[test]
fn completion_knows_every_mnemonic_that_the_compiler_uses() {
    for target in ALL {
        let project = project();
        let files = compiled(&project, SOURCE, target, "-O2");
        project.write("k.s", &files[0].1);
        let mut terminal =
            crate::terminal::Terminal::open(&project, &["k.s", "--dialect", "plain"], (120, 40));
        terminal.press("os_endp").sees("▶s_endpgm");
        // The workbench has left the list in its cache.
        let entries = walkdir::WalkDir::new(project.home("cache"))
            .into_iter()
            .flatten()
            .filter_map(|entry| std::fs::read(entry.path()).ok());
        let known: Vec<String> = entries
            .filter_map(|bytes| {
                serde_json::from_slice(bytes.split(|&byte| byte == b'\n').next()?).ok()
            })
            .next()
            .unwrap();
        let words = files
            .iter()
            .flat_map(|(_, text)| text.lines())
            .filter_map(|line| line.strip_prefix('\t')?.split(' ').next());
        let used = words.filter(|word| word.starts_with(|c: char| c.is_ascii_lowercase()));
        let missing: std::collections::BTreeSet<&str> = used
            .filter(|word| {
                !known.iter().any(|name| {
                    word.strip_prefix(name).is_some_and(|rest| {
                        ["", "_e32", "_e64", "_dpp", "_sdwa", "_e64_dpp"].contains(&rest)
                    })
                })
            })
            .collect();
        assert!(
            missing.is_empty() && known.len() > 900,
            "{target}: {} known, and not {missing:?}",
            known.len()
        );
    }
}

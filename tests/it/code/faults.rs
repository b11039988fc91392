//! One-change faults of a clean kernel, each with the finding that expected.tsv asks for.

use super::{as_raw, findings_of};
use crate::project::Project;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/faults");

/// What the last column of expected.tsv comes to.
fn words(case: &str) -> &'static [&'static str] {
    match case {
        "config_no_version" => &["KernArgsVersion", "2"],
        "config_key_typo" => &["did you mean WavefrontSize"],
        "config_marker_space" => &["Tensile", "space"],
        "config_yaml_syntax" => &["closed"],
        "meta_missing_key" => &[".wavefront_size is missing"],
        "config_mi" => &["32x32x8", "16x16x16"],
        "label_typo" => &["did you mean label_Loop"],
        "label_twice" => &["line 25"],
        "branch_far" => &["33005 words", "32767"],
        "set_undef" => &["vgprOut", "UNDEF", "line"],
        "vgpr_odd_pair" => &["v[3:4]", "even"],
        "wait_range" => &["15"],
        "entry_label_typo" => &["no label has the kernel's name"],
        "name_not_file" => &["by its file name"],
        "symbol_mismatch" => &["no descriptor is named"],
        "target_gfx941" => &["retired", "write gfx942"],
        "xnack_mismatch" => &["bare -mcpu"],
        "cov_directive" => &["cannot be linked", "version 4"],
        "wave_mismatch" => &["gfx942 runs wave64 only"],
        "vgpr_over" => &["v40 is used", "12"],
        "vgpr_aliases_acc" => &["v8", "accum_offset", "acc0"],
        "sgpr_over" => &["s40 is used", "9"],
        "lds_small" => &["512", "256"],
        "lds_over_limit" => &["163840", "65536"],
        "kernarg_small" => &["byte 20", "16"],
        "kernarg_overlap" => &["count", "overlaps dst"],
        "kernarg_ptr_off" => &["s[0:1] is not the argument pointer"],
        "workitem_id_off" => &["Y", "not enabled"],
        "raw_branch_stale" => &["inside an instruction"],
        "raw_bad_opcode" => &["is reached and is no gfx942 instruction"],
        "no_endpgm" => &["runs off the end"],
        "wait_smem" => &["s[4:7]", "line 13", "lgkmcnt(0)"],
        "wait_vmem" => &["v[2:3]", "line 17", "vmcnt(0)"],
        "hazard_mfma_read" => &["3 wait states", "needs 7"],
        "hazard_gfx950_port" => &["7 wait states", "gfx950 needs 8"],
        "hazard_valu_sgpr" => &["0 wait states", "needs 5"],
        _ => panic!("{case} has no words"),
    }
}

#[test]
fn every_row_of_the_table_is_found_in_text_and_in_raw_words() {
    let read = |name: &str| std::fs::read_to_string(format!("{FOLDER}/{name}")).unwrap();
    let table = read("expected.tsv");
    let rows: Vec<Vec<&str>> = table
        .lines()
        .skip(1)
        .map(|row| row.split('\t').collect())
        .collect();
    let texts: Vec<(String, String)> = rows
        .iter()
        .map(|row| (row[0].to_owned(), read(&format!("{}.s", row[0]))))
        .collect();
    let raws = as_raw(&texts);
    assert!(raws.iter().flatten().count() > 20);
    let mut wrong = Vec::new();
    for form in [
        texts.into_iter().map(|(_, text)| Some(text)).collect(),
        raws,
    ] {
        let project = Project::new();
        let present: Vec<_> = rows
            .iter()
            .zip(&form)
            .filter_map(|(row, text)| Some((row, text.as_ref()?)))
            .collect();
        present
            .iter()
            .for_each(|(row, text)| project.write(&format!("{}.s", row[0]), text));
        let all = project.check(&[]).json();
        for (row, _) in present {
            let file = format!("{}.s", row[0]);
            let found: Vec<_> = findings_of(&all, &file)
                .filter(|found| found["rule"] != "duplicate-symbol")
                .collect();
            let is_right = match (row[1], found.as_slice()) {
                ("clean", all) => all.is_empty(),
                // The odd pair is written twice.
                (least, [only, rest @ ..])
                    if rest.len() == usize::from(row[0] == "vgpr_odd_pair") =>
                {
                    (only["severity"] == least || only["severity"] == "error")
                        && row[2]
                            .split(',')
                            .any(|line| only["line"] == line.parse::<u64>().unwrap())
                        && words(row[0])
                            .iter()
                            .all(|word| only["message"].as_str().unwrap().contains(word))
                }
                _ => false,
            };
            wrong.extend((!is_right).then(|| {
                format!(
                    "{file}: {:?}",
                    found
                        .iter()
                        .map(|one| (&one["line"], &one["message"]))
                        .collect::<Vec<_>>()
                )
            }));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

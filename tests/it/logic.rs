//! Library-logic files in `check` and `test`.

use serde_json::Value;

use crate::project::{Project, line_of};
use crate::running::verdicts::{NO_FAULT, kernel_with, project_with};

pub const LOGIC: &str = "- {MinimumRequiredVersion: 4.33.0}
- aldebaran
- gfx90a
- [Device 0050]
- OperationType: GEMM
  DataType: 4
  DestDataType: 4
  ComputeDataType: 0
  HighPrecisionAccumulate: true
  TransposeA: 1
  TransposeB: 0
  Batched: true
  UseBias: 0
- - SolutionIndex: 0
    CustomKernelName: ''
  - SolutionIndex: 1
    CustomKernelName: k
    AssertFree0ElementMultiple: 8
- [2, 3, 0, 1]
- - - [4099, 4099, 1, 4099]
    - [0, 0.0]
  - - [4100, 8199, 9, 6400]
    - [1, 0.0]
- null
";

fn as_mapping(list: &str) -> String {
    let items: Value = serde_yaml::from_str(list).unwrap();
    let mapping = serde_json::json!({
        "MinimumRequiredVersion": "5.0.0",
        "ArchitectureName": items[2],
        "ProblemType": items[4],
        "DefaultSolution": {"StaggerU": 0},
        "Solutions": items[5],
        "ExactLogic": items[7],
    });
    serde_yaml::to_string(&mapping).unwrap()
}

#[test]
fn each_promise_is_compared_with_the_kernel() {
    let project = project_with(&NO_FAULT);
    for (from, to, rule, severity) in [
        ("UseBias: 0", "UseBias: 1", "logic-problem", "error"),
        (
            "UseBias: 0",
            "Activation: true\n  ActivationType: all",
            "logic-problem",
            "error",
        ),
        ("UseBias: 0", "UseScaleAB: Scalar", "logic-problem", "error"),
        ("TransposeB: 0", "TransposeB: 1", "logic-problem", "error"),
        ("  DataType: 4", "  DataType: 7", "logic-problem", "error"),
        (
            "DestDataType: 4",
            "DestDataType: 0",
            "logic-problem",
            "error",
        ),
        ("Name: k", "Name: kk", "logic-kernel", "error"),
        ("Multiple: 8", "Multiple: 2", "logic-sizes", "warning"),
        ("[4100,", "[4101,", "logic-sizes", "warning"),
    ] {
        let faulty = LOGIC.replace(from, to);
        project.write("logic.yaml", &faulty);
        let ran = project
            .check(&["logic.yaml"])
            .exits(i32::from(severity == "error"));
        assert_eq!(ran.each("diagnostics", "rule"), [rule], "{to}");
        assert_eq!(
            ran.each("diagnostics", "line"),
            [line_of(&faulty, to.lines().next().unwrap())]
        );
        project.write("logic.yaml", as_mapping(&faulty));
        assert_eq!(
            project.check(&[]).each("diagnostics", "rule"),
            [rule],
            "{to}"
        );
    }
    for clean in [
        LOGIC.to_owned(),
        as_mapping(LOGIC),
        format!("\u{feff}{}", LOGIC.replace('\n', "\r\n")),
    ] {
        project.write("logic.yaml", clean);
        project
            .run(&["check", "--strict"])
            .exits(0)
            .says("2 files checked: no problems");
    }
}

#[test]
fn kernels_are_found_in_a_checkout_or_said_not_to_be_checked() {
    let project = Project::new();
    project.write(
        "library/Logic/l.yaml",
        LOGIC.replace("UseBias: 0", "UseBias: 1"),
    );
    project.write(
        "library/other.yaml",
        "GlobalParameters:\n  MinimumRequiredVersion: 4.33.0\n",
    );
    let alone = project.check(&["library"]).exits(0);
    assert_eq!(alone.each("diagnostics", "rule"), ["not-checked"]);
    project.write(
        "tensilelite/Tensile/CustomKernels/k.s",
        kernel_with(&NO_FAULT),
    );
    project.check(&["library"]).exits(1);
    project.write(
        "library/Logic/l.yaml",
        LOGIC.replace("[2, 3, 0, 1]", "[2, 3"),
    );
    assert_eq!(
        project.check(&["library"]).each("diagnostics", "rule"),
        ["unreadable-file"]
    );
    project.run(&["test", "library"]).exits(2).says("l.yaml:");
}

#[test]
fn the_test_takes_the_sizes_and_what_the_config_leaves_open() {
    let project = project_with(&NO_FAULT);
    project.write("logic.yaml", LOGIC);
    let answer = project.json(&["test", "logic.yaml"]).exits(0).json();
    let kernel = &answer["kernels"][0];
    assert!(
        kernel["assumptions"]
            .to_string()
            .contains("1 solution of logic files, with 1 size")
    );
    assert!(
        kernel["launches"].as_u64()
            > project.json(&["test", "k.s"]).json()["kernels"][0]["launches"].as_u64()
    );

    // This kernel's loop has no tail. Only its logic file says which K it gets.
    let bare = kernel_with(&NO_FAULT).replace("  AssertSummationElementMultiple: 32\n", "");
    project.write("k.s", &bare);
    project.run(&["test", "k.s"]).exits(1);
    let strict = LOGIC.replace("Name: k", "Name: k\n    AssertSummationElementMultiple: 32");
    project.write("logic.yaml", &strict);
    project.run(&["test"]).exits(0);
    project.write("logic.yaml", strict.replace("Multiple: 32", "Multiple: 16"));
    project
        .run(&["test"])
        .exits(1)
        .says("--set AssertSummationElementMultiple=16");
}

#[test]
fn an_extension_in_capitals_is_a_logic_file_too() {
    let project = project_with(&NO_FAULT);
    project.write("logic.YAML", LOGIC.replace("UseBias: 0", "UseBias: 1"));
    let ran = project.check(&["logic.YAML"]).exits(1);
    assert_eq!(ran.each("diagnostics", "rule"), ["logic-problem"]);
}

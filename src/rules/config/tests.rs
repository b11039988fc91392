use super::*;
use crate::diagnostic::Severity::{self, Error, Note, Warning};
use crate::kernel::for_test;
use crate::tensile::Dialect;
use crate::text::apply_edits;

/// A file whose config holds `lines` from line 7 on.
fn file(lines: &str) -> String {
    let indented: String = lines.lines().map(|line| format!("  {line}\n")).collect();
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.amdgpu_metadata\n---\n\
         custom.config:\n  InternalSupportParams:\n    KernArgsVersion: 2\n\
         {indented}amdhsa.version: [1, 1]\n...\n.end_amdgpu_metadata\n"
    )
}

fn findings(dialect: &str, text: &str) -> Vec<Diagnostic> {
    let kernel = for_test(text);
    let target = kernel.target().map(|stated| stated.value);
    check(
        &kernel,
        Dialect::built_in(dialect).unwrap().table.as_deref(),
        target.as_ref(),
    )
}

/// Exactly one finding, which marks `marked` and says `told`.
#[track_caller]
fn expect(dialect: &str, text: &str, (rule, severity, marked, told): (&str, Severity, &str, &str)) {
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let found = findings(dialect, &text);
        let summary: Vec<_> = found
            .iter()
            .map(|d| {
                (
                    &*d.rule,
                    d.severity,
                    &d.location.excerpt[d.location.marked.range()],
                )
            })
            .collect();
        assert_eq!(summary, [(rule, severity, marked)], "{text}\n{found:#?}");
        assert!(found[0].message.contains(told), "{}", found[0].message);
    }
}

fn fixed(text: &str) -> String {
    let edits: Vec<_> = findings("tensilelite", text)
        .into_iter()
        .flat_map(|d| d.fix)
        .flat_map(|fix| fix.edits)
        .collect();
    apply_edits(text, &edits)
}

const HALF: &str = "WavefrontSize: 64\nProblemType: {DataType: h, HighPrecisionAccumulate: true}";

#[test]
fn what_tensile_accepts_has_no_findings() {
    for lines in [
        "",
        "StaggerU: 010\nNoReject: on\nDepthU: 0x40\nGlobalReadPerMfma: 0.29\nLocalWritePerMfma: -1",
        "MacroTile: [64, 128.0]\nClusterDim: [4, 4]\nSFCWGM: [[1, 2]]\nSpaceFillingAlgo: []\n\
         ExtraLatencyForLR: -70",
        "ProblemSizes: x\nKernelLanguage: Source\nEnableMatrixInstruction: 0\n\
         MatrixInstruction: []",
        "DepthU: 64 # tuned; see https://example.org\n# a // b\nCustomKernelName: \"a//b\"",
        "ProblemType: {DataType: F8B8N, DestDataType: 0, BiasDataTypeList: [S, bfloat16]}",
        &format!(
            "{HALF}\nMatrixInstruction: [32, 32, 4, 2]\nMIBlock: [32, 32, 4, 2, 2, 1]\n\
             MIInputPerThread: 4"
        ),
    ] {
        assert_eq!(findings("tensilelite", &file(lines)), [], "{lines}");
    }
}

#[test]
fn each_bad_parameter_is_marked_with_what_to_write() {
    let cases = [
        (
            "StaggerU: 5",
            (
                "invalid-value",
                Error,
                "5",
                "0, 2, 4, 8, 16, 32 or 64; the nearest value is 4",
            ),
        ),
        (
            "StaggerU: 016",
            (
                "invalid-value",
                Error,
                "016",
                "14 (PyYAML's reading of `016`)",
            ),
        ),
        (
            "DepthU: 1e3",
            ("invalid-value", Error, "1e3", "text, to PyYAML"),
        ),
        (
            "DepthU:",
            ("invalid-value", Error, "DepthU", "cannot be empty"),
        ),
        (
            "DepthU: .nan",
            ("invalid-value", Error, ".nan", "2 to 1024"),
        ),
        (
            "GlobalReadPerMfma: 0.005",
            ("invalid-value", Error, "0.005", "0.01 to 31.99"),
        ),
        (
            "GlobalSplitUAlgorithm: MultiBuffer",
            (
                "invalid-value",
                Error,
                "MultiBuffer",
                "did you mean MultipleBuffer",
            ),
        ),
        (
            "ClusterDim: [4, 8]",
            ("invalid-value", Error, "[4, 8]", "product of 1 to 16"),
        ),
        (
            "SpaceFillingAlgo: [1, 6]",
            ("invalid-value", Error, "[1, 6]", "0 to 5"),
        ),
        (
            "WavefrontSize: 48",
            ("invalid-value", Warning, "48", "32 or 64"),
        ),
        (
            "WorkGroup: 64",
            ("wrong-type", Error, "64", "must be a list"),
        ),
        (
            "GlobalReadPerMfma: 1",
            ("wrong-type", Error, "1", "write 1.0"),
        ),
        (
            "DirectToLds: true",
            ("wrong-type", Error, "true", "write 1"),
        ),
        (
            "NoReject: 1",
            ("integer-for-boolean", Warning, "1", "write true"),
        ),
        (
            "WaveFrontSize: 64",
            (
                "unknown-parameter",
                Error,
                "WaveFrontSize",
                "did you mean WavefrontSize",
            ),
        ),
        (
            "VectorWidth: 2",
            (
                "unknown-parameter",
                Error,
                "VectorWidth",
                "VectorWidthA and VectorWidthB",
            ),
        ),
        (
            "UseBias: 1",
            (
                "unknown-parameter",
                Error,
                "UseBias",
                "belongs in ProblemType",
            ),
        ),
        (
            "TDMFuse: 1",
            ("unknown-parameter", Error, "TDMFuse", "tensilelite-next"),
        ),
        (
            "  SupportUserGsu: true",
            (
                "unknown-parameter",
                Warning,
                "SupportUserGsu",
                "SupportUserGSU",
            ),
        ),
        (
            "ProblemType: {Batched: true}",
            ("missing-key", Error, "ProblemType", "DataType is required"),
        ),
        (
            "ProblemType: GEMM",
            ("wrong-type", Error, "GEMM", "must be a mapping"),
        ),
        (
            "ProblemType: {DataType: fp16}",
            ("invalid-value", Error, "fp16", "data types are S, D"),
        ),
        (
            "ProblemType: {DataType: s, UseBias: true}",
            ("wrong-type", Error, "true", "write 1"),
        ),
        (
            "ProblemType: {DataType: s, OperationType: Conv}",
            ("invalid-value", Error, "Conv", "GEMM"),
        ),
        (
            "ProblemType: {DataType: b}",
            ("unsupported-gemm-type", Error, "b", "B/S, S/S or H/S"),
        ),
        (
            "ProblemType: {DataType: f8, DestDataType: s}",
            ("changed-data-type", Warning, "f8", "f8n"),
        ),
        (
            "MatrixInstruction: [16, 16, 16]",
            ("matrix-instruction", Error, "[16, 16, 16]", "3 items"),
        ),
        (
            "MatrixInstruction: [16, 16, 15, 1]",
            (
                "matrix-instruction",
                Error,
                "16, 16, 15, 1",
                "[16, 16, 16, 1]",
            ),
        ),
        (
            "MatrixInstruction: [16, 16, 16, 1, 1, 2, 2, 0, 1]",
            (
                "matrix-instruction",
                Error,
                "[16, 16, 16, 1, 1, 2, 2, 0, 1]",
                "from 1",
            ),
        ),
        (
            "MatrixInstruction: [16, 16, 16, 1, 1, 2, 2, 4, 1]",
            ("legacy-config", Note, "MatrixInstruction", "4-item"),
        ),
        (
            &format!("{HALF}\nMatrixInstruction: [16, 16, 4, 1]"),
            (
                "matrix-instruction",
                Warning,
                "16, 16, 4, 1",
                "this data type",
            ),
        ),
        (
            "MatrixInstruction: [16, 16, 32, 1]\nMIInputPerThread: 4",
            ("matrix-derived-key", Error, "4", "makes it 8"),
        ),
    ];
    for (lines, expected) in cases {
        expect("tensilelite", &file(lines), expected);
    }
}

#[test]
fn every_problem_is_reported_at_its_line_and_column() {
    let found = findings(
        "tensilelite",
        &file("StaggerU: 5\nDepthu: 4\nNoReject:   1"),
    );
    let places: Vec<_> = found
        .iter()
        .map(|d| (d.location.line, d.location.column))
        .collect();
    assert_eq!(places, [(7, 13), (8, 3), (9, 15)]);
}

#[test]
fn the_two_readers_of_the_block_are_compared() {
    let cases = [
        (
            "DepthU: 64 // tuned",
            ("yaml-readers-disagree", Error, "// tuned", "`64 // tuned`"),
        ),
        (
            "DepthU: 64 ; tuned",
            ("yaml-readers-disagree", Error, "; tuned", "`;`"),
        ),
        (
            "DepthU: 64\n// tuned\nStaggerU: 4",
            ("yaml-readers-disagree", Error, "// tuned", "use `#`"),
        ),
        (
            "MacroTile: [64, 64] /* a */",
            ("yaml-readers-disagree", Error, "/* a */", "use `#`"),
        ),
        (
            "CustomKernelName: https://a/b",
            ("yaml-readers-disagree", Error, "https://a/b", "quote it"),
        ),
        (
            "DepthU: 64\nDepthU: 32",
            ("yaml-readers-disagree", Error, "DepthU", "line 7"),
        ),
        ("DepthU:\t64", ("yaml-syntax", Error, "\t", "tab")),
        (
            "MacroTile: [64, 64\nDepthU: 64",
            ("yaml-syntax", Error, "[", "not closed"),
        ),
    ];
    for (lines, expected) in cases {
        expect("tensilelite", &file(lines), expected);
    }
    assert_eq!(
        findings(
            "tensilelite",
            &file("").replace("[1, 1]", "1 // unused by Tensile")
        ),
        []
    );
}

#[test]
fn a_block_that_tensile_does_not_find_is_explained() {
    let cases = [
        (
            ("---", "--- "),
            ("config-block", Error, "--- ", "trailing space"),
        ),
        (
            ("...", " ..."),
            ("config-block", Error, " ...", "indentation"),
        ),
        (
            ("...\n", ""),
            ("config-block", Error, "---", "rest of the file"),
        ),
        (
            ("---\n", ""),
            ("config-block", Error, "custom.config", "between"),
        ),
        (
            ("custom.config", "custom_config"),
            ("config-block", Error, "custom_config", "did you mean"),
        ),
        (
            ("...\n.end_amdgpu_metadata\n", ""),
            ("config-block", Error, ".amdgpu_metadata", "cut off"),
        ),
        (
            ("KernArgsVersion: 2", "UseSFC: true"),
            (
                "missing-key",
                Error,
                "InternalSupportParams",
                "0, 1, 2 or 3",
            ),
        ),
        (
            ("InternalSupportParams", "ProblemSizes"),
            ("missing-key", Error, "custom.config", "KernArgsVersion"),
        ),
    ];
    for ((from, to), expected) in cases {
        expect("tensilelite", &file("").replace(from, to), expected);
    }
    assert_eq!(findings("plain", "s_endpgm\n"), []);
}

#[test]
fn the_next_dialect_knows_the_launch_block_and_still_reports_typos() {
    let block = "CustomKernel:\n  args: [{type: address, semantic: AddressD}]\n  macrotile: [64, \
        64, 16]\n  threads: [256, 1, 1]\n  grid: [TilesX, TilesY, Batch]\nTDMFuse: 1";
    assert_eq!(findings("tensilelite-next", &file(block)), []);
    let cases = [
        (
            ("TDMFuse", "TDMFues"),
            (
                "unknown-parameter",
                Error,
                "TDMFues",
                "did you mean TDMFuse",
            ),
        ),
        (
            ("TilesY", "TileY"),
            ("custom-kernel-block", Error, "TileY", "did you mean TilesY"),
        ),
        (
            ("AddressD", "AdressD"),
            (
                "custom-kernel-block",
                Warning,
                "AdressD",
                "did you mean AddressD",
            ),
        ),
        (
            ("[256, 1, 1]", "256"),
            ("custom-kernel-block", Error, "256", "three"),
        ),
        (
            ("AddressD", "PersistentGrid"),
            (
                "custom-kernel-block",
                Error,
                "{type: address, semantic: PersistentGrid}",
                "Version: 1",
            ),
        ),
        (
            ("TDMFuse: 1", "Source: {Origin: x}"),
            ("custom-kernel-block", Error, "Source", "Version, Features"),
        ),
    ];
    for ((from, to), expected) in cases {
        expect(
            "tensilelite-next",
            &file(&block.replace(from, to)),
            expected,
        );
    }
    let inferred = file("").replace(
        "amdhsa.version: [1, 1]",
        "amdhsa.kernels: [{.args: [{.name: strideA0}, {.name: alhpa}]}]",
    );
    expect(
        "tensilelite-next",
        &inferred,
        ("custom-kernel-block", Error, "alhpa", "did you mean alpha"),
    );
}

#[test]
fn fixes_bring_a_2024_config_to_todays_form() {
    let old = "ProblemType: {DataType: b, ComputeDataType: s, TransposeA: 1}\n\
        MatrixInstruction: [16, 16, 16, 1, 1, 4,14, 4,1] # tuned\nWorkGroup: [16, 16, 1]\n\
        NoReject: 1";
    let new = "ProblemType: {DataType: b, ComputeDataType: s, TransposeA: true}\n\
        MatrixInstruction: [16, 16, 16, 1] # tuned\nWavefrontSize: 64\n\
        EnableMatrixInstruction: true\nMatrixInstM: 16\nMatrixInstN: 16\nMatrixInstK: 16\n\
        MatrixInstB: 1\nMatrixInstBM: 1\nMatrixInstBN: 1\nMIBlock: [16, 16, 16, 1, 1, 1]\n\
        MIWaveTile: [4, 14]\nMIWaveGroup: [4, 1]\nThreadTile: [1, 1]\nMIInputPerThread: 4\n\
        MIInputPerThreadA: 4\nMIInputPerThreadB: 4\nMIInputPerThreadMetadata: 4\n\
        MFMA_BF16_1K: true\nEnableF32XdlMathOp: false\nWorkGroup: [64, 4, 1]\nNoReject: true";
    assert_eq!(
        fixed(&file(old).replace('\n', "\r\n")),
        file(new).replace('\n', "\r\n")
    );
    assert_eq!(findings("tensilelite", &file(new)), []);
}

#[test]
fn gfx950_has_no_fnuz_floats() {
    let on_gfx950 = |name: &str| {
        file(&format!(
            "ProblemType: {{DataType: {name}, DestDataType: s}}"
        ))
        .replace("gfx942", "gfx950")
    };
    expect(
        "tensilelite",
        &on_gfx950("f8n"),
        (
            "changed-data-type",
            Warning,
            "f8n",
            "gfx950 does not have; its own is f8",
        ),
    );
    assert!(findings("tensilelite", &on_gfx950("f8")).is_empty());
}

#[test]
fn a_fix_that_drops_what_the_author_wrote_is_not_safe() {
    let long_form = "ProblemType: {DataType: h}\nMatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 2, 2]";
    for (rule, lines, changes_meaning) in [
        (
            "legacy-config",
            format!("{long_form}\nWorkGroup: [16, 16, 1]"),
            Some(false),
        ),
        (
            "legacy-config",
            format!("{long_form}\nMIWaveTile: [2, 8]"),
            Some(true),
        ),
        (
            "legacy-config",
            format!("{long_form}\nWavefrontSize: 32"),
            Some(true),
        ),
        (
            "yaml-readers-disagree",
            "CustomKernelName: a ; b".to_owned(),
            Some(false),
        ),
        (
            "yaml-readers-disagree",
            "CustomKernelName: a;b".to_owned(),
            Some(true),
        ),
        (
            "yaml-readers-disagree",
            "CustomKernelName: a /* b */ c /* d */".to_owned(),
            None,
        ),
        (
            "yaml-readers-disagree",
            "CustomKernelName: a://b\n  c".to_owned(),
            None,
        ),
    ] {
        let found = findings("tensilelite", &file(&lines));
        let finding = found.iter().find(|one| one.rule == rule).expect(&lines);
        assert_eq!(
            finding.fix.as_ref().map(|fix| fix.changes_meaning),
            changes_meaning,
            "{lines}"
        );
    }
}

//! Runs through a stand-in for Tensile: a shell script in Python's place, which prints what the
//! client would.

use std::fs;

use serde_json::{Value, json};

use crate::project::{DEMO, Project, Ran, eventually, files_under, is_running};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

const NAME: &str = "Custom_Cijk_Alik_Bljk_HHS_BH_MT128x64x32_MI16x16x1_MIWT4_2_gfx942";
const KERNEL: &str = "Custom_Cijk_Alik_Bljk_HHS_BH_MT128x64x32_MI16x16x1_MIWT4_2_gfx942.s";

/// The stand-in runs `body` with Tensile's arguments from `$3` on.
fn with_tensile(body: &str) -> Project {
    let project = Project::new();
    project.write(KERNEL, fs::read(format!("{DEMO}/{KERNEL}")).unwrap());
    for file in ["Tensile.py", "bin/Tensile", "CustomKernels/theirs.s"] {
        let path = project.home("checkout/Tensile").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    project.script("python3", body);
    project.script("client", "");
    project.script("env", "exec env \"$@\"");
    project.script(
        "srun",
        &format!(
            "echo \"$1\" > '{}'; shift; exec \"$@\"",
            project.home("launched").display()
        ),
    );
    let settings = "[client]\nsource = '../checkout'\nprebuilt = '../bin/client'\n\
        launcher = 'srun --gpus=1'\n";
    fs::write(project.home("config/config.toml"), settings).unwrap();
    project
}

fn prints(project: &Project, log: &str) {
    fs::write(project.home("log"), log).unwrap();
    project.script(
        "python3",
        &format!("cat '{}'", project.home("log").display()),
    );
}

fn log(gflops: u32, validation: &str) -> String {
    format!(
        "run,problem-sizes,solution,validation,time-us,gflops\n\
         0,\"(256,128,1,64)\",s,{validation},12.5,{gflops}\nDone\n"
    )
}

fn run(project: &Project, more: &[&str]) -> Ran {
    project.run(&[&["client", "run", KERNEL, "--size", "256,128,1,64"], more].concat())
}

#[test]
fn tensile_gets_the_kernel_its_config_and_the_client_and_the_checkout_stays_as_it_was() {
    let project = with_tensile(
        "ls \"${3%/bin/*}/CustomKernels\"; cat \"$4\"; echo \"$6 $(readlink \"$7\")\"",
    );
    let files = || files_under(&project.home("checkout"));
    let before = files();
    let ran = run(&project, &["--global", "NumWarmups=7"])
        .exits(1)
        .says("the client printed no result");
    let ran = ran
        .says(&format!("{KERNEL}\nGlobalParameters:"))
        .says("NumWarmups: 7")
        .says("OperationType: GEMM");
    let ran = ran
        .says(&format!("- {NAME}\n"))
        .says("--prebuilt-client")
        .says("bin/client\n");
    assert!(!ran.stderr.contains("theirs.s") && ran.stdout.is_empty());
    assert_eq!(
        fs::read_to_string(project.home("launched")).unwrap(),
        "--gpus=1\n"
    );
    assert_eq!(files(), before);
}

#[test]
fn results_are_read_by_name_and_stand_beside_the_previous_run() {
    let project = with_tensile("");
    prints(&project, &log(400, "PASSED"));
    run(&project, &[]).exits(0).says("400.0");
    prints(
        &project,
        "gflops,extra,validation,time-us,problem-sizes\n\
         \x1b[32m500,x,PASSED,10,\"(256,128,1,64)\"\x1b[0m\r\n",
    );
    run(&project, &[])
        .exits(0)
        .says("256,128,1,64       10.0      500.0       400.0   +25.0%  PASSED");
    prints(&project, &log(900, "FAILED"));
    let last = run(&project, &["--format", "json"]).exits(1).json();
    assert_eq!(
        [
            &last["results"][0]["validation"],
            &last["previous"]["results"][0]["gflops"]
        ],
        [&json!("FAILED"), &json!(500.0)]
    );
    project
        .run(&["client", "results", KERNEL])
        .exits(1)
        .says("900.0       500.0        -  FAILED");
    project
        .run(&["client", "results", last["file"].as_str().unwrap()])
        .exits(1)
        .says("900.0");
}

#[test]
fn a_log_a_csv_file_and_a_released_record_open() {
    let project = Project::new();
    let first = |file: &str, status: i32| -> Value {
        project
            .json(&["client", "results", file])
            .exits(status)
            .json()["results"][0]
            .clone()
    };
    let expected = |validation: Value| {
        json!({
            "size": "256,128,1,64",
            "solution": "s",
            "time_us": 12.5,
            "gflops": 400.0,
            "validation": validation,
        })
    };
    project.write("run.log", log(400, "PASSED"));
    assert_eq!(first("run.log", 0), expected(json!("PASSED")));
    project.write(
        "old.json",
        include_str!("../fixtures/results-format-1.json"),
    );
    assert_eq!(first("old.json", 0), expected(json!("PASSED")));
    let table = "\u{feff}GFlops, SizeI, SizeJ, SizeK, SizeL, LDD, TotalFlops, s\r\n\
        0, 256, 128, 1, 64, 256, 5000000, 400\r\n";
    project.write("00_Final.csv", table);
    assert_eq!(first("00_Final.csv", 0), expected(Value::Null));
    project.write("00_Final.csv", table.replace("400", "-1"));
    assert_eq!(first("00_Final.csv", 1)["validation"], "FAILED");
    project.write("next.json", r#"{"format": 2}"#);
    project
        .run(&["client", "results", "next.json"])
        .exits(2)
        .says("it has format 2");
    project.write("notes.txt", "nothing");
    project
        .run(&["client", "results", "notes.txt"])
        .exits(2)
        .says("no table");
}

#[test]
fn a_dry_run_shows_files_and_commands_and_does_nothing() {
    let project = with_tensile("");
    let shown = run(&project, &["--dry-run"])
        .exits(0)
        .says("benchmark.yaml")
        .says("srun --gpus=1 env PYTHONPATH=");
    let benchmark: Value = serde_yaml::from_str(&shown.stdout).unwrap();
    let sizes =
        &benchmark["BenchmarkProblems"][0][1]["BenchmarkFinalParameters"][0]["ProblemSizes"];
    assert_eq!(*sizes, json!([{"Exact": [256, 128, 1, 64]}]));
    assert!(!project.home("launched").exists() && !project.home("cache/runs").exists());
}

#[test]
fn all_that_is_missing_is_named_at_once() {
    let mut project = with_tensile("");
    fs::remove_file(project.home("config/config.toml")).unwrap();
    project.set("ROCM_PATH", project.home("no-rocm"));
    let ran = run(&project, &[])
        .exits(2)
        .says("cmake was not found")
        .says("ROCm was not found")
        .says("no Tensile checkout");
    assert_eq!(
        ran.stderr.contains("no AMD GPU"),
        !["/dev/kfd", "/dev/dxg"]
            .iter()
            .any(|device| fs::exists(device).unwrap())
    );
    project
        .run(&["client", "build", "--prebuilt", KERNEL])
        .exits(2)
        .says("it is no executable file");
    project.write("wavebench.toml", "[client]\nlauncher = 'srun'\n");
    run(&project, &[]).exits(2).says("wavebench.toml");
}

#[test]
fn the_workbench_shows_the_log_live_cancels_and_keeps_the_last_result() {
    let project = with_tensile("");
    let pid = project.home("pid");
    project.script(
        "python3",
        &format!(
            "sleep 600 & echo $! > '{}'; echo warming up; wait",
            pid.display()
        ),
    );
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal
        .sees("waves/SIMD")
        .press(":run 256,128,1,64\r")
        .sees("warming up")
        .press("\x03")
        .sees("cancelled");
    eventually("the run has ended", || !is_running(&pid));
    prints(&project, &log(4000, "PASSED"));
    terminal
        .press(":run 256,128,1,64\r")
        .sees("the run gave 4.0 TFLOPS")
        .press("q")
        .ends_with(0);
    Terminal::open(&project, &[], LARGE)
        .sees("✓.*4.0 TFLOPS")
        .press("gs")
        .sees("12.5 +4000.0 +PASSED");
}

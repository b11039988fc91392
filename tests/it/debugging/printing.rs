//! `--print`, for scripts.

use serde_json::json;

use super::{SWAPPING, swapped_value};
use crate::project::{Project, line_of};
use crate::running::verdicts::{NO_FAULT, project_with};
use crate::running::{Launch, kernel_with_arguments, run_line};

#[test]
fn emulate_prints_registers_after_each_run_of_a_line() {
    let project = Project::new();
    let kernel = kernel_with_arguments("gfx942", SWAPPING);
    let emulate = Launch::default().prepare(&project, &kernel);
    let line = line_of(&kernel, "trip done");
    let flags = format!("--print {line}:sgprTrips,v[vgprValue] --print-if wave==1&&lane<3");
    let value = |lane: u64, trips| swapped_value(64 + lane, trips);
    let ran = run_line(&project, &format!("{emulate} {flags}")).exits(0);
    let mut wanted = String::new();
    for trips in [1, 2] {
        let start = format!("{line}: group 0,0,0 wave 1 count {trips}:");
        let [a, b, c] = [0, 1, 2].map(|lane| value(lane, trips));
        wanted += &format!(
            "{start} sgprTrips = {trips}\n{start} v[vgprValue] in lanes 0-2 = {a} {b} {c}\n"
        );
    }
    assert_eq!(ran.stdout, wanted);

    // A macro's line prints once, after all of it.
    let line = line_of(&kernel, "two more");
    let flags = format!("--print {line}:v3,s[8:9]/hex --print-if count==1&&lane==5 --format json");
    let printed = &run_line(&project, &format!("{emulate} {flags}"))
        .exits(0)
        .json()["printed"];
    let first = json!({
        "at": line, "work_group": [0, 0, 0], "wave": 0, "count": 1, "name": "v3",
        "values": [64 + 5 + 2], "lanes": [5],
    });
    assert_eq!(printed[0], first);
    assert_eq!(printed[1]["values"], json!(["00000002"]));
    assert_eq!(printed.as_array().unwrap().len(), 2 * 3);

    for (print, cause) in [
        ("1:v0", "makes no instruction"),
        (&format!("{line}:v999"), "no register"),
        (&format!("{line}:v0/f7"), "no type"),
        ("v0", "write it like"),
    ] {
        run_line(&project, &format!("{emulate} --print {print}"))
            .exits(2)
            .says(cause);
    }
}

#[test]
fn test_prints_from_one_case() {
    let project = project_with(&NO_FAULT);
    let line = line_of(&project.text("k.s"), "s_sub_u32 s[sgprLoopCounter]");
    let print = format!("--print {line}:sgprLoopCounter,sgprAlpha/f32 --print-if wave==0");
    let ran = run_line(
        &project,
        &format!("test k.s --size 64,64,1,96 --set Alpha=0.5 {print} --format json"),
    );
    let values = ran.exits(0).each("printed", "values");
    assert_eq!(json!(values), json!([[2], [0.5], [1], [0.5], [0], [0.5]]));
    run_line(&project, &format!("test k.s {print}"))
        .exits(2)
        .says("one --size");
}

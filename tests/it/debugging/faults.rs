//! From a failed case to the line that is at fault.

use super::{BACKSPACE, Debugging, ENTER};
use crate::project::Project;
use crate::running::verdicts::{LOST_BARRIER, NO_FAULT, STORE_TO_C, kernel_with, project_with};
use crate::running::{Launch, run_line};

/// The second half of B's first tile is read from four elements too early.
const RIGHT: &str = "offset:LdsOffsetB+0*LdsRow+32";
const WRONG: &str = "offset:LdsOffsetB+0*LdsRow+24";

fn with_wrong_offset() -> Debugging {
    let project = Project::new();
    project.write("k.s", kernel_with(&NO_FAULT).replace(RIGHT, WRONG));
    Debugging::open(project, "k.s")
}

#[test]
fn backwards_from_a_wrong_element_to_the_faulty_line_and_on_to_the_mend() {
    let mut debugging = with_wrong_offset();
    debugging
        .sees("wrong-result")
        .press(r"\6")
        .shows("It fails on the CPU")
        .press(ENTER);
    debugging
        .is_at("STORE_TILE 0")
        .shows("global_store_dwordx2")
        .shows("D[0, 0] becomes");
    // Each key follows the input that the cursor starts on.
    for instruction in [
        "v_pack_b32_f16",
        "v_cvt_f16_f32",
        "v_fma_mix_f32",
        "v_mul_f32",
        "v_accvgpr_read",
        "v_mfma",
    ] {
        debugging.press(ENTER).sees(&format!(r"▶\d+ {instruction}"));
    }
    debugging
        .sees(r"product 0 +-?\d +A\[0, 16\] *! +-?\d +B\[12, 0\] *!")
        .shows("D[0, 0] should be");
    debugging.press("l").press(ENTER).is_at(WRONG);
    debugging
        .press(BACKSPACE)
        .sees(r"▶\d+ v_mfma")
        .press(ENTER)
        .is_at(WRONG);

    debugging.press("A\x7f\x7f32").terminal.escape();
    debugging
        .press(r"\7")
        .shows("Restarted at the same place. This case passes.")
        .is_at(WRONG);
}

#[test]
fn one_key_passes_the_right_products_of_a_wrong_element() {
    let project = Project::new();
    let right = "offset:LdsOffsetB+0*LdsRow+0";
    let wrong = "offset:LdsOffsetB+0*LdsRow+8";
    project.write("k.s", kernel_with(&NO_FAULT).replace(right, wrong));
    let mut debugging = Debugging::open(project, "k.s");
    debugging
        .sees("wrong-result")
        .press(r"\6")
        .shows("It fails on the CPU")
        .press(ENTER)
        .shows("D[0, 0] becomes")
        .press("f")
        .sees(r"product 0 +-?\d +A\[0, 0\] *! +-?\d +B\[4, 0\] *!");
    debugging.press("l").press(ENTER).is_at(wrong);
}

#[test]
fn forwards_from_the_start_of_the_failed_case_to_the_faulty_line() {
    let Debugging { project, .. } = with_wrong_offset();
    let mut debugging = Debugging::open(project, "debug k.s");
    debugging
        .shows("step 0 of")
        .shows("with --size 4,1,1,32")
        .sees(r"wrong-result +line \d+: D\[0, 0\] is");
    debugging
        .command("watch vgprValuB+4")
        .press("c")
        .is_at(WRONG);
    debugging
        .command("show access")
        .sees(r"lane +0 +LDS byte 5144 ")
        .shows("it is B[12, 0], B[13, 0]");
    debugging
        .press("c")
        .is_at("STORE_TILE 0")
        .shows("D[0, 0] becomes");
    debugging
        .command("show D")
        .sees(r"^. +0 +\?!")
        .shows("it ends wrong, and should be");
}

#[test]
fn a_finding_of_the_sanitizer_opens_at_its_wave_and_instruction() {
    let place = regex::Regex::new(r"\((work-group \d+,\d+,\d+), (wave \d+), (lane \d+)").unwrap();
    for (fault, rule) in [(LOST_BARRIER, "lds-race"), (STORE_TO_C, "stray-write")] {
        let project = project_with(&fault);
        let found = run_line(&project, "test k.s --format json").json();
        let diagnostics = found["diagnostics"].as_array().unwrap();
        let finding = diagnostics.iter().find(|one| one["rule"] == rule).unwrap();
        let (_, [group, wave, lane]) = place
            .captures(finding["message"].as_str().unwrap())
            .unwrap()
            .extract();

        let line = &finding["line"];
        let mut debugging = Debugging::open(project, "k.s");
        debugging
            .sees("Problems .*error")
            .press(r"\6")
            .shows("It fails")
            .press(&format!("/line {line} \r\r"));
        debugging
            .shows(&format!("{group}  {wave}  {lane}"))
            .sees(&format!("Code.? ▶{line} "));
        debugging.shows("[access]");
    }
}

#[test]
fn enter_on_a_problem_of_the_test_opens_the_debugger() {
    let mut debugging = with_wrong_offset();
    debugging
        .sees("wrong-result")
        .press("\t")
        .shows("enter debug it")
        .press(ENTER)
        .is_at("STORE_TILE 0");
}

#[test]
fn a_launch_that_stops_is_shown_up_to_there() {
    let endless = "forever:\ns_add_u32 s9, s8, 1\ns_branch forever // back";
    let mut debugging = Debugging::of_body(endless, &Launch::default());
    debugging.shows("never-ends").press(ENTER).is_at("// back");

    let mut debugging = Debugging::of_body("s_trap 2", &Launch::default());
    debugging
        .press("c")
        .is_at("s_trap")
        .press("ss")
        .shows("the launch has ended");
    debugging.press("S").is_at("s_trap").shows("step 4 of 5");
}

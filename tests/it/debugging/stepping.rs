//! Moving through a launch, both ways.

use super::{Debugging, SWAPPING, swapped_value};
use crate::project::Project;
use crate::running::verdicts::{NO_FAULT, project_with};
use crate::running::{Launch, run_line};

fn swapping(trips: u32) -> Debugging {
    let launch = Launch {
        grid: 2,
        count: trips,
        ..Launch::default()
    };
    Debugging::of_body(SWAPPING, &launch)
}

#[test]
fn steps_go_into_macros_and_calls_or_over_them_both_ways() {
    let mut debugging = swapping(2);
    debugging.go_to("two more").press("r").is_at("two more");
    debugging
        .press("s")
        .shows("v_add_u32_e32 v3, 1, v3")
        .sees(r"in +v3 +vgprValue +65\* +66\*");
    debugging.press("ss").is_at("in the function");
    debugging
        .press("SSS")
        .is_at("two more")
        .sees(r"in +v3 +vgprValue +64\*");
    debugging
        .press("n")
        .is_at("// call")
        .press("n")
        .is_at("trip done");
    debugging.sees(r"in +s9 +sgprTrips +0 ");
    debugging
        .press("N")
        .is_at("// call")
        .press("N")
        .is_at("two more");
    debugging.go_to("// clear").press("R").is_at("// clear");
    debugging
        .command("show pending")
        .sees(r"vmcnt\(0\) +line \d+ +global_load_dword v3");
    debugging
        .go_to("// store")
        .press("R")
        .shows("wave 0 has not been to line");
    debugging
        .press("C")
        .shows("This is the start")
        .press("S")
        .shows("wave 0 is at its start");
}

#[test]
fn a_step_past_a_barrier_lets_the_other_waves_come_to_it() {
    let mut debugging = swapping(2);
    debugging
        .go_to("first barrier")
        .press("r")
        .is_at("first barrier");
    // Wave 1 has not started, so its half of LDS is not written.
    debugging
        .command("show lds 260 as u32")
        .shows("LDS byte 260 is not written");
    debugging
        .press("s")
        .is_at("other wave")
        .shows("LDS byte 260 = 65 (0x41); it has changed");
    debugging.shows("it is src.npy[65]");
    debugging
        .press("S")
        .is_at("first barrier")
        .shows("LDS byte 260 is not written");
    debugging.press(">").shows("wave 1").is_at("s_load_dwordx4");
    debugging
        .press("}")
        .shows("work-group 1,0,0  wave 0")
        .is_at("s_load_dwordx4");
    debugging
        .command("focus group 0,0,0 wave 1 lane 63")
        .shows("work-group 0,0,0  wave 1  lane 63");
    debugging
        .command("focus wave 2")
        .shows("waves go from 0 to 1");
    debugging
        .command("focus group 2")
        .shows("the grid has 2,1,1 work-groups");
}

/// The launch is long enough for several checkpoints in each work-group.
#[test]
fn every_way_to_a_time_gives_the_state_that_the_host_computes() {
    let trips = 200;
    let mut debugging = swapping(trips as u32);
    let line = debugging.line("// write");
    debugging.command("show vgprValue");
    let mut rng = fastrand::Rng::with_seed(15);
    let mut now = [0; 3];
    for _ in 0..12 {
        // This is the order in which they run.
        let next @ [group, count, wave] = [rng.u64(0..2), rng.u64(1..=trips), rng.u64(0..2)];
        let lane = rng.u64(0..64);
        let condition = format!("group_x == {group} && wave == {wave} && lane == {lane}");
        debugging.command(&format!("break {line} count {count} if {condition}"));
        debugging.press(if next > now { "c" } else { "C" });
        debugging.shows(&format!(
            "work-group {group},0,0  wave {wave}  lane {lane} "
        ));
        let value = swapped_value(64 * wave + lane, count - 1);
        debugging.shows(&format!("v3 (vgprValue) lane {lane} = {value} "));
        now = next;
    }
    // Both work-groups store the same, and going back takes that out of memory again.
    debugging
        .command("show stops")
        .press("x")
        .command("show dst[5]")
        .press("c");
    debugging
        .shows("The launch has ended")
        .shows(&format!("dst.npy[5] = {} ", swapped_value(5, trips)));
    debugging.press("C").shows("dst.npy[5] = 0 ");
}

#[test]
fn breakpoints_take_conditions_and_work_in_a_macro() {
    let mut debugging = swapping(5);
    debugging
        .go_to("trip done")
        .command("break if sgprTrips == 3 && v[vgprValue] == 100");
    // After four trips only the work-item 72 holds 100.
    debugging
        .press("c")
        .shows("wave 1  lane 8")
        .shows("count 4")
        .is_at("trip done");
    debugging.press("b").shows("is gone");
    debugging
        .go_to("in the macro")
        .press("bc")
        .shows("Stopped at the breakpoint")
        .is_at("two more");
    debugging
        .command("break if nothing > 1")
        .shows("nothing is no register");
    debugging.command("break if s4 >").shows("is no expression");
    debugging
        .command("break 9999")
        .shows("there is no code from line 9999 on");
}

#[test]
fn watchpoints_stop_at_the_writer_both_ways() {
    let mut debugging = swapping(3);
    debugging
        .command("watch sgprTrips")
        .press("c")
        .is_at("// clear")
        .press("c")
        .is_at("trip done");
    debugging
        .command("watch sgprTrips")
        .shows("no longer watched");
    debugging
        .command("watch lds 264")
        .press("C")
        .is_at("// write")
        .shows("wave 1  lane 2");
    debugging.command("watch lds 264").command("watch dst[70]");
    debugging
        .press("c")
        .is_at("// store")
        .shows("wave 1  lane 6")
        .shows("This writes dst.npy[70]");
}

#[test]
fn after_an_edit_it_restarts_at_the_same_place() {
    let mut debugging = swapping(5);
    let line = debugging.line("trip done");
    debugging
        .command(&format!("break {line} count 3 if wave == 1"))
        .press("c");
    debugging
        .command("show vgprValue")
        .shows(&format!("lane 0 = {} ", swapped_value(64, 3)));
    debugging
        .go_to("two more")
        .press("Oadd_two 3")
        .terminal
        .escape();
    debugging
        .press(r"\7")
        .shows("Restarted at the same place")
        .shows("wave 1")
        .shows("count 3");
    debugging.sees(&format!("● *{}▶", line + 1));
    debugging.shows(&format!("lane 0 = {} ", swapped_value(64, 3) + 6));

    // The place outlives a text that does not assemble.
    debugging.press("Obroken").terminal.escape();
    debugging.press(r"\7").shows("it does not assemble");
    debugging
        .press(r"u\7")
        .shows("Restarted at the same place")
        .shows("count 3");
}

#[test]
fn a_long_run_can_be_interrupted() {
    let launch = Launch {
        grid: 4,
        count: 3000,
        ..Launch::default()
    };
    let project = Project::new();
    let kernel = crate::running::kernel_with_arguments("gfx942", SWAPPING);
    let line = launch
        .prepare(&project, &kernel)
        .replace("emulate", "debug")
        .replace("50000", "500000");
    let mut debugging = Debugging::open(project, &line);
    // Each hit of this costs a walk over all lanes.
    debugging
        .sees("step 0 of")
        .go_to("// write")
        .command("break if v3 == 0xffffffff");
    debugging
        .press("c")
        .shows("running…")
        .press("X")
        .terminal
        .loses("running…");
    debugging
        .press("C")
        .shows("This is the start")
        .press("s")
        .shows("step 1 of");
}

#[test]
fn a_built_file_is_stepped_through_by_its_offsets() {
    let project = project_with(&NO_FAULT);
    project.build(&[]).exits(0);
    project.write("k.co", project.library("gfx90a"));
    run_line(&project, "debug k.co")
        .exits(2)
        .says("needs a terminal");
    let mut debugging = Debugging::open(project, "debug k.co --size 64,64,1,64");
    debugging
        .sees("0x0▶ +s_load_dwordx4 s.8:11.")
        .command("break 0x18")
        .press("c");
    debugging.sees("● *0x18▶ +s_mul_i32 s2, s2, 64");
    debugging
        .command("show s11")
        .shows("s11 = 0x40; its load is pending; it is the argument SizesSum0");
    debugging
        .press(r"\8")
        .shows("with --size 64,64,1,64")
        .sees("0x[0-9a-f]+ .*waits for memory");

    // From the Object tab it takes the selected kernel.
    let mut debugging = Debugging::open(debugging.project, "k.co");
    debugging
        .sees("k: s_load_dwordx4")
        .press(r"\7")
        .sees("0x0▶ +s_load_dwordx4");
}

#[test]
fn another_case_keeps_the_breakpoints() {
    let mut debugging = Debugging::open(project_with(&NO_FAULT), "debug k.s --size 64,64,1,32");
    debugging.sees("step 0 of").go_to("ds_read_b64").press("b");
    debugging.shows("There is a breakpoint");
    debugging.command("debug 64,64,1,64").shows("64,64,1,64");
    debugging.sees("step 0 of").press("c").is_at("ds_read_b64");
}

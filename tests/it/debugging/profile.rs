//! The profile beside the code, and in its tab.

use super::Debugging;
use crate::running::verdicts::{NO_FAULT, project_with};

#[test]
fn the_gutter_the_worst_line_and_the_change_since_the_last_save() {
    let mut workbench = Debugging::open(project_with(&NO_FAULT), "k.s");
    let read = workbench.line("ds_read_b64");
    // Four waves make 16 trips, and each read takes 8 cycles where 4 would do.
    workbench
        .sees("VGPR")
        .go_to("ds_read_b64")
        .press("gn")
        .sees(&format!("{read} +64 64 +512/256 +│ +ds_read_b64"));
    workbench
        .press("gw")
        .sees(r"1 of \d+: waits \d+ cycles for memory")
        .press("gw")
        .shows("2 of");

    workbench
        .go_to("ds_read_b64")
        .press(r"\8")
        .shows(&format!("Bank conflicts at line {read}"));
    workbench
        .shows("Lanes 32-47 are served together")
        .sees(r"main loop +2280 +3072 +0 ");
    // With rows of 72 bytes the 16 lanes of a phase start in 16 different pairs of banks.
    workbench
        .press("1")
        .command("%s/DepthU\\*2\\+16/DepthU*2+8/")
        .shows("1 unsaved")
        .press(r"\8");
    workbench
        .sees(r"main loop +2280 +\d+ \(-\d+\) +0 +\d+ \(-\d+\)")
        .sees(r"16 trips of \d+ \(-\d+\) cycles");
    workbench.press("\x13").terminal.loses("(-");
    workbench
        .command("profile 64,128,1,64")
        .shows("2 work-groups of 4 waves");
}

use crate::editing::{SAVE, holds, open_at};
use crate::project::kernel;

const ESCAPE: &str = "\x1b";

#[test]
fn raw_words_are_decoded_searched_and_followed() {
    let text = kernel("k")
        .replace("label_Loop:\n", "")
        .replace("  s_cbranch_scc1 label_Loop", ".long 0xBF85FFFB");
    let text = text.replace(
        "  s_sub_i32 s[sgprCount], s[sgprCount], 1",
        ".long 0x81888108",
    );
    let (_project, mut terminal) = open_at(&text, 1);
    terminal
        .sees(r"\.long 0x81888108 +│ s_sub_i32 s8, s8, 1")
        .sees(r"0xBF85FFFB +│ s_cbranch_scc1 L_00[0-9A-F]{2}");
    terminal
        .press("/scc1 L_\\w+\r")
        .sees(" 28/66 ")
        .sees(r"\(regex\): 1 of 1");
    terminal
        .press("\r")
        .sees(" 25/66 ")
        .press("\x0f")
        .sees(" 28/66 ");
    terminal
        .press("ggO\x03")
        .sees(r" 27 \.long 0x81888108 +│ s_sub_i32");
}

#[test]
fn a_symbol_has_its_value_at_this_line_its_set_and_its_other_names() {
    let text = kernel("k").replace("  s_nop 3\n", "  s_nop 3\n.set vgprOut, 4\n");
    let (_project, mut terminal) = open_at(&text, 32);
    terminal
        .press("/vgprOut]\r")
        .sees("vgprOut = 4 ")
        .press(" ")
        .sees(r"line 31 \*/ .set vgprOut, 4")
        .sees("v4 is also vgprValuB");
    terminal
        .sees("reads +.*acc0")
        .sees("writes +v4")
        .sees("encoding 0xD3D84004 0x18000100: 8 bytes")
        .sees("class +VALU");
    terminal
        .press("gd")
        .sees(" 31/68 ")
        .press("\x0fgr")
        .sees("4 uses of vgprOut")
        .press("store\r")
        .sees(" 33/68 ");
    terminal
        .press("gv")
        .sees(r"v\[vgprValuA:vgprValuA\+1\]=v\[2:3\]");
    terminal
        .press(":uses v5\r")
        .sees("3 uses of v5")
        .sees(r"write \*/ ds_read_b64")
        .press(ESCAPE)
        .loses("uses of");
    terminal
        .press("go")
        .sees("Outline")
        .press("loop\r")
        .sees(" 25/68 ");
}

#[test]
fn a_wait_names_its_loads_and_a_macro_its_instructions() {
    let twice = ".macro twice r\nglobal_load_dword v\\r, v1, s[4:5]\n\
        global_load_dword v[\\r+1], v1, s[4:5]\n.endm\n";
    let text = twice.to_owned()
        + &kernel("k").replace("  s_waitcnt vmcnt(0)\n", "twice 6\ns_waitcnt vmcnt(1)\n");
    let (_project, mut terminal) = open_at(&text, 22);
    terminal
        .press("gm")
        .sees("Line 22 makes 2 instructions")
        .sees("global_load_dword v7, v1");
    terminal
        .press("j ")
        .sees("Retires 2 loads")
        .sees(r"line 21, vmcnt\(2\)")
        .sees("May leave pending 1 load");
    terminal.press("kgd").sees(" 1/72 ");
}

#[test]
fn a_parameter_is_explained_and_the_effective_config_follows_the_edits() {
    let (_project, mut terminal) = open_at(&kernel("k"), 47);
    terminal
        .press(" ")
        .sees("┏ KernArgsVersion")
        .sees("values +0, 1");
    terminal
        .press("jjoDepthU: 48\x03ge")
        .sees("In the file")
        .sees("DepthU +48")
        .sees("MatrixInstK +16");
}

#[test]
fn parameters_values_mnemonics_directives_symbols_and_labels_are_completed() {
    let (project, mut terminal) = open_at(&kernel("k"), 49);
    terminal
        .press("oStaggerUM")
        .sees("▶StaggerUMapping:")
        .press("\t")
        .sees("▶0 +default")
        .press("\x0e\r\x03:30\r");
    terminal
        .press("ov_mfma_f32_32x32x16_f")
        .sees("▶v_mfma_f32_32x32x16_fp8_bf8")
        .press("\x17v_wmma\x0e")
        .sees("nothing completes");
    terminal
        .press("\x17s_mov_b32 s[sgprC")
        .sees("▶sgprCount += 8")
        .press("\t], 0\rs_branch loo")
        .sees("▶label_Loop +label");
    terminal.press("\t\r.p2al\t 2").press(SAVE);
    let code = "s_nop 3\n  s_mov_b32 s[sgprCount], 0\n  s_branch label_Loop\n  .p2align 2\n";
    holds(
        &project,
        &terminal,
        &kernel("k")
            .replace("s_nop 3\n", code)
            .replace("Size: 64\n", "Size: 64\n  StaggerUMapping: 1\n"),
    );
}

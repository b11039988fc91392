//! Files that can be made at any size, for the tests and the benchmark of growth. Each is to be
//! named `kernel.s`.

pub const KERNEL: &str = include_str!("../../fixtures/kernel.s");
pub const WAIT: &str = "s_waitcnt vmcnt(0) lgkmcnt(0)\n";

/// The shapes branch on SCC and VCC.
const SETS_FLAGS: &str = "s_and_b64 vcc, s[4:5], exec\n";

/// The clean gfx942 kernel, with more code and the registers for it.
pub fn with_code(code: &str) -> String {
    KERNEL
        .replace("  s_barrier\n", &format!("{SETS_FLAGS}{code}"))
        .replace("accum_offset 8", "accum_offset 252")
        .replace("next_free_vgpr 12", "next_free_vgpr 256")
        .replace(".vgpr_count: 12", ".vgpr_count: 256")
        .replace("next_free_sgpr 9", "next_free_sgpr 20")
}

/// `lines` again and again, with the number of the round for each `{n}`, and one of 32 VGPRs for
/// each `{v}`.
pub fn repeated(lines: &str, rounds: usize) -> String {
    let round = |n: usize| {
        lines
            .replace("{n}", &n.to_string())
            .replace("{v}", &format!("v{}", 7 + n % 32))
    };
    (0..rounds).map(round).collect()
}

/// Loads that a branch can skip, with no wait between them.
pub fn conditional(load: &str, count: usize) -> String {
    repeated(
        &format!("s_cbranch_scc1 skip{{n}}\n{load}\nskip{{n}}:\n"),
        count,
    )
}

/// The clean kernel, and copies of it that are named from `copy1` on.
pub fn many_kernels(count: usize) -> String {
    let (code, metadata) = KERNEL
        .split_once(".amdgpu_metadata\n")
        .expect("it has metadata");
    let item_start = metadata
        .find("  - .name: kernel")
        .expect("it lists the kernel");
    let item = &metadata[item_start..metadata.find("...\n").expect("its block ends")];
    let mut all_code = code.to_owned();
    let mut all_items = item.to_owned();
    for number in 1..count {
        let name = format!("copy{number}");
        let renamed = code
            .replace(" kernel", &format!(" {name}"))
            .replace("\nkernel:", &format!("\n{name}:"))
            .replace("label_Loop", &format!("loop{number}"));
        all_code += &renamed;
        all_items += &item.replace(": kernel", &format!(": {name}"));
    }
    format!(
        "{all_code}.amdgpu_metadata\n{}",
        metadata.replace(item, &all_items)
    )
}

//! Past a limit there is a refusal that names it, and the other kernels go on.

use crate::project::{Project, kernel};

pub const EXPANSIONS: [(&str, &str); 5] = [
    (
        ".fill 1000000000000, 4, 0",
        "the limit of 1.0 GiB of memory",
    ),
    (
        ".rept 100000\n.rept 100000\n.endr\n.endr",
        "a .rept or a .fill may expand too far",
    ),
    (
        ".macro again\nagain\n.endm\nagain",
        "nested more than 20 levels",
    ),
    (
        ".fill 17000000, 4, 0xBF800000",
        "the limit of 64.0 MiB of output",
    ),
    (
        ".rept 1000000000\ns_nop 0 // a long line is copied sooner than it is assembled\n.endr",
        "a .rept or a .fill may expand too far",
    ),
];

#[track_caller]
pub fn is_refused(project: &Project, cause: &str, flags: &[&str]) {
    project.write("other.s", kernel("other").replace("gfx942", "gfx950"));
    // On a busy machine the time would run out before the other limits are reached.
    let seconds = if cause.contains("iB of") { "60" } else { "1" };
    let built = project
        .build(&[&["--time-limit", seconds], flags].concat())
        .exits(1)
        .says(cause);
    assert!(
        built
            .each("libraries", "raw_bytes")
            .last()
            .unwrap()
            .is_u64()
    );
}

#[test]
fn expansion_and_output_have_limits() {
    for (code, cause) in EXPANSIONS {
        let project = Project::new();
        project.write("k.s", kernel("k").replace("s_barrier", code));
        is_refused(&project, cause, &[]);
    }
}

#[test]
fn the_assemblers_time_has_a_limit() {
    let project = Project::new();
    let doubling: String = (1..19)
        .map(|level| {
            format!(
                ".macro m{level}\n{}.endm\n",
                format!("m{}\n", level - 1).repeat(4)
            )
        })
        .collect();
    project.write(
        "k.s",
        kernel("k").replace(
            "s_barrier",
            &format!(".macro m0\nv_mov_b32 v0, v0\n.endm\n{doubling}m18"),
        ),
    );
    is_refused(&project, "the limit of 1 s of CPU time", &[]);
}

#[test]
fn an_expression_that_is_too_deep_is_named_and_stdin_is_empty() {
    let project = Project::new();
    project.write(
        "k.s",
        kernel("k").replace("s_barrier", &format!("s_nop {}", "(".repeat(1_000_000))),
    );
    is_refused(&project, "may be too deep", &[]);
    project.write(
        "k.s",
        kernel("k").replace("s_barrier", ".include \"/dev/stdin\""),
    );
    project.build(&[]).exits(0);
}

#[test]
fn a_file_and_its_yaml_have_limits() {
    let project = Project::new();
    let with =
        |yaml: &str| kernel("k").replace("custom.config:", &format!("{yaml}\ncustom.config:"));
    project.write(
        "k.s",
        with(&format!(
            "deep: {}{}",
            "[".repeat(100_000),
            "]".repeat(100_000)
        )),
    );
    is_refused(&project, "64 levels", &[]);
    let aliases: String = (1..40)
        .map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1))
        .collect();
    project.write("k.s", with(&format!("a0: &a0 [1, 1]\n{aliases}")));
    is_refused(&project, "500000", &[]);
    std::fs::File::create(project.path("k.s"))
        .unwrap()
        .set_len(1 << 40)
        .unwrap();
    is_refused(&project, "the limit is 256 MiB", &[]);
}

//! Random loops, whose results the host works out.

use fastrand::Rng;

use crate::fuzzing::{cases, seeded};
use crate::project::Project;
use crate::running::{Launch, kernel_with_arguments, run_line};

/// The programs keep their values in the VGPRs from this one on.
const FIRST_VGPR: usize = 4;
const VALUES: usize = 6;
const LDS_SLOTS: usize = 2;
const LANES: usize = 64;
const ROW_BYTES: usize = 4 * LANES;
const TRIPS: u32 = 3;

/// Each lane has its own word in each row of `src`, and in each slot of LDS.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Load { to: usize, row: usize },
    Write { from: usize, slot: usize },
    Read { to: usize, slot: usize },
    Subtract { to: usize, from: usize, less: usize },
}

impl Step {
    fn random(rng: &mut Rng) -> Self {
        let [to, from, less] = [(); 3].map(|()| rng.usize(..VALUES));
        let slot = rng.usize(..LDS_SLOTS);
        match rng.u8(..6) {
            0 => Self::Load { to, row: from },
            1 => Self::Write { from, slot },
            2 => Self::Read { to, slot },
            _ => Self::Subtract { to, from, less },
        }
    }

    fn text(self) -> String {
        let v = |value: usize| format!("v{}", FIRST_VGPR + value);
        let at = |row: usize| format!("offset:{}", row * ROW_BYTES);
        match self {
            Self::Load { to, row } => {
                format!("global_load_dword {}, v1, s[4:5] {}", v(to), at(row))
            }
            Self::Write { from, slot } => format!("ds_write_b32 v1, {} {}", v(from), at(slot)),
            Self::Read { to, slot } => format!("ds_read_b32 {}, v1 {}", v(to), at(slot)),
            Self::Subtract { to, from, less } => {
                format!("v_sub_u32 {}, {}, {}", v(to), v(from), v(less))
            }
        }
    }
}

/// These give each value and each slot something to start with.
fn set_up() -> Vec<Step> {
    let loads = (0..VALUES).map(|to| Step::Load { to, row: to });
    let writes = (0..LDS_SLOTS).map(|slot| Step::Write { from: slot, slot });
    loads.chain(writes).collect()
}

/// `after` follows each step.
fn kernel_of(steps: &[Step], after: &str) -> String {
    let lines = |steps: &[Step]| -> String {
        let texts = steps.iter().map(|step| format!("{}\n{after}", step.text()));
        texts.collect()
    };
    let mut body = format!("{}again:\n{}", lines(&set_up()), lines(steps));
    body += "s_sub_u32 s8, s8, 1\ns_cmp_lg_u32 s8, 0\ns_cbranch_scc1 again\n";
    for value in 0..VALUES {
        let (register, offset) = (FIRST_VGPR + value, value * ROW_BYTES);
        body += &format!("global_store_dword v1, v{register}, s[6:7] offset:{offset}\n");
    }
    kernel_with_arguments("gfx942", &body)
}

fn host_result(steps: &[Step], src: &[u32]) -> Vec<u32> {
    let mut dst = vec![0; VALUES * LANES];
    let all_steps = [set_up(), steps.repeat(TRIPS as usize)].concat();
    for lane in 0..LANES {
        let mut values = [0_u32; VALUES];
        let mut lds = [0; LDS_SLOTS];
        for step in &all_steps {
            match *step {
                Step::Load { to, row } => values[to] = src[row * LANES + lane],
                Step::Write { from, slot } => lds[slot] = values[from],
                Step::Read { to, slot } => values[to] = lds[slot],
                Step::Subtract { to, from, less } => {
                    values[to] = values[from].wrapping_sub(values[less]);
                }
            }
        }
        for (row, value) in values.into_iter().enumerate() {
            dst[row * LANES + lane] = value;
        }
    }
    dst
}

fn random_case(rng: &mut Rng) -> (Vec<Step>, Launch) {
    let steps = (0..rng.usize(4..14)).map(|_| Step::random(rng)).collect();
    let launch = Launch {
        grid: 1,
        block: LANES,
        src: (0..VALUES * LANES).map(|_| rng.u32(..)).collect(),
        dst: vec![0; VALUES * LANES],
        count: TRIPS,
    };
    (steps, launch)
}

fn rewaited(project: &Project, text: &str) -> String {
    project.write("k.s", text);
    run_line(project, "rewait k.s --dialect plain")
        .exits(0)
        .stdout
}

fn without_waits(text: &str) -> Vec<&str> {
    let lines = text.lines().map(str::trim);
    lines
        .filter(|line| !line.starts_with("s_waitcnt"))
        .collect()
}

#[test]
fn rewait_leaves_only_other_waits_and_they_are_enough() {
    let project = Project::new();
    let mut rng = seeded();
    for _ in 0..cases(16) {
        let (steps, launch) = random_case(&mut rng);
        let waits = [
            "",
            "s_waitcnt vmcnt(0) lgkmcnt(0)\n",
            "s_waitcnt vmcnt(1)\n",
        ];
        let before = kernel_of(&steps, rng.choice(waits).unwrap());
        let after = rewaited(&project, &before);
        assert_eq!(without_waits(&after), without_waits(&before));
        assert_eq!(rewaited(&project, &after), after);
        // The sanitizer, which knows nothing of the rules, must find no early use.
        assert_eq!(launch.result(&after, ""), host_result(&steps, &launch.src));
    }
}

#[test]
fn a_move_with_the_same_dataflow_keeps_the_result() {
    let project = Project::new();
    let mut rng = seeded();
    let mut answers = Vec::new();
    for _ in 0..cases(40) {
        let (steps, launch) = random_case(&mut rng);
        let mut moved = steps.clone();
        let from = rng.usize(1..steps.len());
        let step = moved.remove(from);
        moved.insert(from.saturating_sub(rng.usize(1..=3)), step);
        if moved == steps {
            continue;
        }
        project.write("old.s", kernel_of(&steps, "wait\n"));
        project.write("new.s", kernel_of(&moved, "wait\n"));
        let report = project.json(&["diff", "old.s", "new.s", "--dialect", "plain"]);
        let answer = report.json()["kernels"][0]["dataflow"].clone();
        if answer == "same" {
            let [old, new] = [&steps, &moved].map(|steps| host_result(steps, &launch.src));
            assert_eq!(old, new, "{steps:?} against {moved:?}");
        }
        answers.push(answer);
    }
    assert!(answers.contains(&"same".into()) && answers.contains(&"differs".into()));
}

//! `emulate` and `test`. No expected value here comes from the emulator.

mod accesses;
mod emulate;
#[cfg(feature = "external-tests")]
mod external;
mod lanes;
mod matrices;
mod profile;
mod reported;
mod rows;
pub mod sanitizer;
pub mod verdicts;

use crate::code::{CDNA, wrapped};
use crate::project::{Project, Ran};

/// A `.npy` file of version 1.0, as NumPy's format describes it.
pub fn npy(kind: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}, }}");
    let header = format!("{header:117}\n");
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

pub fn npy_of_words(words: &[u32]) -> Vec<u8> {
    let data: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    npy("<u4", &format!("({},)", words.len()), &data)
}

fn words_of_npy(file: &[u8]) -> Vec<u32> {
    let (words, _) = file[128..].as_chunks();
    words.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

fn is_gfx12(target: &str) -> bool {
    target.starts_with("gfx12")
}

fn default_lanes(target: &str) -> usize {
    if CDNA.contains(&target) { 64 } else { 32 }
}

/// Makes a kernel `k` that has `src` in s[4:5], `dst` in s[6:7], `count` in s8, and four times the
/// work-item's number in v1. Its macro `wait` waits for every load, and `barrier` is a barrier.
pub fn kernel_with_arguments(target: &str, body: &str) -> String {
    let (wait, barrier) = if is_gfx12(target) {
        (
            "s_wait_loadcnt_dscnt 0\ns_wait_kmcnt 0",
            "s_barrier_signal -1\ns_barrier_wait -1",
        )
    } else {
        ("s_waitcnt vmcnt(0) lgkmcnt(0)", "s_barrier")
    };
    let arguments = "[{.name: src, .size: 8, .offset: 0, .value_kind: global_buffer}, \
        {.name: dst, .size: 8, .offset: 8, .value_kind: global_buffer}, \
        {.name: count, .size: 4, .offset: 16, .value_kind: by_value}]";
    let body = format!(
        ".macro wait\n{wait}\n.endm\n.macro barrier\n{barrier}\n.endm
        s_load_dwordx4 s[4:7], s[0:1], 0
        s_load_dword s8, s[0:1], 16
        v_lshlrev_b32 v1, 2, v0
        wait
        {body}
        s_endpgm
        .args: {arguments}
        .max_flat_workgroup_size: 256"
    );
    wrapped("k", target, &body)
}

/// A launch of a kernel from [`kernel_with_arguments`].
pub struct Launch {
    pub grid: u32,
    pub block: usize,
    pub src: Vec<u32>,
    pub dst: Vec<u32>,
    pub count: u32,
}

impl Default for Launch {
    fn default() -> Self {
        Self {
            grid: 1,
            block: 128,
            src: (0..512).collect(),
            dst: vec![0; 512],
            count: 2,
        }
    }
}

impl Launch {
    /// Writes the files, and returns the command line.
    pub fn prepare(&self, project: &Project, kernel: &str) -> String {
        project.write("k.s", kernel);
        project.write("src.npy", npy_of_words(&self.src));
        project.write("dst.npy", npy_of_words(&self.dst));
        let Self {
            grid, block, count, ..
        } = self;
        format!(
            "emulate k.s --grid {grid} --block {block} --arg src.npy --arg dst.npy \
             --arg u32:{count} --max-instructions 50000"
        )
    }

    /// Returns `dst` as the kernel leaves it. The run must have no finding.
    #[track_caller]
    pub fn result(&self, kernel: &str, flags: &str) -> Vec<u32> {
        let project = Project::new();
        let line = self.prepare(&project, kernel);
        let ran = run_line(
            &project,
            &format!("{line} --save out --format concise {flags}"),
        );
        assert_eq!(ran.exits(0).stdout, "");
        words_of_npy(&project.read("out/dst.npy"))
    }
}

pub fn run_line(project: &Project, line: &str) -> Ran {
    project.run(&line.split_whitespace().collect::<Vec<_>>())
}

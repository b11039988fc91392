//! Several bundles in one file, bare or in a program for the host.

use crate::project::{Project, kernel};

const FAT: &[u8] = include_bytes!("../fixtures/inputs/fat.hipfb");
const SECOND_BUNDLE: usize = 12288;

fn kernel_names(project: &Project, file: &str, status: i32) -> Vec<serde_json::Value> {
    let ran = project.json(&["inspect", file]).exits(status);
    ran.each("kernels", "name")
}

#[test]
fn every_bundle_of_a_fat_binary_is_opened() {
    let project = Project::new();
    project.write("fat.hipfb", FAT);
    assert_eq!(kernel_names(&project, "fat.hipfb", 0), ["ka", "kb"]);
    let analyzed = project.json(&["analyze", "fat.hipfb"]).exits(0);
    assert_eq!(analyzed.each("kernels", "name"), ["ka", "kb"]);
}

#[test]
fn a_fault_in_a_later_compressed_bundle_is_found() {
    let project = Project::with(&["k"]);
    project.build(&[]).exits(0);
    let mut fat = project.library("gfx942");
    project.write("k.s", kernel("last").replace("s_waitcnt vmcnt(0)", ""));
    project.build(&[]).exits(0);
    for bundle in [FAT, &project.library("gfx942")] {
        fat.resize(fat.len().next_multiple_of(4096), 0);
        fat.extend(bundle);
    }
    project.write("fat", fat);
    assert_eq!(kernel_names(&project, "fat", 0), ["k", "ka", "kb", "last"]);
    let checked = project.check(&["fat"]).exits(1);
    checked.says("missing-wait").says("last: ");
}

#[test]
fn a_bundle_that_does_not_state_its_size_ends_with_its_data() {
    let project = Project::with(&["k"]);
    project.build(&[]).exits(0);
    // Version 1 is version 2 without the total size.
    let mut old = project.library("gfx942");
    old[4] = 1;
    old.drain(8..12);
    project.write("fat", [&old, FAT].concat());
    assert_eq!(kernel_names(&project, "fat", 0), ["k", "ka", "kb"]);
}

#[test]
fn a_damaged_bundle_is_reported_and_the_others_are_read() {
    let project = Project::new();
    let mut damaged = [FAT, FAT].concat();
    damaged[SECOND_BUNDLE] = b'x';
    project.write("fat", damaged);
    assert_eq!(kernel_names(&project, "fat", 1), ["ka", "ka", "kb"]);
    for command in ["inspect", "check", "analyze"] {
        let ran = project.run(&[command, "fat"]);
        assert_ne!(ran.says("bundle 2 cannot be read").status, 0);
    }

    project.write("fat", &FAT[..SECOND_BUNDLE + 5000]);
    project.check(&["fat"]).exits(1).says("is it cut off?");
}

#[test]
fn a_program_without_gpu_code_is_refused_with_the_cause() {
    let project = Project::new();
    let ran = project.run(&["inspect", "/bin/sh"]);
    ran.exits(2).says("has no .hip_fatbin section");
}

#[cfg(feature = "external-tests")]
#[test]
fn external_a_host_library_from_clang_shows_the_kernels_of_all_its_sources() {
    use crate::external::{project, tool};

    const SOURCE: &str = "struct dim3 { unsigned x, y, z; };
        extern \"C\" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
        extern \"C\" __attribute__((global)) void NAME(int* out) { *out = 1; }";
    let project = project();
    for (name, compression) in [("a", "--offload-compress"), ("b", "--no-offload-compress")] {
        let file = format!("{name}.hip");
        project.write(&file, SOURCE.replace("NAME", name));
        let flags = ["-nogpulib", "-nogpuinc", "-fPIC", "-O2", "-c"];
        let own = ["--offload-arch=gfx942,gfx1100", compression, &file];
        tool(&project, "clang-22", &[&flags[..], &own].concat());
    }
    tool(
        &project,
        "clang-22",
        &["-shared", "a.o", "b.o", "-o", "lib.so"],
    );
    assert_eq!(kernel_names(&project, "a.o", 0), ["a", "a"]);
    assert_eq!(kernel_names(&project, "lib.so", 0), ["a", "a", "b", "b"]);
    project.check(&["lib.so"]).exits(0);
    let analyzed = project.json(&["analyze", "lib.so"]).exits(0);
    assert_eq!(analyzed.each("kernels", "name"), ["a", "a", "b", "b"]);
}

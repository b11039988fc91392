//! Assembly as the HIP compiler writes it.

use crate::project::Project;

const COMDAT: &str = include_str!("../fixtures/inputs/comdat.s");

#[test]
fn a_kernel_in_a_comdat_section_is_checked_and_built() {
    let project = Project::new();
    project.write("baseline.s", COMDAT);
    project.check(&["--strict"]).exits(0);
    project.build(&[]).exits(0);
    let built = project.json(&["inspect", "out/gfx942/TensileLibrary_gfx942.co"]);
    assert_eq!(built.exits(0).each("kernels", "name"), ["baseline"]);

    project.write("baseline.s", COMDAT.replace("s_waitcnt vmcnt(0)", ""));
    let lines = project.check(&[]).exits(1).each("diagnostics", "line");
    assert_eq!(lines, [crate::project::line_of(COMDAT, "ds_write_b64")]);
}

#[cfg(feature = "external-tests")]
mod external {
    use crate::external::{assert_same_code, project, tool};
    use crate::project::Project;

    fn compile(project: &Project, source: &str, flags: &[&str]) {
        let device_only = ["-nogpulib", "-nogpuinc", "--offload-device-only", "-S"];
        let output = source.replace(".hip", ".s");
        let files = [source, "-o", &output];
        tool(project, "clang-22", &[&device_only, flags, &files].concat());
    }

    #[test]
    fn templates_and_device_variables_build_as_with_clang() {
        let project = project();
        project.write("wavebench.toml", "dialect = \"plain\"");
        let text = include_str!("../fixtures/templates.hip");
        project.write("a.hip", text);
        // The linker keeps one copy of each group that both files have.
        let mut second = text.to_owned();
        for name in ["counter", "table", "scale", "plain", "add"] {
            second = second.replace(name, &format!("{name}_too"));
        }
        project.write("b.hip", second);

        let cases: [&[&str]; 5] = [
            &["--offload-arch=gfx942", "-O2", "-g"],
            &["--offload-arch=gfx90a:xnack-", "-O2", "-ffunction-sections"],
            &["--offload-arch=gfx1030", "-O0"],
            &["--offload-arch=gfx1100", "-O2", "-mwavefrontsize64"],
            &["--offload-arch=gfx1201", "-O2", "-fdata-sections"],
        ];
        for flags in cases {
            compile(&project, "a.hip", flags);
            compile(&project, "b.hip", flags);
            let [ours, theirs] = ["builtin", "clang-22"].map(|toolchain| {
                let built = project.build(&["--no-compress", "--toolchain", toolchain]);
                let files = built.exits(0).each("libraries", "file");
                project.read(files[0].as_str().unwrap())
            });
            assert_same_code(&ours, &theirs, &flags.join(" "));
            project.check(&[]).exits(0);
        }
    }
}

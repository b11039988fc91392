//! `init`, `new` and `adopt`.

use crate::logic::LOGIC;
use crate::project::{Project, kernel};
use crate::running::verdicts::{NO_FAULT, kernel_with};

fn run(project: &Project, line: &str) -> crate::project::Ran {
    project.run(&line.split(' ').collect::<Vec<_>>())
}

#[test]
fn a_new_kernel_computes_what_its_name_or_its_flags_ask_for() {
    let project = Project::new();
    for line in [
        "new a_Cijk_Ailk_Bjlk_BBS_BH_MT64x128x64 --arch gfx942",
        "new b --arch gfx90a --types hss --transposes NN --tile 192x64x32",
        "new c_BSS --arch gfx950 --transposes TT --tile 64x64x128",
    ] {
        run(&project, line).exits(0);
    }
    let listed = project.json(&["list"]);
    assert_eq!(
        listed.each("kernels", "data_types"),
        ["B B B S", "H H S S", "B B S S"]
    );
    assert_eq!(
        listed.json()["kernels"][1]["macro_tile"],
        serde_json::json!([192, 64])
    );
    assert!(
        project
            .text("b.s")
            .contains("TransposeA: false\n    TransposeB: false")
    );
    run(&project, "check --strict").exits(0).says("no problems");
    run(&project, "test --strict").exits(0).says("3 passed");
}

#[test]
fn what_new_cannot_make_is_refused() {
    let project = Project::new();
    for (line, cause) in [
        (
            "new Cijk_Alik_Bljk_F8H_HHS_BH --arch gfx942",
            "types F8H_HHS",
        ),
        ("new Cijk_Alik_Bljk_DB --arch gfx942", "types DDD"),
        ("new k_MT96x64x32 --arch gfx942", "tile 96x64x32"),
        ("new k --tile 256x256x64 --arch gfx942", "of LDS"),
        ("new k_BBS --types HHS --arch gfx942", "contradicts"),
        ("new k_BBS --arch gfx1100", "there is only --types HSS"),
        ("new k_BBS --arch gfx1030", "no GEMM"),
    ] {
        run(&project, line).exits(2).says(cause);
    }
    assert!(crate::project::files_under(&project.path("")).is_empty());
}

/// The demo's kernel as the generator would leave it: under `name`, and with no more of a config.
fn generated(name: &str) -> String {
    let text = kernel_with(&NO_FAULT);
    let (before, rest) = text.split_once("custom.config:\n").unwrap();
    let (_, after) = rest.split_once("amdhsa.version").unwrap();
    let config = "custom.config:\n  InternalSupportParams:\n    KernArgsVersion: 0\n";
    let own_name = regex::Regex::new(r"\bk\b").unwrap();
    own_name
        .replace_all(&format!("{before}{config}amdhsa.version{after}"), name)
        .into_owned()
}

fn effective(project: &Project, file: &str) -> Vec<String> {
    let answer = project.json(&["params", "--kernel", file]).exits(0).json();
    let wanted =
        regex::Regex::new("^(Problem|Internal|Assert|MI|Matrix|Macro|DepthU|WorkGroup$)").unwrap();
    let mut settings = Vec::new();
    for setting in answer["config"].as_array().unwrap() {
        if wanted.is_match(setting["name"].as_str().unwrap()) {
            settings.push(format!("{} {}", setting["name"], setting["value"]).to_lowercase());
        }
    }
    settings
}

#[test]
fn an_adopted_kernel_gets_the_config_that_its_author_wrote() {
    const NAME: &str = "Cijk_Alik_Bljk_HHS_BH_UserArgs_MT64x64x32_SN_MIWT2_2";
    let ending = "\r\n";

    let project = Project::new();
    project.write("written/k.s", kernel_with(&NO_FAULT));
    project.write("generated.s", generated(NAME).replace('\n', ending));
    run(&project, "adopt generated.s")
        .exits(0)
        .says("which passes");
    let file = format!("Custom_{NAME}.s");
    assert_eq!(
        effective(&project, &file),
        effective(&project, "written/k.s")
    );
    let text = project.text(&file);
    assert!(text.contains("AssertSummationElementMultiple: 32  # adopt: the least"));
    assert_eq!(text.matches('\n').count(), text.matches(ending).count());
    run(&project, &format!("check --strict {file}")).exits(0);
}

#[test]
fn a_second_adoption_takes_back_the_comment_on_what_is_now_stated() {
    const COMMENT: &str = "# adopt: could not tell the tile";
    let project = Project::new();
    let without_tile = generated("k").replace("MT0", "Rows");
    project.write("k.s", without_tile);
    for _ in 0..2 {
        run(&project, "adopt k.s -i --name k")
            .exits(0)
            .says("could not tell the tile");
        assert_eq!(project.text("k.s").matches(COMMENT).count(), 1);
    }
    let stated = project
        .text("k.s")
        .replace("  NoReject", "  DepthU: 32\n  NoReject");
    project.write("k.s", stated);
    run(&project, "adopt k.s -i --name k").exits(0);
    assert!(!project.text("k.s").contains(COMMENT));
}

#[test]
fn a_rename_warns_if_only_the_name_told_the_problem() {
    const NAME: &str = "Cijk_Alik_Bljk_HHS_BH_MT64x64x32";
    let project = Project::new();
    project.write(&format!("{NAME}.s"), generated(NAME));
    run(&project, &format!("rename {NAME}.s short"))
        .exits(0)
        .says("can no longer run");
}

#[test]
fn a_logic_file_tells_what_the_code_does_not_and_the_rest_is_marked() {
    let project = Project::new();
    project.write("plain.s", generated("plain"));
    run(&project, "adopt plain.s -o guessed.s")
        .exits(0)
        .says("TransposeA: false is assumed")
        .says("it fails");
    project.write("edited.s", "// mine");
    run(&project, "adopt plain.s -o edited.s")
        .exits(2)
        .says("--overwrite");
    assert_eq!(project.text("edited.s"), "// mine");
    let logic = LOGIC.replace("CustomKernelName: k", "KernelNameMin: plain");
    project.write("logic.yaml", logic);
    run(&project, "adopt plain.s --logic logic.yaml --name told -i")
        .exits(0)
        .says("which passes");
    assert!(
        project
            .text("told.s")
            .contains("AssertFree0ElementMultiple: 8\n")
    );
    assert!(!project.path("plain.s").exists());
    run(&project, "adopt told.s --name guessed")
        .exits(2)
        .says("--overwrite");
    run(&project, "adopt told.s --logic logic.yaml")
        .exits(1)
        .says("--solution");
}

#[cfg(feature = "external-tests")]
#[test]
fn external_a_compilers_output_is_adopted_and_pyyaml_reads_its_config() {
    use crate::external::{project, tool};

    let project = project();
    project.write("gemm.cl", include_str!("../fixtures/gemm.cl"));
    let flags = "-target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2 -S gemm.cl -o gemm.s";
    tool(&project, "clang-22", &flags.split(' ').collect::<Vec<_>>());
    run(&project, "adopt gemm.s -o mine.s")
        .exits(0)
        .says("which passes");
    run(&project, "check mine.s").exits(0);
    let script = "import yaml; block = open('mine.s').read().split('\\n---\\n')[1].split('\\n...\\n')[0]; \
        print(yaml.safe_load(block)['custom.config']['InternalSupportParams']['KernArgsVersion'])";
    let python = std::env::var("PYTHON").unwrap_or("python3".to_owned());
    assert_eq!(tool(&project, &python, &["-c", script]), "0\n");
}

#[test]
fn with_the_proposed_settings_a_mixed_folder_checks_clean() {
    let project = Project::new();
    project.write("lib/custom.s", kernel("custom"));
    let plain = crate::code::wrapped("plain", "gfx90a", ".include \"part.s\"\ns_endpgm");
    let (_, without_target) = plain.split_once('\n').unwrap();
    project.write("lib/gfx90a/plain.s", without_target);
    project.write("lib/common [1]/part.s", "s_nop 0\n");
    run(&project, "check").exits(1);
    let proposed = project.json(&["init", "lib"]).exits(0).json();
    assert_eq!(proposed["dialect"], "tensilelite");
    assert!(!project.path("lib/wavebench.toml").exists());
    run(&project, "init lib --write").exits(0).says("no hook");
    run(&project, "check --strict")
        .exits(0)
        .says("2 kernels checked");

    project.write("lib/wavebench.toml", "# mine\n");
    run(&project, "init lib --write")
        .exits(0)
        .says("is left alone");
    assert_eq!(project.text("lib/wavebench.toml"), "# mine\n");
}

#[cfg(feature = "external-tests")]
#[test]
fn external_the_proposed_hook_refuses_a_new_fault() {
    let mut project = crate::external::repository();
    let folder = std::path::Path::new(crate::project::WAVEBENCH)
        .parent()
        .unwrap();
    project.set(
        "PATH",
        format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()),
    );
    project.write("my folder/k.s", kernel_with(&NO_FAULT));
    project.run(&["init", "my folder", "--write"]).exits(0);
    let commits = || {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", "git add -A && git commit -qm message"]);
        shell
            .current_dir(project.path(""))
            .envs(project.environment.iter().cloned());
        shell.output().unwrap()
    };
    assert!(commits().status.success());
    project.write(
        "my folder/k.s",
        kernel_with(&crate::running::verdicts::LOST_BARRIER),
    );
    let refused = commits();
    assert!(!refused.status.success());
    let said = String::from_utf8_lossy(&refused.stderr);
    assert!(
        said.contains("a new failure") && !said.contains("--no-verify"),
        "{said}"
    );

    let lacking = kernel_with(&NO_FAULT).replace("s_nop 11", "s_nop 11\nv_sad_u8 v11, v0, v0, v0");
    project.write("my folder/k.s", lacking);
    assert!(String::from_utf8_lossy(&commits().stderr).contains("1 not run"));
    assert!(!commits().status.success());

    std::fs::rename(project.path("my folder"), project.path("moved")).unwrap();
    let refused = commits();
    assert!(!refused.status.success());
    assert!(String::from_utf8_lossy(&refused.stderr).contains("folder has moved"));
}

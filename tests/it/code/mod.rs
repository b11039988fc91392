//! The rules about machine code. A case is a piece of assembly whose `// <-` comments are all that may be found.

#[cfg(feature = "external-tests")]
pub mod external;
mod faults;
mod flow;
mod resources;
mod waits;

use object::{Object, ObjectSection, ObjectSymbol};
use serde_json::Value;

use crate::project::Project;

pub const CDNA: &[&str] = &["gfx90a", "gfx942", "gfx950"];
pub const BEFORE_GFX12: &[&str] = &["gfx90a", "gfx942", "gfx950", "gfx1100"];
pub const ALL: &[&str] = &["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"];

/// A kernel around `body`. Its `.amdhsa_` lines replace the descriptor's, and its `.key: value` lines the metadata's.
pub fn wrapped(name: &str, target: &str, body: &str) -> String {
    let is_cdna = CDNA.contains(&target);
    let (mut code, mut descriptor, mut metadata) = (String::new(), Vec::new(), Vec::new());
    let registers = if is_cdna {
        ".amdhsa_accum_offset 64\n.amdhsa_next_free_vgpr 128"
    } else {
        ".amdhsa_next_free_vgpr 64"
    };
    let defaults = format!(
        "{registers}\n.amdhsa_next_free_sgpr 64\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_group_segment_fixed_size 1024\n\
         .kernarg_segment_size: 64\n.kernarg_segment_align: 8\n.group_segment_fixed_size: 0\n.private_segment_fixed_size: 0\n\
         .max_flat_workgroup_size: 64\n.wavefront_size: {}\n.sgpr_count: 64\n.vgpr_count: 64\n",
        if target.len() == 6 { 64 } else { 32 }
    );
    for line in body.lines().chain(defaults.lines()).map(str::trim) {
        let word = line.split(' ').next().unwrap();
        let list = match word {
            _ if word.starts_with(".amdhsa_") => &mut descriptor,
            _ if word.starts_with('.') && word.ends_with(':') && word != line => &mut metadata,
            _ => {
                code += &format!("{line}\n");
                continue;
            }
        };
        if !list
            .iter()
            .any(|known: &&str| known.split(' ').next() == Some(word))
        {
            list.push(line);
        }
    }
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{target}\"\n.text\n.globl {name}\n.p2align 8\n{name}:\n{code}.rodata\n.p2align 6\n\
         .amdhsa_kernel {name}\n{}\n.end_amdhsa_kernel\n.amdgpu_metadata\n---\namdhsa.version: [1, 1]\namdhsa.kernels:\n\
         - .name: {name}\n  .symbol: {name}.kd\n  {}\n...\n.end_amdgpu_metadata\n",
        descriptor.join("\n"),
        metadata.join("\n  ")
    )
}

/// The same kernels with `.long` words on each instruction's line. Absent for one that does not build.
pub fn as_raw(kernels: &[(String, String)]) -> Vec<Option<String>> {
    let project = Project::new();
    let is_instruction = |line: &str| {
        ["s_", "v_", "ds_", "global_", "buffer_", "flat_"]
            .iter()
            .any(|start| line.trim().starts_with(start))
    };
    let mut settings = "dialect = 'plain'\n[code-objects]\n".to_owned();
    for (name, text) in kernels {
        let marked = |(n, line): (usize, &str)| {
            if is_instruction(line) {
                format!("from{n}:\n{line}\nto{n}:\n")
            } else {
                format!("{line}\n")
            }
        };
        project.write(
            &format!("{name}.s"),
            text.lines().enumerate().map(marked).collect::<String>(),
        );
        settings += &format!("{name} = ['{name}']\n");
    }
    project.write("wavebench.toml", settings);
    let built = project.build(&["--no-compress"]).json();
    let convert = |(name, text): &(String, String)| {
        let library = built["libraries"]
            .as_array()
            .unwrap()
            .iter()
            .find(|one| one["name"] == **name && one["status"] != "failed")?;
        let bytes = project.read(library["file"].as_str().unwrap());
        let file = object::File::parse(&*bytes).unwrap();
        let section = file.section_by_name(".text").unwrap();
        let at = |label: String| {
            Some((file.symbol_by_name(&label)?.address() - section.address()) as usize)
        };
        let raw = |(n, line): (usize, &str)| {
            let Some((from, to)) = at(format!("from{n}")).zip(at(format!("to{n}"))) else {
                return format!("{line}\n");
            };
            let words = section.data().unwrap()[from..to]
                .as_chunks()
                .0
                .iter()
                .map(|word| format!("{:#010x}", u32::from_le_bytes(*word)));
            format!(
                ".long {} {}\n",
                words.collect::<Vec<_>>().join(", "),
                line.find("//").map_or("", |at| &line[at..])
            )
        };
        Some(text.lines().enumerate().map(raw).collect())
    };
    kernels.iter().map(convert).collect()
}

pub fn findings_of<'a>(all: &'a Value, file: &'a str) -> impl Iterator<Item = &'a Value> {
    all["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .filter(move |found| found["file"] == file)
}

/// Checks each case on each of its targets, as text and as raw words. A mark is `// <- severity rule: words`.
#[track_caller]
pub fn assert_cases(cases: &[(&[&str], &str)]) {
    let named = cases.iter().enumerate().flat_map(|(n, (targets, body))| {
        targets
            .iter()
            .map(move |target| (format!("case{n}_{target}"), target, body))
    });
    let kernels: Vec<(String, String)> = named
        .map(|(name, target, body)| (name.clone(), wrapped(&name, target, body)))
        .collect();
    let raw = kernels
        .iter()
        .zip(as_raw(&kernels))
        .filter_map(|((name, _), raw)| Some((name.clone(), raw?)))
        .collect();
    let mut wrong = Vec::new();
    for (form, kernels) in [("text", kernels), ("raw", raw)] {
        let project = Project::new();
        kernels
            .iter()
            .for_each(|(name, text)| project.write(&format!("{name}.s"), text));
        let all = project.check(&["--dialect", "plain"]).json();
        for (name, text) in &kernels {
            let shown = |found: &Value| {
                let [severity, rule, message] =
                    ["severity", "rule", "message"].map(|field| found[field].as_str().unwrap());
                (
                    found["line"].as_u64().unwrap(),
                    format!("{severity} {rule}"),
                    message.to_owned(),
                )
            };
            let found: Vec<_> = findings_of(&all, &format!("{name}.s")).map(shown).collect();
            let marks: Vec<_> = text
                .lines()
                .zip(1..)
                .filter_map(|(line, n)| Some((n, line.split_once("// <- ")?.1.split_once(": ")?)))
                .collect();
            let fits =
                found
                    .iter()
                    .zip(&marks)
                    .all(|((line, rule, message), (n, (wanted, words)))| {
                        line == n && rule == wanted && message.contains(words)
                    });
            if !fits || found.len() != marks.len() {
                wrong.push(format!(
                    "{name} as {form}: wanted {marks:?}, found {found:?}"
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

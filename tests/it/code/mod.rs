//! The rules about machine code. A case is a piece of assembly whose `// <-` comments are all that
//! may be found.

#[cfg(feature = "external-tests")]
pub mod external;
mod faults;
mod flow;
mod reported;
mod resources;
mod values;
mod waits;

use object::{Object, ObjectSection, ObjectSymbol};
use serde_json::Value;

use crate::project::Project;

pub const CDNA: &[&str] = &["gfx90a", "gfx942", "gfx950"];
pub const BEFORE_GFX12: &[&str] = &["gfx90a", "gfx942", "gfx950", "gfx1100"];
pub const ALL: &[&str] = &["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"];

const COMMON_DEFAULTS: &str = "\
    .amdhsa_next_free_sgpr 64
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_group_segment_fixed_size 1024
    .kernarg_segment_size: 64
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 64";

/// A kernel's name and its text.
pub type Named = (String, String);

fn defaults_for(target: &str) -> String {
    let is_cdna = CDNA.contains(&target);
    let vgprs = if is_cdna {
        ".amdhsa_accum_offset 64\n.amdhsa_next_free_vgpr 128"
    } else {
        ".amdhsa_next_free_vgpr 64"
    };
    let lanes = if target.len() == "gfx942".len() {
        64
    } else {
        32
    };
    format!(
        "{vgprs}\n{COMMON_DEFAULTS}\n.wavefront_size: {lanes}\n.sgpr_count: 64\n.vgpr_count: 64"
    )
}

fn first_word(line: &str) -> &str {
    line.split(' ').next().unwrap()
}

/// Makes a kernel around `body`. Its `.amdhsa_` lines replace those of the descriptor, and its
/// `.key: value` lines those of the metadata.
pub fn wrapped(name: &str, target: &str, body: &str) -> String {
    let defaults = defaults_for(target);
    let mut code = String::new();
    let mut descriptor: Vec<&str> = Vec::new();
    let mut metadata: Vec<&str> = Vec::new();
    for line in body.lines().chain(defaults.lines()).map(str::trim) {
        let word = first_word(line);
        let block = if word.starts_with(".amdhsa_") {
            &mut descriptor
        } else if word.starts_with('.') && word.ends_with(':') && word != line {
            &mut metadata
        } else {
            code += &format!("{line}\n");
            continue;
        };
        if !block.iter().any(|known| first_word(known) == word) {
            block.push(line);
        }
    }
    let descriptor = descriptor.join("\n");
    let metadata = metadata.join("\n  ");
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{target}\"\n\
         .text\n.globl {name}\n.p2align 8\n{name}:\n{code}\
         .rodata\n.p2align 6\n.amdhsa_kernel {name}\n{descriptor}\n.end_amdhsa_kernel\n\
         .amdgpu_metadata\n---\namdhsa.version: [1, 1]\namdhsa.kernels:\n\
         - .name: {name}\n  .symbol: {name}.kd\n  {metadata}\n...\n.end_amdgpu_metadata\n"
    )
}

/// Puts the labels `fromN` and `toN` around the instruction of the line with index N.
fn with_labels_around_instructions(text: &str) -> String {
    let starts = ["s_", "v_", "ds_", "global_", "buffer_", "flat_"];
    let mut labelled = String::new();
    for (index, line) in text.lines().enumerate() {
        if starts.iter().any(|start| line.trim().starts_with(start)) {
            labelled += &format!("from{index}:\n{line}\nto{index}:\n");
        } else {
            labelled += &format!("{line}\n");
        }
    }
    labelled
}

/// `library` was built from the text with labels around its instructions.
fn with_words_from(library: &[u8], text: &str) -> String {
    let file = object::File::parse(library).unwrap();
    let section = file.section_by_name(".text").unwrap();
    let offset_of =
        |label: String| Some((file.symbol_by_name(&label)?.address() - section.address()) as usize);
    let mut raw = String::new();
    for (index, line) in text.lines().enumerate() {
        let (Some(from), Some(to)) = (
            offset_of(format!("from{index}")),
            offset_of(format!("to{index}")),
        ) else {
            raw += &format!("{line}\n");
            continue;
        };
        let mut words = Vec::new();
        for word in section.data().unwrap()[from..to].as_chunks().0 {
            words.push(format!("{:#010x}", u32::from_le_bytes(*word)));
        }
        let comment = line.find("//").map_or("", |start| &line[start..]);
        raw += &format!(".long {} {comment}\n", words.join(", "));
    }
    raw
}

/// The same kernels with `.long` words on each instruction's line. One that does not build gives
/// nothing.
pub fn as_raw(kernels: &[Named]) -> Vec<Option<String>> {
    let project = Project::new();
    let mut settings = "dialect = 'plain'\n[code-objects]\n".to_owned();
    for (name, text) in kernels {
        project.write(&format!("{name}.s"), with_labels_around_instructions(text));
        settings += &format!("{name} = ['{name}']\n");
    }
    project.write("wavebench.toml", settings);
    let built = project.build(&["--no-compress"]).json();
    let libraries = built["libraries"].as_array().unwrap();
    let mut raw = Vec::new();
    for (name, text) in kernels {
        let library = libraries
            .iter()
            .find(|one| one["name"] == **name && one["status"] != "failed");
        let bytes = library.map(|library| project.read(library["file"].as_str().unwrap()));
        raw.push(bytes.map(|bytes| with_words_from(&bytes, text)));
    }
    raw
}

pub fn findings_of<'a>(report: &'a Value, file: &'a str) -> impl Iterator<Item = &'a Value> {
    let all = report["diagnostics"].as_array().unwrap();
    all.iter().filter(move |found| found["file"] == file)
}

/// A finding, or a comment that asks for one.
#[derive(Debug)]
struct Mark {
    line: u64,
    severity_and_rule: String,
    words: String,
}

impl Mark {
    fn of_finding(found: &Value) -> Self {
        let text = |field: &str| found[field].as_str().unwrap();
        Self {
            line: found["line"].as_u64().unwrap(),
            severity_and_rule: format!("{} {}", text("severity"), text("rule")),
            words: text("message").to_owned(),
        }
    }

    fn all_in(text: &str) -> Vec<Self> {
        let mut marks = Vec::new();
        for (line, content) in (1..).zip(text.lines()) {
            if let Some((_, comment)) = content.split_once("// <- ")
                && let Some((start, words)) = comment.split_once(": ")
            {
                marks.push(Self {
                    line,
                    severity_and_rule: start.to_owned(),
                    words: words.to_owned(),
                });
            }
        }
        marks
    }

    fn is_met_by(&self, found: &Self) -> bool {
        self.line == found.line
            && self.severity_and_rule == found.severity_and_rule
            && found.words.contains(&self.words)
    }
}

/// Describes how a file's findings differ from those that the comments of its text ask for.
pub fn mismatch(text: &str, report: &Value, file: &str) -> Option<String> {
    let wanted = Mark::all_in(text);
    let found: Vec<Mark> = findings_of(report, file).map(Mark::of_finding).collect();
    let all_are_met = wanted
        .iter()
        .zip(&found)
        .all(|(wanted, found)| wanted.is_met_by(found));
    if all_are_met && found.len() == wanted.len() {
        return None;
    }
    Some(format!("wanted {wanted:?}, found {found:?}"))
}

/// Describes each kernel whose findings are not those that its comments ask for.
fn mismatches(kernels: &[Named], settings: &str) -> Vec<String> {
    let project = Project::new();
    project.write("wavebench.toml", settings);
    for (name, text) in kernels {
        project.write(&format!("{name}.s"), text);
    }
    let report = project.check(&["--dialect", "plain"]).json();
    let mut wrong = Vec::new();
    for (name, text) in kernels {
        if let Some(difference) = mismatch(text, &report, &format!("{name}.s")) {
            wrong.push(format!("{name}: {difference}"));
        }
    }
    wrong
}

/// Checks each case on each of its targets, as text and as raw words. A comment asks for a finding
/// as `// <- severity rule: words`. A case need not set the registers that it reads.
#[track_caller]
pub fn assert_cases(cases: &[(&[&str], &str)]) {
    assert_cases_with("[rules]\nunset-register = 'off'", cases);
}

#[track_caller]
pub fn assert_cases_with(settings: &str, cases: &[(&[&str], &str)]) {
    let mut kernels = Vec::new();
    for (index, (targets, body)) in cases.iter().enumerate() {
        for target in *targets {
            let name = format!("case{index}_{target}");
            kernels.push((name.clone(), wrapped(&name, target, body)));
        }
    }
    let wrong = mismatches(&kernels, settings);
    assert!(wrong.is_empty(), "as text:\n{}", wrong.join("\n"));

    let mut raw_kernels = Vec::new();
    for ((name, _), raw) in kernels.iter().zip(as_raw(&kernels)) {
        if let Some(text) = raw {
            raw_kernels.push((name.clone(), text));
        }
    }
    let wrong = mismatches(&raw_kernels, settings);
    assert!(wrong.is_empty(), "as raw words:\n{}", wrong.join("\n"));
}

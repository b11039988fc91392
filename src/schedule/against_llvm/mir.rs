//! Turns assembly into LLVM's machine IR, on which its passes work.

use std::collections::{BTreeSet, HashSet};
use std::process::Command;
use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;

use super::setup::Setup;
use crate::isa::against_llvm::run;
use crate::isa::{Class, Instruction, Operation, Registers, Trait};

/// One instruction, as we read it and as LLVM's passes do.
pub struct Form {
    pub ours: Instruction,
    pub mir: String,
}

/// The passes take this flag along, which tells our instructions from those that they add.
pub const MARK: &str = "frame-setup";

/// No tool lists LLVM's opcodes, so they are read from the table of names in its library. A name
/// that ends another, as `S_NOP` does `DS_NOP`, is stored only there.
static OPCODE_NAMES: LazyLock<HashSet<Vec<u8>>> = LazyLock::new(|| {
    let output = Command::new("llvm-config-22").arg("--libfiles").output();
    let path = String::from_utf8(output.unwrap().stdout).unwrap();
    let library = std::fs::read(path.trim()).unwrap();
    let within = memmem::find(&library, b"V_MFMA_F32_4X4X1F32_vgprcd_e64\0").unwrap();
    let reach = 2 << 20;
    let mut names = HashSet::new();
    for stored in library[within - reach..within + reach].split(|&byte| byte == 0) {
        names.insert(stored.to_vec());
        names.insert(stored.get(1..).unwrap_or_default().to_vec());
    }
    names
});

/// An opcode or a register of one generation has this after its general name.
static GENERATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"_(vi|ci|gfx(pre)?[0-9a]+(plus)?)(?<next>_|$)").unwrap());

static REPEATED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^V_.*\dV_").unwrap());

/// Returns the distinct ones of the instructions that assemble.
pub fn assemble(setup: &Setup, texts: &[String]) -> Vec<Form> {
    let distinct: BTreeSet<&str> = texts.iter().map(String::as_str).collect();
    let input = Vec::from_iter(distinct).join("\n");
    let llvm_mc = |flags: &[&str], input: &str| {
        let attributes = setup.attributes();
        let flags = [flags, &["-triple=amdgcn-amd-amdhsa", &attributes]].concat();
        let output = run("llvm-mc-22", setup.target.processor(), &flags, input);
        String::from_utf8(output.stdout).unwrap()
    };
    let assembled = llvm_mc(&["--show-encoding", "--show-inst"], &input);
    let mut encodings = String::new();
    for line in assembled.lines() {
        if let Some((_, bytes)) = line.split_once("; encoding: ") {
            encodings += &format!("{bytes}\n");
        }
    }
    let decoded = llvm_mc(&["--disassemble", "--show-inst"], &encodings);
    let [assembled, decoded] = [&assembled, &decoded].map(|listing| entries(listing));
    assert_eq!(assembled.len(), decoded.len(), "{setup}");

    let mut seen = BTreeSet::new();
    let mut forms = Vec::new();
    for ((_, assembled), (text, decoded)) in assembled.into_iter().zip(decoded) {
        // The assembler leaves out some tied registers, and the disassembler adds some numbers.
        let registers = |description: &str| description.matches("Reg:").count();
        let description = if registers(decoded) > registers(assembled) {
            decoded
        } else {
            assembled
        };
        let ours = setup.instruction(text);
        if seen.insert(ours.text.clone())
            && let Some(mir) = as_mir(&ours, description)
        {
            forms.push(Form { ours, mir });
        }
    }
    drop_unverified(setup, forms)
}

/// Returns the text of each instruction, and the description of its operands.
fn entries(listing: &str) -> Vec<(&str, &str)> {
    let entries = listing.split("\n\t");
    entries
        .filter_map(|entry| entry.split_once("; <MCInst #"))
        .collect()
}

/// The operands of some opcodes differ between the assembler and the compiler. The passes take only
/// code that the verifier accepts.
fn drop_unverified(setup: &Setup, forms: Vec<Form>) -> Vec<Form> {
    let mut input = "---\nname: f\nbody: |\n".to_owned();
    for (block, form) in forms.iter().enumerate() {
        input += &format!("  bb.{block}:\n    {}\n    S_ENDPGM 0\n", form.mir);
    }
    let flags = [
        "-mtriple=amdgcn-amd-amdhsa",
        "-x=mir",
        "-run-pass=none",
        "-o=-",
        &setup.attributes(),
    ];
    let output = run("llc-22", setup.target.processor(), &flags, &input);
    let complaints = String::from_utf8_lossy(&output.stderr);
    let has_finished = output.status.success() || complaints.contains("machine code errors");
    assert!(has_finished, "{setup}: {complaints:.600}");

    let mut refused = HashSet::new();
    for complaint in complaints.split("- basic block: %bb.").skip(1) {
        refused.insert(
            complaint
                .split(' ')
                .next()
                .unwrap()
                .parse::<usize>()
                .unwrap(),
        );
    }
    let mut accepted = Vec::new();
    for (block, form) in forms.into_iter().enumerate() {
        if !refused.contains(&block) {
            accepted.push(form);
        }
    }
    accepted
}

/// Finds the opcode that the compiler uses for one of the assembler. Some have none.
fn general_opcode(real: &str, ours: &Instruction) -> Option<String> {
    // Some have the assembler's name and then the compiler's.
    let real = REPEATED.replace(real, "V_");
    let name = GENERATION
        .replace(&real, "$next")
        .replace("_vcd", "_vgprcd");
    let mut name = name.replace("_acd", "").replace("MAD_LEGACY_I", "MAD_I");
    name = name
        .replace("_LEGACY_F16", "_F16")
        .replace("_LEGACY_U16", "_U16");
    for carrier in ["ADDC", "SUBB", "SUBBREV"] {
        name = name.replace(&format!("{carrier}_CO_"), &format!("{carrier}_"));
    }
    if ours.has(Trait::WritesExec) && ours.is_valu() && ours.destinations == 0 {
        name = name
            .replace("_e32", "_nosdst_e32")
            .replace("_e64", "_nosdst_e64");
    }
    if name.starts_with("S_") && name.contains("LOAD_B") {
        for (bits, words) in [
            ("32", ""),
            ("64", "X2"),
            ("96", "X3"),
            ("128", "X4"),
            ("256", "X8"),
        ] {
            name = name.replace(&format!("_B{bits}_"), &format!("_DWORD{words}_"));
        }
    }
    let without_vgprs = name.replace("_vgprcd", "");
    let candidates = [
        format!("{name}_e64"),
        name.replace("_twoaddr", "_threeaddr"),
        name.clone(),
        format!("{without_vgprs}_e64"),
        name.replace("_e64", ""),
        name.replace("_e32", ""),
    ];
    let skipped = usize::from(!ours.is_valu());
    let mut candidates = candidates.into_iter().skip(skipped);
    candidates.find(|name| OPCODE_NAMES.contains(name.as_bytes()))
}

/// Rewrites `12 S_NOT_B32_vi <MCOperand Reg:SGPR0> <MCOperand Imm:1>>`.
fn as_mir(ours: &Instruction, description: &str) -> Option<String> {
    let real = description.split([' ', '\n', '>']).nth(1)?;
    let opcode = general_opcode(real, ours)?;
    let mut operands = Vec::new();
    for operand in description.split("<MCOperand ").skip(1) {
        operands.push(match operand.split('>').next()?.split_once(':') {
            Some(("Reg", "" | "0" | "NoRegister")) => "$noreg".to_owned(),
            Some(("Reg", name)) => format!("${}", GENERATION.replace(name, "").to_lowercase()),
            Some(("Imm", number)) => number.to_owned(),
            _ => "0".to_owned(),
        });
    }

    // The short encodings print VCC, which LLVM counts as implicit.
    let has_implicit_vcc = !operands.iter().any(|operand| operand.starts_with("$vcc"));
    let mut results = ours.destinations;
    let is_vcc = |registers: Registers| registers.overlaps(Registers::VCC);
    if has_implicit_vcc && ours.written_operands().any(is_vcc) {
        results -= 1;
    }
    let mut sources = operands.split_off(results.min(operands.len()));
    // A number stands for the register of which a load keeps one half.
    if ours.has(Trait::HalfRegister) && results == 1 && !sources.contains(&operands[0]) {
        sources.pop();
        sources.push(operands[0].clone());
    }
    sources.extend(implicit_operands(ours, has_implicit_vcc));
    let equals = if operands.is_empty() { "" } else { " = " };
    let results = operands.join(", ");
    let sources = sources.join(", ");
    Some(format!("{results}{equals}{MARK} {opcode} {sources}"))
}

/// The parser wants each that LLVM gives the opcode, and takes more.
fn implicit_operands(ours: &Instruction, has_implicit_vcc: bool) -> Vec<String> {
    let mut reads = vec!["mode"];
    let mut writes = Vec::new();
    if matches!(ours.class, Class::Salu | Class::Other) {
        writes.push("mode");
    }
    if !ours.is_valu() {
        reads.push("flat_scr");
    }
    if !ours.is_counted() && (ours.is_lane_access() || ours.class == Class::Other) {
        reads.extend(["asynccnt", "tensorcnt"]);
        writes.extend(["asynccnt", "tensorcnt"]);
    }
    let mut modelled = vec![
        ("scc", Registers::SCC),
        ("exec", Registers::EXEC),
        ("m0", Registers::M0),
    ];
    if has_implicit_vcc {
        modelled.push(("vcc", Registers::VCC));
    }
    for (name, registers) in modelled {
        let is_operand = ours
            .source_operands()
            .any(|source| source.overlaps(registers));
        if ours.reads.overlaps(registers) && (!is_operand || name != "m0") {
            reads.push(name);
        }
        if ours.writes.overlaps(registers) {
            writes.push(name);
        }
    }
    if ours.class == Class::Lds || ours.has(Trait::IndexesRegisters) {
        reads.push("m0");
    }
    match ours.operation() {
        Operation::SetIndexing => writes.extend(["m0", "scc"]),
        Operation::SetVectorSkip => writes.push("scc"),
        Operation::SignalBarrier => reads.push("scc"),
        _ => {}
    }
    let mut operands = Vec::new();
    for name in writes {
        operands.push(format!("implicit-def ${name}"));
    }
    for name in reads {
        operands.push(format!("implicit ${name}"));
    }
    operands
}

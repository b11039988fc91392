//! A line table without `-g`, which LLVM's C interface does not offer: a `.loc` before each statement.

use super::{Scan, blank_comments, is_symbol_char};

/// Debuggers find a line table only through a DWARF unit. This one has the table, the extent of `.text`, a name
/// and the language, which is assembly.
const UNIT: &str = r#"
.text
.Lwavebench_end:
.section .debug_line,"",@progbits
.Lwavebench_lines:
.section .debug_abbrev,"",@progbits
.Lwavebench_abbrev:
.byte 1, 0x11, 0, 0x10, 0x17, 0x11, 0x01, 0x12, 0x01, 0x03, 0x08, 0x13, 0x05, 0, 0, 0
.section .debug_info,"",@progbits
.long .Lwavebench_unit_end - .Lwavebench_unit
.Lwavebench_unit:
.short 4
.long .Lwavebench_abbrev
.byte 8, 1
.long .Lwavebench_lines
.quad .Lwavebench_start, .Lwavebench_end
.asciz "NAME"
.short 0x8001
.Lwavebench_unit_end:
"#;

/// `text` with directives that make the assembler record `file_name` and the line of each instruction.
/// As with `-g`, code from a macro or a repeat block counts as its outermost call, and a file with its own table is left alone.
pub fn with_line_table(text: &str, file_name: &str) -> Option<String> {
    if Scan::new(text).directives(text, ".loc").next().is_some() {
        return None;
    }
    let escaped: String = file_name.bytes().map(|byte| format!("\\{byte:03o}")).collect();
    let mut marked = format!(".file 1 \"{escaped}\"\n.text\n.Lwavebench_start:\n");
    let (mut macro_depth, mut in_block) = (0_usize, false);
    for (index, line) in blank_comments(text).lines().enumerate() {
        let mark = || format!(".loc 1 {}\n", index + 1);
        let statement = without_labels(line);
        match statement.split(|c| !is_symbol_char(c)).next().unwrap_or_default() {
            ".macro" => macro_depth += 1,
            ".rept" | ".rep" | ".irp" | ".irpc" => {
                marked.extend((macro_depth == 0).then(mark));
                macro_depth += 1;
            }
            ".endm" | ".endmacro" | ".endr" => macro_depth = macro_depth.saturating_sub(1),
            ".amdgpu_metadata" | ".amdhsa_kernel" | ".amd_kernel_code_t" => in_block = true,
            ".end_amdgpu_metadata" | ".end_amdhsa_kernel" | ".end_amd_kernel_code_t" => in_block = false,
            word if word.is_empty() || in_block || macro_depth > 0 => {}
            word if word.starts_with('.') && !matches!(word, ".long" | ".include") => {}
            _ => marked += &mark(),
        }
        marked += line;
        marked.push('\n');
    }
    Some(marked + &UNIT.replace("NAME", &escaped))
}

fn without_labels(mut line: &str) -> &str {
    while let Some((_, rest)) = line.split_once(':').filter(|(label, _)| label.trim().chars().all(is_symbol_char)) {
        line = rest;
    }
    line.trim_start()
}

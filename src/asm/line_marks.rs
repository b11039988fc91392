//! A line table without `-g`, which LLVM's C interface does not offer: a `.loc` before each
//! statement.

use super::statements::statements;
use super::{Scan, blank_comments};

/// Debuggers find a line table only through a DWARF unit. This one has the table, the extent of
/// `.text`, a name and the language, which is assembly.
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

/// Adds directives that make the assembler record `file_name` and the line of each instruction.
/// As with `-g`, code from a macro or a repeat block counts as its outermost call. Returns `None`
/// for a file that has a line table of its own.
pub fn with_line_table(text: &str, file_name: &str) -> Option<String> {
    let scan = Scan::new(text);
    if scan.directives(text, ".loc").next().is_some() {
        return None;
    }
    // What looks like a directive may be a macro from an included file.
    let has_includes = scan.directives(text, ".include").next().is_some();
    let escaped: String = file_name
        .bytes()
        .map(|byte| format!("\\{byte:03o}"))
        .collect();
    let mut marked = format!(".file 1 \"{escaped}\"\n.text\n.Lwavebench_start:\n");
    for statement in statements(&blank_comments(text)) {
        let may_be_call = has_includes && statement.word.starts_with('.') && !statement.in_block;
        let may_emit = statement.may_emit || may_be_call;
        if may_emit && statement.macro_depth + statement.repeat_depth == 0 {
            marked += &format!(".loc 1 {}\n", statement.line);
        }
        marked.extend([statement.whole, "\n"]);
    }
    Some(marked + &UNIT.replace("NAME", &escaped))
}

//! Works out the config of a kernel that has none, or only the generator's.
//!
//! Each source offers values to a [`Draft`], which keeps the first for each key: a logic file, then
//! the code, the generator's comments and the name, and last what is only assumed.

mod draft;
mod from_logic;
mod launch;
mod problem;
mod tile;

use std::sync::LazyLock;

use regex::Regex;

pub use draft::{Draft, Section};
pub use from_logic::solution_for;

use crate::isa::Opcode;
use crate::program::Code;
use crate::tensile::{Logic, Solution};

/// A file's name has at most 255 bytes, and Tensile adds to it for its own files.
const MAX_NAME_BYTES: usize = 200;

pub fn draft_config<'a>(
    mut draft: Draft<'a>,
    code: &Code<'_>,
    solution: Option<(&Logic, &Solution)>,
) -> Draft<'a> {
    let clues = Clues { code };
    if let Some((logic, solution)) = solution {
        from_logic::offer(&mut draft, logic, solution);
    }
    if clues.pointer_offsets().len() < 4 {
        draft.leave_open("the problem, since it does not take the four pointers of a GEMM");
        draft.assume(Section::Support, "KernArgsVersion", 0, "Tensile needs one");
        return draft;
    }
    problem::offer(&mut draft, &clues);
    tile::offer(&mut draft, &clues);
    launch::offer(&mut draft, &clues);
    draft
}

/// A generated kernel gets a prefix, since the library may hold the original too.
pub fn custom_name(symbol: &str, file_stem: &str) -> String {
    let is_mangled = symbol.starts_with("_Z");
    if is_mangled && file_stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return file_stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    }
    let prefix = if symbol.starts_with("Cijk_") {
        "Custom_"
    } else {
        ""
    };
    let name = format!("{prefix}{symbol}");
    if name.len() <= MAX_NAME_BYTES {
        return name;
    }
    let start = &name[..name.floor_char_boundary(MAX_NAME_BYTES - 9)];
    let start = start.split("_SN_").next().unwrap_or(start);
    format!("{start}_{:.8}", blake3::hash(symbol.as_bytes()).to_hex())
}

/// What a kernel gives away about itself.
struct Clues<'a, 'b> {
    code: &'a Code<'b>,
}

impl Clues<'_, '_> {
    fn name(&self) -> &str {
        &self.code.entry.name
    }

    fn has_word(&self, word: &str) -> bool {
        self.name().split('_').any(|own| own == word)
    }

    /// Gives what follows an abbreviation in each word of the name that it starts.
    fn words_after(&self, abbreviation: &str) -> Vec<&str> {
        let words = self.name().split('_');
        words
            .filter_map(|word| word.strip_prefix(abbreviation))
            .collect()
    }

    /// The generator writes -1 as `n1`.
    fn numbers_after(&self, abbreviation: &str) -> Vec<i64> {
        let rests = self.words_after(abbreviation).into_iter();
        rests
            .filter_map(|rest| rest.replace('n', "-").parse().ok())
            .collect()
    }

    fn takes(&self, argument: &str) -> bool {
        self.code.kernel.argument(argument).is_some()
    }

    fn has_named_arguments(&self) -> bool {
        self.takes("SizesFree0")
    }

    fn pointer_offsets(&self) -> Vec<u64> {
        let arguments = self
            .code
            .metadata
            .iter()
            .flat_map(|metadata| &metadata.arguments);
        let pointers = arguments.filter(|argument| argument.kind == "global_buffer");
        pointers.map(|argument| argument.offset).collect()
    }

    fn symbol(&self, name: &str) -> Option<i64> {
        let first = self.code.symbols().definitions(name).first()?;
        self.code.symbols().value(name, first.span.end)
    }

    fn defines(&self, name: &str) -> bool {
        !self.code.symbols().definitions(name).is_empty()
    }

    /// Reads the numbers of a comment such as `/* SubGroup= 4 x 16 */`.
    fn comment(&self, key: &str) -> Option<Vec<i64>> {
        static SETTING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:/\*|,) (\w+)= ?(\d{1,4}(?: x \d{1,4})?)").expect("it is valid")
        });
        let text = self.code.kernel.text();
        let header = &text[..self.code.kernel.metadata.first()?.opener.start];
        let found = SETTING
            .captures_iter(header)
            .find(|found| &found[1] == key)?;
        found[2]
            .split(" x ")
            .map(|number| number.parse().ok())
            .collect()
    }

    fn opcodes(&self) -> impl Iterator<Item = &Opcode> {
        self.code
            .kinds
            .iter()
            .map(|&index| self.code.program[index].opcode)
    }

    /// Gives the shape and the input type of the first matrix instruction.
    fn product(&self) -> Option<([i64; 4], &str)> {
        let program = self.code.program;
        let matrix = self
            .code
            .kinds
            .iter()
            .find_map(|&index| program[index].matrix.as_ref())?;
        Some((matrix.shape, &matrix.input))
    }
}

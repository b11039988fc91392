//! Writes the marked text, with the included files copied into it.

use std::sync::Arc;

use super::{LeftOut, Mark, Marked, Site, plain_words};
use crate::asm::macros::Macros;
use crate::asm::statements::{REPEATS, Statement, statements};
use crate::asm::{Include, blank_comments, could_expand_to, defsyms};
use crate::diagnostic::Link;
use crate::text::Source;

/// Includes that guard against themselves would otherwise never end.
const MAX_INCLUDE_DEPTH: usize = 16;
const MAX_SIZE: usize = 512 << 20;
/// This symbol counts how often a macro has been entered or left.
const STEP: &str = ".Lwavebench_step";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    Thin,
}

pub(super) struct Marker<'a> {
    extent: Extent,
    text: String,
    sites: Vec<Site>,
    includes: &'a [Include],
    /// The macros of all files, since one file may call what another defines.
    macros: Macros,
    /// The names of the files that are being copied, outermost first.
    open_includes: Vec<&'a str>,
}

/// The `.include` that brings a file in.
#[derive(Clone, Copy)]
struct Inclusion {
    site: usize,
    /// The line of the kernel's own file that leads to it.
    outer_line: usize,
    in_macro: bool,
}

/// A repeat block whose `.endr` is still to come.
struct OpenRepeat {
    site: usize,
    macro_depth: usize,
}

/// The nearest repeat block or `.include` around a statement. Where a macro is defined says nothing
/// of where it is called.
fn enclosing(
    statement: &Statement<'_>,
    repeats: &[OpenRepeat],
    inclusion: Option<Inclusion>,
) -> Option<(usize, Link)> {
    if let Some(repeat) = repeats.last()
        && repeat.macro_depth == statement.macro_depth
    {
        return Some((repeat.site, Link::Repeat));
    }
    if statement.macro_depth > 0 {
        return None;
    }
    Some((inclusion?.site, Link::Include))
}

impl<'a> Marker<'a> {
    pub(super) fn mark(source: &Arc<Source>, includes: &'a [Include], extent: Extent) -> Marked {
        let included = includes.iter().map(|(_, included)| included.text());
        let mut marker = Self {
            extent,
            text: format!(".file 1 \"sites\"\n{STEP} = 0\n"),
            sites: Vec::new(),
            includes,
            macros: Macros::of_texts(included.chain([source.text()])),
            open_includes: Vec::new(),
        };
        marker.add_file(source, None);
        Marked {
            text: marker.text,
            sites: marker.sites,
        }
    }

    fn add_file(&mut self, source: &Arc<Source>, inclusion: Option<Inclusion>) {
        let mut in_run = false;
        let mut follows_instruction = false;
        let mut repeats = Vec::new();
        for statement in statements(&blank_comments(source.text())) {
            if statement.whole.trim().is_empty() {
                continue;
            }
            repeats.truncate(statement.repeat_depth);
            let in_macro =
                statement.macro_depth > 0 || inclusion.is_some_and(|outer| outer.in_macro);
            let outer_line = inclusion.map_or(statement.line, |outer| outer.outer_line);
            let is_plain =
                !in_macro && statement.repeat_depth == 0 && plain_words(statement.whole).is_some();
            let continues_run = is_plain && in_run;
            in_run = is_plain;
            let is_call = !statement.in_block && self.macros.is_called_by(&statement);
            if !statement.may_emit && !is_call {
                follows_instruction &=
                    statement.code.is_empty() || statement.assignment().is_some();
                self.add_directive(&statement);
                continue;
            }

            let is_repeated = in_macro || statement.repeat_depth > 0;
            let mut left_out = None;
            if self.extent == Extent::Thin && !is_repeated && !is_call {
                left_out = LeftOut::of(&statement, follows_instruction);
            }
            follows_instruction = matches!(left_out, Some(LeftOut::Instruction { .. }));
            if !continues_run {
                self.sites.push(Site {
                    source: source.clone(),
                    line: statement.line,
                    outer_line: (!in_macro).then_some(outer_line),
                    starts_run: is_plain,
                    is_included: inclusion.is_some(),
                    within: enclosing(&statement, &repeats, inclusion),
                    left_out,
                    end: self.text.len(),
                });
                if let Some(left_out) = left_out {
                    self.add_stand_in(&statement, left_out);
                    continue;
                }
                self.add_mark(Mark::Statement);
            }
            let site = self.sites.len() - 1;
            if is_call {
                self.add_step(Mark::Enter);
                self.add_statement(&statement);
                self.add_step(Mark::Leave);
            } else if let Some(name) = statement.included() {
                let inclusion = Inclusion {
                    site,
                    outer_line,
                    in_macro,
                };
                self.add_include(name, &statement, inclusion);
            } else {
                self.add_statement(&statement);
            }
            if REPEATS.contains(&statement.word) {
                let macro_depth = statement.macro_depth;
                repeats.push(OpenRepeat { site, macro_depth });
            }
        }
    }

    /// Adds a row for the latest site.
    fn add_mark(&mut self, mark: Mark) {
        self.text += &format!(".loc 1 {} {}", self.sites.len(), mark as u8);
        if !self.macros.is_empty() {
            self.text.extend([" discriminator ", STEP]);
        }
        self.text.push('\n');
    }

    fn add_stand_in(&mut self, statement: &Statement<'_>, left_out: LeftOut) {
        // A macro may name the labels.
        if statement.labels().next().is_some() {
            self.text.extend([statement.label_text(), "\n"]);
        }
        if !left_out.follows_another() {
            self.add_mark(Mark::Statement);
            self.text += LeftOut::STAND_IN;
        }
    }

    fn add_step(&mut self, mark: Mark) {
        self.text += &format!("{STEP} = {STEP} + 1\n");
        // A change of section drops a `.loc` that nothing has followed. The second saves the first.
        self.add_mark(mark);
        self.add_mark(mark);
    }

    fn add_include(&mut self, name: &str, statement: &Statement<'_>, inclusion: Inclusion) {
        let includes = self.includes;
        if let Some(include) = includes.iter().find(|(known, _)| known == name)
            && self.can_copy(include)
        {
            self.text.extend([statement.label_text(), "\n"]);
            self.add_copy(include, inclusion);
        } else if name.contains('\\') {
            self.add_include_by_parameter(name, statement, inclusion);
        } else {
            self.add_statement(statement);
        }
    }

    /// Only the assembler knows the name, so it gets a choice among the files that could be meant.
    fn add_include_by_parameter(
        &mut self,
        template: &str,
        statement: &Statement<'_>,
        inclusion: Inclusion,
    ) {
        self.text.extend([statement.label_text(), "\n"]);
        let mut choices = 0;
        for include in self.includes {
            let (name, source) = include;
            // In the copy, a backslash would name a parameter of the macro around it.
            let is_plain = !source.text().contains('\\') && !name.contains(['\\', '"', '\n']);
            if is_plain && could_expand_to(template, name) && self.can_copy(include) {
                self.text += &format!(".ifeqs {}, \"{name}\"\n", statement.operands());
                self.add_copy(include, inclusion);
                self.text += ".else\n";
                choices += 1;
            }
        }
        self.text.extend([statement.code, "\n"]);
        self.text += &".endif\n".repeat(choices);
        self.sites[inclusion.site].end = self.text.len();
    }

    fn can_copy(&self, (name, _): &Include) -> bool {
        name != defsyms::FILE_NAME
            && !self.open_includes.contains(&name.as_str())
            && self.open_includes.len() < MAX_INCLUDE_DEPTH
            && self.text.len() < MAX_SIZE
    }

    fn add_copy(&mut self, (name, source): &'a Include, inclusion: Inclusion) {
        self.open_includes.push(name);
        self.add_file(source, Some(inclusion));
        self.open_includes.pop();
    }

    fn add_directive(&mut self, statement: &Statement<'_>) {
        // A compiler's own line table gives way to ours.
        if !matches!(statement.word, ".loc" | ".file") {
            self.text.extend([statement.whole, "\n"]);
        }
    }

    /// Adds the statement of the latest site, or one of its run.
    fn add_statement(&mut self, statement: &Statement<'_>) {
        self.text.extend([statement.whole, "\n"]);
        if let Some(site) = self.sites.last_mut() {
            site.end = self.text.len();
        }
    }
}

//! Turns a file's bytes into its tree of parts.

mod bundles;

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::inspection::location;
use super::master::Master;
use super::part::Bytes;
use super::{BuiltKernel, Content, Inspection, Part};
use crate::codeobj::{CodeObject, bundle, file_budget, host};
use crate::diagnostic::{Diagnostic, Rule};
use crate::embed::{self, Item};
use crate::rules;
use crate::text::{Budget, Source};

const ELF_MAGIC: &[u8] = b"\x7fELF";
/// This limit holds for all the compressed bundles of one file together.
const MAX_EXPANDED_BYTES: u64 = 1 << 30;
const MAX_DEPTH: usize = 4;

pub fn has_magic(start: &[u8]) -> bool {
    start.starts_with(ELF_MAGIC) || bundle::has_magic(start)
}

pub fn is_master_name(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    matches!(extension.to_str(), Some("yaml" | "yml" | "dat"))
}

impl Inspection {
    pub fn new(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        ensure!(!bytes.is_empty(), "the file is empty");
        let mut opener = Opener {
            path,
            source: None,
            item: None,
            findings: Vec::new(),
            expansion_left: MAX_EXPANDED_BYTES,
            budget: file_budget(),
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let bytes = Bytes::new(bytes.into());
        let root = if has_magic(&bytes) || is_master_name(path) {
            opener.open(&name, bytes, Unmarked::Master, 0)?
        } else {
            opener.open_embedded(&name, bytes)?
        };
        let mut inspection = Self {
            path: path.to_owned(),
            root,
            findings: opener.findings,
            source: opener.source,
        };
        if inspection.source.is_some() && holds_object(&inspection.root) {
            inspection.look_for_kernels_in(&inspection.kernel_names());
        }
        Ok(inspection)
    }
}

fn holds_object(part: &Part) -> bool {
    matches!(part.content, Content::Object(_)) || part.children.iter().any(holds_object)
}

fn sort_largest_first(parts: &mut [Part]) {
    parts.sort_by_key(|part| Reverse(part.size()));
}

/// What bytes are taken for if they start with no magic number.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unmarked {
    Master,
    Data,
}

struct Opener<'a> {
    path: &'a Path,
    source: Option<Source>,
    /// The item of an embedded source that is being opened.
    item: Option<Arc<Item>>,
    findings: Vec<Diagnostic>,
    /// How many more bytes compressed bundles may expand to.
    expansion_left: u64,
    budget: Budget,
}

impl Opener<'_> {
    fn report(&mut self, rule: &Rule, message: String) -> &mut Diagnostic {
        let at = location(self.path, self.source.as_ref(), self.item.as_deref());
        self.findings.push_mut(Diagnostic::new(rule, at, message))
    }

    fn part(&self, name: &str, bytes: Bytes, content: Content) -> Part {
        Part {
            name: name.to_owned(),
            bytes,
            content,
            children: Vec::new(),
            item: self.item.clone(),
        }
    }

    fn open(&mut self, name: &str, bytes: Bytes, unmarked: Unmarked, depth: usize) -> Result<Part> {
        ensure!(
            depth <= MAX_DEPTH,
            "bundles lie within each other more than {MAX_DEPTH} deep"
        );
        let mut part = self.part(name, bytes.clone(), Content::Data);
        if host::is_host_elf(&bytes) {
            let section = bytes.within(host::fat_binary_in(&bytes)?);
            part.children = self.bundles_in(&section, Vec::new(), depth)?;
            part.content = Content::Host;
        } else if bytes.starts_with(ELF_MAGIC) {
            let object = Arc::new(CodeObject::parse_within(&bytes, &mut self.budget)?);
            part.children = self.sections(&object, &bytes);
            part.content = Content::Object(object);
        } else if bundle::has_magic(&bytes) {
            return self.open_bundles(part, depth);
        } else if unmarked == Unmarked::Master {
            part.content = Content::Master(Master::read(&bytes, &mut self.budget)?);
        }
        Ok(part)
    }

    /// A damaged part is a finding, and its neighbours are still shown.
    fn open_inner(&mut self, name: &str, bytes: Bytes, unmarked: Unmarked, depth: usize) -> Part {
        match self.open(name, bytes.clone(), unmarked, depth + 1) {
            Ok(part) => part,
            Err(error) => {
                self.report(
                    &rules::file::RULE,
                    format!("{name} cannot be read: {error:#}"),
                );
                self.part(name, bytes, Content::Data)
            }
        }
    }

    /// Makes a part of each section, with the kernels that start in it below it.
    fn sections(&self, object: &Arc<CodeObject>, bytes: &Bytes) -> Vec<Part> {
        let mut sections = Vec::new();
        for section in object.header.sections.iter() {
            let bytes = bytes.within(section.in_file.clone());
            sections.push(self.part(&section.name, bytes, Content::Section));
        }
        for (index, entry) in object.entries.iter().enumerate() {
            let start = entry.start.unwrap_or(entry.descriptor_place);
            // The indices of sections start at 1.
            let Some(section) = sections.get_mut(start.section.wrapping_sub(1)) else {
                continue;
            };
            let end = start.offset.saturating_add(entry.size);
            let code = section.bytes.within(start.offset as usize..end as usize);
            let content = Content::Kernel(BuiltKernel::new(object.clone(), index));
            section.children.push(self.part(&entry.name, code, content));
        }
        for section in &mut sections {
            sort_largest_first(&mut section.children);
        }
        sort_largest_first(&mut sections);
        sections
    }

    fn open_embedded(&mut self, name: &str, bytes: Bytes) -> Result<Part> {
        const UNKNOWN_KIND: &str =
            "it is no code object, bundle, embedded source or master library";
        let text = str::from_utf8(&bytes).ok().context(UNKNOWN_KIND)?;
        ensure!(!text.contains('\0'), UNKNOWN_KIND);
        let is_cpp = self.path.extension() == Some("cpp".as_ref());
        ensure!(is_cpp || text.contains("EmbedData"), UNKNOWN_KIND);
        let items = embed::read(text)?;
        let source = Source::new(self.path, text);
        // Its lines are counted now, so that showing one of them costs nothing.
        source.line_count();
        self.source = Some(source);
        let mut root = self.part(name, bytes, Content::Embedded);
        for (index, item) in items.into_iter().enumerate() {
            root.children.push(self.open_item(item, index + 1));
        }
        Ok(root)
    }

    fn open_item(&mut self, item: Item, number: usize) -> Part {
        let name = if item.name.is_empty() {
            format!("item {number}")
        } else {
            item.name.clone()
        };
        let is_master = is_master_name(Path::new(&name)) || item.class.contains("SolutionLibrary");
        // An empty library is written as just its closing zero.
        let unmarked = if is_master && item.bytes.len() > 1 {
            Unmarked::Master
        } else {
            Unmarked::Data
        };
        let bytes = Bytes::new(item.bytes.clone());
        self.item = Some(Arc::new(item));
        let part = self.open_inner(&name, bytes, unmarked, 0);
        self.item = None;
        part
    }
}

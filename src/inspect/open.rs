//! From a file's bytes to its tree.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::master::Master;
use super::part::Bytes;
use super::{BuiltKernel, Content, Part};
use crate::codeobj::{CodeObject, bundle, file_budget};
use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::embed::{self, Item};
use crate::rules::{self, built};
use crate::text::{Budget, Source, Span, count};

const ELF_MAGIC: &[u8] = b"\x7fELF";
/// Of all compressed bundles in one file together.
const MAX_EXPANDED_BYTES: u64 = 1 << 30;
const MAX_DEPTH: usize = 4;

#[derive(Debug)]
pub struct Inspection {
    pub path: PathBuf,
    pub root: Part,
    /// About the wrapping. The code has not been looked at.
    pub findings: Vec<Diagnostic>,
    /// The text of an embedded source.
    pub source: Option<Source>,
}

pub fn has_magic(start: &[u8]) -> bool {
    [ELF_MAGIC, bundle::MAGIC, bundle::COMPRESSED_MAGIC]
        .iter()
        .any(|magic| start.starts_with(magic))
}

pub fn is_master_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        ["yaml", "yml", "dat"]
            .iter()
            .any(|known| extension == *known)
    })
}

fn location(path: &Path, source: Option<&Source>, item: Option<&Item>) -> Location {
    source.zip(item).map_or_else(
        || Location::file(path),
        |(source, item)| Location::new(source, Span::at(item.start, "EmbedData".len())),
    )
}

struct Opener<'a> {
    path: &'a Path,
    source: Option<Source>,
    item: Option<Arc<Item>>,
    findings: Vec<Diagnostic>,
    may_expand: u64,
    budget: Budget,
}

impl Opener<'_> {
    fn report(&mut self, rule: &Rule, message: String) -> &mut Diagnostic {
        self.findings.push_mut(Diagnostic::new(
            rule,
            location(self.path, self.source.as_ref(), self.item.as_deref()),
            message,
        ))
    }

    fn part(&self, name: &str, bytes: Bytes, content: Content, children: Vec<Part>) -> Part {
        Part {
            name: name.to_owned(),
            bytes,
            content,
            children,
            item: self.item.clone(),
        }
    }

    fn open(&mut self, name: &str, bytes: Bytes, is_master: bool, depth: usize) -> Result<Part> {
        ensure!(
            depth <= MAX_DEPTH,
            "bundles lie within each other more than {MAX_DEPTH} deep"
        );
        let (content, children) = if bytes.starts_with(ELF_MAGIC) {
            let object = Arc::new(CodeObject::parse_within(&bytes, &mut self.budget)?);
            (
                Content::Object(object.clone()),
                self.sections(&object, &bytes),
            )
        } else if bytes.starts_with(bundle::COMPRESSED_MAGIC) {
            let (compression, plain) = bundle::expand(&bytes, self.may_expand)?;
            self.may_expand -= compression.expanded_bytes;
            if !compression.has_right_hash {
                self.report(
                    &built::HASH,
                    format!("the hash in the header of {name} is not that of its content"),
                );
            }
            (
                Content::Bundle(Some(compression)),
                self.entries(&Bytes::new(plain.into()), depth)?,
            )
        } else if bytes.starts_with(bundle::MAGIC) {
            (Content::Bundle(None), self.entries(&bytes, depth)?)
        } else if is_master {
            (
                Content::Master(Master::read(&bytes, &mut self.budget)?),
                Vec::new(),
            )
        } else {
            (Content::Data, Vec::new())
        };
        Ok(self.part(name, bytes, content, children))
    }

    /// A damaged part is a finding, and its neighbours are still shown.
    fn open_inner(&mut self, name: &str, bytes: Bytes, is_master: bool, depth: usize) -> Part {
        self.open(name, bytes.clone(), is_master, depth + 1)
            .unwrap_or_else(|error| {
                self.report(
                    &rules::file::RULE,
                    format!("{name} cannot be read: {error:#}"),
                );
                self.part(name, bytes, Content::Data, Vec::new())
            })
    }

    fn entries(&mut self, plain: &Bytes, depth: usize) -> Result<Vec<Part>> {
        let mut entries = Vec::new();
        for (label, place) in bundle::entries(plain)? {
            let bytes = plain.within(place);
            // A host's entry holds the host's own object, if anything.
            let is_hosts = label.starts_with("host-")
                && CodeObject::parse_within(&bytes, &mut self.budget).is_err();
            let entry = if is_hosts {
                self.part(&label, bytes, Content::Data, Vec::new())
            } else {
                self.open_inner(&label, bytes, false, depth)
            };
            if let Content::Object(object) = &entry.content
                && let Some((severity, message)) = object
                    .header
                    .target
                    .as_ref()
                    .and_then(|target| built::label_fault(&label, target))
            {
                self.report(&built::LABEL, message).severity(severity);
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    fn sections(&self, object: &Arc<CodeObject>, bytes: &Bytes) -> Vec<Part> {
        let largest_first =
            |parts: &mut Vec<Part>| parts.sort_by_key(|part| std::cmp::Reverse(part.size()));
        let mut sections: Vec<Part> = (object.header.sections.iter())
            .map(|section| {
                self.part(
                    &section.name,
                    bytes.within(section.in_file.clone()),
                    Content::Section,
                    Vec::new(),
                )
            })
            .collect();
        for (index, entry) in object.entries.iter().enumerate() {
            let place = entry.start.unwrap_or(entry.descriptor_place);
            if let Some(section) = sections.get_mut(place.section.wrapping_sub(1)) {
                let code = section.bytes.within(
                    place.offset as usize..place.offset.saturating_add(entry.size) as usize,
                );
                let content = Content::Kernel(BuiltKernel::new(object.clone(), index));
                section
                    .children
                    .push(self.part(&entry.name, code, content, Vec::new()));
            }
        }
        sections
            .iter_mut()
            .for_each(|section| largest_first(&mut section.children));
        largest_first(&mut sections);
        sections
    }

    fn embedded(&mut self, name: &str, bytes: Bytes) -> Result<Part> {
        const KINDS: &str = "it is no code object, bundle, embedded source or master library";
        let text = str::from_utf8(&bytes)
            .ok()
            .filter(|text| !text.contains('\0'))
            .context(KINDS)?;
        if !text.contains("EmbedData") && self.path.extension() != Some("cpp".as_ref()) {
            bail!(KINDS);
        }
        let items = embed::read(text).map_err(|cause| anyhow!(cause))?;
        // Its lines are counted now, so that showing one of them costs nothing.
        self.source
            .insert(Source::new(self.path, text))
            .line_count();
        let mut children = Vec::new();
        for (item, number) in items.into_iter().map(Arc::new).zip(1..) {
            self.item = Some(item.clone());
            let name = if item.name.is_empty() {
                format!("item {number}")
            } else {
                item.name.clone()
            };
            let is_master =
                is_master_name(Path::new(&name)) || item.class.contains("SolutionLibrary");
            children.push(self.open_inner(
                &name,
                Bytes::new(item.bytes.clone()),
                is_master && item.bytes.len() > 1,
                0,
            ));
        }
        self.item = None;
        Ok(self.part(name, bytes, Content::Embedded, children))
    }
}

impl Inspection {
    pub fn new(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        ensure!(!bytes.is_empty(), "the file is empty");
        let mut opener = Opener {
            path,
            source: None,
            item: None,
            findings: Vec::new(),
            may_expand: MAX_EXPANDED_BYTES,
            budget: file_budget(),
        };
        let (name, bytes) = (
            path.file_name().unwrap_or_default().to_string_lossy(),
            Bytes::new(bytes.into()),
        );
        let root = match has_magic(&bytes) || is_master_name(path) {
            true => opener.open(&name, bytes, true, 0)?,
            false => opener.embedded(&name, bytes)?,
        };
        let mut inspection = Self {
            path: path.to_owned(),
            root,
            findings: opener.findings,
            source: opener.source,
        };
        if inspection.source.is_some()
            && inspection
                .root
                .all()
                .iter()
                .any(|part| matches!(part.content, Content::Object(_)))
        {
            inspection.look_for_kernels_in(&inspection.kernel_names());
        }
        Ok(inspection)
    }

    pub fn kernel_names(&self) -> HashSet<String> {
        self.root
            .kernels()
            .iter()
            .map(|kernel| kernel.name().to_owned())
            .collect()
    }

    /// Compares its master libraries with the kernels that there are.
    pub fn look_for_kernels_in(&mut self, held: &HashSet<String>) {
        let parts = if self.source.is_some() {
            self.root.children.as_mut_slice()
        } else {
            std::slice::from_mut(&mut self.root)
        };
        for part in parts {
            let Content::Master(master) = &mut part.content else {
                continue;
            };
            master.compare_with(held);
            if let Some([first, others @ ..]) = master.missing.as_deref() {
                let more = if others.is_empty() {
                    String::new()
                } else {
                    format!(", and {}", count(others.len(), "other"))
                };
                let message = format!(
                    "{} names a kernel that no code object holds: {first}{more}",
                    part.name
                );
                let at = location(&self.path, self.source.as_ref(), part.item.as_deref());
                self.findings
                    .push(Diagnostic::new(&built::MISSING_KERNEL, at, message));
            }
        }
    }

    pub fn location_of(&self, part: &Part) -> Location {
        location(&self.path, self.source.as_ref(), part.item.as_deref())
    }

    pub fn has_errors(&self) -> bool {
        self.findings
            .iter()
            .any(|found| found.severity == Severity::Error)
    }

    /// The line of the C++ that holds a byte of a part, with that byte's place in it unless the part is compressed.
    pub fn row_of(&self, part: &Part, offset: usize) -> Option<(usize, &str, Option<Span>)> {
        let (source, item) = self.source.as_ref().zip(part.item.as_ref())?;
        let place = part.in_item(offset).and_then(|byte| item.place_of(byte));
        let line = source.line_of(place.map_or(item.start, |(row, _)| row));
        let text = source.line(line).trim_start();
        Some((
            line,
            text,
            place
                .and_then(|(_, before)| Some(Span::at(text.match_indices("0x").nth(before)?.0, 4))),
        ))
    }
}

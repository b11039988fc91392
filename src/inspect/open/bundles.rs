//! Opens bundles. A host's linker puts those of its source files one after the other, with zeros
//! between them.

use anyhow::{Result, ensure};

use super::{Opener, Unmarked};
use crate::codeobj::{CodeObject, bundle};
use crate::inspect::part::Bytes;
use crate::inspect::{Content, Part};
use crate::rules::{self, built};

/// A real library has a bundle for each of its source files.
const MAX_BUNDLES: usize = 1 << 16;

fn name_of_bundle(index: usize) -> String {
    format!("bundle {}", index + 1)
}

/// What follows `size` bytes and the zeros after them.
fn after_padding(bytes: &Bytes, size: usize) -> Bytes {
    let zeros = bytes[size..].iter().take_while(|&&byte| byte == 0).count();
    bytes.within(size + zeros..bytes.len())
}

impl Opener<'_> {
    /// `whole` starts with a bundle. It becomes that bundle, or a fat binary if more follows.
    pub(super) fn open_bundles(&mut self, mut whole: Part, depth: usize) -> Result<Part> {
        let mut first = self.open_bundle(&whole.name, &whole.bytes, depth)?;
        let rest = after_padding(&whole.bytes, first.bytes.len());
        if rest.is_empty() {
            first.bytes = whole.bytes;
            return Ok(first);
        }
        first.name = name_of_bundle(0);
        whole.children = self.bundles_in(&rest, vec![first], depth)?;
        whole.content = Content::FatBinary;
        Ok(whole)
    }

    /// Adds the bundles in `bytes` to `found`. A damaged one is a finding, and the search goes on
    /// behind it.
    pub(super) fn bundles_in(
        &mut self,
        bytes: &Bytes,
        mut found: Vec<Part>,
        depth: usize,
    ) -> Result<Vec<Part>> {
        let mut rest = bytes.clone();
        while !rest.is_empty() {
            ensure!(
                found.len() < MAX_BUNDLES,
                "it has more than {MAX_BUNDLES} bundles"
            );
            let name = name_of_bundle(found.len());
            let part = match self.open_bundle(&name, &rest, depth) {
                Ok(part) => part,
                Err(error) => {
                    let message = format!("{name} cannot be read: {error:#}");
                    self.report(&rules::file::RULE, message);
                    let size = bundle::find_start(&rest[1..]).map_or(rest.len(), |at| at + 1);
                    self.part(&name, rest.within(0..size), Content::Data)
                }
            };
            rest = after_padding(&rest, part.bytes.len());
            found.push(part);
        }
        Ok(found)
    }

    /// Opens the bundle that `bytes` start with. The part has only that bundle's bytes.
    fn open_bundle(&mut self, name: &str, bytes: &Bytes, depth: usize) -> Result<Part> {
        ensure!(bundle::has_magic(bytes), "it does not start like a bundle");
        if bytes.starts_with(bundle::MAGIC) {
            let table = bundle::read_table(bytes)?;
            let mut part = self.part(name, bytes.within(0..table.size), Content::Bundle(None));
            part.children = self.entries(bytes, table, depth);
            return Ok(part);
        }

        let expanded = bundle::expand(bytes, self.expansion_left)?;
        self.expansion_left -= expanded.compression.expanded_bytes;
        if !expanded.compression.has_right_hash {
            let message = format!("the hash in the header of {name} is not that of its content");
            self.report(&built::HASH, message);
        }
        let plain = Bytes::new(expanded.plain.into());
        let table = bundle::read_table(&plain)?;
        let content = Content::Bundle(Some(expanded.compression));
        let mut part = self.part(name, bytes.within(0..expanded.size), content);
        part.children = self.entries(&plain, table, depth);
        Ok(part)
    }

    fn entries(&mut self, plain: &Bytes, table: bundle::Table, depth: usize) -> Vec<Part> {
        let mut entries = Vec::new();
        for (label, range) in table.entries {
            let bytes = plain.within(range);
            // A host's entry holds the host's own object, if anything.
            if label.starts_with("host-")
                && CodeObject::parse_within(&bytes, &mut self.budget).is_err()
            {
                entries.push(self.part(&label, bytes, Content::Data));
                continue;
            }
            let entry = self.open_inner(&label, bytes, Unmarked::Data, depth);
            if let Content::Object(object) = &entry.content
                && let Some(target) = &object.header.target
                && let Some((severity, message)) = built::label_fault(&label, target)
            {
                self.report(&built::LABEL, message).severity(severity);
            }
            entries.push(entry);
        }
        entries
    }
}

//! The parts of a built file: items, bundles, objects, sections and kernels.

use std::ops::{Deref, Range};
use std::sync::Arc;

use super::BuiltKernel;
use super::master::Master;
use crate::codeobj::CodeObject;
use crate::codeobj::bundle::Compression;
use crate::embed::Item;
use crate::text::{byte_size, count};

/// A stretch of a buffer that many parts share.
#[derive(Clone, Debug)]
pub struct Bytes {
    all: Arc<Vec<u8>>,
    range: Range<usize>,
}

impl Bytes {
    pub fn new(all: Arc<Vec<u8>>) -> Self {
        Self {
            range: 0..all.len(),
            all,
        }
    }

    pub(super) fn within(&self, range: Range<usize>) -> Self {
        let place = |offset: usize| self.range.start + offset.min(self.len());
        Self {
            all: self.all.clone(),
            range: place(range.start)..place(range.end),
        }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.all[self.range.clone()]
    }
}

#[derive(Debug)]
pub enum Content {
    Embedded,
    /// A program or a library for the host, whose parts are its bundles.
    Host,
    /// Several bundles, one after the other.
    FatBinary,
    Bundle(Option<Compression>),
    Object(Arc<CodeObject>),
    Section,
    Kernel(BuiltKernel),
    Master(Master),
    Data,
}

#[derive(Debug)]
pub struct Part {
    pub name: String,
    pub bytes: Bytes,
    pub content: Content,
    /// Sections and kernels come largest first. Other parts are in the file's order.
    pub children: Vec<Part>,
    /// The item of an embedded source that it is, or lies in.
    pub item: Option<Arc<Item>>,
}

impl Part {
    /// Lists this part and all the parts below it.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self)
            .chain(self.children.iter().flat_map(Self::all))
            .collect()
    }

    pub fn kernels(&self) -> Vec<&BuiltKernel> {
        self.all().into_iter().filter_map(Self::kernel).collect()
    }

    pub fn kernel(&self) -> Option<&BuiltKernel> {
        if let Content::Kernel(kernel) = &self.content {
            Some(kernel)
        } else {
            None
        }
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// Turns an offset in this part into one in its embedded item. Returns `None` where
    /// compression lies between the two.
    pub fn in_item(&self, offset: usize) -> Option<usize> {
        let item = self.item.as_ref()?;
        let shares_buffer = Arc::ptr_eq(&item.bytes, &self.bytes.all);
        shares_buffer.then_some(self.bytes.range.start + offset)
    }

    pub fn kind(&self) -> &'static str {
        match &self.content {
            Content::Embedded => "embedded source",
            Content::Host => "host binary",
            Content::FatBinary => "fat binary",
            Content::Bundle(Some(_)) => "compressed bundle",
            Content::Bundle(None) => "bundle",
            Content::Object(object) if object.header.is_linked => "code object",
            Content::Object(_) => "object",
            Content::Section => "section",
            Content::Kernel(_) => "kernel",
            Content::Master(_) => "master library",
            Content::Data => "data",
        }
    }

    /// What there is to say beyond its kind and size.
    pub fn remark(&self) -> String {
        match &self.content {
            Content::Embedded => count(self.children.len(), "item"),
            Content::Host | Content::FatBinary => count(self.children.len(), "bundle"),
            Content::Bundle(Some(compression)) => {
                let Compression {
                    version, method, ..
                } = compression;
                let ratio = compression.expanded_bytes as f64 / self.size() as f64;
                let expanded = byte_size(compression.expanded_bytes);
                format!("version {version}, {method}, {ratio:.1}:1 from {expanded}")
            }
            Content::Object(object) => {
                let target = match &object.header.target {
                    Some(target) => target.to_string(),
                    None => "an unknown processor".to_owned(),
                };
                let version = object.header.code_object_version;
                let kernels = count(object.entries.len(), "kernel");
                format!("{target}, version {version}, {kernels}")
            }
            Content::Master(master) => master.remark(),
            _ => String::new(),
        }
    }
}

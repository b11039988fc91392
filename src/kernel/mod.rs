//! One `.s` file, split as Tensile and the assembler each split it.

mod declarations;
mod metadata;
mod outline;
mod statements;
pub mod suppression;
mod tensile_block;

use std::path::Path;
use std::sync::Arc;

pub use metadata::Metadata;
pub use outline::{DescriptorIndex, LabelIndex};
pub use tensile_block::TensileBlock;

use crate::asm::{Declaration, Directive, Scan};
use crate::tensile::plain_name;
use crate::text::{Source, Span};
use crate::yaml::{Entry, Node};

pub const CONFIG_KEY: &str = "custom.config";

#[derive(Debug)]
pub struct Kernel {
    /// The file's stem, by which Tensile knows the kernel.
    pub name: String,
    pub source: Arc<Source>,
    pub scan: Scan,
    /// The YAML that Tensile reads.
    pub tensile: TensileBlock,
    /// The YAML that the assembler reads.
    pub metadata: Vec<Metadata>,
    /// This is absent if the file has no includes and no conditions to follow.
    followed: Option<Vec<Declaration>>,
}

pub fn name_of(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

impl Kernel {
    /// Set `first_block_only` for the loader that knows the `CustomKernel` block. The other loaders
    /// join all YAML blocks.
    pub fn new(source: Arc<Source>, first_block_only: bool) -> Self {
        let scan = Scan::new(source.text());
        Self {
            name: name_of(source.path()),
            tensile: TensileBlock::new(source.text(), first_block_only),
            metadata: Metadata::find_all(source.text(), &scan),
            followed: None,
            scan,
            source,
        }
    }

    pub fn text(&self) -> &str {
        self.source.text()
    }

    pub fn directives<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Directive> + 'a {
        self.scan.directives(self.text(), name)
    }

    /// Every use of a symbol outside comments.
    pub fn words<'a>(&'a self, symbol: &'a str) -> impl Iterator<Item = Span> + 'a {
        self.scan.words(self.text(), symbol)
    }

    /// The names that its `.amdhsa_kernel` directives spell out.
    pub fn descriptor_names(&self) -> Vec<&str> {
        let descriptors = self.directives(".amdhsa_kernel");
        descriptors
            .map(|found| self.source.slice(found.operands).trim_matches('"'))
            .collect()
    }

    /// Where `name:` stands.
    pub fn label(&self, name: &str) -> Option<Span> {
        self.words(name)
            .find(|span| self.text()[span.end..].starts_with(':'))
    }

    /// `custom.config` as Tensile reads it or, where it cannot, as the assembler does.
    pub fn config_entry(&self) -> Option<&Entry> {
        if let Some(root) = &self.tensile.document.root
            && let Some(entry) = root.entry(CONFIG_KEY)
        {
            return Some(entry);
        }
        self.metadata_entry(CONFIG_KEY)
    }

    pub fn config(&self) -> Option<&Node> {
        let config = &self.config_entry()?.value;
        config.is_map().then_some(config)
    }

    /// A top-level key of the assembler's metadata.
    pub fn metadata_entry(&self, key: &str) -> Option<&Entry> {
        self.metadata
            .iter()
            .filter(|block| !block.is_skipped)
            .find_map(|block| block.document.root.as_ref()?.entry(key))
    }

    /// The items of `amdhsa.kernels`.
    pub fn declared_kernels(&self) -> &[Node] {
        self.metadata_entry("amdhsa.kernels")
            .and_then(|entry| entry.value.as_list())
            .unwrap_or_default()
    }

    /// Finds the name of a declared argument, in any of the generator's spellings.
    pub fn argument(&self, name: &str) -> Option<&Node> {
        let wanted = plain_name(name);
        let arguments = self.declared_kernels().first()?.get(".args")?.as_list()?;
        let mut names = arguments
            .iter()
            .filter_map(|argument| argument.get(".name"));
        names.find(|node| node.as_str().is_some_and(|own| plain_name(own) == wanted))
    }

    /// The YAML regions, for showing them apart from the assembly.
    pub fn config_regions(&self) -> Vec<Span> {
        match self.metadata.as_slice() {
            [] => self.tensile.blocks.iter().map(|block| block.body).collect(),
            blocks => blocks.iter().map(|block| block.body).collect(),
        }
    }
}

#[cfg(test)]
pub fn for_test(text: &str) -> Kernel {
    Kernel::new(Arc::new(Source::new("k.s", text)), false)
}

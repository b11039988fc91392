//! One kernel of a code object.

use std::sync::Arc;

use rmpv::Value;

use crate::codeobj::{CodeObject, Entry, KernelMetadata};
use crate::ide::MachineCode;
use crate::isa::Target;
use crate::text::Source;
use crate::yaml::data;

#[derive(Clone, Debug)]
pub struct BuiltKernel {
    pub object: Arc<CodeObject>,
    index: usize,
}

impl BuiltKernel {
    pub fn new(object: Arc<CodeObject>, index: usize) -> Self {
        Self { object, index }
    }

    pub fn entry(&self) -> &Entry {
        &self.object.entries[self.index]
    }

    pub fn name(&self) -> &str {
        &self.entry().name
    }

    pub fn target(&self) -> Option<&Target> {
        self.object.header.target.as_ref()
    }

    pub fn code(&self) -> &[u8] {
        self.object.code_of(self.entry())
    }

    pub fn metadata(&self) -> Option<&KernelMetadata> {
        self.object.metadata_of(self.entry())
    }

    pub fn config(&self) -> Option<Value> {
        self.metadata()?.config().map(data::with_booleans)
    }

    pub fn directives(&self) -> Vec<(&'static str, u32)> {
        let Some(target) = self.target() else {
            return Vec::new();
        };
        let version = self.object.header.code_object_version;
        self.entry().descriptor.directives(target, version)
    }

    /// Writes the kernel's metadata as a source file states it.
    pub fn metadata_block(&self) -> String {
        let Some(Value::Map(mut entries)) = self.metadata().map(KernelMetadata::document) else {
            return String::new();
        };
        if let Some(config) = self.config() {
            entries.retain(|(key, _)| key.as_str() != Some(crate::kernel::CONFIG_KEY));
            entries.insert(0, (crate::kernel::CONFIG_KEY.into(), config));
        }
        format!(
            ".amdgpu_metadata\n---\n{}...\n.end_amdgpu_metadata\n",
            data::write(&Value::Map(entries))
        )
    }

    pub fn to_json(&self) -> serde_json::Value {
        let descriptor: serde_json::Map<_, _> = self
            .directives()
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.into()))
            .collect();
        let metadata = self.metadata().map(KernelMetadata::own);
        serde_json::json!({
            "name": self.name(),
            "target": self.target(),
            "code_bytes": self.entry().size,
            "descriptor": descriptor,
            "arguments": self.metadata().map(|metadata| &metadata.arguments),
            // msgpack has keys that JSON does not.
            "metadata": serde_json::to_value(metadata).unwrap_or_default(),
            "config": serde_json::to_value(self.config()).unwrap_or_default(),
        })
    }
}

#[derive(Debug)]
pub struct Disassembly {
    pub code: MachineCode,
    /// The text that gives this very code, if it is at hand. The code then knows its lines.
    pub source: Option<Arc<Source>>,
}

impl Disassembly {
    pub fn line_of(&self, index: usize) -> Option<usize> {
        if index >= self.code.program().len() {
            return None;
        }
        let line = self.code.line_of(index);
        (line > 0).then_some(line)
    }

    /// The offset and the words of an instruction.
    pub fn encoding(&self, index: usize) -> String {
        let program = self.code.program();
        format!(
            "{:06x}  {:17}",
            program.offset(index),
            program.words(index).join(" ").replace("0x", "")
        )
    }
}

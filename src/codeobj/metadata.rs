//! The metadata note, from which the runtime learns of kernels and their arguments.

use std::sync::Arc;

use anyhow::ensure;
use rmpv::Value;

use super::msgpack::{read_msgpack, size_in_memory};
use crate::text::{Budget, byte_size};

/// What a note may say of one kernel, which is copied to be shown or checked. A real kernel has
/// about 40 KiB.
const MAX_KERNEL_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub kernels: Vec<KernelMetadata>,
}

#[derive(Clone, Debug)]
pub struct KernelMetadata {
    /// Its index in `amdhsa.kernels`.
    pub index: usize,
    pub name: String,
    pub symbol: String,
    pub arguments: Vec<Argument>,
    pub kernarg_bytes: u64,
    pub lds_bytes: u64,
    pub max_threads: u64,
    /// The whole note that it stands in, which its kernels share.
    note: Arc<Value>,
}

impl KernelMetadata {
    /// The kernel's own item of `amdhsa.kernels`.
    pub fn own(&self) -> &Value {
        &self.note["amdhsa.kernels"][self.index]
    }

    pub fn config(&self) -> Option<&Value> {
        let config = &self.note["custom.config"];
        config.is_map().then_some(config)
    }

    /// The note without the other kernels.
    pub fn document(&self) -> Value {
        let mut entries = Vec::new();
        for (key, value) in self.note.as_map().into_iter().flatten() {
            let value = match key.as_str() {
                Some("amdhsa.kernels") => Value::Array(vec![self.own().clone()]),
                _ => value.clone(),
            };
            entries.push((key.clone(), value));
        }
        Value::Map(entries)
    }
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Argument {
    #[serde(skip)]
    pub index: usize,
    pub name: Option<String>,
    pub offset: u64,
    pub size: u64,
    pub kind: String,
}

impl Argument {
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.size)
    }

    /// The runtime fills a hidden argument, and not the caller.
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }

    pub fn label(&self) -> String {
        self.name
            .clone()
            .unwrap_or_else(|| format!("argument {}", self.index + 1))
    }
}

fn items<'a>(map: &'a Value, key: &str) -> &'a [Value] {
    map[key].as_array().map_or(&[], Vec::as_slice)
}

fn text(map: &Value, key: &str) -> Option<String> {
    map[key].as_str().map(str::to_owned)
}

fn number(map: &Value, key: &str) -> u64 {
    map[key].as_u64().unwrap_or(0)
}

fn arguments_of(kernel: &Value) -> Vec<Argument> {
    let argument = |(index, map): (usize, &Value)| Argument {
        index,
        name: text(map, ".name"),
        offset: number(map, ".offset"),
        size: number(map, ".size"),
        kind: text(map, ".value_kind").unwrap_or_default(),
    };
    items(kernel, ".args")
        .iter()
        .enumerate()
        .map(argument)
        .collect()
}

impl Metadata {
    /// Adds what one note says.
    pub fn add(&mut self, note: &[u8], budget: &mut Budget) -> anyhow::Result<()> {
        let root = Arc::new(read_msgpack(note, budget)?);
        let kernels = items(&root, "amdhsa.kernels");
        let shared_bytes =
            size_in_memory(&root) - kernels.iter().map(size_in_memory).sum::<usize>();
        budget.take_block::<KernelMetadata>(kernels.len())?;
        self.kernels.reserve(kernels.len());
        for (index, map) in kernels.iter().enumerate() {
            ensure!(
                shared_bytes + size_in_memory(map) <= MAX_KERNEL_BYTES,
                "what it says of one kernel passes the limit of {} of memory",
                byte_size(MAX_KERNEL_BYTES as u64)
            );
            budget.take_block::<Argument>(items(map, ".args").len())?;
            self.kernels.push(KernelMetadata {
                index,
                name: text(map, ".name").unwrap_or_default(),
                symbol: text(map, ".symbol").unwrap_or_default(),
                arguments: arguments_of(map),
                kernarg_bytes: number(map, ".kernarg_segment_size"),
                lds_bytes: number(map, ".group_segment_fixed_size"),
                max_threads: number(map, ".max_flat_workgroup_size"),
                note: root.clone(),
            });
        }
        Ok(())
    }
}

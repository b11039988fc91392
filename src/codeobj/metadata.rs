//! The metadata note, from which the runtime learns of kernels and their arguments.

use std::sync::Arc;

use rmpv::Value;

/// Each level of the data takes two.
const MAX_DEPTH: usize = 256;
/// A byte of msgpack can take forty in memory. Tensile's largest master library has 45 MiB.
const MAX_BYTES: usize = 96 << 20;

pub fn read_msgpack(mut bytes: &[u8]) -> anyhow::Result<Value> {
    anyhow::ensure!(bytes.len() <= MAX_BYTES, "it passes the limit of {}", crate::text::byte_size(MAX_BYTES as u64));
    Ok(rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH)?)
}

#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub kernels: Vec<KernelMetadata>,
}

#[derive(Clone, Debug)]
pub struct KernelMetadata {
    /// Its place in `amdhsa.kernels`.
    pub index: usize,
    pub name: String,
    pub symbol: String,
    pub arguments: Vec<Argument>,
    pub kernarg_bytes: u64,
    pub lds_bytes: u64,

    pub max_threads: u64,
    /// All of the note that it stands in.
    note: Arc<Value>,
}

impl KernelMetadata {
    pub fn own(&self) -> &Value {
        &self.note["amdhsa.kernels"][self.index]
    }

    pub fn config(&self) -> Option<&Value> {
        Some(&self.note["custom.config"]).filter(|config| config.is_map())
    }

    /// The note without the other kernels.
    pub fn document(&self) -> Value {
        let narrowed = |(key, value): &(Value, Value)| match key.as_str() {
            Some("amdhsa.kernels") => (key.clone(), vec![self.own().clone()].into()),
            _ => (key.clone(), value.clone()),
        };
        Value::Map(self.note.as_map().into_iter().flatten().map(narrowed).collect())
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

    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("argument {}", self.index + 1))
    }
}

fn items<'a>(map: &'a Value, key: &str) -> impl Iterator<Item = (usize, &'a Value)> {
    map[key].as_array().into_iter().flatten().enumerate()
}

impl Metadata {
    /// Adds what one note says.
    pub fn add(&mut self, note: &[u8]) -> anyhow::Result<()> {
        let root = Arc::new(read_msgpack(note)?);
        let text = |map: &Value, key: &str| map[key].as_str().map(str::to_owned);
        let number = |map: &Value, key: &str| map[key].as_u64().unwrap_or(0);
        let argument = |(index, map): (usize, &Value)| Argument {
            index,
            name: text(map, ".name"),
            offset: number(map, ".offset"),
            size: number(map, ".size"),
            kind: text(map, ".value_kind").unwrap_or_default(),
        };
        self.kernels.extend(items(&root, "amdhsa.kernels").map(|(index, map)| KernelMetadata {
            index,
            name: text(map, ".name").unwrap_or_default(),
            symbol: text(map, ".symbol").unwrap_or_default(),
            arguments: items(map, ".args").map(argument).collect(),
            kernarg_bytes: number(map, ".kernarg_segment_size"),
            lds_bytes: number(map, ".group_segment_fixed_size"),

            max_threads: number(map, ".max_flat_workgroup_size"),
            note: root.clone(),
        }));
        Ok(())
    }
}

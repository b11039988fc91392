//! The metadata note, from which the runtime learns of kernels and their arguments.

use rmpv::Value;

const MAX_DEPTH: usize = 128;

#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub version: Vec<u64>,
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
}

#[derive(Clone, Debug)]
pub struct Argument {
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
    pub fn add(&mut self, mut note: &[u8]) -> Result<(), rmpv::decode::Error> {
        let root = rmpv::decode::read_value_with_max_depth(&mut note, MAX_DEPTH)?;
        let text = |map: &Value, key: &str| map[key].as_str().map(str::to_owned);
        let number = |map: &Value, key: &str| map[key].as_u64().unwrap_or(0);
        let argument = |(index, map): (usize, &Value)| Argument {
            index,
            name: text(map, ".name"),
            offset: number(map, ".offset"),
            size: number(map, ".size"),
            kind: text(map, ".value_kind").unwrap_or_default(),
        };
        self.version = items(&root, "amdhsa.version").filter_map(|(_, part)| part.as_u64()).collect();
        self.kernels.extend(items(&root, "amdhsa.kernels").map(|(index, map)| KernelMetadata {
            index,
            name: text(map, ".name").unwrap_or_default(),
            symbol: text(map, ".symbol").unwrap_or_default(),
            arguments: items(map, ".args").map(argument).collect(),
            kernarg_bytes: number(map, ".kernarg_segment_size"),
            lds_bytes: number(map, ".group_segment_fixed_size"),

            max_threads: number(map, ".max_flat_workgroup_size"),
        }));
        Ok(())
    }
}

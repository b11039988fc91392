//! The parameter table: ours, or one that `params import` made. docs/dialects.md describes the
//! format.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use super::{Allowed, Shape};
use crate::yaml::{Node, Value};

const FORMAT: u64 = 1;
const CURRENT_JSON: &str = include_str!("data/tensilelite.json");
const NEXT_JSON: &str = include_str!("data/tensilelite-next.json");
pub const BUILT_IN_DIALECTS: [&str; 3] = ["tensilelite", "tensilelite-next", "plain"];

pub type Parameters = BTreeMap<String, Parameter>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parameter {
    /// This is `None` when any value is allowed.
    pub allowed: Option<Allowed>,
    /// The values that make sense, where Tensile does not check a custom kernel.
    pub advised: Option<Allowed>,
    /// These are Python's type names, or `datatype` or `datatypes`. An empty list allows any type.
    pub types: Vec<String>,
    pub default: Option<serde_json::Value>,
    /// The key whose value is the default.
    pub default_from: Option<String>,
    pub required: bool,
    pub summary: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataType {
    pub char: String,
    pub name: String,
    pub bits: u32,
}

/// Dense and sparse shapes. The maps' keys join the chars of the A and B types.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MatrixShapes {
    pub mfma: BTreeMap<String, Vec<Shape>>,
    pub smfma: BTreeMap<String, Vec<Shape>>,
    pub wmma: Vec<Shape>,
    pub swmmac: Vec<Shape>,
}

/// The words of a `CustomKernel` block. Types and semantics are those seen so far, not all there
/// are.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    pub argument_types: Vec<String>,
    pub semantics: Vec<String>,
    pub grids: Vec<String>,
    pub workspace_types: Vec<String>,
    /// Names in `.args` from which the block can be inferred, with their semantics.
    pub argument_names: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    format: u64,
    pub source: String,
    /// Whether this Tensile tells `1` from `true` and `1.0`. The same versions changed the matrix
    /// keys.
    pub exact_types: bool,
    pub unchecked_keys: Vec<String>,
    pub parameters: Parameters,
    pub support_params: Parameters,
    pub problem_type: Parameters,
    /// The types are in the order of their indices.
    pub data_types: Vec<DataType>,
    /// Each is the chars of four types: `A B dest compute`.
    pub gemm_types: Vec<String>,
    pub matrix: MatrixShapes,
    pub targets: Vec<String>,
    /// This is set if the loader knows the `CustomKernel` block. Such a loader reads one YAML block
    /// and drops unknown keys.
    pub launch: Option<Launch>,
}

/// How `tensilelite-next` differs. A null parameter is gone.
#[derive(Deserialize)]
struct Changes {
    source: String,
    parameters: BTreeMap<String, Option<Parameter>>,
    support_params: Parameters,
    launch: Launch,
}

static CURRENT: LazyLock<Arc<Table>> = LazyLock::new(|| {
    Arc::new(Table::from_json(CURRENT_JSON).expect("the built-in table is valid"))
});

static NEXT: LazyLock<Arc<Table>> = LazyLock::new(|| {
    let changes: Changes = serde_json::from_str(NEXT_JSON).expect("the built-in changes are valid");
    let mut table = Table {
        source: changes.source,
        launch: Some(changes.launch),
        ..Table::clone(&CURRENT)
    };
    for (name, parameter) in changes.parameters {
        match parameter {
            Some(parameter) => table.parameters.insert(name, parameter),
            None => table.parameters.remove(&name),
        };
    }
    table.support_params.extend(changes.support_params);
    Arc::new(table)
});

impl Table {
    /// The built-in table with the launch words of the next, for an import to borrow from.
    pub fn lendable_json() -> serde_json::Result<String> {
        let mut table: serde_json::Value = serde_json::from_str(CURRENT_JSON)?;
        table["launch"] = serde_json::from_str::<serde_json::Value>(NEXT_JSON)?["launch"].take();
        Ok(table.to_string())
    }

    pub fn from_json(text: &str) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        // The number is read first, so that a later format is not refused for its new fields.
        let Versioned { format } = serde_json::from_str(text)?;
        anyhow::ensure!(
            format == FORMAT,
            "it has format {format}, and this wavebench reads {FORMAT}"
        );
        Ok(serde_json::from_str(text)?)
    }

    /// A type is spelled as its index, or as its char or name in any letter case.
    pub fn data_type(&self, spelling: &Node) -> Option<&DataType> {
        match &spelling.value {
            Value::Int(index) => self.data_types.get(usize::try_from(*index).ok()?),
            Value::Str(text) => self.data_type_named(text),
            _ => None,
        }
    }

    pub fn data_type_named(&self, text: &str) -> Option<&DataType> {
        self.data_types.iter().find(|known| {
            known.char.eq_ignore_ascii_case(text) || known.name.eq_ignore_ascii_case(text)
        })
    }
}

/// Which Tensile a kernel is written for.
#[derive(Clone, Debug)]
pub struct Dialect {
    /// Plain assembly has no table.
    pub table: Option<Arc<Table>>,
    /// This text differs whenever the table does.
    pub identity: String,
}

impl Dialect {
    pub fn built_in(name: &str) -> Option<Self> {
        let table = match name {
            "tensilelite" => Some(CURRENT.clone()),
            "tensilelite-next" => Some(NEXT.clone()),
            "plain" => None,
            _ => return None,
        };
        Some(Self {
            table,
            identity: name.to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_have_as_many_names_as_tensile() {
        assert_eq!(CURRENT.parameters.len(), 183);
        // Source, Version and Features are read outside Tensile's own table.
        assert_eq!(NEXT.parameters.len(), 198 + 3);
    }

    #[test]
    fn a_later_format_is_refused_by_its_number() {
        assert!(
            Table::from_json(r#"{"format": 2, "new": 1}"#)
                .unwrap_err()
                .to_string()
                .contains("format 2")
        );
    }
}

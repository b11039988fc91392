//! The GEMM that a config's `ProblemType` describes.

use super::table::DataType;
use super::{PROBLEM_TYPE, Table};
use crate::yaml::Node;

/// Defaults are followed only so far, because an imported table could chain them in a ring.
const MAX_DEFAULT_CHAIN: usize = 8;

/// A config's `ProblemType`, read with the table's defaults.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub node: &'a Node,
    table: &'a Table,
}

impl<'a> Problem<'a> {
    pub fn new(node: &'a Node, table: &'a Table) -> Self {
        Self { node, table }
    }

    pub fn of(config: &'a Node, table: &'a Table) -> Option<Self> {
        let node = config.get(PROBLEM_TYPE)?;
        node.is_map().then_some(Self { node, table })
    }

    /// Gives the value of an integer or boolean key, or 0 if it has none.
    pub fn number(&self, key: &str) -> i64 {
        match self.node.get(key).and_then(Node::as_number) {
            Some(number) => number as i64,
            None => self.default_number(key).unwrap_or(0),
        }
    }

    fn default_number(&self, key: &str) -> Option<i64> {
        let default = self.table.problem_type.get(key)?.default.as_ref()?;
        default.as_i64().or(default.as_bool().map(i64::from))
    }

    pub fn is_on(&self, key: &str) -> bool {
        match self.node.get(key) {
            Some(node) => node.is_truthy(),
            None => self.number(key) != 0,
        }
    }

    /// Returns `None` if the type, or the one that it defaults to, is missing or misspelled.
    pub fn data_type(&self, key: &str) -> Option<&'a DataType> {
        let mut key = key;
        for _ in 0..MAX_DEFAULT_CHAIN {
            if let Some(spelling) = self.node.get(key) {
                return self.table.data_type(spelling);
            }
            let Some(parameter) = self.table.problem_type.get(key) else {
                key = "DataType";
                continue;
            };
            match &parameter.default_from {
                Some(other_key) => key = other_key,
                None => {
                    return self
                        .table
                        .data_type_named(parameter.default.as_ref()?.as_str()?);
                }
            }
        }
        None
    }

    /// The chars of the types in which A and B are multiplied.
    pub fn operand_chars(&self) -> Option<[&'a str; 2]> {
        let [a, _] = split_mixed(&self.data_type("MacDataTypeA")?.char);
        let [_, b] = split_mixed(&self.data_type("MacDataTypeB")?.char);
        Some([a, b])
    }

    /// High-precision accumulation widens a compute type that is only the input's.
    pub fn compute_char(&self) -> Option<&'a str> {
        let compute = self.data_type("ComputeDataType")?.char.as_str();
        let widened =
            self.is_on("HighPrecisionAccumulate") && compute == self.data_type("DataType")?.char;
        Some(match compute {
            "H" | "B" if widened => "S",
            "I8" if widened => "I",
            _ => compute,
        })
    }

    /// Gives the four types as the table lists them: `A B dest compute`.
    pub fn gemm_type(&self) -> Option<String> {
        let [a, b] = self.operand_chars()?;
        Some(format!(
            "{a} {b} {} {}",
            self.data_type("DestDataType")?.char,
            self.compute_char()?
        ))
    }

    /// Whether f32 products are lowered to xf32.
    pub fn uses_xf32(&self) -> bool {
        let is_f32 = |key: &str| self.data_type(key).is_none_or(|found| found.char == "S");
        self.node.get("F32XdlMathOp").is_some() && is_f32("DataType") && !is_f32("F32XdlMathOp")
    }
}

/// Gives the types of A and of B. A mixed type such as `F8B8` is F8 for A and B8 for B.
fn split_mixed(char: &str) -> [&str; 2] {
    match char {
        "F8B8" => ["F8", "B8"],
        "B8F8" => ["B8", "F8"],
        "F8B8N" => ["F8N", "B8N"],
        "B8F8N" => ["B8N", "F8N"],
        _ => [char, char],
    }
}

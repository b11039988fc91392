use super::table::DataType;
use super::{PROBLEM_TYPE, Table};
use crate::yaml::Node;

/// A config's `ProblemType`, read with the table's defaults.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub node: &'a Node,
    table: &'a Table,
}

impl<'a> Problem<'a> {
    pub fn of(config: &'a Node, table: &'a Table) -> Option<Self> {
        config
            .get(PROBLEM_TYPE)
            .filter(|node| node.is_map())
            .map(|node| Self { node, table })
    }

    /// The value of an integer or boolean key; 0 if it has none.
    pub fn number(&self, key: &str) -> i64 {
        let default = || {
            let default = self.table.problem_type.get(key)?.default.as_ref()?;
            default.as_i64().or(default.as_bool().map(i64::from))
        };
        self.node
            .get(key)
            .and_then(Node::as_number)
            .map(|number| number as i64)
            .or_else(default)
            .unwrap_or(0)
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.node
            .get(key)
            .map_or_else(|| self.number(key) != 0, Node::is_truthy)
    }

    /// Absent if the type, or the one that it defaults to, is missing or misspelled.
    pub fn data_type(&self, key: &str) -> Option<&'a DataType> {
        let mut key = key;
        // Bounded, because an imported table could chain defaults in a ring.
        for _ in 0..8 {
            if let Some(spelling) = self.node.get(key) {
                return self.table.data_type(spelling);
            }
            let parameter = self.table.problem_type.get(key);
            match parameter.map(|p| (p.default_from.as_deref(), p.default.as_ref())) {
                Some((None, default)) => return self.table.data_type_named(default?.as_str()?),
                Some((Some(from), _)) => key = from,
                None => key = "DataType",
            }
        }
        None
    }

    /// The chars of the types in which A and B are multiplied. `F8B8` is F8 for A and B8 for B.
    pub fn operand_chars(&self) -> Option<[&'a str; 2]> {
        let half = |key: &str, index: usize| {
            let char = self.data_type(key)?.char.as_str();
            Some(match char {
                "F8B8" => ["F8", "B8"][index],
                "B8F8" => ["B8", "F8"][index],
                "F8B8N" => ["F8N", "B8N"][index],
                "B8F8N" => ["B8N", "F8N"][index],
                _ => char,
            })
        };
        Some([half("MacDataTypeA", 0)?, half("MacDataTypeB", 1)?])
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

    /// `A B dest compute`, as the table lists them.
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

//! Describes parameters in words.

use super::table::DataType;
use super::{Allowed, PROBLEM_TYPE, Parameter, Parameters, SUPPORT_PARAMS, Table};
use crate::text::join_or;
use crate::yaml::flow_text;

impl Parameter {
    pub fn default_text(&self) -> String {
        if self.required {
            "required".into()
        } else if let Some(value) = &self.default {
            flow_text(value)
        } else if let Some(key) = &self.default_from {
            format!("as {key}")
        } else {
            "-".into()
        }
    }

    pub fn values(&self) -> Option<&Allowed> {
        self.allowed.as_ref().or(self.advised.as_ref())
    }

    pub fn is_data_type(&self) -> bool {
        self.types.iter().any(|name| name.starts_with("datatype"))
    }
}

impl Table {
    /// Gives each section with the key that it stands under. The key of the top level is empty.
    pub fn sections(&self) -> [(&'static str, &Parameters); 3] {
        [
            ("", &self.parameters),
            (SUPPORT_PARAMS, &self.support_params),
            (PROBLEM_TYPE, &self.problem_type),
        ]
    }

    pub fn values_text(&self, parameter: &Parameter) -> String {
        if let Some(allowed) = parameter.values() {
            return join_or(allowed.parts());
        }
        if parameter.is_data_type() {
            let describe =
                |DataType { char, name, bits }: &DataType| format!("{char} ({name}, {bits} bits)");
            return join_or(self.data_types.iter().map(describe));
        }
        format!("any {}", join_or(&parameter.types))
            .trim_end()
            .to_owned()
    }

    /// Gives a parameter's meaning, values, type and default, each after a label.
    pub fn facts_of(&self, parameter: &Parameter) -> Vec<(&'static str, String)> {
        let is_advice = parameter.allowed.is_none() && parameter.advised.is_some();
        let remark = if is_advice {
            " (Tensile does not check this for custom kernels)"
        } else {
            ""
        };
        let facts = [
            ("", parameter.summary.clone()),
            ("values   ", self.values_text(parameter) + remark),
            ("type     ", join_or(&parameter.types)),
            ("default  ", parameter.default_text()),
        ];
        facts
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .collect()
    }
}

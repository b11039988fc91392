//! Parameters in words.

use super::{Allowed, PROBLEM_TYPE, Parameter, Parameters, SUPPORT_PARAMS, Table};
use crate::text::join_or;
use crate::yaml::flow_text;

impl Parameter {
    pub fn default_text(&self) -> String {
        match (&self.default, &self.default_from) {
            _ if self.required => "required".into(),
            (Some(value), _) => flow_text(value),
            (_, Some(key)) => format!("as {key}"),
            _ => "-".into(),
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
    /// Each with the key that it stands under. The top level has none.
    pub fn sections(&self) -> [(&'static str, &Parameters); 3] {
        [
            ("", &self.parameters),
            (SUPPORT_PARAMS, &self.support_params),
            (PROBLEM_TYPE, &self.problem_type),
        ]
    }

    pub fn values_text(&self, parameter: &Parameter) -> String {
        match parameter.values().map(Allowed::parts) {
            Some(parts) => join_or(parts),
            None if parameter.is_data_type() => join_or(
                self.data_types
                    .iter()
                    .map(|t| format!("{} ({}, {} bits)", t.char, t.name, t.bits)),
            ),
            None => format!("any {}", join_or(&parameter.types))
                .trim_end()
                .to_owned(),
        }
    }

    /// Its meaning, values, type and default, each after a label.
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

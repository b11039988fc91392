//! The config that Tensile works with: the file's keys, then defaults and derived values.

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    MATRIX_INSTRUCTION, MatrixInstruction, PROBLEM_TYPE, Parameters, Problem, SUPPORT_PARAMS, Table,
};
use crate::isa::Target;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    File,
    Derived,
    Default,
}

#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    /// A name looks like `DepthU` or `ProblemType.DataType`.
    pub name: String,
    pub value: Value,
    pub origin: Origin,
}

#[derive(Default)]
struct Settings(Vec<Setting>);

impl Settings {
    /// The first value given for a name stays.
    fn offer(&mut self, section: &str, key: &str, value: Value, origin: Origin) {
        let name = if section.is_empty() {
            key.to_owned()
        } else {
            format!("{section}.{key}")
        };
        if self.0.iter().all(|setting| setting.name != name) {
            self.0.push(Setting {
                name,
                value,
                origin,
            });
        }
    }

    fn offer_section(&mut self, section: &str, written: Option<&Node>, defaults: &Parameters) {
        for entry in written.map(Node::entries).unwrap_or_default() {
            let key = entry.name();
            let is_section =
                section.is_empty() && matches!(key.as_str(), SUPPORT_PARAMS | PROBLEM_TYPE);
            if !is_section {
                self.offer(section, &key, entry.value.to_json(), Origin::File);
            }
        }
        for (key, parameter) in defaults {
            if !parameter.required
                && let Some(default) = &parameter.default
            {
                self.offer(section, key, default.clone(), Origin::Default);
            }
        }
    }
}

pub fn effective_config(
    name: &str,
    config: &Node,
    table: &Table,
    target: Option<&Target>,
    wave_size: Option<u32>,
) -> Vec<Setting> {
    let mut settings = Settings::default();
    settings.offer("", "KernelLanguage", json!("Assembly"), Origin::Derived);
    settings.offer("", "CustomKernelName", json!(name), Origin::Derived);
    if let Some(instruction) = MatrixInstruction::of(config) {
        let mut derived = instruction.derived_keys(config, table, target, wave_size);
        derived.push((MATRIX_INSTRUCTION, json!(instruction.shape)));
        if let Some(tile) = instruction.macro_tile() {
            derived.push(("MacroTile", json!(tile)));
        }
        for (key, value) in derived {
            // Only the long form is expanded over what the file says.
            if config.get(key).is_none() || instruction.long_form.is_some() {
                settings.offer("", key, value, Origin::Derived);
            }
        }
    }
    settings.offer_section("", Some(config), &table.parameters);
    settings.offer_section(
        SUPPORT_PARAMS,
        config.get(SUPPORT_PARAMS),
        &table.support_params,
    );
    if let Some(problem) = Problem::of(config, table) {
        settings.offer_section(PROBLEM_TYPE, Some(problem.node), &table.problem_type);
        for (key, parameter) in &table.problem_type {
            if parameter.default_from.is_some()
                && let Some(data_type) = problem.data_type(key)
            {
                settings.offer(PROBLEM_TYPE, key, json!(data_type.char), Origin::Default);
            }
        }
    }
    let Settings(mut list) = settings;
    // The keys of the top level come before those of the sections.
    list.sort_by_cached_key(|setting| (setting.name.contains('.'), setting.name.clone()));
    list
}

//! The flags with which `emulate` and `test` print registers.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{print, tell};
use crate::debug::{Print, PrintRequest, Printed};
use crate::driver::LaunchChoice;
use crate::report::without_log_commands;
use crate::text::{number_runs, printable};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Printing {
    /// Print registers each time that a line has run, as in 120:s4,v[0:1]/f32; may be repeated
    #[arg(long = "print", value_name = "LINE:REGISTERS")]
    prints: Vec<Print>,
    /// Print only where this holds, as in 'wave == 0 && lane < 4'
    #[arg(long, value_name = "CONDITION", requires = "prints")]
    print_if: Option<String>,
}

impl Printing {
    pub fn is_wanted(&self) -> bool {
        !self.prints.is_empty()
    }

    pub async fn run(
        &self,
        workspace: &Workspace,
        file: &Path,
        kernel: Option<&str>,
        choice: LaunchChoice,
    ) -> Result<Vec<Printed>> {
        if !self.is_wanted() {
            return Ok(Vec::new());
        }
        let request = PrintRequest {
            prints: self.prints.clone(),
            condition: self.print_if.clone(),
        };
        let printing = async {
            workspace
                .driver
                .runnable(file, kernel)
                .await?
                .print(choice, request)
                .await
        };
        let prints = printing
            .await
            .with_context(|| format!("cannot print from {}", file.display()))?;
        if prints.is_cut_short {
            let count = prints.printed.len();
            tell(&format!(
                "note: only the first {count} registers are printed; --print-if chooses among them"
            ));
        }
        Ok(prints.printed)
    }

    /// Adds the field `printed` to a command's JSON, if anything was to be printed.
    pub fn add_json(&self, fields: &mut Value, printed: &[Printed]) {
        if self.is_wanted() {
            fields["printed"] = printed.iter().map(to_json).collect();
        }
    }
}

/// Hex, NaN and packed elements stay text.
fn number_or_text(text: &str, is_hex: bool) -> Value {
    match text.parse() {
        Ok(number) if !is_hex => Value::Number(number),
        _ => text.into(),
    }
}

fn to_json(one: &Printed) -> Value {
    let mut fields = json!({
        "at": number_or_text(&one.place, false),
        "work_group": one.group,
        "wave": one.wave,
        "count": one.count,
        "name": one.name,
        "values": Vec::from_iter(one.values.iter().map(|text| number_or_text(text, one.is_hex))),
    });
    if let Some(lanes) = &one.lanes {
        fields["lanes"] = json!(lanes);
    }
    fields
}

pub fn print_as_text(printed: &[Printed]) -> Result<()> {
    let mut text = String::new();
    for one in printed {
        let [x, y, z] = one.group;
        text += &format!(
            "{}: group {x},{y},{z} wave {} count {}: {}",
            one.place,
            one.wave,
            one.count,
            printable(&one.name)
        );
        if let Some(lanes) = &one.lanes {
            text += &format!(" in lanes {}", number_runs(lanes));
        }
        text += &format!(" = {}\n", one.values.join(" "));
    }
    print(&without_log_commands(&text))
}

//! Reads what the client prints, and the CSV files that it writes. Columns are found by their
//! names.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// The size is spelled like `256,256,1,256`.
    pub size: String,
    pub solution: String,
    pub time_us: Option<f64>,
    pub gflops: Option<f64>,
    /// The client's verdict. A CSV file gives none, since it does not tell PASSED from NO_CHECK.
    pub validation: Option<String>,
}

impl Measurement {
    /// A kernel that the client refused to run has failed too.
    pub fn has_failed(&self) -> bool {
        !matches!(
            self.validation.as_deref(),
            None | Some("PASSED" | "NO_CHECK")
        )
    }
}

/// The columns that follow `TotalFlops` in a CSV file, and are no solution's.
const EXTRA_COLUMNS: [&str; 6] = [
    "TilesPerCu",
    "TotalGranularity",
    "WinnerGFlops",
    "WinnerTimeUS",
    "WinnerIdx",
    "WinnerName",
];

fn positive(text: &str) -> Option<f64> {
    let number: f64 = text.parse().ok()?;
    (number.is_finite() && number > 0.0).then_some(number)
}

/// Takes a log or a file line by line, and passes over whatever is no result.
#[derive(Default)]
pub struct Reader {
    header: Vec<String>,
    pub measurements: Vec<Measurement>,
}

impl Reader {
    pub fn read(&mut self, line: &str) {
        let plain = anstream::adapter::strip_str(line).to_string();
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .trim(csv::Trim::All)
            .from_reader(plain.as_bytes());
        let Some(Ok(fields)) = reader.records().next() else {
            return;
        };
        let has = |name: &str| fields.iter().any(|field| field == name);
        if (has("problem-sizes") && has("validation")) || has("TotalFlops") {
            self.header = fields.iter().map(str::to_owned).collect();
            return;
        }
        if fields.len() != self.header.len() {
            return;
        }
        let row = Row {
            header: &self.header,
            fields: &fields,
        };
        if let Some(measurement) = row.as_log_line() {
            self.measurements.push(measurement);
        } else {
            self.measurements.extend(row.as_csv_line());
        }
    }
}

/// A line that has as many fields as the last header.
struct Row<'a> {
    header: &'a [String],
    fields: &'a csv::StringRecord,
}

impl Row<'_> {
    /// Each column's name with its value.
    fn columns(&self) -> impl Iterator<Item = (&str, &str)> {
        self.header.iter().map(String::as_str).zip(self.fields)
    }

    fn field(&self, name: &str) -> Option<&str> {
        let index = self.header.iter().position(|column| column == name)?;
        self.fields.get(index)
    }

    /// The client's log has a line for each size and solution.
    fn as_log_line(&self) -> Option<Measurement> {
        Some(Measurement {
            size: self.field("problem-sizes")?.replace(['(', ')', ' '], ""),
            solution: self.field("solution").unwrap_or_default().to_owned(),
            time_us: self.field("time-us").and_then(positive),
            gflops: self.field("gflops").and_then(positive),
            validation: Some(self.field("validation")?.to_owned()),
        })
    }

    /// A CSV file has a line for each size, with a column of GFLOPS for each solution.
    fn as_csv_line(&self) -> Vec<Measurement> {
        let Some(flops) = self.field("TotalFlops").and_then(positive) else {
            return Vec::new();
        };
        let sides: Vec<&str> = self
            .columns()
            .filter(|(name, _)| name.len() == "SizeI".len() && name.starts_with("Size"))
            .map(|(_, side)| side)
            .collect();
        let after_flops = self
            .columns()
            .skip_while(|(name, _)| *name != "TotalFlops")
            .skip(1);
        let mut measurements = Vec::new();
        for (name, speed) in after_flops {
            if EXTRA_COLUMNS.contains(&name) {
                continue;
            }
            let gflops = positive(speed);
            measurements.push(Measurement {
                size: sides.join(","),
                solution: name.to_owned(),
                time_us: gflops.map(|gflops| flops / gflops / 1e3),
                gflops,
                validation: gflops.is_none().then(|| "FAILED".to_owned()),
            });
        }
        measurements
    }
}

//! Reads what the client prints, and the CSV files that it writes. Columns are found by their names.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// Such as `256,256,1,256`.
    pub size: String,
    pub solution: String,
    pub time_us: Option<f64>,
    pub gflops: Option<f64>,
    /// The client's word. Absent for a CSV file, which does not tell PASSED from NO_CHECK.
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

const EXTRA_COLUMNS: [&str; 6] = [
    "TilesPerCu",
    "TotalGranularity",
    "WinnerGFlops",
    "WinnerTimeUS",
    "WinnerIdx",
    "WinnerName",
];

fn positive(text: Option<&str>) -> Option<f64> {
    text?
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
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
        let columns = || self.header.iter().map(String::as_str).zip(&fields);
        let field = |name: &str| {
            columns()
                .find(|(known, _)| *known == name)
                .map(|(_, value)| value)
        };
        let found: Vec<Measurement> = match (
            field("problem-sizes"),
            field("validation"),
            positive(field("TotalFlops")),
        ) {
            _ if fields.len() != self.header.len() => Vec::new(),
            (Some(size), Some(validation), _) => vec![Measurement {
                size: size.replace(['(', ')', ' '], ""),
                solution: field("solution").unwrap_or_default().to_owned(),
                time_us: positive(field("time-us")),
                gflops: positive(field("gflops")),
                validation: Some(validation.to_owned()),
            }],
            (_, _, Some(flops)) => {
                let size: Vec<&str> = columns()
                    .filter(|(name, _)| name.len() == "SizeI".len() && name.starts_with("Size"))
                    .map(|(_, side)| side)
                    .collect();
                let solutions = columns()
                    .skip_while(|(name, _)| *name != "TotalFlops")
                    .skip(1)
                    .filter(|(name, _)| !EXTRA_COLUMNS.contains(name));
                let measurement = |(name, speed): (&str, &str)| {
                    let gflops = positive(Some(speed));
                    let (time_us, validation) = (
                        gflops.map(|gflops| flops / gflops / 1e3),
                        gflops.is_none().then(|| "FAILED".to_owned()),
                    );
                    Measurement {
                        size: size.join(","),
                        solution: name.to_owned(),
                        time_us,
                        gflops,
                        validation,
                    }
                };
                solutions.map(measurement).collect()
            }
            _ => Vec::new(),
        };
        self.measurements.extend(found);
    }
}

//! `cargo bench --bench rescheduling -- FOLDER` holds `diff` and `rewait` against the emulator.
//!
//! It makes random moves in the main loops of the folder's kernels, and counts how the verdict on
//! the dataflow goes with the result of `test`. Then it recomputes the waits of every kernel.

mod support;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::{kernels_in, name_of, scratch_folder, wavebench};

const MOVES: usize = 600;
/// Half of the moves go further than the square root of this.
const LONGEST_MOVE: f64 = 64.0;

struct Bench {
    home: PathBuf,
}

/// What is known of one text.
struct Results {
    status: String,
    races: usize,
    /// These are the warnings and errors about missing wait states.
    hazards: usize,
    cycles: Option<u64>,
    main_loop: Option<(usize, usize)>,
}

impl Bench {
    /// The exit status does not matter, since findings are expected.
    fn json(&self, command: &str, paths: &[&Path], flags: &[&str]) -> Value {
        let mut wavebench = wavebench(&self.home);
        wavebench.arg(command).args(paths).args(flags);
        let output = wavebench
            .args(["--format", "json"])
            .output()
            .expect("it runs");
        serde_json::from_slice(&output.stdout).unwrap_or_default()
    }

    fn path(&self, folder: &str, kernel: &Path) -> PathBuf {
        let folder = self.home.join(folder);
        std::fs::create_dir_all(&folder).expect("a scratch folder");
        folder.join(kernel.file_name().expect("a file"))
    }

    /// Returns the file that the transform wrote, unless it refused.
    fn transform(&self, command: &str, kernel: &Path) -> Option<PathBuf> {
        let output = self.path(command, kernel);
        self.json(command, &[kernel], &["-o", output.to_str()?]);
        output.exists().then_some(output)
    }

    fn status(&self, kernel: &Path) -> String {
        let tested = self.json("test", &[kernel], &[]);
        tested["kernels"][0]["status"]
            .as_str()
            .unwrap_or("fail")
            .to_owned()
    }

    fn results(&self, kernel: &Path) -> Results {
        let checked = self.json("check", &[kernel], &[]);
        let findings = checked["diagnostics"].as_array().into_iter().flatten();
        let is_race = |found: &&Value| {
            found["rule"] == "missing-wait" || found["rule"] == "pending-at-barrier"
        };
        let is_hazard =
            |found: &&Value| found["rule"] == "wait-states" && found["severity"] != "note";
        let analyzed = self.json("analyze", &[kernel], &[]);
        let mut loops = analyzed["kernels"][0]["loops"]
            .as_array()
            .into_iter()
            .flatten();
        let main = loops
            .find(|one| one["is_main"] == true)
            .unwrap_or(&Value::Null);
        let line = |end: &str| main[end]["line"].as_u64().map(|line| line as usize);
        Results {
            status: self.status(kernel),
            races: findings.clone().filter(is_race).count(),
            hazards: findings.filter(is_hazard).count(),
            cycles: main["estimate"]["cycles"].as_u64(),
            main_loop: line("first").zip(line("last")),
        }
    }

    /// Returns the verdict on a random move, and the status of its test.
    fn try_move(
        &self,
        kernel: &Path,
        (first, last): (usize, usize),
        random: &mut fastrand::Rng,
    ) -> [String; 2] {
        let text = std::fs::read_to_string(kernel).expect("the kernel is text");
        let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
        let mut places: Vec<usize> = (first..last - 1).collect();
        places.retain(|&index| is_instruction(lines[index]));
        // Most lines are matrix instructions, which would leave few moves for the others.
        let mut from = random.usize(..places.len());
        if lines[places[from]].contains("mfma") {
            from = random.usize(..places.len());
        }
        let distance = LONGEST_MOVE.powf(random.f64()) as usize;
        let goes_up = from + 1 == places.len() || (from > 0 && random.bool());
        let to = if goes_up {
            from.saturating_sub(distance)
        } else {
            (from + distance).min(places.len() - 1)
        };
        let line = lines.remove(places[from]);
        lines.insert(places[to], line);

        let moved = self.path("moved", kernel);
        std::fs::write(&moved, lines.concat()).expect("a scratch file");
        let compared = self.json("diff", &[kernel, &moved], &[]);
        let verdict = match compared["kernels"].get(0) {
            Some(change) => change["dataflow"].as_str().expect("a verdict"),
            None if compared["unchanged"] == 1 => "same",
            None => "unassembled",
        };
        let status = self.status(&moved);
        if verdict == "same" && status != "pass" {
            println!(
                "WRONG: {}: line {} moved to {}",
                name_of(kernel),
                places[from] + 1,
                places[to] + 1
            );
        }
        [verdict.to_owned(), status]
    }
}

fn is_instruction(line: &str) -> bool {
    let starts = ["s_", "v_", "ds_", "buffer_", "global_", "flat_"];
    starts
        .iter()
        .any(|start| line.trim_start().starts_with(start))
        && !line.contains("branch")
}

fn outcome_of_rewait(before: &Results, after: &Results) -> String {
    let estimate = match after.cycles.cmp(&before.cycles) {
        std::cmp::Ordering::Less => "better",
        std::cmp::Ordering::Equal => "the same",
        std::cmp::Ordering::Greater if before.races > after.races => "worse, with a race mended",
        std::cmp::Ordering::Greater if before.hazards > after.hazards => {
            "worse, with a hazard mended"
        }
        std::cmp::Ordering::Greater => "WORSE",
    };
    let races = if after.races > 0 { ", RACES LEFT" } else { "" };
    format!(
        "{} → {}, estimate {estimate}{races}",
        before.status, after.status
    )
}

fn main() {
    let home = scratch_folder();
    let bench = Bench {
        home: home.path().to_owned(),
    };
    let mut outcomes: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut passing = Vec::new();
    for original in kernels_in(&support::folder()) {
        let kernel = bench.transform("lift", &original).unwrap_or(original);
        let before = bench.results(&kernel);
        let outcome = match bench.transform("rewait", &kernel) {
            Some(rewaited) => outcome_of_rewait(&before, &bench.results(&rewaited)),
            None => "refused".to_owned(),
        };
        outcomes.entry(outcome).or_default().push(name_of(&kernel));
        if before.status == "pass"
            && let Some(main_loop) = before.main_loop
        {
            passing.push((kernel, main_loop));
        }
    }
    println!("rewait:");
    for (outcome, names) in outcomes {
        println!("{:6} {outcome}, as in {}", names.len(), names[0]);
    }

    let mut random = fastrand::Rng::with_seed(1);
    let mut counts: BTreeMap<[String; 2], usize> = BTreeMap::new();
    for (kernel, main_loop) in passing.iter().cycle().take(MOVES) {
        *counts
            .entry(bench.try_move(kernel, *main_loop, &mut random))
            .or_default() += 1;
    }
    println!("random moves in {} kernels:", passing.len());
    for ([verdict, status], count) in counts {
        println!("{count:6} {verdict}, {status}");
    }
}

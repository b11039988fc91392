//! The modelled timeline of a work-group, in the trace event format that Perfetto opens.

use serde::Serialize;
use serde_json::{Value, json};

use super::group_clock::{GroupClock, Timed};
use super::stages::{Stage, Stages};
use super::{demand_of, simds_of};
use crate::analysis::Spot;
use crate::analysis::loops::Unit;
use crate::emulator::{Launch, Outcome};
use crate::isa::Class;
use crate::program::Code;

/// This many instructions make a file of about 50 MB, which a browser still opens quickly.
const MAX_INSTRUCTIONS: usize = 300_000;
/// The format counts in microseconds, and a cycle is drawn as a nanosecond.
const CYCLES_PER_UNIT: f64 = 1000.0;

#[derive(Debug, Serialize)]
struct Details {
    #[serde(flatten)]
    spot: Spot,
    text: String,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Event {
    TrackName(Value),
    Slice {
        ph: char,
        pid: u32,
        tid: usize,
        ts: f64,
        dur: f64,
        name: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        cat: Option<Unit>,
        #[serde(skip_serializing_if = "Option::is_none")]
        args: Option<Details>,
    },
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Trace {
    display_time_unit: &'static str,
    trace_events: Vec<Event>,
    /// The trace ends after this many instructions, before the work-group does.
    #[serde(skip)]
    pub cut_after: Option<usize>,
}

/// A run of one wave's instructions that are all of one stage.
#[derive(Clone, Copy)]
struct StageRun {
    stage: Stage,
    start: u64,
    end: u64,
}

impl Trace {
    /// `outcome` is that of a profiled launch.
    pub fn new(code: &Code<'_>, launch: &Launch, outcome: &Outcome) -> Self {
        let demand = demand_of(code, launch);
        let stages = Stages::of(code, &demand);
        let simds = simds_of(code, &demand);
        let traces = &outcome.counts.traces;
        let mut trace = Self {
            display_time_unit: "ns",
            trace_events: Vec::new(),
            cut_after: None,
        };
        let title = format!("{} (modelled; 1 ns is 1 cycle)", code.entry.name);
        trace.name_track("process_name", 0, title);
        for wave in 0..traces.len() {
            trace.name_track("thread_name", 1 + wave, format!("wave {wave}"));
        }
        let first_unit_track = 1 + traces.len();
        for simd in 0..simds {
            trace.name_track(
                "thread_name",
                first_unit_track + simd,
                format!("matrix unit {simd}"),
            );
        }

        let mut runs: Vec<Vec<StageRun>> = vec![Vec::new(); traces.len()];
        for (count, timed) in GroupClock::new(code.program, traces, simds).enumerate() {
            if count == MAX_INSTRUCTIONS {
                trace.cut_after = Some(count);
                break;
            }
            trace.add_instruction(code, &timed, first_unit_track + timed.wave % simds);
            if let Some(stages) = &stages {
                extend_runs(
                    &mut runs[timed.wave],
                    stages.of_instruction[timed.index],
                    &timed,
                );
            }
        }
        // A slice must come before those that start with it and lie inside it.
        let mut stage_slices = Vec::new();
        for (wave, runs) in runs.into_iter().enumerate() {
            for run in runs {
                stage_slices.push(slice(1 + wave, run.start..run.end, run.stage.name(), None));
            }
        }
        trace.trace_events.splice(0..0, stage_slices);
        trace
    }

    fn name_track(&mut self, kind: &str, track: usize, name: String) {
        let event =
            json!({"ph": "M", "pid": 1, "tid": track, "name": kind, "args": {"name": name}});
        self.trace_events.push(Event::TrackName(event));
    }

    fn add_instruction(&mut self, code: &Code<'_>, timed: &Timed, matrix_track: usize) {
        let instruction = &code.program[timed.index];
        let issue = timed.issue;
        let track = 1 + timed.wave;
        let about = Some((code, timed.index));
        let events = &mut self.trace_events;
        if let Some(cause) = issue.cause.and_then(|cause| cause.stalls_for()) {
            let stall = issue.cycle - issue.stall..issue.cycle;
            events.push(slice(track, stall, &format!("waits for {cause}"), about));
        }
        events.push(slice(
            track,
            issue.cycle..timed.end,
            &instruction.mnemonic,
            about,
        ));
        if instruction.class == Class::Matrix {
            let busy = issue.cycle..issue.cycle + issue.busy;
            events.push(slice(matrix_track, busy, &instruction.mnemonic, None));
        }
    }
}

fn extend_runs(runs: &mut Vec<StageRun>, stage: Stage, timed: &Timed) {
    match runs.last_mut() {
        Some(run) if run.stage == stage => run.end = timed.end,
        _ => runs.push(StageRun {
            stage,
            start: timed.issue.cycle - timed.issue.stall,
            end: timed.end,
        }),
    }
}

/// `about` is the instruction whose line and text the slice carries.
fn slice(
    track: usize,
    cycles: std::ops::Range<u64>,
    name: &str,
    about: Option<(&Code<'_>, usize)>,
) -> Event {
    Event::Slice {
        ph: 'X',
        pid: 1,
        tid: track,
        ts: cycles.start as f64 / CYCLES_PER_UNIT,
        dur: (cycles.end - cycles.start) as f64 / CYCLES_PER_UNIT,
        name: name.to_owned(),
        cat: about.map(|(code, index)| Unit::of(code.program[index].class)),
        args: about.map(|(code, index)| Details {
            spot: Spot::of(code, index),
            text: code.program[index].text.clone(),
        }),
    }
}

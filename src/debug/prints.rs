//! Prints chosen registers each time that a line has run, for scripts.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use super::condition::Condition;
use super::datum::Datum;
use super::format::Format;
use super::listing::Listing;
use super::names::Names;
use super::stops::runs_of;
use crate::emulator::{Executable, Launch, Memory, Number, Stepper, Wave, lanes_of};
use crate::isa::Registers;
use crate::program::Code;

/// The lanes of this many registers are about 50 MB of text.
const MAX_REGISTERS: usize = 100_000;

/// One `--print`, as the user has written it.
#[derive(Clone, Debug)]
pub struct Print {
    line: String,
    values: Vec<String>,
}

impl FromStr for Print {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (line, values) = text
            .split_once(':')
            .filter(|(_, values)| !values.is_empty())
            .context("write it like 120:s4,v[0:1]/f32")?;
        Ok(Self {
            line: line.to_owned(),
            values: values
                .split(',')
                .map(|value| value.trim().to_owned())
                .collect(),
        })
    }
}

#[derive(Clone, Debug)]
pub struct PrintRequest {
    pub prints: Vec<Print>,
    pub condition: Option<String>,
}

/// One register, at one time.
pub struct Printed {
    /// It is a line's number, or an offset in a built file.
    pub place: String,
    pub group: [u32; 3],
    pub wave: usize,
    /// The wave has run the line this often.
    pub count: u64,
    pub name: String,
    /// These are the lanes that are on and meet the condition. A scalar register has none.
    pub lanes: Option<Vec<usize>>,
    pub values: Vec<String>,
    pub is_hex: bool,
}

#[derive(Default)]
pub struct Prints {
    pub printed: Vec<Printed>,
    /// There were more than these.
    pub is_cut_short: bool,
}

struct Value {
    name: String,
    register: Registers,
    format: Format,
}

struct Probe {
    line: usize,
    values: Vec<Value>,
    condition: Option<Condition>,
}

impl Probe {
    fn new(
        print: &Print,
        request: &PrintRequest,
        code: &Code<'_>,
        listing: &Listing,
        names: &Names,
    ) -> Result<Self> {
        let line = listing.parse_line(&print.line)?;
        ensure!(
            !listing.starts_of(line).is_empty(),
            "line {line} makes no instruction"
        );
        let mut values = Vec::new();
        for text in &print.values {
            let (written, format) = match text.rsplit_once('/') {
                Some((written, name)) if !name.contains(']') => {
                    (written, Format::parse(name, code.family)?)
                }
                _ => (text.as_str(), Format::Number(Number::WORD)),
            };
            let registers = names.parse(written, line)?;
            let words = format.bits().div_ceil(32) as usize;
            for mut register in registers.each().step_by(words) {
                register.count = words as u16;
                let is_all = usize::from(registers.count) <= words;
                let name = if is_all {
                    written.to_owned()
                } else {
                    register.to_string()
                };
                values.push(Value {
                    name,
                    register,
                    format,
                });
            }
        }
        let condition = match &request.condition {
            Some(text) => Some(Condition::parse(text, names, line)?),
            None => None,
        };
        Ok(Self {
            line,
            values,
            condition,
        })
    }

    /// `wave` has just run the instruction `index`.
    fn print(&self, wave: &Wave, index: usize, listing: &Listing, printed: &mut Vec<Printed>) {
        let line = self.line;
        let goes_on = |next| listing.is_on(line, next) && !listing.is_start_of(line, next);
        if !listing.is_on(line, index) || wave.next_index().is_some_and(goes_on) {
            return;
        }
        let count = runs_of(wave, listing, line);
        let lanes = self
            .condition
            .as_ref()
            .map_or(u64::MAX, |condition| condition.lanes(wave, count));
        if lanes == 0 {
            return;
        }
        for value in &self.values {
            let text_of = |lane| {
                let datum = Datum::of_register(value.register, lane, value.format);
                datum.exact(datum.read_in(&wave.file).unwrap_or_default())
            };
            let lanes: Option<Vec<usize>> = value
                .register
                .is_per_lane()
                .then(|| lanes_of(lanes & wave.file.exec()).collect());
            let values = lanes
                .as_deref()
                .unwrap_or(&[0])
                .iter()
                .copied()
                .map(text_of)
                .collect();
            printed.push(Printed {
                place: listing.label(line),
                group: wave.group,
                wave: wave.number,
                count,
                name: value.name.clone(),
                lanes,
                values,
                is_hex: matches!(value.format, Format::Hex(_)),
            });
        }
    }
}

impl PrintRequest {
    /// Runs a launch on `memory`, on one thread so that the order is always the same.
    pub fn run(
        &self,
        code: &Code<'_>,
        executable: &Executable<'_>,
        launch: &Launch,
        memory: Memory,
    ) -> Result<Prints> {
        let nothing_ran = vec![0; code.program.len()];
        let listing = Listing::new(code, &nothing_ran);
        let names = Names::new(code, &listing, &nothing_ran);
        let mut probes = Vec::new();
        for print in &self.prints {
            probes.push(Probe::new(print, self, code, &listing, &names)?);
        }
        let mut prints = Prints::default();
        let mut stepper = Stepper::new(executable, launch, memory);
        while let Some(wave) = stepper.next_wave()
            && let Some(index) = wave.next_index()
            && !launch.cancel.is_set()
        {
            let (group, number) = (wave.group, wave.number);
            stepper.step();
            let Some(group) = stepper.group(group) else {
                break;
            };
            for probe in &probes {
                probe.print(&group.waves[number], index, &listing, &mut prints.printed);
            }
            if prints.printed.len() > MAX_REGISTERS {
                prints.printed.truncate(MAX_REGISTERS);
                prints.is_cut_short = true;
                break;
            }
        }
        Ok(prints)
    }
}

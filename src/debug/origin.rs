//! Where did this come from? Goes to the instruction that wrote a value, and lists its inputs.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::copies::Label;
use super::datum::{Byte, Datum};
use super::format::Format;
use super::input_rows::LabelledInputs;
use super::inputs::{InputRow, inputs_of};
use super::order::Pane;
use super::session::Session;
use super::timeline::{Event, Next, RECENT_PAST, WaveId};
use super::views::{Cell, Link, Mark, Spot, View, Viewer};
use crate::emulator::{Space, Writes};
use crate::gemm::RightValue;

/// One instruction's part in a value. It holds only at its own time.
#[derive(Clone)]
pub struct Origin {
    pub time: u64,
    pub wave: WaveId,
    pub notes: Vec<String>,
    pub rows: Vec<(String, Vec<Cell>)>,
    has_misplaced_factor: bool,
    /// The input that the cursor starts on is a copy of an element, which explains itself.
    starts_on_copy: bool,
}

/// An element of D that the user follows back.
#[derive(Clone)]
pub struct WrongElement {
    name: String,
    right_value: RightValue,
}

/// A place that the user has left, as it looked then.
pub struct Bookmark {
    time: u64,
    focus: WaveId,
    lane: usize,
    viewer: Viewer,
    origin: Option<Origin>,
    wrong_element: Option<WrongElement>,
}

impl Session<'_> {
    fn bookmark(&self) -> Bookmark {
        Bookmark {
            time: self.timeline.anchor,
            focus: self.focus,
            lane: self.lane,
            viewer: self.viewer.clone(),
            origin: self.origin.clone(),
            wrong_element: self.wrong_element.clone(),
        }
    }

    pub(super) fn open_selected(&mut self) -> Result<()> {
        let link = self.selected_link();
        let here = self.bookmark();
        ensure!(
            self.viewer.pane != Pane::Code,
            "select a value first, among the registers or in a view"
        );
        // Only a way from input to input is sure to stay within one element.
        if self.viewer.pane != Pane::Detail || self.viewer.view != View::Origin {
            self.wrong_element = None;
        }
        match link.context("no instruction has written what is at the cursor")? {
            Link::Datum(datum) => self.go_to_writer(datum)?,
            Link::Note(number) => self.go_to_note(number)?,
            Link::Line(line) => self.go_to_line(line),
            Link::Breakpoint(number) => self.go_to_line(self.stops.breakpoints[number].line),
            Link::Watchpoint(_) => return Ok(()),
        }
        self.trail.push(here);
        Ok(())
    }

    /// Opens one input after another, until a factor does not belong in the wrong element.
    pub(super) fn find_misplaced_factor(&mut self) -> Result<()> {
        let is_following = self.viewer.pane == Pane::Detail && self.viewer.view == View::Origin;
        ensure!(
            is_following && self.wrong_element.is_some(),
            "open an element of D first, as Enter on a failed case does"
        );
        loop {
            let start = self.timeline.anchor;
            self.open_selected()?;
            let now = self.timeline.anchor;
            let origin = self.origin.as_ref();
            let Some(origin) = origin.filter(|origin| origin.time == now && now < start) else {
                return Ok(());
            };
            if origin.has_misplaced_factor {
                return Ok(());
            }
            if origin.starts_on_copy {
                self.inform("No factor on the way here is misplaced; a term may be missing.");
                return Ok(());
            }
        }
    }

    pub(super) fn go_back(&mut self) -> Result<()> {
        let bookmark = self
            .trail
            .pop()
            .context("there is no place to go back to")?;
        self.timeline.go_to(bookmark.time);
        self.stay_here(bookmark.focus, Some(bookmark.lane));
        self.viewer = bookmark.viewer;
        self.origin = bookmark.origin;
        self.wrong_element = bookmark.wrong_element;
        self.remind();
        self.earlier = None;
        Ok(())
    }

    fn is_input(&self, byte: Byte) -> bool {
        let Byte::At(Space::Memory, address) = byte else {
            return false;
        };
        let buffer = self.timeline.memory().nearest(address);
        buffer.is_none_or(|(buffer, _)| matches!(buffer.writes, Writes::Nowhere))
    }

    /// An output that has not been written yet leads to the store that will.
    fn writer_of(&mut self, datum: Datum) -> Result<Option<Event>> {
        let bytes = datum.bytes();
        let (owner, now) = (self.focus, self.timeline.anchor);
        let earlier = self.timeline.last_writer(owner, &bytes, 0..now)?;
        if earlier.is_some() || !matches!(datum.start, Byte::At(Space::Memory, _)) {
            return Ok(earlier);
        }
        // What a load reads has not come from a later store.
        if self.viewer.view != View::Memory {
            return Ok(None);
        }
        let executable = self.timeline.executable;
        let writes_it = |next: &Next<'_>| {
            let event = next.event(0);
            bytes
                .iter()
                .any(|&byte| event.writes(executable, owner, byte))
                .then_some(event)
        };
        self.timeline.go_to(now);
        let later = self.timeline.run_until(writes_it)?;
        let time = self.timeline.time();
        Ok(later.map(|event| Event { time, ..event }))
    }

    fn go_to_writer(&mut self, datum: Datum) -> Result<()> {
        let place = self.scene().place_of(datum);
        if self.is_input(datum.start) {
            bail!("{place} is an input of the launch, which nothing writes");
        }
        let is_unwritten = self.scene().is_unwritten(datum);
        let Some(event) = self.writer_of(datum)? else {
            match datum.start {
                Byte::Register(_) if !is_unwritten => {
                    bail!("the wave starts with this value in {place}")
                }
                _ => bail!("no instruction has written {place}"),
            }
        };
        let written = self.timeline.written_by(&event, self.focus, &datum.bytes());
        self.timeline.go_to(event.time);
        self.stay_here(
            event.wave,
            written.first().and_then(|&byte| event.lane_of(byte)),
        );
        self.earlier = None;
        self.note_wrong_element(datum);
        self.remind();
        self.explain_next(datum)
    }

    pub(super) fn note_wrong_element(&mut self, datum: Datum) {
        if let Byte::At(Space::Memory, address) = datum.start
            && let Some(right_value) = (self.known.right_value_at)(address)
        {
            let name = self.scene().element_name(address);
            self.wrong_element = Some(WrongElement { name, right_value });
        }
    }

    /// The reference stays in sight while the user follows the inputs of a wrong element.
    fn remind(&mut self) {
        if let Some(WrongElement { name, right_value }) = &self.wrong_element {
            self.inform(format!("{name} should be {right_value}."));
        }
    }

    /// Shows how the next instruction makes a value. The wave in focus must be the one to run it.
    pub(super) fn explain_next(&mut self, datum: Datum) -> Result<()> {
        let now = self.timeline.anchor;
        let event = self
            .timeline
            .next()
            .context("the launch has ended")?
            .event(now);
        let bytes = datum.bytes();
        let written = self.timeline.written_by(&event, event.wave, &bytes);
        self.timeline.go_to(now);
        if written.is_empty() {
            return Ok(());
        }
        let mut inputs = inputs_of(&self.scene(), &event, &written, datum.format);
        if let Some(&first) = bytes.iter().find(|byte| !written.contains(byte)) {
            let rest = Datum::of_bytes(first, bytes.len() - written.len(), datum.format);
            inputs.push(InputRow::of("left as it is", rest));
        }
        let labels = self.label_inputs(&mut inputs)?;

        let heading = self.heading_of(datum, &event)?;

        let labelled = LabelledInputs {
            scene: &self.scene(),
            inputs,
            labels,
            right_value: self.wrong_element.as_ref().map(|wrong| &wrong.right_value),
        };
        let rows = labelled.rows();
        let cursor = labelled.most_telling();
        let starts_on_copy = labelled.labels.contains_key(&cursor);
        let mut cells = rows.iter().flat_map(|(_, cells)| cells);
        let has_misplaced_factor = cells.any(|cell| cell.mark == Mark::Wrong);
        let mut notes = vec![heading];
        if has_misplaced_factor {
            notes.push(
                "A factor with ! is of another row, column or K than the wrong element needs. If \
                 both have it, either may be at fault."
                    .to_owned(),
            );
        }
        self.origin = Some(Origin {
            time: now,
            wave: event.wave,
            notes,
            rows,
            has_misplaced_factor,
            starts_on_copy,
        });
        self.viewer.show(View::Origin);
        self.viewer.window_mut(View::Origin).cursor = cursor;
        Ok(())
    }

    /// Returns what each input is a copy of, and gives one without a type the type of that.
    fn label_inputs(&mut self, inputs: &mut [InputRow]) -> Result<HashMap<Spot, Label>> {
        let mut labels = HashMap::new();
        for (row, input) in inputs.iter_mut().enumerate() {
            for (column, datum) in input.data.iter_mut().enumerate() {
                let Some(label) = self.label_of(*datum)? else {
                    continue;
                };
                if datum.format == Format::Word {
                    datum.format = label.format.unwrap_or(datum.format);
                }
                labels.insert(Spot { row, column }, label);
            }
        }
        self.timeline.go_to(self.timeline.anchor);
        Ok(labels)
    }

    fn heading_of(&mut self, datum: Datum, event: &Event) -> Result<String> {
        let place = self.scene().place_of(datum);
        self.timeline.step()?;
        let value = self.scene().brief(datum);
        self.timeline.go_to(event.time);
        let line = self.listing.place(self.listing.line_of(event.index));
        Ok(format!("{place} becomes {value} at {line}, from:"))
    }

    /// Says what a value is a copy of, as far as the recent past shows. It moves the timeline.
    pub(super) fn label_of(&mut self, datum: Datum) -> Result<Option<Label>> {
        if matches!(datum.start, Byte::At(Space::Memory, _)) {
            return Ok(None);
        }
        let now = self.timeline.anchor;
        let recent = now.saturating_sub(RECENT_PAST)..now;
        Ok(self
            .timeline
            .copy_label(self.focus, datum, recent, self.code.metadata)?)
    }
}

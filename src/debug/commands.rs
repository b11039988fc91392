//! The orders that take words: breakpoints, watchpoints, the focus, and what to show.

use anyhow::{Context, Result, bail, ensure};

use super::datum::{Byte, Datum};
use super::format::Format;
use super::order::Pane;
use super::session::Session;
use super::stops::{Breakpoint, Watchpoint};
use super::timeline::WaveId;
use super::views::{Link, View};
use crate::asm::evaluate;
use crate::emulator::{Position, Space};
use crate::isa::Registers;
use crate::text::join_or;

/// What the user's words name.
enum Named {
    Registers(Registers),
    Datum(Datum),
}

impl Session<'_> {
    /// Symbols have their values at the line that the wave is at.
    fn number(&self, text: &str) -> Result<u64> {
        ensure!(!text.is_empty(), "a number is missing");
        let line = self.scene().line();
        let value = evaluate(text, &|name| self.names.value(name, line));
        value
            .and_then(|value| value.try_into().ok())
            .with_context(|| format!("{text} is no number from 0 up"))
    }

    /// Without words it sets one at the cursor, or takes those there away.
    pub(super) fn set_breakpoint(&mut self, words: &[String]) -> Result<()> {
        let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
        let toggles = words.is_empty();
        let mut line = self.viewer.line;
        if words
            .first()
            .is_some_and(|&first| first != "if" && first != "count")
        {
            line = self.listing.parse_line(words.remove(0))?;
        }
        let condition = match words.as_slice() {
            [] => None,
            ["if", condition @ ..] => Some(condition.join(" ")),
            ["count", "0", ..] => bail!("the count starts at 1"),
            ["count", count] => Some(format!("count == {count}")),
            ["count", count, "if", condition @ ..] => {
                Some(format!("count == {count} && ({})", condition.join(" ")))
            }
            _ => bail!("write it like :break 120, :break 120 count 3, or :break if s4 == 0"),
        };
        let breakpoint = Breakpoint::new(line, condition, &self.listing, &self.names)?;
        let place = self.listing.place(breakpoint.line);
        let breakpoints = &mut self.stops.breakpoints;
        let had_one = breakpoints.iter().any(|old| old.line == breakpoint.line);
        breakpoints.retain(|old| old.line != breakpoint.line);
        if toggles && had_one {
            self.inform(format!("The breakpoint at {place} is gone."));
            return Ok(());
        }
        let starts = self.listing.starts_of(breakpoint.line);
        let is_run = starts.iter().any(|&index| self.known.executed[index] > 0);
        breakpoints.push(breakpoint);
        let doubt = if is_run {
            ""
        } else {
            ", which this launch does not run"
        };
        self.inform(format!("There is a breakpoint at {place}{doubt}."));
        Ok(())
    }

    /// The element of memory at an address, in its buffer's type.
    pub(super) fn element_at(&self, address: u64) -> Datum {
        let layout = self
            .timeline
            .memory()
            .nearest(address)
            .and_then(|(buffer, _)| buffer.layout);
        let format = layout.map_or(Format::Word, |layout| Format::Number(layout.number));
        Datum::element(Byte::At(Space::Memory, address), format)
    }

    /// Reads `D`, `D[3, 0]` or `D[3, 0, 1]`. In a buffer that has no elements the index is a byte.
    fn element_named(&self, text: &str) -> Result<Option<Datum>> {
        let (name, indices) = text.split_once('[').unwrap_or((text, "0]"));
        let is_meant = |own: &str| {
            let own = own
                .trim_start_matches("the ")
                .trim_start_matches("kernel's ");
            own == name.trim()
                || own.strip_suffix(" of GEMM 1").or(own.strip_suffix(".npy")) == Some(name.trim())
        };
        let mut buffers = self.timeline.memory().buffers();
        let Some((start, buffer)) = buffers.find(|(_, buffer)| is_meant(&buffer.name)) else {
            return Ok(None);
        };
        let indices = indices.strip_suffix(']').context("a ] is missing")?;
        let mut numbers = [0; 3];
        for (number, index) in numbers.iter_mut().zip(indices.split(',')) {
            *number = self.number(index)?;
        }
        let [row, column, batch] = numbers;
        let position = Position { row, column, batch };
        let offset = match buffer.layout {
            Some(layout) => layout.holds(position).then(|| layout.offset_of(position)),
            None => (row < buffer.size()).then_some(row),
        };
        let offset = offset.with_context(|| format!("{text} lies outside {}", buffer.name))?;
        Ok(Some(self.element_at(start + offset)))
    }

    fn named(&self, words: &[&str]) -> Result<Named> {
        if let ["lds", address @ ..] = words {
            let address = self.number(&address.join(" "))?;
            let size = self.scene().group.shared.lds.size() as u64;
            ensure!(address < size, "the work-group has {size} bytes of LDS");
            let format = self.viewer.format_of(View::Lds).unwrap_or(Format::Hex(8));
            return Ok(Named::Datum(Datum::element(
                Byte::At(Space::Lds, address),
                format,
            )));
        }
        let text = words.join(" ");
        // A name may be set only further down, where the wave has yet to come.
        for line in [
            self.scene().line(),
            self.viewer.line,
            self.listing.source.line_count(),
        ] {
            if let Ok(registers) = self.names.parse(&text, line) {
                return Ok(Named::Registers(registers));
            }
        }
        let datum = self.element_named(&text)?;
        datum.map(Named::Datum).with_context(|| {
            let buffers = self
                .timeline
                .memory()
                .buffers()
                .filter(|(_, buffer)| buffer.layout.is_some());
            let names = join_or(buffers.take(4).map(|(_, buffer)| &buffer.name));
            format!(
                "{text} is no register, no `lds ADDRESS` and no element of a buffer such as {names}"
            )
        })
    }

    /// Without words it watches the selected value, or stops doing so.
    pub(super) fn set_watchpoint(&mut self, words: &[String]) -> Result<()> {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let named = match self.selected_link() {
            _ if !words.is_empty() => self.named(&words)?,
            Some(Link::Datum(datum)) => Named::Datum(datum),
            _ => {
                bail!("select a value first, or write :watch v4, :watch lds 128 or :watch D[3, 0]")
            }
        };
        let scene = self.scene();
        let (mut name, bytes) = match named {
            Named::Datum(datum) => (scene.place_of(datum), datum.bytes()),
            Named::Registers(registers) => {
                let lanes = if registers.is_per_lane() {
                    scene.lanes()
                } else {
                    1
                };
                let mut bytes = Vec::new();
                for register in registers.each() {
                    for lane in 0..lanes {
                        bytes.extend(Datum::of_register(register, lane, Format::Word).bytes());
                    }
                }
                (registers.to_string(), bytes)
            }
        };
        let [x, y, z] = self.focus.group;
        match bytes[0] {
            Byte::Register(_) => name += &format!(" of wave {}", self.focus.number),
            Byte::At(Space::Lds, _) => name += &format!(" of work-group {x},{y},{z}"),
            Byte::At(..) => {}
        }
        let owner = self.focus;
        let watchpoints = &mut self.stops.watchpoints;
        if let Some(old) = watchpoints
            .iter()
            .position(|old| old.name == name && old.owner.group == owner.group)
        {
            watchpoints.remove(old);
            self.inform(format!("{name} is no longer watched."));
            return Ok(());
        }
        let text = format!("A run now stops where {name} is written.");
        watchpoints.push(Watchpoint { name, owner, bytes });
        self.inform(text);
        Ok(())
    }

    pub(super) fn delete_selected(&mut self) -> Result<()> {
        match self.selected_link() {
            Some(Link::Breakpoint(number)) => _ = self.stops.breakpoints.remove(number),
            Some(Link::Watchpoint(number)) => _ = self.stops.watchpoints.remove(number),
            _ => bail!("select a breakpoint or a watchpoint among the stops first"),
        }
        Ok(())
    }

    /// Takes `group 1,0,0`, `wave 2` and `lane 5`, in any number.
    pub(super) fn set_focus(&mut self, words: &[String]) -> Result<()> {
        const USAGE: &str = "write it like :focus group 1,0,0 wave 2 lane 5, with any of the three";
        let (pairs, rest) = words.as_chunks::<2>();
        ensure!(rest.is_empty() && !pairs.is_empty(), USAGE);
        let WaveId {
            mut group,
            mut number,
        } = self.focus;
        let mut lane = self.lane;
        for [key, value] in pairs {
            match key.as_str() {
                "wave" => number = self.number(value)? as usize,
                "lane" => lane = self.number(value)? as usize,
                "group" => {
                    group = [0; 3];
                    for (id, text) in group.iter_mut().zip(value.split(',')) {
                        *id = self.number(text)?.try_into()?;
                    }
                }
                _ => bail!(USAGE),
            }
        }
        let scene = self.scene();
        let waves = scene.group.waves.len();
        let [width, height, depth] = self.launch.grid;
        ensure!(
            number < waves,
            "a work-group's waves go from 0 to {}",
            waves - 1
        );
        ensure!(
            lane < scene.lanes(),
            "a wave's lanes go from 0 to {}",
            scene.lanes() - 1
        );
        ensure!(
            group
                .iter()
                .zip(self.launch.grid)
                .all(|(&id, side)| id < side),
            "the grid has {width},{height},{depth} work-groups"
        );
        if self.timeline.group(group).is_none() {
            self.find_group(group)?;
        }
        self.lane = lane;
        self.focus_on(WaveId { group, number });
        Ok(())
    }

    /// Takes a view or a value, and then `as TYPE` and `by BYTES` for the length of a row.
    pub(super) fn show(&mut self, words: &[String]) -> Result<()> {
        let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
        let mut format = None;
        let mut pitch = None;
        while let [.., key @ ("as" | "by"), value] = words[..] {
            if key == "as" {
                format = Some(Format::parse(value, self.code.family)?);
            } else {
                pitch = Some(self.number(value)?.clamp(1, 1 << 20));
            }
            words.truncate(words.len() - 2);
        }
        if let [word] = words[..]
            && let Ok(named) = Format::parse(word, self.code.family)
            && self.named(&words).is_err()
        {
            format = Some(named);
            words.clear();
        }
        let view = View::ALL.into_iter().find(|view| words == [view.name()]);
        let mut datum = None;
        match view {
            Some(view) => self.viewer.show(view),
            None if words.is_empty() => ensure!(
                format.is_some() || pitch.is_some(),
                "write it like :show v4 as f16, :show D[3, 0] or :show lds 0 by 80"
            ),
            None => match self.named(&words)? {
                Named::Registers(registers) => self.point_at_register(registers.nth(0)),
                Named::Datum(named) => {
                    self.point_at(named);
                    datum = Some(named);
                }
            },
        }
        if self.viewer.pane == Pane::Code {
            self.viewer.pane = Pane::Registers;
        }
        self.keeping_cursor(|viewer| {
            if format.is_some() {
                *viewer.format_mut() = format;
            }
            if let Some(pitch) = pitch {
                viewer.set_pitch(pitch, datum);
            }
        });
        Ok(())
    }
}

//! Finds how far some lines can move.

use std::ops::{Range, RangeInclusive};

use anyhow::{Context, Result, bail, ensure};

use super::obstacles::{Obstacle, Obstacles};
use super::{Reach, Stop, Way};
use crate::asm::{Statement, blank_comments, is_symbol_char, plain_words, statements};
use crate::isa::{Class, Control};
use crate::kernel::suppression::start_above_suppression;
use crate::program::{Blocks, Code, Liveness};
use crate::schedule::WaitPlan;

/// The instructions of one line, which are several if it calls a macro.
#[derive(Clone)]
struct Item {
    line: usize,
    instructions: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Up,
    Down,
}

struct Survey<'a> {
    code: &'a Code<'a>,
    /// Line 1 has index 0.
    statements: Vec<Statement<'a>>,
    lines: RangeInclusive<usize>,
    moving: Range<usize>,
    obstacles: Obstacles<'a>,
    waits: WaitPlan<'a>,
}

impl Reach {
    /// The error says why the lines cannot move at all.
    pub fn of(kernels: &[Code<'_>], lines: RangeInclusive<usize>) -> Result<Self> {
        let mut all = kernels.iter().enumerate();
        let found = all.find_map(|(kernel, code)| Some((kernel, instructions_on(code, &lines)?)));
        let (kernel, moving) = found.context("there is no instruction here that can run")?;
        let code = &kernels[kernel];
        ensure!(
            code.program.is_modelled(),
            "{} is not modelled",
            code.target.processor()
        );
        let text = blank_comments(code.kernel.text());
        let survey = Survey {
            code,
            statements: statements(&text).collect(),
            lines: lines.clone(),
            moving,
            obstacles: Obstacles {
                code,
                liveness: Liveness::of(&code.flow, &Blocks::of(&code.flow), &code.inputs()),
            },
            waits: WaitPlan::unchanged(&code.flow, |_| true),
        };
        survey.check_lines()?;
        Ok(Self {
            source: code.kernel.source.clone(),
            kernel,
            lines,
            up: survey.way(Direction::Up),
            down: survey.way(Direction::Down),
        })
    }
}

fn line_of(code: &Code<'_>, index: usize) -> usize {
    code.origin(index).map_or(0, |origin| origin.outer_line)
}

fn instructions_on(code: &Code<'_>, lines: &RangeInclusive<usize>) -> Option<Range<usize>> {
    let mut found = code
        .flow
        .reached()
        .filter(|&index| lines.contains(&line_of(code, index)));
    let first = found.next()?;
    Some(first..found.last().unwrap_or(first) + 1)
}

impl Survey<'_> {
    fn check_lines(&self) -> Result<()> {
        let code = self.code;
        for line in self.lines.clone() {
            let Some(statement) = self.statements.get(line - 1) else {
                break;
            };
            ensure!(
                plain_words(statement.code).is_none(),
                "raw words cannot be moved; lift the kernel first"
            );
            if let Some(cause) = unfit_to_move(statement) {
                bail!("line {line} {cause}");
            }
        }
        ensure!(
            !self.is_in_comment(*self.lines.start(), *self.lines.end()),
            "a comment reaches beyond these lines"
        );
        for index in self.moving.clone() {
            let is_straight = code.program[index].control == Control::Next
                && (index == self.moving.start || !code.flow.starts_block(index));
            ensure!(is_straight, "a branch or its target cannot be moved");
            ensure!(
                !code.is_pinned(index),
                "this code lies at a fixed distance from other code"
            );
        }
        Ok(())
    }

    fn is_in_comment(&self, first_line: usize, last_line: usize) -> bool {
        let kernel = self.code.kernel;
        let start = kernel.source.line_span(first_line).start;
        let end = kernel.source.line_span(last_line).end;
        let began_earlier = kernel
            .scan
            .block_comment_at(start)
            .is_some_and(|comment| comment.start < start);
        began_earlier || kernel.scan.block_comment_at(end).is_some()
    }

    fn way(&self, direction: Direction) -> Way {
        let mut stops = Vec::new();
        let mut carried = self.own_waits();
        let mut doubt = None;
        let mut item = Item {
            line: match direction {
                Direction::Up => *self.lines.start(),
                Direction::Down => *self.lines.end(),
            },
            instructions: self.moving.clone(),
        };
        loop {
            item = match self.next_item(&item, direction, &mut doubt) {
                Ok(next) => next,
                Err(mut end) => {
                    end.stops = stops;
                    return end;
                }
            };
            if self.only_waits(&item.instructions) {
                continue;
            }
            let before_line = match direction {
                Direction::Up => self.first_line_of(&item),
                Direction::Down => {
                    carried.retain(|&wait| !self.is_wait_for(wait, &item.instructions));
                    item.line + 1
                }
            };
            let mut carried_lines: Vec<usize> = carried
                .iter()
                .map(|&wait| line_of(self.code, wait))
                .collect();
            carried_lines
                .extend(self.line_above_suppression(*self.lines.start())..*self.lines.start());
            stops.push(Stop {
                before_line,
                carried_lines,
                doubt: doubt.clone(),
            });
        }
    }

    /// Returns the next item if it can be passed, or else the end of the way.
    fn next_item(
        &self,
        from: &Item,
        direction: Direction,
        doubt: &mut Option<String>,
    ) -> Result<Item, Way> {
        let end = |obstacle_line: usize, obstacle: String| Way {
            stops: Vec::new(),
            obstacle_line,
            obstacle,
        };
        let Some(item) = self.neighbour(from, direction) else {
            return Err(end(from.line, "the code ends there".to_owned()));
        };
        let mut lines: Vec<usize> = (from.line.min(item.line)..=from.line.max(item.line)).collect();
        lines.retain(|&line| line != from.line);
        if direction == Direction::Up {
            lines.reverse();
        }
        let seam = from.instructions.start.max(item.instructions.start);
        let starts_block = self.code.flow.starts_block(seam);
        let is_entered = starts_block && self.code.program[seam - 1].control == Control::Next;
        // On the way up, a block's label comes before the branch that ends the block above.
        let stops_at_label = is_entered || (starts_block && direction == Direction::Up);
        for line in lines {
            if let Some(cause) = self.unfit_to_pass(line, stops_at_label) {
                return Err(end(line, format!("it {cause}")));
            }
        }
        let is_entered_inside = item
            .instructions
            .clone()
            .skip(1)
            .any(|index| self.code.flow.starts_block(index));
        if is_entered || is_entered_inside {
            return Err(end(item.line, "a branch comes there".to_owned()));
        }
        for other in item.instructions.clone() {
            match self.obstacle(other, direction) {
                Some(Obstacle::Certain(reason)) => return Err(end(item.line, reason)),
                Some(Obstacle::Doubtful(reason)) => *doubt = doubt.take().or(Some(reason)),
                None => {}
            }
        }
        Ok(item)
    }

    fn obstacle(&self, other: usize, direction: Direction) -> Option<Obstacle> {
        let mut own = self.moving.clone();
        let is_awaited = direction == Direction::Down
            && self.only_waits(&self.moving)
            && own.any(|wait| self.waits.is_wait_for(wait, other));
        if is_awaited {
            let mnemonic = &self.code.program[other].mnemonic;
            return Some(Obstacle::Certain(format!("{mnemonic} needs this wait")));
        }
        self.obstacles.between(self.moving.clone(), other)
    }

    fn neighbour(&self, from: &Item, direction: Direction) -> Option<Item> {
        let code = self.code;
        let index = match direction {
            Direction::Up => from.instructions.start.checked_sub(1)?,
            Direction::Down => from.instructions.end,
        };
        if !code.flow.is_reached(index) {
            return None;
        }
        let line = line_of(code, index);
        let is_on_line = |index: usize| code.flow.is_reached(index) && line_of(code, index) == line;
        let mut instructions = index..index + 1;
        while instructions.start > 0 && is_on_line(instructions.start - 1) {
            instructions.start -= 1;
        }
        while is_on_line(instructions.end) {
            instructions.end += 1;
        }
        (line > 0).then_some(Item { line, instructions })
    }

    fn unfit_to_pass(&self, line: usize, stops_at_label: bool) -> Option<String> {
        let statement = self.statements.get(line - 1)?;
        if let Some((name, _)) = statement.assignment() {
            return self
                .mentions(name)
                .then(|| format!("sets {name}, which the moved code names"));
        }
        // A label that nothing goes to is only a comment.
        if statement.code.is_empty() && !stops_at_label {
            return None;
        }
        if statement.may_emit && self.is_in_comment(line, line) {
            return Some("has a comment of several lines".to_owned());
        }
        unfit_to_move(statement).map(str::to_owned)
    }

    fn mentions(&self, name: &str) -> bool {
        let mut own = self
            .lines
            .clone()
            .filter_map(|line| self.statements.get(line - 1));
        own.any(|statement| {
            statement
                .code
                .split(|c| !is_symbol_char(c))
                .any(|word| word == name)
        })
    }

    fn only_waits(&self, instructions: &Range<usize>) -> bool {
        let mut classes = instructions
            .clone()
            .map(|index| self.code.program[index].class);
        classes.all(|class| matches!(class, Class::Wait | Class::Nop))
    }

    fn is_wait_for(&self, wait: usize, users: &Range<usize>) -> bool {
        users.clone().any(|user| self.waits.is_wait_for(wait, user))
    }

    /// Returns the waits and nops that stand straight before an item, the nearest first.
    fn leading_waits(&self, item: &Item) -> Vec<Item> {
        let mut found: Vec<Item> = Vec::new();
        while let Ok(earlier) =
            self.next_item(found.last().unwrap_or(item), Direction::Up, &mut None)
        {
            if earlier.instructions.len() > 1 || !self.only_waits(&earlier.instructions) {
                break;
            }
            found.push(earlier);
        }
        found
    }

    /// Returns the waits before the moving code that are there for it, in their order.
    fn own_waits(&self) -> Vec<usize> {
        let own = Item {
            line: *self.lines.start(),
            instructions: self.moving.clone(),
        };
        let mut waits: Vec<usize> = self
            .leading_waits(&own)
            .iter()
            .rev()
            .map(|item| item.instructions.start)
            .collect();
        waits.retain(|&wait| self.is_wait_for(wait, &self.moving));
        waits
    }

    /// An item starts with the waits and nops that are there for it, and not for the moving code.
    fn first_line_of(&self, item: &Item) -> usize {
        let mut line = item.line;
        for earlier in self.leading_waits(item) {
            let index = earlier.instructions.start;
            let is_nop = self.code.program[index].class == Class::Nop;
            let is_its_own = is_nop || self.is_wait_for(index, &item.instructions);
            if !is_its_own || self.is_wait_for(index, &self.moving) {
                break;
            }
            line = earlier.line;
        }
        self.line_above_suppression(line)
    }

    fn line_above_suppression(&self, line: usize) -> usize {
        let kernel = self.code.kernel;
        start_above_suppression(kernel, line).map_or(line, |start| kernel.source.line_of(start))
    }
}

fn unfit_to_move(statement: &Statement<'_>) -> Option<&'static str> {
    if statement.labels().next().is_some() {
        Some("has a label")
    } else if statement.macro_depth + statement.repeat_depth > 0 {
        Some("lies in a macro or a repeat block")
    } else if statement.word.starts_with('.') || statement.assignment().is_some() {
        Some("is a directive")
    } else {
        None
    }
}

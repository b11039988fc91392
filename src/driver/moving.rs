//! Moves lines of a kernel, and mends its waits afterwards.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};

use super::rewait::MAX_ROUNDS;
use super::{Assembly, Driver, Shortcut};
use crate::jobs::blocking;
use crate::text::{Edit, apply_edits};
use crate::transform::{Changes, Reach, Slack, Tally};

/// Some lines that are being moved. Each stop is reached from the text as it was before the first
/// step, so that going back leaves no trace.
pub struct Move {
    start: Assembly,
    pub reach: Reach,
    slack: OnceLock<Slack>,
    shortcut: Option<Arc<Shortcut>>,
}

impl std::fmt::Debug for Move {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.reach.fmt(f)
    }
}

/// What a move needs of the waits and nops.
#[derive(Debug, Default)]
pub struct Mended {
    /// These are made in order, after the edits of the move itself.
    pub edits: Vec<Edit>,
    pub tally: Tally,
    pub warning: Option<String>,
}

impl Move {
    /// The error says why the lines cannot move at all.
    pub fn new(
        start: Assembly,
        lines: RangeInclusive<usize>,
        shortcut: Option<Arc<Shortcut>>,
    ) -> Result<Self> {
        let reach = start.with_kernels(|kernels| Reach::of(kernels, lines))?;
        Ok(Self {
            start,
            reach,
            slack: OnceLock::new(),
            shortcut,
        })
    }

    fn slack(&self) -> Slack {
        let of_start = || {
            self.start
                .with_kernels(|kernels| Slack::of(&kernels[self.reach.kernel]))
        };
        self.slack.get_or_init(of_start).clone()
    }

    fn next_round(&self, slack: &Slack, current: &Assembly) -> Result<Changes> {
        let kernel = self.reach.kernel;
        self.start.with_kernels(|old| {
            current.with_kernels(|new| match new.get(kernel) {
                Some(new) => slack.next_round(&old[kernel], new),
                None => bail!("the kernel has lost its label"),
            })
        })
    }
}

impl Driver {
    /// The error says why the lines cannot stand at this stop.
    pub async fn mend_move(&self, moving: &Arc<Move>, steps: isize) -> Result<Mended> {
        let loaded = &moving.start.loaded;
        let shortcut = moving.shortcut.as_ref();
        let moved = moving.reach.moved(steps);
        let changed = loaded.with_text(apply_edits(loaded.kernel.text(), &moved.edits));
        let shared = moving.clone();
        let (current, mut slack) = tokio::join!(
            self.assemble_soonest(shortcut, &changed),
            blocking(move || shared.slack())
        );
        let mut current = current?;
        slack.move_offsets(|offset| moved.offset_after(offset));

        let mut mended = Mended::default();
        for _ in 0..MAX_ROUNDS {
            let round = {
                let (moving, slack, current) = (moving.clone(), slack.clone(), current.clone());
                blocking(move || moving.next_round(&slack, &current))
            };
            let changes = round.await?;
            if changes.edits.is_empty() {
                mended.warning = changes.warning();
                return Ok(mended);
            }
            let text = apply_edits(current.loaded.kernel.text(), &changes.edits);
            current = self
                .assemble_soonest(shortcut, &loaded.with_text(text))
                .await?;
            for edit in &changes.edits {
                slack.move_offsets(|offset| edit.moved(offset));
            }
            mended.tally.add(changes.tally);
            mended.edits.extend(changes.edits);
        }
        bail!("its waits do not settle")
    }
}

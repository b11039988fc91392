//! The workbench. `update` changes the state and returns effects, `view` only reads it, and this file does the I/O.

mod actions;
mod app;
mod asking;
mod client;
mod editing;
mod editor;
mod files;
mod fixing;
mod input;
pub mod keymap;
mod layout;
mod look;
mod mouse;
mod overlay;
mod palette;
mod panes;
mod tabs;
mod terminal;
mod transforming;
mod update;
mod view;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossterm::event::Event;

use crate::workspace::live::{Command, Live, Update};
use crate::workspace::{Runtime, Workspace};
use app::{App, Effect};
use look::Look;
use terminal::Screen;

const SPINNER_STEP: Duration = Duration::from_millis(100);
/// Results from the background come in bursts, and need not each get a frame.
const FRAME_INTERVAL: Duration = Duration::from_millis(16);
const INTERRUPT: u8 = 2;
const HANG_UP: u8 = 1;

enum Message {
    /// The reader waits after each of these until it is told to go on.
    Input(Vec<Event>),
    Update(Box<Update>),
    Signal(u8),
}

/// Returns the signal that ended it, if one did.
pub fn run(
    workspace: Workspace,
    runtime: &Runtime,
    path: &Path,
    line: Option<usize>,
) -> Result<Option<u8>> {
    let no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let look = Look::new(&workspace.theme()?, no_colour);
    let title = path
        .canonicalize()?
        .file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
        .into_owned();
    let keymap = keymap::Keymap::with(&workspace.settings().keys)
        .context("cannot use [keys] of your config.toml")?;
    let mut app = App::new(
        title,
        workspace.out_folder(),
        (!path.is_dir()).then_some(line),
        keymap,
    );
    if crate::driver::is_built(path) {
        app.inspect(tabs::Inspected::File(path.to_owned()));
        app.zoomed = true;
    }

    let (sender, messages) = mpsc::channel();
    let (signals, updates) = (sender.clone(), sender.clone());
    runtime.on_signal(move |number| _ = signals.send(Message::Signal(number)))?;
    let live = Live::start(
        workspace,
        runtime,
        Arc::new(move |update| _ = updates.send(Message::Update(update.into()))),
    );
    let mut screen = Screen::enter()?;
    let read_on = terminal::read_input(move |events| {
        _ = sender.send(events.map_or(Message::Signal(HANG_UP), Message::Input))
    });
    let (width, height) = crossterm::terminal::size()?;
    app.on_event(Event::Resize(width, height));
    let started = Instant::now();
    let mut held_back = Vec::new();

    loop {
        app.spinner = (started.elapsed().as_millis() / SPINNER_STEP.as_millis()) as usize;
        screen.draw(|frame| view::draw(&app, &look, frame))?;
        let frame_due = Instant::now() + FRAME_INTERVAL;
        let mut wait = if app.is_busy() {
            SPINNER_STEP
        } else {
            Duration::MAX
        };
        let mut has_input = false;
        while !has_input && !wait.is_zero() {
            match held_back
                .pop()
                .map_or_else(|| messages.recv_timeout(wait), Ok)
            {
                Ok(Message::Input(events)) => {
                    events.into_iter().for_each(|event| app.on_event(event));
                    has_input = true;
                }
                Ok(Message::Update(update)) => app.on_update(*update),
                Ok(Message::Signal(number)) => return Ok(Some(number)),
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
            }
            wait = frame_due.saturating_duration_since(Instant::now());
        }
        app.settle();
        for effect in std::mem::take(&mut app.effects) {
            match effect {
                Effect::Live(command) => live.send(command),
                Effect::Keep(order) => live.keep(order),
                Effect::Copy(text) => terminal::copy(&text)?,
                Effect::Quit => return Ok(None),
                Effect::Suspend => screen.while_left(terminal::suspend)?,
                Effect::Edit { path, line } => {
                    if let Err(error) =
                        screen.while_left(|| crate::workspace::open_in_editor(&path, line))?
                    {
                        app.complain(format!("{error:#}"));
                    }
                    // Ctrl-C in the editor was meant for the editor.
                    held_back.extend(
                        messages
                            .try_iter()
                            .filter(|message| !matches!(message, Message::Signal(INTERRUPT))),
                    );
                    held_back.reverse();
                    live.send(Command::Refresh);
                }
            }
        }
        if has_input {
            read_on();
        }
    }
}

//! The workbench. Components change their state and ask for effects, drawing only reads, and this
//! file does the I/O. docs/architecture.md says how the parts fit.

pub mod actions;
mod app;
mod canvas;
mod component;
mod context;
mod editor;
mod features;
mod fuzzy;
mod input;
mod kernels;
pub mod keymap;
mod launching;
mod layout;
mod overlays;
mod panes;
mod requests;
mod scroll;
mod styled_text;
mod styles;
mod tabs;
mod terminal;

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use crossterm::event::Event;

use crate::driver::is_built;
use crate::workspace::live::{Command, KernelFile, Live, Update};
use crate::workspace::{Runtime, Workspace, open_in_editor};
use app::App;
use context::{Context, Destination, Effect};
use keymap::Keymap;
pub use launching::GivenLaunch;
use styles::Styles;
use terminal::Screen;

const SPINNER_STEP: Duration = Duration::from_millis(100);
/// Results from the background come in bursts, and need not each get a frame.
const FRAME_INTERVAL: Duration = Duration::from_millis(16);
const SIGHUP: u8 = 1;
const SIGINT: u8 = 2;

enum Message {
    /// After each of these the reader waits until it is told to go on.
    Input(Vec<Event>),
    Update(Box<Update>),
    Signal(u8),
}

/// Why it is time for the next frame, or for none.
enum Wake {
    Input,
    UpdateOrTime,
    End { signal: Option<u8> },
}

struct EventLoop {
    app: App,
    live: Live,
    screen: Screen,
    messages: Receiver<Message>,
    /// The messages that came while another program had the terminal.
    held_back: VecDeque<Message>,
}

/// What the workbench shows first.
pub enum Opening {
    Kernel { line: Option<usize> },
    Debugger(GivenLaunch),
}

fn new_app(workspace: &Workspace, path: &Path, opening: Opening) -> Result<App> {
    let keymap = Keymap::with(&workspace.settings().keys)
        .context("cannot use [keys] of your config.toml")?;
    let mut cx = Context::new(keymap, workspace.out_folder());
    if is_built(path) {
        cx.opening.built_file = Some(path.to_owned());
        cx.launching.built = Some(KernelFile::OnDisk(path.to_owned()));
        cx.screen.is_zoomed = true;
    }
    match opening {
        Opening::Kernel { .. } if path.is_dir() => {}
        Opening::Kernel { line } => {
            cx.opening.destination = Some(line.map_or(Destination::Cursor, Destination::Line))
        }
        Opening::Debugger(given) => {
            cx.launching.given = given;
            cx.run(tabs::debug::SHOW);
        }
    }
    let absolute = path.canonicalize()?;
    let title = absolute.file_name().unwrap_or(path.as_os_str());
    Ok(App::new(title.to_string_lossy().into_owned(), cx))
}

/// Returns the signal that ended the workbench, if one did.
pub fn run(
    workspace: Workspace,
    runtime: &Runtime,
    path: &Path,
    opening: Opening,
) -> Result<Option<u8>> {
    let no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let styles = Styles::new(&workspace.theme()?, no_colour);
    let mut app = new_app(&workspace, path, opening)?;

    let (sender, messages) = mpsc::channel();
    let signals = sender.clone();
    runtime.on_signal(move |number| _ = signals.send(Message::Signal(number)))?;
    let updates = sender.clone();
    let listener = Arc::new(move |update: Update| _ = updates.send(Message::Update(update.into())));
    let live = Live::start(workspace, runtime, listener);
    let screen = Screen::enter()?;
    let read_on = terminal::read_input(move |events| {
        // Input fails only when the terminal is gone.
        _ = sender.send(events.map_or(Message::Signal(SIGHUP), Message::Input));
    });

    let (width, height) = crossterm::terminal::size()?;
    app.on_event(Event::Resize(width, height));
    let event_loop = EventLoop {
        app,
        live,
        screen,
        messages,
        held_back: VecDeque::new(),
    };
    event_loop.run(&styles, read_on)
}

impl EventLoop {
    fn run(mut self, styles: &Styles, read_on: impl Fn()) -> Result<Option<u8>> {
        let started = Instant::now();
        loop {
            let spinner_step = (started.elapsed().as_millis() / SPINNER_STEP.as_millis()) as usize;
            self.screen
                .draw(|frame| self.app.draw(frame, styles, spinner_step))?;
            let wake = self.handle_messages();
            if let Wake::End { signal } = wake {
                return Ok(signal);
            }
            for effect in self.app.take_effects() {
                if self.carry_out(effect)?.is_break() {
                    return Ok(None);
                }
            }
            if let Wake::Input = wake {
                read_on();
            }
        }
    }

    fn handle_messages(&mut self) -> Wake {
        let frame_due = Instant::now() + FRAME_INTERVAL;
        let mut wait = if self.app.is_busy() {
            SPINNER_STEP
        } else {
            Duration::MAX
        };
        while !wait.is_zero() {
            let message = match self.held_back.pop_front() {
                Some(message) => Ok(message),
                None => self.messages.recv_timeout(wait),
            };
            match message {
                Ok(Message::Input(events)) => {
                    for event in events {
                        self.app.on_event(event);
                    }
                    return Wake::Input;
                }
                Ok(Message::Update(update)) => self.app.on_update(*update),
                Ok(Message::Signal(number)) => {
                    return Wake::End {
                        signal: Some(number),
                    };
                }
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => return Wake::End { signal: None },
            }
            wait = frame_due.saturating_duration_since(Instant::now());
        }
        Wake::UpdateOrTime
    }

    fn carry_out(&mut self, effect: Effect) -> Result<ControlFlow<()>> {
        match effect {
            Effect::Live(command) => self.live.send(command),
            Effect::Copy(text) => terminal::copy(&text)?,
            Effect::Suspend => self.screen.while_left(terminal::suspend)?,
            Effect::Edit { path, line } => self.run_editor(&path, line)?,
            Effect::Quit => return Ok(ControlFlow::Break(())),
        }
        Ok(ControlFlow::Continue(()))
    }

    fn run_editor(&mut self, path: &Path, line: usize) -> Result<()> {
        if let Err(error) = self.screen.while_left(|| open_in_editor(path, line))? {
            self.app.cx.complain(format!("{error:#}"));
        }
        for message in self.messages.try_iter() {
            // Ctrl-C in the editor was meant for the editor.
            if !matches!(message, Message::Signal(SIGINT)) {
                self.held_back.push_back(message);
            }
        }
        self.live.send(Command::Rescan);
        Ok(())
    }
}

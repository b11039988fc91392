//! Takes the terminal over, and gives it back whatever happens.

use std::io::{self, BufWriter, Stdout};
use std::sync::mpsc;
use std::time::Duration;

use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use crossterm::style::Print;
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

/// This asks for buttons and drags only. Crossterm's own mode also reports each move, which would
/// wake an idle workbench.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1002h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1002l\x1b[?1000l";

pub struct Screen(Terminal<CrosstermBackend<BufWriter<Stdout>>>);

fn take_over() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        Clear(ClearType::All),
        Print(MOUSE_ON),
        EnableBracketedPaste
    )
}

fn give_back() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        let _ = execute!(
            io::stdout(),
            DisableBracketedPaste,
            Print(MOUSE_OFF),
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

impl Screen {
    pub fn enter() -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
            // After a panic in a background job, the screen would go on drawing over the shell.
            std::process::exit(2);
        }));
        let screen = Self(Terminal::new(CrosstermBackend::new(
            BufWriter::with_capacity(1 << 16, io::stdout()),
        ))?);
        take_over()?;
        Ok(screen)
    }

    pub fn draw(&mut self, view: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        self.0.draw(view).map(drop)
    }

    /// Runs something that needs the terminal for itself.
    pub fn while_left<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        give_back();
        let result = work();
        take_over()?;
        // Forgets the last frame, so that the next is drawn in full.
        self.0.swap_buffers();
        Ok(result)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

/// This uses the OSC 52 sequence, which also works over SSH.
pub fn copy(text: &str) -> io::Result<()> {
    execute!(
        io::stdout(),
        crossterm::clipboard::CopyToClipboard::to_clipboard_from(text)
    )
}

/// Stops the process, as Ctrl-Z does outside raw mode.
pub fn suspend() {
    let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::TSTP);
}

/// Passes on all events that are waiting, then reads no more until the returned function is called.
/// That way no reader is at work while an editor has the terminal.
pub fn read_input(deliver: impl Fn(io::Result<Vec<Event>>) + Send + 'static) -> impl Fn() {
    let read_all = || {
        let mut events = vec![event::read()?];
        while events.len() < 1024 && event::poll(Duration::from_micros(100))? {
            events.push(event::read()?);
        }
        Ok(events)
    };
    let (go_on, told_to) = mpsc::channel();
    std::thread::spawn(move || {
        deliver(read_all());
        while told_to.recv().is_ok() {
            deliver(read_all());
        }
    });
    move || _ = go_on.send(())
}

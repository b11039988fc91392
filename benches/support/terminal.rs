use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{WAVEBENCH, folders_in};

const ROWS: u16 = 60;
const COLUMNS: u16 = 200;

/// What is on the screen, and when that arrived.
type Screen = (Mutex<(String, Instant)>, Condvar);

/// The workbench in a pseudo-terminal, with folders of its own.
pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    screen: Arc<Screen>,
    _kept: (Box<dyn MasterPty + Send>, tempfile::TempDir),
}

impl Terminal {
    pub fn open(folder: &Path, flags: &[&str]) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows: ROWS,
                cols: COLUMNS,
                ..PtySize::default()
            })
            .expect("a terminal");
        let (home, mut command) = (
            tempfile::tempdir().expect("a scratch folder"),
            CommandBuilder::new(WAVEBENCH),
        );
        command.arg(folder);
        command.args(flags);
        folders_in(home.path())
            .into_iter()
            .for_each(|(name, folder)| command.env(name, folder));
        let screen = Arc::new((Mutex::new((String::new(), Instant::now())), Condvar::new()));
        let (mut output, shared) = (
            pair.master.try_clone_reader().expect("a reader"),
            screen.clone(),
        );
        std::thread::spawn(move || {
            let mut emulator = vt100::Parser::new(
                ROWS.try_into().expect("rows"),
                COLUMNS.try_into().expect("columns"),
                0,
            );
            let mut bytes = [0; 1 << 16];
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                let arrived = Instant::now();
                emulator.process(&bytes[..length]);
                *shared
                    .0
                    .lock()
                    .unwrap_or_else(std::sync::PoisonError::into_inner) =
                    (emulator.screen().contents(), arrived);
                shared.1.notify_all();
            }
        });
        let child = pair.slave.spawn_command(command).expect("wavebench starts");
        let terminal = Self {
            child,
            keyboard: pair.master.take_writer().expect("a writer"),
            screen,
            _kept: (pair.master, home),
        };
        terminal.wait(|screen| screen.contains("Kernels"));
        terminal
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard
            .write_all(keys.as_bytes())
            .expect("the terminal is open");
    }

    pub fn shows(&self, text: &str) -> bool {
        self.screen.0.lock().expect("no panic").0.contains(text)
    }

    /// When the screen came to hold it.
    pub fn wait(&self, holds: impl Fn(&str) -> bool) -> Instant {
        let screen = self.screen.0.lock().expect("no panic");
        let (screen, waited) = self
            .screen
            .1
            .wait_timeout_while(screen, Duration::from_secs(40), |(text, _)| !holds(text))
            .expect("no panic");
        assert!(!waited.timed_out(), "gave up waiting:\n{}", screen.0);
        screen.1
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

//! The real binary in a pseudo-terminal. Tests wait for what the screen shows, and never for a time.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};

use crate::project::{Project, WAVEBENCH, eventually};

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    pty: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    emulator: Arc<Mutex<vt100::Parser>>,
    pub received: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    pub fn open(project: &Project, arguments: &[&str], size: (u16, u16)) -> Self {
        let terminal = Self::start(project, arguments, size);
        terminal.until("it has taken the terminal", vt100::Screen::alternate_screen);
        terminal
    }

    pub fn start(project: &Project, arguments: &[&str], (cols, rows): (u16, u16)) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
        let mut command = CommandBuilder::new(WAVEBENCH);
        command.args(arguments);
        command.cwd(project.path(""));
        command.env_clear();
        project
            .environment
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let emulator = Arc::new(Mutex::new(vt100::Parser::new(
            rows.try_into().unwrap(),
            cols.try_into().unwrap(),
            0,
        )));
        let (mut output, feeding) = (pair.master.try_clone_reader().unwrap(), emulator.clone());
        let received = Arc::new(Mutex::new(Vec::new()));
        let receiving = received.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                receiving.lock().unwrap().extend(&bytes[..length]);
                feeding.lock().unwrap().process(&bytes[..length]);
            }
        });
        Self {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            pty: pair.master,
            emulator,
            received,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Stops typing. Esc alone cannot be told from the start of the next key until it has been read.
    pub fn escape(&mut self) -> &mut Self {
        self.sees("TYPING").press("\x1b").loses("TYPING")
    }

    fn place_of(&mut self, text: &str) -> String {
        self.sees(&regex::escape(text));
        let screen = self.screen();
        let place = |(row, line): (usize, String)| {
            Some(format!(
                "{};{}",
                line[..line.find(text)?].chars().count() + 1,
                row + 1
            ))
        };
        screen
            .rows(0, screen.size().1.get())
            .enumerate()
            .find_map(place)
            .unwrap()
    }

    /// Clicks on the first place that shows `text`.
    pub fn click(&mut self, text: &str) -> &mut Self {
        let at = self.place_of(text);
        self.press(&format!("\x1b[<0;{at}M\x1b[<0;{at}m"))
    }

    pub fn drag(&mut self, from: &str, to: &str) -> &mut Self {
        let (from, to) = (self.place_of(from), self.place_of(to));
        self.press(&format!("\x1b[<0;{from}M\x1b[<32;{to}M\x1b[<0;{to}m"))
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        // The emulator stays large enough for a frame that is on its way.
        self.pty
            .resize(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
    }

    pub fn screen(&self) -> vt100::Screen {
        self.emulator.lock().unwrap().screen().clone()
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&vt100::Screen) -> bool) {
        let waited = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            eventually(what, || holds(&self.screen()))
        }));
        assert!(
            waited.is_ok(),
            "gave up waiting until {what}:\n{}",
            self.screen().contents()
        );
    }

    /// Waits until one row matches the regular expression.
    #[track_caller]
    pub fn sees(&mut self, pattern: &str) -> &mut Self {
        let regex = regex::Regex::new(pattern).unwrap();
        self.until(pattern, |screen| {
            screen
                .rows(0, screen.size().1.get())
                .any(|row| regex.is_match(&row))
        });
        self
    }

    #[track_caller]
    pub fn loses(&mut self, text: &str) -> &mut Self {
        self.until(&format!("{text} is gone"), |screen| {
            !screen.contents().contains(text)
        });
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill_process(
            Pid::from_raw(self.child.process_id().unwrap() as i32).unwrap(),
            signal,
        )
        .unwrap();
        self
    }

    /// Writes then fail as they do on a full disk.
    pub fn limit_file_size(&mut self, bytes: u64) -> &mut Self {
        let limit = Rlimit {
            current: Some(bytes),
            maximum: None,
        };
        prlimit(
            Pid::from_raw(self.child.process_id().unwrap() as i32),
            Resource::Fsize,
            limit,
        )
        .unwrap();
        self
    }

    pub fn ends(&mut self) {
        eventually("it ends", || self.child.try_wait().unwrap().is_some());
    }

    /// Waits for the end, and checks that the terminal is as a shell needs it.
    #[track_caller]
    pub fn ends_with(&mut self, status: u32) {
        self.ends();
        assert_eq!(
            self.child.wait().unwrap().exit_code(),
            status,
            "{}",
            self.screen().contents()
        );
        self.until("the terminal is restored", |screen| {
            !screen.alternate_screen()
                && !screen.hide_cursor()
                && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
        });
        assert!(format!("{:?}", self.pty.get_termios().unwrap().local_flags).contains("ICANON"));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

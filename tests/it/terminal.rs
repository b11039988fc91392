//! A program in a pseudo-terminal, for tests and benchmarks. They wait for what the screen shows,
//! and never for a time.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};

const PATIENCE: Duration = Duration::from_secs(40);

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    pty: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    display: Arc<Display>,
}

struct Display {
    output: Mutex<Output>,
    changed: Condvar,
}

/// What the program has written so far.
struct Output {
    bytes: Vec<u8>,
    emulator: vt100::Parser,
    last_arrival: Instant,
    has_ended: bool,
}

impl Display {
    fn follow(&self, mut reader: impl Read) {
        let mut buffer = [0; 1 << 16];
        while let Ok(length @ 1..) = reader.read(&mut buffer) {
            let arrival = Instant::now();
            let mut output = self.output.lock().unwrap();
            output.bytes.extend(&buffer[..length]);
            output.emulator.process(&buffer[..length]);
            output.last_arrival = arrival;
            self.changed.notify_all();
        }
        self.output.lock().unwrap().has_ended = true;
        self.changed.notify_all();
    }
}

fn pty_size(columns: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols: columns,
        ..PtySize::default()
    }
}

/// The program gets only the variables that `command` sets.
fn for_pty(command: &Command) -> CommandBuilder {
    let mut builder = CommandBuilder::new(command.get_program());
    builder.args(command.get_args());
    builder.cwd(command.get_current_dir().unwrap_or(".".as_ref()));
    builder.env_clear();
    for (name, value) in command.get_envs() {
        builder.env(name, value.unwrap());
    }
    builder
}

fn rows_of(screen: &vt100::Screen) -> impl Iterator<Item = String> {
    let (_, columns) = screen.size();
    screen.rows(0, columns.get())
}

impl Terminal {
    pub fn spawn(command: &Command, (columns, rows): (u16, u16)) -> Self {
        let pty = native_pty_system()
            .openpty(pty_size(columns, rows))
            .unwrap();
        let output = Output {
            bytes: Vec::new(),
            emulator: vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0),
            last_arrival: Instant::now(),
            has_ended: false,
        };
        let display = Arc::new(Display {
            output: Mutex::new(output),
            changed: Condvar::new(),
        });
        let child = pty.slave.spawn_command(for_pty(command)).unwrap();
        let reader = pty.master.try_clone_reader().unwrap();
        let shared = display.clone();
        std::thread::spawn(move || shared.follow(reader));
        Self {
            child,
            keyboard: pty.master.take_writer().unwrap(),
            pty: pty.master,
            display,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Stops typing. Esc alone cannot be told from the start of the next key until it is read.
    pub fn escape(&mut self) -> &mut Self {
        self.sees("TYPING").press("\x1b").loses("TYPING")
    }

    /// The first place that shows `text`, as mouse reports write it.
    fn place_of(&mut self, text: &str) -> String {
        self.until_shown(text);
        for (index, row) in rows_of(&self.screen()).enumerate() {
            if let Some(start) = row.find(text) {
                return format!("{};{}", row[..start].chars().count() + 1, index + 1);
            }
        }
        panic!("{text} has gone from the screen");
    }

    pub fn click(&mut self, text: &str) -> &mut Self {
        let at = self.place_of(text);
        self.press(&format!("\x1b[<0;{at}M\x1b[<0;{at}m"))
    }

    pub fn drag(&mut self, from: &str, to: &str) -> &mut Self {
        let from = self.place_of(from);
        let to = self.place_of(to);
        self.press(&format!("\x1b[<0;{from}M\x1b[<32;{to}M\x1b[<0;{to}m"))
    }

    /// The emulator keeps its size, so that it has room for a frame that is on its way.
    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.pty.resize(pty_size(columns, rows)).unwrap();
    }

    pub fn screen(&self) -> vt100::Screen {
        self.display
            .output
            .lock()
            .unwrap()
            .emulator
            .screen()
            .clone()
    }

    /// Every byte that the program has written so far.
    pub fn received(&self) -> String {
        String::from_utf8_lossy(&self.display.output.lock().unwrap().bytes).into_owned()
    }

    #[track_caller]
    fn wait_for(&self, what: &str, holds: impl Fn(&Output) -> bool) -> MutexGuard<'_, Output> {
        let output = self.display.output.lock().unwrap();
        let waited = self
            .display
            .changed
            .wait_timeout_while(output, PATIENCE, |output| !holds(output));
        let (output, timeout) = waited.unwrap();
        assert!(
            !timeout.timed_out(),
            "gave up waiting until {what}:\n{}",
            output.emulator.screen().contents()
        );
        output
    }

    /// Returns when the last output arrived that the screen then showed.
    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&vt100::Screen) -> bool) -> Instant {
        self.wait_for(what, |output| holds(output.emulator.screen()))
            .last_arrival
    }

    #[track_caller]
    pub fn until_shown(&self, text: &str) -> Instant {
        self.until(text, |screen| screen.contents().contains(text))
    }

    /// Waits until one row matches the regular expression.
    #[track_caller]
    pub fn sees(&mut self, pattern: &str) -> &mut Self {
        let regex = regex::Regex::new(pattern).unwrap();
        self.until(pattern, |screen| {
            rows_of(screen).any(|row| regex.is_match(&row))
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

    pub fn process_id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.process_id() as i32).unwrap()
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill_process(self.pid(), signal).unwrap();
        self
    }

    /// Writes then fail as they do on a full disk.
    pub fn limit_file_size(&mut self, bytes: u64) -> &mut Self {
        let limit = Rlimit {
            current: Some(bytes),
            maximum: None,
        };
        prlimit(Some(self.pid()), Resource::Fsize, limit).unwrap();
        self
    }

    /// Waits for the end of the program and of its output, and returns the exit status.
    #[track_caller]
    pub fn ends(&mut self) -> u32 {
        drop(self.wait_for("it ends", |output| output.has_ended));
        self.child.wait().unwrap().exit_code()
    }

    /// Waits for the end, and checks that the terminal is as a shell needs it.
    #[track_caller]
    pub fn ends_with(&mut self, status: u32) {
        assert_eq!(self.ends(), status, "{}", self.screen().contents());
        let screen = self.screen();
        assert!(!screen.alternate_screen());
        assert!(!screen.hide_cursor());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        let modes = self.pty.get_termios().unwrap().local_flags;
        assert!(format!("{modes:?}").contains("ICANON"));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

//! A small process that outlives wavebench by a moment, and ends the tools that a SIGKILL would leave running.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

pub const GUARD_ARGUMENT: &str = "__guard";
/// For a launcher to cancel what it has started elsewhere.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub(super) enum Order {
    Watch,
    Forget,
    End,
}

pub(super) fn tell(order: Order, leader: Pid) {
    static GUARD: LazyLock<Option<ChildStdin>> = LazyLock::new(|| {
        let mut command = Command::new(super::own_program().ok()?);
        command
            .arg(GUARD_ARGUMENT)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
            .current_dir("/")
            .process_group(0)
            .spawn()
            .ok()?
            .stdin
    });
    if let Some(mut guard) = GUARD.as_ref() {
        let _ =
            guard.write_all(format!("{} {}\n", order as u8, leader.as_raw_nonzero()).as_bytes());
    }
}

fn end(leader: Pid) {
    if kill_process_group(leader, Signal::TERM).is_ok() {
        std::thread::sleep(GRACE);
        let _ = kill_process_group(leader, Signal::KILL);
    }
}

pub fn serve_as_guard() {
    let parse = |line: String| {
        line.split_once(' ').and_then(|(order, id)| {
            Some((order.parse::<u8>().ok()?, Pid::from_raw(id.parse().ok()?)?))
        })
    };
    std::thread::scope(|scope| {
        let mut watched = HashSet::new();
        for (order, leader) in io::stdin().lines().map_while(Result::ok).filter_map(parse) {
            if order == Order::Watch as u8 {
                watched.insert(leader);
            } else if watched.remove(&leader) && order == Order::End as u8 {
                scope.spawn(move || end(leader));
            }
        }
        watched
            .into_iter()
            .for_each(|leader| _ = scope.spawn(move || end(leader)));
    });
}

//! A small process that outlives wavebench by a moment, and ends the tools that a SIGKILL would
//! leave running. It reads one order a line from its stdin.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

pub const GUARD_ARGUMENT: &str = "__guard";
/// The time between SIGTERM and SIGKILL, in which a launcher can cancel what it started elsewhere.
const GRACE: Duration = Duration::from_secs(2);

/// What the guard is to do with a process group.
#[derive(Clone, Copy)]
pub(super) enum Order {
    /// End it when wavebench is gone.
    Watch,
    /// Stop watching it.
    Forget,
    /// End it now.
    End,
}

/// The first order starts the guard.
pub(super) fn send(order: Order, leader: Pid) {
    static GUARD: LazyLock<Option<ChildStdin>> = LazyLock::new(start);
    if let Some(mut guard) = GUARD.as_ref() {
        // A single write keeps the lines of several threads apart.
        let line = format!("{} {}\n", order as u8, leader.as_raw_nonzero());
        let _ = guard.write_all(line.as_bytes());
    }
}

fn start() -> Option<ChildStdin> {
    let guard = Command::new(super::own_program().ok()?)
        .arg(GUARD_ARGUMENT)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .current_dir("/")
        .process_group(0)
        .spawn();
    guard.ok()?.stdin
}

pub fn serve_as_guard() {
    std::thread::scope(|scope| {
        let mut watched = HashSet::new();
        for line in io::stdin().lines().map_while(Result::ok) {
            let Some((order, leader)) = parse_order(&line) else {
                continue;
            };
            match order {
                Order::Watch => {
                    watched.insert(leader);
                }
                Order::Forget => {
                    watched.remove(&leader);
                }
                Order::End => {
                    if watched.remove(&leader) {
                        scope.spawn(move || end(leader));
                    }
                }
            }
        }
        // The pipe has closed, so wavebench is gone.
        for leader in watched {
            scope.spawn(move || end(leader));
        }
    });
}

fn parse_order(line: &str) -> Option<(Order, Pid)> {
    let (number, leader) = line.split_once(' ')?;
    let number: u8 = number.parse().ok()?;
    let order = [Order::Watch, Order::Forget, Order::End]
        .into_iter()
        .find(|&order| order as u8 == number)?;
    Some((order, Pid::from_raw(leader.parse().ok()?)?))
}

fn end(leader: Pid) {
    if kill_process_group(leader, Signal::TERM).is_ok() {
        std::thread::sleep(GRACE);
        let _ = kill_process_group(leader, Signal::KILL);
    }
}

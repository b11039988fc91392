//! Process groups that do not outlive the job that started them.

use std::io;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

use super::guard::{self, Order};
use super::priority;

/// A child in a process group of its own, all of which dies when this is dropped.
/// Tokio's `kill_on_drop` would miss what a compiler driver or a launcher has started.
pub struct Group {
    pub child: Child,
    is_left_to_guard: bool,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let group = Self::spawn_urgent(command)?;
        if let Some(leader) = group.leader() {
            priority::lower_group(leader);
        }
        Ok(group)
    }

    /// Starts work that a key is waiting for, and so does not lower its priority.
    pub fn spawn_urgent(command: &mut Command) -> io::Result<Self> {
        Ok(Self {
            child: command.process_group(0).spawn()?,
            is_left_to_guard: false,
        })
    }

    /// The child's id, until it has been waited for.
    fn leader(&self) -> Option<Pid> {
        Pid::from_raw(self.child.id()?.try_into().ok()?)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.is_left_to_guard
            && let Some(leader) = self.leader()
        {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// How a tool is ended when its job is cancelled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OnCancel {
    Kill,
    /// The guard sends SIGTERM, and SIGKILL a moment later.
    Terminate,
}

/// A group that the guard ends if wavebench is killed. A worker needs no guard, since it ends when
/// its pipe does.
pub(super) struct GuardedGroup {
    group: Group,
    /// The id that the guard knows. The group itself forgets it once the child has ended.
    leader: Option<Pid>,
    on_cancel: OnCancel,
}

impl GuardedGroup {
    pub(super) fn spawn(command: &mut Command, on_cancel: OnCancel) -> io::Result<Self> {
        let group = Group::spawn(command)?;
        let leader = group.leader();
        if let Some(leader) = leader {
            guard::send(Order::Watch, leader);
        }
        Ok(Self {
            group,
            leader,
            on_cancel,
        })
    }

    pub(super) fn child(&mut self) -> &mut Child {
        &mut self.group.child
    }
}

impl Drop for GuardedGroup {
    fn drop(&mut self) {
        let Some(leader) = self.leader else {
            return;
        };
        let is_running = self.group.leader().is_some();
        if is_running && self.on_cancel == OnCancel::Terminate {
            self.group.is_left_to_guard = true;
            guard::send(Order::End, leader);
        } else {
            guard::send(Order::Forget, leader);
        }
    }
}

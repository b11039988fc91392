//! Brings each answer of the background to the component that waits for it.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use crate::workspace::live::{Answer, Command, RequestError, RequestId};

type Mailbox = Cell<Option<Result<Answer, RequestError>>>;

/// An answer that is on its way. Dropping it cancels the request. The default waits for nothing.
#[derive(Default)]
pub struct Awaited(Rc<Mailbox>);

impl Awaited {
    /// Returns the answer once, when it has come.
    pub fn take(&self) -> Option<Result<Answer, RequestError>> {
        self.0.take()
    }
}

#[derive(Default)]
pub struct Requests {
    waiting: HashMap<RequestId, Weak<Mailbox>>,
    sent_so_far: u64,
}

impl Requests {
    pub fn start(&mut self) -> (RequestId, Awaited) {
        self.sent_so_far += 1;
        let id = RequestId(self.sent_so_far);
        let awaited = Awaited::default();
        self.waiting.insert(id, Rc::downgrade(&awaited.0));
        (id, awaited)
    }

    pub fn deliver(&mut self, id: RequestId, answer: Result<Answer, RequestError>) {
        if let Some(mailbox) = self.waiting.remove(&id).and_then(|weak| weak.upgrade()) {
            mailbox.set(Some(answer));
        }
    }

    /// Cancels the requests whose answer nobody waits for any more.
    pub fn cancel_abandoned(&mut self) -> Vec<Command> {
        let abandoned = self
            .waiting
            .extract_if(|_, mailbox| mailbox.strong_count() == 0);
        abandoned.map(|(id, _)| Command::Cancel(id)).collect()
    }
}

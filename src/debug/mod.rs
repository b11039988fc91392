//! The debugger. A [`Session`] takes [`Order`]s and answers with a [`Frame`], which is plain data
//! for a front to draw. docs/debugging.md says what it does for its user.

mod commands;
mod condition;
mod copies;
mod datum;
mod elements;
mod format;
mod frame;
mod input_rows;
mod inputs;
mod listing;
mod motion;
mod names;
mod order;
mod origin;
mod prints;
mod resume;
mod scene;
mod session;
mod stops;
mod timeline;
mod views;
mod writers;

pub use frame::Frame;
pub use order::{Direction, Motion, Order, Pane, Room, Rooms};
pub use prints::{Print, PrintRequest, Printed, Prints};
pub use resume::Resume;
pub use session::{Known, Note, Session, Start};
pub use views::{Cell, Grid, Mark, Spot, View};

//! The parts of the screen, other than the tabs.

mod code;
mod code_lines;
mod footer;
mod header;
mod list;
mod list_filter;
mod list_labels;
mod list_rows;
mod problems;
mod reader;
mod resources;
mod schedule_gutter;

pub use code::CodePane;
pub use footer::Footer;
pub use header::Header;
pub use list::KernelList;
pub use problems::{Problems, ProblemsPane};
pub use reader::Reader;
pub use resources::draw_resources;

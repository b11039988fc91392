//! Comparing dataflow, recomputing waits, and moving instructions.

mod dataflow;
mod moving;
mod properties;
mod registers;
mod rewait;
mod screen;

use crate::code::wrapped;
use crate::project::Project;

/// Writes a kernel around `body`, whose instructions are parted by `;`.
fn write_kernel(project: &Project, file: &str, target: &str, body: &str) {
    project.write(file, wrapped("k", target, &body.replace(';', "\n")));
}

fn instructions(body: &str) -> Vec<&str> {
    body.split([';', '\n'])
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect()
}

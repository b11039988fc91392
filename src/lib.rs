//! A terminal workbench for AMD GPU assembly kernels. The interface for other programs is the
//! command line, with `--format json`; docs/architecture.md maps the modules.

mod analysis;
mod asm;
mod cli;
mod client;
mod codeobj;
mod dataflow;
mod debug;
mod diagnostic;
mod driver;
mod embed;
mod emulator;
mod gemm;
mod highlight;
mod ide;
mod inspect;
mod isa;
mod jobs;
mod kernel;
mod lsp;
mod program;
mod report;
mod rules;
mod schedule;
mod settings;
mod store;
mod tensile;
mod text;
mod toolchain;
mod transform;
mod tui;
mod workspace;
mod yaml;

/// Runs wavebench on the process's arguments. It starts its own executable again for LLVM's
/// workers, so this must be all that `main` does.
pub fn run() -> std::process::ExitCode {
    cli::run()
}

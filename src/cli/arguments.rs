use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::isa::Target;
use crate::workspace::{BuildId, CodeObjectVersion, Layer};

/// A terminal workbench for AMD GPU assembly kernels. Without a command it opens the workbench.
#[derive(Parser)]
#[command(
    name = "wavebench",
    version,
    args_conflicts_with_subcommands = true,
    after_help = "Exit status: 0 clean, 1 findings or a failed build, 2 wrong use or a failure of wavebench."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub workbench: super::workbench::Arguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// List kernels with their targets
    List(super::list::Arguments),
    /// Validate kernels
    Check(super::check::Arguments),
    /// Assemble, link and bundle kernels into a code object for each target
    Build(super::build::Arguments),
    /// Look Tensile's parameters up, or import them from a checkout
    Params(super::params::Arguments),
    /// Say what a rule finds and why it matters
    Explain(super::explain::Arguments),
    /// Show which toolchains were found and what each can build
    Doctor(super::doctor::Arguments),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
}

/// How kernels are read.
#[derive(Args)]
pub struct Reading {
    /// tensilelite (the default), tensilelite-next, plain, or a table from `params import`
    #[arg(long, value_name = "NAME", env = "WAVEBENCH_DIALECT")]
    dialect: Option<String>,
    /// The target of files that name none; of the others, only those for it are taken
    #[arg(long, value_name = "GFX", value_delimiter = ',', env = "WAVEBENCH_ARCH")]
    arch: Option<Vec<Target>>,
}

/// How kernels are assembled.
#[derive(Args)]
pub struct Assembling {
    /// Try this first: builtin, a clang, or a folder that holds one
    #[arg(long, value_name = "builtin|PATH", env = "WAVEBENCH_TOOLCHAIN")]
    toolchain: Option<String>,
    /// 4 (the default), 5 or 6; a directive in the file wins
    #[arg(long, value_name = "N")]
    code_object_version: Option<CodeObjectVersion>,
    /// Neither read nor write the cache
    #[arg(long)]
    pub no_cache: bool,
    /// How many tools run at once [default: one for each core]
    #[arg(short, long, value_name = "N", env = "WAVEBENCH_JOBS")]
    jobs: Option<NonZeroUsize>,
}

/// What is written.
#[derive(Args)]
pub struct Output {
    /// Write DIR/<gfx>/TensileLibrary_<gfx>.co
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write the linked ELF, not a compressed bundle
    #[arg(long)]
    no_compress: bool,
    /// sha1 (the default), md5, fast, uuid, none, or 0x and hex bytes
    #[arg(long, value_name = "KIND")]
    build_id: Option<BuildId>,
    /// Add a line table
    #[arg(short = 'g', long)]
    debug_info: bool,
}

impl Reading {
    pub fn layer(&self) -> Layer {
        Layer { dialect: self.dialect.clone(), arch: self.arch.clone(), ..Layer::default() }
    }
}

impl Assembling {
    pub fn layer(&self) -> Layer {
        Layer {
            toolchain: self.toolchain.clone(),
            code_object_version: self.code_object_version,
            jobs: self.jobs,
            ..Layer::default()
        }
    }
}

impl Output {
    pub fn layer(&self) -> Layer {
        Layer {
            out: self.out.clone(),
            compress: self.no_compress.then_some(false),
            build_id: self.build_id.clone(),
            debug_info: self.debug_info.then_some(true),
            ..Layer::default()
        }
    }
}

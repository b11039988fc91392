use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::asm::defsyms;
use crate::driver::GitCheckout;
use crate::isa::Target;
use crate::settings::{BuildId, CodeObjectVersion, Embedding, Layer};
use crate::workspace::Workspace;

/// A terminal workbench for AMD GPU assembly kernels. Without a command it opens the workbench.
#[derive(Parser)]
#[command(
    name = "wavebench",
    version,
    args_conflicts_with_subcommands = true,
    after_help = "Exit status: 0 clean, 1 findings or a failed build, 2 wrong use or a failure of \
        wavebench."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub workbench: super::workbench::Arguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Look at a folder, and propose its settings and a hook for git
    Init(super::init::Arguments),
    /// List kernels with their targets
    List(super::list::Arguments),
    /// Validate kernels
    Check(super::check::Arguments),
    /// Run GEMM kernels on the CPU, and compare their results with a reference
    Test(super::test::Arguments),
    /// Run any kernel on the CPU, on buffers from .npy files
    Emulate(super::emulate::Arguments),
    /// Step through one launch on the CPU, forwards and backwards, in the workbench
    Debug(Box<super::workbench::DebugArguments>),
    /// Count what each line costs in one launch on the CPU, and estimate its cycles
    Profile(super::profile::Arguments),
    /// Assemble, link and bundle kernels into a code object for each target
    Build(super::build::Arguments),
    /// Write code objects and a master library as Tensile's embedded C++ source
    Embed(super::embed::Arguments),
    /// Show what is inside a built file
    Inspect(super::inspect::Arguments),
    /// Compare kernels, libraries, folders or git's revisions: code, figures, findings and tests
    Diff(super::diff::Arguments),
    /// Show resources, occupancy, loops, register pressure, an estimate of cycles, and hints
    Analyze(super::analyze::Arguments),
    /// Turn raw words, or a kernel of a built file, into text with labels
    Lift(super::transform::Lift),
    /// Move kernels to another target, and report what breaks
    Retarget(super::transform::Retarget),
    /// Rename a kernel's file and its symbols together
    Rename(super::transform::Rename),
    /// Recompute waits and nops: the loosest that are safe
    Rewait(super::transform::Rewait),
    /// Make a kernel from a template
    New(super::new::Arguments),
    /// Make a custom kernel of assembly from Tensile's generator or from a compiler
    Adopt(super::transform::Adopt),
    /// Serve an editor as a language server, on stdin and stdout
    Lsp(super::lsp::Arguments),
    /// Build Tensile's client, and run a kernel with it
    Client(Box<super::client::Arguments>),
    /// Look Tensile's parameters up, or import them from a checkout
    Params(super::params::Arguments),
    /// Say what a rule finds and why it matters
    Explain(super::explain::Arguments),
    /// Show which toolchains were found and what each can build
    Doctor(super::doctor::Arguments),
    /// Print the completion script for a shell
    Completions(super::completions::Arguments),
    /// Print the manual page, for `man -l -`
    Man,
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
    /// The target of files that name none, such as gfx90a:xnack-; of the others, only those for it
    /// are taken
    #[arg(
        long,
        value_name = "GFX",
        value_delimiter = ',',
        env = "WAVEBENCH_ARCH"
    )]
    arch: Option<Vec<Target>>,
    /// Look for included files here, after the kernel's own folder; may be repeated
    #[arg(short = 'I', long = "include-dir", value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Give a symbol an integer value, as the assembler's --defsym does; may be repeated
    #[arg(short = 'D', long = "defsym", value_name = "NAME=VALUE", value_parser = defsyms::parse)]
    defsyms: Vec<(String, i64)>,
}

/// How kernels are assembled.
#[derive(Args)]
struct Assembling {
    /// Try this first: builtin, a clang, or a folder that holds one
    #[arg(long, value_name = "builtin|PATH", env = "WAVEBENCH_TOOLCHAIN")]
    toolchain: Option<String>,
    /// 4 (the default), 5 or 6; a directive in the file wins
    #[arg(long, value_name = "N")]
    code_object_version: Option<CodeObjectVersion>,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// How many tools run at once [default: one for each core]
    #[arg(short, long, value_name = "N", env = "WAVEBENCH_JOBS")]
    jobs: Option<NonZeroUsize>,
    /// CPU time for assembling one kernel, plus a second for each MiB of it [default: 10]
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<NonZeroU32>,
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
    /// End a build of all libraries by embedding them in this C++ file
    #[arg(long = "embed", value_name = "OUT.cpp")]
    embedded: Option<PathBuf>,
    #[command(flatten)]
    embed: Embed,
}

#[derive(Args)]
pub struct Embed {
    /// The master library to embed before the code objects
    #[arg(long, value_name = "MASTER")]
    library: Option<PathBuf>,
    /// The key under which the program finds the embedded files
    #[arg(long)]
    key: Option<String>,
    /// The master library's C++ type [default: the SolutionLibrary of the namespace]
    #[arg(long, value_name = "TYPE")]
    class: Option<String>,
    /// Tensile (the default), or TensileLite for today's hipBLASLt
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
}

impl Embed {
    pub fn embedding(&self, file: Option<PathBuf>) -> Embedding {
        Embedding {
            file,
            library: self.library.clone(),
            key: self.key.clone(),
            class: self.class.clone(),
            namespace: self.namespace.clone(),
        }
    }
}

/// What every command takes that assembles or decodes.
#[derive(Args)]
pub struct Tools {
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    assembling: Assembling,
}

impl Tools {
    /// `own` holds the command's other flags.
    pub async fn open(&self, roots: Vec<PathBuf>, own: Layer) -> anyhow::Result<Workspace> {
        let workspace = Workspace::open(roots, own.over(self.layer()), !self.assembling.no_cache)?;
        workspace.driver.toolchains.verify_named().await?;
        Ok(workspace)
    }

    pub async fn open_checkout(&self, checkout: &GitCheckout) -> anyhow::Result<Workspace> {
        let workspace =
            Workspace::open_checkout(checkout, self.layer(), !self.assembling.no_cache)?;
        workspace.driver.toolchains.verify_named().await?;
        Ok(workspace)
    }

    fn layer(&self) -> Layer {
        self.reading.layer().over(self.assembling.layer())
    }
}

impl Reading {
    pub fn layer(&self) -> Layer {
        Layer {
            dialect: self.dialect.clone(),
            arch: self.arch.clone(),
            include_dirs: self.include_dirs.clone(),
            defsyms: self.defsyms.iter().cloned().collect(),
            ..Layer::default()
        }
    }
}

impl Assembling {
    pub fn layer(&self) -> Layer {
        Layer {
            toolchain: self.toolchain.clone(),
            code_object_version: self.code_object_version,
            jobs: self.jobs,
            time_limit: self.time_limit,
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
            embed: self.embed.embedding(self.embedded.clone()),
            ..Layer::default()
        }
    }
}

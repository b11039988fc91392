//! One kernel to one object, through the cache.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::object::Tools;
use super::{Driver, Event, Loaded, Observer, wave_size};
use crate::asm::Scan;
use crate::asm::messages::MAIN_FILE;
use crate::diagnostic::{Diagnostic, Location};
use crate::isa::Target;
use crate::jobs::{Exit, blocking};
use crate::rules;
use crate::settings::CodeObjectVersion;
use crate::store::{Dependency, Includes, Key, OpenedFile};
use crate::text::Source;
use crate::toolchain::{Assembly, Made};

/// The assembler runs again when an included file has changed or appeared under it. In git's copy
/// each run brings in one more level of the includes that macros name, and LLVM allows 20 levels.
const MAX_RUNS: usize = 21;

/// What the cache holds beside an object.
#[derive(Serialize, Deserialize)]
pub(super) struct CachedRun {
    pub output: String,
    wave_size: Option<u32>,
    pub dependencies: Vec<Dependency>,
}

pub struct Assembled {
    /// The kernel, with the includes that the assembler read.
    pub loaded: Arc<Loaded>,
    /// There is no object after an error.
    pub object: Option<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// The code-object version that the text states, unless it states several. In clang a directive
/// beats the flag. The built-in toolchain would let the flag win, so it is given this value.
fn stated_version(loaded: &Loaded) -> Option<CodeObjectVersion> {
    const DIRECTIVE: &str = ".amdhsa_code_object_version";
    let declarations = loaded.kernel.declarations(DIRECTIVE);
    if let Some(certain) = declarations.iter().rfind(|found| found.is_certain)
        && let Some(version) = certain.value
    {
        return version.to_string().parse().ok();
    }
    let mut stated = Vec::new();
    for directive in loaded.kernel.directives(DIRECTIVE) {
        stated.push(loaded.kernel.source.slice(directive.operands));
    }
    for (_, source) in loaded.includes.sources.iter() {
        for directive in Scan::new(source.text()).directives(source.text(), DIRECTIVE) {
            stated.push(source.slice(directive.operands));
        }
    }
    stated.dedup();
    match stated.as_slice() {
        [version] => version.parse().ok(),
        _ => None,
    }
}

pub(super) fn job(loaded: &Loaded, target: &Target) -> Assembly {
    let stated_wave_size = loaded
        .wave_size
        .or_else(|| loaded.kernel.wave_size(Some(target)));
    Assembly {
        source: loaded.kernel.source.clone(),
        root: loaded.include_folder.root().map(Path::to_owned),
        include_dirs: loaded.include_folder.searched.clone(),
        defsyms: loaded.settings.defsyms.clone(),
        target: target.clone(),
        wave_size: stated_wave_size.unwrap_or(target.default_wave_size()),
        cu_mode: loaded.settings.cu_mode,
        code_object_version: stated_version(loaded).unwrap_or(loaded.settings.code_object_version),
        debug_info: loaded.settings.debug_info,
        time_limit: loaded.settings.time_limit,
        is_urgent: false,
    }
}

/// The job that assembles other text in the kernel's place.
pub(super) fn job_for_copy(loaded: &Loaded, target: &Target, text: String) -> Assembly {
    Assembly {
        source: Arc::new(Source::new(loaded.path(), text)),
        debug_info: false,
        ..job(loaded, target)
    }
}

pub(super) async fn assemble_copy(loaded: &Loaded, tools: &Tools, text: String) -> Option<Vec<u8>> {
    let job = job_for_copy(loaded, &tools.target, text);
    tools.toolchain.assemble(&job).await.bytes
}

pub(super) fn path_in_debug_info(path: &Path, has_debug_info: bool) -> Option<String> {
    if !has_debug_info {
        return None;
    }
    let absolute = std::path::absolute(path).unwrap_or_default();
    Some(absolute.display().to_string())
}

/// Included files are no part of the key, since only the assembler can name them. The cache's
/// entry lists them instead.
pub(super) fn key(loaded: &Loaded, tools: &Tools) -> Key {
    let settings = &loaded.settings;
    Key::of(&(
        "object",
        loaded.hash,
        &tools.target,
        loaded.kernel.wave_size(Some(&tools.target)),
        settings.code_object_version.0,
        Key::of_hashable(&loaded.include_folder.searched),
        &settings.defsyms,
        settings.cu_mode,
        path_in_debug_info(loaded.path(), settings.debug_info),
        &tools.toolchain.identity,
    ))
}

/// The kernel with the files that a run of the assembler opened, if that could be seen.
async fn with_opened_files(loaded: Arc<Loaded>, opened: Option<Vec<OpenedFile>>) -> Arc<Loaded> {
    blocking(move || {
        let folder = &loaded.include_folder;
        let includes = match opened {
            Some(opened) => Includes::as_opened(folder, &opened),
            None => Includes::as_unseen(folder, &loaded.kernel.source, &loaded.kernel.scan),
        };
        loaded.with_includes(includes)
    })
    .await
}

/// What the assembler made of a kernel with one wave size.
pub(super) struct Attempt {
    /// The kernel, with the includes that the assembler read.
    pub loaded: Arc<Loaded>,
    pub made: Made,
}

impl Attempt {
    pub(super) async fn run(mut loaded: Arc<Loaded>, tools: &Tools) -> Self {
        let mut runs = 0;
        loop {
            let assembly = job(&loaded, &tools.target);
            let mut made = tools.toolchain.assemble(&assembly).await;
            runs += 1;
            loaded = with_opened_files(loaded, made.opened.take()).await;
            // An included file can state the code-object version.
            let had_right_version =
                job(&loaded, &tools.target).code_object_version == assembly.code_object_version;
            if (had_right_version && !loaded.includes.is_outdated) || runs == MAX_RUNS {
                return Self { loaded, made };
            }
        }
    }
}

pub(super) fn diagnostics(
    loaded: &Loaded,
    target: &Target,
    output: &str,
    exit: &Exit,
    in_other_wave_size: Option<&str>,
) -> Vec<Diagnostic> {
    let printed = rules::assembler::Printed {
        output,
        has_failed: *exit == Exit::Refused,
        in_other_wave_size: wave_size::other_size(loaded, target).zip(in_other_wave_size),
    };
    let includes = &loaded.includes.sources;
    let mut found = rules::assembler::diagnostics(&loaded.kernel, includes, target, &printed);
    if let Exit::Broken(cause) = exit {
        // A message without a place says less than the cause does.
        found.retain(|diagnostic| diagnostic.location.span.start > 0);
        let message = format!("the assembler did not finish: {cause}");
        found.push(Diagnostic::new(
            &rules::assembler::RULE,
            Location::line(&loaded.kernel.source, 1),
            message,
        ));
    }
    // Where we have said what is wrong with the YAML, LLVM's vaguer word on it adds nothing.
    if loaded.diagnostics.iter().any(rules::config::is_about_yaml) {
        let blocks = &loaded.kernel.metadata;
        let in_metadata = |offset: usize| blocks.iter().any(|block| block.lines().contains(offset));
        found.retain(|diagnostic| {
            !in_metadata(diagnostic.location.span.start)
                && !diagnostic.message.contains(".end_amdgpu_metadata")
        });
    }
    found
}

impl Driver {
    fn cached_object(&self, loaded: &Loaded, tools: &Tools) -> Option<Assembled> {
        let (run, object) = self.cache.get::<CachedRun>(key(loaded, tools))?;
        let includes = Includes::as_cached(&loaded.include_folder, &run.dependencies)?;
        let loaded = loaded.with_includes(includes).with_wave_size(run.wave_size);
        let diagnostics = diagnostics(&loaded, &tools.target, &run.output, &Exit::Success, None);
        Some(Assembled {
            loaded,
            object: Some(object),
            diagnostics,
        })
    }

    pub(super) async fn assemble(
        &self,
        loaded: &Arc<Loaded>,
        tools: &Tools,
        observer: &Observer,
    ) -> Assembled {
        if let Some(assembled) = self.cached_object(loaded, tools) {
            return assembled;
        }
        let target = &tools.target;
        let first = Attempt::run(loaded.clone(), tools).await;
        let (Attempt { loaded, made }, other_output) = wave_size::settle(first, tools).await;
        let mut run = made.run;
        if let Some(object) = &made.bytes
            && let Some(dependencies) = loaded.includes.dependencies()
        {
            let cached = CachedRun {
                output: run.output.clone(),
                wave_size: loaded.wave_size,
                dependencies: dependencies.to_vec(),
            };
            self.cache.put(key(&loaded, tools), &cached, object);
        }
        let diagnostics = diagnostics(
            &loaded,
            target,
            &run.output,
            &run.exit,
            other_output.as_deref(),
        );
        run.output = run
            .output
            .replace(MAIN_FILE, &loaded.path().to_string_lossy());
        observer(Event::Ran(run));
        Assembled {
            loaded,
            object: made.bytes,
            diagnostics,
        }
    }
}

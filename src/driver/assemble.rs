//! One kernel to one object, through the cache.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Driver, Event, Loaded, Observer};
use crate::asm::Scan;
use crate::asm::messages::MAIN_FILE;
use crate::diagnostic::{Diagnostic, Location};
use crate::isa::Target;
use crate::jobs::{Exit, blocking};
use crate::rules;
use crate::settings::CodeObjectVersion;
use crate::store::{Dependency, Includes, Key, OpenedFile};
use crate::toolchain::{Assembly, Toolchain};

/// The assembler runs again when an included file has changed or appeared under it. In git's copy each run brings in
/// one more level of the includes that macros name, and LLVM allows macros 20 levels.
const MAX_RUNS: usize = 21;

/// What the cache holds beside an object.
#[derive(Serialize, Deserialize)]
pub(super) struct CachedRun {
    pub output: String,
    pub dependencies: Vec<Dependency>,
}

pub struct Assembled {
    /// The kernel, with the includes that the assembler read.
    pub loaded: Arc<Loaded>,
    /// Absent after errors.
    pub object: Option<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// In clang a directive beats the flag. The built-in toolchain would let the flag win, so it gets the directive's value.
fn stated_version(loaded: &Loaded) -> Option<CodeObjectVersion> {
    const NAME: &str = ".amdhsa_code_object_version";
    let in_kernel = loaded
        .kernel
        .directives(NAME)
        .map(|found| loaded.kernel.source.slice(found.operands));
    let in_includes = loaded.includes.sources.iter().flat_map(|(_, source)| {
        Scan::new(source.text())
            .directives(source.text(), NAME)
            .map(|found| source.slice(found.operands))
            .collect::<Vec<_>>()
    });
    let stated: Vec<&str> = in_kernel.chain(in_includes).collect();
    stated
        .first()
        .filter(|first| stated.iter().all(|other| other == *first))?
        .parse()
        .ok()
}

pub(super) fn job(loaded: &Loaded, target: &Target) -> Assembly {
    Assembly {
        source: loaded.kernel.source.clone(),
        root: loaded.include_folder.root().map(Path::to_owned),
        target: target.clone(),
        wave_size: loaded
            .kernel
            .wave_size(Some(target))
            .unwrap_or(target.default_wave_size()),
        code_object_version: stated_version(loaded).unwrap_or(loaded.settings.code_object_version),
        debug_info: loaded.settings.debug_info,
        time_limit: loaded.settings.time_limit,
        is_urgent: false,
    }
}

pub(super) fn path_in_debug_info(path: &Path, has_debug_info: bool) -> Option<String> {
    has_debug_info.then(|| {
        std::path::absolute(path)
            .unwrap_or_default()
            .display()
            .to_string()
    })
}

/// The included files are not part of the key, since only the assembler can name them. The entry lists them.
pub(super) fn key(loaded: &Loaded, target: &Target, toolchain: &Toolchain) -> Key {
    let settings = &loaded.settings;
    let named_in_debug_info = path_in_debug_info(loaded.path(), settings.debug_info);
    let wave_size = loaded.kernel.wave_size(Some(target));
    let flags = (
        target,
        wave_size,
        settings.code_object_version.0,
        named_in_debug_info,
    );
    Key::of(&("object", loaded.hash, flags, &toolchain.identity))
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

pub(super) fn diagnostics(
    loaded: &Loaded,
    target: &Target,
    output: &str,
    exit: &Exit,
) -> Vec<Diagnostic> {
    let mut found = rules::assembler::diagnostics(
        &loaded.kernel,
        &loaded.includes.sources,
        target,
        output,
        *exit == Exit::Refused,
    );
    if let Exit::Broken(cause) = exit {
        // Its last words have no place, and say less.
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
        let in_metadata = |at: usize| {
            loaded
                .kernel
                .metadata
                .iter()
                .any(|block| block.lines().range().contains(&at))
        };
        found.retain(|diagnostic| {
            !in_metadata(diagnostic.location.span.start)
                && !diagnostic.message.contains(".end_amdgpu_metadata")
        });
    }
    found
}

impl Driver {
    fn cached_object(
        &self,
        loaded: &Loaded,
        target: &Target,
        toolchain: &Toolchain,
    ) -> Option<Assembled> {
        let (run, object) = self
            .cache
            .get::<CachedRun>(key(loaded, target, toolchain))?;
        let loaded = loaded.with_includes(Includes::as_cached(
            &loaded.include_folder,
            &run.dependencies,
        )?);
        let diagnostics = diagnostics(&loaded, target, &run.output, &Exit::Success);
        Some(Assembled {
            loaded,
            object: Some(object),
            diagnostics,
        })
    }

    pub(super) async fn assemble(
        &self,
        loaded: &Arc<Loaded>,
        target: &Target,
        toolchain: &Toolchain,
        observer: &Observer,
    ) -> Assembled {
        if let Some(assembled) = self.cached_object(loaded, target, toolchain) {
            return assembled;
        }
        let mut loaded = loaded.clone();
        let mut runs = 0;
        let mut made = loop {
            let assembly = job(&loaded, target);
            let mut made = toolchain.assemble(&assembly).await;
            runs += 1;
            loaded = with_opened_files(loaded, made.opened.take()).await;
            // An included file can state the code-object version.
            let had_right_version =
                job(&loaded, target).code_object_version == assembly.code_object_version;
            if (had_right_version && !loaded.includes.is_outdated) || runs == MAX_RUNS {
                break made;
            }
        };

        if let Some(object) = &made.bytes
            && let Some(dependencies) = loaded.includes.dependencies()
        {
            let run = CachedRun {
                output: made.run.output.clone(),
                dependencies: dependencies.to_vec(),
            };
            self.cache
                .put(key(&loaded, target, toolchain), &run, object);
        }
        let diagnostics = diagnostics(&loaded, target, &made.run.output, &made.run.exit);
        made.run.output = made
            .run
            .output
            .replace(MAIN_FILE, &loaded.path().to_string_lossy());
        observer(Event::Ran(made.run));
        Assembled {
            loaded,
            object: made.bytes,
            diagnostics,
        }
    }
}

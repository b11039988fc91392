//! One kernel to one object, through the cache.

use std::path::Path;

use super::{Builder, Event, Loaded, Observer};
use crate::asm::Scan;
use crate::asm::messages::MAIN_FILE;
use crate::diagnostic::{Diagnostic, Location};
use crate::isa::Target;
use crate::jobs::Exit;
use crate::rules;
use crate::settings::CodeObjectVersion;
use crate::store::Key;
use crate::toolchain::{Assembly, Made, Toolchain};

pub struct Assembled {
    /// Absent after errors.
    pub object: Option<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// In clang a directive beats the flag. The built-in toolchain would let the flag win, so it gets the directive's value.
fn stated_version(loaded: &Loaded) -> Option<CodeObjectVersion> {
    const NAME: &str = ".amdhsa_code_object_version";
    let in_kernel = loaded.kernel.directives(NAME).map(|found| loaded.kernel.source.slice(found.operands));
    let in_includes = loaded.includes.sources.iter().flat_map(|(_, source)| {
        Scan::new(source.text())
            .directives(source.text(), NAME)
            .map(|found| source.slice(found.operands))
            .collect::<Vec<_>>()
    });
    let stated: Vec<&str> = in_kernel.chain(in_includes).collect();
    stated.first().filter(|first| stated.iter().all(|other| other == *first))?.parse().ok()
}

pub(super) fn job(loaded: &Loaded, target: &Target) -> Assembly {
    Assembly {
        source: loaded.kernel.source.clone(),
        target: target.clone(),
        wave_size: loaded.kernel.wave_size(Some(target)).unwrap_or(target.default_wave_size()),
        code_object_version: stated_version(loaded).unwrap_or(loaded.settings.code_object_version),
        debug_info: loaded.settings.debug_info,
        time_limit: loaded.settings.time_limit,
        is_urgent: false,
    }
}

pub(super) fn path_in_debug_info(path: &Path, has_debug_info: bool) -> Option<String> {
    has_debug_info.then(|| std::path::absolute(path).unwrap_or_default().display().to_string())
}

/// Absent if we cannot tell all that the object depends on.
pub(super) fn key(loaded: &Loaded, job: &Assembly, toolchain: &Toolchain) -> Option<Key> {
    let named_in_debug_info = path_in_debug_info(loaded.path(), job.debug_info);
    let flags = (&job.target, job.wave_size, job.code_object_version.0, named_in_debug_info);
    let inputs = ("object", loaded.hash, loaded.includes.hashes(), flags, &toolchain.identity);
    (!loaded.includes.has_computed_name).then(|| Key::of(&inputs))
}

pub(super) fn diagnostics(loaded: &Loaded, target: &Target, output: &str, exit: &Exit) -> Vec<Diagnostic> {
    let mut found =
        rules::assembler::diagnostics(&loaded.kernel, &loaded.includes.sources, target, output, *exit == Exit::Refused);
    if let Exit::Broken(cause) = exit {
        // Its last words have no place, and say less.
        found.retain(|diagnostic| diagnostic.location.span.start > 0);
        let message = format!("the assembler did not finish: {cause}");
        found.push(Diagnostic::new(&rules::assembler::RULE, Location::line(&loaded.kernel.source, 1), message));
    }
    // Where we have said what is wrong with the YAML, LLVM's vaguer word on it adds nothing.
    if loaded.diagnostics.iter().any(rules::config::is_about_yaml) {
        let in_metadata = |at: usize| loaded.kernel.metadata.iter().any(|block| block.lines().range().contains(&at));
        found.retain(|diagnostic| {
            !in_metadata(diagnostic.location.span.start) && !diagnostic.message.contains(".end_amdgpu_metadata")
        });
    }
    found
}

impl Builder {
    fn cached_object(&self, loaded: &Loaded, target: &Target, toolchain: &Toolchain) -> Option<Assembled> {
        let (output, object) = self.cache.get::<String>(key(loaded, &job(loaded, target), toolchain)?)?;
        Some(Assembled { object: Some(object), diagnostics: diagnostics(loaded, target, &output, &Exit::Success) })
    }

    pub(super) async fn assemble(
        &self,
        loaded: &Loaded,
        target: &Target,
        toolchain: &Toolchain,
        observer: &Observer,
    ) -> Assembled {
        if let Some(assembled) = self.cached_object(loaded, target, toolchain) {
            return assembled;
        }
        let job = job(loaded, target);
        let Made { mut run, bytes: object } = toolchain.assemble(&job).await;
        if let (Some(key), Some(object)) = (key(loaded, &job, toolchain), &object)
            && loaded.includes.are_unchanged()
        {
            self.cache.put(key, &run.output, object);
        }
        let diagnostics = diagnostics(loaded, target, &run.output, &run.exit);
        run.output = run.output.replace(MAIN_FILE, &loaded.path().to_string_lossy());
        observer(Event::Ran(run));
        Assembled { object, diagnostics }
    }
}

//! From an object to findings about its machine code, through the cache.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::{Driver, Loaded, assemble};
use crate::asm::Marked;
use crate::codeobj::{CodeObject, line_rows};
use crate::diagnostic::{Diagnostic, Location};
use crate::isa::Target;
use crate::jobs::blocking;
use crate::program::{Decoded, Program, SourceMap, Subject};
use crate::rules::code;
use crate::store::{Dependency, Includes, Key, Stamp};
use crate::text::Source;
use crate::toolchain::{Assembly, Decoding, Toolchain};

/// Rules change from one build of wavebench to the next, even within a version.
pub(super) static OWN_STAMP: LazyLock<Option<Stamp>> =
    LazyLock::new(|| Stamp::of(&std::env::current_exe().ok()?));

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Examined {
    pub diagnostics: Vec<Diagnostic>,
    /// The symbols that no other kernel of its library may define.
    pub exports: Vec<(String, Location)>,
    pub code_bytes: Option<u64>,
}

impl Examined {
    fn move_files(&mut self, moved: impl Fn(&Path) -> PathBuf) {
        self.diagnostics
            .iter_mut()
            .for_each(|diagnostic| diagnostic.move_files(&moved));
        self.exports
            .iter_mut()
            .for_each(|(_, location)| location.file = moved(&location.file));
    }
}

#[derive(Serialize, Deserialize)]
struct CachedFindings {
    examined: Examined,
    dependencies: Vec<Dependency>,
}

fn key(loaded: &Loaded, target: &Target, toolchain: &Toolchain) -> Key {
    let object = assemble::key(loaded, target, toolchain);
    let dialect = &loaded.settings.dialect.identity;
    Key::of(&(
        "findings",
        object,
        loaded.path().file_name(),
        dialect,
        *OWN_STAMP,
    ))
}

/// Findings are stored without their folder, so that a copy of the file shares them.
fn folder(loaded: &Loaded) -> &Path {
    loaded.path().parent().unwrap_or(Path::new(""))
}

fn run_rules(
    loaded: &Loaded,
    target: &Target,
    decoded: &Decoded,
    lines: impl FnOnce() -> Option<SourceMap> + 'static,
) -> Examined {
    let table = loaded.settings.dialect.table.as_deref();
    let subject = Subject::new(
        &loaded.kernel,
        &loaded.includes.sources,
        table,
        target,
        decoded,
    )
    .with_late_lines(lines);
    Examined {
        diagnostics: code::check(&subject, &loaded.suppressions),
        exports: code::exports(&subject),
        code_bytes: Some(
            decoded
                .object
                .code
                .values()
                .map(|section| section.bytes.len() as u64)
                .sum(),
        ),
    }
}

impl Driver {
    pub(super) fn cached_findings(
        &self,
        loaded: &Loaded,
        target: &Target,
        toolchain: &Toolchain,
    ) -> Option<(Examined, Includes)> {
        let (cached, _) = self
            .cache
            .get::<CachedFindings>(key(loaded, target, toolchain))?;
        let includes = Includes::as_cached(&loaded.include_folder, &cached.dependencies)?;
        let own_name = Path::new(loaded.path().file_name()?).to_string_lossy();
        let mut examined = cached.examined;
        examined.move_files(|file| {
            if file == &*own_name {
                loaded.path().to_owned()
            } else {
                folder(loaded).join(file)
            }
        });
        Some((examined, includes))
    }

    /// `earlier` is what the assembler said, which is kept with the rest.
    pub(super) async fn examine(
        &self,
        loaded: &Arc<Loaded>,
        target: &Target,
        toolchain: &Arc<Toolchain>,
        object: &[u8],
        earlier: Vec<Diagnostic>,
    ) -> Examined {
        let decoded = match self.decode(loaded, target, toolchain, object).await {
            Ok(decoded) => Arc::new(decoded),
            Err(cause) => {
                let diagnostics =
                    [earlier, vec![code::not_decoded(&loaded.kernel, &cause)]].concat();
                return Examined {
                    diagnostics,
                    ..Examined::default()
                };
            }
        };
        // Lines cost a second run of the assembler, which a clean kernel is spared.
        let ((ask, asked), (answer, answered)) = (oneshot::channel(), oneshot::channel());
        let lines = move || {
            ask.send(())
                .ok()
                .and_then(|()| answered.blocking_recv().ok()?)
        };
        let shared = (loaded.clone(), target.clone(), decoded.clone());
        let (mut examined, ()) = tokio::join!(
            blocking(move || run_rules(&shared.0, &shared.1, &shared.2, lines)),
            async {
                if asked.await.is_ok() {
                    let _ =
                        answer.send(map_lines(loaded, target, toolchain, &decoded.object).await);
                }
            }
        );
        examined.diagnostics.extend(earlier);
        // The run for the lines has read the included files again.
        if let Some(dependencies) = loaded.includes.dependencies()
            && loaded.include_folder.still_holds(dependencies)
        {
            let mut cached = CachedFindings {
                examined: examined.clone(),
                dependencies: dependencies.to_vec(),
            };
            cached
                .examined
                .move_files(|file| file.strip_prefix(folder(loaded)).unwrap_or(file).to_owned());
            self.cache.put(key(loaded, target, toolchain), &cached, &[]);
        }
        examined
    }

    pub(super) async fn decode(
        &self,
        loaded: &Loaded,
        target: &Target,
        toolchain: &Arc<Toolchain>,
        object: &[u8],
    ) -> Result<Decoded, String> {
        let object = CodeObject::parse(object)
            .map_err(|error| format!("its object cannot be read: {error:#}"))?;
        self.decode_object(
            object,
            target,
            toolchain,
            assemble::job(loaded, target).wave_size,
        )
        .await
    }

    /// `wave_size` is for code without a descriptor.
    pub(super) async fn decode_object(
        &self,
        object: CodeObject,
        target: &Target,
        toolchain: &Arc<Toolchain>,
        wave_size: u32,
    ) -> Result<Decoded, String> {
        let disassembler = self.toolchains.disassembler(target, toolchain).await;
        let mut programs = BTreeMap::new();
        for (&index, section) in &object.code {
            let first = object
                .entries
                .iter()
                .find(|entry| entry.start.is_some_and(|start| start.section == index));
            let wave_size = match first.filter(|_| target.default_wave_size() == 32) {
                Some(entry) => entry.descriptor.wave_size(),
                None => wave_size,
            };
            let job = Decoding {
                code: &section.bytes,
                boundaries: object.labels(index),
                target,
                wave_size,
            };
            let (listing, section, family) = (
                disassembler
                    .disassemble(&job)
                    .await
                    .map_err(|error| error.to_string())?,
                section.clone(),
                target.family(),
            );
            programs.insert(
                index,
                blocking(move || Program::new(section, listing, family, wave_size)).await,
            );
        }
        Ok(Decoded {
            object,
            programs,
            lines: None,
        })
    }
}

/// Assembles other text in the kernel's place.
pub(super) async fn assemble_copy(
    loaded: &Loaded,
    target: &Target,
    toolchain: &Toolchain,
    text: String,
) -> Option<Vec<u8>> {
    let source = Arc::new(Source::new(loaded.path(), text));
    toolchain
        .assemble(&Assembly {
            source,
            debug_info: false,
            ..assemble::job(loaded, target)
        })
        .await
        .bytes
}

/// Absent unless the marked copy gives the very code of `plain`.
pub(super) async fn map_lines(
    loaded: &Arc<Loaded>,
    target: &Target,
    toolchain: &Toolchain,
    plain: &CodeObject,
) -> Option<SourceMap> {
    let snapshot = loaded.clone();
    let mut marked =
        blocking(move || Marked::new(&snapshot.kernel.source, &snapshot.includes.sources)).await;
    let object = assemble_copy(loaded, target, toolchain, std::mem::take(&mut marked.text)).await?;
    let is_same = CodeObject::parse(&object)
        .ok()?
        .code
        .values()
        .eq(plain.code.values());
    blocking(move || {
        Some(SourceMap::new(
            marked,
            line_rows(&object).ok().filter(|_| is_same)?,
        ))
    })
    .await
}

//! Objects to one code object, through the cache.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Driver, Event, LibraryId, Loaded, Observer, Sizes, Stage};
use crate::asm::messages;
use crate::diagnostic::{Diagnostic, Location};
use crate::jobs::{Exit, Run};
use crate::rules;
use crate::store::{Key, size_of};
use crate::text::elide;
use crate::toolchain::{Made, Toolchain};

/// A kernel's object, waiting in a scratch folder so that memory does not grow with the library.
#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub source: PathBuf,
    object: PathBuf,
    hash: Key,
}

impl Member {
    /// `number` tells it from the other objects in `scratch`.
    pub fn stage(scratch: &Path, number: usize, source: &Path, object: &[u8]) -> io::Result<Self> {
        let name = crate::kernel::name_of(source);
        let path = scratch.join(format!(
            "{number}-{}.o",
            &name[..name.floor_char_boundary(200)]
        ));
        std::fs::write(&path, object)?;
        Ok(Self {
            name,
            source: source.to_owned(),
            object: path,
            hash: Key::of_bytes(object),
        })
    }
}

#[derive(Default)]
pub struct Linked {
    /// Absent after errors.
    pub sizes: Option<Sizes>,
    pub bytes: Vec<u8>,
    pub was_cached: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl Driver {
    /// Links `members` in their order into the scratch file `raw`. A `library` is also bundled, if the settings say so.
    pub(super) async fn link(
        self: &Arc<Self>,
        members: &[Member],
        toolchain: &Toolchain,
        library: Option<&LibraryId>,
        raw: &Path,
        observer: &Observer,
    ) -> Linked {
        let settings = self.settings_for(&members[0].source);
        let bundled = library.filter(|_| settings.compress);
        let hashes: Vec<Key> = members.iter().map(|member| member.hash).collect();
        let key = Key::of(&(
            "library",
            hashes,
            settings.build_id.to_string(),
            bundled.map(|id| &id.target),
            &toolchain.identity,
        ));
        if let Some((sizes, bytes)) = self.cache.get(key) {
            return Linked {
                sizes: Some(sizes),
                bytes,
                was_cached: true,
                diagnostics: Vec::new(),
            };
        }

        let enter = |stage: Stage| {
            library
                .into_iter()
                .for_each(|id| observer(Event::Stage(id.clone(), stage.clone())))
        };
        enter(Stage::Linking);
        let objects: Vec<PathBuf> = members.iter().map(|member| member.object.clone()).collect();
        let run = toolchain.link(&objects, &settings.build_id, raw).await;
        // What goes into a bundle is never held whole.
        let made = if bundled.is_some() {
            Made {
                run,
                bytes: None,
                opened: None,
            }
        } else {
            Made::from_file(run, raw)
        };
        let mut linked = Linked {
            diagnostics: self.place_link_messages(members, &made.run).await,
            ..Linked::default()
        };
        let is_linked = made.run.exit == Exit::Success;
        observer(Event::Ran(made.run));
        let (mut sizes, mut bytes) = (
            Sizes {
                raw: size_of(raw),
                compressed: None,
            },
            made.bytes,
        );

        if let Some(id) = bundled.filter(|_| is_linked) {
            enter(Stage::Bundling { raw: sizes.raw });
            let made = toolchain.bundle(raw, &id.target).await;
            linked.diagnostics.extend(
                made.bytes
                    .is_none()
                    .then(|| failure("bundler", &members[0], &made.run)),
            );
            observer(Event::Ran(made.run));
            (sizes.compressed, bytes) = (
                made.bytes.as_ref().map(|bundle| bundle.len() as u64),
                made.bytes,
            );
        }
        let Some(bytes) = bytes else { return linked };
        if linked.diagnostics.is_empty() && !settings.build_id.is_random() {
            self.cache.put(key, &sizes, &bytes);
        }
        Linked {
            sizes: Some(sizes),
            bytes,
            ..linked
        }
    }

    pub(super) async fn link_alone(
        self: &Arc<Self>,
        loaded: &Loaded,
        toolchain: &Toolchain,
        object: &[u8],
        observer: &Observer,
    ) -> io::Result<Linked> {
        let scratch = super::scratch_folder()?;
        let member = Member::stage(scratch.path(), 0, loaded.path(), object)?;
        Ok(self
            .link(
                &[member],
                toolchain,
                None,
                &scratch.path().join("alone.co"),
                observer,
            )
            .await)
    }

    pub fn settings_for(&self, path: &Path) -> Arc<crate::settings::Settings> {
        self.resolver
            .for_path(path)
            .unwrap_or_else(|_| self.settings.clone())
    }

    async fn place_link_messages(
        self: &Arc<Self>,
        members: &[Member],
        run: &Run,
    ) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for mut message in messages::from_linker(&run.output) {
            let named: Vec<&Member> = members
                .iter()
                .filter(|member| message.mentions(&member.object.to_string_lossy()))
                .collect();
            for member in &named {
                message.text = message
                    .text
                    .replace(&*member.object.to_string_lossy(), &member.name);
            }
            for member in if named.is_empty() {
                vec![&members[0]]
            } else {
                named.clone()
            } {
                let others: Vec<&str> = named
                    .iter()
                    .filter(|other| other.object != member.object)
                    .map(|other| other.name.as_str())
                    .collect();
                found.push(rules::linker::diagnostic(
                    &self.load(&member.source).await.kernel,
                    &message,
                    &others,
                ));
            }
        }
        if run.exit != Exit::Success && !found.iter().any(Diagnostic::is_error) {
            found.push(failure("linker", &members[0], run));
        }
        found
    }
}

/// For a tool that failed without saying of which kernel.
fn failure(tool: &str, first: &Member, run: &Run) -> Diagnostic {
    let cause = match &run.exit {
        Exit::Broken(cause) => &cause.to_string(),
        _ => run.output.lines().next().unwrap_or("it printed nothing"),
    };
    Diagnostic::new(
        &rules::linker::RULE,
        Location::file(&first.source),
        format!("the {tool} failed: {}", elide(cause, 200)),
    )
}

//! Links objects into one code object and bundles it, through the cache.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::object::Object;
use super::{Driver, Event, LibraryId, Observer, Sizes, Stage};
use crate::asm::messages;
use crate::diagnostic::{Diagnostic, Location};
use crate::jobs::{Exit, Run};
use crate::rules;
use crate::store::{Key, size_of};
use crate::text::elide;
use crate::toolchain::{Made, Toolchain};

/// This leaves room for a number and an extension in a file name of 255 bytes.
const MAX_NAME_BYTES: usize = 200;

/// A kernel's object. It waits in a scratch folder, so that memory does not grow with the library.
#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub source: PathBuf,
    object: PathBuf,
    hash: Key,
}

impl Member {
    /// `number` tells it from the other objects in `scratch`.
    pub fn write(scratch: &Path, number: usize, source: &Path, object: &[u8]) -> io::Result<Self> {
        let name = crate::kernel::name_of(source);
        let short_name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
        let path = scratch.join(format!("{number}-{short_name}.o"));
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
    /// There are no sizes, and no bytes, after an error.
    pub sizes: Option<Sizes>,
    pub bytes: Vec<u8>,
    pub was_cached: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl Driver {
    /// Links `members` in their order into the scratch file `raw`. A `library` is also bundled, if
    /// the settings say so.
    pub(super) async fn link(
        self: &Arc<Self>,
        members: &[Member],
        toolchain: &Toolchain,
        library: Option<&LibraryId>,
        raw: &Path,
        observer: &Observer,
    ) -> Linked {
        let settings = self.settings_for(&members[0].source);
        let to_bundle = if settings.compress { library } else { None };
        let hashes: Vec<Key> = members.iter().map(|member| member.hash).collect();
        let key = Key::of(&(
            "library",
            hashes,
            settings.build_id.to_string(),
            to_bundle.map(|id| &id.target),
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

        if let Some(id) = library {
            observer(Event::Stage(id.clone(), Stage::Linking));
        }
        let objects: Vec<PathBuf> = members.iter().map(|member| member.object.clone()).collect();
        let mut run = toolchain.link(&objects, &settings.build_id, raw).await;
        let mut bytes = None;
        // What goes into a bundle is never held in memory.
        if to_bundle.is_none() {
            let made = Made::from_file(run, raw);
            run = made.run;
            bytes = made.bytes;
        }
        let mut diagnostics = self.linker_diagnostics(members, &run).await;
        let is_linked = run.exit == Exit::Success;
        observer(Event::Ran(run));

        let mut sizes = Sizes {
            raw: size_of(raw),
            compressed: None,
        };
        if is_linked && let Some(id) = to_bundle {
            observer(Event::Stage(id.clone(), Stage::Bundling { raw: sizes.raw }));
            let made = toolchain.bundle(raw, &id.target).await;
            match &made.bytes {
                Some(bundle) => sizes.compressed = Some(bundle.len() as u64),
                None => diagnostics.push(tool_failure("bundler", &members[0], &made.run)),
            }
            observer(Event::Ran(made.run));
            bytes = made.bytes;
        }
        let Some(bytes) = bytes else {
            return Linked {
                diagnostics,
                ..Linked::default()
            };
        };
        if diagnostics.is_empty() && !settings.build_id.is_random() {
            self.cache.put(key, &sizes, &bytes);
        }
        Linked {
            sizes: Some(sizes),
            bytes,
            was_cached: false,
            diagnostics,
        }
    }

    pub(super) async fn link_alone(
        self: &Arc<Self>,
        object: &Object,
        observer: &Observer,
    ) -> io::Result<Linked> {
        let scratch = super::scratch_folder()?;
        let members = [Member::write(
            scratch.path(),
            0,
            object.loaded.path(),
            &object.bytes,
        )?];
        let raw = scratch.path().join("alone.co");
        let toolchain = &object.tools.toolchain;
        Ok(self.link(&members, toolchain, None, &raw, observer).await)
    }

    /// Reports each message of the linker in the kernels that it names, or else in the first.
    async fn linker_diagnostics(
        self: &Arc<Self>,
        members: &[Member],
        run: &Run,
    ) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for mut message in messages::from_linker(&run.output) {
            let mut named: Vec<&Member> = members
                .iter()
                .filter(|member| message.mentions(&member.object.to_string_lossy()))
                .collect();
            for member in &named {
                let object = member.object.to_string_lossy();
                message.text = message.text.replace(&*object, &member.name);
            }
            if named.is_empty() {
                named.push(&members[0]);
            }
            for member in &named {
                let others = named.iter().filter(|other| other.object != member.object);
                let others: Vec<&str> = others.map(|other| other.name.as_str()).collect();
                let loaded = self.load(&member.source).await;
                diagnostics.push(rules::linker::diagnostic(&loaded.kernel, &message, &others));
            }
        }
        if run.exit != Exit::Success && !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics.push(tool_failure("linker", &members[0], run));
        }
        diagnostics
    }
}

/// The finding for a tool that failed without naming a kernel.
fn tool_failure(tool: &str, first: &Member, run: &Run) -> Diagnostic {
    let cause = match &run.exit {
        Exit::Broken(cause) => &cause.to_string(),
        _ => run.output.lines().next().unwrap_or("it printed nothing"),
    };
    let message = format!("the {tool} failed: {}", elide(cause, 200));
    Diagnostic::new(&rules::linker::RULE, Location::file(&first.source), message)
}

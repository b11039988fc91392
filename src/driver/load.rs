//! Reads a kernel and validates its config. No tool runs here.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Driver, LibraryId};
use crate::diagnostic::Diagnostic;
use crate::isa::Target;
use crate::jobs::blocking;
use crate::kernel::Kernel;
use crate::rules;
use crate::rules::policy::{self, Suppressions};
use crate::settings::Settings;
use crate::store::{self, GitTree, IncludeFolder, Includes, Key, describe};
use crate::text::{Source, apply_edits};

#[derive(Clone, Debug)]
pub struct Loaded {
    pub kernel: Arc<Kernel>,
    pub settings: Arc<Settings>,
    /// What it is built for. Empty if it names no target, or one that `--arch` does not select.
    pub targets: Vec<Target>,
    /// About the file and its config.
    pub diagnostics: Vec<Diagnostic>,
    /// If not, its text is only fit for showing.
    pub is_readable: bool,
    pub include_folder: IncludeFolder,
    /// At first only what the text spells out. The assembler's answer is in [`super::assemble::Assembled::loaded`].
    pub includes: Includes,
    pub suppressions: Arc<Suppressions>,
    /// Of the text.
    pub hash: Key,
    /// Of the file, which differs if its bytes are no text. Absent if it cannot be read.
    pub file_hash: Option<Key>,
}

impl Loaded {
    /// `fault` is why the text is not the file's.
    pub fn new(source: Source, fault: Option<Diagnostic>, settings: Arc<Settings>) -> Self {
        let include_folder = IncludeFolder::new(source.path(), None);
        Self::in_folder(source, fault, settings, include_folder)
    }

    fn in_folder(
        source: Source,
        fault: Option<Diagnostic>,
        settings: Arc<Settings>,
        include_folder: IncludeFolder,
    ) -> Self {
        let table = settings.dialect.table.as_deref();
        let kernel = Kernel::new(
            Arc::new(source),
            table.is_some_and(|table| table.launch.is_some()),
        );
        let stated = kernel.target().map(|stated| stated.value);
        let targets = settings.targets_for(stated.clone());
        let is_readable = fault.is_none();
        let suppressions = Suppressions::of(&kernel.source);
        let mut diagnostics = fault.map_or_else(
            || {
                [
                    rules::config::check(&kernel, table, stated.as_ref().or(targets.first())),
                    suppressions.faults.clone(),
                ]
                .concat()
            },
            |fault| vec![fault],
        );
        policy::apply(&mut diagnostics, &settings.rules, &suppressions);
        let hash = Key::of_bytes(kernel.text().as_bytes());
        Self {
            diagnostics,
            suppressions: Arc::new(suppressions),
            includes: Includes::as_spelled(&include_folder, &kernel.source, &kernel.scan),
            include_folder,
            hash,
            file_hash: Some(hash),
            kernel: Arc::new(kernel),
            settings,
            targets,
            is_readable,
        }
    }

    /// The same file with other text.
    pub fn with_text(&self, text: String) -> Arc<Self> {
        let source = Source::new(self.path(), text);
        Arc::new(Self::in_folder(
            source,
            None,
            self.settings.clone(),
            self.include_folder.clone(),
        ))
    }

    pub fn with_includes(&self, includes: Includes) -> Arc<Self> {
        Arc::new(Self {
            includes,
            ..self.clone()
        })
    }

    /// Itself, or for a retired target a copy for the successor. Both names have the same length, so every place in
    /// the copy is the same place in the file.
    pub fn as_checked(self: &Arc<Self>, target: &Target) -> (Arc<Self>, Target) {
        let Some(successor) = target.successor() else {
            return (self.clone(), target.clone());
        };
        let edits = rules::target::retargeting(&self.kernel, target, &successor);
        (
            self.with_text(apply_edits(self.kernel.text(), &edits)),
            successor,
        )
    }

    /// A copy that names `target`, and is for that alone.
    pub fn retargeted(&self, target: &Target) -> Arc<Self> {
        let copy = Arc::unwrap_or_clone(
            self.with_text(crate::transform::retargeted(&self.kernel, target)),
        );
        Arc::new(Self {
            targets: vec![
                copy.kernel
                    .target()
                    .map_or(target.clone(), |stated| stated.value),
            ],
            ..copy
        })
    }

    /// Itself, whatever `--arch` selects.
    pub fn for_own_target(self: &Arc<Self>) -> Arc<Self> {
        self.kernel
            .target()
            .filter(|_| self.is_deselected())
            .map_or_else(|| self.clone(), |stated| self.retargeted(&stated.value))
    }

    pub fn path(&self) -> &Path {
        self.kernel.source.path()
    }

    /// Why its text is not the file's, if it is not.
    pub fn fault(&self) -> Option<&str> {
        self.diagnostics
            .first()
            .filter(|_| !self.is_readable)
            .map(|fault| fault.message.as_str())
    }

    pub fn apply_policy(&self, diagnostics: &mut Vec<Diagnostic>) {
        policy::apply(diagnostics, &self.settings.rules, &self.suppressions);
    }

    /// The code objects that it goes into.
    pub fn libraries(&self, target: &Target) -> Vec<LibraryId> {
        match self.settings.code_objects_of(&self.kernel.name).as_slice() {
            [] => vec![LibraryId::default_for(target)],
            named => named
                .iter()
                .map(|name| LibraryId::named(target, name))
                .collect(),
        }
    }

    /// Whether `--arch` leaves it out.
    pub fn is_deselected(&self) -> bool {
        self.targets.is_empty() && !self.settings.arch.is_empty()
    }
}

impl Driver {
    /// The kernel as it would be if `text` were saved.
    pub fn load_text(&self, path: &Path, text: String) -> Arc<Loaded> {
        let fault = text
            .starts_with('\u{feff}')
            .then(|| rules::file::decode(path, text.clone().into_bytes()).1)
            .flatten();
        Arc::new(Loaded::new(
            Source::new(path, text),
            fault,
            self.settings_for(path),
        ))
    }

    /// Never fails: what is wrong with the file is among its diagnostics.
    pub async fn load(self: &Arc<Self>, path: &Path) -> Arc<Loaded> {
        let driver = self.clone();
        let path = path.to_owned();
        blocking(move || {
            driver.read(
                &path,
                driver.resolver.for_path(&path),
                driver.include_folder(&path),
            )
        })
        .await
    }

    /// Loads git's copy of a kernel. Where git holds no settings for it, `settings` count.
    pub async fn load_from_git(
        self: &Arc<Self>,
        tree: Arc<GitTree>,
        copy: PathBuf,
        settings: Arc<Settings>,
    ) -> Arc<Loaded> {
        let driver = self.clone();
        blocking(move || {
            let settings = driver
                .resolver
                .for_path(&copy)
                .map(|held| if held.file.is_some() { held } else { settings });
            driver.read(&copy, settings, IncludeFolder::new(&copy, Some(tree)))
        })
        .await
    }

    fn read(
        &self,
        path: &Path,
        settings: anyhow::Result<Arc<Settings>>,
        include_folder: IncludeFolder,
    ) -> Arc<Loaded> {
        let read = store::read(path);
        let is_read = read.is_ok();
        let (source, mut fault) = match read {
            Ok(bytes) => rules::file::decode(path, bytes),
            Err(error) => {
                let cause = format!("cannot read the file: {}", describe(&error));
                (
                    Source::new(path, ""),
                    Some(rules::file::unreadable(path, cause)),
                )
            }
        };
        let is_text = fault.is_none();
        let settings = match settings {
            Ok(settings) => settings,
            Err(error) => {
                fault = Some(rules::file::unreadable(path, format!("{error:#}")));
                self.settings.clone()
            }
        };
        let mut loaded = Loaded::in_folder(source, fault, settings, include_folder);
        if !is_read {
            loaded.file_hash = None;
        } else if !is_text {
            loaded.file_hash = store::hash(path).or(loaded.file_hash);
        }
        Arc::new(loaded)
    }
}

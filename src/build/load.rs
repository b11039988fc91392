//! Reads a kernel and validates its config. No tool runs here.

use std::path::Path;
use std::sync::Arc;

use super::{Builder, LibraryId};
use crate::diagnostic::Diagnostic;
use crate::isa::Target;
use crate::jobs::blocking;
use crate::kernel::Kernel;
use crate::rules;
use crate::rules::policy::{self, Suppressions};
use crate::settings::Settings;
use crate::store::{self, IncludeFolder, Includes, Key, describe};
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
        let table = settings.dialect.table.as_deref();
        let kernel = Kernel::new(Arc::new(source), table.is_some_and(|table| table.launch.is_some()));
        let stated = kernel.target().map(|stated| stated.value);
        let targets = settings.targets_for(stated.clone());
        let is_readable = fault.is_none();
        let suppressions = Suppressions::of(&kernel.source);
        let mut diagnostics = fault.map_or_else(
            || {
                [rules::config::check(&kernel, table, stated.as_ref().or(targets.first())), suppressions.faults.clone()]
                    .concat()
            },
            |fault| vec![fault],
        );
        policy::apply(&mut diagnostics, &settings.rules, &suppressions);
        let hash = Key::of_bytes(kernel.text().as_bytes());
        let include_folder = IncludeFolder::of(kernel.source.path());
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
        Arc::new(Self::new(Source::new(self.path(), text), None, self.settings.clone()))
    }

    pub fn with_includes(&self, includes: Includes) -> Arc<Self> {
        Arc::new(Self { includes, ..self.clone() })
    }

    /// Itself, or for a retired target a copy for the successor. Both names have the same length, so every place in
    /// the copy is the same place in the file.
    pub fn as_checked(self: &Arc<Self>, target: &Target) -> (Arc<Self>, Target) {
        let Some(successor) = target.successor() else { return (self.clone(), target.clone()) };
        let edits = rules::target::retargeting(&self.kernel, target, &successor);
        (self.with_text(apply_edits(self.kernel.text(), &edits)), successor)
    }

    /// A copy that names `target`, and is for that alone.
    pub fn retargeted(&self, target: &Target) -> Arc<Self> {
        let copy = Self::new(
            Source::new(self.path(), crate::transform::retargeted(&self.kernel, target)),
            None,
            self.settings.clone(),
        );
        Arc::new(Self { targets: vec![copy.kernel.target().map_or(target.clone(), |stated| stated.value)], ..copy })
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
        self.diagnostics.first().filter(|_| !self.is_readable).map(|fault| fault.message.as_str())
    }

    pub fn apply_policy(&self, diagnostics: &mut Vec<Diagnostic>) {
        policy::apply(diagnostics, &self.settings.rules, &self.suppressions);
    }

    /// The code objects that it goes into.
    pub fn libraries(&self, target: &Target) -> Vec<LibraryId> {
        match self.settings.code_objects_of(&self.kernel.name).as_slice() {
            [] => vec![LibraryId::default_for(target)],
            named => named.iter().map(|name| LibraryId::named(target, name)).collect(),
        }
    }

    /// Whether `--arch` leaves it out.
    pub fn is_deselected(&self) -> bool {
        self.targets.is_empty() && !self.settings.arch.is_empty()
    }
}

impl Builder {
    /// The kernel as it would be if `text` were saved.
    pub fn load_text(&self, path: &Path, text: String) -> Arc<Loaded> {
        let fault =
            text.starts_with('\u{feff}').then(|| rules::file::decode(path, text.clone().into_bytes()).1).flatten();
        Arc::new(Loaded::new(Source::new(path, text), fault, self.settings_for(path)))
    }

    /// Never fails: what is wrong with the file is among its diagnostics.
    pub async fn load(self: &Arc<Self>, path: &Path) -> Arc<Loaded> {
        let (builder, path) = (self.clone(), path.to_owned());
        blocking(move || {
            let read = store::read(&path);
            let is_read = read.is_ok();
            let (source, fault) = match read {
                Ok(bytes) => rules::file::decode(&path, bytes),
                Err(error) => {
                    let cause = format!("cannot read the file: {}", describe(&error));
                    (Source::new(&path, ""), Some(rules::file::unreadable(&path, cause)))
                }
            };
            let raw_hash = fault.as_ref().and_then(|_| store::hash(&path));
            let loaded = match builder.resolver.for_path(&path) {
                Ok(settings) => Loaded::new(source, fault, settings),
                Err(error) => Loaded::new(
                    source,
                    Some(rules::file::unreadable(&path, format!("{error:#}"))),
                    builder.settings.clone(),
                ),
            };
            Arc::new(Loaded { file_hash: raw_hash.or(loaded.file_hash).filter(|_| is_read), ..loaded })
        })
        .await
    }
}

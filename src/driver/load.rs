//! Reads a kernel and validates its config. No tool runs here.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::object::NoObject;
use super::{Driver, LibraryId};
use crate::asm::is_symbol_char;
use crate::diagnostic::Diagnostic;
use crate::isa::Target;
use crate::jobs::blocking;
use crate::kernel::Kernel;
use crate::program::{Decoded, Subject};
use crate::rules;
use crate::rules::policy::{self, Suppressions};
use crate::settings::Settings;
use crate::store::{self, GitTree, IncludeFolder, Includes, Key, describe};
use crate::tensile::{Setting, Table, effective_config};
use crate::text::{Source, apply_edits};

#[derive(Clone, Debug)]
pub struct Loaded {
    pub kernel: Arc<Kernel>,
    pub settings: Arc<Settings>,
    /// What it is built for. There is none if it names none, or one that `--arch` leaves out.
    pub targets: Vec<Target>,
    /// The findings about the file and its config.
    pub diagnostics: Vec<Diagnostic>,
    /// The text of an unreadable file is only fit for showing.
    pub is_readable: bool,
    pub include_folder: IncludeFolder,
    /// Until the kernel is assembled, these are only the includes that its text spells out.
    pub includes: Includes,
    /// The wave size that the assembler has shown to be right, where the text left that open.
    pub wave_size: Option<u32>,
    pub suppressions: Arc<Suppressions>,
    /// The hash of the text.
    pub hash: Key,
    /// The hash of the file, if it could be read. It differs where the bytes are not UTF-8.
    pub file_hash: Option<Key>,
}

impl Loaded {
    /// `fault` is why the text is not the file's.
    pub fn new(source: Source, fault: Option<Diagnostic>, settings: Arc<Settings>) -> Self {
        let include_folder = IncludeFolder::new(source.path(), &settings, None);
        Self::in_folder(source, fault, settings, include_folder)
    }

    fn in_folder(
        source: Source,
        fault: Option<Diagnostic>,
        settings: Arc<Settings>,
        include_folder: IncludeFolder,
    ) -> Self {
        let table = settings.dialect.table.as_deref();
        let has_launch_rules = table.is_some_and(|table| table.launch.is_some());
        let mut kernel = Kernel::new(Arc::new(source), has_launch_rules);
        let includes = Includes::as_spelled(&include_folder, &kernel.source, &kernel.scan);
        kernel.follow(&includes.sources);
        let stated = kernel.target().map(|stated| stated.value);
        let targets = settings.targets_for(stated.clone());
        let is_readable = fault.is_none();
        let suppressions = Suppressions::of(&kernel.source);
        let mut diagnostics = Vec::from_iter(fault);
        if is_readable {
            let target = stated.as_ref().or(targets.first());
            diagnostics.extend(rules::config::check(&kernel, table, target));
            diagnostics.extend(suppressions.faults.iter().cloned());
        }
        policy::apply(&mut diagnostics, &settings.rules, &suppressions);
        let hash = Key::of_bytes(kernel.text().as_bytes());
        Self {
            diagnostics,
            suppressions: Arc::new(suppressions),
            includes,
            wave_size: None,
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

    pub(super) fn with_wave_size(&self, wave_size: Option<u32>) -> Arc<Self> {
        Arc::new(Self {
            wave_size,
            ..self.clone()
        })
    }

    /// For a retired target, this is a copy that names the successor. Both names have the same
    /// length, so every place in the copy is the same place in the file.
    pub fn as_checked(self: &Arc<Self>, target: &Target) -> Arc<Self> {
        let Some(successor) = target.successor() else {
            return self.clone();
        };
        let edits = rules::target::retargeting(&self.kernel, target, &successor);
        self.with_text(apply_edits(self.kernel.text(), &edits))
    }

    /// A copy that names `target`, and is built for that alone.
    pub fn retargeted(&self, target: &Target) -> Arc<Self> {
        let text = crate::transform::retargeted(&self.kernel, target);
        let mut copy = Arc::unwrap_or_clone(self.with_text(text));
        copy.targets = match copy.kernel.target() {
            // An included file keeps its target, and the assembler must get to refuse that.
            Some(stated) if !stated.is_included => vec![stated.value],
            _ => vec![target.clone()],
        };
        Arc::new(copy)
    }

    /// The kernel for the target that it names, even if `--arch` leaves that out.
    pub fn for_own_target(self: &Arc<Self>) -> Arc<Self> {
        match self.kernel.target() {
            Some(stated) if self.is_deselected() => self.retargeted(&stated.value),
            _ => self.clone(),
        }
    }

    pub fn path(&self) -> &Path {
        self.kernel.source.path()
    }

    pub fn folder(&self) -> &Path {
        self.path().parent().unwrap_or(Path::new(""))
    }

    /// The cache holds paths relative to the kernel's folder, so that a copy of the file shares
    /// them.
    pub(super) fn path_for_cache(&self, file: &Path) -> PathBuf {
        file.strip_prefix(self.folder()).unwrap_or(file).to_owned()
    }

    pub(super) fn path_from_cache(&self, file: &Path) -> PathBuf {
        // The cache holds paths as text, which a name that is not UTF-8 does not survive.
        let own_name = self
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        if file == &*own_name {
            self.path().to_owned()
        } else {
            self.folder().join(file)
        }
    }

    pub fn table(&self) -> Option<&Table> {
        self.settings.dialect.table.as_deref()
    }

    /// Why its text is not the file's, if it is not.
    pub fn fault(&self) -> Option<&str> {
        if self.is_readable {
            return None;
        }
        Some(
            self.diagnostics
                .first()
                .map_or("it cannot be read", |fault| &fault.message),
        )
    }

    pub(super) fn first_target(&self) -> Result<&Target, NoObject> {
        if let Some(fault) = self.fault() {
            return Err(NoObject::Unreadable(fault.to_owned()));
        }
        self.targets.first().ok_or(NoObject::NoTarget)
    }

    /// What the rules and the analysis look at. `decoded` is this file's code for `target`.
    pub(super) fn subject<'a>(&'a self, target: &'a Target, decoded: &'a Decoded) -> Subject<'a> {
        Subject::new(
            &self.kernel,
            &self.includes.sources,
            self.table(),
            target,
            decoded,
        )
    }

    /// The config with Tensile's defaults filled in.
    pub fn effective_config(&self) -> Option<Vec<Setting>> {
        let kernel = &self.kernel;
        let target = self.targets.first();
        Some(effective_config(
            &kernel.name,
            kernel.config()?,
            self.table()?,
            target,
            kernel.wave_size(target),
        ))
    }

    pub fn apply_policy(&self, diagnostics: &mut Vec<Diagnostic>) {
        policy::apply(diagnostics, &self.settings.rules, &self.suppressions);
    }

    /// The code objects that it goes into.
    pub fn libraries(&self, target: &Target) -> Vec<LibraryId> {
        if self.settings.separate {
            return vec![LibraryId::named(target, &self.name_within_project())];
        }
        match self.settings.code_objects_of(&self.kernel.name).as_slice() {
            [] => vec![LibraryId::default_for(target)],
            named => named
                .iter()
                .map(|name| LibraryId::named(target, name))
                .collect(),
        }
    }

    /// Its name behind the folders that lead to it, since files in two folders may share a name.
    fn name_within_project(&self) -> String {
        match self.settings.relative_to_project(self.path()) {
            Some(path) => path.with_extension("").to_string_lossy().into_owned(),
            None => self.kernel.name.clone(),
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
        let mut fault = None;
        if text.starts_with('\u{feff}') {
            (_, fault) = rules::file::decode(path, text.clone().into_bytes());
        }
        Arc::new(Loaded::new(
            Source::new(path, text),
            fault,
            self.settings_for(path),
        ))
    }

    /// Without a `path`, the text stands for a file in this folder that has its kernel's name.
    pub fn load_piped(&self, path: Option<&Path>, bytes: Vec<u8>) -> anyhow::Result<Arc<Loaded>> {
        let load = |path: &Path, bytes| {
            let (source, fault) = rules::file::decode(path, bytes);
            anyhow::Ok(Arc::new(Loaded::new(
                source,
                fault,
                self.resolver.for_path(path)?,
            )))
        };
        if let Some(path) = path {
            return load(path, bytes);
        }
        let nameless = load(Path::new("stdin.s"), bytes.clone())?;
        match nameless.kernel.descriptor_names().first() {
            Some(name) if name.chars().all(is_symbol_char) => {
                load(format!("{name}.s").as_ref(), bytes)
            }
            _ => Ok(nameless),
        }
    }

    /// Never fails: what is wrong with the file is among its diagnostics.
    pub async fn load(self: &Arc<Self>, path: &Path) -> Arc<Loaded> {
        let driver = self.clone();
        let path = path.to_owned();
        blocking(move || {
            driver.read(
                &path,
                driver.resolver.for_path(&path),
                driver.git_tree.clone(),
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
            let settings = match driver.resolver.for_path(&copy) {
                Ok(held) if held.file.is_none() => Ok(settings),
                held => held,
            };
            driver.read(&copy, settings, Some(tree))
        })
        .await
    }

    fn read(
        &self,
        path: &Path,
        settings: anyhow::Result<Arc<Settings>>,
        git_tree: Option<Arc<GitTree>>,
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
        let include_folder = IncludeFolder::new(path, &settings, git_tree);
        let mut loaded = Loaded::in_folder(source, fault, settings, include_folder);
        if !is_read {
            loaded.file_hash = None;
        } else if !is_text {
            loaded.file_hash = store::hash(path).or(loaded.file_hash);
        }
        Arc::new(loaded)
    }
}

//! What a front can ask of a live session, and the answers.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::jobs::{JobKey, Report};
use super::search::search;
use super::session::Session;
use super::{Against, LaunchRequest, Matches, Replacement, Update};
use crate::analysis::{Analysis, RegisterMap};
use crate::dataflow::Dataflow;
use crate::debug::{Frame, Order, Rooms, Start};
use crate::diagnostic::{Location, Rule};
use crate::driver::{
    Assembly, Baseline, Debugger, Fixed, Fixes, LaunchChoice, Loaded, Mended, Move, Profiled,
    Proposal, Transform, Transformed, extract,
};
use crate::highlight::Token;
use crate::ide::{self, Cursor, Index, Inlay, Question};
use crate::inspect::{BuiltKernel, Disassembly, Inspection};
use crate::isa::Target;
use crate::jobs::blocking;
use crate::kernel::name_of;
use crate::store::{self, folder_of};
use crate::tensile::Setting;
use crate::text::{Edit, Page, Tone};
use crate::transform::Wish;
use crate::workspace::{Parsed, ShortName, Snapshot, Workspace};

/// The front chooses it, and never uses one twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestId(pub u64);

#[derive(Clone, Debug)]
pub enum Request {
    Ask {
        snapshot: Snapshot,
        question: Question,
        offset: usize,
    },
    Tokens(Snapshot, RangeInclusive<usize>),
    Inlays(Snapshot, RangeInclusive<usize>),
    Folds(Snapshot),
    /// Gives a transform as edits, and without a preview.
    Rewrite(Snapshot, Transform),
    Search {
        snapshot: Snapshot,
        query: String,
    },
    Replace(Snapshot, Replacement),
    EffectiveConfig(Snapshot),
    /// Compares the file's text with the document's.
    UnsavedChanges {
        snapshot: Snapshot,
        on_disk: Arc<Parsed>,
    },
    /// This also starts an assembler, which makes the first keystroke as quick as the others.
    Mnemonics(Arc<Parsed>, Target),
    InspectDraft(Snapshot),
    /// Opens the last build of the library that this kernel goes into.
    InspectLibrary(Snapshot),
    InspectFile(PathBuf),
    /// The unsaved text of the `open` document may be the kernel's source.
    Disassemble {
        kernel: BuiltKernel,
        open: Option<Snapshot>,
    },
    CompareDraft(Baseline, Snapshot),
    CompareFile(Baseline, PathBuf),
    Propose(Snapshot, Transform),
    /// Finds how far these lines can move.
    Reach(Snapshot, RangeInclusive<usize>),
    /// Mends the waits for the lines at this stop.
    Mend(Arc<Move>, isize),
    /// Assembles what a document with this saved text is compared with.
    Baseline(Against, Arc<Parsed>),
    /// The old text comes first.
    Dataflow([Assembly; 2]),
    RegisterMap(Snapshot, RangeInclusive<usize>),
    AnalyzeBuilt(BuiltKernel),
    /// Makes a source for the kernel, whose place is beside the other kernels.
    LiftBuilt(BuiltKernel),
    WriteKernel {
        path: PathBuf,
        text: String,
    },
    FixFiles {
        kernels: Vec<PathBuf>,
        which: Fixes,
        rule: &'static Rule,
    },
    NewKernel {
        name: String,
        target: Target,
    },
    /// `indices` lead from the root to the part that is written.
    Extract {
        inspection: Arc<Inspection>,
        indices: Vec<usize>,
        folder: PathBuf,
    },
    Debug(LaunchRequest, Start),
    /// Cancelling this interrupts the debugger, which then goes on taking orders.
    DebugOrders {
        debugger: Debugger,
        orders: Vec<Order>,
        rooms: Rooms,
    },
    Profile(LaunchRequest),
}

#[derive(Debug)]
pub enum Answer {
    Ide(ide::Answer),
    /// Their spans count from the start of the text, and each lies within one line.
    Tokens(Vec<Token>),
    Inlays(Vec<Inlay>),
    Folds(Vec<RangeInclusive<usize>>),
    /// The spans of the edits all count in the old text.
    Rewritten {
        edits: Vec<Edit>,
        result: Box<Transformed>,
    },
    Matches(Matches),
    /// The edits go from the last place to the first, so that none moves the next.
    Edits(Vec<Edit>),
    EffectiveConfig(Vec<Setting>),
    Difference(Page),
    Mnemonics(Target, Vec<String>),
    Inspection {
        inspection: Arc<Inspection>,
        short_names: HashMap<String, ShortName>,
    },
    Disassembly(Box<Disassembly>),
    Proposal {
        proposal: Box<Proposal>,
        preview: Page,
    },
    Move(Arc<Move>),
    Mended(Mended),
    Assembly(Assembly),
    Dataflow(Dataflow),
    RegisterMap(Box<RegisterMap>),
    Analysis(Arc<Analysis>),
    /// Nothing has been written yet.
    Lifted {
        path: PathBuf,
        text: String,
        preview: Page,
    },
    WroteKernel(PathBuf),
    Fixed(Fixed),
    Extracted {
        files: usize,
        folder: PathBuf,
    },
    /// `launch` is the one that it runs, which the request may have left open.
    Debugger {
        debugger: Debugger,
        launch: LaunchChoice,
    },
    Frame(Box<Frame>),
    Profile(Arc<Profiled>),
}

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("cancelled")]
    Cancelled,
    #[error("{0:#}")]
    Failed(anyhow::Error),
}

impl Session {
    pub fn start_request(&mut self, id: RequestId, request: Request) {
        let mut answerer = Answerer {
            workspace: self.workspace.clone(),
            namesake: None,
        };
        if let Request::Disassemble { kernel, .. } = &request {
            let listed = self.folder.kernels().unwrap_or_default();
            answerer.namesake = listed
                .iter()
                .find(|path| name_of(path) == kernel.name())
                .cloned();
        }
        self.jobs.start(JobKey::Request(id), |reporter| async move {
            let answer = answerer.answer(request).await.map_err(RequestError::Failed);
            reporter.send(Report::LastUpdate(Update::Answered(id, answer)));
        });
    }

    pub fn cancel_request(&mut self, id: RequestId) {
        if self.jobs.cancel(&JobKey::Request(id)) {
            self.update(Update::Answered(id, Err(RequestError::Cancelled)));
        }
    }
}

pub(super) struct Answerer {
    pub workspace: Workspace,
    /// The listed file that has the name of the kernel to disassemble.
    namesake: Option<PathBuf>,
}

impl Answerer {
    async fn answer(&self, request: Request) -> Result<Answer> {
        let driver = &self.workspace.driver;
        Ok(match request {
            Request::Ask {
                snapshot,
                question,
                offset,
            } => {
                let loaded = self.load(&snapshot).await;
                Answer::Ide(blocking(move || ask(&loaded, snapshot, &question, offset)).await)
            }
            Request::Tokens(snapshot, lines) => self.tokens(snapshot, lines).await,
            Request::Inlays(snapshot, lines) => self.inlays(snapshot, lines).await,
            Request::Folds(snapshot) => {
                let loaded = self.load(&snapshot).await;
                Answer::Folds(blocking(move || ide::folds(&loaded.kernel.source)).await)
            }
            Request::Rewrite(snapshot, transform) => self.rewrite(&snapshot, &transform).await?,
            Request::Search { snapshot, query } => {
                Answer::Matches(blocking(move || search(&snapshot, &query)).await?)
            }
            Request::Replace(snapshot, replacement) => {
                Answer::Edits(blocking(move || replacement.edits(&snapshot.text)).await?)
            }
            Request::EffectiveConfig(snapshot) => {
                match self.load(&snapshot).await.effective_config() {
                    Some(settings) => Answer::EffectiveConfig(settings),
                    None => Answer::Ide(ide::Answer::Nothing("this kernel has no config".into())),
                }
            }
            Request::UnsavedChanges { snapshot, on_disk } => {
                Answer::Difference(blocking(move || unsaved_changes(&snapshot, &on_disk)).await)
            }
            Request::Mnemonics(parsed, target) => {
                driver.check_lines(&parsed.loaded, &[]).await;
                let mnemonics = driver.mnemonics(&target).await;
                Answer::Mnemonics(target, mnemonics)
            }
            Request::InspectDraft(snapshot) => {
                let loaded = self.load(&snapshot).await;
                with_short_names(driver.inspect_source(&loaded).await?).await
            }
            Request::InspectLibrary(snapshot) => {
                let loaded = self.load(&snapshot).await;
                let library = driver.last_library_of(&loaded, &self.workspace.out_folder())?;
                with_short_names(driver.inspect(&library).await?).await
            }
            Request::InspectFile(path) => with_short_names(driver.inspect(&path).await?).await,
            Request::Disassemble { kernel, open } => {
                let source = self.likely_source(open).await;
                Answer::Disassembly(driver.disassemble(&kernel, source.as_ref()).await?.into())
            }
            Request::CompareDraft(baseline, snapshot) => {
                self.compare_draft(&baseline, &snapshot).await?
            }
            Request::CompareFile(baseline, path) => {
                let comparison = driver.compare_file(&baseline, &path, None).await?;
                Answer::Difference(comparison.page(false))
            }
            Request::Propose(snapshot, transform) => self.propose(&snapshot, &transform).await?,
            Request::Reach(snapshot, lines) => self.reach(snapshot, lines).await?,
            Request::Mend(moving, steps) => Answer::Mended(driver.mend_move(&moving, steps).await?),
            Request::Baseline(against, saved) => self.baseline(&against, &saved).await?,
            Request::Dataflow([old, new]) => {
                Answer::Dataflow(blocking(move || new.dataflow_since(&old)).await)
            }
            Request::RegisterMap(snapshot, lines) => self.register_map(&snapshot, lines).await?,
            Request::AnalyzeBuilt(kernel) => {
                let location = Location::file(kernel.name().as_ref());
                let analyses = driver.clone().analyze_built(kernel, location).await?;
                Answer::Analysis(
                    analyses
                        .into_iter()
                        .next()
                        .context("it has no code")?
                        .into(),
                )
            }
            Request::LiftBuilt(kernel) => self.lift_built(&kernel).await?,
            Request::WriteKernel { path, text } => {
                store::create(&path, text.as_bytes())
                    .with_context(|| format!("cannot write {}", path.display()))?;
                Answer::WroteKernel(path)
            }
            Request::FixFiles {
                kernels,
                which,
                rule,
            } => Answer::Fixed(driver.fix_files(&kernels, which, &[rule]).await),
            Request::NewKernel { name, target } => {
                let path = self.beside_kernels(&name);
                Answer::WroteKernel(driver.new_kernel(&path, &target, &Wish::default()).await?)
            }
            Request::Extract {
                inspection,
                indices,
                folder,
            } => blocking(move || extract_part(&inspection, &indices, folder)).await?,
            Request::Debug(request, start) => self.debug(request, start).await?,
            Request::DebugOrders {
                debugger,
                orders,
                rooms,
            } => Answer::Frame(debugger.ask(orders, rooms).await?.into()),
            Request::Profile(request) => self.profile(request).await?,
        })
    }

    pub async fn load(&self, snapshot: &Snapshot) -> Arc<Loaded> {
        let driver = self.workspace.driver.clone();
        let snapshot = snapshot.clone();
        blocking(move || snapshot.parse(&driver).loaded.clone()).await
    }

    /// The kernel's namesake, with its unsaved edits if it is open, or else the open document.
    async fn likely_source(&self, open: Option<Snapshot>) -> Option<Arc<Loaded>> {
        if let Some(path) = &self.namesake
            && open.as_ref().is_none_or(|open| open.path != *path)
        {
            return Some(self.workspace.driver.load(path).await);
        }
        Some(self.load(&open?).await)
    }

    async fn compare_draft(&self, baseline: &Baseline, snapshot: &Snapshot) -> Result<Answer> {
        let mut name = snapshot.path.display().to_string();
        if snapshot.is_modified {
            name += ", with unsaved edits";
        }
        let loaded = self.load(snapshot).await;
        let comparison = self
            .workspace
            .driver
            .compare_source(baseline, loaded, name)
            .await?;
        Ok(Answer::Difference(comparison.page(true)))
    }

    async fn propose(&self, snapshot: &Snapshot, transform: &Transform) -> Result<Answer> {
        let loaded = self.load(snapshot).await;
        let proposal = self
            .workspace
            .driver
            .propose(loaded, transform, None)
            .await?;
        let with_preview = move || Answer::Proposal {
            preview: proposal.preview(),
            proposal: proposal.into(),
        };
        Ok(blocking(with_preview).await)
    }

    async fn lift_built(&self, kernel: &BuiltKernel) -> Result<Answer> {
        let path = self.beside_kernels(&format!("{}.s", kernel.name()));
        ensure!(!path.exists(), "refused: {} exists", path.display());
        let lifting = self.workspace.driver.lift_built(kernel, &path);
        let proposal = Proposal::of_built(lifting.await.context("refused")?);
        let mut preview = proposal.preview();
        preview
            .lines
            .insert(0, (Tone::Path, path.display().to_string()));
        Ok(Answer::Lifted {
            path,
            text: proposal.result.text,
            preview,
        })
    }

    fn beside_kernels(&self, file_name: &str) -> PathBuf {
        let folder = match self.workspace.roots.first() {
            Some(root) if root.is_dir() => root,
            Some(file) => folder_of(file),
            None => Path::new("."),
        };
        store::as_listed(&folder.join(file_name))
    }
}

fn ask(loaded: &Loaded, snapshot: Snapshot, question: &Question, offset: usize) -> ide::Answer {
    let new_index = || Arc::new(Index::new(&loaded.kernel.source, &loaded.includes.sources));
    let cursor = Cursor {
        kernel: &loaded.kernel,
        table: loaded.table(),
        index: &snapshot.index.unwrap_or_else(new_index),
        code: snapshot.code.as_deref(),
        offset,
    };
    cursor.answer(question)
}

fn unsaved_changes(snapshot: &Snapshot, on_disk: &Parsed) -> Page {
    let mut page = Page::new("Unsaved changes");
    page.add_difference(on_disk.source().text(), &snapshot.text.text());
    page
}

async fn with_short_names(inspection: Inspection) -> Answer {
    blocking(move || {
        if inspection.source.is_some() {
            // The C++ grammar compiles its patterns on first use, which would hold up a frame.
            crate::highlight::cpp_tokens("EmbedData<A<B, C>> D(\"key\", {0x00, 0x01});");
            crate::highlight::cpp_tokens("0x00, 0x01});");
        }
        let names = Vec::from_iter(inspection.kernel_names());
        let short_names = ShortName::for_all(&names);
        Answer::Inspection {
            inspection: inspection.into(),
            short_names: names.into_iter().zip(short_names).collect(),
        }
    })
    .await
}

fn extract_part(inspection: &Inspection, indices: &[usize], folder: PathBuf) -> Result<Answer> {
    let mut part = &inspection.root;
    for &index in indices {
        // The rows of a master library are no parts, so the library itself is written for them.
        part = part.children.get(index).unwrap_or(part);
    }
    let files = extract(&[part], &folder)?.len();
    Ok(Answer::Extracted { files, folder })
}

//! The tab that looks inside a code object: a tree of its parts, and the selected one in detail.

mod detail;
mod detail_rows;
mod layout;
mod pane;
mod tree;
mod tree_rows;

use std::path::PathBuf;

use super::{TabKind, debug};
use crate::analysis::Analysis;
use crate::inspect::BuiltKernel;
use crate::text::count;
use crate::tui::actions::{Action, INSPECTING, bindings};
use crate::tui::component::{Component, Handled};
use crate::tui::context::{Context, Focus};
use crate::tui::features::open_new_kernel;
use crate::tui::overlays::{Dialog, ask_for_arguments};
use crate::tui::requests::Awaited;
use crate::workspace::live::{Answer, Request, Update};
use crate::workspace::{Document, Version};
use detail::Detail;
use layout::ObjectAreas;
use tree::Tree;

pub const SHOW: Action = Action::Own("object");
const LIBRARY: Action = Action::Own("library");
const INSPECT: Action = Action::Own("inspect");
const HEX: Action = Action::Own("hex");
const EXTRACT: Action = Action::Own("extract");
const WRITE_LIFTED: Action = Action::Own("write-lifted");

pub const TAB: TabKind = TabKind {
    title: "Object",
    task: INSPECTING,
    bindings: bindings! {
        SHOW, "object", ["2"], "inside the kernel's code object";
        LIBRARY, "library", ["g l"], "inside the library that was built";
        INSPECT, "inspect", [], "inside any file: :inspect FILE";
        HEX, "hex", ["H"], "the selected part as bytes, or back";
        EXTRACT, "extract", [], "write the part out: :extract DIR";
    },
    own_keys: &[],
    keeps_config: false,
    is_about_kernel: true,
    new: || Box::<ObjectTab>::default(),
};

#[derive(Default, PartialEq, Eq)]
enum Subject {
    /// The shown kernel, as its present text builds.
    #[default]
    Kernel,
    /// The last build of the library that the shown kernel goes into.
    Library,
    File(PathBuf),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Opened {
    File,
    Text(Version),
}

#[derive(Default)]
struct ObjectTab {
    subject: Subject,
    /// What the tree is of, or will be once the answer has come.
    opened: Option<Opened>,
    inspection: Awaited,
    tree: Option<Tree>,
    /// Without a tree, this says why there is none.
    detail: Detail,
    is_in_detail: bool,
    shows_hex: bool,
    /// The instruction of this source line is selected once the code is there.
    wanted_line: Option<usize>,
    /// The analysis of the selected kernel, whose main loop is to be selected.
    main_loop: Awaited,
    wanted_offset: Option<u64>,
    /// The end of an extraction, or the next step of a lift.
    written: Awaited,
    areas: ObjectAreas,
}

impl ObjectTab {
    /// Coming from the kernel's text, the tab opens at the cursor's instruction.
    fn show(&mut self, cx: &mut Context) {
        if !cx.is_on(&TAB) && self.subject == Subject::Kernel {
            self.wanted_line = None;
            if cx.has_focus(Focus::Tabs) {
                self.wanted_line = cx.shown().map(|shown| shown.line());
            }
        }
        cx.show_tab(&TAB);
    }

    fn inspect(&mut self, subject: Subject, cx: &mut Context) {
        *self = Self {
            subject,
            written: std::mem::take(&mut self.written),
            ..Self::default()
        };
        self.show(cx);
    }

    fn show_message(&mut self, text: &str) {
        self.tree = None;
        self.detail = Detail::with_message(text);
    }

    fn selected_kernel(&self) -> Option<&BuiltKernel> {
        self.tree.as_ref()?.selected_part()?.kernel()
    }

    fn extract(&mut self, folder: PathBuf, cx: &mut Context) {
        match &self.tree {
            Some(tree) if cx.is_on(&TAB) => {
                self.written = cx.request(Request::Extract {
                    inspection: tree.inspection.clone(),
                    indices: tree.selected_path().to_vec(),
                    folder,
                });
            }
            _ => cx.inform("select a part in the Object tab first"),
        }
    }

    /// Takes a command that is about a kernel of a built file. The shown text is left to others.
    fn on_built_kernel(&mut self, action: Action, cx: &mut Context) -> Handled {
        let is_about_built =
            self.subject != Subject::Kernel && (cx.is_on(&TAB) || cx.document().is_none());
        if !is_about_built {
            return Handled::No;
        }
        let Some(kernel) = self
            .tree
            .as_mut()
            .and_then(Tree::select_nearest_kernel)
            .cloned()
        else {
            return Handled::No;
        };
        cx.show_tab(&TAB);
        if action == Action::Lift {
            cx.inform("assembling…");
            self.written = cx.request(Request::LiftBuilt(kernel));
        } else {
            self.main_loop = cx.request(Request::AnalyzeBuilt(kernel));
        }
        Handled::Yes
    }

    fn go_to_main_loop(&mut self, analysis: &Analysis, cx: &mut Context) {
        let Some(main) = analysis.main_loop() else {
            return cx.inform("there is no loop");
        };
        let [first, last] = [main.first, main.last].map(|spot| spot.offset - analysis.start);
        self.wanted_offset = Some(first);
        cx.inform(format!("the main loop is offsets {first:#x} to {last:#x}"));
    }

    fn request_if_outdated(&mut self, cx: &mut Context) {
        // A text that has been checked has its object in the cache.
        let checked = cx.document().filter(|document| document.is_checked());
        let wanted = match (&self.subject, checked) {
            (Subject::Kernel, Some(document)) => Opened::Text(document.version()),
            _ => Opened::File,
        };
        if self.opened == Some(wanted) {
            return;
        }
        let request = match (&self.subject, checked) {
            (Subject::File(path), _) => Request::InspectFile(path.clone()),
            (Subject::Library, Some(document)) => Request::InspectLibrary(document.snapshot()),
            (Subject::Kernel, Some(document)) => Request::InspectDraft(document.snapshot()),
            (_, None) => return,
        };
        self.opened = Some(wanted);
        self.show_message("Opening…");
        self.inspection = cx.request(request);
    }

    fn take_answers(&mut self, cx: &mut Context) {
        match self.inspection.take() {
            Some(Ok(Answer::Inspection {
                inspection,
                short_names,
            })) => self.tree = Some(Tree::new(inspection, short_names)),
            Some(Err(error)) => self.show_message(&error.to_string()),
            _ => {}
        }
        match self.written.take() {
            Some(Ok(Answer::Lifted {
                path,
                text,
                preview,
            })) => {
                cx.notice = None;
                let arguments = vec![path.to_string_lossy().into_owned(), text];
                let write = move |cx: &mut Context| cx.run_with(WRITE_LIFTED, arguments);
                cx.open(Dialog::new(preview).button('a', "write and open it", write));
            }
            Some(Ok(Answer::WroteKernel(path))) => open_new_kernel(path, cx),
            Some(Ok(Answer::Extracted { files, folder })) => cx.inform(format!(
                "wrote {} into {}",
                count(files, "file"),
                folder.display()
            )),
            Some(Err(error)) => cx.complain(error.to_string()),
            _ => {}
        }
        match self.main_loop.take() {
            Some(Ok(Answer::Analysis(analysis))) => self.go_to_main_loop(&analysis, cx),
            Some(Err(error)) => cx.complain(error.to_string()),
            _ => {}
        }
        self.detail.take_code();
    }

    /// Makes the detail that of the selected row.
    fn follow_tree(&mut self, cx: &mut Context) {
        let Some(tree) = &self.tree else { return };
        if self.detail.is_about(tree.selected_path()) {
            return;
        }
        self.detail = Detail::of_selected(tree);
        if let Some(kernel) = self.selected_kernel() {
            let request = Request::Disassemble {
                kernel: kernel.clone(),
                open: cx.document().map(Document::snapshot),
            };
            self.detail.awaited_code = cx.request(request);
        }
    }
}

impl Component for ObjectTab {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        let shows_other_file = cx.is_on(&TAB) && self.subject != Subject::Kernel;
        match (action, arguments) {
            (SHOW, _) if shows_other_file && cx.document().is_some() => {
                self.inspect(Subject::Kernel, cx)
            }
            (SHOW, _) => self.show(cx),
            (LIBRARY, _) => self.inspect(Subject::Library, cx),
            (INSPECT, [file]) => self.inspect(Subject::File(file.into()), cx),
            (EXTRACT, [folder]) => self.extract(folder.into(), cx),
            (INSPECT | EXTRACT, _) => ask_for_arguments(action, "", cx),
            (HEX, _) => {
                self.shows_hex = !(cx.is_on(&TAB) && self.shows_hex);
                self.show(cx);
            }
            (Action::Lift | Action::MainLoop, _) => return self.on_built_kernel(action, cx),
            (WRITE_LIFTED, &[path, text]) => {
                self.written = cx.request(Request::WriteKernel {
                    path: path.into(),
                    text: text.to_owned(),
                });
            }
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn on_update(&mut self, update: &Update, _cx: &mut Context) {
        if let Update::BuildEnded(Some(_)) = update {
            self.opened = None;
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        if let Some(file) = cx.opening.built_file.take() {
            self.subject = Subject::File(file);
            if !cx.is_on(&debug::TAB) {
                self.show(cx);
            }
        }
        self.take_answers(cx);
        cx.launching.nearest_built = match self.subject {
            Subject::Kernel => None,
            Subject::Library | Subject::File(_) => {
                self.tree.as_ref().and_then(Tree::nearest_kernel).cloned()
            }
        };
        if !cx.is_on(&TAB) {
            return;
        }
        self.request_if_outdated(cx);
        self.follow_tree(cx);
        match self.selected_kernel() {
            _ if self.subject == Subject::Kernel => cx.launching.built = None,
            Some(kernel) => cx.launching.select_built(kernel),
            None => {}
        }
        if self.detail.code.is_some()
            && let Some(offset) = self.wanted_offset.take()
        {
            self.detail.select_offset(offset);
            self.is_in_detail = true;
        }
        if self.detail.code.is_some()
            && let Some(line) = self.wanted_line.take()
        {
            self.detail.select_line(line);
            self.is_in_detail = true;
        }
    }
}

//! Which kernel the debugger and the profile are about, and how it is launched.

use std::sync::Arc;

use super::context::Context;
use super::tabs;
use crate::driver::{LaunchChoice, Profiled};
use crate::gemm::CaseChoice;
use crate::inspect::BuiltKernel;
use crate::report::CaseLink;
use crate::workspace::live::{KernelFile, LaunchRequest};
use crate::workspace::{DocumentId, Version};

/// What the command line of `wavebench debug` has said.
#[derive(Default)]
pub struct GivenLaunch {
    pub name: Option<String>,
    pub launch: Option<LaunchChoice>,
}

#[derive(Default)]
pub struct Launching {
    pub given: GivenLaunch,
    /// This is the built file of the command line, or the kernel that the Object tab has selected
    /// in one.
    pub built: Option<KernelFile>,
    /// This is the kernel that the Object tab has selected in a built file, or else the next.
    pub nearest_built: Option<BuiltKernel>,
    /// The debugger opens this next.
    pub wanted_case: Option<CaseLink>,
    /// The profile stands beside the assembly.
    pub shows_gutter: bool,
    /// The newest profile of the shown document, with the text that it is about.
    pub profile: Option<(Version, Arc<Profiled>)>,
}

impl Launching {
    pub fn select_built(&mut self, kernel: &BuiltKernel) {
        self.built = Some(KernelFile::Built(kernel.clone()));
    }
}

/// The text or the file that a result is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MadeFor {
    Text(Version),
    Built,
}

/// One tab's choice of a kernel and a launch.
#[derive(Default)]
pub struct Subject {
    /// Without this it is the shown document.
    built: Option<KernelFile>,
    document: Option<DocumentId>,
    pub launch: Option<LaunchChoice>,
}

impl Subject {
    /// Call this as the tab is shown. Coming from a built kernel, it takes that. Returns whether
    /// the kernel has changed.
    pub fn choose_kernel(&mut self, cx: &Context) -> bool {
        let is_built = cx.document().is_none() || cx.is_on(&tabs::object::TAB);
        let built = cx.launching.built.clone().filter(|_| is_built);
        let is_same = match (&self.built, &built) {
            (None, None) | (Some(KernelFile::OnDisk(_)), Some(KernelFile::OnDisk(_))) => true,
            (Some(KernelFile::Built(old)), Some(KernelFile::Built(new))) => {
                Arc::ptr_eq(&old.object, &new.object) && old.name() == new.name()
            }
            _ => false,
        };
        if !is_same {
            self.built = built;
            self.launch = None;
        }
        !is_same
    }

    /// Returns whether another document is shown than at the last call.
    pub fn follow_document(&mut self, cx: &Context) -> bool {
        let document = cx.document().map(|document| document.id());
        if document == self.document {
            return false;
        }
        let had_one = std::mem::replace(&mut self.document, document).is_some();
        if had_one {
            self.built = None;
            self.launch = None;
        }
        had_one
    }

    /// Takes a size and settings from the palette. Returns whether they could be read.
    pub fn choose_case<'a>(
        &mut self,
        words: impl IntoIterator<Item = &'a str>,
        cx: &mut Context,
    ) -> bool {
        match CaseChoice::parse(words) {
            Ok(case) => self.launch = Some(LaunchChoice::Gemm(case)),
            Err(error) => {
                cx.complain(format!("{error:#}"));
                return false;
            }
        }
        true
    }

    /// A text is ready once it is checked, since the typing has then paused.
    pub fn ready(&self, cx: &Context) -> Option<MadeFor> {
        if self.built.is_some() {
            return Some(MadeFor::Built);
        }
        let document = cx.document().filter(|document| document.is_checked())?;
        Some(MadeFor::Text(document.version()))
    }

    pub fn is_absent(&self, cx: &Context) -> bool {
        self.built.is_none() && cx.document().is_none() && !cx.is_loading()
    }

    pub fn request(&self, cx: &Context) -> Option<LaunchRequest> {
        let draft = || Some(KernelFile::Draft(cx.document()?.snapshot()));
        let given = &cx.launching.given;
        Some(LaunchRequest {
            file: self.built.clone().or_else(draft)?,
            name: given.name.clone(),
            launch: self.launch.clone().or_else(|| given.launch.clone()),
        })
    }
}

//! Compares the dataflow of two kernels, each from a source or from a built file.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::prebuilt::stand_in;
use super::{Assembly, Driver, Loaded};
use crate::dataflow::{self, Dataflow};
use crate::inspect::BuiltKernel;
use crate::jobs::blocking;
use crate::kernel::Kernel;
use crate::program::{Code, Decoded, Subject};

/// A kernel with its decoded code.
struct Version {
    built: BuiltKernel,
    /// This is its source, or a stand-in for that.
    text: Arc<Kernel>,
    decoded: Decoded,
}

impl Version {
    fn subject(&self) -> Option<Subject<'_>> {
        Some(Subject::new(
            &self.text,
            &[],
            None,
            self.built.target()?,
            &self.decoded,
        ))
    }

    fn code<'a>(&self, subject: &'a Subject<'a>) -> Option<Code<'a>> {
        let mut entries = subject.object.entries.iter();
        Code::new(
            subject,
            entries.find(|entry| entry.name == self.built.name())?,
        )
    }

    fn compare(&self, new: &Self) -> Option<Dataflow> {
        let old_subject = self.subject()?;
        let new_subject = new.subject()?;
        Some(dataflow::compare(
            &self.code(&old_subject)?,
            &new.code(&new_subject)?,
        ))
    }
}

impl Assembly {
    /// Compares each kernel of this file with the one in its place in `old`, and gives the gravest
    /// answer.
    pub fn dataflow_since(&self, old: &Self) -> Dataflow {
        old.with_kernels(|old_kernels| {
            self.with_kernels(|kernels| compare_all(old_kernels, kernels))
        })
    }
}

fn compare_all(old_kernels: &[Code<'_>], kernels: &[Code<'_>]) -> Dataflow {
    if kernels.len() != old_kernels.len() || kernels.is_empty() {
        return Dataflow::unknown("the file does not have the same kernels");
    }
    let mut gravest = Dataflow::SAME;
    for (old, new) in old_kernels.iter().zip(kernels) {
        gravest = gravest.graver(dataflow::compare(old, new));
    }
    gravest
}

impl Driver {
    pub(super) async fn dataflow_between(
        &self,
        [old, new]: [&BuiltKernel; 2],
        [old_source, new_source]: [Option<Arc<Loaded>>; 2],
    ) -> Dataflow {
        if old.code() == new.code() && old.directives() == new.directives() {
            return Dataflow::SAME;
        }
        let versions =
            tokio::try_join!(self.version(old, old_source), self.version(new, new_source));
        let (old, new) = match versions {
            Ok(both) => both,
            Err(cause) => return Dataflow::unknown(format!("{cause:#}")),
        };
        let compared = blocking(move || old.compare(&new)).await;
        compared.unwrap_or_else(|| Dataflow::unknown("the kernel has no code"))
    }

    async fn version(&self, kernel: &BuiltKernel, source: Option<Arc<Loaded>>) -> Result<Version> {
        let (decoded, text) = match source {
            Some(loaded) => (self.decode_kernel(&loaded).await?.0, loaded.kernel.clone()),
            None => {
                let decoded = self.decode_with_callees(kernel).await;
                (
                    decoded.context("its code cannot be decoded")?,
                    Arc::new(stand_in(kernel)),
                )
            }
        };
        Ok(Version {
            built: kernel.clone(),
            text,
            decoded,
        })
    }
}

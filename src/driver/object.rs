//! A kernel's object and its decoded code, for the features that need a kernel that assembles.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::assemble;
use super::lines::map_lines;
use super::{Driver, Loaded, unobserved};
use crate::codeobj::CodeObject;
use crate::isa::Target;
use crate::jobs::blocking;
use crate::program::{Code, Decoded, Program};
use crate::toolchain::{Decoding, Toolchain};

/// A target, and the toolchain that works for it.
#[derive(Clone)]
pub(super) struct Tools {
    pub target: Target,
    pub toolchain: Arc<Toolchain>,
}

pub(super) struct Object {
    /// The kernel, with the includes that the assembler read.
    pub loaded: Arc<Loaded>,
    pub tools: Tools,
    pub bytes: Vec<u8>,
}

/// A kernel's text with its code for the first target.
#[derive(Clone)]
pub struct Assembly {
    /// The kernel, with the includes that the assembler read.
    pub loaded: Arc<Loaded>,
    pub decoded: Arc<Decoded>,
}

impl std::fmt::Debug for Assembly {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Assembly").finish_non_exhaustive()
    }
}

impl Assembly {
    pub fn with_kernels<T>(&self, work: impl FnOnce(&[Code<'_>]) -> T) -> T {
        let subject = self.loaded.subject(&self.loaded.targets[0], &self.decoded);
        work(&Code::all(&subject))
    }
}

/// Why a kernel has no object.
#[derive(Debug, thiserror::Error)]
pub enum NoObject {
    #[error("{0}")]
    Unreadable(String),
    #[error("it names no target; pass --arch")]
    NoTarget,
    #[error("{0}")]
    NoToolchain(String),
    #[error("it does not assemble: {first_error}")]
    Refused { first_error: String },
}

impl Object {
    /// The bytes of each section of code.
    pub(super) fn code(&self) -> Option<Vec<Vec<u8>>> {
        code_of(&self.bytes)
    }
}

pub(super) fn code_of(object: &[u8]) -> Option<Vec<Vec<u8>>> {
    let sections = CodeObject::parse(object).ok()?.code.into_values();
    Some(sections.map(|section| section.bytes).collect())
}

impl Driver {
    /// The tools that check code for `target`. A retired target is checked as its successor.
    pub(super) async fn checking_tools(&self, target: &Target) -> Result<Tools, NoObject> {
        let target = target.as_checked();
        match self.toolchains.for_target(&target).await {
            Some(toolchain) => Ok(Tools { target, toolchain }),
            None => {
                let advice = self.toolchains.explain_missing(&target).await;
                Err(NoObject::NoToolchain(advice))
            }
        }
    }

    /// Assembles the kernel for its first target.
    pub(super) async fn object_of(&self, loaded: &Arc<Loaded>) -> Result<Object, NoObject> {
        let target = loaded.first_target()?;
        self.object_for(loaded, target).await
    }

    pub(super) async fn object_for(
        &self,
        loaded: &Arc<Loaded>,
        target: &Target,
    ) -> Result<Object, NoObject> {
        let tools = self.checking_tools(target).await?;
        let assembled = self
            .assemble(&loaded.as_checked(target), &tools, &unobserved())
            .await;
        let Some(bytes) = assembled.object else {
            let first_error = match assembled.diagnostics.iter().find(|found| found.is_error()) {
                Some(error) => format!("line {}: {}", error.location.line, error.message),
                None => String::new(),
            };
            return Err(NoObject::Refused { first_error });
        };
        Ok(Object {
            loaded: assembled.loaded,
            tools,
            bytes,
        })
    }

    /// Returns the code for the first target, and the kernel with the includes that the assembler
    /// read.
    pub async fn decode_kernel(&self, loaded: &Arc<Loaded>) -> Result<(Decoded, Arc<Loaded>)> {
        let object = self.object_of(loaded).await?;
        let decoded = self.decode_with_lines(&object).await?;
        Ok((
            decoded,
            loaded.with_includes(object.loaded.includes.clone()),
        ))
    }

    pub async fn assembly_of(&self, loaded: &Arc<Loaded>) -> Result<Assembly> {
        let (decoded, loaded) = self.decode_kernel(loaded).await?;
        Ok(Assembly {
            loaded,
            decoded: Arc::new(decoded),
        })
    }

    pub(super) async fn decode_with_lines(&self, object: &Object) -> Result<Decoded> {
        let shared = Arc::new(self.decode_without_lines(object).await?);
        let lines = map_lines(object, &shared).await;
        let mut decoded = Arc::into_inner(shared).expect("the search for lines has ended");
        decoded.lines = lines;
        Ok(decoded)
    }

    pub(super) async fn decode_without_lines(&self, object: &Object) -> Result<Decoded> {
        let parsed = CodeObject::parse(&object.bytes).context("its object cannot be read")?;
        let wave_size = assemble::job(&object.loaded, &object.tools.target).wave_size;
        self.decode_sections(parsed, &object.tools, wave_size).await
    }

    /// `default_wave_size` counts for code that has no descriptor.
    pub(super) async fn decode_sections(
        &self,
        object: CodeObject,
        tools: &Tools,
        default_wave_size: u32,
    ) -> Result<Decoded> {
        let target = &tools.target;
        let disassembler = self.toolchains.disassembler(target, &tools.toolchain).await;
        let has_two_wave_sizes = target.default_wave_size() == 32;
        let mut programs = BTreeMap::new();
        for (&index, section) in &object.code {
            let first_entry = object
                .entries
                .iter()
                .find(|entry| entry.start.is_some_and(|start| start.section == index));
            let wave_size = match first_entry {
                Some(entry) if has_two_wave_sizes => entry.descriptor.wave_size(),
                _ => default_wave_size,
            };
            let job = Decoding {
                code: &section.bytes,
                boundaries: object.labels(index),
                target,
                wave_size,
            };
            let listing = disassembler.disassemble(&job).await?;
            let section = section.clone();
            let family = target.family();
            let program = blocking(move || Program::new(section, listing, family, wave_size)).await;
            programs.insert(index, program);
        }
        Ok(Decoded::new(object, programs))
    }
}

//! Finds the line of each instruction, in the cheapest way that works for the file.

use std::sync::Arc;

use super::assemble::assemble_copy;
use super::object::Object;
use crate::asm::{Include, Marked};
use crate::codeobj::{CodeObject, line_rows};
use crate::jobs::blocking;
use crate::program::{Decoded, SourceMap};
use crate::text::Source;

pub(super) async fn map_lines(object: &Object, decoded: &Arc<Decoded>) -> Option<SourceMap> {
    if decoded.programs.len() == 1 {
        if let Some(lines) = from_raw_words(object, decoded.clone()).await {
            return Some(lines);
        }
        if let Some(lines) = from_thin_copy(object, decoded.clone()).await {
            return Some(lines);
        }
    }
    from_whole_copy(object, &decoded.object).await
}

async fn from_raw_words(object: &Object, decoded: Arc<Decoded>) -> Option<SourceMap> {
    let source = object.loaded.kernel.source.clone();
    blocking(move || SourceMap::of_raw_words(&source, &decoded.programs.values().next()?.section))
        .await
}

async fn from_thin_copy(object: &Object, decoded: Arc<Decoded>) -> Option<SourceMap> {
    let (marked, bytes) = assemble_marked(object, Marked::thin).await?;
    blocking(move || {
        let program = decoded.programs.values().next()?;
        let mut sections = CodeObject::parse(&bytes).ok()?.code.into_values();
        let section = sections.find(|section| section.name == program.section.name)?;
        let size = section.bytes.len() as u64;
        SourceMap::of_thin_copy(marked, line_rows(&bytes).ok()?, size, program)
    })
    .await
}

/// There is no answer unless the copy gives the very code of `plain`.
async fn from_whole_copy(object: &Object, plain: &CodeObject) -> Option<SourceMap> {
    let (marked, bytes) = assemble_marked(object, Marked::new).await?;
    let copy = CodeObject::parse(&bytes).ok()?;
    if !copy.code.values().eq(plain.code.values()) {
        return None;
    }
    blocking(move || Some(SourceMap::new(marked, line_rows(&bytes).ok()?))).await
}

/// Returns the sites of the copy that `mark` makes, and its object.
async fn assemble_marked(
    object: &Object,
    mark: fn(&Arc<Source>, &[Include]) -> Marked,
) -> Option<(Marked, Vec<u8>)> {
    let loaded = object.loaded.clone();
    let mut marked = blocking(move || mark(&loaded.kernel.source, &loaded.includes.sources)).await;
    let text = std::mem::take(&mut marked.text);
    let bytes = assemble_copy(&object.loaded, &object.tools, text).await?;
    Some((marked, bytes))
}

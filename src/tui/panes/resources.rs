//! The small pane with the shown kernel's registers, LDS and occupancy.

use ratatui::layout::Rect;

use crate::tui::canvas::Canvas;
use crate::tui::context::Context;

pub fn draw_resources(canvas: &mut Canvas<'_>, area: Rect, cx: &Context) {
    let Some(shown) = cx.shown() else { return };
    if area.is_empty() {
        return;
    }
    let document = shown.document;
    let newest = document.analysis();
    let corner = match &newest {
        Some(newest) if newest.version != document.version() => "of an earlier text",
        _ => "",
    };
    let inside = canvas.frame(area, false, vec![canvas.title("Resources", false)], corner);
    let Some(newest) = newest else {
        let why = if document.has_all_results() {
            "This text gives no kernel."
        } else {
            "Assembling…"
        };
        canvas.placeholder(inside, why);
        return;
    };
    let line = document.line_then(newest.version, shown.assembly_line());
    let page = newest.analysis.summary(newest.saved, line);
    let width = usize::from(inside.width).saturating_sub(1);
    for (index, (tone, text)) in page.lines.iter().enumerate() {
        canvas.padded_row(inside, index, canvas.toned(*tone, text, width));
    }
}

//! The Object tab.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::{Block, Borders, Widget};

use super::{View, foreign};
use crate::highlight::{Token, cpp_tokens};
use crate::inspect::{Disassembly, Node};
use crate::text::{Tone, bar, byte_size};
use crate::tui::layout::ObjectAreas;
use crate::tui::panes::{Detail, HEX_ROW, ObjectTab};

const BAR_WIDTH: usize = 6;
const SIZE_WIDTH: usize = 10;
/// Of a line of C++, which may be a whole file.
const MAX_ROW_BYTES: usize = 200;

impl View<'_> {
    pub(super) fn object(&mut self, area: Rect, is_focused: bool) {
        let object = &self.app.tabs.object;
        let ObjectAreas {
            tree,
            rule,
            detail,
            links,
        } = ObjectAreas::of(object, area);
        self.tree(tree, object, is_focused && !object.in_detail);
        let line = |borders: Borders| Block::new().borders(borders).border_style(self.look.border);
        line(if rule.width == 1 {
            Borders::LEFT
        } else {
            Borders::TOP
        })
        .render(rule, self.buffer);
        line(Borders::TOP).render(links, self.buffer);
        let (view, in_detail) = (object.view(), is_focused && object.in_detail);
        if view == Detail::Page {
            self.reader(detail, &object.reader, in_detail);
        }
        for row in (0..usize::from(detail.height)).filter(|_| view != Detail::Page) {
            let at = object.detail.top + row;
            let pieces = match &object.code {
                Some(disassembly) if view == Detail::Code => {
                    self.instruction_row(disassembly, at, detail.width)
                }
                _ => self.hex_row(object, at),
            };
            self.marked_row(
                detail,
                row,
                [pieces, Vec::new()],
                at == object.detail.cursor,
                in_detail,
            );
        }
        for (row, pieces) in self
            .linked_rows(object, links.width)
            .into_iter()
            .enumerate()
        {
            self.row(
                links,
                row + 1,
                [vec![" ".into()], pieces].concat(),
                Vec::new(),
            );
        }
    }

    fn tree(&mut self, area: Rect, object: &ObjectTab, is_focused: bool) {
        for row in 0..usize::from(area.height) {
            let at = object.tree.top + row;
            let Some((node, path)) = object.node_at(at).zip(object.rows.get(at)) else {
                break;
            };
            let fold = if node.child_count() == 0 {
                ' '
            } else if object.is_unfolded(at) {
                '▾'
            } else {
                '▸'
            };
            let mut room = usize::from(area.width).saturating_sub(path.len() + 3);
            let (name, right) = match node {
                Node::Part(part) => {
                    room = room.saturating_sub(BAR_WIDTH + SIZE_WIDTH + 2);
                    // Sections and kernels are sorted by size, and the others are few.
                    let siblings = object.inspection.iter().flat_map(|inspection| {
                        &path[..path.len().saturating_sub(1)]
                            .iter()
                            .fold(&inspection.root, |above, &index| &above.children[index])
                            .children
                    });
                    let largest = siblings
                        .take(64)
                        .map(|sibling| sibling.size())
                        .fold(part.size(), u64::max);
                    let size = format!(
                        "{:>SIZE_WIDTH$} {} ",
                        byte_size(part.size()),
                        bar(part.size(), largest, BAR_WIDTH)
                    );
                    let name = object
                        .short_names
                        .get(part.name.trim_end_matches(".co"))
                        .filter(|_| object.short_names.len() > 1)
                        .map_or_else(|| part.name.clone(), |short| short.fitted(room));
                    (name, self.toned(Tone::Plain, &size, usize::MAX))
                }
                _ => (node.label(), Vec::new()),
            };
            let style = if at == object.tree.cursor {
                Style::new().bold()
            } else {
                Style::new()
            };
            let left = vec![
                Span::styled(format!("{fold:>0$} ", path.len() + 1), self.look.faint),
                foreign(&name, room, style),
            ];
            self.marked_row(
                area,
                row,
                [left, right],
                at == object.tree.cursor,
                is_focused,
            );
        }
    }

    fn instruction_row(
        &self,
        disassembly: &Disassembly,
        index: usize,
        width: u16,
    ) -> Vec<Span<'static>> {
        if index >= disassembly.code.program().len() {
            return Vec::new();
        }
        let encoding = format!("{}  ", disassembly.encoding(index));
        let text = self.assembly(
            &disassembly.code.text(index),
            usize::from(width).saturating_sub(encoding.len() + 1),
        );
        [vec![Span::styled(encoding, self.look.faint)], text].concat()
    }

    /// The selected instruction's, or else the one byte.
    fn selected_bytes(object: &ObjectTab) -> Range<usize> {
        let of_instruction = |(disassembly, index): (&Disassembly, usize)| {
            let program = disassembly.code.program();
            program.offset(index) as usize..program.offset(index + 1) as usize
        };
        object
            .instruction()
            .map_or(object.byte..object.byte + 1, of_instruction)
    }

    fn hex_row(&self, object: &ObjectTab, row: usize) -> Vec<Span<'static>> {
        let Some(bytes) = object
            .part()
            .and_then(|part| part.bytes.chunks(HEX_ROW).nth(row))
        else {
            return Vec::new();
        };
        let (start, selected) = (row * HEX_ROW, Self::selected_bytes(object));
        let mut pieces = vec![Span::styled(format!("{start:06x} "), self.look.faint)];
        for (offset, byte) in (start..).zip(bytes) {
            let style = match byte {
                _ if offset == object.byte => self.look.cursor,
                _ if selected.contains(&offset) => self.look.selected.underlined(),
                0 => self.look.faint,
                _ => Style::new(),
            };
            pieces.extend([
                if offset % 8 == 0 && offset > start {
                    "  "
                } else {
                    " "
                }
                .into(),
                Span::styled(format!("{byte:02x}"), style),
            ]);
        }
        let text: String = bytes
            .iter()
            .map(|&byte| {
                if byte.is_ascii_graphic() {
                    char::from(byte)
                } else {
                    '·'
                }
            })
            .collect();
        pieces.push(Span::styled(
            format!(
                "{:1$}{text}",
                "",
                2 + 3 * (HEX_ROW - bytes.len()) + usize::from(bytes.len() <= 8)
            ),
            self.look.faint,
        ));
        pieces
    }

    fn linked_rows(&self, object: &ObjectTab, width: u16) -> Vec<Vec<Span<'static>>> {
        let (mut rows, room) = (Vec::new(), usize::from(width).saturating_sub(16));
        let label = |text: String| vec![Span::styled(format!("{text:<15}"), self.look.faint)];
        if let Some((disassembly, index)) = object.instruction() {
            rows.push(if object.view() == Detail::Hex {
                self.instruction_row(disassembly, index, width)
            } else {
                self.hex_row(object, object.byte / HEX_ROW)
            });
            if let Some((source, line)) =
                disassembly.source.as_ref().zip(disassembly.line_of(index))
            {
                rows.push(
                    [
                        label(format!("line {line}")),
                        self.assembly(source.line(line).trim_start(), room),
                    ]
                    .concat(),
                );
            }
        }
        if let Some((line, text, place)) = object
            .inspection
            .as_ref()
            .zip(object.part())
            .and_then(|(inspection, part)| inspection.row_of(part, object.byte))
        {
            // The row starts late enough for the byte to be in view.
            let skipped = text.floor_char_boundary(place.map_or(0, |place| {
                (place.end + 2)
                    .saturating_sub(room.min(MAX_ROW_BYTES))
                    .next_multiple_of(6)
            }));
            let shown = &text[skipped..text.floor_char_boundary(skipped + MAX_ROW_BYTES)];
            let mut tokens = cpp_tokens(shown);
            tokens.extend(place.map(|place| Token {
                span: crate::text::Span::at(place.start.saturating_sub(skipped), place.len()),
                scope: super::code::SELECTED,
            }));
            rows.push(
                [
                    label(format!("C++ {line}")),
                    self.highlighted(shown, tokens, room),
                ]
                .concat(),
            );
        }
        rows
    }
}

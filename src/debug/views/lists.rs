//! The views that are lists: pending accesses, the inputs of a value, and the stops.

use super::grid::{Cell, Link, List, Mark};
use crate::debug::scene::Scene;
use crate::isa::Returns;

pub fn pending(scene: &Scene<'_>) -> List {
    if scene.pending.is_empty() {
        return List::saying("The wave has waited for all its loads and its accesses to LDS.");
    }
    let session = scene.session;
    let mut list = List::saying(
        "The wave has not waited for these yet. Each is done after the wait beside it.",
    );
    let mut loads = scene.pending.clone();
    loads.sort_by_key(|load| (load.counter, std::cmp::Reverse(load.count)));
    for load in loads {
        let count = if load.returns == Returns::InOrder {
            load.count
        } else {
            0
        };
        let wait = format!("{}({count})", load.counter.name(scene.family));
        let line = session.listing.line_of(load.index);
        let mut text = format!(
            "{}  {}",
            session.listing.place(line),
            session.code.program[load.index].text
        );
        let is_used = scene
            .index
            .is_some_and(|next| load.is_used_by(session.code.program, next));
        if is_used {
            text += "  // the next instruction uses it";
        }
        let mark = if is_used { Mark::Wrong } else { Mark::None };
        list.rows.push((
            wait,
            vec![Cell {
                mark,
                ..Cell::linked(text, Link::Line(line))
            }],
        ));
    }
    list
}

pub fn origin(scene: &Scene<'_>) -> List {
    let session = scene.session;
    match &session.origin {
        Some(origin) if origin.time == session.timeline.anchor && origin.wave == session.focus => {
            List {
                title: String::new(),
                notes: origin.notes.clone(),
                rows: origin.rows.clone(),
            }
        }
        _ => List::saying(
            "Open a value of any view to go to the instruction that wrote it, and see its inputs.",
        ),
    }
}

pub fn stops(scene: &Scene<'_>) -> List {
    let session = scene.session;
    let mut list = List::default();
    for (number, note) in session.known.notes.iter().enumerate() {
        let mut text = note.message.clone();
        if let Some(site) = note.site {
            text = format!(
                "{}: {text}",
                session.listing.place(session.listing.line_of(site.index))
            );
        }
        let mark = if note.is_error {
            Mark::Wrong
        } else {
            Mark::None
        };
        list.rows.push((
            note.rule.clone(),
            vec![Cell {
                mark,
                ..Cell::linked(text, Link::Note(number))
            }],
        ));
    }
    for (number, breakpoint) in session.stops.breakpoints.iter().enumerate() {
        let mut text = session.listing.place(breakpoint.line);
        if let Some((condition, _)) = &breakpoint.condition {
            text += &format!(" if {condition}");
        }
        list.rows.push((
            "breakpoint".to_owned(),
            vec![Cell::linked(text, Link::Breakpoint(number))],
        ));
    }
    for (number, watchpoint) in session.stops.watchpoints.iter().enumerate() {
        let cell = Cell::linked(&watchpoint.name, Link::Watchpoint(number));
        list.rows.push(("watchpoint".to_owned(), vec![cell]));
    }
    if list.rows.is_empty() {
        return List::saying(
            "This launch has no findings, and there is no breakpoint or watchpoint.",
        );
    }
    list
}

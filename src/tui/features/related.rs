//! Steps through the lines that one finding names, or that the verdict on the dataflow does.

use super::go_to_location;
use crate::diagnostic::{Diagnostic, Location};
use crate::tui::context::Context;
use crate::tui::scroll::Direction;

struct Place {
    location: Location,
    /// This says what part the line has in the finding.
    remark: String,
}

fn places_of(problem: &Diagnostic) -> Vec<Place> {
    let mut places = vec![Place {
        location: problem.location.clone(),
        remark: problem.message.clone(),
    }];
    for related in &problem.related {
        places.push(Place {
            location: related.location.clone(),
            remark: related.message.clone(),
        });
    }
    places
}

fn places_of_dataflow(cx: &Context) -> Option<Vec<Place>> {
    let document = cx.document()?;
    let dataflow = cx.scheduling.dataflow_of(document)?;
    let mut places = Vec::new();
    for &line in &dataflow.lines {
        places.push(Place {
            location: Location::line(document.parsed().source(), line),
            remark: dataflow.to_string(),
        });
    }
    Some(places)
}

/// Takes the selected problem, unless only something else names the cursor's line.
pub fn go_to_related(direction: Direction, cx: &mut Context) {
    let Some(shown) = cx.shown() else { return };
    let line = shown.line();
    let is_here =
        |place: &Place| place.location.line == line && place.location.file == shown.document.path();
    let mut choices: Vec<Vec<Place>> = Vec::from_iter(cx.problems.selected().map(places_of));
    choices.extend(cx.problems.on_line(line).map(places_of));
    choices.extend(places_of_dataflow(cx));
    choices.retain(|places| places.len() > 1);
    let naming_this_line = choices.iter().find(|places| places.iter().any(is_here));
    let Some(places) = naming_this_line.or(choices.first()) else {
        return cx.inform("no problem here names another line");
    };
    let current = places.iter().position(is_here).unwrap_or(0);
    let steps = if direction == Direction::Forwards {
        1
    } else {
        places.len() - 1
    };
    let next = &places[(current + steps) % places.len()];
    go_to_location(&next.location, cx);
    cx.inform(&next.remark);
}

//! Gives each row of the list a label that no other has.

use std::collections::HashMap;

use crate::text::elide;
use crate::tui::kernels::Entry;
use crate::workspace::ShortName;

/// Returns one for each entry. Rows of different targets are not alike, if `shows_target`.
pub fn labels(entries: &[Entry], width: usize, shows_target: bool) -> Vec<String> {
    let mut labels: Vec<String> = entries
        .iter()
        .map(|entry| entry.short_name.fitted(width))
        .collect();
    // Among fewer names, other parts tell them apart. For namesakes that is their folder.
    for group in groups_alike(entries, &labels, shows_target) {
        let are_namesakes = group
            .iter()
            .all(|&index| entries[index].name == entries[group[0]].name);
        let mut names = Vec::new();
        for &index in &group {
            let entry = &entries[index];
            let folder = entry.path.parent().and_then(|folder| folder.file_name());
            names.push(match folder {
                Some(folder) if are_namesakes => format!("{}/_{}", folder.display(), entry.name),
                _ => entry.name.clone(),
            });
        }
        for (index, name) in group.into_iter().zip(ShortName::for_all(&names)) {
            labels[index] = name.fitted(width).replace("/_", "/");
        }
    }
    for group in groups_alike(entries, &labels, shows_target) {
        for (number, index) in (1..).zip(group) {
            let suffix = format!(" #{number}");
            let room = width.saturating_sub(suffix.len());
            labels[index] = format!("{}{suffix}", elide(&labels[index], room));
        }
    }
    labels
}

fn groups_alike(entries: &[Entry], labels: &[String], shows_target: bool) -> Vec<Vec<usize>> {
    let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, (entry, label)) in entries.iter().zip(labels).enumerate() {
        let target = if shows_target { entry.target() } else { None };
        let key = (label, target.map(|target| target.processor()));
        groups.entry(key).or_default().push(index);
    }
    groups
        .into_values()
        .filter(|group| group.len() > 1)
        .collect()
}

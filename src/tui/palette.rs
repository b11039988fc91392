//! Finds actions by name.

use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use super::keymap::{Binding, bindings};

/// Scores texts against what was typed, as fzf does. Absent for a text that does not match.
pub fn fuzzy(query: &str) -> impl FnMut(&str) -> Option<u32> + use<> {
    let pattern = Pattern::parse(query, CaseMatching::Ignore, Normalization::Smart);
    let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT), Vec::new());
    move |text| pattern.score(Utf32Str::new(text, &mut buffer), &mut matcher)
}

/// The best first. A line's number, a replacement and vi's ways to quit match nothing.
pub fn commands(query: &str) -> Vec<&'static Binding> {
    let query = match query {
        "w" => "save",
        "wa" => "save-all",
        "q" => "quit",
        other => other,
    };
    if let Some(binding) = query.split_once(' ').and_then(|(name, _)| {
        bindings()
            .find(|binding| binding.name == name && binding.meaning.contains(&format!(":{name} ")))
    }) {
        return vec![binding];
    }
    if query.trim().parse::<usize>().is_ok()
        || query.contains('/')
        || ["wq", "x", "q!"].contains(&query)
    {
        return Vec::new();
    }
    let mut score = fuzzy(query);
    let mut scored: Vec<_> = bindings()
        .filter_map(|binding| {
            Some((
                score(binding.name)
                    .map(|points| points + 1000)
                    .or_else(|| score(binding.meaning))?,
                binding,
            ))
        })
        .collect();
    scored.sort_by_key(|&(points, binding)| (binding.name != query, std::cmp::Reverse(points)));
    scored.into_iter().map(|(_, binding)| binding).collect()
}

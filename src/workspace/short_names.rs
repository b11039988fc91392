//! Shortens kernel names to the parts that tell them apart. Real names have 100 characters and
//! differ in three.

use std::collections::HashMap;

use crate::isa::Target;
use crate::text::elide;

/// Mangled names have no underscores to split at, so longer parts are cut into pieces.
const LONGEST_PART: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct ShortName {
    /// Each part ends with the underscore that follows it, if one does.
    parts: Vec<String>,
    /// Indices into `parts`, the most telling first.
    ranking: Vec<usize>,
}

/// For each word, the ascending indices of the names that have it.
type NamesByWord<'a> = HashMap<&'a str, Vec<usize>>;

fn word(part: &str) -> &str {
    part.strip_suffix('_').unwrap_or(part)
}

/// A list shows the target in a column of its own, so the name need not.
fn is_target(part: &str) -> bool {
    word(part).parse::<Target>().is_ok()
}

fn split(name: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for part in name.split_inclusive('_') {
        // A bare number belongs to what it follows, as in `MIWT4_16`.
        if let Some(last) = parts.last_mut()
            && word(part).parse::<u32>().is_ok()
            && last.len() < LONGEST_PART / 2
        {
            last.push_str(part);
            continue;
        }
        let characters: Vec<char> = part.chars().collect();
        parts.extend(characters.chunks(LONGEST_PART).map(String::from_iter));
    }
    parts
}

/// Greedily takes the part that rules out most of the names that still look the same.
fn rank(parts: &[String], names_by_word: &NamesByWord<'_>) -> Vec<usize> {
    let (targets, mut left): (Vec<usize>, Vec<usize>) =
        (0..parts.len()).partition(|&index| is_target(&parts[index]));
    let names_with = |index: usize| &names_by_word[word(&parts[index])];
    left.sort_by_key(|&index| (names_with(index).len(), index));
    if left.is_empty() {
        return targets;
    }
    let rarest = left.remove(0);
    let mut ranking = vec![rarest];
    let mut alike = names_with(rarest).clone();
    loop {
        let still_alike = |index: usize| {
            let names = names_with(index);
            alike
                .iter()
                .filter(|name| names.binary_search(name).is_ok())
                .count()
        };
        let Some(best) = (0..left.len()).min_by_key(|&at| still_alike(left[at])) else {
            break;
        };
        let chosen = left.remove(best);
        alike.retain(|name| names_with(chosen).binary_search(name).is_ok());
        ranking.push(chosen);
    }
    ranking.extend(targets);
    ranking
}

impl ShortName {
    pub fn for_all(names: &[String]) -> Vec<Self> {
        let split_names: Vec<Vec<String>> = names.iter().map(|name| split(name)).collect();
        let mut names_by_word = NamesByWord::new();
        for (name, parts) in split_names.iter().enumerate() {
            for part in parts {
                let names = names_by_word.entry(word(part)).or_default();
                if names.last() != Some(&name) {
                    names.push(name);
                }
            }
        }
        let mut short_names = Vec::new();
        for parts in &split_names {
            short_names.push(Self {
                ranking: rank(parts, &names_by_word),
                parts: parts.clone(),
            });
        }
        short_names
    }

    /// As many of the most telling parts as fit, with `…` for those left out between them.
    pub fn fitted(&self, width: usize) -> String {
        let mut is_shown = vec![false; self.parts.len()];
        let mut best = None;
        for &index in &self.ranking {
            is_shown[index] = true;
            let text = self.joined(&is_shown);
            if text.chars().count() > width {
                return best.unwrap_or_else(|| elide(&text, width).into_owned());
            }
            best = Some(text);
        }
        best.unwrap_or_default()
    }

    fn joined(&self, is_shown: &[bool]) -> String {
        let mut text = String::new();
        for (index, part) in self.parts.iter().enumerate() {
            if !is_shown[index] {
                continue;
            }
            if !text.is_empty() && !is_shown[index - 1] {
                text.push('…');
            }
            let is_before_gap = is_shown.get(index + 1) == Some(&false);
            text += if is_before_gap { word(part) } else { part };
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_shrink_to_what_differs() {
        let mut names = Vec::new();
        for types in ["F8H_HHS", "F8H_HSS", "HHS", "HSS"] {
            for number in 8..14 {
                let start = format!("Custom_Cijk_Ailk_Bljk_{types}_BH_Bias_GG_AS_SAV_UserArgs");
                names.push(format!("{start}_variant{number}_gfx942"));
            }
        }
        let short = ShortName::for_all(&names);
        let fitted: Vec<String> = short.iter().map(|name| name.fitted(20)).collect();
        assert_eq!(fitted[4].as_str(), "F8H_HHS…variant12");
        assert_eq!(fitted[16].as_str(), "Custom…HHS…variant12");
        assert_eq!(
            fitted
                .iter()
                .collect::<std::collections::HashSet<_>>()
                .len(),
            names.len()
        );
        assert_eq!(short[0].fitted(200), names[0]);
        assert_eq!(short[0].fitted(4), "var…");
    }
}

//! Shortens kernel names to the parts that tell them apart. Real ones have 100 characters and differ in three.

use std::collections::HashMap;

use crate::isa::Target;
use crate::text::elide;

/// Mangled names have no underscores to split at.
const LONGEST_PART: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct ShortName {
    /// Each with the underscore that follows it, if one does.
    parts: Vec<String>,
    /// Indices into `parts`, the most telling first.
    ranking: Vec<usize>,
}

fn split(name: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for part in name.split_inclusive('_') {
        match parts.last_mut() {
            // A bare number belongs to what it follows, as in `MIWT4_16`.
            Some(last) if word(part).parse::<u32>().is_ok() && last.len() < LONGEST_PART / 2 => {
                last.push_str(part)
            }
            _ => parts.extend(
                part.chars()
                    .collect::<Vec<_>>()
                    .chunks(LONGEST_PART)
                    .map(String::from_iter),
            ),
        }
    }
    parts
}

impl ShortName {
    pub fn for_all(names: &[String]) -> Vec<Self> {
        let all: Vec<Vec<String>> = names.iter().map(|name| split(name)).collect();
        // A target has a column of its own, so twins for two targets count as one name.
        let telling = |parts: &'_ [String]| -> Vec<usize> {
            (0..parts.len())
                .filter(|&index| word(&parts[index]).parse::<Target>().is_err())
                .collect()
        };
        let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
        for (name, parts) in all.iter().enumerate() {
            for index in telling(parts) {
                let holders = holders.entry(word(&parts[index])).or_default();
                if holders.last() != Some(&name) {
                    holders.push(name);
                }
            }
        }
        let rank = |parts: &[String]| {
            let holders_of = |index: usize| &holders[word(&parts[index])];
            let mut left = telling(parts);
            left.sort_by_key(|&index| (holders_of(index).len(), index));
            let mut ranking = Vec::new();
            // Greedily take the part that rules out most of the names that still look the same.
            let mut alike: Vec<usize> = left
                .first()
                .map(|&rarest| holders_of(rarest).clone())
                .unwrap_or_default();
            while !left.is_empty() {
                let sharing = |index: usize| {
                    alike
                        .iter()
                        .filter(|name| holders_of(index).binary_search(name).is_ok())
                        .count()
                };
                let best = if ranking.is_empty() {
                    0
                } else {
                    (0..left.len())
                        .min_by_key(|&at| sharing(left[at]))
                        .unwrap_or(0)
                };
                let chosen = left.remove(best);
                alike.retain(|name| holders_of(chosen).binary_search(name).is_ok());
                ranking.push(chosen);
            }
            let targets: Vec<usize> = (0..parts.len())
                .filter(|index| !ranking.contains(index))
                .collect();
            ranking.extend(targets);
            ranking
        };
        all.iter()
            .map(|parts| Self {
                ranking: rank(parts),
                parts: parts.clone(),
            })
            .collect()
    }

    /// As many of the most telling parts as fit, with `…` for those left out between them.
    pub fn fitted(&self, width: usize) -> String {
        let mut shown = vec![false; self.parts.len()];
        let mut best = None;
        for &index in &self.ranking {
            shown[index] = true;
            let text = self.joined(&shown);
            if text.chars().count() > width {
                return best.unwrap_or_else(|| elide(&text, width).into_owned());
            }
            best = Some(text);
        }
        best.unwrap_or_default()
    }

    fn joined(&self, shown: &[bool]) -> String {
        let mut text = String::new();
        for (index, part) in self
            .parts
            .iter()
            .enumerate()
            .filter(|&(index, _)| shown[index])
        {
            if !text.is_empty() && !shown[index - 1] {
                text.push('…');
            }
            text += if shown.get(index + 1) == Some(&false) {
                word(part)
            } else {
                part
            };
        }
        text
    }
}

fn word(part: &str) -> &str {
    part.strip_suffix('_').unwrap_or(part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_shrink_to_what_differs() {
        let mut names = Vec::new();
        for types in ["F8H_HHS", "F8H_HSS", "HHS", "HSS"] {
            for number in 8..14 {
                names.push(format!("Custom_Cijk_Ailk_Bljk_{types}_BH_Bias_GG_AS_SAV_UserArgs_variant{number}_gfx942"));
            }
        }
        let short = ShortName::for_all(&names);
        let fitted: Vec<String> = short.iter().map(|name| name.fitted(20)).collect();
        assert_eq!(
            (fitted[4].as_str(), fitted[16].as_str()),
            ("F8H_HHS…variant12", "Custom…HHS…variant12")
        );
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

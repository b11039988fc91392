//! Suggests the name that a misspelled one was meant to be.

/// The candidate that `name` is most likely a slip of, if any is close.
pub fn nearest_name<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name = name.to_lowercase();
    let tolerance = (name.chars().count() / 3).max(1);
    let mut close = Vec::new();
    for candidate in candidates {
        if candidate.len().abs_diff(name.len()) > tolerance {
            continue;
        }
        let distance = strsim::osa_distance(&name, &candidate.to_lowercase());
        if distance <= tolerance {
            close.push((distance, candidate));
        }
    }
    let (_, nearest) = close.into_iter().min()?;
    Some(nearest)
}

/// The tail of a message: `; did you mean X?`, or nothing.
pub fn did_you_mean(suggestion: Option<&str>) -> String {
    suggestion
        .map(|name| format!("; did you mean {name}?"))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_close_names_are_offered() {
        let names = ["WavefrontSize", "DepthU", "StaggerU"];
        assert_eq!(nearest_name("WAVEFRONTSIZE", names), Some("WavefrontSize"));
        assert_eq!(nearest_name("DetphU", names), Some("DepthU"));
        assert_eq!(nearest_name("Version", names), None);
    }
}

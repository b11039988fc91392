//! A CI runner obeys commands that it finds in a job's output. Text from a file must not look like
//! one.

/// GitHub obeys the first anywhere in a line, and Azure Pipelines the second.
const MARKERS: [&str; 2] = ["##[", "##vso["];

/// `text` with a blank put into whatever would start a command, such as `::error::` at the start of
/// a line.
pub fn without_log_commands(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if starts_command(line) {
            safe += &line.replacen(':', ": ", 1);
        } else {
            safe += line;
        }
    }
    for marker in MARKERS {
        safe = safe.replace(marker, &marker.replace('[', " ["));
    }
    safe
}

fn starts_command(line: &str) -> bool {
    if !line.contains("::") {
        return false;
    }
    // Colour codes are removed on the way into a log.
    let plain = anstream::adapter::strip_str(line).to_string();
    // No command's name starts with a colon, and `:::` introduces a related place in our own
    // reports.
    plain
        .trim_start()
        .strip_prefix("::")
        .is_some_and(|name| !name.starts_with(':'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_commands_are_changed() {
        let text = " ::stop-commands::x\na::b ##vso[c]\n  ::: k.s:9:3\n";
        assert_eq!(
            super::without_log_commands(text),
            " : :stop-commands::x\na::b ##vso [c]\n  ::: k.s:9:3\n"
        );
    }
}

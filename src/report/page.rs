use anstyle::{AnsiColor, Style};

use super::{WRAP_WIDTH, one_line, without_log_commands};
use crate::text::{Page, Tone};

/// With colour codes, which the output stream removes where they are not wanted.
pub fn page(page: &Page) -> String {
    let line = |(tone, text): &(Tone, String)| {
        let style = match tone {
            Tone::Prose => return Page::prose_rows(&one_line(text), WRAP_WIDTH).join("\n") + "\n",
            Tone::Heading => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Added => AnsiColor::Green.on_default(),
            Tone::Removed => AnsiColor::Red.on_default(),
            Tone::Plain | Tone::Path | Tone::Assembly | Tone::Numbered | Tone::Yaml => Style::new(),
        };
        format!("{style}{}{style:#}\n", one_line(text).trim_end())
    };
    without_log_commands(&page.lines.iter().map(line).collect::<String>())
}

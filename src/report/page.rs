use anstyle::{AnsiColor, Style};

use super::{WRAP_WIDTH, one_line, without_log_commands};
use crate::text::{Page, Tone};

/// The text has colour codes, which the output stream removes where they are not wanted.
pub fn page(page: &Page) -> String {
    let mut printed = String::new();
    for (tone, text) in &page.lines {
        let text = one_line(text);
        if *tone == Tone::Prose {
            printed += &Page::prose_rows(&text, WRAP_WIDTH).join("\n");
        } else {
            let style = style_of(*tone);
            printed += &format!("{style}{}{style:#}", text.trim_end());
        }
        printed.push('\n');
    }
    without_log_commands(&printed)
}

fn style_of(tone: Tone) -> Style {
    match tone {
        Tone::Heading => Style::new().bold(),
        Tone::Faint => Style::new().dimmed(),
        Tone::Added => AnsiColor::Green.on_default(),
        Tone::Removed => AnsiColor::Red.on_default(),
        Tone::Prose
        | Tone::Plain
        | Tone::Path
        | Tone::Assembly
        | Tone::Numbered
        | Tone::Strip(_)
        | Tone::Yaml => Style::new(),
    }
}

//! A theme as styles. No state is told by colour alone, so all of it still reads under `NO_COLOR`.

use ratatui::style::{Color, Modifier, Style};

use crate::diagnostic::Severity;
use crate::highlight::{BUILT_IN_THEMES, Colour, Theme};

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

pub struct Look {
    theme: Option<Theme>,
    pub text: Style,
    pub faint: Style,
    pub border: Style,
    pub accent: Style,
    pub success: Style,
    error: Style,
    warning: Style,
    note: Style,
    /// The selected row of the pane that has the focus.
    pub selected: Style,
    pub current_line: Style,
    pub matched: Style,
    pub cursor: Style,
}

fn colour(colour: Colour) -> Color {
    match colour {
        Colour::Indexed(index) => Color::Indexed(index),
        Colour::Rgb(r, g, b) => Color::Rgb(r, g, b),
    }
}

fn style(theme: &Theme, scope: &str) -> Option<Style> {
    let paint = theme.paint(scope)?;
    let mut style = Style {
        fg: paint.colour.map(colour),
        ..Style::new()
    };
    style.add_modifier.set(Modifier::BOLD, paint.bold);
    style.add_modifier.set(Modifier::ITALIC, paint.italic);
    Some(style)
}

impl Look {
    pub fn new(theme: &Theme, no_colour: bool) -> Self {
        let theme = Some(theme.clone()).filter(|_| !no_colour);
        let themes: Vec<Theme> = theme
            .iter()
            .flat_map(|own| [Some(own.clone()), Theme::built_in(BUILT_IN_THEMES[0].0)])
            .flatten()
            .collect();
        let role = |name: &str| {
            themes
                .iter()
                .find_map(|theme| style(theme, &format!("wavebench.{name}")))
                .unwrap_or_default()
        };
        let setting = |get: fn(&Theme) -> Option<Colour>| theme.as_ref().and_then(get).map(colour);
        Self {
            text: Style {
                fg: setting(Theme::foreground),
                bg: setting(Theme::background),
                ..Style::new()
            },
            faint: role("faint"),
            border: role("border"),
            accent: role("accent"),
            success: role("success"),
            error: role("error"),
            warning: role("warning"),
            note: role("note"),
            selected: setting(Theme::selection)
                .map_or(Style::new().fg(Color::Reset).reversed(), |shade| {
                    Style::new().bg(shade)
                }),
            current_line: Style {
                bg: setting(Theme::current_line),
                ..Style::new()
            },
            cursor: Style::new().reversed().bold(),
            matched: role("warning").reversed(),
            theme,
        }
    }

    pub fn scope(&self, scope: &str) -> Style {
        self.theme
            .as_ref()
            .and_then(|theme| style(theme, scope))
            .unwrap_or_default()
    }

    pub fn severity(&self, severity: Severity) -> (&'static str, Style) {
        match severity {
            Severity::Error => ("✗", self.error),
            Severity::Warning => ("!", self.warning),
            Severity::Note => ("i", self.note),
        }
    }

    pub fn spinner(&self, step: usize) -> (&'static str, Style) {
        (SPINNER[step % SPINNER.len()], self.accent)
    }
}

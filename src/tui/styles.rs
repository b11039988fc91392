//! A theme as styles. No state is shown by colour alone, so all still reads under `NO_COLOR`.

use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

use crate::diagnostic::Severity;
use crate::highlight::{BUILT_IN_THEMES, Colour, Theme};

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

pub struct Styles {
    theme: Option<Theme>,
    pub text: Style,
    pub faint: Style,
    pub border: Style,
    pub accent: Style,
    pub success: Style,
    pub error: Style,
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

impl Styles {
    pub fn new(theme: &Theme, no_colour: bool) -> Self {
        let theme = (!no_colour).then(|| theme.clone());
        // Other editors' themes have no styles for our roles, so the default theme supplies those.
        let default_theme = Theme::built_in(BUILT_IN_THEMES[0].0);
        let role = |name: &str| {
            let Some(own) = &theme else {
                return Style::new();
            };
            let scope = format!("wavebench.{name}");
            let found = style(own, &scope).or_else(|| style(default_theme.as_ref()?, &scope));
            found.unwrap_or_default()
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
            selected: match setting(Theme::selection) {
                Some(shade) => Style::new().bg(shade),
                None => Style::new().fg(Color::Reset).reversed(),
            },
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

    /// The rows of a timeline are coloured as their instructions are in the code.
    pub fn strip(&self, colour: u8) -> Style {
        match colour {
            0 => self.faint,
            1 => self.scope("support.function.instruction.matrix"),
            2 => self.scope("support.function"),
            3 => self.scope("keyword.control.flow"),
            4 => self.scope("entity.name.function.label"),
            5 => self.scope("support.function.instruction.memory"),
            _ => self.error,
        }
    }

    pub fn severity(&self, severity: Severity) -> Mark {
        match severity {
            Severity::Error => Mark::new("✗", self.error),
            Severity::Warning => Mark::new("!", self.warning),
            Severity::Note => Mark::new("i", self.note),
        }
    }

    pub fn chore(&self) -> Mark {
        Mark::new("~", self.faint)
    }

    pub fn spinner(&self, step: usize) -> Mark {
        Mark::new(SPINNER[step % SPINNER.len()], self.accent)
    }
}

/// One character that shows a state.
#[derive(Clone, Copy)]
pub struct Mark {
    pub symbol: &'static str,
    pub style: Style,
}

impl Mark {
    pub fn new(symbol: &'static str, style: Style) -> Self {
        Self { symbol, style }
    }

    pub fn span(self) -> Span<'static> {
        Span::styled(self.symbol, self.style)
    }
}

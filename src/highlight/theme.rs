//! Reads TextMate themes, and turns their colours into those of a terminal.

use std::io::Cursor;

use syntect::highlighting::{self, FontStyle, Highlighter, ThemeSet};
use syntect::parsing::Scope;

/// The first is the default, and fills in what another theme leaves out.
pub const BUILT_IN_THEMES: [(&str, &str); 3] = [
    ("terminal", include_str!("../../themes/terminal.tmTheme")),
    ("dark", include_str!("../../themes/dark.tmTheme")),
    ("light", include_str!("../../themes/light.tmTheme")),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// A colour of the terminal's palette.
    Indexed(u8),
    Rgb(u8, u8, u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Paint {
    /// `None` stands for the colour of plain text.
    pub colour: Option<Colour>,
    pub bold: bool,
    pub italic: bool,
}

/// A theme that was read from a `.tmTheme` file.
#[derive(Clone, Debug)]
pub struct Theme(highlighting::Theme);

/// By bat's convention, alpha 0 means a palette index and alpha 1 the terminal's default.
fn colour(colour: Option<highlighting::Color>) -> Option<Colour> {
    let highlighting::Color { r, g, b, a } = colour?;
    match a {
        0 => Some(Colour::Indexed(r)),
        1 => None,
        _ => Some(Colour::Rgb(r, g, b)),
    }
}

impl Theme {
    pub fn parse(bytes: &[u8]) -> anyhow::Result<Self> {
        // The error's own text already holds that of its cause, so the cause is not kept.
        let theme = ThemeSet::load_from_reader(&mut Cursor::new(bytes))
            .map_err(|error| anyhow::anyhow!("{error}"))?;
        Ok(Self(theme))
    }

    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = BUILT_IN_THEMES.iter().find(|(known, _)| *known == name)?;
        Self::parse(text.as_bytes()).ok()
    }

    pub fn foreground(&self) -> Option<Colour> {
        colour(self.0.settings.foreground)
    }

    pub fn background(&self) -> Option<Colour> {
        colour(self.0.settings.background)
    }

    pub fn selection(&self) -> Option<Colour> {
        self.on_background(self.0.settings.selection)
    }

    pub fn current_line(&self) -> Option<Colour> {
        self.on_background(self.0.settings.line_highlight)
    }

    /// Editors' themes make these two translucent, which a terminal cannot draw.
    fn on_background(&self, over: Option<highlighting::Color>) -> Option<Colour> {
        let Some(Colour::Rgb(r, g, b)) = colour(over) else {
            return colour(over);
        };
        let Some(Colour::Rgb(under_r, under_g, under_b)) = self.background() else {
            return colour(over);
        };
        let alpha = u32::from(over?.a);
        let mix = |top: u8, under: u8| {
            ((u32::from(top) * alpha + u32::from(under) * (255 - alpha)) / 255) as u8
        };
        Some(Colour::Rgb(
            mix(r, under_r),
            mix(g, under_g),
            mix(b, under_b),
        ))
    }

    /// Returns `None` if the theme says nothing of the scope.
    pub fn paint(&self, scope: &str) -> Option<Paint> {
        let style = Highlighter::new(&self.0).style_mod_for_stack(&[Scope::new(scope).ok()?]);
        if style.foreground.is_none() && style.font_style.is_none() {
            return None;
        }
        let font = style.font_style.unwrap_or(FontStyle::empty());
        Some(Paint {
            colour: colour(style.foreground),
            bold: font.contains(FontStyle::BOLD),
            italic: font.contains(FontStyle::ITALIC),
        })
    }
}

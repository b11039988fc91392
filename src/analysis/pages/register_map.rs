//! A register map, drawn.

use crate::analysis::register_map::{RegisterMap, Tenant};
use crate::isa::File;
use crate::text::{Page, Tone, elide};

const LEVELS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const REGISTERS_WIDTH: usize = "acc[100:255] ".len();
const MIN_COLUMNS: usize = 16;

impl Tenant {
    fn label(&self) -> String {
        match (self.names.is_empty(), self.first_line) {
            (false, _) => self.names.join(" "),
            (true, Some(_)) => "(no name)".to_owned(),
            (true, None) => "(held for later)".to_owned(),
        }
    }

    /// Each column is as high as the share of the registers that is occupied at most in it.
    fn strip(&self, columns: usize) -> String {
        let length = self.occupied.len();
        let mut strip = String::new();
        for column in 0..columns {
            let start = column * length / columns;
            let end = ((column + 1) * length / columns).max(start + 1);
            let most = self.occupied[start..end].iter().copied().max().unwrap_or(0);
            let level =
                (usize::from(most) * (LEVELS.len() - 1)).div_ceil(self.registers.count.into());
            // A full block would hide the line between two rows.
            strip.push(LEVELS[level.min(LEVELS.len() - 2)]);
        }
        strip
    }
}

impl RegisterMap {
    pub fn title_of_free(&self) -> String {
        format!(
            "Free from line {} to {}",
            self.lines.start(),
            self.lines.end()
        )
    }

    pub fn page(&self, width: usize) -> Page {
        let (first, last) = (self.lines.start(), self.lines.end());
        let mut page = Page::default();
        page.add_heading(self.title_of_free());
        self.free.add_to(&mut page);

        let longest_label = self.tenants.iter().map(|tenant| tenant.label().len()).max();
        let label_width = longest_label.unwrap_or(0).min(width / 3);
        let indent = REGISTERS_WIDTH + label_width + 1;
        let columns = width.saturating_sub(indent).max(MIN_COLUMNS);
        page.add_heading(format!(
            "{:indent$}{first:<8}{last:>rest$}",
            "Who lives where",
            rest = columns - 8
        ));
        for tenant in &self.tenants {
            let registers = tenant.registers.to_string();
            let label = tenant.label();
            let label = elide(&label, label_width);
            let text = format!(
                "{registers:REGISTERS_WIDTH$}{label:label_width$} {}",
                tenant.strip(columns)
            );
            let colour = match tenant.registers.file() {
                _ if !tenant.is_written => 0,
                File::Vector => 1,
                File::Accumulator => 2,
                File::Scalar | File::Special => 3,
            };
            page.add_linked(Tone::Strip(colour), text, tenant.first_line);
        }
        page.add(Tone::Plain, "");
        page.add(
            Tone::Prose,
            "A row is as high as the share of its registers that hold a value. Grey rows are not \
             written in these lines.",
        );
        page
    }
}

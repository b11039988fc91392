//! Each pane, tab and overlay of the workbench: its text, and below that a letter for the style of
//! each cell.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;

use super::{assert_snapshot, is_updating, stored};
use crate::project::{Project, kernel, line_of};
use crate::running::verdicts::{NO_FAULT, project_with};
use crate::terminal::Terminal;

const WIDE: (u16, u16) = (140, 40);
const NARROW: (u16, u16) = (80, 24);

/// Hides what depends on LLVM's version or on the clock, and keeps the columns.
fn masked(row: &str) -> String {
    static VOLATILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"LLVM [\d.]+|[\d.]+ (B|KiB)\b").unwrap());
    let hide_digits =
        |found: &regex::Captures<'_>| found[0].replace(|c: char| c.is_ascii_digit(), "#");
    VOLATILE.replace_all(row, hide_digits).trim_end().to_owned()
}

fn style_of(cell: &vt100::Cell) -> String {
    let mut style = format!("{:?} on {:?}", cell.fgcolor(), cell.bgcolor());
    let attributes = [
        (cell.bold(), " bold"),
        (cell.dim(), " dim"),
        (cell.italic(), " italic"),
        (cell.underline(), " underlined"),
        (cell.inverse(), " inverse"),
    ];
    for (is_set, name) in attributes {
        if is_set {
            style += name;
        }
    }
    style
}

fn picture(screen: &vt100::Screen) -> String {
    let rows = screen.size().0.get();
    let columns = screen.size().1.get();
    let mut picture = String::new();
    for row in screen.rows(0, columns) {
        picture += &masked(&row);
        picture.push('\n');
    }

    let letters: Vec<char> = ('a'..='z').chain('A'..='Z').collect();
    let mut styles: Vec<String> = Vec::new();
    for row in 0..rows {
        let mut line = String::new();
        for column in 0..columns {
            let cell = screen.cell(row, column).unwrap();
            let is_blank = cell.contents().trim().is_empty();
            if is_blank && !cell.inverse() && cell.bgcolor() == vt100::Color::Default {
                line.push(' ');
                continue;
            }
            let style = style_of(cell);
            if !styles.contains(&style) {
                styles.push(style.clone());
            }
            line.push(letters[styles.iter().position(|known| *known == style).unwrap()]);
        }
        picture += line.trim_end();
        picture.push('\n');
    }
    for (letter, style) in letters.iter().zip(&styles) {
        picture += &format!("{letter}: {style}\n");
    }
    picture
}

/// Results arrive in the background, so this waits until the screen is the stored one.
#[track_caller]
fn assert_screen(name: &str, terminal: &Terminal) {
    let name = format!("screens/{name}");
    let wanted = stored(&name);
    let patience = Duration::from_secs(if is_updating() { 3 } else { 30 });
    let deadline = Instant::now() + patience;
    let mut shown = picture(&terminal.screen());
    while shown != wanted && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
        shown = picture(&terminal.screen());
    }
    assert_snapshot(&name, &shown);
}

/// A clean kernel `a`, and `b` with a bad value and a missing wait.
fn open(size: (u16, u16)) -> (Project, Terminal) {
    let project = Project::with(&["a"]);
    let faulty = kernel("b")
        .replace("  s_waitcnt vmcnt(0)\n", "")
        .replace("WavefrontSize: 64", "StaggerU: 5");
    project.write("b.s", faulty);
    let mut terminal = Terminal::open(&project, &["--out", "out"], size);
    terminal.sees("✓ a").sees("✗ b");
    (project, terminal)
}

/// Shows the screen after `keys`, for each pair in turn.
#[track_caller]
fn walk(terminal: &mut Terminal, steps: &[(&str, &str)]) {
    for (keys, name) in steps {
        terminal.press(keys);
        assert_screen(name, terminal);
    }
}

#[test]
fn the_list_and_the_problems() {
    let (_project, mut terminal) = open(WIDE);
    walk(
        &mut terminal,
        &[
            ("", "start"),
            ("j", "problems"),
            ("]d", "at-a-problem"),
            ("z", "zoomed"),
        ],
    );
    let (_project, mut terminal) = open(NARROW);
    walk(
        &mut terminal,
        &[("", "start-narrow"), ("/b", "filter"), ("\r", "filtered")],
    );
}

#[test]
fn an_empty_folder() {
    assert_screen("empty", &Terminal::open(&Project::new(), &[], NARROW));
}

#[test]
fn the_tabs() {
    let (project, mut terminal) = open(WIDE);
    // A fresh code object would have the sections of whichever linker is installed.
    project.write("kernel.co", include_bytes!("../../fixtures/kernel.co"));
    walk(
        &mut terminal,
        &[(":inspect kernel.co\r", "object"), ("H", "object-hex")],
    );
    walk(
        &mut terminal,
        &[("3", "analysis"), ("gb", "diff-without-a-build")],
    );
    terminal.press("1\\m").press("j").sees("▶✗ b");
    walk(&mut terminal, &[("4", "diff")]);
}

#[test]
fn the_debugger_and_the_profile() {
    let project = project_with(&NO_FAULT);
    let product = line_of(&project.text("k.s"), "v_mfma");
    let mut terminal = Terminal::open(&project, &["k.s"], WIDE);
    terminal.sees("loop ≈").press(r"\7").sees("step 0 of");
    walk(
        &mut terminal,
        &[
            (&format!(":{product}\rr:show matrix\r"), "debug-matrix"),
            (":show pending\r", "debug-pending"),
            ("8", "profile"),
            ("gn", "profile-gutter"),
        ],
    );
}

#[test]
fn the_schedule_and_the_registers() {
    let project = project_with(&NO_FAULT);
    let mut terminal = Terminal::open(&project, &["k.s"], WIDE);
    terminal.sees("loop ≈");
    walk(
        &mut terminal,
        &[("gL/ds_read\r", "schedule"), ("\\9", "registers")],
    );
}

#[test]
fn the_overlays() {
    for (keys, name) in [
        ("?", "help"),
        (":bui", "palette"),
        ("\rge", "effective-config"),
        ("\rgo", "outline"),
    ] {
        let (_project, mut terminal) = open(WIDE);
        walk(&mut terminal, &[(keys, name)]);
    }
}

#[test]
fn looking_things_up() {
    let (_project, mut terminal) = open(WIDE);
    terminal.sees("VGPR").press("\r");
    walk(
        &mut terminal,
        &[
            ("/mfma\r", "search"),
            ("gvgp", "values-and-pressure"),
            ("gvgp/vgprOut\r", "search-again"),
            (" ", "explain"),
        ],
    );
}

#[test]
fn editing() {
    let (project, mut terminal) = open(WIDE);
    walk(
        &mut terminal,
        &[
            ("\ros_barr", "completion"),
            ("\t\x03", "edited"),
            ("q", "quit-with-edits"),
        ],
    );
    terminal.press("n").loses("Unsaved edits");
    project.write("a.s", kernel("a").replace("s_nop 3", "s_nop 4"));
    assert_screen("conflict", &terminal);
}

#[test]
fn a_preview() {
    let (_project, mut terminal) = open(WIDE);
    walk(&mut terminal, &[(":rename c\r", "rename-preview")]);
}

#[test]
fn a_build() {
    let project = Project::with(&["a"]);
    let mut terminal = Terminal::open(&project, &["--out", "out"], WIDE);
    terminal.sees("✓ a").sees("VGPR");
    walk(&mut terminal, &[("B", "built")]);
}

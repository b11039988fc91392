//! The keys that the text has as vim does.

use crate::editing::{SAVE, holds, open_at};
use crate::project::{Project, kernel};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

/// Ctrl-C stops typing as Esc does, and needs no pause after it.
const CASES: &[(&str, &str, &str)] = &[
    ("a\nb\nc\nd\n", "3dd", "d\n"),
    ("a\nb\nc\nd\n", "jdj", "a\nd\n"),
    ("a\nb\nc\nd\n", "3GdG", "a\nb\n"),
    ("a\nb\nc\nd\n", "2jdgg", "d\n"),
    ("a\nb\nc\n", "2yyGP", "a\nb\na\nb\nc\n"),
    ("a\nb\n", "Y2p", "a\na\na\nb\n"),
    ("1 2 3 4 5 6 7 8\n", "2d3w", "7 8\n"),
    ("one two\n  three\n", "wdw", "one \n  three\n"),
    ("one two three\n", "wcwX\x03w.", "one X X\n"),
    ("s_add v1, v2\n", "$dB", "s_add v1, 2\n"),
    ("s_add v1, v2\n", "dE", " v1, v2\n"),
    ("ab cd\n", "eD0P", "b cda\n"),
    ("abcdefghijkl\n", "10lx", "abcdefghijl\n"),
    ("ab\ncd\n", "$xxx", "\ncd\n"),
    ("abc\n", "xp", "bac\n"),
    ("a, b, c, d\n", "t,;;D", "a, b, \n"),
    ("a, b, c, d\n", "d2f,", " c, d\n"),
    ("v[a+1:b], c\n", "fbci[2\x03", "v[2], c\n"),
    ("f(a(b)c) d\n", "d%", " d\n"),
    ("x one y\n", "wdaw", "x y\n"),
    ("x one y\n", "wviwy$p", "x one yone\n"),
    ("a\nb\n\nc\n", "dap", "c\n"),
    ("a\nb\nc\nd\n", "jmaGd'a", "a\n"),
    ("ab\ncd\n", "lmajddkO\x03`ax", "\na\n"),
    ("a\nb\nc\nd\ne\n", "dd2.", "d\ne\n"),
    ("a\nb\nc\n", "A;\x03j.j.u", "a;\nb;\nc\n"),
    ("a\n", "3ib\x03", "bbba\n"),
    ("a\n", "2ob\x03", "a\nb\nb\n"),
    ("  a b\nc\n", "ccx\x03", "  x\nc\n"),
    ("ab cd\n", "cwx\x03uwx", "ab d\n"),
    ("abcd\n", "2rxl~", "xxCd\n"),
    ("abc\ndef\nghi\n", "l\x16jjd", "ac\ndf\ngi\n"),
    ("abc\ndef\nghi\n", "l\x16jI-\x03", "a-bc\nd-ef\nghi\n"),
    ("a\nbcd\nef\n", "\x16jj$A;\x03", "a;\nbcd;\nef;\n"),
    ("abc\ndef\n", "\x16jlcx\x03", "xc\nxf\n"),
    ("ab\ncd\n", "\x16jy$p", "aba\ncdc\n"),
    ("a\r\nb\r\nc\r\n", "VjdP.", "a\r\nb\r\na\r\nb\r\nc\r\n"),
    ("é日本 x\n", "2xax\x03", "本x x\n"),
];

#[test]
fn counts_operators_and_motions_do_what_they_do_in_vim() {
    for (before, keys, after) in CASES {
        let (project, mut terminal) = open_at(before, 1);
        terminal.press(keys).sees("● 1 unsaved").press(SAVE);
        holds(&project, &terminal, after);
    }
}

#[cfg(feature = "external-tests")]
#[test]
fn against_neovim_the_cases_give_the_same_text() {
    for (before, keys, after) in CASES {
        let project = Project::new();
        project.write("k.s", before);
        project.write("keys", format!("{}:wq\r", keys.replace('\x03', "\x1b")));
        let mut nvim = std::process::Command::new("nvim");
        nvim.args([
            "--headless",
            "--clean",
            "-n",
            "--cmd",
            "filetype off",
            "-c",
            "unmap Y",
            "-c",
            // Keys from a script file would all be one undo step.
            "call feedkeys(readfile('keys', 'b')[0], 'tx')",
            "k.s",
        ]);
        let output = nvim.current_dir(project.path("")).output().unwrap();
        assert!(output.status.success());
        assert_eq!(project.text("k.s"), *after, "{keys:?}");
    }
}

#[test]
fn a_star_searches_for_the_whole_word_and_a_percent_sign_follows_directives() {
    let text = "v1\nv10\n.if 1\n.if 0\n.endif\n.else\n.endif\nv1\n";
    let (_project, mut terminal) = open_at(text, 1);
    terminal.press("*").sees(" 8/8 ").sees("2 of 2 lines");
    terminal
        .press("3G%")
        .sees(" 6/8 ")
        .press("%")
        .sees(" 7/8 ")
        .press("%")
        .sees(" 3/8 ");
    terminal.press("''").sees(" 7/8 ");
}

#[test]
fn the_keys_that_vim_hides_follow_the_leader_unless_the_user_has_chosen_them() {
    let (_project, mut terminal) = open_at(&kernel("k"), 30);
    terminal
        .sees(r"\\b build")
        .press("\\3")
        .sees("Occupancy")
        .press("1")
        .sees(" 30/67 ");

    let project = Project::with(&["k"]);
    std::fs::write(
        project.home("config/config.toml"),
        "[keys]\nanalysis = ['3']\ncut = ['d d']",
    )
    .unwrap();
    let mut terminal = Terminal::open(&project, &["k.s:30"], LARGE);
    terminal
        .press("dd")
        .sees("cut 1 line")
        .press("3")
        .sees("Occupancy");
}

use crate::project::{Project, eventually, kernel};
use crate::terminal::Terminal;
use crate::workbench::{LARGE, SMALL};

pub const SAVE: &str = "\x13";
const SHIFT_RIGHT: &str = "\x1b[1;2C";

pub fn open_at(text: &str, line: usize) -> (Project, Terminal) {
    let project = Project::new();
    project.write("k.s", text);
    let terminal = Terminal::open(&project, &[&format!("k.s:{line}")], LARGE);
    (project, terminal)
}

#[track_caller]
pub fn holds(project: &Project, terminal: &Terminal, wanted: &str) {
    let waited = std::panic::catch_unwind(|| {
        eventually("it is saved", || {
            std::fs::read(project.path("k.s")).is_ok_and(|bytes| bytes == wanted.as_bytes())
        })
    });
    assert!(
        waited.is_ok(),
        "{:?}\nis not\n{wanted:?}\n{}",
        String::from_utf8(project.read("k.s")),
        terminal.screen().contents()
    );
}

#[test]
fn type_a_bad_value_see_it_flagged_fix_it_and_save_only_those_bytes() {
    let original = kernel("k").replace('\n', "\r\n").trim_end().to_owned();
    let project = Project::new();
    project.write("k.s", &original);
    let mut terminal = Terminal::open(&project, &["k.s:49"], SMALL);
    terminal
        .sees("Config")
        .press("oStaggerU: 5")
        .sees("50:13 +StaggerU cannot be 5")
        .sees("● 1 unsaved");
    assert_eq!(project.read("k.s"), original.as_bytes());
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
    terminal
        .escape()
        .sees(r"\\a fix")
        .press(r"\a")
        .sees("may change")
        .press("a")
        .loses("cannot be")
        .press(SAVE)
        .sees("saved k.s")
        .loses("unsaved");
    holds(
        &project,
        &terminal,
        &original.replace("Size: 64\r\n", "Size: 64\r\n  StaggerU: 4\r\n"),
    );
    terminal.press("q").ends_with(0);
}

#[test]
fn keys_change_the_text_as_an_editors_do() {
    for (before, keys, after) in [
        ("ab\ncd\n", "jlié\x7f日", "ab\nc日d\n"),
        ("  ab\n", "A\rc", "  ab\n  c\n"),
        ("ab\r\ncd", "ji\x7f", "abcd"),
        ("ab\r\ncd", "yyjp", "ab\r\ncd\r\nab"),
        ("a\nb\nc\n", "ddp", "b\na\nc\n"),
        ("a\nb\nc\n", "Gddx", "a\n\n"),
        ("one two three\n", "wvlld$p", "one  threetwo\n"),
        ("abcd\n", &format!("i{SHIFT_RIGHT}{SHIFT_RIGHT}X"), "Xcd\n"),
        ("one two\n", "A\x17", "one \n"),
        ("  a\n\n    b\nc\n", "Vjjgc", "  // a\n\n  //   b\nc\n"),
        ("// a\n; b\n", "\x01gc", "a\nb\n"),
        ("a\n\tb\n", "Vj>><", "  a\n\t\tb\n"),
        ("a\r\n", "\x1b[200~x\ry\n\x1b[201~", "x\r\ny\r\na\r\n"),
        ("a\n", "ibc\x03Ad\x03uu\x12", "bca\n"),
        ("a\n", "Ob", "b\na\n"),
        (
            "v1 v22\r\nv3 \r\n",
            ":%s/v(\\d+)\\s*/s[$1]/\r",
            "s[1]s[22]\r\ns[3]\r\n",
        ),
        ("a/a\na\na\n", "VjRa/b\r", "b/b\nb\na\n"),
        (
            "a\n.amdgpu_metadata\nk: v\n.end_amdgpu_metadata\nb\nc\n",
            "Vjjjd",
            "k: v\nc\n",
        ),
    ] {
        let (project, mut terminal) = open_at(before, 1);
        terminal.press(keys).sees("● 1 unsaved").press(SAVE);
        holds(&project, &terminal, after);
    }
}

#[test]
fn the_mouse_selects_and_a_copy_reaches_the_terminals_clipboard() {
    let (project, mut terminal) = open_at("one two three\n", 1);
    terminal
        .drag("two", "three")
        .press("d")
        .sees("cut 4 characters")
        .press(SAVE);
    holds(&project, &terminal, "one three\n");
    assert!(terminal.received().contains("\x1b]52;c;dHdvIA=="));
}

#[test]
fn the_assembler_the_rules_and_the_size_answer_to_unsaved_text() {
    let (project, mut terminal) = open_at(&kernel("k"), 30);
    terminal
        .sees(r"code \d+ B  30/67")
        .press("ov_mov_b32 v[vgprOut], v[vgprNone]")
        .sees("31:.*vgprNone is never set");
    terminal
        .escape()
        .press("udd")
        .sees("30:.*wait states?; gfx942 needs")
        .sees(r"code \d+ B \(-4 B\)");
    terminal
        .press(r"\a")
        .sees("None")
        .sees("s_nop 3")
        .loses("unsaved");
    assert_eq!(project.read("k.s"), kernel("k").as_bytes());
}

#[test]
fn an_edit_is_judged_without_waiting_for_the_rest_of_the_file() {
    let endless = ".macro spin\n.rept 30000\n.rept 30000\n.long 0\n.endr\n.endr\n.endm\nspin\n";
    let (_project, mut terminal) = open_at(
        &kernel("k").replace(".section", &format!("{endless}.section")),
        30,
    );
    terminal.press("ov_bogus").sees("31:3 +invalid instruction");
}

#[test]
fn several_kernels_keep_their_edits_and_quitting_asks() {
    let project = Project::with(&["j", "k"]);
    let mut terminal = Terminal::open(&project, &[], LARGE);
    terminal
        .sees("✓ k")
        .press("\rggi// 1\x03Jggi// 2\x03")
        .sees("●j ")
        .sees("●k ");
    terminal
        .press("q")
        .sees("Unsaved edits in 2 kernels")
        .press("\r")
        .loses("Unsaved edits");
    terminal
        .press(r"K\D")
        .sees(r"\+// 1// One wave")
        .press("xq")
        .sees("Unsaved edits")
        .press("s")
        .ends_with(0);
    assert_eq!(
        [project.read("j.s"), project.read("k.s")],
        [
            format!("// 1{}", kernel("j")),
            format!("// 2{}", kernel("k"))
        ]
        .map(String::into_bytes)
    );
}

#[test]
fn keys_can_be_rebound_in_the_users_config_only() {
    let project = Project::with(&["k"]);
    let configure = |keys: &str| {
        std::fs::write(
            project.home("config/config.toml"),
            format!("[keys]\n{keys}"),
        )
        .unwrap()
    };
    configure("help = ['q']\nquit = ['space q', 'alt-q']");
    Terminal::open(&project, &[], LARGE)
        .sees("q help")
        .press("q")
        .sees("space q alt-q +quit")
        .press("x\x1bq")
        .ends_with(0);
    for (keys, cause) in [
        ("quti = ['q']", "did you mean quit"),
        ("quit = ['C-q']", "`C-q` is no key"),
        ("quit = ['g']\nhelp = ['g h']", "cannot both be bound"),
    ] {
        configure(keys);
        Terminal::spawn(&project.command(&[]), LARGE)
            .sees(cause)
            .ends_with(2);
    }
    project.write("wavebench.toml", "[keys]\nsave = ['j']");
    project
        .run(&["check"])
        .exits(2)
        .says("your own config.toml");
}

#[test]
fn a_replacement_with_an_unknown_group_changes_nothing() {
    let (project, mut terminal) = open_at("// v0\n", 1);
    terminal
        .press(":%s/v(\\d)/v$1_x/\r")
        .sees("no group `1_x`")
        .press(":%s/v(\\d)/$$v${1}_x/\r")
        .sees("in 1 place");
    terminal.press(SAVE);
    holds(&project, &terminal, "// $v0_x\n");
}

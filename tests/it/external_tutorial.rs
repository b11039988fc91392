//! Follows docs/tutorial.md: its commands, its keys, and what it says that they show.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::project::{DEMO, Project, WAVEBENCH};
use crate::terminal::Terminal;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");
const SCREEN: (u16, u16) = (120, 40);

struct Reader {
    project: Project,
    /// The shell's folder, from the project's.
    folder: String,
    /// What the last block of commands has printed.
    output: String,
    workbench: Option<Terminal>,
}

fn in_backticks(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

impl Reader {
    fn shell(&self, line: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        let environment = self.project.command(&[]);
        let variables = environment.get_envs();
        shell
            .args(["-c", &format!("exec {line}")])
            .current_dir(self.project.path(&self.folder))
            .env_clear()
            .envs(variables.filter_map(|(name, value)| Some((name, value?))));
        shell
    }

    fn run(&mut self, line: &str) {
        if let Some(folder) = line.strip_prefix("cd ") {
            self.folder = folder.to_owned();
        } else if line == "wavebench gemm.s" {
            let mut workbench = Terminal::spawn(&self.shell(line), SCREEN);
            workbench.sees("loop ≈");
            self.workbench = Some(workbench);
        } else {
            let ran = self.shell(line).output().unwrap();
            self.output += &String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
            // Only the commands that do not end with status 0 have a comment.
            let status = i32::from(line.contains(" # "));
            assert_eq!(ran.status.code(), Some(status), "{line}: {}", self.output);
        }
    }

    fn follow_row(&mut self, row: &str) {
        let cells: Vec<&str> = row.split('|').collect();
        let workbench = self.workbench.as_mut().unwrap();
        let count = cells[1].trim().strip_suffix(" times");
        let times = count.map_or(1, |text| text.rsplit(' ').next().unwrap().parse().unwrap());
        for _ in 0..times {
            for key in in_backticks(cells[1]) {
                match key {
                    "Esc" => workbench.escape(),
                    "Enter" => workbench.press("\r"),
                    "Backspace" => workbench.press("\x7f"),
                    "Ctrl-S" => workbench.press("\x13"),
                    "Alt-Up" => workbench.press("\x1b[1;3A"),
                    typed => workbench.press(typed),
                };
            }
        }
        for text in in_backticks(cells[3]) {
            workbench.until_shown(text);
        }
        if cells[1].trim() == "`q`" {
            workbench.ends_with(0);
        }
    }
}

#[test]
fn the_tutorial_goes_as_it_says() {
    let mut project = Project::new();
    symlink(DEMO, project.path("demo")).unwrap();
    symlink(WAVEBENCH, project.home("bin/wavebench")).unwrap();
    project.set(
        "PATH",
        format!("{}:/usr/bin:/bin", project.home("bin").display()),
    );
    for role in ["AUTHOR", "COMMITTER"] {
        project.set(&format!("GIT_{role}_NAME"), "test");
        project.set(&format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    let mut reader = Reader {
        project,
        folder: String::new(),
        output: String::new(),
        workbench: None,
    };

    let mut block = "";
    for line in TUTORIAL.lines() {
        if let Some(kind) = line.strip_prefix("```") {
            block = kind;
            if kind == "sh" {
                reader.output.clear();
            }
        } else if block == "sh" {
            reader.run(line);
        } else if block == "text" {
            assert!(reader.output.contains(line), "{line}: {}", reader.output);
        } else if line.starts_with("| `") {
            reader.follow_row(line);
        }
    }
    reader.run("git rev-list --count HEAD");
    assert!(reader.output.ends_with("\n2\n"));
}

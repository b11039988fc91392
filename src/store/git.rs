//! What git holds. Only plumbing is run, so that no filter, hook or monitor that a repository names
//! is started.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};

const NO_GIT: &str = "cannot run git";
/// In a hook these point to the repository that is being committed to.
const REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

#[derive(Clone, Copy)]
struct Repository<'a> {
    folder: &'a Path,
    is_submodule: bool,
}

impl Repository<'_> {
    fn command(self) -> Command {
        let mut command = Command::new("git");
        if self.is_submodule {
            for variable in REPOSITORY_VARIABLES {
                command.env_remove(variable);
            }
        }
        // In a hook, git's variables count from the folder that it was started in.
        if self.is_submodule || std::env::var_os("GIT_DIR").is_none() {
            command.current_dir(self.folder);
        }
        command
            .args(["-c", "core.fsmonitor=false"])
            .env("GIT_NO_LAZY_FETCH", "1");
        command
    }

    fn ask(self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.command().args(arguments).output().context(NO_GIT)?;
        if !output.status.success() {
            let cause = String::from_utf8_lossy(&output.stderr);
            bail!(
                "git says of {}: {}",
                self.folder.display(),
                cause.trim().trim_start_matches("fatal: ")
            );
        }
        Ok(output.stdout)
    }

    fn ask_for_id(self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8(self.ask(arguments)?)?.trim().to_owned())
    }

    fn empty_tree(self) -> Result<String> {
        self.ask_for_id(&["hash-object", "-t", "tree", "/dev/null"])
    }

    fn commit_named(self, revision: &str) -> Result<String> {
        let commit = format!("{revision}^{{commit}}");
        let id = self.ask_for_id(&["rev-parse", "--verify", "--end-of-options", &commit]);
        id.ok().with_context(|| {
            format!(
                "git knows no commit {revision} in {}",
                self.folder.display()
            )
        })
    }

    /// As for git, a name that is left out stands for HEAD.
    fn merge_base(self, revisions: [&str; 2]) -> Result<String> {
        let [one, other] = revisions.map(or_head);
        let commits = [self.commit_named(one)?, self.commit_named(other)?];
        let id = self.ask_for_id(&["merge-base", &commits[0], &commits[1]]);
        id.ok().with_context(|| {
            format!("{one} and {other} have no commit in common; is the clone shallow?")
        })
    }
}

pub fn or_head(revision: &str) -> &str {
    if revision.is_empty() {
        "HEAD"
    } else {
        revision
    }
}

/// Whether git knows a commit by this name in the current folder.
pub fn is_revision(name: &str) -> bool {
    let repository = Repository {
        folder: Path::new("."),
        is_submodule: false,
    };
    repository.commit_named(name).is_ok()
}

/// The top of the work tree that `folder` is in.
pub fn top_of(folder: &Path) -> Result<PathBuf> {
    let repository = Repository {
        folder,
        is_submodule: false,
    };
    let top = repository.ask(&["rev-parse", "--show-toplevel"])?;
    Ok(OsStr::from_bytes(top.trim_ascii_end()).into())
}

/// The file that git runs before a commit in the work tree at `top`.
pub fn hook_of(top: &Path) -> Result<PathBuf> {
    let repository = Repository {
        folder: top,
        is_submodule: false,
    };
    let path = repository.ask(&["rev-parse", "--git-path", "hooks/pre-commit"])?;
    Ok(top.join(OsStr::from_bytes(path.trim_ascii_end())))
}

/// What git holds at a path. Each has the id of its object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    File(String),
    Link(String),
    Submodule(String),
    Unmerged,
}

impl Entry {
    /// Reads the first field of a line of a raw diff.
    fn parse(field: &[u8]) -> Option<Self> {
        let words: Vec<&str> = str::from_utf8(field).ok()?.split(' ').collect();
        match words.as_slice() {
            [.., "U"] => Some(Self::Unmerged),
            [_, "120000", _, id, _] => Some(Self::Link((*id).to_owned())),
            [_, "160000", _, id, _] => Some(Self::Submodule((*id).to_owned())),
            [_, "100644" | "100755", _, id, _] => Some(Self::File((*id).to_owned())),
            _ => None,
        }
    }
}

/// The files of the index or of a commit, by their absolute paths.
pub struct Snapshot {
    pub top: PathBuf,
    entries: HashMap<PathBuf, Entry>,
    /// What lies directly in each folder.
    folders: HashMap<PathBuf, BTreeSet<PathBuf>>,
    reader: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Snapshot {
    /// What a commit would hold now, so without the files of `git add -N`.
    pub fn of_index(top: &Path) -> Result<Self> {
        let repository = Repository {
            folder: top,
            is_submodule: false,
        };
        let options = [
            "diff-index",
            "--cached",
            "--ita-invisible-in-index",
            "--ignore-submodules=none",
            "-z",
        ];
        let listing = repository.ask(&[&options[..], &[&repository.empty_tree()?]].concat())?;
        Self::new(repository, &listing)
    }

    pub fn of_head(top: &Path) -> Result<Self> {
        Self::of_commit(
            Repository {
                folder: top,
                is_submodule: false,
            },
            "HEAD",
        )
    }

    /// `main...topic` stands for the commit at which `topic` left `main`, as it does for `git diff`.
    pub fn of_revision(top: &Path, revision: &str) -> Result<Self> {
        let repository = Repository {
            folder: top,
            is_submodule: false,
        };
        let commit = match revision.split_once("...") {
            Some(ends) => repository.merge_base(ends.into())?,
            // Before the first commit, all is new since HEAD.
            None if revision == "HEAD" => repository
                .commit_named(revision)
                .or_else(|_| repository.empty_tree())?,
            None => repository.commit_named(revision)?,
        };
        Self::of_commit(repository, &commit)
    }

    pub fn of_submodule(top: &Path, commit: &str) -> Result<Self> {
        Self::of_commit(
            Repository {
                folder: top,
                is_submodule: true,
            },
            commit,
        )
    }

    fn of_commit(repository: Repository<'_>, commit: &str) -> Result<Self> {
        let empty = repository.empty_tree()?;
        let listing = repository.ask(&[
            "diff-tree",
            "-r",
            "--ignore-submodules=none",
            "-z",
            &empty,
            commit,
            "--",
        ])?;
        Self::new(repository, &listing)
    }

    /// `listing` is a raw diff against the empty tree.
    fn new(repository: Repository<'_>, listing: &[u8]) -> Result<Self> {
        let mut command = repository.command();
        command
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut reader = command.spawn().context(NO_GIT)?;
        let requests = reader.stdin.take().context(NO_GIT)?;
        let answers = BufReader::new(reader.stdout.take().context(NO_GIT)?);
        let top = repository.folder.to_owned();
        let mut snapshot = Self {
            top,
            entries: HashMap::new(),
            folders: HashMap::new(),
            reader,
            requests,
            answers,
        };

        let fields: Vec<&[u8]> = listing.split(|&byte| byte == 0).collect();
        for [description, name] in fields.as_chunks().0 {
            if let Some(entry) = Entry::parse(description) {
                snapshot.insert(snapshot.top.join(OsStr::from_bytes(name)), entry);
            }
        }
        Ok(snapshot)
    }

    fn insert(&mut self, path: PathBuf, entry: Entry) {
        let mut child = path.as_path();
        while child != self.top
            && let Some(folder) = child.parent()
        {
            let is_new = self
                .folders
                .entry(folder.to_owned())
                .or_default()
                .insert(child.to_owned());
            if !is_new {
                break;
            }
            child = folder;
        }
        self.entries.insert(path, entry);
    }

    pub fn entry(&self, path: &Path) -> Option<&Entry> {
        self.entries.get(path)
    }

    /// Absent unless git holds something below `folder`.
    pub fn children(&self, folder: &Path) -> Option<&BTreeSet<PathBuf>> {
        self.folders.get(folder)
    }

    pub fn blob(&mut self, id: &str) -> Result<Vec<u8>> {
        writeln!(self.requests, "{id}")?;
        let mut head = String::new();
        self.answers.read_line(&mut head)?;
        let last_word = head.trim().rsplit(' ').next().unwrap_or_default();
        let size: usize = last_word
            .parse()
            .ok()
            .with_context(|| format!("git lacks the object {id}"))?;
        let mut bytes = vec![0; size + 1];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let _ = self.reader.kill().and_then(|()| self.reader.wait());
    }
}

//! What git holds. Only plumbing is run, so that no filter, hook or monitor that a repository names is started.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};

const MAX_LINKS: usize = 40;
const NO_GIT: &str = "cannot run git";

/// An absolute path without `.` and `..`, whether or not it exists.
pub fn normalized(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = whole.pop(),
            other => whole.push(other),
        }
    }
    whole
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // In a hook, git's variables count from the folder that it was started in.
    if std::env::var_os("GIT_DIR").is_none() {
        command.current_dir(folder);
    }
    command.args(["-c", "core.fsmonitor=false"]).env("GIT_NO_LAZY_FETCH", "1");
    command
}

fn ask(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = git(folder).args(arguments).output().context(NO_GIT)?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        bail!("git says of {}: {}", folder.display(), cause.trim().trim_start_matches("fatal: "));
    }
    Ok(output.stdout)
}

/// The top of the work tree that `folder` is in.
pub fn top_of(folder: &Path) -> Result<PathBuf> {
    Ok(OsStr::from_bytes(ask(folder, &["rev-parse", "--show-toplevel"])?.trim_ascii_end()).into())
}

fn empty_tree(top: &Path) -> Result<String> {
    Ok(String::from_utf8(ask(top, &["hash-object", "-t", "tree", "/dev/null"])?)?.trim().to_owned())
}

#[derive(PartialEq)]
enum Entry {
    File(String),
    Link(String),
    Unmerged,
}

/// The files of the index or of a commit, by their absolute paths.
pub struct Snapshot {
    pub top: PathBuf,
    entries: BTreeMap<PathBuf, Entry>,
    reader: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Snapshot {
    /// What a commit would hold now, so without the files of `git add -N`.
    pub fn of_index(top: PathBuf) -> Result<Self> {
        let listing = ask(&top, &["diff-index", "--cached", "--ita-invisible-in-index", "-z", &empty_tree(&top)?])?;
        Self::new(top, &listing)
    }

    pub fn of_head(top: PathBuf) -> Result<Self> {
        let listing = ask(&top, &["diff-tree", "-r", "-z", &empty_tree(&top)?, "HEAD", "--"])?;
        Self::new(top, &listing)
    }

    /// `listing` is a raw diff against the empty tree.
    fn new(top: PathBuf, listing: &[u8]) -> Result<Self> {
        let fields: Vec<&[u8]> = listing.split(|&byte| byte == 0).collect();
        let entry = |[head, path]: &[&[u8]; 2]| {
            let entry = match str::from_utf8(head).ok()?.split(' ').collect::<Vec<_>>().as_slice() {
                [.., "U"] => Entry::Unmerged,
                [_, "120000", _, id, _] => Entry::Link((*id).to_owned()),
                [_, "100644" | "100755", _, id, _] => Entry::File((*id).to_owned()),
                _ => return None,
            };
            Some((top.join(OsStr::from_bytes(path)), entry))
        };
        let entries = fields.as_chunks().0.iter().filter_map(entry).collect();
        let mut reader = git(&top)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context(NO_GIT)?;
        let (requests, answers) = reader.stdin.take().zip(reader.stdout.take()).context(NO_GIT)?;
        Ok(Self { top, entries, reader, requests, answers: BufReader::new(answers) })
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.entries.keys()
    }

    pub fn has_the_same_file(&self, other: &Self, path: &Path) -> bool {
        let entry = self.entries.get(path);
        entry == other.entries.get(path) && !matches!(entry, Some(Entry::Link(_)))
    }

    fn blob(&mut self, id: &str) -> Result<Vec<u8>> {
        writeln!(self.requests, "{id}")?;
        let mut head = String::new();
        self.answers.read_line(&mut head)?;
        let size: usize = head
            .trim()
            .rsplit(' ')
            .next()
            .and_then(|size| size.parse().ok())
            .with_context(|| format!("git lacks the object {id}"))?;
        let mut bytes = vec![0; size + 1];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }

    /// Follows the links that git holds. What lies outside the work tree comes from the disk.
    pub fn read(&mut self, path: &Path) -> Result<Option<Vec<u8>>> {
        let mut path = normalized(path);
        for _ in 0..MAX_LINKS {
            if !path.starts_with(&self.top) {
                return Ok(super::read(&path).ok());
            }
            match path.ancestors().find_map(|above| self.entries.get_key_value(above)) {
                Some((held, Entry::File(id))) if *held == path => return self.blob(&id.clone()).map(Some),
                Some((held, Entry::Link(id))) => {
                    let (folder, rest, id) =
                        (super::folder_of(held).to_owned(), path.strip_prefix(held)?.to_owned(), id.clone());
                    path = normalized(&folder.join(OsStr::from_bytes(&self.blob(&id)?)).join(rest));
                }
                Some((_, Entry::Unmerged)) => {
                    bail!("{} has a merge conflict; resolve it and `git add` it", path.display())
                }
                _ => break,
            }
        }
        Ok(None)
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let _ = self.reader.kill().and_then(|()| self.reader.wait());
    }
}

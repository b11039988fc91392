//! The hook that refuses what a commit adds, and lets old findings pass.

use std::path::Path;

use anyhow::{Context, Result};

use super::ProposedFile;
use crate::store::git::{hook_of, top_of};

const FRAMEWORK_FILE: &str = ".pre-commit-config.yaml";
const REFUSAL: &str = "\
    echo 'The commit is refused. In a file that is new to git, every warning counts as new.' >&2\n\
    echo 'To accept the findings above as they are, use git commit --no-verify.' >&2\n\
    exit 1\n";

pub(super) fn propose(folder: &Path, has_gemms: bool) -> Result<ProposedFile> {
    let top = top_of(folder)?;
    let whole = folder.canonicalize()?;
    let inner = whole.strip_prefix(top.canonicalize()?)?;
    let inner = Path::new(".").join(inner).components().as_path().to_owned();
    let quoted = shlex::try_quote(inner.to_str().context("the folder's name is not UTF-8")?)?;

    let mut commands = vec![format!(
        "wavebench check --staged --since HEAD --strict --format concise {quoted}"
    )];
    if has_gemms {
        commands.push(format!(
            "wavebench test --staged --since HEAD --format concise {quoted}"
        ));
    }
    if !top.join(FRAMEWORK_FILE).exists() {
        let text = format!(
            "#!/bin/sh\n{} &&\nexit 0\n{REFUSAL}",
            commands.join(" &&\n")
        );
        return Ok(ProposedFile::new(hook_of(&top)?, text, true));
    }
    let mut text = "- repo: local\n  hooks:\n".to_owned();
    for (command, id) in commands.iter().zip(["wavebench-new", "wavebench-test-new"]) {
        text += &format!(
            "    - id: {id}\n      name: {id}\n      entry: {}\n      language: system\n      \
             pass_filenames: false\n",
            serde_json::to_string(command)?
        );
    }
    Ok(ProposedFile::new(top.join(FRAMEWORK_FILE), text, false))
}

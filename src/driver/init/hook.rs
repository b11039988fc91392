//! The hook that refuses what a commit adds, and lets old findings pass.

use std::path::Path;

use anyhow::{Context, Result};

use super::ProposedFile;
use crate::store::git::{hook_of, top_of};

const FRAMEWORK_FILE: &str = ".pre-commit-config.yaml";
/// Status 1 means findings. With any other, the hook itself needs a look.
const REFUSE: &str = r#"refuse() {
    if [ "$1" = 1 ]; then
        echo "The commit is refused. $2" >&2
    else
        echo "The commit is refused, since nothing could be checked." >&2
        echo "If wavebench or the kernels' folder has moved, edit $0." >&2
    fi
    exit 1
}
"#;

struct Step {
    /// This is its name for pre-commit.
    id: &'static str,
    command: String,
    reason_to_refuse: &'static str,
}

pub(super) fn propose(folder: &Path, has_gemms: bool) -> Result<ProposedFile> {
    let top = top_of(folder)?;
    let whole = folder.canonicalize()?;
    let inner = whole.strip_prefix(top.canonicalize()?)?;
    let inner = Path::new(".").join(inner).components().as_path().to_owned();
    let quoted = shlex::try_quote(inner.to_str().context("the folder's name is not UTF-8")?)?;

    let mut steps = vec![Step {
        id: "wavebench-new",
        command: format!(
            "wavebench check --staged --since HEAD --strict --format concise {quoted}"
        ),
        reason_to_refuse: "Mend the findings above. If they are only the warnings of a file that \
            is new to git, git commit --no-verify accepts them.",
    }];
    if has_gemms {
        steps.push(Step {
            id: "wavebench-test-new",
            command: format!(
                "wavebench test --staged --since HEAD --strict --format concise {quoted}"
            ),
            reason_to_refuse: "The test has a new failure or warning; wavebench test KERNEL.s \
                says more.",
        });
    }
    if !top.join(FRAMEWORK_FILE).exists() {
        let mut text = format!("#!/bin/sh\n{REFUSE}");
        for step in steps {
            text += &format!(
                "{} ||\n    refuse $? '{}'\n",
                step.command, step.reason_to_refuse
            );
        }
        return Ok(ProposedFile::new(hook_of(&top)?, text, true));
    }
    let mut text = "- repo: local\n  hooks:\n".to_owned();
    for Step { id, command, .. } in steps {
        text += &format!(
            "    - id: {id}\n      name: {id}\n      entry: {}\n      language: system\n      \
             pass_filenames: false\n",
            serde_json::to_string(&command)?
        );
    }
    Ok(ProposedFile::new(top.join(FRAMEWORK_FILE), text, false))
}

//! `diff` of two sets of kernels, each in a folder or in a commit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::arguments::Tools;
use super::progress_bar;
use super::selection::Selection;
use crate::driver::{Driver, Effort, GitCheckout, ReviewedFile, renames};
use crate::inspect::Comparison;
use crate::jobs::in_parallel;
use crate::kernel::name_of;
use crate::settings::Layer;
use crate::store::git::or_head;

pub struct KernelSet {
    name: String,
    /// The copies of a commit last as long as this.
    _selection: Option<Selection>,
    /// The key is the same for a kernel in both sets.
    members: BTreeMap<PathBuf, Member>,
}

#[derive(Clone)]
struct Member {
    driver: Arc<Driver>,
    path: PathBuf,
    shown: PathBuf,
}

impl Member {
    async fn load(self) -> ReviewedFile {
        ReviewedFile {
            loaded: self.driver.load(&self.path).await,
            shown: self.shown,
        }
    }

    fn is_copy_of(&self, other: &Self) -> bool {
        let identity = self.driver.identity_of(&self.path);
        identity.is_some() && identity == other.driver.identity_of(&other.path)
    }
}

impl KernelSet {
    /// Returns the two sets that `git diff` would compare for this range or revision.
    pub async fn of_range(range: &str, paths: &[PathBuf], tools: &Tools) -> Result<[Self; 2]> {
        let (old, new) = match (range.split_once("..."), range.split_once("..")) {
            (Some((_, new)), _) => (range, Some(or_head(new))),
            (None, Some((old, new))) => (or_head(old), Some(or_head(new))),
            (None, None) => (range, None),
        };
        let mut old_set = Self::of_commit(old, paths, tools, new.is_none()).await?;
        if let Some((base, branch)) = range.split_once("...") {
            old_set.name = format!("where {} left {}", or_head(branch), or_head(base));
        }
        let new_set = match new {
            Some(revision) => Self::of_commit(revision, paths, tools, false).await?,
            None => Self::on_disk("the work tree".to_owned(), paths, None, tools).await?,
        };
        Ok([old_set, new_set])
    }

    pub async fn of_folder(folder: &Path, tools: &Tools) -> Result<Self> {
        let name = folder.display().to_string();
        Self::on_disk(name, &[folder.to_owned()], Some(folder), tools).await
    }

    async fn of_commit(
        revision: &str,
        paths: &[PathBuf],
        tools: &Tools,
        borrows_settings: bool,
    ) -> Result<Self> {
        let checkout = GitCheckout::of_revision(paths, revision, borrows_settings)?;
        let selection = Selection::of_old_commit(tools, checkout).await?;
        let wanted: Vec<PathBuf> = paths.iter().map(|path| key_of(path, None)).collect();
        let mut members = BTreeMap::new();
        for copy in &selection.kernels {
            let member = Member {
                driver: selection.workspace.driver.clone(),
                path: copy.clone(),
                shown: selection.shown(copy),
            };
            // For a file that the commit lacks, the checkout has its whole folder.
            let key = key_of(&member.shown, None);
            if wanted.iter().any(|path| key.starts_with(path)) {
                members.insert(key, member);
            }
        }
        Ok(Self {
            name: revision.to_owned(),
            _selection: Some(selection),
            members,
        })
    }

    async fn on_disk(
        name: String,
        paths: &[PathBuf],
        base: Option<&Path>,
        tools: &Tools,
    ) -> Result<Self> {
        // A path that is gone may have been in the other set.
        let present = paths.iter().filter(|path| path.exists()).cloned().collect();
        let workspace = tools.open(present, Layer::default()).await?;
        let catalogue = workspace.catalogue()?;
        if let Some(failure) = catalogue.failures.first() {
            bail!("{failure}");
        }
        let mut members = BTreeMap::new();
        for path in catalogue.kernels {
            let member = Member {
                driver: workspace.driver.clone(),
                shown: path.clone(),
                path,
            };
            members.insert(key_of(&member.path, base), member);
        }
        Ok(Self {
            name,
            _selection: None,
            members,
        })
    }

    pub fn has_kernel_under(&self, path: &Path) -> bool {
        let wanted = key_of(path, None);
        self.members.keys().any(|key| key.starts_with(&wanted))
    }

    pub fn narrow_to(&mut self, part_of_name: &str) {
        self.members
            .retain(|path, _| name_of(path).contains(part_of_name));
    }
}

/// The path from `base`, or else the whole path.
fn key_of(path: &Path, base: Option<&Path>) -> PathBuf {
    let whole = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let path = whole(path);
    match base.and_then(|base| path.strip_prefix(whole(base)).ok()) {
        Some(rest) => rest.to_owned(),
        None => path,
    }
}

struct Pair {
    old: Option<Member>,
    new: Option<Member>,
}

async fn pair_renamed(removed: Vec<Member>, added: Vec<Member>) -> Vec<Pair> {
    let mut origins = vec![None; added.len()];
    if !removed.is_empty() && !added.is_empty() {
        let likenesses = async |members: &[Member]| {
            let jobs = members.iter().cloned().map(|member| async move {
                let loaded = member.driver.load(&member.path).await;
                member.driver.likeness(&loaded).await
            });
            in_parallel(
                members[0].driver.kernels_at_once(),
                jobs.collect::<Vec<_>>(),
            )
            .await
        };
        origins = renames(&likenesses(&removed).await, &likenesses(&added).await);
    }
    let mut removed: Vec<Option<Member>> = removed.into_iter().map(Some).collect();
    let mut pairs = Vec::new();
    for (new, origin) in added.into_iter().zip(origins) {
        let old = origin.and_then(|index| removed[index].take());
        pairs.push(Pair {
            old,
            new: Some(new),
        });
    }
    for old in removed.into_iter().filter(Option::is_some) {
        pairs.push(Pair { old, new: None });
    }
    pairs
}

pub async fn review([mut old, new]: [KernelSet; 2], effort: Effort) -> Result<Comparison> {
    let any = new.members.values().chain(old.members.values()).next();
    let driver = any.context("neither side has a kernel")?.driver.clone();
    let mut comparison = Comparison {
        old: old.name.clone(),
        new: new.name.clone(),
        file_bytes: None,
        unchanged: 0,
        differs_outside_kernels: false,
        kernels: Vec::new(),
    };
    let mut pairs = Vec::new();
    let mut added = Vec::new();
    for (key, member) in &new.members {
        match old.members.remove(key) {
            Some(earlier) if earlier.is_copy_of(member) => comparison.unchanged += 1,
            Some(earlier) => pairs.push(Pair {
                old: Some(earlier),
                new: Some(member.clone()),
            }),
            None => added.push(member.clone()),
        }
    }
    pairs.extend(pair_renamed(old.members.values().cloned().collect(), added).await);

    let bar = progress_bar("comparing", pairs.len())?;
    let mut jobs = Vec::new();
    for pair in pairs {
        let driver = driver.clone();
        let bar = bar.clone();
        jobs.push(async move {
            let mut files = [None, None];
            for (file, member) in files.iter_mut().zip([pair.old, pair.new]) {
                if let Some(member) = member {
                    *file = Some(member.load().await);
                }
            }
            let [old, new] = files.map(|file| file.filter(|file| !file.loaded.is_deselected()));
            let reviewed = driver.review_pair(old.as_ref(), new.as_ref(), effort).await;
            bar.inc(1);
            reviewed
        });
    }
    for reviewed in in_parallel(driver.kernels_at_once(), jobs).await {
        comparison.kernels.extend(reviewed.kernels);
        comparison.unchanged += reviewed.unchanged;
        comparison.differs_outside_kernels |= reviewed.differs_outside_kernels;
    }
    bar.finish_and_clear();
    comparison.kernels.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(comparison)
}

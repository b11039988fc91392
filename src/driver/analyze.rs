use std::sync::Arc;

use super::prebuilt::{attribute, stand_in};
use super::{Driver, Loaded};
use crate::analysis::Analysis;
use crate::diagnostic::Location;
use crate::inspect::BuiltKernel;
use crate::isa::Target;
use crate::jobs::blocking;
use crate::program::{Decoded, Subject};
use crate::rules::policy::{self, Suppressions};

impl Loaded {
    /// `decoded` is its code for `target`.
    pub fn analyse(&self, target: &Target, decoded: &Decoded) -> Vec<Analysis> {
        let subject = Subject::new(
            &self.kernel,
            &self.includes.sources,
            self.settings.dialect.table.as_deref(),
            target,
            decoded,
        );
        let mut all = Analysis::all(&subject, &self.suppressions);
        all.iter_mut()
            .for_each(|analysis| self.apply_policy(&mut analysis.hints));
        all
    }
}

impl Driver {
    /// Each of its kernels for each of its targets.
    pub async fn analyse(&self, loaded: &Arc<Loaded>) -> Result<Vec<Analysis>, String> {
        let mut all = Vec::new();
        for index in 0..loaded.targets.len().max(1) {
            let object = self.object_for(loaded, loaded.targets.get(index)).await?;
            let decoded = self.decode_object_of(&object).await?;
            let loaded = loaded.with_includes(object.loaded.includes.clone());
            all.extend(blocking(move || loaded.analyse(&loaded.targets[index], &decoded)).await);
        }
        if all.is_empty() {
            Err("it has no kernel with a descriptor and code".into())
        } else {
            Ok(all)
        }
    }

    pub async fn analyse_built(
        self: Arc<Self>,
        kernel: BuiltKernel,
        at: Location,
    ) -> Result<Vec<Analysis>, String> {
        let settings = self.settings_for(&at.file);
        let decoded = self
            .decode_in_reach(&kernel)
            .await
            .map_err(|cause| format!("{}: {cause}", kernel.name()))?;
        blocking(move || {
            let (stand_in, target) = (
                stand_in(&kernel),
                kernel.target().ok_or("its processor is not known")?,
            );
            let mut all = Analysis::all(
                &Subject::new(&stand_in, &[], None, target, &decoded),
                &Suppressions::default(),
            );
            for analysis in &mut all {
                attribute(&mut analysis.hints, "", &at);
                policy::apply(
                    &mut analysis.hints,
                    &settings.rules,
                    &Suppressions::default(),
                );
            }
            Ok(all)
        })
        .await
    }
}

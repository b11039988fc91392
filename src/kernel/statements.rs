//! The places where a kernel states its target and wave size.

use super::Kernel;
use crate::isa::Target;
use crate::text::Span;
use crate::yaml::Node;

/// A value, and where the file gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stated<T> {
    pub value: T,
    pub span: Span,
    /// The directive or key.
    pub by: &'static str,
}

impl Kernel {
    /// In the order in which they count.
    pub fn stated_targets(&self) -> Vec<Stated<Target>> {
        let mut directives: Vec<_> = self
            .directives(".amdgcn_target")
            .filter_map(|directive| {
                let value =
                    Target::from_id(self.source.slice(directive.operands).trim_matches('"'))?;
                Some(Stated {
                    value,
                    span: directive.operands,
                    by: ".amdgcn_target",
                })
            })
            .collect();
        // A file that chooses among targets with `.if` leaves the choice to the command line.
        if directives
            .iter()
            .any(|other| other.value != directives[0].value)
            && self.directives(".endif").next().is_some()
        {
            directives.clear();
        }
        let in_metadata = self.metadata_entry("amdhsa.target").and_then(|entry| {
            let value = Target::from_id(entry.value.as_str()?)?;
            Some(Stated {
                value,
                span: entry.value.span,
                by: "amdhsa.target",
            })
        });
        let in_config = self
            .config()
            .and_then(|config| config.get("ISA"))
            .and_then(|isa| {
                Some(Stated {
                    value: Target::from_isa(&isa.as_ints()?)?,
                    span: isa.span,
                    by: "ISA",
                })
            });
        directives
            .into_iter()
            .chain(in_metadata)
            .chain(in_config)
            .collect()
    }

    pub fn target(&self) -> Option<Stated<Target>> {
        self.stated_targets().into_iter().next()
    }

    /// In the order in which they count: Tensile takes the assembler's flag from the config.
    pub fn stated_wave_sizes(&self) -> Vec<Stated<u32>> {
        let from_yaml = |map: &Node, by: &'static str| {
            let node = map.get(by)?;
            let value = node
                .as_int()
                .and_then(|lanes| u32::try_from(lanes).ok())
                .filter(|l| matches!(l, 32 | 64))?;
            Some(Stated {
                value,
                span: node.span,
                by,
            })
        };
        let in_descriptor = self
            .directives(".amdhsa_wavefront_size32")
            .filter_map(|directive| {
                let value = match self.source.slice(directive.operands) {
                    "0" => 64,
                    "1" => 32,
                    _ => return None,
                };
                Some(Stated {
                    value,
                    span: directive.operands,
                    by: ".amdhsa_wavefront_size32",
                })
            });
        let in_config = self
            .config()
            .and_then(|config| from_yaml(config, "WavefrontSize"));
        let in_metadata = self
            .declared_kernels()
            .iter()
            .filter_map(|kernel| from_yaml(kernel, ".wavefront_size"));
        in_config
            .into_iter()
            .chain(in_descriptor)
            .chain(in_metadata)
            .collect()
    }

    /// The wave size that the kernel is assembled with.
    pub fn wave_size(&self, target: Option<&Target>) -> Option<u32> {
        match target.map(Target::default_wave_size) {
            Some(64) => Some(64),
            default => self
                .stated_wave_sizes()
                .first()
                .map(|stated| stated.value)
                .or(default),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::kernel::for_test;

    #[test]
    fn the_target_and_wave_size_come_from_wherever_they_are_stated() {
        let block =
            |yaml: &str| format!(".amdgpu_metadata\n---\n{yaml}\n...\n.end_amdgpu_metadata\n");
        let cases = [
            (
                "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx950:sramecc+\" ; c".to_owned(),
                "gfx950:sramecc+",
                64,
            ),
            (
                block("amdhsa.target: 'amdgcn-amd-amdhsa--gfx1100'"),
                "gfx1100",
                32,
            ),
            (
                block("custom.config: {ISA: [12, 0, 1], WavefrontSize: 64}"),
                "gfx1201",
                64,
            ),
            (
                block("custom.config: {ISA: [11, 0, 0]}") + ".amdhsa_wavefront_size32 0",
                "gfx1100",
                64,
            ),
        ];
        for (text, target, lanes) in cases {
            let kernel = for_test(&text);
            let found = kernel.target().unwrap().value;
            assert_eq!(
                (found.to_string().as_str(), kernel.wave_size(Some(&found))),
                (target, Some(lanes))
            );
        }
        assert_eq!(
            for_test("// .amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"").target(),
            None
        );
    }
}

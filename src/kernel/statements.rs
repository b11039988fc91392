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
    /// The directive or the key that states it.
    pub by: &'static str,
}

impl Kernel {
    /// Gives every statement of the target. The first is the one that counts.
    pub fn stated_targets(&self) -> Vec<Stated<Target>> {
        let mut stated = self.targets_of_directives();
        if let Some(entry) = self.metadata_entry("amdhsa.target")
            && let Some(value) = entry.value.as_str().and_then(Target::from_id)
        {
            stated.push(Stated {
                value,
                span: entry.value.span,
                by: "amdhsa.target",
            });
        }
        if let Some(config) = self.config()
            && let Some(isa) = config.get("ISA")
            && let Some(numbers) = isa.as_ints()
            && let Some(value) = Target::from_isa(&numbers)
        {
            stated.push(Stated {
                value,
                span: isa.span,
                by: "ISA",
            });
        }
        stated
    }

    fn targets_of_directives(&self) -> Vec<Stated<Target>> {
        let by = ".amdgcn_target";
        let mut stated = Vec::new();
        for directive in self.directives(by) {
            let span = directive.operands;
            if let Some(value) = Target::from_id(self.source.slice(span).trim_matches('"')) {
                stated.push(Stated { value, span, by });
            }
        }
        // A file that chooses among targets with `.if` leaves the choice to the command line.
        let disagree = stated.iter().any(|other| other.value != stated[0].value);
        if disagree && self.directives(".endif").next().is_some() {
            return Vec::new();
        }
        stated
    }

    pub fn target(&self) -> Option<Stated<Target>> {
        self.stated_targets().into_iter().next()
    }

    /// Gives every statement of the wave size. The first is the one that counts. The config's
    /// comes first, because Tensile takes the assembler's flag from it.
    pub fn stated_wave_sizes(&self) -> Vec<Stated<u32>> {
        let mut stated = Vec::new();
        if let Some(config) = self.config() {
            stated.extend(wave_size_under(config, "WavefrontSize"));
        }
        let by = ".amdhsa_wavefront_size32";
        for directive in self.directives(by) {
            let span = directive.operands;
            let value = match self.source.slice(span) {
                "0" => 64,
                "1" => 32,
                _ => continue,
            };
            stated.push(Stated { value, span, by });
        }
        for kernel in self.declared_kernels() {
            stated.extend(wave_size_under(kernel, ".wavefront_size"));
        }
        stated
    }

    /// The wave size that the kernel is assembled with.
    pub fn wave_size(&self, target: Option<&Target>) -> Option<u32> {
        let default = target.map(Target::default_wave_size);
        // A target whose default is 64 has no other wave size.
        if default == Some(64) {
            return default;
        }
        match self.stated_wave_sizes().first() {
            Some(stated) => Some(stated.value),
            None => default,
        }
    }
}

fn wave_size_under(map: &Node, key: &'static str) -> Option<Stated<u32>> {
    let node = map.get(key)?;
    let value = match node.as_int()? {
        32 => 32,
        64 => 64,
        _ => return None,
    };
    Some(Stated {
        value,
        span: node.span,
        by: key,
    })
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
            assert_eq!(found.to_string().as_str(), target);
            assert_eq!(kernel.wave_size(Some(&found)), Some(lanes));
        }
        assert_eq!(
            for_test("// .amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"").target(),
            None
        );
    }
}

//! The places where a kernel states its target and wave size.

use super::Kernel;
use crate::asm::Declaration;
use crate::isa::Target;
use crate::text::Span;
use crate::yaml::Node;

const WAVE_32: &str = ".amdhsa_wavefront_size32";

/// A value, and where the file gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stated<T> {
    pub value: T,
    pub span: Span,
    /// The directive or the key that states it.
    pub by: &'static str,
    /// If so, `span` is the name of the file that leads to it.
    pub is_included: bool,
}

impl<T> Stated<T> {
    fn by_key(value: T, key: &'static str, node: &Node) -> Self {
        Self {
            value,
            span: node.span,
            by: key,
            is_included: false,
        }
    }

    fn by_directive(value: T, declaration: &Declaration) -> Self {
        Self {
            value,
            span: declaration.span,
            by: declaration.directive,
            is_included: declaration.is_included,
        }
    }
}

impl Kernel {
    /// Gives every statement of the target. The first is the one that counts.
    pub fn stated_targets(&self) -> Vec<Stated<Target>> {
        let mut stated = self.targets_of_directives();
        if let Some(entry) = self.metadata_entry("amdhsa.target")
            && let Some(value) = entry.value.as_str().and_then(Target::from_id)
        {
            stated.push(Stated::by_key(value, "amdhsa.target", &entry.value));
        }
        if let Some(config) = self.config()
            && let Some(isa) = config.get("ISA")
            && let Some(numbers) = isa.as_ints()
            && let Some(value) = Target::from_isa(&numbers)
        {
            stated.push(Stated::by_key(value, "ISA", isa));
        }
        stated
    }

    fn targets_of_directives(&self) -> Vec<Stated<Target>> {
        let declarations = self.declarations(".amdgcn_target");
        let mut stated = Vec::new();
        for declaration in &declarations {
            if let Some(value) = Target::from_id(declaration.operands.trim_matches('"')) {
                stated.push(Stated::by_directive(value, declaration));
            }
        }
        // A choice among targets that the text does not decide is left to the command line.
        let disagree = stated.iter().any(|other| other.value != stated[0].value);
        if disagree && declarations.iter().any(|found| !found.is_certain) {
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
        for declaration in self.declarations(WAVE_32) {
            let value = match declaration.value {
                Some(0) => 64,
                Some(1) => 32,
                _ => continue,
            };
            stated.push(Stated::by_directive(value, &declaration));
        }
        for kernel in self.declared_kernels() {
            stated.extend(wave_size_under(kernel, ".wavefront_size"));
        }
        stated
    }

    /// Whether only the assembler can tell which wave size the kernel states, since a macro, an
    /// include or a condition has a say in that.
    pub fn leaves_wave_size_open(&self, has_includes: bool) -> bool {
        if let Some(config) = self.config()
            && wave_size_under(config, "WavefrontSize").is_some()
        {
            return false;
        }
        let declarations = self.declarations(WAVE_32);
        if declarations.is_empty() {
            let chooses = self
                .metadata
                .iter()
                .filter(|block| !block.is_skipped)
                .count()
                > 1;
            return chooses || (has_includes && self.stated_wave_sizes().is_empty());
        }
        let is_known = |found: &Declaration| found.is_certain && found.value.is_some();
        !declarations.iter().any(is_known)
    }

    /// The wave size that the kernel is assembled with, as far as its text tells.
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
    Some(Stated::by_key(value, key, node))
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

//! Damaged files. `WAVEBENCH_FUZZ_CASES` makes the run longer, and `WAVEBENCH_FUZZ_SEED` another.

use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Inspection, Node};
use crate::codeobj::bundle;

/// A code object that `wavebench build --no-compress` made of tests/fixtures/kernel.s.
const OBJECT: &[u8] = include_bytes!("../../tests/fixtures/kernel.co");
const FAT_BINARY: &[u8] = include_bytes!("../../tests/fixtures/inputs/fat.hipfb");
const MASTER: &[u8] = b"\x82\xa9solutions\x91\x81\xa4name\xa1k\xa7library\x81\xa4type\xa6Single";

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let compressed = bundle::compressed("gfx942", OBJECT, OBJECT.len()).unwrap();
    let mut embedded = Vec::new();
    crate::embed::write(
        &mut embedded,
        &Default::default(),
        Some(("m.dat", MASTER)),
        &[("a.co".into(), compressed.clone())],
    )
    .unwrap();
    let plain = bundle::expand(&compressed, u64::MAX).unwrap().plain;
    vec![
        ("a.co", OBJECT.to_vec()),
        ("a.co", compressed),
        ("a.co", plain),
        ("a.cpp", embedded),
        ("a.dat", MASTER.to_vec()),
    ]
}

fn visit(node: Node<'_>) {
    node.page();
    for index in 0..node.child_count() {
        if let Some(child) = node.child(index) {
            visit(child);
        }
    }
}

fn number(variable: &str) -> Option<u32> {
    std::env::var(variable).ok()?.parse().ok()
}

#[test]
fn every_cut_off_file_is_refused() {
    for (name, bytes) in samples() {
        assert!(Inspection::new(Path::new(name), bytes.clone()).is_ok());
        let mut end = bytes.trim_ascii_end().len();
        if name == "a.cpp" {
            end -= " // namespace Tensile".len();
        }
        for length in (0..end).step_by(7) {
            assert!(
                Inspection::new(Path::new(name), bytes[..length].to_vec()).is_err(),
                "{name} at {length}"
            );
        }
    }
}

/// An object for the host, with the section that HIP keeps its bundles in.
fn host_library(bundles: &[u8]) -> Vec<u8> {
    use object::{Architecture, BinaryFormat, Endianness, SectionKind};
    let mut host =
        object::write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let section = host.add_section(Vec::new(), b".hip_fatbin".into(), SectionKind::ReadOnlyData);
    host.append_section_data(section, bundles, 8);
    host.write().unwrap()
}

/// The last two hold several bundles, and are still whole when they are cut between those.
static SAMPLES: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
    let mut all = samples();
    all.push(("a.hipfb", FAT_BINARY.to_vec()));
    all.push(("a.so", host_library(FAT_BINARY)));
    for (name, bytes) in &all {
        assert!(Inspection::new(Path::new(name), bytes.clone()).is_ok());
    }
    all
});

/// A run of bytes that all get one value.
#[derive(Debug)]
struct Damage {
    place: prop::sample::Index,
    is_in_header: bool,
    value: u8,
    length: usize,
}

impl Damage {
    fn apply(&self, bytes: &mut [u8]) {
        let reach = if self.is_in_header {
            bytes.len().min(200)
        } else {
            bytes.len()
        };
        let start = self.place.index(reach);
        let end = bytes.len().min(start + self.length);
        bytes[start..end].fill(self.value);
    }
}

prop_compose! {
    fn damage()(
        place in any::<prop::sample::Index>(),
        is_in_header in any::<bool>(),
        value in prop_oneof![Just(0xff), Just(0), any::<u8>()],
        length in 1..9_usize,
    ) -> Damage {
        Damage { place, is_in_header, value, length }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(number("WAVEBENCH_FUZZ_SEED").unwrap_or(1).into()),
        failure_persistence: None,
        ..ProptestConfig::with_cases(number("WAVEBENCH_FUZZ_CASES").unwrap_or(1500))
    })]

    #[test]
    fn a_damaged_file_opens_or_says_why_not(
        sample in 0..SAMPLES.len(),
        changes in prop::collection::vec(damage(), 1..5),
    ) {
        let (name, mut bytes) = SAMPLES[sample].clone();
        for damage in changes {
            damage.apply(&mut bytes);
        }
        match Inspection::new(Path::new(name), bytes) {
            Err(error) => prop_assert!(error.to_string().len() > 10),
            Ok(inspection) => {
                visit(Node::Part(&inspection.root));
                for kernel in inspection.root.kernels() {
                    prop_assert_eq!(&kernel.to_json()["name"], kernel.name());
                    let alone = kernel.object.alone(kernel.entry());
                    prop_assert_eq!(alone.code_of(&alone.entries[0]), kernel.code());
                    kernel.metadata_block();
                }
            }
        }
    }
}

use crate::diagnostic::{Location, Rule, Severity};
use crate::isa::Target;
use crate::kernel::Kernel;
use crate::rules::reports::Reports;
use crate::text::Edit;

pub static RULE: Rule = Rule {
    name: "wave-size",
    severity: Severity::Error,
    summary: "The wave size is not the target's, or differs between the config, the descriptor and \
        the metadata.",
    explanation: "gfx9 runs 64 lanes only. From gfx10 on, Tensile assembles for `WavefrontSize`, \
        the hardware runs what `.amdhsa_wavefront_size32` says, and the runtime believes \
        `.wavefront_size`. Lane masks and indices go wrong if they differ.",
};

pub fn check(kernel: &Kernel, target: &Target, reports: &mut Reports) {
    let stated = kernel.stated_wave_sizes();
    if target.default_wave_size() == 64 {
        // The assembler itself refuses the descriptor's directive there.
        for wrong in stated
            .iter()
            .filter(|stated| stated.value != 64 && stated.by != ".amdhsa_wavefront_size32")
        {
            let message = format!(
                "{} says wave32, but {} runs wave64 only",
                wrong.by,
                target.processor()
            );
            reports
                .add_at(&RULE, wrong.span, message)
                .fix_changing_meaning("Write 64", vec![Edit::replace(wrong.span, "64")]);
        }
        return;
    }
    // With several kernels, or a choice by `.if`, the text does not tell which statements belong
    // together.
    if stated.windows(2).any(|pair| pair[0].by == pair[1].by) {
        return;
    }
    if let Some(first) = stated.first()
        && let Some(other) = stated.iter().find(|other| other.value != first.value)
    {
        let message = format!(
            "{} says wave{}, but {} says wave{}",
            other.by, other.value, first.by, first.value
        );
        reports.add_at(&RULE, other.span, message).related(
            Location::new(&kernel.source, first.span),
            "the kernel is assembled for this",
        );
    }
}

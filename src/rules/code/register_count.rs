use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::isa::{Family, File, RegisterSet, Registers};
use crate::text::Edit;

pub static RULE: Rule = Rule {
    name: "register-count",
    severity: Severity::Error,
    summary: "The code uses registers that the descriptor does not give it.",
    explanation: "A wave gets the VGPRs and SGPRs that `.amdhsa_next_free_vgpr` and `.amdhsa_next_free_sgpr` declare, rounded \
up. Beyond those, writes are dropped and reads give register 0, which is an error. Between the declared count and the \
rounded one the kernel works by luck, which is a warning. On gfx90a, gfx942 and gfx950 the accumulators start at \
`.amdhsa_accum_offset` in the same file, so a VGPR from there on is an accumulator. The SGPR count must also cover what \
the hardware fills in, preloaded arguments included. The metadata's counts are not compared: Tensile leaves the \
accumulators out of them.",
};

const VGPRS: &str = ".amdhsa_next_free_vgpr";
const SGPRS: &str = ".amdhsa_next_free_sgpr";
const ACCUM_OFFSET: &str = ".amdhsa_accum_offset";

/// What a directive declares, and what the hardware makes of it.
struct Budget {
    directive: &'static str,
    noun: &'static str,
    declared: u16,
    allocated: u16,
}

impl Budget {
    fn new(code: &Code<'_>, directive: &'static str, noun: &'static str, allocated: u16) -> Self {
        Self {
            directive,
            noun,
            allocated,
            declared: code.declared(directive).unwrap_or(allocated).min(allocated),
        }
    }

    fn verdict(&self, end: u16) -> Option<(Severity, String)> {
        let declared = format!("{} {} are declared", self.declared, self.noun);
        match end {
            _ if end > self.allocated => Some((Severity::Error, declared)),
            _ if end > self.declared => Some((
                Severity::Warning,
                format!(
                    "{declared}; it works only because the hardware gives {}",
                    self.allocated
                ),
            )),
            _ => None,
        }
    }
}

/// Where VGPRs and accumulators share a file, room for one may take new values for two directives.
fn offer_room(
    code: &Code<'_>,
    finding: &mut Diagnostic,
    vgpr_end: u16,
    accumulator_end: Option<u16>,
) -> Option<()> {
    let old_offset = code.descriptor.accum_offset(code.family)?;
    let (old_total, offset) = (
        code.declared(VGPRS)?,
        old_offset.max(vgpr_end.next_multiple_of(4)),
    );
    let total = old_total.max(accumulator_end.map_or(vgpr_end, |end| offset + end));
    let mut changes = vec![
        (ACCUM_OFFSET, old_offset, offset),
        (VGPRS, old_total, total),
    ];
    changes.retain(|(_, old, new)| old != new);
    let words: Vec<String> = changes
        .iter()
        .map(|(name, _, new)| format!("{name} {new}"))
        .collect();
    finding.help(format!("{} would make room", words.join(" and ")));
    let edit = |&(name, _, new): &(&str, u16, u16)| {
        let span = code.directive(name).span;
        code.kernel
            .source
            .slice(span)
            .parse::<u16>()
            .is_ok()
            .then(|| Edit::replace(span, new.to_string()))
    };
    finding.fix_changing_meaning(
        format!("Declare {total}"),
        changes.iter().map(edit).collect::<Option<_>>()?,
    );
    Some(())
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    let (descriptor, family) = (code.descriptor, code.family);
    if family == Family::Later {
        return;
    }
    let used = |file: File| {
        let named = |&index: &usize| {
            code.program[index]
                .named_registers()
                .map(move |registers| (index, registers))
        };
        code.kinds
            .iter()
            .flat_map(named)
            .filter(move |(_, registers)| registers.file() == file)
    };
    let highest = |file: File| {
        used(file).reduce(|best, next| {
            if next.1.end() > best.1.end() {
                next
            } else {
                best
            }
        })
    };
    let [last_vgpr, last_accumulator, last_sgpr] =
        [File::Vector, File::Accumulator, File::Scalar].map(highest);
    let [vgpr_end, accumulator_end] =
        [last_vgpr, last_accumulator].map(|last| last.map(|(_, registers)| registers.end()));
    let make_room = |finding: &mut Diagnostic| {
        offer_room(code, finding, vgpr_end.unwrap_or(0), accumulator_end)
    };
    let mut report =
        |(index, registers): (usize, Registers), budget: &Budget, end: u16, remark: &str| {
            let (severity, verdict) = budget.verdict(end)?;
            let (place, message) = (
                code.directive(budget.directive),
                format!("{registers} is used{remark}, but {verdict}"),
            );
            let finding = reports
                .add_with(
                    Cause::Same(message.clone()),
                    code.finding(&RULE, index, message),
                )
                .severity(severity);
            if descriptor.accum_offset(family).is_some() && registers.file() != File::Scalar {
                make_room(finding);
            } else if code.kernel.source.slice(place.span).parse::<u16>().is_ok() {
                finding.fix_changing_meaning(
                    format!("Declare {end}"),
                    vec![Edit::replace(place.span, end.to_string())],
                );
            }
            finding.related(place, format!("{end} are needed"));
            Some(severity)
        };

    let vgprs = Budget::new(code, VGPRS, "VGPRs", descriptor.vgprs(family));
    let accum_offset = descriptor.accum_offset(family);
    if let Some(last) = last_accumulator {
        let remark = accum_offset
            .map(|offset| {
                format!(
                    " and ends at register {} after accum_offset {offset}",
                    offset + last.1.end()
                )
            })
            .unwrap_or_default();
        report(
            last,
            &vgprs,
            accum_offset.unwrap_or(0) + last.1.end(),
            &remark,
        );
    }
    let accumulators: RegisterSet = used(File::Accumulator)
        .map(|(_, registers)| registers)
        .collect();
    let under = |registers: Registers| {
        let offset = accum_offset.filter(|&offset| registers.end() > offset)?;
        let first = registers.index().max(offset);
        Some(Registers::accumulator(
            first - offset,
            registers.end() - first,
        ))
    };
    let clash = used(File::Vector)
        .find(|&(_, registers)| under(registers).is_some_and(|under| accumulators.overlaps(under)));
    let verdict = last_vgpr
        .filter(|last| clash.is_none() || last.1.end() > vgprs.allocated)
        .and_then(|last| report(last, &vgprs, last.1.end(), ""));

    let sgprs = Budget::new(
        code,
        SGPRS,
        "SGPRs",
        descriptor
            .sgprs(family)
            .map_or(106, |count| count.next_multiple_of(16)),
    );
    let inputs = descriptor.initial_sgprs(family);
    let inputs_end = inputs
        .iter()
        .map(|(registers, _)| registers.end())
        .max()
        .unwrap_or(0);
    let is_reported = last_sgpr
        .filter(|last| last.1.end() >= inputs_end)
        .and_then(|last| report(last, &sgprs, last.1.end(), ""))
        .is_some();
    // Without preloads a compiler too declares only what it reads, and the least allocation holds the rest.
    if let Some((severity, verdict)) = sgprs.verdict(inputs_end).filter(|(severity, _)| {
        !is_reported && (*severity == Severity::Error || descriptor.preload().1 > 0)
    }) {
        let message = format!(
            "the hardware fills s[0:{}], with {} preloaded arguments, but {verdict}",
            inputs_end - 1,
            descriptor.preload().1
        );
        reports
            .add(&RULE, code.directive(SGPRS), message)
            .severity(severity);
    } else if let Some(last) = last_sgpr.filter(|last| last.1.end() < inputs_end)
        && let Some((severity, verdict)) = sgprs.verdict(last.1.end())
    {
        reports
            .add(
                &RULE,
                code.locate(last.0),
                format!("{} is used, but {verdict}", last.1),
            )
            .severity(severity);
    }

    if let Some((index, registers)) = clash.or(last_vgpr.filter(|_| verdict.is_none()))
        && let Some((under, offset)) = under(registers).zip(accum_offset)
    {
        let message =
            format!("{registers} lies at or past accum_offset {offset} and overlaps {under}");
        let finding = reports.add_with(
            Cause::Same(message.clone()),
            code.finding(&RULE, index, message),
        );
        finding
            .severity(if clash.is_some() {
                Severity::Error
            } else {
                Severity::Warning
            })
            .related(code.directive(ACCUM_OFFSET), "the accumulators start here");
        make_room(finding);
    }
}

use super::place_in_launch;
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::emulator::Site;
use crate::gemm::Mismatch;
use crate::program::Code;

pub static RULE: Rule = Rule {
    name: "wrong-result",
    severity: Severity::Error,
    summary: "The kernel's result differs from the reference GEMM's.",
    explanation: "`wavebench test` ran the kernel in its emulator, at a size and with settings \
        that its file allows. The inputs are small whole numbers, so every sum is exact in any \
        order, and the results must be equal bit for bit. Only smooth activations and sums in f16 \
        get a tolerance.\n\nThe finding stands at the store that wrote the first wrong element, or \
        at the kernel's label if nothing did. The fault is usually before that store. Mend it, or \
        exclude the sizes in the config.",
};

fn element_of(mismatch: &Mismatch, is_group: bool) -> String {
    let [row, column, batch] = mismatch.position;
    let mut element = format!("D[{row}, {column}]");
    if batch > 0 {
        element += &format!(" of batch {batch}");
    }
    if is_group {
        element += &format!(" of GEMM {}", mismatch.gemm + 1);
    }
    if mismatch.is_raw_sum {
        element = format!("the sum of the workspace's slices for {element}");
    }
    element
}

/// `state` says what the first wrong element is.
fn message(mismatch: &Mismatch, state: &str, is_group: bool) -> String {
    let Mismatch {
        wrong,
        compared,
        expected,
        ..
    } = mismatch;
    let element = element_of(mismatch, is_group);
    let verb = if *wrong == 1 { "is" } else { "are" };
    format!(
        "{element} is {state}, and should be {expected}; {wrong} of {compared} elements {verb} wrong"
    )
}

/// The finding stands at the kernel's label, since the store was not looked for.
pub fn of_kernel(code: &Code<'_>, mismatch: &Mismatch, is_group: bool) -> Diagnostic {
    let label = code.definition_of(&code.entry.name);
    Diagnostic::new(&RULE, label, message(mismatch, &mismatch.got, is_group))
}

pub fn finding(
    code: &Code<'_>,
    mismatch: &Mismatch,
    store: Option<Site>,
    is_group: bool,
) -> Diagnostic {
    let Some(store) = store else {
        let label = code.definition_of(&code.entry.name);
        return Diagnostic::new(&RULE, label, message(mismatch, "never stored", is_group));
    };
    let message = format!(
        "{} (stored here by {})",
        message(mismatch, &mismatch.got, is_group),
        place_in_launch(store)
    );
    code.finding(&RULE, store.index, message)
}

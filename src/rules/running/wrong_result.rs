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

pub fn finding(
    code: &Code<'_>,
    mismatch: &Mismatch,
    store: Option<Site>,
    is_group: bool,
) -> Diagnostic {
    let Mismatch {
        wrong,
        compared,
        got,
        expected,
        ..
    } = mismatch;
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
    let verb = if *wrong == 1 { "is" } else { "are" };
    let extent = format!("{wrong} of {compared} elements {verb} wrong");
    let Some(store) = store else {
        let message = format!("{element} is never stored, and should be {expected}; {extent}");
        return Diagnostic::new(&RULE, code.definition_of(&code.entry.name), message);
    };
    let message = format!(
        "{element} is {got}, and should be {expected}; {extent} (stored here by {})",
        place_in_launch(store)
    );
    code.finding(&RULE, store.index, message)
}

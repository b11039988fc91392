//! The counters that `s_wait_alu` waits on, which gfx10 and gfx11 call `s_waitcnt_depctr`.

use super::{Family, Feature, Instruction, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AluCounter {
    /// It counts the VALU instructions that have yet to write their VGPRs.
    VectorResults,
    /// It counts the accesses that have yet to read their VGPRs.
    AccessSources,
    SgprsFromValu,
    VccFromValu,
    SgprsFromSalu,
}

/// Where the operand of a wait holds a count.
struct Field {
    name: &'static str,
    low: u8,
    limit: u8,
}

impl AluCounter {
    fn field(self) -> Field {
        let (name, low, limit) = match self {
            Self::VectorResults => ("depctr_va_vdst", 12, 15),
            Self::AccessSources => ("depctr_vm_vsrc", 2, 7),
            Self::SgprsFromValu => ("depctr_va_sdst", 9, 7),
            Self::VccFromValu => ("depctr_va_vcc", 1, 1),
            Self::SgprsFromSalu => ("depctr_sa_sdst", 0, 1),
        };
        Field { name, low, limit }
    }

    /// Returns the highest count, which waits for nothing.
    pub fn limit(self) -> u8 {
        self.field().limit
    }

    /// Returns the count to which an instruction waits for it to fall.
    pub fn awaited_by(self, wait: &Instruction) -> Option<u8> {
        if wait.operation() == Operation::WaitForAll {
            return Some(0);
        }
        if wait.operation() != Operation::WaitForAlu {
            return None;
        }
        let Field { name, low, limit } = self.field();
        for operand in &wait.operands {
            let count = match operand.integer() {
                Some(bits) => Some((bits >> low) as u8 & limit),
                None => count_in(operand.name()?, name),
            };
            if count.is_some() {
                return count.filter(|&count| count < limit);
            }
        }
        None
    }

    /// Writes the instruction that waits until it is 0.
    pub fn wait_text(self, family: Family) -> String {
        let mnemonic = if family.has(Feature::SplitCounters) {
            "s_wait_alu"
        } else {
            "s_waitcnt_depctr"
        };
        format!("{mnemonic} {}(0)", self.field().name)
    }
}

/// Reads the 2 of `name(2)`.
fn count_in(operand: &str, name: &str) -> Option<u8> {
    let in_brackets = operand.strip_prefix(name)?;
    in_brackets.trim_matches(['(', ')']).parse().ok()
}

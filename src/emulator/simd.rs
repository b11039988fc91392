//! Chooses the host's vector instructions at run time.

/// Runs `work` compiled for the best instructions that the host has. Only code that is inlined
/// into it gets them, so the closure and what it calls must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Returns free memory to the system. Until it is asked, glibc keeps what background jobs have
/// freed, in an arena for each of their threads.
pub fn give_back_memory() {
    // SAFETY: it has no preconditions, and touches only memory that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the boundary with the OS")]
    unsafe {
        libc::malloc_trim(0);
    }
}

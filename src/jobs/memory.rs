/// glibc keeps what background jobs have freed, in an arena for each of their threads, until it is asked for it.
pub fn give_back_memory() {
    // SAFETY: it has no preconditions, and touches only memory that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the boundary with the OS")]
    unsafe {
        libc::malloc_trim(0);
    }
}

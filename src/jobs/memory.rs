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

/// glibc makes up to eight arenas for each core, and each keeps the most that it has ever held. A
/// long run would fill them all in turn. This must be called before any thread starts.
pub fn use_one_arena_for_each_core() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if let Ok(cores) = std::thread::available_parallelism() {
        // SAFETY: it only sets a number, and no other thread is allocating.
        #[expect(unsafe_code, reason = "the boundary with the OS")]
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, cores.get() as libc::c_int);
        }
    }
}

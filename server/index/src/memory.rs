/// Hands freed memory back to the system. The allocator does that by itself only on threads that keep allocating.
#[allow(unsafe_code)]
pub(crate) fn release_memory() {
    use libmimalloc_sys::{mi_collect, mi_option_arena_purge_min_size, mi_option_set};
    /// By default only whole huge pages are handed back, and few are ever wholly free.
    const SMALLEST_RELEASE_KIB: std::ffi::c_long = 64;
    // SAFETY: neither call has a precondition or touches memory that is in use.
    let collect = || unsafe {
        mi_option_set(mi_option_arena_purge_min_size, SMALLEST_RELEASE_KIB);
        mi_collect(true);
    };
    cairn_language_api::install(|| rayon::broadcast(|_| collect()));
    collect();
}

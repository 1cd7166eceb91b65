//! Hints to the CPU's cache. The executor and its kernels both compile this file.

/// How many words ahead a column is fetched. The CPU's own prefetcher falls behind when a kernel
/// has many columns, or gathers.
pub const AHEAD: usize = 192;

/// Starts to bring word `at` of `words` into the cache. Any address is harmless.
#[inline(always)]
pub fn prefetch(words: *const u32, at: usize) {
    let _word = words.wrapping_add(at);
    // SAFETY: a prefetch never faults, and every x86-64 CPU has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_word.cast());
    }
    // SAFETY: a prefetch never faults.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _word, options(nostack, readonly));
    }
}

/// As [`prefetch`], for a word that will be written: other cores give up their copies meanwhile.
#[allow(dead_code, reason = "only kernels use it")]
#[inline(always)]
pub fn prefetch_to_write(words: *const u32, at: usize) {
    let _word = words.wrapping_add(at);
    // SAFETY: a prefetch never faults, and a CPU with AVX2 either has this one or ignores it.
    #[cfg(all(target_arch = "x86_64", target_feature = "avx2"))]
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) _word, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(all(target_arch = "x86_64", target_feature = "avx2")))]
    prefetch(words, at);
}

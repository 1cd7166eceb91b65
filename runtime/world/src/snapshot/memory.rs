//! Large buffers. Most of the time of a restore would otherwise go to faulting in small pages.

use myriad_kernel::{Code, Error, Result};

/// Zeros, or an error where the system has no memory for them.
pub fn zeros<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>> {
    let mut zeros = bytemuck::try_zeroed_vec(length).map_err(|()| {
        let message = format!("the system refused {} more bytes", length * size_of::<T>());
        Error::new(Code::MemoryLimit, message).help("free some memory")
    })?;
    prefer_huge_pages(&mut zeros);
    Ok(zeros)
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "there is no safe way to give advice on the memory of a `Vec`")]
fn prefer_huge_pages<T>(items: &mut [T]) {
    use rustix::mm::{Advice, madvise};
    const HUGE_PAGE: usize = 2 << 20;

    let start = items.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let bytes = size_of_val(items).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        // SAFETY: the range lies within `items`, and this advice changes no contents.
        let _ = unsafe { madvise(start.add(skipped).cast(), bytes, Advice::LinuxHugepage) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}

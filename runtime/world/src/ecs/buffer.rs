//! A list with a fixed most length, which lives in its row.

use std::fmt;
use std::ops::{Deref, DerefMut};

use myriad_kernel::{Code, Error, Result};

use super::value::{Access, Sink, Structs, Value};

/// Up to `N` items, as a field of a hot component. It is a slice of those that it has.
///
/// Kernels see a struct of `length` and `items`. A length above `N` rejects the tick.
#[derive(Clone, Copy)]
pub struct Buffer<T, const N: usize> {
    length: u32,
    items: [T; N],
}

fn zero<T: Value>() -> T {
    T::read(&mut || 0)
}

impl<T: Value, const N: usize> Buffer<T, N> {
    /// Adds an item at the end. A full buffer refuses it.
    pub fn push(&mut self, item: T) -> Result<()> {
        let full = || {
            Error::new(Code::Limit, format!("this buffer is full, at {N} items"))
                .help("remove an item first, or make it longer")
        };
        *self.items.get_mut(self.length as usize).ok_or_else(full)? = item;
        self.length += 1;
        Ok(())
    }

    /// Takes the last item.
    pub fn pop(&mut self) -> Option<T> {
        self.remove(self.len().checked_sub(1)?)
    }

    /// Takes an item, and keeps the order of the others.
    pub fn remove(&mut self, index: usize) -> Option<T> {
        let item = *self.get(index)?;
        self.copy_within(index + 1.., index);
        self.length -= 1;
        // What is left behind would otherwise show in digests.
        self.items[self.length as usize] = zero();
        Some(item)
    }

    /// Removes every item.
    pub fn clear(&mut self) {
        *self = Self::default();
    }
}

impl<T: Value, const N: usize> Default for Buffer<T, N> {
    fn default() -> Self {
        zero()
    }
}

impl<T, const N: usize> Deref for Buffer<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[..self.length as usize]
    }
}

impl<T, const N: usize> DerefMut for Buffer<T, N> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.length as usize]
    }
}

impl<T: PartialEq, const N: usize> PartialEq for Buffer<T, N> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: fmt::Debug, const N: usize> fmt::Debug for Buffer<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Value, const N: usize> Value for Buffer<T, N> {
    const WORDS: usize = 1 + N * T::WORDS;
    /// The lengths, and the columns of each item.
    type Columns<M: Access> = (M::Slice<u32>, [T::Columns<M>; N]);

    fn wgsl(structs: &mut Structs) -> String {
        let item = T::wgsl(structs);
        let plain: String =
            item.chars().filter(|letter| letter.is_alphanumeric() || *letter == '_').collect();
        structs.declare(
            &format!("Buffer_{plain}_{N}"),
            &[("length", "u32".into()), ("items", format!("array<{item}, {N}>"))],
        )
    }

    #[inline]
    fn read(next: &mut impl FnMut() -> u32) -> Self {
        Self { length: next().min(N as u32), items: Value::read(next) }
    }

    #[inline]
    fn write(&self, sink: &mut impl Sink) {
        sink.code(self.length, N as u32 + 1);
        self.items.write(sink);
    }

    #[inline]
    fn columns<M: Access>(source: &mut impl FnMut() -> M::Slice<u32>) -> Self::Columns<M> {
        (source(), <[T; N]>::columns::<M>(source))
    }
}

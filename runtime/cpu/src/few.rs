//! Lists that a step makes afresh in each tick. In a small world, allocating them would take a
//! fifth of its time.

pub type Few<T> = smallvec::SmallVec<[T; 16]>;

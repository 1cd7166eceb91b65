//! Keeps what has been worked out from a plan, for as long as that plan lives. A model may be
//! started many times, and asks about its memory whenever a world grows.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use myriad_world::plan::Plan;

pub struct Memo<T>(Mutex<Vec<(Weak<Plan>, T)>>);

impl<T: Clone> Memo<T> {
    /// `make` runs with no lock held, since it may share its work with threads that ask too.
    pub fn get<E>(&self, plan: &Arc<Plan>, make: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A weak reference keeps another plan from taking the address.
        let is_its = |own: &Weak<Plan>| own.as_ptr() == Arc::as_ptr(plan);
        if let Some((_, known)) = entries().iter().find(|(own, _)| is_its(own)) {
            return Ok(known.clone());
        }
        let (made, mut entries) = (make()?, entries());
        entries.retain(|(own, _)| own.strong_count() > 0 && !is_its(own));
        entries.push((Arc::downgrade(plan), made.clone()));
        Ok(made)
    }
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> fmt::Debug for Memo<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memo").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use myriad_world::Model;

    use super::*;

    #[test]
    fn each_live_plan_is_worked_on_once_and_a_failure_is_not_kept() {
        let model = Model::load("life").unwrap();
        let copy = || Arc::new(Plan::clone(model.plan(true)));
        let (memo, first, second) = (Memo::default(), copy(), copy());
        let get = |plan, fresh: Result<Arc<u32>, ()>| memo.get(plan, || fresh).map(|own| *own);
        let one = Arc::new(1);
        assert_eq!(get(&first, Err(())), Err(()));
        assert_eq!(get(&first, Ok(one.clone())), Ok(1));
        assert_eq!(get(&first, Ok(2.into())), Ok(1));
        drop(first);
        assert_eq!(memo.get(&second, || Ok::<_, ()>(3.into())), Ok(3.into()));
        assert_eq!(Arc::strong_count(&one), 1, "what came from a dead plan is let go");
    }
}

//! The components and the helpers that these tests share.

use std::sync::{Arc, Mutex};

use myriad::prelude::*;
use myriad::{Code, Result};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct A(pub u32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct B(pub f32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Tag;

/// A resource.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Total(pub u32);

/// An event.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Ping(pub u32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(sparse)]
pub struct Name(pub String);

/// What closures have seen, in order.
#[derive(Clone)]
pub struct Log<T = String>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn push(&self, entry: impl Into<T>) {
        self.0.lock().unwrap().push(entry.into());
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

pub fn world(plugin: impl Into<Plugin>) -> World {
    myriad_tests::cpu().world(plugin).unwrap()
}

pub fn empty() -> World {
    World::new(myriad_tests::cpu()).unwrap()
}

pub fn plugin() -> Plugin {
    Plugin::new("test")
}

pub fn on_threads(threads: usize) -> Runtime {
    Runtime::open(&Options { threads: Some(threads), ..Device::Cpu.into() }).unwrap()
}

/// Every `A`, in the order of the rows.
pub fn all_a(world: &mut World) -> Vec<u32> {
    let mut all = Vec::new();
    world.query::<&A>().each(|a| all.push(a.0)).unwrap();
    all
}

/// Checks the code of an error, and that its message has some words.
#[track_caller]
pub fn refused<T>(outcome: Result<T>, code: Code, words: &[&str]) {
    let Err(error) = outcome else { panic!("it was not refused with {code}") };
    assert!(
        error.code() == code
            && words.iter().all(|word| error.message().contains(word))
            && error.remedy().is_some(),
        "{error:?}"
    );
}

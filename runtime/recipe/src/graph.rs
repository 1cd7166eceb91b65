//! A recipe that is known to be valid.

use std::fmt;
use std::sync::OnceLock;

use crate::{Audience, Diagnostics, Limits, Member, Recipe, Registry, Value, View, check};

/// A recipe that is known to be valid. It never changes, and cloning it is cheap.
#[derive(Clone)]
pub struct Graph {
    whole: View,
    /// The public and refinement views, once they have been asked for.
    narrower: [OnceLock<View>; 2],
    limits: Limits,
}

impl Graph {
    /// Checks a recipe, and reports all that is wrong with it.
    pub fn check(
        recipe: &Recipe,
        registry: &Registry,
        limits: &Limits,
    ) -> Result<Self, Diagnostics> {
        let whole = check::recipe(recipe, registry, limits)?;
        Ok(Self { whole, narrower: Default::default(), limits: *limits })
    }

    /// Reads and checks the text of a file. Diagnostics point into it.
    pub fn from_toml(
        text: &str,
        registry: &Registry,
        limits: &Limits,
    ) -> Result<Self, Diagnostics> {
        let recipe = Recipe::from_toml(text, limits)?;
        Self::check(&recipe, registry, limits).map_err(|found| found.located_in(text))
    }

    /// The same graph with one value changed. Only that node and its dependents are visited.
    pub fn with_parameter(
        &self,
        node: &str,
        parameter: &str,
        value: impl Into<Value>,
    ) -> Result<Self, Diagnostics> {
        let member = Member::new(node, parameter);
        let (at, value) = check::edit(&self.whole, &member, &value.into(), &self.limits)?;
        let mut edited = self.clone();
        edited.whole.set(node, at, &value);
        check::constraints_after_edit(&edited.whole, &member)?;
        for view in edited.narrower.iter_mut().filter_map(OnceLock::get_mut) {
            view.set(node, at, &value);
        }
        Ok(edited)
    }

    /// All of it: the private audience's view.
    pub fn whole(&self) -> &View {
        &self.whole
    }

    /// As much of it as an audience may see.
    pub fn view(&self, audience: Audience) -> &View {
        match self.narrower.get(audience as usize) {
            Some(view) => view.get_or_init(|| self.whole.narrowed(audience)),
            None => &self.whole,
        }
    }

    /// The limits that it was checked against.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Graph").field(&self.whole.digest()).finish()
    }
}

//! What a system or a plugin may touch.

use std::collections::BTreeSet;

use myriad_kernel::{Code, Error, Result};

use super::commands::{Aim, Commands, Verb};
use super::registry::{Key, LabelId, Registry, Use};

/// What a system, a hook or an observer may touch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Permit {
    pub is_unlimited: bool,
    /// Whether it may see what is only for show.
    pub sees_presentation: bool,
    pub reads: BTreeSet<LabelId>,
    /// In place.
    pub writes: BTreeSet<LabelId>,
    /// By command, events included.
    pub edits: BTreeSet<LabelId>,
    /// Whether it may spawn and despawn.
    pub edits_entities: bool,
}

impl Permit {
    pub const EVERYTHING: Self = Self {
        is_unlimited: true,
        sees_presentation: true,
        reads: BTreeSet::new(),
        writes: BTreeSet::new(),
        edits: BTreeSet::new(),
        edits_entities: true,
    };

    pub fn check_read(&self, who: &str, registry: &Registry, label: LabelId) -> Result<()> {
        let name = registry[label].name();
        if registry[label].definition.metadata.presentation && !self.sees_presentation {
            let message =
                format!("`{who}` is canonical, and uses the presentation component `{name}`");
            return Err(Error::new(Code::SystemAccess, message)
                .help("make it a presentation system, or the component canonical"));
        }
        let is_declared =
            self.is_unlimited || self.reads.contains(&label) || self.writes.contains(&label);
        if is_declared { Ok(()) } else { Err(undeclared(who, "reads", name)) }
    }

    pub fn check_write(&self, who: &str, registry: &Registry, label: LabelId) -> Result<()> {
        if !self.is_unlimited && !self.writes.contains(&label) {
            return Err(undeclared(who, "writes", registry[label].name()));
        }
        self.check_read(who, registry, label)?;
        registry[label].check_write(true)
    }

    /// Refuses commands that are not allowed or whose values cannot be stored, and gives the
    /// values the form in which they will be.
    pub fn vet(
        &self,
        who: &str,
        registry: &Registry,
        slots: u32,
        commands: &mut Commands,
    ) -> Result<()> {
        for alike in commands.list.chunk_by(|_, next| next.is_repeat()) {
            let command = &alike[0];
            let parent =
                if let Verb::Adopt { parent } = command.verb { parent } else { command.target };
            if [command.target, parent].iter().any(|aim| matches!(aim, Aim::Pending(_))) {
                return Err(Error::new(
                    Code::Usage,
                    "a pending entity belongs to another list of commands",
                )
                .help("use it only in the list that spawns it"));
            }
            if matches!(command.verb, Verb::Spawn | Verb::Despawn)
                && !(self.is_unlimited || self.edits_entities)
            {
                return Err(undeclared(
                    who,
                    if matches!(command.verb, Verb::Spawn) { "spawns" } else { "despawns" },
                    "entities",
                ));
            }
            for (key, _) in
                alike.iter().flat_map(|own| &own.guard).flat_map(|guard| &guard.conditions)
            {
                self.readable(who, registry, key)?;
            }
            for item in &commands.items[command.items.clone()] {
                let unmet;
                let label = registry.find(&item.key)?;
                let definition = match label {
                    Some(label) => &registry[label].definition,
                    None => {
                        unmet = item.key.definition()?;
                        &unmet
                    }
                };
                definition.refuse_if_owned()?;
                if !matches!(command.verb, Verb::Spawn | Verb::Write { .. }) {
                    if !self.is_unlimited && label.is_none_or(|label| !self.edits.contains(&label))
                    {
                        return Err(undeclared(
                            who,
                            if matches!(command.verb, Verb::Emit) { "emits" } else { "edits" },
                            definition.name(),
                        ));
                    }
                    label.map_or_else(
                        || definition.check_write(false),
                        |label| registry[label].check_write(false),
                    )?;
                }
                if matches!(command.verb, Verb::Spawn)
                    && item.key.is_name()
                    && label.is_none_or(|label| !matches!(registry[label].usage, Use::Kind(_)))
                {
                    return Err(Error::new(
                        Code::Usage,
                        format!("`{}` is not a kind", definition.name()),
                    )
                    .help("add a `Kind` of that name to a plugin"));
                }
                for own in alike.iter().filter(|_| !matches!(command.verb, Verb::Remove)) {
                    definition.admit(&mut commands.words[own.words(item)], slots)?;
                }
            }
        }
        Ok(())
    }

    /// The label of a key, if the world has met it. It is an error unless it may be read.
    pub fn readable(&self, who: &str, registry: &Registry, key: &Key) -> Result<Option<LabelId>> {
        match registry.find(key)? {
            Some(label) => self.check_read(who, registry, label).map(|()| Some(label)),
            None if self.is_unlimited => Ok(None),
            None => Err(undeclared(who, "reads", key.definition()?.name())),
        }
    }
}

pub(super) fn undeclared(who: &str, verb: &str, name: &str) -> Error {
    let help = match verb {
        "spawns" | "despawns" => {
            format!("add `.{verb}()` to the system, or to its plugin's access")
        }
        _ => format!("add `.{verb}::<{name}>()` to the system, or to its plugin's access"),
    };
    Error::new(Code::SystemAccess, format!("`{who}` {verb} `{name}`, and has not declared that"))
        .help(help)
}

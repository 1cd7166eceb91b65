//! Joins to a manifest those of other plugins, and what a lineage adds.

use myriad_kernel::{Code, Result};

use super::components::Metadata;
use super::manifest::{Manifest, Name, Root, Section};
use crate::model::bookkeeping::LIFE_RECORD;
use crate::model::bookkeeping::PEDIGREE;

impl Root {
    /// Every kind has a pedigree, which no digest holds, and each life ends with an event.
    pub(super) fn imply_lineage(&mut self) {
        if !self.lineage {
            return;
        }
        let [pedigree, record] =
            [PEDIGREE, LIFE_RECORD].map(|name| Name::new(0..0, name.to_owned()));
        for kind in self.kinds.values_mut().filter(|kind| !kind.components.contains(&pedigree)) {
            kind.components.push(pedigree.clone());
        }
        if !self.kinds.is_empty() {
            self.components
                .insert(pedigree, Metadata { presentation: true, ..Metadata::default() });
        }
        if !self.events.contains(&record) {
            self.events.push(record);
        }
    }
}

impl Manifest {
    /// Adds a further manifest. A `World`'s own comes last, and has the last word on parameters.
    pub(super) fn absorb(&mut self, part: Root) -> Result<()> {
        let Root {
            name,
            description,
            profile,
            steward,
            include,
            lineage,
            view,
            loop_budget,
            stages,
            tags,
            events,
            params,
            components,
            content,
            inputs,
            resources,
            grids,
            kinds,
            spaces,
            networks,
            claims,
            pairs,
            repeats,
            clocks,
            deposits,
            systems,
            migrations,
            metrics,
            tolerances,
            access: _,
            hosting,
        } = part;
        let is_hosting = hosting.is_some();
        if !is_hosting && profile != self.profile {
            let error = myriad_kernel::Error::new(
                Code::Manifest,
                "two models of one world have different profiles",
            );
            return Err(error.help("give them one `profile`"));
        }
        if let Some((own, other)) = self.stages.as_ref().zip(stages.as_ref())
            && own != other
            && let Some(first) = other.first()
        {
            let error = self.error(first, Code::SystemOrder, "two plugins list different `stages`");
            return Err(error.help("list the same stages in both, or in only one"));
        }
        if is_hosting {
            self.root.params.extend(params);
        } else {
            self.join(params, |root| &mut root.params)?;
        }
        // Two plugins may share a component, a resource or an event.
        for (name, metadata) in components {
            if *self.root.components.entry(name.clone()).or_insert(metadata.clone()) != metadata {
                let message = format!("two plugins give `{name}` different metadata");
                return Err(self
                    .error(&name, Code::DuplicateName, message)
                    .help("say it in one place"));
            }
        }
        for (name, resource) in resources {
            let own = self.root.resources.entry(name.clone()).or_default();
            match (&own.init, resource.init) {
                (Some(_), Some(_)) => {
                    let message = format!("two plugins give `{name}` an `init`");
                    return Err(self.error(&name, Code::DuplicateName, message).help("remove one"));
                }
                (_, init) => own.init = own.init.take().or(init),
            }
        }
        let events: Vec<_> =
            events.into_iter().filter(|event| !self.events.contains(event)).collect();
        self.join(content, |root| &mut root.content)?;
        self.join(inputs, |root| &mut root.inputs)?;
        self.join(grids, |root| &mut root.grids)?;
        self.join(kinds, |root| &mut root.kinds)?;
        self.join(spaces, |root| &mut root.spaces)?;
        self.join(networks, |root| &mut root.networks)?;
        self.join(claims, |root| &mut root.claims)?;
        self.join(pairs, |root| &mut root.pairs)?;
        self.join(repeats, |root| &mut root.repeats)?;
        self.join(clocks, |root| &mut root.clocks)?;
        self.join(deposits, |root| &mut root.deposits)?;
        self.join(metrics, |root| &mut root.metrics)?;
        self.join(tolerances, |root| &mut root.tolerances)?;
        let root = &mut self.root;
        root.name = root.name.take().or(name);
        root.stages = root.stages.take().or(stages);
        root.loop_budget = root.loop_budget.max(loop_budget);
        root.hosting = hosting.or(root.hosting.take());
        if root.description.is_empty() {
            root.description = description;
        }
        root.steward = root.steward.take().or(steward);
        root.view = root.view.take().or(view);
        root.lineage |= lineage;
        root.include.extend(include);
        root.tags.extend(tags);
        root.events.extend(events);
        root.systems.extend(systems);
        root.migrations.extend(migrations);
        Ok(())
    }

    fn join<T>(
        &mut self,
        added: Section<T>,
        section: fn(&mut Root) -> &mut Section<T>,
    ) -> Result<()> {
        for (name, entry) in added {
            if section(&mut self.root).insert(name.clone(), entry).is_some() {
                let error =
                    self.error(&name, Code::DuplicateName, format!("two plugins declare `{name}`"));
                return Err(error.help("rename one of them"));
            }
        }
        Ok(())
    }
}

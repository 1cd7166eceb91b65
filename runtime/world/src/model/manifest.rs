//! Reads `model.toml` and the files that it includes, and keeps the place of everything in it.

use std::sync::LazyLock;

use myriad_kernel::{Code, Error, Location, Result, SourceFile};
use toml::Spanned;

use super::components::Metadata;
use super::inputs::written;
use super::policy::Grant;
pub(crate) use super::sections::*;
use super::toml_errors::explain;

/// The most entries in any one section.
const MOST_ENTRIES: usize = 1024;

pub(crate) struct Manifest {
    /// Each with the place of its first byte, as if they were all one text.
    files: Vec<(usize, SourceFile)>,
    grants: Vec<Grant>,
    pub(super) root: Root,
}

/// A claim or a pairing.
#[derive(Clone, Copy)]
pub(crate) struct Contest<'m> {
    pub name: &'m Name,
    /// What is claimed. `None` for a pairing.
    pub on: Option<&'m Name>,
    pub priority: Option<Priority>,
}

impl std::ops::Deref for Manifest {
    type Target = Root;

    fn deref(&self) -> &Root {
        &self.root
    }
}

impl Manifest {
    pub fn parse<'f>(files: impl IntoIterator<Item = &'f SourceFile>) -> Result<Self> {
        let (mut manifest, mut start) =
            (Self { files: Vec::new(), grants: Vec::new(), root: Root::default() }, 0);
        for file in files {
            manifest.files.push((start, file.clone()));
            // Blanks in front give each file's entries places of their own.
            let text = " ".repeat(start) + file.text();
            let mut root: Root =
                toml::from_str(&text).map_err(|error| explain(&manifest, &error))?;
            if let Some(mut grant) = root.access.take() {
                grant.plugin = root.name.clone().unwrap_or_else(|| file.name().into());
                grant.systems =
                    Some(root.systems.iter().map(|system| system.name.to_string()).collect());
                manifest.grants.push(grant);
            }
            if start == 0 {
                manifest.root = root
            } else {
                manifest.absorb(root)?
            }
            start = text.len() + 1;
        }
        manifest.check_sizes()?;
        let mut root = std::mem::take(&mut manifest.root);
        written::imply_sizes(&manifest, &mut root)?;
        root.imply_lineage();
        Ok(Self { root, ..manifest })
    }

    fn check_sizes(&self) -> Result<()> {
        let root = &self.root;
        let sizes = [
            ("resources", root.resources.len()),
            ("inputs", root.inputs.len()),
            ("grids", root.grids.len()),
            ("kinds", root.kinds.len()),
            ("spaces", root.spaces.len()),
            ("networks", root.networks.len()),
            ("claims and pairs", root.claims.len() + root.pairs.len()),
            ("clocks", root.clocks.len()),
            ("kinds of content", root.content.len()),
            ("systems", root.systems.len()),
            ("migrations", root.migrations.len()),
            ("metrics", root.metrics.len()),
        ];
        if let Some((section, size)) = sizes.into_iter().find(|(_, size)| *size > MOST_ENTRIES) {
            let message =
                format!("the model has {size} {section}, and the limit is {MOST_ENTRIES}");
            return Err(
                Error::new(Code::Limit, message).help("let data tell them apart, in a component")
            );
        }
        Ok(())
    }

    pub fn at<T>(&self, entry: &Spanned<T>) -> Location {
        self.locate(entry.span())
    }

    pub(super) fn locate(&self, span: std::ops::Range<usize>) -> Location {
        let (start, file) =
            &self.files[self.files.partition_point(|(start, _)| *start <= span.start) - 1];
        file.at(span.start - start..span.end - start)
    }

    /// What is said about a component or tag, or else the defaults.
    pub fn metadata(&self, name: &str) -> &Metadata {
        static DEFAULTS: LazyLock<Metadata> = LazyLock::new(Metadata::default);
        self.components.get(name).unwrap_or(&DEFAULTS)
    }

    /// Whether a component is the one that a lineage has added.
    pub fn is_pedigree(&self, component: &str) -> bool {
        self.lineage && component == super::bookkeeping::PEDIGREE
    }

    /// The limits that plugins are held to.
    pub fn grants(&self) -> impl Iterator<Item = &Grant> {
        self.grants.iter().chain(self.hosting.iter().flat_map(|hosting| &hosting.grants))
    }

    pub fn error<T>(&self, entry: &Spanned<T>, code: Code, message: impl Into<String>) -> Error {
        Error::new(code, message).at(self.at(entry))
    }

    /// The text of a string as it stands between its quotes.
    pub fn inside(&self, string: &Name) -> Location {
        let whole = self.at(string);
        let quotes = if whole.text().starts_with("\"\"\"") || whole.text().starts_with("'''") {
            3
        } else {
            1
        };
        whole.file.at(whole.range.start + quotes..whole.range.end - quotes)
    }

    pub fn all_tags(&self) -> impl Iterator<Item = &Name> {
        self.tags.iter().chain(self.kinds.values().flat_map(|kind| &kind.tags))
    }

    /// The claims, and then the pairings.
    pub fn contests(&self) -> impl Iterator<Item = Contest<'_>> {
        let claims = self.claims.iter().map(|(name, claim)| Contest {
            name,
            on: Some(&claim.on),
            priority: claim.priority,
        });
        claims.chain(self.pairs.iter().map(|(name, pair)| Contest {
            name,
            on: None,
            priority: pair.priority,
        }))
    }

    /// Every mention of a component by something that holds one.
    pub fn held_components(&self) -> impl Iterator<Item = &Name> {
        let on_grids = self.grids.values().flat_map(|grid| &grid.components);
        self.resources
            .keys()
            .chain(on_grids)
            .chain(self.content.keys())
            .chain(self.kinds.values().flat_map(|kind| &kind.components))
    }
}

/// The position of the entry with this name.
pub(crate) fn position<T>(section: &Section<T>, name: &str) -> Option<usize> {
    names(section).position(|known| known == name)
}

pub(crate) fn names<T>(section: &Section<T>) -> impl Iterator<Item = &str> {
    section.keys().map(|name| name.get_ref().as_str())
}

//! Puts the systems in canonical order.

use std::collections::BTreeSet;

use myriad_kernel::{Code, Error, Result};

use super::manifest::{Manifest, Name, System};

const DEFAULT_STAGES: [&str; 5] = ["first", "pre_update", "update", "post_update", "last"];
const DEFAULT_STAGE: &str = "update";

/// Stage, then `order`, then the position in the manifest.
type Key = (usize, i64, usize);

/// Systems that share a starting view and a barrier. A system without `together` is a group alone.
struct Group<'m> {
    members: Vec<&'m System>,
    key: Key,
}

/// One `before` or `after`.
struct Constraint<'m> {
    first: usize,
    second: usize,
    /// Whether `first` asked for it, and so is the one that moves.
    is_before: bool,
    cause: &'m Name,
}

/// The groups of systems, in the order in which they run.
pub(crate) fn groups(manifest: &Manifest) -> Result<Vec<Vec<&System>>> {
    let mut groups = gather(manifest)?;
    let constraints = constraints(manifest, &groups)?;
    // Any order that meets the constraints lets one backward sweep carry each `before` along its chain.
    let valid = sort(manifest, &groups, &constraints)?;
    let mut moves: Vec<&Constraint> =
        constraints.iter().filter(|constraint| constraint.is_before).collect();
    moves
        .sort_by_cached_key(|constraint| valid.iter().position(|group| *group == constraint.first));
    for constraint in moves.into_iter().rev() {
        groups[constraint.first].key =
            groups[constraint.first].key.min(groups[constraint.second].key);
    }
    let order = sort(manifest, &groups, &constraints)?;
    let ordered: Vec<_> =
        order.into_iter().map(|group| std::mem::take(&mut groups[group].members)).collect();
    check_repeats(manifest, &ordered).map(|()| ordered)
}

/// The systems of a repeat must follow one another, and take in whole groups.
fn check_repeats(manifest: &Manifest, groups: &[Vec<&System>]) -> Result<()> {
    let (mut begun, mut current) = (BTreeSet::new(), None);
    for (system, first) in
        groups.iter().flat_map(|group| group.iter().map(|system| (system, group[0])))
    {
        let repeat = system.repeat.as_ref();
        if repeat != first.repeat.as_ref()
            || (repeat != current && repeat.is_some_and(|name| !begun.insert(name)))
        {
            let error = manifest.error(
                &system.name,
                Code::SystemOrder,
                format!("a repeat is broken up at `{}`", system.name),
            );
            return Err(error.help("the systems of one `repeat` must follow one another, and a `together` group is in it or out of it as a whole"));
        }
        current = repeat;
    }
    match manifest.repeats.keys().find(|name| !begun.contains(name)) {
        Some(unused) => Err(manifest
            .error(unused, Code::SystemOrder, format!("no system is in `{unused}`"))
            .help(format!("give its systems `repeat = \"{unused}\"`"))),
        None => Ok(()),
    }
}

fn gather(manifest: &Manifest) -> Result<Vec<Group<'_>>> {
    let mut seen = BTreeSet::new();
    let mut keyed = Vec::new();
    for (position, system) in manifest.systems.iter().enumerate() {
        if !seen.insert(system.name.get_ref()) {
            let error = manifest.error(
                &system.name,
                Code::SystemOrder,
                format!("two systems are named `{}`", system.name),
            );
            return Err(error.help(
                "to run one function twice, give the second system another `name` and a `function`",
            ));
        }
        keyed.push(((stage(manifest, system)?, system.order, position), system));
    }
    keyed.sort_by_key(|(key, _)| *key);
    let mut groups: Vec<Group> = Vec::new();
    for (key, system) in keyed {
        let own = groups.iter_mut().find(|group| {
            system.together.is_some() && group.members[0].together == system.together
        });
        match own {
            Some(group) if group.key.0 != key.0 => {
                let message = format!(
                    "`{}` and `{}` run together, but in different stages",
                    group.members[0].name, system.name
                );
                return Err(manifest
                    .error(&system.name, Code::SystemOrder, message)
                    .help("give them one stage"));
            }
            Some(group) => group.members.push(system),
            None => groups.push(Group { members: vec![system], key }),
        }
    }
    Ok(groups)
}

pub(crate) fn stage_name(system: &System) -> &str {
    system.stage.as_ref().map_or(DEFAULT_STAGE, |stage| stage.get_ref())
}

fn stage(manifest: &Manifest, system: &System) -> Result<usize> {
    let declared = manifest
        .stages
        .as_ref()
        .map(|stages| stages.iter().map(|stage| stage.get_ref().as_str()).collect());
    let stages: Vec<&str> = declared.unwrap_or(DEFAULT_STAGES.into());
    let name = stage_name(system);
    stages.iter().position(|stage| *stage == name).ok_or_else(|| match &system.stage {
        Some(stage) => manifest
            .error(stage, Code::SystemOrder, format!("there is no stage `{name}`"))
            .suggest(name, stages),
        None => manifest
            .error(&system.name, Code::SystemOrder, format!("`{}` has no stage", system.name))
            .help(format!("give it one of `stages`, or add `{DEFAULT_STAGE}` to them")),
    })
}

fn constraints<'m>(manifest: &'m Manifest, groups: &[Group<'m>]) -> Result<Vec<Constraint<'m>>> {
    let group_of = |name: &Name| {
        groups
            .iter()
            .position(|group| group.members.iter().any(|member| member.name == *name))
            .ok_or_else(|| {
                let known = manifest.systems.iter().map(|system| system.name.get_ref().as_str());
                manifest
                    .error(name, Code::SystemOrder, format!("there is no system `{name}`"))
                    .suggest(name.get_ref(), known)
            })
    };
    let mut constraints = Vec::new();
    for (own, system) in groups
        .iter()
        .enumerate()
        .flat_map(|(at, group)| group.members.iter().map(move |system| (at, system)))
    {
        for cause in &system.before {
            constraints.push(Constraint {
                first: own,
                second: group_of(cause)?,
                is_before: true,
                cause,
            });
        }
        for cause in &system.after {
            constraints.push(Constraint {
                first: group_of(cause)?,
                second: own,
                is_before: false,
                cause,
            });
        }
    }
    Ok(constraints)
}

/// Takes, again and again, the group with the least key of those that wait for nothing.
fn sort(manifest: &Manifest, groups: &[Group], constraints: &[Constraint]) -> Result<Vec<usize>> {
    let mut waiting: Vec<&Constraint> = constraints.iter().collect();
    let mut left: BTreeSet<usize> = (0..groups.len()).collect();
    let mut order = Vec::new();
    while !left.is_empty() {
        let mut is_blocked = vec![false; groups.len()];
        waiting.iter().for_each(|constraint| is_blocked[constraint.second] = true);
        let next = left
            .iter()
            .copied()
            .filter(|group| !is_blocked[*group])
            .min_by_key(|group| groups[*group].key);
        let next = next.ok_or_else(|| cycle(manifest, groups, &waiting))?;
        left.remove(&next);
        waiting.retain(|constraint| constraint.first != next);
        order.push(next);
    }
    Ok(order)
}

/// Every group that is left waits for another, so walking backwards must come round.
fn cycle(manifest: &Manifest, groups: &[Group], waiting: &[&Constraint]) -> Error {
    let mut walk = vec![waiting[0]];
    let start = loop {
        let earliest = walk[walk.len() - 1].first;
        if let Some(start) = walk.iter().position(|step| step.second == earliest) {
            break start;
        }
        walk.push(
            waiting.iter().find(|constraint| constraint.second == earliest).expect("it is blocked"),
        );
    };
    let name = |group: usize| {
        groups[group]
            .members
            .iter()
            .map(|member| format!("`{}`", member.name))
            .collect::<Vec<_>>()
            .join(" with ")
    };
    let ring: Vec<String> = walk[start..]
        .iter()
        .rev()
        .map(|step| step.first)
        .chain([walk[start].second])
        .map(name)
        .collect();
    let message = format!("the systems form a cycle: {}", ring.join(" before "));
    manifest
        .error(walk[start].cause, Code::SystemOrder, message)
        .help("remove one `before` or `after`")
}

//! Finds the steps whose result is the same in every tick, such as the sort of a network whose links
//! never change. An executor may leave them out for as long as it holds their results.

use std::collections::BTreeSet;

use crate::plan::{Plan, Resize, Step};

/// The positions of such sorts in [`Plan::steps`].
pub fn steady_sorts(plan: &Plan) -> Vec<usize> {
    let running = || plan.steps().enumerate().skip(plan.setup.len());
    let is_steady = |&(at, step): &(usize, &Step)| {
        let Step::Sort(sort) = step else { return false };
        let touched = BTreeSet::from_iter(step.reads().chain(step.writes()));
        let is_a_source = |table| sort.sources.iter().any(|source| source.table == table);
        let leaves_it_alone = |(_, other): (usize, &Step)| {
            !matches!(other, Step::Host(_))
                && !matches!(other, Step::Resize(resize) if is_a_source(resize.table))
                && !other.changes().iter().any(|change| is_a_source(change.table))
                && !other.writes().any(|column| touched.contains(&column))
        };
        sort.shift.is_none() && running().filter(|(other, _)| *other != at).all(leaves_it_alone)
    };
    running().filter(is_steady).map(|(at, _)| at).collect()
}

/// The positions of the steps that need only run in the first of some ticks, if no step adds or
/// removes a row, and so no table changes its size.
pub fn steady_without_barriers(plan: &Plan) -> Vec<usize> {
    let running = || plan.steps().enumerate().skip(plan.setup.len());
    if running().any(|(_, step)| matches!(step, Step::Barrier(_) | Step::Host(_))) {
        return Vec::new();
    }
    let resizes = || {
        running().filter_map(
            |(at, step)| if let Step::Resize(own) = step { Some((at, own)) } else { None },
        )
    };
    let is_agreed = |own: &Resize| {
        resizes().all(|(_, other)| other.table != own.table || other.size == own.size)
    };
    let resizes = resizes().filter(|(_, own)| is_agreed(own)).map(|(at, _)| at);
    resizes.chain(steady_sorts(plan)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;

    #[test]
    fn a_network_is_steady_until_a_system_changes_its_links() {
        let files = Model::load("epidemic").unwrap().files().clone();
        let steady_with = |body: &str| {
            let manifest = format!("{}\n[[systems]]\nname = 'edit'", files.manifest.text());
            let code =
                format!("{}\nfn edit(tie: ptr<function, Tie>) {{ {body} }}", files.code[0].text());
            steady_sorts(Model::from_text(&manifest, &code).unwrap().plan(true)).len()
        };
        let edits = [
            "",
            "tie.b = random_Person();",
            "if rand() < 0.1 { despawn(); }",
            "spawn_Contact(*tie);",
        ];
        assert_eq!(edits.map(steady_with), [1, 0, 0, 0]);
    }
}

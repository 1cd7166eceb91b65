//! A particle recipe serves wherever a model does, and its particles move as the manual says.

use std::fs;

use tempfile::TempDir;

use crate::common::{fails, lines, succeeds};

/// The manual's example: one particle a tick, thrown up at 4 under a gravity of 8, for 64 ticks.
fn example() -> &'static str {
    let page = include_str!("../../../docs/particles.md");
    page.split("```").nth(1).unwrap().strip_prefix("toml\n").unwrap()
}

fn saved(name: &str, text: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    folder
}

#[test]
fn particles_are_born_fall_and_die_exactly() {
    let folder = saved("sparks.recipe.toml", example());
    assert!(succeeds(folder.path(), "check sparks.recipe.toml").starts_with("sparks is valid"));
    let run = "run sparks.recipe.toml --device reference --json --ticks 100";
    let metrics = &lines(folder.path(), run)[0]["metrics"];
    let height_at = |age: f64| 4.0 * age / 64.0 - 8.0 * age * (age + 1.0) / 2.0 / 4096.0;
    let mean = (0..64).map(|age| height_at(age.into())).sum::<f64>() / 64.0;
    assert_eq!((&metrics["particles"], &metrics["height"]), (&64.into(), &mean.into()));

    let thinner = &lines(folder.path(), &format!("{run} --set gun_rate=16 --set gun_jets=3"))[0];
    assert_eq!(thinner["metrics"]["gun_count"], 48);
}

#[test]
fn a_recipe_is_known_by_its_contents_however_it_was_saved() {
    let windows = format!("\u{feff}{}", example().replace('\n', "\r\n"));
    let digest = |name: &str, text: &str, model: &str| {
        let run = format!("run {model} --device reference --json --ticks 5");
        lines(saved(name, text).path(), &run)[0]["digest"].clone()
    };
    assert_eq!(digest("a.toml", &windows, "a.toml"), digest("recipe.toml", example(), "."));
}

#[test]
fn check_reports_every_mistake_with_its_line() {
    let text = example().replace("rate = 64", "rate = -1").replace("acceleration", "aceleration");
    let errors = fails(saved("a.recipe.toml", &text).path(), "check a.recipe.toml", "E_RECIPE");
    let expected = [
        "E_RECIPE_RANGE at nodes.gun.rate",
        "a.recipe.toml:11:8",
        "on line 6, E_RECIPE_UNKNOWN_KEY",
        "did you mean `acceleration`?",
    ];
    assert!(expected.iter().all(|part| errors.contains(part)), "{errors}");
}

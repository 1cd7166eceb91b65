//! The archive on its own.

use std::collections::BTreeSet;

use myriad::Model;
use myriad_tests::*;

/// pyribs' authors publish a QD score of 416,112 (sd 2,681) and a coverage of 50.72% (sd 0.40).
#[test]
fn the_sphere_gives_the_published_score_and_coverage() {
    let model = Model::load("map-elites").unwrap();
    let mut run = run_on(cpu(), &model, &[model.start(1)], 10_000);
    let (score, coverage) = (metric(&mut run, "qd_score"), metric(&mut run, "elites") / 100.0);
    assert!(
        (score - 416_112.0).abs() < 3.0 * 2681.0 && (coverage - 50.72).abs() < 3.0 * 0.40,
        "{score}, {coverage}%"
    );
}

#[test]
fn each_niche_holds_one_elite_whose_score_never_falls() {
    let model = Model::load("map-elites").unwrap();
    let (mut run, mut before) =
        (run_on(cpu(), &model, &[start_with(&model, 3, &[("niches", 30.0)])], 0), vec![0.0; 900]);
    for _ in 0..40 {
        run.step(3).unwrap();
        let niches = run.column(0, "archive", "Niche.score").unwrap();
        let [x, y, scores, evaluators] = ["cell.x", "cell.y", "score", "evaluator"]
            .map(|own| run.column(0, "Elite", &format!("Verdict.{own}")).unwrap());
        let cells = Vec::from_iter(x.iter().zip(y).map(|(x, y)| (30.0 * y + x) as usize));
        assert_eq!(BTreeSet::from_iter(&cells).len(), cells.len());
        assert_eq!(Vec::from_iter(cells.iter().map(|cell| niches[*cell])), scores);
        assert_eq!(niches.iter().filter(|own| **own > 0.0).count(), cells.len());
        assert!(
            evaluators.iter().all(|own| *own == 1.0)
                && niches.iter().zip(&before).all(|(now, before)| now >= before)
        );
        before = niches;
    }
}

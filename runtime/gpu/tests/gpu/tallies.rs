//! Scatters that a workgroup combines before they reach storage add up as if each went alone.

use myriad_world::Model;

use crate::models::{assert_matches_reference, starts};
use crate::support::{gpu, sized};

/// Signed and wide sums carry between their words. The grid has more cells than a tally has slots.
#[test]
fn crowded_deposits_claims_and_histograms_match() {
    let manifest = r#"
        params = { birds = 3000 }
        resources.Larder = {}
        grids.meadow = { size = [10, 9], edges = "wrap", components = ["Dung"] }
        claims.perch = { on = "meadow" }
        deposits.Dung = { resolution = 0.001 }
        kinds.Bird = { components = ["Fat"], count = "birds" }
        systems = [{ name = "fly" }, { name = "rest" }]
        metrics.fat = { histogram = "Fat.grams", range = [-1, 1], bins = 7 }
    "#;
    let code = "
        struct Params { birds: u32 }
        struct Larder { seeds: i32 }
        struct Dung { mass: f32 }
        struct Fat { grams: f32 }
        fn fly(fat: ptr<function, Fat>) {
            fat.grams += rand() - 0.5;
            let cell = meadow_random_cell();
            add_Dung(cell, Dung(1e7 * fat.grams));
            add_Larder(Larder(i32(rand_below(2001u)) - 1000));
            claim_perch(cell);
        }
        fn rest(fat: ptr<function, Fat>) { if won_perch() { fat.grams *= 0.5; } }
    ";
    let (gpu, model) = (gpu!(), Model::from_text(manifest, code).unwrap());
    let mut starts = starts(&model, 4, &[]);
    // Several worlds share a workgroup.
    starts[1].parameters.set("birds", 5).unwrap();
    assert_matches_reference(&sized(&gpu, Some(4), None), &model, &starts, 4);
}

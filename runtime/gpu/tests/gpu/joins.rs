//! Matching two kinds within cells gives what the reference's counts and ranks give.

use myriad_world::Model;
use myriad_world::join::with_joins;

use crate::models::{assert_matches_reference, starts};
use crate::support::{gpu, sized};

/// Guests and seats that jump about a hall and out of it. Each remembers whether it found a match.
fn hall(is_taken: &str) -> Model {
    let manifest = r#"
        params = { length = 1, guests = 0, seats = 0 }
        grids.hall = { size = ["length", 2], edges = "open", components = ["Floor"], position = "Spot.cell" }
        kinds.Guest = { components = ["Spot", "Luck"], count = "guests" }
        kinds.Seat = { components = ["Spot", "Luck"], count = "seats" }
        systems = [
            { name = "jump" },
            { name = "sit", with = ["Guest"], together = "meet" },
            { name = "bear", with = ["Seat"], together = "meet" },
        ]
    "#;
    let code = format!(
        "
        struct Params {{ length: u32, guests: u32, seats: u32 }}
        struct Floor {{ wear: u32 }}
        struct Spot {{ cell: vec2i }}
        struct Luck {{ so_far: u32 }}
        fn jump(spot: ptr<function, Spot>) {{
            spot.cell = vec2i(vec2(rand_below(params.length), rand_below(3u)));
        }}
        fn sit(spot: Spot, luck: ptr<function, Luck>) {{
            luck.so_far += luck.so_far + u32(hall_rank() < hall_count_Seat(spot.cell));
        }}
        fn bear(spot: Spot, luck: ptr<function, Luck>) {{ luck.so_far += luck.so_far + u32({is_taken}); }}
        "
    );
    Model::from_text(manifest, &code).unwrap()
}

#[test]
fn empty_sparse_and_crowded_worlds_are_matched_together() {
    let gpu = gpu!();
    let sizes =
        [[3, 0, 0], [3, 50, 0], [3, 0, 50], [1, 3000, 2900], [2, 40, 5000], [4000, 3000, 2000]];
    for is_taken in ["hall_rank() < hall_count_Guest(spot.cell)", "false"] {
        let model = hall(is_taken);
        assert_eq!(with_joins(model.plan(true)).unwrap().1.len(), 1);
        let start = |[length, guests, seats]: [u32; 3]| {
            starts(&model, 1, &[("length", length), ("guests", guests), ("seats", seats)]).remove(0)
        };
        for chunk_rows in [None, Some(1), Some(512), Some(1024)] {
            assert_matches_reference(&sized(&gpu, chunk_rows, None), &model, &sizes.map(start), 3);
        }
    }
}

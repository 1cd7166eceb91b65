//! Rules of WGSL that naga could get wrong for Myriad and for a bare driver alike, so that
//! comparing the two would not show it.

use crate::examples::assert_same_bits;

#[test]
fn a_variable_in_a_loop_starts_afresh_each_time_round() {
    assert_same_bits(
        "fn total(turns: u32) -> u32 {
            var total = 0u;
            for (var turn = 0u; turn < turns; turn++) {
                var bare: u32;
                var given = 5u;
                var large: array<u32, 60>;
                bare++;
                given++;
                large[turns] += 100u;
                total += bare + given + large[turns];
            }
            return total;
        }
        fn in_continuing(turns: u32) -> u32 {
            var total = 0u;
            var turn = 0u;
            loop {
                continuing {
                    var bare: u32;
                    var given = 5u;
                    bare++;
                    given++;
                    total += bare + given;
                    turn++;
                    break if turn == turns;
                }
            }
            return total;
        }",
        &[["total(3u)", "321u"], ["total(none + 3u)", "321u"], ["in_continuing(none + 3u)", "21u"]],
    );
}

#[test]
fn operands_run_from_left_to_right_and_only_if_needed() {
    assert_same_bits(
        "var<private> calls: u32;
        fn noted(digit: u32) -> u32 { calls = 10u * calls + digit; return digit; }
        fn taken(result: bool) -> u32 { let all = calls; calls = 0u; return 10u * all + u32(result); }
        fn compound() -> u32 {
            var cells = array(0u, 0u, 0u);
            cells[noted(1u)] += noted(2u);
            return taken(cells[1] == 2u);
        }
        fn read_first() -> u32 { calls = 4u; return taken(calls + noted(1u) == 5u); }
        fn updated() -> u32 { calls = 4u; calls += noted(1u); return taken(true); }",
        &[
            ["taken(noted(1u) < noted(2u))", "121u"],
            ["taken(noted(1u) == none && noted(2u) == 2u)", "10u"],
            ["taken(noted(1u) != none || noted(2u) == 2u)", "11u"],
            ["taken(noted(1u) == none || noted(2u) == 2u)", "121u"],
            ["taken(false && noted(2u) == 2u)", "0u"],
            ["taken(select(noted(1u), noted(2u), noted(3u) == 3u) == 2u)", "1231u"],
            ["compound()", "121u"],
            ["read_first()", "411u"],
            ["updated()", "51u"],
        ],
    );
}

#[test]
fn an_index_that_is_not_reached_is_no_fault() {
    assert_same_bits(
        "fn guarded(at: u32) -> u32 { let cells = array(1u, 2u); return u32(at < 2u && cells[at] == 2u); }",
        &[["guarded(none + 7u)", "0u"], ["guarded(7u)", "0u"], ["guarded(none + 1u)", "1u"]],
    );
}

#[test]
fn a_test_at_the_top_of_a_loop_runs_before_each_round_and_its_names_stay_fresh() {
    assert_same_bits(
        "fn named(turns: u32) -> u32 {
            var total = 0u;
            var turn = 0u;
            loop {
                let twice = 2u * turn;
                if twice < 2u * turns {} else { break; }
                { total += twice; turn++; }
            }
            return total;
        }
        fn skipping(turns: u32) -> u32 {
            var total = 7u;
            for (var turn = 0u; turn < turns; turn++) {
                if turn % 4u == 1u { continue; }
                if turn == 50u { return total + 1000u; }
                total++;
            }
            return total;
        }",
        &[
            ["named(none + 5u)", "20u"],
            ["named(none)", "0u"],
            ["skipping(none)", "7u"],
            ["skipping(none + 6u)", "11u"],
            ["skipping(60u)", "1044u"],
        ],
    );
}

#[test]
fn the_low_bits_of_a_counter_are_foreseen_only_as_far_as_every_round_keeps_them() {
    assert_same_bits(
        "fn remainders(first: u32, step: u32, rare: u32, turns: u32) -> u32 {
            var digits = 0u;
            var counter = first;
            for (var turn = 0u; turn < turns; turn++) {
                digits = 10u * digits + counter % 4u;
                counter += select(step, rare, turn == 2u);
            }
            return 10u * digits + (counter & 7u);
        }",
        &[
            ["remainders(3u, 4u, 8u, none + 5u)", "333333u"],
            ["remainders(3u, 4u, 2u, none + 5u)", "333115u"],
            ["remainders(1u, 4u, 1u, none + 5u)", "111222u"],
            ["remainders(1u, 2u, 4u, none + 5u)", "131135u"],
            ["remainders(none + 2u, 4u, 4u, none + 2u)", "222u"],
        ],
    );
}

#[test]
fn a_write_to_an_array_counts_if_anything_can_read_it_before_the_next() {
    assert_same_bits(
        "fn carried_round(turns: u32) -> u32 {
            var cells: array<u32, 60>;
            var total = 0u;
            for (var turn = 0u; turn < turns; turn++) { total += cells[turns]; cells[3] = turn + 5u; }
            cells[3] = 100u;
            if turns == 0u { cells[3] = 200u; }
            return total + cells[turns | 3u];
        }",
        &[["carried_round(none + 3u)", "111u"], ["carried_round(none)", "200u"]],
    );
}

//! Rows of many words, which are copied and looped over in ways of their own.

use myriad::{Code, Model};
use myriad_tests::*;

/// 150 beings, in which gene `g` of number `n` is `100 n + g`.
fn beings(systems: &[&str], code: &str) -> Model {
    let systems = systems.iter().map(|name| format!("{{ name = '{name}', with = ['Being'] }}"));
    model(
        &format!(
            "kinds.Being = {{ components = ['Genome', 'Note'], count = 150, init = 'found' }}
            kinds.Child = {{ components = ['Note', 'Genome'] }}
            systems = [{}]",
            Vec::from_iter(systems).join(", ")
        ),
        &format!(
            "struct Genome {{ genes: array<u32, 40> }}
            struct Note {{ number: u32, sum: u32, other: Entity }}
            fn found(genome: ptr<function, Genome>, note: ptr<function, Note>) {{
                *note = Note(index(), 0u, nth_Being(149u - index()));
                for (var at = 0u; at < 40u; at++) {{ genome.genes[at] = 100u * index() + at; }}
            }}
            {code}"
        ),
    )
}

fn column(model: &Model, kind: &str, field: &str) -> Vec<u32> {
    run(model, 1).column(0, kind, field).unwrap().into_iter().map(|own| own as u32).collect()
}

#[test]
fn a_genome_is_read_whole_from_a_picked_or_a_stored_id() {
    for other in ["nth_Being(149u - note.number)", "note.other"] {
        let code = format!(
            "fn swap(genome: ptr<function, Genome>, note: Note) {{
                if note.number % 3u != 0u {{ *genome = Genome_of({other}); }}
            }}"
        );
        let expected = (0..150).map(|own| 100 * if own % 3 == 0 { own } else { 149 - own } + 39);
        let genes = column(&beings(&["swap"], &code), "Being", "Genome.genes[39]");
        assert_eq!(genes, Vec::from_iter(expected));
    }
}

#[test]
fn a_pick_that_finds_nobody_cannot_be_read() {
    let code = "fn copy(genome: ptr<function, Genome>) { *genome = Genome_of(random_Child()); }";
    assert_eq!(fails(&beings(&["copy"], code), 1).code(), Code::StaleEntity);
}

#[test]
fn children_get_their_parents_genomes_in_order_however_few_they_are() {
    for every in [1, 7, 50] {
        let code = format!(
            "fn breed(genome: Genome, note: Note) {{
                if note.number % {every}u == 0u {{ spawn_Child(Note(note.number + 1u, 0u, id()), genome); }}
            }}"
        );
        let (model, parents) = (beings(&["breed"], &code), (0..150).step_by(every));
        let [genes, numbers] =
            ["Genome.genes[17]", "Note.number"].map(|own| column(&model, "Child", own));
        let expected = parents.map(|parent| (100 * parent + 17, parent + 1));
        assert_eq!(Vec::from_iter(genes.into_iter().zip(numbers)), Vec::from_iter(expected));
    }
}

#[test]
fn a_loop_draws_the_words_that_its_rounds_would_if_written_out() {
    for (before, each) in [(0, 4), (1, 4), (2, 2), (3, 1), (1, 3)] {
        let draws = |count| "note.sum = 31u * note.sum + rand_u32();".repeat(count);
        let sums = |body: String| {
            let code = format!(
                "fn draw(note: ptr<function, Note>) {{ {}{body}{} }}",
                draws(before),
                draws(1)
            );
            column(&beings(&["draw"], &code), "Being", "Note.sum")
        };
        let looped = format!("for (var at = 0u; at < tick() + 5u; at++) {{ {} }}", draws(each));
        assert_eq!(sums(looped), sums(draws(5 * each)), "{before}, and then {each} a round");
    }
}

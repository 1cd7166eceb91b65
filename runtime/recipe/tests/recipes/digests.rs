//! Digests follow what a recipe means and not how it is spelt, and diffs classify changes.

use myriad_recipe::*;

use crate::support::*;

fn digest(text: &str) -> Digest {
    read(text).unwrap().whole().digest()
}

#[test]
fn digests_are_those_that_the_python_vector_predicts() {
    let graph = read(SAMPLE).unwrap();
    let long = check(&chain(130)).unwrap();
    let mut lines = Vec::new();
    for audience in Audience::ALL {
        let (view, name) = (graph.view(audience), audience.name());
        lines.push(format!("{name} root {}", view.digest()));
        for node in view.nodes() {
            lines.push(format!("{name} node {} {}", node.id(), node.digest()));
            lines.push(format!("{name} subgraph {} {}", node.id(), node.subgraph_digest()));
        }
    }
    lines.push(format!("chain root {}", long.whole().digest()));
    assert_eq!(lines, Vec::from_iter(include_str!("../fixtures/mixer.digests").lines()));
}

#[test]
fn spelling_does_not_change_the_digest() {
    let spellings = [
        format!("\u{feff}{SAMPLE}"),
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.trim_end().into(),
        sample_with("level = 1\n", "level = 1.0\n"),
        sample_with("-0.0", "0"),
        sample_with("0x1f", "3_1"),
        sample_with("kind = \"mix\"", "kind = 'mix'\nlevel = 1\naudience = 'public'"),
        sample_with("main = \"voice.signal\"", "main = [\"voice.signal\"]"),
        read(SAMPLE).unwrap().whole().to_string(),
    ];
    for text in spellings {
        assert_eq!(digest(&text), digest(SAMPLE), "{text}");
    }
}

#[test]
fn any_text_survives_the_canonical_form() {
    let text = "\"\"\" \\ \r\n\t\0\u{7f}\u{85} ''' [nodes.x] 🜁";
    let graph = read(SAMPLE).unwrap().with_parameter("voice", "label", text).unwrap();
    let read_back = read(&graph.whole().to_string()).unwrap();
    assert_eq!(read_back.whole().node("voice").unwrap().parameter("label"), Some(&text.into()));
}

#[test]
fn the_public_form_holds_only_what_is_public() {
    let expected = r#"recipe = "mixer"
version = 3

[nodes.out]
kind = "mix"
audience = "public"
level = 1.0
inputs.main = ["voice.signal"]
inputs.others = ["voice.echo", "voice.signal"]

[nodes.voice]
kind = "tone"
audience = "public"
level = 1.0
muted = false
pan = [0.0, 0.001]
wave = "square"

[interface.speaker]
from = "out.signal"
type = "sound"
"#;
    assert_eq!(read(SAMPLE).unwrap().view(Audience::Public).to_string(), expected);
}

#[test]
fn a_diff_classifies_each_change() {
    let old = read(SAMPLE).unwrap();
    let diff = |from, to| old.whole().diff(read(&sample_with(from, to)).unwrap().whole());
    assert_eq!(diff("2.5e1", "25"), Diff::default());

    let ids = |ids: &[&str]| Vec::from_iter(ids.iter().map(ToString::to_string));
    let (changed, affected) = (ids(&["whisper"]), ids(&["out", "whisper"]));
    let expected = Diff { change: Change::Parameter, changed, affected, ..Diff::default() };
    assert_eq!(diff("2.5e1", "26"), expected);

    let reshapings = [
        ("\"voice.echo\", ", ""),
        ("\"voice.echo\"", "\"Bass.echo\""),
        ("\"private\"", "\"refinement\""),
        ("speaker", "horn"),
        ("least = 2", "least = 1"),
    ];
    for (from, to) in reshapings {
        assert_eq!(diff(from, to).change, Change::Topology, "{to}");
        assert_ne!(digest(&sample_with(from, to)), digest(SAMPLE), "{to}");
    }
    let renamed = old.whole().diff(read(&SAMPLE.replace("Bass", "drum")).unwrap().whole());
    let lists = [renamed.added, renamed.removed, renamed.changed];
    assert_eq!(lists, [ids(&["drum"]), ids(&["Bass"]), ids(&["out"])]);

    let wider = Registry::new("mixer", 3, kinds().into_iter().chain([Kind::new("gate")]), []);
    let new = Graph::from_toml(SAMPLE, &wider.unwrap(), &Limits::default()).unwrap();
    assert_eq!(old.whole().diff(new.whole()), Diff { change: Change::Schema, ..Diff::default() });
}

#[test]
fn the_recipe_in_the_manual_is_valid() {
    let block = include_str!("../../../../docs/recipes.md").split("```").nth(1).unwrap();
    assert_eq!(read(block.strip_prefix("toml").unwrap()).unwrap().whole().nodes().count(), 3);
}

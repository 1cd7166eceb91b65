//! Each mistake is refused once, with its code, its path and a remedy.

use myriad_recipe::*;

use crate::support::*;

fn summary(found: &Diagnostics) -> Vec<(Code, &str)> {
    found.iter().map(|each| (each.code, each.path.as_str())).collect()
}

#[test]
fn each_mistake_has_its_code_and_path() {
    let main = "inputs.main = \"voice.signal\"";
    let mistakes = [
        ("version = 3", "version = = 3", Code::Syntax, ""),
        ("version = 3", "", Code::Missing, "version"),
        ("version = 3", "version = 4", Code::Schema, "version"),
        ("version = 3", "version = -1", Code::Range, "version"),
        ("\"mixer\"", "\"blender\"", Code::Schema, "recipe"),
        ("[interface]", "[interfaces]", Code::UnknownKey, "interfaces"),
        ("[nodes.out]", "[nodes.\"o ut\"]", Code::Name, "nodes.o ut"),
        ("kind = \"mix\"", "", Code::Missing, "nodes.out.kind"),
        ("\"mix\"", "\"mux\"", Code::UnknownName, "nodes.out.kind"),
        ("\"private\"", "\"secret\"", Code::Range, "nodes.whisper.audience"),
        ("muted", "mute", Code::UnknownKey, "nodes.Bass.mute"),
        ("level = 0.1", "", Code::Missing, "nodes.Bass.level"),
        ("0.1", "\"0.1\"", Code::Type, "nodes.Bass.level"),
        ("0.1", "1979-05-27", Code::Type, "nodes.Bass.level"),
        ("0.1", "nan", Code::Range, "nodes.Bass.level"),
        ("0.1", "1e999", Code::Range, "nodes.Bass.level"),
        ("0.1", "101", Code::Range, "nodes.Bass.level"),
        ("-7", "-7.0", Code::Type, "nodes.Bass.seed"),
        ("-7", "-700", Code::Range, "nodes.Bass.seed"),
        ("-7", "99999999999999999999", Code::Range, "nodes.Bass.seed"),
        ("-0.0, ", "", Code::Type, "nodes.voice.pan"),
        ("-0.0", "[0]", Code::Type, "nodes.voice.pan"),
        ("\"square\"", "\"saw\"", Code::Range, "nodes.voice.wave"),
        (main, "", Code::Arity, "nodes.out.inputs.main"),
        (main, "inputs.main = ['voice.echo', 'Bass.echo']", Code::Arity, "nodes.out.inputs.main"),
        (main, "inputs.main = 'voice'", Code::Name, "nodes.out.inputs.main"),
        (main, "inputs.main = 'vice.echo'", Code::UnknownName, "nodes.out.inputs.main"),
        (main, "inputs.main = 'voice.eco'", Code::UnknownName, "nodes.out.inputs.main"),
        (main, "inputs.main = 'voice.beat'", Code::Type, "nodes.out.inputs.main"),
        (main, "inputs.main = 'whisper.echo'", Code::Audience, "nodes.out.inputs.main"),
        (main, "inputs.main = 'out.signal'", Code::Cycle, "nodes.out.inputs"),
        ("voice.echo", "voice.signal", Code::Duplicate, "nodes.out.inputs.others"),
        ("whisper.echo", "whisper.beat", Code::Type, "interface.aside"),
        ("0.1", "1.5", Code::Constraint, "constraints.0"),
        ("Bass.level", "Bass.wave", Code::Type, "constraints.0"),
        ("Bass.level", "Bass.lever", Code::UnknownName, "constraints.0"),
        ("least = 2", "least = 4", Code::Constraint, "constraints.1"),
        ("least = 2", "most = 2", Code::Constraint, "constraints.1"),
        ("least = 2", "fewest = 2", Code::UnknownKey, "constraints.1.fewest"),
    ];
    for (old, new, code, path) in mistakes {
        let found = read(&sample_with(old, new)).expect_err(new);
        assert_eq!(summary(&found), [(code, path)], "{new}: {found}");
    }
}

#[test]
fn all_mistakes_are_reported_in_order_and_point_into_the_file() {
    let text = sample_with("muted = true", "mutd = true\ninputs.others = \"out.signal\"");
    let text = format!("\u{feff}{}", text.replace("2.5e1", "250").replace('\n', "\r\n"));
    let found = read(&text).unwrap_err();
    let expected = "\
E_RECIPE_CYCLE at nodes.Bass.inputs: this depends on itself: Bass -> out -> Bass; remove one of these edges
E_RECIPE_RANGE at nodes.whisper.level: this is out of range, with 250.0; give a number from 0.0 to 100.0
E_RECIPE_UNKNOWN_KEY at nodes.Bass.mutd: the kind `tone` has no parameter `mutd`; did you mean `muted`?";
    assert_eq!(found.to_string(), expected);
    assert_eq!([1, 2].map(|at| &text[found[at].span.clone().unwrap()]), ["250", "true"]);
    assert!(Code::ALL.is_sorted_by_key(|code| code.as_str()));
}

#[test]
fn each_limit_admits_its_own_size_and_refuses_one_more() {
    type Field = fn(&mut Limits) -> &mut usize;
    let sizes: [(Field, usize); 10] = [
        (|limits| &mut limits.file_bytes, SAMPLE.len()),
        (|limits| &mut limits.nodes, 4),
        (|limits| &mut limits.edges, 5),
        (|limits| &mut limits.depth, 2),
        (|limits| &mut limits.fan_in, 5),
        (|limits| &mut limits.fan_out, 3),
        (|limits| &mut limits.exports, 2),
        (|limits| &mut limits.constraints, 2),
        (|limits| &mut limits.text_bytes, 27),
        (|limits| &mut limits.fragment_bytes, 72),
    ];
    for (field, size) in sizes {
        let compile = |limit| {
            let mut limits = Limits::default();
            *field(&mut limits) = limit;
            let graph = Graph::from_toml(SAMPLE, &registry(), &limits)?;
            compiler().compile(&graph, &Request::new(Audience::Private)).map(|made| made.output)
        };
        assert_eq!(compile(size), Ok(4));
        assert_eq!(compile(size - 1).unwrap_err()[0].code, Code::Limit);
    }
}

#[test]
fn an_edit_is_checked_as_a_file_is() {
    let graph = read(SAMPLE).unwrap();
    let edits: [(&str, &str, Value, Code); 5] = [
        ("base", "level", 1.into(), Code::UnknownName),
        ("Bass", "lever", 1.into(), Code::UnknownKey),
        ("Bass", "level", true.into(), Code::Type),
        ("Bass", "level", f64::NAN.into(), Code::Range),
        ("Bass", "level", 2.into(), Code::Constraint),
    ];
    for (node, key, value, code) in edits {
        let found = graph.with_parameter(node, key, value).unwrap_err();
        assert_eq!(summary(&found), [(code, format!("nodes.{node}.{key}").as_str())]);
    }
}

#[test]
fn two_nodes_cannot_share_an_id() {
    let found = check(&recipe([tone("a"), tone("b"), tone("a")], Vec::new())).unwrap_err();
    assert_eq!(summary(&found), [(Code::Duplicate, "nodes.a")]);
}

#[test]
fn a_registry_is_checked_too() {
    let kind = Kind::new("a").parameter("kind", Type::Bool).optional("on", Type::Bool, 1);
    let found = Registry::new("bad", 1, [kind, Kind::new("a")], []).unwrap_err();
    let expected =
        [(Code::Duplicate, "kinds.a"), (Code::Name, "kinds.a.kind"), (Code::Type, "kinds.a.on")];
    assert_eq!(summary(&found), expected);
}

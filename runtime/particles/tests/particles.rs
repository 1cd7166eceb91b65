//! The text that a particle recipe compiles to.

use myriad_particles::{Particles, compile, registry};
use myriad_recipe::{Audience, Code, Compiler, Graph, Limits, Request};

const BUNDLED: &str = include_str!("../../../shaders/models/particles/recipe.toml");

fn graph(text: &str) -> Graph {
    Graph::from_toml(text, &registry(), &Limits::default()).unwrap()
}

#[test]
fn a_users_text_stays_text() {
    let text = "\"\n[[systems]]\nname = \"x\" */ } fn x() { despawn(); } @ \\ ''' \0";
    let edited = graph(BUNDLED).with_parameter("scene", "description", text).unwrap();
    let (plain, model) = (compile(BUNDLED).unwrap(), compile(&edited.whole().to_string()).unwrap());
    assert_eq!(model.code, plain.code);
    let mut expected: toml::Table = plain.manifest.parse().unwrap();
    expected["description"] = text.into();
    assert_eq!(model.manifest.parse::<toml::Table>().unwrap(), expected);
}

#[test]
fn an_edit_rebuilds_what_it_feeds_and_gives_the_cold_text() {
    let (mut compiler, request) = (Compiler::new(Particles), Request::new(Audience::Private));
    let before = compiler.compile(&graph(BUNDLED), &request).unwrap();
    let text = BUNDLED.replace("-9.81", "-1.62");
    let after = compiler.compile(&graph(&text), &request).unwrap();
    assert_eq!(compiler.evidence(Audience::Private).unwrap().built, 2);
    assert_eq!(after.output, compile(&text).unwrap());
    assert_eq!(after.output.code, before.output.code);
    assert!(after.output.manifest.contains("gravity_acceleration = [0.0, -1.62, 0.0]"));
}

#[test]
fn a_private_force_is_not_in_the_public_model() {
    let graph = graph(&BUNDLED.replace("drag = 0.3", "drag = 0.3\naudience = 'private'"));
    let has_air = Audience::ALL.map(|audience| {
        let model =
            &Compiler::new(Particles).compile(&graph, &Request::new(audience)).unwrap().output;
        [&model.code, &model.manifest].map(|text| text.contains("air"))
    });
    assert_eq!(has_air, [[false; 2], [false; 2], [true; 2]]);
}

#[test]
fn mistakes_are_refused_at_their_place() {
    let second_scene =
        "[nodes.b]\nkind = 'scene'\ninputs.emitters = 'embers.particles'\n[nodes.air]";
    let mistakes = [
        ("least = 1.2", "least = 1.8", Code::Adapter, "nodes.brief.least"),
        ("drag = 0.3", "drag = 1e-35", Code::Adapter, "nodes.air.drag"),
        ("drag = 0.3", "centre = [1, 0, 0]", Code::Adapter, "nodes.air.centre"),
        ("\"gravity.force\", ", "", Code::Adapter, "nodes.gravity"),
        ("gravity.force", "fire.colour", Code::Type, "nodes.fountain.inputs.forces"),
        ("[nodes.air]", "[nodes.'air() {}']", Code::Name, "nodes.air() {}"),
        ("[nodes.air]", second_scene, Code::Constraint, "nodes"),
    ];
    for (old, new, code, path) in mistakes {
        let found = compile(&BUNDLED.replace(old, new)).unwrap_err();
        assert_eq!(
            (found.len(), found[0].code, found[0].path.as_str()),
            (1, code, path),
            "{found}"
        );
        assert!(found[0].span.is_some(), "{found}");
    }
}

//! Only what a change invalidates is rebuilt, and only a whole good plan is published.

use std::sync::Arc;

use myriad_recipe::*;

use crate::support::*;

const OWNER: Audience = Audience::Private;

fn rebuilt(compiler: &mut Compiler<Mixer>, graph: &Graph) -> Vec<String> {
    compiler.compile(graph, &Request::new(OWNER)).unwrap();
    compiler.adapter().take_calls()
}

#[test]
fn only_invalidated_fragments_are_rebuilt() {
    let (mut compiler, graph) = (compiler(), read(SAMPLE).unwrap());
    assert_eq!(rebuilt(&mut compiler, &graph), ["Bass", "out", "voice", "whisper"]);
    assert_eq!(compiler.evidence(OWNER).unwrap().ready_widths, [3, 1]);
    assert_eq!(rebuilt(&mut compiler, &read(SAMPLE).unwrap()), [""; 0]);

    let graph = graph.with_parameter("whisper", "level", 3).unwrap();
    assert_eq!(rebuilt(&mut compiler, &graph), ["out", "whisper"]);
    let expected = Evidence {
        outcome: Outcome::Published,
        source: graph.whole().digest(),
        plan: Some(compiler.last_good(OWNER).unwrap().plan.digest()),
        change: Some(Change::Parameter),
        nodes: 4,
        built: 2,
        reused: 2,
        ready_widths: vec![1, 1],
        ..Evidence::default()
    };
    assert_eq!(compiler.evidence(OWNER).unwrap().without_times(), expected);

    // Its fragment comes out as before, so the change goes no further.
    let graph = graph.with_parameter("whisper", "wave", "square").unwrap();
    assert_eq!(rebuilt(&mut compiler, &graph), ["whisper"]);

    let grown = format!("{}\n[nodes.alto]\nkind = 'tone'\nlevel = 2", graph.whole());
    assert_eq!(rebuilt(&mut compiler, &read(&grown).unwrap()), ["alto"]);
}

#[test]
fn a_cache_key_holds_all_that_a_fragment_could_depend_on() {
    let plain = recipe([tone("a")], Vec::new());
    let key = |graph: Result<Graph, _>, version, request: Request| {
        let made = Compiler::new(Mixer::of_version(version)).compile(&graph.unwrap(), &request);
        made.unwrap().plan.cache_key("a").unwrap()
    };
    let owner = || Request::new(OWNER);
    let (limits, registry) = (Limits::default(), registry());
    let later = Registry::new("mixer", 4, kinds(), []).unwrap();
    let wider = Registry::new("mixer", 3, kinds().map(|kind| kind.output("x", "y")), []).unwrap();
    let mut keys = vec![
        key(check(&plain), 0, owner()),
        key(check(&recipe([tone("a").with("level", 2)], Vec::new())), 0, owner()),
        key(check(&plain), 1, owner()),
        key(check(&plain), 0, Request { profile: "native".into(), ..owner() }),
        key(Graph::check(&plain, &registry, &Limits { nodes: 9, ..limits }), 0, owner()),
        key(Graph::check(&plain, &wider, &limits), 0, owner()),
        key(Graph::check(&Recipe { version: 4, ..plain.clone() }, &later, &limits), 0, owner()),
    ];
    keys.sort();
    keys.dedup();
    assert_eq!(keys.len(), 7);
}

#[test]
fn audiences_share_nothing_even_where_they_see_the_same() {
    let kind = Kind::new("tone").parameter("level", Type::Number(0.0..=9.0));
    let registry = Registry::new("mixer", 3, [kind], []).unwrap();
    let graph = Graph::check(&recipe([tone("a")], Vec::new()), &registry, &Limits::default());
    let (graph, mut compiler) = (graph.unwrap(), compiler());
    let [a, b, c] = Audience::ALL.map(|audience| {
        compiler.compile(&graph, &Request::new(audience)).unwrap().plan.cache_key("a")
    });
    assert!(a != b && b != c && a != c);
    assert_eq!(compiler.adapter().take_calls(), ["a"; 3]);
}

#[test]
fn a_failed_or_cancelled_compile_publishes_nothing() {
    let endings = [
        (BROKEN, Code::Adapter, Outcome::Failed, 2),
        (UNLINKABLE, Code::Adapter, Outcome::Failed, 4),
        (CANCELS, Code::Cancelled, Outcome::Cancelled, 2),
    ];
    for (level, code, outcome, calls) in endings {
        let (mut compiler, graph) = (compiler(), check(&chain(5)).unwrap());
        rebuilt(&mut compiler, &graph);
        let good = Arc::clone(compiler.last_good(OWNER).unwrap());
        let bytes = good.plan.to_bytes();

        let edited = graph.with_parameter("n1", "level", 2).unwrap();
        let edited = edited.with_parameter("n2", "level", level).unwrap();
        let cancellation = compiler.adapter().cancellation.clone();
        let attempt = compiler.compile(&edited, &Request { cancellation, ..Request::new(OWNER) });
        assert_eq!(attempt.err().unwrap()[0].code, code);
        assert_eq!(compiler.adapter().take_calls().len(), calls);
        let evidence = compiler.evidence(OWNER).unwrap();
        assert_eq!((evidence.outcome, evidence.plan), (outcome, None));

        assert!(Arc::ptr_eq(&good, compiler.last_good(OWNER).unwrap()));
        assert_eq!(good.plan.to_bytes(), bytes);
        assert_eq!(rebuilt(&mut compiler, &graph), [""; 0]);
    }
}

#[test]
fn every_failure_is_reported_but_not_those_that_follow_from_another() {
    let broken = ["a", "b", "c"].map(|id| tone(id).with("level", BROKEN));
    let graph = check(&recipe(broken, vec![edge("a", "b")])).unwrap();
    let found = compiler().compile(&graph, &Request::new(OWNER)).err().unwrap();
    let paths = Vec::from_iter(found.iter().map(|each| each.path.as_str()));
    assert_eq!(paths, ["nodes.a.level", "nodes.c.level"]);
}

#[test]
fn an_empty_recipe_compiles_unless_it_is_cancelled() {
    let (graph, request) = (check(&chain(0)).unwrap(), Request::new(OWNER));
    assert_eq!(compiler().compile(&graph, &request).unwrap().output, 0);
    request.cancellation.cancel();
    assert_eq!(compiler().compile(&graph, &request).err().unwrap()[0].code, Code::Cancelled);
}

#[test]
fn a_deep_graph_needs_no_deep_stack() {
    const LENGTH: usize = 20_000;
    let work = || {
        let (mut recipe, mut compiler) = (chain(LENGTH), compiler());
        let graph = check(&recipe).unwrap();
        assert_eq!(rebuilt(&mut compiler, &graph).len(), LENGTH);
        let edited = graph.with_parameter("n1", "level", 2).unwrap();
        assert_eq!(rebuilt(&mut compiler, &edited).len(), LENGTH - 1);

        recipe.edges.push(edge(&format!("n{}", LENGTH - 1), "n0"));
        let found = check(&recipe).unwrap_err();
        assert!(
            found.len() == 1 && found[0].message.ends_with("n7 -> 19992 more -> n0"),
            "{found}"
        );
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

//! `check_numerics` finds each way in which an amount can vanish, and nothing else.

use myriad::Loss;
use myriad_tests::*;

#[test]
fn each_kind_of_loss_is_counted_at_its_line() {
    let model = model(
        r#"grids.soil = { size = [1, 1], edges = "wrap", components = ["Store"], init = "fill" }
        deposits.Store.resolution = 0.001
        kinds.Worm = { components = ["Body"], count = 10, init = "hatch" }
        systems = [{ name = "live" }]"#,
        "struct Store { small: f32, vast: f32 }
        struct Body { clock: f32, exact: Fixed, fading: f32, fine: f32 }
        fn fill(store: ptr<function, Store>) { store.vast = 1e12; }
        fn hatch(body: ptr<function, Body>) { *body = Body(16777214.0, Fixed(16777214.0), 1e-20, 1.0); }
        fn live(body: ptr<function, Body>) {
            body.clock += 1.0;
            body.exact += Fixed(1.0);
            body.fading *= 1e-3;
            body.fine = sin(body.fine) + 0.0 - 2.0 * body.fine + body.fine;
            add_Store(vec2(0), Store(1e-4 * f32(tick() == 0u), 1.0));
        }",
    );
    for runtime in devices() {
        let findings = runtime.check_numerics(&model, model.start(1), 6).unwrap();
        let mut found: Vec<_> = findings
            .iter()
            .map(|it| {
                (
                    it.location.as_ref().map(|at| at.line()),
                    it.loss,
                    it.subject.as_str(),
                    it.losses,
                    it.chances,
                )
            })
            .collect();
        found.sort_by_key(|finding| finding.0);
        let expected = [
            (None, Loss::Absorbed, "Store.vast", 6, 6),
            (Some(6), Loss::Absorbed, "live", 40, 60),
            (Some(8), Loss::Flushed, "live", 10, 60),
            (Some(10), Loss::RoundedToZero, "Store.small", 10, 60),
        ];
        assert_eq!(found, expected);
    }
}

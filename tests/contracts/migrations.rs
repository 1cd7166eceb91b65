//! A snapshot reaches a newer version of its model only by declared steps. What it lacks is
//! reported, and never invented.

use myriad::snapshot::{Migrated, Migration};
use myriad::{Code, Error, Model, Snapshot};
use myriad_tests::{agree, cpu, devices, model, run_on, start_with};

use crate::saving::bytes_of;

const FIRST: &str = "[params]\nrate = 2\nold = 1
[kinds.Ant]\ncomponents = ['Energy', 'Age']\ncount = 5000\ninit = 'start'
[kinds.Egg]\ncomponents = ['Age']\ncount = 3
[[systems]]\nname = 'grow'\n";
const FIRST_CODE: &str = "struct Params { rate: u32, old: u32 }
struct Energy { value: f32, is_fed: bool }
struct Age { ticks: u32 }
fn start(energy: ptr<function, Energy>) { *energy = Energy(f32(index()), index() % 2u == 0u); }
fn grow(age: ptr<function, Age>) { age.ticks += params.rate; }";

fn saved() -> Snapshot<'static> {
    let model = model(FIRST, FIRST_CODE);
    run_on(cpu(), &model, &[start_with(&model, 1, &[("rate", 3.0)])], 2).snapshot().unwrap()
}

fn refusal(manifest: &str, code: &str) -> Error {
    let model = Model::from_text(manifest, code);
    model.and_then(|model| saved().migrate(&model, &[]).map(drop)).unwrap_err()
}

fn step(component: &str, from: u32, function: &str) -> String {
    format!("[[migrations]]\ncomponent = '{component}'\nfrom = {from}\nfunction = '{function}'\n")
}

#[test]
fn a_chain_of_wgsl_steps_converts_each_row_and_is_recorded() {
    let manifest = "[params]\nrate = 2\ndensity = 0.5
        [components.Energy]\nversion = 3
        [kinds.Ant]\ncomponents = ['Mass', 'Age', 'Energy']
        [kinds.Queen]\ncomponents = ['Mass']\ncount = 1
        [[systems]]\nname = 'grow'\n";
    let steps = [step("Energy", 2, "third"), step("Energy", 1, "second"), step("Mass", 0, "weigh")];
    let code = "struct Params { density: f32, rate: u32 }
        struct Energy1 { is_fed: bool, value: f32 }
        struct Energy2 { joules: f32 }
        struct Energy { joules: u32, since: u32 }
        struct Age { ticks: u32 }
        struct Mass { grams: f32 }
        fn second(old: Energy1) -> Energy2 { return Energy2(select(0.0, 10.0 * old.value, old.is_fed)); }
        fn third(old: Energy2, age: Age) -> Energy { return Energy(u32(old.joules), age.ticks); }
        fn weigh(age: Age) -> Mass { return Mass(params.density * f32(age.ticks)); }
        fn grow(age: ptr<function, Age>) { age.ticks += params.rate; }";
    let (newer, saved) = (model(&(manifest.to_owned() + &steps.concat()), code), saved());
    let (migrated, notes) = saved.migrate_with(&newer, &[], |own| own.set("density", 4)).unwrap();
    let expected = [
        "the parameter `density` is new or has a new type, and is 4.0",
        "the parameter `rate` is 3, where the manifest has 2",
        "the parameter `old` is left behind",
        "`Egg` is not in the model, and is left behind",
        "`Energy` is migrated from version 1 to 2",
        "`Energy` is migrated from version 2 to 3",
        "`Mass` is migrated from version 0 to 1",
        "`Queen` is new, and has no rows",
    ];
    assert_eq!(notes, expected);
    let read = Snapshot::from_bytes(&bytes_of(&migrated), u64::MAX).unwrap();
    for runtime in devices() {
        let mut run = runtime.resume(&read).unwrap();
        run.step(1).unwrap();
        let mut column = |field| run.column(0, "Ant", field).unwrap();
        let joules = (0..5000).map(|row| if row % 2 == 0 { 10.0 * f64::from(row) } else { 0.0 });
        assert!(column("Energy.joules").into_iter().eq(joules));
        assert_eq!(
            ["Energy.since", "Age.ticks", "Mass.grams"].map(|own| column(own)[4999]),
            [6.0, 9.0, 24.0]
        );
        let recorded = run.snapshot().unwrap().migrations;
        assert_eq!(recorded.len(), 3);
        assert_eq!(recorded[1], Migrated { component: "Energy".into(), from: 2, to: 3, tick: 2 });
    }
}

#[test]
fn a_model_with_new_rules_and_the_same_data_goes_on_as_if_it_had_always_had_them() {
    let ruled = FIRST_CODE.replace(
        "params.rate;",
        "params.rate; if tick() == 2u && rand() < 0.5 { insert_Scar(Scar(7u)); }",
    );
    let (newer, saved) = (model(FIRST, &format!("{ruled}\nstruct Scar {{ size: u32 }}")), saved());
    let (migrated, notes) = saved.migrate(&newer, &[]).unwrap();
    assert!(notes.contains(&"`Scar` of `Ant` is new, and no row has it".to_owned()), "{notes:?}");
    let mut run = cpu().resume(&migrated).unwrap();
    run.step(2).unwrap();
    let mut always = agree(devices(), &newer, &saved.starts(), 4);
    assert_eq!(run.digests().unwrap(), always.digests().unwrap());

    // Once all must have it, those that lack it need a value, and the others keep theirs.
    let scarred = run.snapshot().unwrap();
    let manifest = FIRST.replace("'Age']", "'Age', 'Scar']");
    let code = format!(
        "{FIRST_CODE}\nstruct Scar {{ size: u32 }}\nfn slight() -> Scar {{ return Scar(1u); }}"
    );
    assert_eq!(scarred.migrate(&model(&manifest, &code), &[]).unwrap_err().code(), Code::Migration);
    let (all, _) =
        scarred.migrate(&model(&(manifest + &step("Scar", 0, "slight")), &code), &[]).unwrap();
    let sizes = always.column(0, "Ant", "Scar.size").unwrap().into_iter().map(|size| size.max(1.0));
    assert!(
        cpu().resume(&all).unwrap().column(0, "Ant", "Scar.size").unwrap().into_iter().eq(sizes)
    );
}

#[test]
fn a_closure_sets_new_fields_by_name_and_may_leave_none_unset() {
    let code = FIRST_CODE.replace("ticks: u32", "days: f32, ticks: u32");
    let (newer, saved) = (model(&format!("{FIRST}[components.Age]\nversion = 4"), &code), saved());
    let by_name = Migration::of_fields(&saved, &newer, ("Age", 1), |old, new| {
        new.set("days", old.get("ticks")? / 4.0)
    });
    let mut run = cpu().resume(&saved.migrate(&newer, &[by_name.unwrap()]).unwrap().0).unwrap();
    assert_eq!(
        ["Age.days", "Age.ticks"].map(|field| run.column(0, "Egg", field).unwrap()),
        [[1.5; 3], [6.0; 3]]
    );
    let idle = Migration::of_fields(&saved, &newer, ("Age", 1), |_, _| Ok(())).unwrap();
    assert!(
        saved.migrate(&newer, &[idle]).unwrap_err().message().ends_with("gave `days` no value")
    );
    let error = run.snapshot().unwrap().migrate(&model(FIRST, FIRST_CODE), &[]).unwrap_err();
    assert!(error.message().contains("the snapshot has version 4 of `Age`"), "{error}");
}

#[test]
fn each_gap_and_each_mistake_is_refused_by_name() {
    let unversioned = refusal(FIRST, &FIRST_CODE.replace("ticks: u32", "ticks: u32, days: f32"));
    assert!(unversioned.message().contains("the fields of `Age` are not those"), "{unversioned}");
    let narrowed = refusal(&format!("{FIRST}[components.Age]\nrange.ticks = [0, 5]"), FIRST_CODE);
    assert!(narrowed.message().contains("from 0 to 5, and is 6 in row 0"), "{narrowed}");
    let raised = format!("{FIRST}[components.Energy]\nversion = 2\n");
    assert!(
        refusal(&raised, FIRST_CODE).message().contains("nothing migrates `Energy` from version 1")
    );
    let energy =
        |body: &str| format!("fn up(old: Energy) -> Energy {{ return Energy({body}, true); }}");
    for (from, function, code, says) in [
        (1, energy("1.0 / (old.value - 4500.0)"), Code::NonFinite, "in row 4500 of seed 1"),
        (1, energy("rand()"), Code::SystemAccess, "cannot call `rand`"),
        (2, energy("0.0"), Code::Manifest, "nothing migrates from 2"),
        (
            1,
            "fn up(old: Age) -> Energy { return Energy(); }".into(),
            Code::Migration,
            "does not have",
        ),
        (
            1,
            "fn up(old: Energy) -> Age { return Age(); }".into(),
            Code::Signature,
            "must return `Energy`",
        ),
        (1, "fn up(old: ptr<function, Energy>) {}".into(), Code::Signature, "by value"),
        (1, "fn upp() {}".into(), Code::UnknownName, "no function `up`"),
    ] {
        let error = refusal(
            &(raised.clone() + &step("Energy", from, "up")),
            &format!("{FIRST_CODE}\n{function}"),
        );
        assert!(error.code() == code && error.message().contains(says), "{error:?}");
    }
}

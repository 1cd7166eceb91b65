//! A layout is written once, and a component's metadata holds wherever it is written from.

use myriad::ecs::{Definition, Moment, Record};
use myriad::glam::Mat2;
use myriad::prelude::*;
use myriad::{Code, Metadata, ModelFiles, Storage, Visibility, WritePolicy};

use crate::support::{A, B, Log, Name, Tag, all_a, empty, plugin, refused, world};

#[derive(Value, Clone, Copy, Debug, PartialEq)]
enum Mood {
    Calm,
    Angry,
}

#[derive(Value, Clone, Copy, Debug, PartialEq)]
struct Limb {
    tip: IVec2,
    is_hurt: bool,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Body {
    at: Vec3,
    turn: Mat2,
    limbs: [Limb; 2],
    target: Entity,
    age: Fixed,
    mood: Mood,
    meals: Buffer<f32, 3>,
}

#[test]
fn every_sort_of_field_means_the_same_in_rust_and_in_wgsl() {
    let code = "fn live(body: ptr<function, Body>) {
        body.at = body.at.zxy;
        body.turn[1].x += 1.0;
        body.limbs[1].is_hurt = !body.limbs[0].is_hurt;
        body.limbs[0].tip.y = -body.limbs[1].tip.x;
        body.target_ = id();
        body.age += body.age;
        if body.mood == Mood_Calm { body.mood = Mood_Angry; }
        body.meals.items[body.meals.length % 3u] = 2.5;
        body.meals.length += 1u;
    }";
    let limb = |x| Limb { tip: IVec2::new(x, 0), is_hurt: false };
    let mut body = Body {
        at: Vec3::new(1.0, 2.0, 3.0),
        turn: Mat2::IDENTITY,
        limbs: [limb(4), limb(5)],
        target: Entity::NONE,
        age: Fixed::from_f64(-1.25).unwrap(),
        mood: Mood::Calm,
        meals: Buffer::default(),
    };
    [1.0, 9.0, 1.5].into_iter().for_each(|meal| body.meals.push(meal).unwrap());
    refused(body.meals.push(0.0), Code::Limit, &["full"]);
    assert_eq!(body.meals.remove(1), Some(9.0));
    for runtime in myriad_tests::devices() {
        let mut world = runtime
            .world(plugin().component::<Body>().wgsl(code).with(System::wgsl("live")))
            .unwrap();
        let entity = world.spawn(body).unwrap();
        world.step(1).unwrap();
        let mut expected = Body {
            at: Vec3::new(3.0, 1.0, 2.0),
            target: entity,
            age: Fixed::from_f64(-2.5).unwrap(),
            mood: Mood::Angry,
            ..body
        };
        (expected.turn.y_axis.x, expected.limbs[1].is_hurt, expected.limbs[0].tip.y) =
            (1.0, true, -5);
        expected.meals.push(2.5).unwrap();
        assert_eq!(world.get::<Body>(entity).unwrap(), expected);
        refused(
            world.step(1),
            Code::InvalidValue,
            &["`Body.meals.length` must be from 0 to 3", "would be 4"],
        );
        refused(
            world.set(entity, Body { target: Entity::from_bits(1 << 32 | 999), ..body }),
            Code::StaleEntity,
            &["`Body.target_`"],
        );
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(version = 3, default, visibility = "private", channel = "render", channel = "audit")]
struct Life {
    #[component(range = 0.0..=10.0)]
    left: f32,
    #[component(range = 1..)]
    level: u32,
}

impl Default for Life {
    fn default() -> Self {
        Self { left: 10.0, level: 2 }
    }
}

#[test]
fn a_model_can_use_a_rust_component_with_its_default_and_its_range() {
    let definition = Life::definition().unwrap();
    let metadata = definition.metadata();
    assert_eq!(
        (metadata.version, metadata.visibility, metadata.channels.join(" ")),
        (3, Visibility::Private, "render audit".into())
    );
    assert_eq!(definition.wgsl(), "struct Life { left: f32, level: u32 }\n");

    let model = ModelFiles::from_text(
        "kinds.Cat = { components = [\"Life\"], count = 2 }\nsystems = [{ name = \"age\" }]",
        "fn age(life: ptr<function, Life>) { life.left -= 6.0; }",
    );
    let mut world = world(Plugin::from(model).component::<Life>());
    let kitten = world.spawn_kind("Cat", ()).unwrap();
    world.step(1).unwrap();
    world.query::<&Life>().each(|life| assert_eq!(*life, Life { left: 4.0, level: 2 })).unwrap();
    refused(
        world.step(1),
        Code::InvalidValue,
        &["`age`", "`Life.left` must be from 0.0 to 10.0", "-2.0"],
    );
    refused(world.set(kitten, Life { left: 1.0, level: 0 }), Code::InvalidValue, &["`Life.level`"]);
    refused(
        world.query::<&mut Life>().each(|life| life.left = 11.0),
        Code::InvalidValue,
        &["0v1", "11"],
    );
    assert_eq!((world.tick(), world.get::<Life>(kitten).unwrap().left), (1, 4.0));
}

#[test]
fn write_policies_hold_for_the_host_for_rust_systems_and_for_kernels() {
    #[derive(Component, Clone, Copy)]
    #[component(write = "command")]
    struct Owner(u32);
    #[derive(Component, Clone, Copy)]
    #[component(write = "immutable")]
    struct Soul(u32);

    let mut world = empty();
    let entity = world.spawn((Owner(1), Soul(1))).unwrap();
    world.set(entity, Owner(2)).unwrap();
    refused(world.query::<&mut Owner>().count(), Code::SystemAccess, &["`Owner`", "command"]);
    refused(world.set(entity, Soul(2)), Code::SystemAccess, &["immutable"]);
    refused(world.remove::<Soul>(entity), Code::SystemAccess, &["immutable"]);
    refused(
        world.add(System::each::<&mut Owner>("steal", |_, _| ())),
        Code::SystemAccess,
        &["`steal`", "`Owner`"],
    );
    let kernel = |code| plugin().wgsl(code).with(System::wgsl("steal"));
    refused(
        world.add(kernel("fn steal(owner: ptr<function, Owner>) { owner.value = 0u; }")),
        Code::SystemAccess,
        &["`steal`", "`Owner`"],
    );
    refused(
        world.add(kernel("fn steal(owner: Owner) { remove_Soul(); }")),
        Code::SystemAccess,
        &["`steal`", "`Soul`"],
    );
    world.add(kernel("fn steal(soul: Soul) { insert_Owner(Owner(soul.value + 8u)); }")).unwrap();
    world.step(1).unwrap();
    assert_eq!(world.get::<Owner>(entity).unwrap().0, 9);
}

#[test]
fn a_component_defined_at_run_time_behaves_as_a_rust_one() {
    let digests = [true, false].map(|is_typed| {
        let log = Log::<f64>::new();
        let (own, definition) = (
            log.clone(),
            Definition::new("A", "struct A { value: u32 }", Metadata::default()).unwrap(),
        );
        let known =
            if is_typed { plugin().component::<A>() } else { plugin().component_key(&definition) };
        let note = Observer::new("note", "A", Moment::Set, move |trigger| {
            Ok(own.push(trigger.record(trigger.entity(), "A")?.get("value")?))
        });
        let mut world = world(
            known
                .with(note)
                .wgsl("fn double(a: ptr<function, A>) { a.value *= 2u; }")
                .with(System::wgsl("double")),
        );
        let entity = if is_typed {
            world.spawn((A(4), Tag))
        } else {
            world.spawn((Record::new(&definition).with("value", 4).unwrap(), Tag))
        }
        .unwrap();
        world.step(1).unwrap();
        assert_eq!((log.take(), world.get::<A>(entity).unwrap()), (vec![4.0, 8.0], A(8)));
        refused(
            world.record(entity, "A").unwrap().with("value", -1),
            Code::InvalidValue,
            &["`A.value`"],
        );
        refused(world.record(entity, "AA"), Code::UnknownComponent, &["`AA`"]);
        world.digest().unwrap()
    });
    assert_eq!(digests[0], digests[1]);
}

#[test]
fn a_sparse_component_of_a_model_or_of_the_program_takes_no_column() {
    let model = ModelFiles::from_text(
        "components.Note = { storage = \"sparse\", default.page = 3 }",
        "struct Note { page: u32 }",
    );
    let mut world = world(model);
    let rare = Definition::new(
        "Rare",
        "struct Rare { x: f32 }",
        Metadata { storage: Storage::Sparse, write: WritePolicy::Command, ..Metadata::default() },
    )
    .unwrap();
    let entity = world.spawn(A(0)).unwrap();
    let note = Record::new(&world.definition("Note").unwrap());
    world.insert_all(entity, (note, Record::new(&rare).with("x", 0.5).unwrap())).unwrap();
    world.step(1).unwrap();
    assert_eq!(
        format!("{:?}", world.records(entity).unwrap()),
        "[A { value: 0 }, Note { page: 3 }, Rare { x: 0.5 }]"
    );
    assert_eq!(
        world.stats().unwrap().columns.iter().map(|column| column.storage).collect::<Vec<_>>(),
        ["hot", "sparse", "sparse"]
    );
}

#[test]
fn two_things_of_one_name_are_refused() {
    mod other {
        #[derive(myriad::ecs::Component, Clone, Copy)]
        pub struct A(pub u32);
    }

    let mut world = empty();
    world.spawn(A(1)).unwrap();
    refused(world.spawn(other::A(1)), Code::DuplicateName, &["`A`", "types"]);
    refused(world.spawn((B(1.0), B(2.0))), Code::DuplicateName, &["`B` twice"]);
    refused(
        world.add(plugin().wgsl("struct A { value: f32 }")),
        Code::DuplicateName,
        &["`A`", "WGSL"],
    );
    refused(world.add(plugin().resource(A(1))), Code::DuplicateName, &["`A`", "a resource"]);
    world.add(plugin().wgsl("struct A { value: u32 }")).unwrap();
    world.step(1).unwrap();
    assert_eq!(all_a(&mut world), [1]);
}

#[test]
fn a_prefab_gives_what_a_spawn_leaves_out_and_its_name_is_a_tag() {
    #[derive(Component, Clone, Copy)]
    struct Wolf;

    let mut world = world(Kind::new("Wolf", (A(7), B(0.5), Tag)));
    let (plain, odd) =
        (world.spawn(Wolf).unwrap(), world.spawn((Wolf, A(9), Name("Grey".into()))).unwrap());
    assert_eq!(
        (
            all_a(&mut world),
            world.get::<B>(odd).unwrap(),
            world.query::<&Tag>().with::<Wolf>().count().unwrap()
        ),
        (vec![7, 9], B(0.5), 2)
    );
    refused(world.remove::<Wolf>(plain), Code::SystemAccess, &["is a kind"]);
    refused(world.spawn_kind("Wolv", ()), Code::UnknownComponent, &["`Wolv`"]);
    refused(world.spawn_kind("Tag", ()), Code::Usage, &["`Tag`"]);
}

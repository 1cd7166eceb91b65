// A cell is 10 m wide, a diameter is in cm, and a tick is a year.
struct Params { size: u32, trees: u32, growth: f32, dispersal: f32, fecundity: f32 }
struct Soil { fertility: f32 }
struct Seeds { count: u32 }
struct Stem { place: vec2f, diameter: f32 }

fn lay_soil(soil: ptr<function, Soil>) { soil.fertility = 0.6 + 0.4 * sin(f32(cell().x) / 9.0) * cos(f32(cell().y) / 13.0); }

fn plant(stem: ptr<function, Stem>) { *stem = Stem(vec2(rand(), rand()) * vec2f(land_size()), 1.0 + rand_exponential(0.1)); }

fn grow(stem: ptr<function, Stem>) {
    var shade = 0.0;
    for (var n = land_near(1); land_next(&n);) {
        if n.Stem.diameter > stem.diameter { shade += n.Stem.diameter * n.Stem.diameter; }
    }
    let vigour = Soil_at(vec2i(stem.place)).fertility * exp(-shade / 6000.0);
    stem.diameter += params.growth * vigour * (1.0 - stem.diameter / 100.0);
    if rand() < 0.01 + 0.2 * exp(-8.0 * vigour) { despawn(); }
}

fn scatter_seed(stem: Stem) {
    for (var seeds = rand_poisson(params.fecundity * max(stem.diameter - 15.0, 0.0)); seeds > 0u; seeds--) {
        add_Seeds(vec2i(floor(stem.place + rand_unit2() * rand_exponential(1.0 / params.dispersal))), Seeds(1u));
    }
}

fn germinate(seeds: ptr<function, Seeds>, soil: Soil) {
    for (var left = rand_binomial(seeds.count, 0.5 * soil.fertility); left > 0u; left--) {
        spawn_Tree(Stem(vec2f(cell()) + vec2(rand(), rand()), 1.0));
    }
    seeds.count = 0u;
}

struct Params { width: u32, height: u32, bees: u32 }
struct Hive { honey: i32 }
struct Scent { level: f32 }
struct Visits { balance: i32 }
struct Flight { place: vec2f, heading: f32 }
struct Memory { hash: u32 }
struct Ripeness { ticks: u32 }

fn hatch(flight: ptr<function, Flight>) {
    flight.place = vec2f(garden_random_cell()) + rand();
    flight.heading = 6.2831855 * rand();
}

fn fly(flight: ptr<function, Flight>) {
    let smell = Scent_at(vec2i(flight.place)).level;
    flight.heading += (rand() - 0.5) / sqrt(1.0 + smell);
    flight.place += vec2(cos(flight.heading), sin(flight.heading)) * exp(-smell / 9.0);
    let here = vec2i(floor(flight.place));
    add_Scent(here, Scent(rand()));
    add_Visits(here, Visits(i32(rand_below(9u)) - 4));
    add_Hive(Hive(i32(rand_below(2001u)) - 1000));
    claim_perch(here, flight.heading);
}

fn remember(flight: Flight, memory: ptr<function, Memory>) {
    let primes = array(2u, 3u, 5u, 7u, 11u, 13u, 17u, 19u, 23u, 29u, 31u, 37u);
    var counts: array<u32, 40>;
    for (var left = rand_below(50u); left > 0u; left--) {
        counts[rand_below(40u)] += primes[left % 12u];
    }
    var hash = memory.hash + garden_rank() + u32(won_perch());
    for (var at = 0u; at < 40u; at++) {
        hash = reverseBits(hash) / (1u + counts[at]) + countOneBits(hash) * 0x9e3779b1u;
    }
    memory.hash = hash + garden_count_Bee(vec2i(flight.place) + 1);
}

fn scatter_seeds(flight: Flight, memory: Memory) {
    for (var left = rand_below(40u); left > 33u; left--) { spawn_Seed(Ripeness(left)); }
    if rand() < 0.1 { spawn_Bee(flight, Memory(1u)); }
    if rand() < 0.1 { spawn_Bee(flight, memory); }
    if rand() < 0.19 { despawn(); }
}

fn ripen(ripeness: ptr<function, Ripeness>) {
    ripeness.ticks += 1u;
    if ripeness.ticks > 39u { despawn(); }
}

fn spread(scent: ptr<function, Scent>) {
    let around = Scent_at(cell() + vec2(1, 0)).level + Scent_at(cell() - vec2(0, 1)).level;
    scent.level = 0.5 * scent.level + 0.2 * around;
}

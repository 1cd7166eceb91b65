// Each person begins `contacts` ties, with the next people round a ring. A share are `rewired` to anybody.
struct Params { people: u32, contacts: u32, rewired: f32, first_cases: u32, transmission: f32, infectious_days: u32 }

const SUSCEPTIBLE = 0u;
const INFECTIOUS = 1u;
const RECOVERED = 2u;

struct Health { state: u32, days: u32 }
struct Tie { a: Entity, b: Entity }

fn seed_cases(health: ptr<function, Health>) {
    if shuffled(index(), params.people) < params.first_cases { health.state = INFECTIOUS; }
}

fn connect(tie: ptr<function, Tie>) {
    let person = index() / params.contacts;
    *tie = Tie(nth_Person(person), nth_Person((person + 1u + index() % params.contacts) % params.people));
    if rand() < params.rewired { tie.b = random_Person(); }
}

fn catch_it(health: ptr<function, Health>) {
    if health.state == INFECTIOUS {
        health.days += 1u;
        if health.days >= params.infectious_days { health.state = RECOVERED; }
    } else if health.state == SUSCEPTIBLE {
        var escape = 1.0;
        for (var link = web_links(); web_next(&link);) {
            if Health_of(link.other).state == INFECTIOUS { escape *= 1.0 - params.transmission; }
        }
        if rand() > escape { health.state = INFECTIOUS; }
    }
}

fn watch() {
    if metric_infectious() == 0u { stop(); }
}

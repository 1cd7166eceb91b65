struct Params { size: u32, agents: u32, wanted: u32 }
struct Home { cell: vec2i }
struct Group { number: u32 }
// `is_happy` is as the agent judged at the start of the tick.
struct Search { is_happy: bool, is_on: bool, goal: vec2i }

fn settle(home: ptr<function, Home>, group: ptr<function, Group>) {
    let place = shuffled(index(), params.size * params.size);
    home.cell = vec2i(vec2(place % params.size, place / params.size));
    group.number = index() % 2u;
}

fn judge(group: Group, search: ptr<function, Search>) {
    var alike = 0u;
    for (var n = town_near(2); town_next(&n);) {
        alike += u32(n.Group.number == group.number);
    }
    search.is_happy = alike >= params.wanted;
    search.is_on = !search.is_happy;
}

fn apply(search: ptr<function, Search>) {
    if !search.is_on || count_Agent() == params.size * params.size { return; }
    loop {
        search.goal = town_random_cell();
        if town_count_Agent(search.goal) == 0u { break; }
    }
    claim_vacancy(search.goal);
}

fn move_in(home: ptr<function, Home>, search: ptr<function, Search>) {
    if won_vacancy() {
        home.cell = search.goal;
        search.is_on = false;
    }
}

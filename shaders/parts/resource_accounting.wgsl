// Whole units of matter, which move between a cell and those in it and are never made or lost.
// A system calls `reserve`; then `apportion` and `resource_accounting` run, in that order.
// It needs `const SPECIES`, `struct Position { cell: vec2i }`, and a grid of Soil, Demand and Share.

// The first two stocks are the two foods.
struct ResourceState { stock: array<u32, SPECIES>, waste: u32, reserved: vec2u }
struct Soil { food: vec2i, litter: i32 }
struct Demand { food: vec2u }
// The part of each reservation that the cell can meet, in 65,536ths.
struct Share { food: vec2u }

const WHOLE_SHARE = 65536u;

fn monod(greatest: vec2f, half_saturation: vec2f, food: vec2i) -> vec2f {
    return greatest * vec2f(food) / (half_saturation + vec2f(food));
}

fn reserve(position: Position, stocks: ptr<function, ResourceState>, wanted: vec2u) {
    stocks.reserved += wanted;
    add_Demand(position.cell, Demand(wanted));
}

// It rounds down at each step, so the shares never come to more than there is.
fn share_of(stock: u32, demand: u32) -> u32 {
    if demand <= stock { return WHOLE_SHARE; }
    let shift = max(firstLeadingBit(demand), 14u) - 14u;
    return ((stock >> shift) << 16u) / ((demand >> shift) + u32(shift > 0u));
}

fn apportion(soil: Soil, demand: ptr<function, Demand>, share: ptr<function, Share>) {
    share.food = vec2(share_of(u32(soil.food.x), demand.food.x), share_of(u32(soil.food.y), demand.food.y));
    demand.food = vec2(0u);
}

// Takes what has been granted, and gives the waste back.
fn resource_accounting(position: Position, stocks: ptr<function, ResourceState>) {
    let share = Share_at(position.cell).food;
    let granted = (stocks.reserved >> vec2(16u)) * share + (((stocks.reserved & vec2(0xffffu)) * share) >> vec2(16u));
    add_Soil(position.cell, Soil(-vec2i(granted), i32(stocks.waste)));
    stocks.stock[0] += granted.x;
    stocks.stock[1] += granted.y;
    stocks.waste = 0u;
    stocks.reserved = vec2(0u);
}

fn matter_in(stocks: ResourceState) -> u32 {
    var matter = stocks.waste;
    for (var species = 0u; species < SPECIES; species++) { matter += stocks.stock[species]; }
    return matter;
}

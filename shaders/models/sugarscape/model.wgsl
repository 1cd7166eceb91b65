// Each vec2f is sugar, and then spice. All move at once, and a fair draw settles a contested cell.
struct Params { size: u32, traders: u32, regrowth: f32, trades: bool }

struct Crop { goods: vec2f }
struct Capacity { goods: vec2f }
struct Home { cell: vec2i }
struct Goal { cell: vec2i }
struct Needs { goods: vec2f, vision: i32 }
struct Wealth { goods: vec2f }
// Of this tick. A price is the spice that one sugar costs.
struct Sales { deals: u32, log_price: f32 }

// The hills repeat after so many cells.
const TILE = 50;

fn hill(peak: vec2i) -> f32 { return clamp(ceil(4.0 - length(vec2f(cell() % TILE - peak)) / 5.5), 0.0, 4.0); }

fn raise_hills(capacity: ptr<function, Capacity>, crop: ptr<function, Crop>) {
    capacity.goods = vec2(max(hill(vec2(12, 12)), hill(vec2(37, 37))), max(hill(vec2(12, 37)), hill(vec2(37, 12))));
    crop.goods = capacity.goods;
}

fn settle(home: ptr<function, Home>, needs: ptr<function, Needs>, wealth: ptr<function, Wealth>) {
    let place = shuffled(index(), params.size * params.size);
    home.cell = vec2i(vec2(place % params.size, place / params.size));
    *needs = Needs(vec2f(vec2(rand_below(5u), rand_below(5u)) + 1u), i32(rand_below(5u)) + 1);
    wealth.goods = 25.0 + 25.0 * vec2(rand(), rand());
}

// Cobb and Douglas's, as a logarithm, and without its constant factor.
fn welfare(goods: vec2f, needs: Needs) -> f32 { return dot(needs.goods, log(goods)); }

// The spice that it would give for one sugar.
fn valuation(goods: vec2f, needs: Needs) -> f32 { return (goods.y * needs.goods.x) / (goods.x * needs.goods.y); }

fn regrow(crop: ptr<function, Crop>, capacity: Capacity) { crop.goods = min(crop.goods + params.regrowth, capacity.goods); }

// It wants the nearest of the best free cells that it can see along the axes.
fn look(goal: ptr<function, Goal>, home: Home, needs: Needs, wealth: Wealth) {
    goal.cell = home.cell;
    var best = welfare(wealth.goods + Crop_at(home.cell).goods, needs);
    var way = array(vec2(1, 0), vec2(0, 1), vec2(-1, 0), vec2(0, -1))[rand_below(4u)];
    for (var seen = 0; seen < 4 * needs.vision; seen++) {
        let there = scape_cell(home.cell + way * (seen / 4 + 1));
        let worth = welfare(wealth.goods + Crop_at(there).goods, needs);
        if worth > best && scape_count_Trader(there) == 0u {
            best = worth;
            goal.cell = there;
        }
        way = vec2(-way.y, way.x);
    }
    claim_plot(goal.cell);
}

fn walk(home: ptr<function, Home>, goal: Goal) {
    if won_plot() { home.cell = goal.cell; }
}

fn gather(wealth: ptr<function, Wealth>, home: Home) { wealth.goods += Crop_at(home.cell).goods; }

fn reap(crop: ptr<function, Crop>) {
    if scape_count_Trader(cell()) > 0u { crop.goods = vec2(0.0); }
}

fn approach(home: Home) {
    var met = 0u;
    var chosen = Entity();
    for (var n = scape_near(1); scape_next(&n);) {
        met += 1u;
        if rand_below(met) == 0u { chosen = n.id; }
    }
    if params.trades && met > 0u { pair_deal(chosen); }
}

// Both work through the same deals, from the side of the one who buys sugar, so they agree exactly.
fn trade(wealth: ptr<function, Wealth>, sales: ptr<function, Sales>, needs: Needs) {
    *sales = Sales();
    if !paired_deal() { return; }
    let their = Needs_of(partner_deal());
    let theirs = Wealth_of(partner_deal()).goods;
    let buys = valuation(wealth.goods, needs) > valuation(theirs, their);
    let buyer_needs = Needs(select(their.goods, needs.goods, buys), 0);
    let seller_needs = Needs(select(needs.goods, their.goods, buys), 0);
    var buyer = select(theirs, wealth.goods, buys);
    var seller = select(wealth.goods, theirs, buys);
    loop {
        let price = sqrt(valuation(buyer, buyer_needs) * valuation(seller, seller_needs));
        let lot = vec2(1.0, -price) / min(price, 1.0);
        if any(min(buyer + lot, seller - lot) <= vec2(0.0)) { break; }
        let both_gain = welfare(buyer + lot, buyer_needs) > welfare(buyer, buyer_needs) && welfare(seller - lot, seller_needs) > welfare(seller, seller_needs);
        if !both_gain || valuation(buyer + lot, buyer_needs) < valuation(seller - lot, seller_needs) { break; }
        buyer += lot;
        seller -= lot;
        *sales = Sales(sales.deals + 1u, log(price));
    }
    wealth.goods = select(seller, buyer, buys);
}

fn eat(wealth: ptr<function, Wealth>, needs: Needs) {
    wealth.goods -= needs.goods;
    if any(wealth.goods <= vec2(0.0)) { despawn(); }
}

struct Weather { rain: f32 }
struct Soil { depth: u32 }
struct Luck { chance: f32, won: bool }
struct Hand { cards: array<u32, 2>, stake: vec2i }

fn sow(soil: ptr<function, Soil>) { soil.depth = rand_u32(); }

fn forecast(weather: ptr<function, Weather>) { weather.rain += rand(); }

// Nine words, so that draws straddle the blocks.
fn play(luck: ptr<function, Luck>, hand: ptr<function, Hand>) {
    hand.cards[0] ^= rand_u32();
    hand.cards[1] += rand_below(4000000007u);
    luck.chance = rand();
    luck.won = rand() < 0.5;
    hand.stake.y -= i32(rand_below(52u));
}

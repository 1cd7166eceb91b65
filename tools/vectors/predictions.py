"""The models under models/, written again in Python."""

from fractions import Fraction

from floats import (
    add,
    divide,
    from_bits,
    literal,
    multiply,
    sqrt,
    subtract,
    to_bits,
    tree_sum,
)
from streams import Stream
from world import Row, Table, World

# A Fraction stands for an f32, and a float for an f64.
Metrics = dict[str, int | Fraction | float]
ZERO = Fraction(0)


def arithmetic(seed: int, ticks: int) -> tuple[World, Metrics]:
    fields = ["sum", "difference", "product", "quotient", "root", "chain"]
    samples = Table.of("Sample", {"Results": fields}, 1500)
    world = World(seed, [samples])
    for _ in range(ticks):
        for row, stream in world.run("system:compute", samples):
            compute(row, stream)
        world.tick += 1
    return world, {
        "roots": tree_sum(samples.floats("Results.root")),
        "largest_root": max(samples.floats("Results.root")),
        "flushed_products": sum(row.words["Results.product"] == 0 for row in samples.rows),
    }


def compute(row: Row, stream: Stream) -> None:
    def drawn(exponent: int) -> Fraction:
        return from_bits(stream.rand_u32() & 0x807F_FFFF | exponent << 23)

    exponent = 30 + stream.rand_below(223)
    a = drawn(exponent)
    near = drawn(exponent + stream.rand_below(2))
    far = drawn(32 + stream.rand_below(223))
    row.words["Results.sum"] = to_bits(add(a, far))
    row.store("Results.difference", subtract(a, near))
    row.words["Results.product"] = to_bits(multiply(a, far))
    row.words["Results.quotient"] = to_bits(divide(a, far))
    row.store("Results.root", sqrt(abs(a)))

    x, y = drawn(127), drawn(126)
    terms = add(multiply(x, y), multiply(multiply(x, literal("0.3")), literal("0.7")))
    third = divide(row.floats.get("Results.chain", ZERO), Fraction(3))
    row.store("Results.chain", subtract(terms, third))


def draws(seed: int, ticks: int) -> tuple[World, Metrics]:
    resources = Table.of("world", {"Weather": ["rain"]}, 1, holds_entities=False)
    cells = Table.of("field", {"Soil": ["depth"]}, 130 * 127, holds_entities=False)
    hand = ["cards[0]", "cards[1]", "stake.x", "stake.y"]
    gamblers = Table.of("Gambler", {"Luck": ["chance", "won"], "Hand": hand}, 200)
    world = World(seed, [gamblers, cells, resources])
    for row, stream in world.run("init:field", cells):
        row.words["Soil.depth"] = stream.rand_u32()
    for _ in range(ticks):
        for row, stream in world.run("system:forecast", resources):
            row.store("Weather.rain", add(row.floats.get("Weather.rain", ZERO), stream.rand()))
        for row, stream in world.run("system:round", gamblers):
            play(row, stream)
        world.tick += 1
    chances = gamblers.floats("Luck.chance")
    return world, {
        "depth": sum(row.words["Soil.depth"] for row in cells.rows),
        "chance": float(tree_sum(chances) / len(chances)),
        "least_chance": min(chances),
    }


def play(row: Row, stream: Stream) -> None:
    words = row.words
    words["Hand.cards[0]"] = words.get("Hand.cards[0]", 0) ^ stream.rand_u32()
    words["Hand.cards[1]"] = words.get("Hand.cards[1]", 0) + stream.rand_below(4_000_000_007)
    row.store("Luck.chance", stream.rand())
    words["Luck.won"] = stream.rand() < literal("0.5")
    words["Hand.stake.y"] = words.get("Hand.stake.y", 0) - stream.rand_below(52)


def pond(seed: int, ticks: int) -> tuple[World, Metrics]:
    frogs = Table.of("Frog", {"Energy": ["value"]}, 40)
    tadpoles = Table.of("Tadpole", {"Energy": ["value"], "Age": ["ticks"]}, 25)
    world = World(seed, [frogs, tadpoles])
    for table in world.tables:
        for row, stream in world.run(f"init:{table.name}", table):
            row.store("Energy.value", add(Fraction(1), multiply(Fraction(4), stream.rand())))
    for _ in range(ticks):
        for row, stream in world.run("system:live", frogs, tadpoles):
            live(row, stream, tadpoles, is_winter=world.tick % 6 >= 4)
        world.barrier()
        for row, stream in world.run("system:grow", tadpoles):
            row.words["Age.ticks"] = row.words.get("Age.ticks", 0) + 1
            if row.words["Age.ticks"] > stream.rand_below(5):
                row.is_dead = True
                frogs.spawn().store("Energy.value", row.floats["Energy.value"])
        world.barrier()
        world.tick += 1
    return world, {
        "frogs": len(frogs.rows),
        "tadpoles": len(tadpoles.rows),
        "energy": tree_sum([tree_sum(table.floats("Energy.value")) for table in world.tables]),
    }


def live(row: Row, stream: Stream, tadpoles: Table, *, is_winter: bool) -> None:
    energy = add(row.floats["Energy.value"], subtract(stream.rand(), literal("0.4")))
    row.is_dead = stream.rand() < literal("0.45" if is_winter else "0.1")
    if not is_winter and stream.rand() < literal("0.25"):
        for _ in range(stream.rand_below(4)):
            energy = multiply(energy, literal("0.7"))
            tadpoles.spawn().store("Energy.value", energy)
    row.store("Energy.value", energy)

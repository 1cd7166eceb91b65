"""Times every feature through the command line, at a small size and a large one.

usage: wide.py MYRIAD [WORD]...     only the cases whose names have one of the words

A cost that grows faster than its job shows as a ratio well above 1.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

MYRIAD = str(Path(sys.argv[1]).resolve())
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
MOVING = """
struct Params { n: u32, side: f32 }
struct Body { place: vec2f, pace: f32 }
fn found(body: ptr<function, Body>) { *body = Body(vec2(rand(), rand()) * params.side, rand()); }
fn drift(body: ptr<function, Body>) { body.place.x += body.pace; }
fn replace(body: Body) { despawn(); spawn_Dot(body); }
"""
CROWDING = """
fn crowd(body: ptr<function, Body>) {
    for (var n = plane_near(1.0); plane_next(&n);) { body.pace += n.distance2; }
}
"""
DOTS = """
params = { n = 1, side = 1 }
kinds.Dot = { components = ["Body"], count = "n", init = "found" }
metrics.pace = { mean = "Body.pace" }
"""
PLANE = 'spaces.plane = { size = [1000, 1000], edges = "wrap", position = "Body.place", cell = 1 }'
HERD = """
inputs.herd = { file = "herd.csv", into = "Deer", columns.Body.mass = "mass" }
kinds.Deer.components = ["Body"]
"""
LAND = """
inputs.land = { file = "land.asc", into = "Body.mass" }
grids.map = { edges = "open", components = ["Body"] }
"""


def write(name: str, manifest: str, code: str, systems: list[str]) -> str:
    listed = ", ".join(f'{{ name = "{own}" }}' for own in systems)
    Path(name).mkdir(exist_ok=True)
    Path(name, "model.toml").write_text(f"{manifest}\nsystems = [{listed}]\n")
    Path(name, "model.wgsl").write_text(code)
    return f"./{name}"


def whole(line: str) -> float:
    """The seconds of a command."""
    began = time.perf_counter()
    subprocess.run([MYRIAD, *line.split()], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def warm(line: str) -> float:
    """The same, once its kernels are compiled."""
    return min(whole(f"{line} --device cpu --overwrite") for _ in range(2))


def steps(line: str) -> float:
    """The seconds of a run's ticks."""
    printed = subprocess.check_output([MYRIAD, "run", *line.split(), "--device=cpu", "--json"])
    return float(json.loads(printed.splitlines()[0])["seconds"]["steps"])


def dots(system: str) -> str:
    if system == "crowd":
        return write(system, DOTS + PLANE, MOVING + CROWDING, [system])
    return write(system, DOTS, MOVING, [system])


def per_tick(line: str, size: int, work: float = 2e8) -> float:
    ticks = max(5, min(100_000, int(work / size)))
    return steps(f"{line} --ticks {ticks}") / ticks


def kinds(count: int) -> str:
    lines = [
        f'kinds.K{at} = {{ components = ["Body", "C{at}"], count = 1000 }}' for at in range(count)
    ]
    code = "struct Body { age: f32 }\nfn live(body: ptr<function, Body>) { body.age += rand(); }\n"
    code += "".join(f"struct C{at} {{ own: u32 }}\n" for at in range(count))
    return write(f"kinds{count}", "\n".join(lines), code, ["live"])


def systems(count: int) -> str:
    step = "body.pace = 0.5 * body.pace + rand();"
    code = "".join(f"fn s{at}(body: ptr<function, Body>) {{ {step} }}\n" for at in range(count))
    return write(f"systems{count}", DOTS, MOVING + code, [f"s{at}" for at in range(count)])


def cold(model: str) -> float:
    with tempfile.TemporaryDirectory() as os.environ["MYRIAD_CACHE"]:
        seconds = whole(f"run {model} --ticks 1 --device cpu")
    del os.environ["MYRIAD_CACHE"]
    return seconds


def reading(manifest: str, name: str, text: str) -> float:
    code = "struct Body { mass: f32 }\nfn grow(body: ptr<function, Body>) { body.mass += 1.0; }"
    model = write("reading", manifest, code, ["grow"])
    Path(model, name).write_text(text)
    return warm(f"run {model} --ticks 0")


def raster(cells: int) -> str:
    head = f"ncols 1000\nnrows {cells // 1000}\nxllcorner 0\nyllcorner 0\ncellsize 1\n"
    return head + ("1.25 " * 1000 + "\n") * (cells // 1000)


def with_dots(options: str) -> Callable[[int], float]:
    return lambda n: warm(f"run {dots('drift')} --set n={n} {options}")


def resumed(n: int) -> float:
    with_dots("--ticks 0 --save a.myr")(n)
    return warm("resume a.myr --ticks 0")


def side(cells: float) -> int:
    return round(float(cells**0.5))


Case = tuple[str, str, list[int], Callable[[int], float]]
CASES: list[Case] = [
    ("start-up", "run", [1], lambda _: warm("run wolf-sheep --ticks 0")),
    ("compile wolf-sheep", "run", [1], lambda _: cold("wolf-sheep")),
    ("compile kinds", "kind", [50, 500], lambda n: cold(kinds(n))),
    ("compile systems", "system", [20, 200], lambda n: cold(systems(n))),
    ("start with kinds", "kind", [50, 500], lambda n: warm(f"run {kinds(n)} --ticks 0")),
    (
        "step entities",
        "entity",
        [100, 10**4, 10**6, 10**8],
        lambda n: per_tick(f"{dots('drift')} --set n={n}", n, 2e9),
    ),
    ("step kinds of 1,000", "kind", [50, 500], lambda n: per_tick(kinds(n), 1000 * n)),
    (
        "step systems on 100,000",
        "system",
        [20, 200],
        lambda n: per_tick(f"{systems(n)} --set n=100000", 10**5 * n),
    ),
    (
        "step worlds of 100",
        "world",
        [100, 10_000],
        lambda n: per_tick(f"{dots('drift')} --set n=100 --worlds {n}", 100 * n),
    ),
    (
        "step one crowded cell",
        "pair",
        [10**6, 10**8],
        lambda n: per_tick(f"{dots('crowd')} --set n={side(n)}", n, 1e9),
    ),
    (
        "step with all replaced",
        "entity",
        [10**5, 10**7],
        lambda n: per_tick(f"{dots('replace')} --set n={n}", n),
    ),
    (
        "metrics of each tick",
        "tick",
        [10**4, 10**6],
        lambda n: with_dots(f"--ticks {n} --out a.csv")(100),
    ),
    (
        "read a table",
        "row",
        [10**5, 10**7],
        lambda n: reading(HERD, "herd.csv", "mass\n" + "1.25\n" * n),
    ),
    ("read a raster", "cell", [10**5, 10**7], lambda n: reading(LAND, "land.asc", raster(n))),
    ("write CSV", "row", [10**5, 10**7], with_dots("--ticks 0 --table Dot=a.csv")),
    ("write Parquet", "row", [10**5, 10**7], with_dots("--ticks 0 --table Dot=a.parquet")),
    ("save", "entity", [10**5, 10**7], with_dots("--ticks 0 --save a.myr")),
    ("resume", "entity", [10**5, 10**7], resumed),
    ("project 5 ticks", "entity", [10**4, 10**6], with_dots("--ticks 5 --project a.jsonl")),
    (
        "lineage, pruned",
        "life",
        [10**5, 10**7],
        lambda n: warm(
            f"run {dots('replace')} --set n={n // 20} --ticks 20 --lineage a.nwk --prune"
        ),
    ),
    (
        "render 5 ticks",
        "entity",
        [10**4, 10**6],
        lambda n: warm(f"render {dots('drift')} --set n={n} --ticks 5 --out frames"),
    ),
    (
        "sugarscape",
        "cell",
        [10**4, 10**6],
        lambda n: per_tick(f"sugarscape --set size={side(n)} --set traders={n // 12}", n, 3e7),
    ),
    (
        "epidemic",
        "person",
        [10**4, 10**6],
        lambda n: steps(f"epidemic --set people={n} --set first_cases={n // 100} --ticks 20") / 20,
    ),
    (
        "forest",
        "cell",
        [10**4, 10**6],
        lambda n: (
            steps(f"{EXAMPLES}/forest --set size={side(n)} --set trees={n // 2} --ticks 30") / 30
        ),
    ),
    (
        "quantitative-trait",
        "individual",
        [10**4, 10**6],
        lambda n: per_tick(f"{EXAMPLES}/quantitative-trait --set size={n}", n, 2e7),
    ),
]


def shown(seconds: float) -> str:
    units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (0.0, "ns")]
    scale, unit = next(own for own in units if seconds >= own[0])
    return f"{seconds / (scale or 1e-9):.3g} {unit}"


def main() -> None:
    print("| Work | For each | Sizes | Cost | Last ÷ first |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, unit, sizes, seconds in CASES:
            if len(sys.argv) > 2 and not any(word in name for word in sys.argv[2:]):
                continue
            costs = [seconds(size) / size for size in sizes]
            cells = [
                name,
                unit,
                "; ".join(f"{own:,}" for own in sizes),
                "; ".join(map(shown, costs)),
            ]
            print("|", " | ".join([*cells, f"{costs[-1] / costs[0]:.2f}"]), "|", flush=True)


if __name__ == "__main__":
    main()

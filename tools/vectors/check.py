"""Predicts whole runs from docs/formats.md and docs/numerics.md, and compares Myriad's."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import ledger
import predictions
import recipes
from digest import digest
from floats import nearest
from predictions import Metrics
from streams import KNOWN_ANSWERS, threefry
from world import World

MODELS = Path(__file__).parent / "models"
# Both of its words count.
SEED = 0x0123_4567_89AB_CDEF


@dataclass
class Vector:
    model: str
    ticks: int
    predict: Callable[[int, int], tuple[World, Metrics]]
    # A slight change to the model's WGSL, which the comparison must notice.
    flaw: tuple[str, str]


VECTORS = [
    Vector("arithmetic", 2, predictions.arithmetic, ("x * 0.3 * 0.7", "x * 0.7 * 0.3")),
    Vector("draws", 3, predictions.draws, ("4000000007u", "4000000006u")),
    Vector("pond", 29, predictions.pond, ("*= 0.7;", "*= 0.70000005;")),
]


def differences(
    binary: Path, folder: Path, device: str, world: World, metrics: Metrics
) -> list[str]:
    """Runs a model, and describes whatever is not as predicted."""
    options = ["--ticks", str(world.tick), "--seed", str(world.seed), "--device", device]
    command = [str(binary), "run", str(folder), "--json", *options]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{run.stderr}")
    report = json.loads(run.stdout, parse_float=Decimal)
    entities = sum(len(table.rows) for table in world.tables if table.holds_entities)
    expected = {"device": device, "digest": digest(world), "entities": entities, **metrics}
    found = report | report["metrics"]
    for name, value in metrics.items():
        if isinstance(value, Fraction):
            found[name] = nearest(Fraction(found[name]))
        elif isinstance(value, float):
            found[name] = float(found[name])
    return [
        f"{name} is {found[name]}, not {value}"
        for name, value in expected.items()
        if found[name] != value
    ]


def check(binary: Path, devices: list[str], vector: Vector) -> bool:
    world, metrics = vector.predict(SEED, vector.ticks)
    passed = True
    for device in devices:
        wrong = differences(binary, MODELS / vector.model, device, world, metrics)
        print(f"{vector.model} on {device}: {'; '.join(wrong) or 'as predicted'}")
        passed &= not wrong
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(MODELS / vector.model, Path(scratch) / vector.model))
        code = folder / "model.wgsl"
        code.write_text(code.read_text().replace(*vector.flaw))
        is_noticed = bool(differences(binary, folder, devices[0], world, metrics))
    print(f"{vector.model} with `{vector.flaw[1]}`: {'noticed' if is_noticed else 'NOT NOTICED'}")
    return passed and is_noticed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the myriad program")
    parser.add_argument("--device", action="append", help="may be repeated; reference by default")
    arguments = parser.parse_args()
    if not arguments.binary.is_file():
        parser.error(f"there is no program {arguments.binary}; build it with `cargo build`")
    if any(threefry(counter, key) != output for counter, key, output in KNOWN_ANSWERS):
        sys.exit("this Threefry does not give Random123's known answers")
    devices = arguments.device or ["reference"]
    outcomes = [check(arguments.binary.resolve(), devices, vector) for vector in VECTORS]
    outcomes.append(recipes.check())
    outcomes.append(ledger.check())
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()

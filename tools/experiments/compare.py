"""Times a sweep of `wolf-sheep` beside bare stepping and beside Mesa, and checks that Mesa agrees.

usage: compare.py MYRIAD agree
       compare.py MYRIAD overhead [--runs N] [--threads N]
       compare.py MYRIAD mesa [--runs N] [--mesa-runs N]
"""

import argparse
import dataclasses
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from mesa_wolf_sheep import Parameters, run

SMALL = Parameters(size=25, sheep=60, wolves=40, regrowth=20, sheep_birth=0.2, wolf_birth=0.1)
TICKS = 100
# A child's peak memory starts from its parent's, so a small process stands between them.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


@dataclasses.dataclass
class Cost:
    wall: float
    cpu: float
    peak_megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} s of CPU, {self.peak_megabytes:.0f} MB"


def measure(myriad: str, *arguments: object) -> Cost:
    command = [sys.executable, "-c", LAUNCHER, myriad, *map(str, arguments), "--device=cpu"]
    began = time.perf_counter()
    cpu, kibibytes = map(float, subprocess.check_output(command).split())
    return Cost(time.perf_counter() - began, cpu, kibibytes * 1024 / 1e6)


def sweep(myriad: str, runs: int, *options: object) -> tuple[Cost, pd.DataFrame]:
    with tempfile.TemporaryDirectory() as out:
        cost = measure(myriad, "sweep", "wolf-sheep", "--replicates", runs, "--out", out, *options)
        return cost, pd.read_csv(Path(out) / "runs.csv")


def check_agreement(ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
    for metric in theirs:
        own, peer = ours[f"final_{metric}"], theirs[metric]
        errors = (own.mean() - peer.mean()) / (own.std() * (1 / len(own) + 1 / len(peer)) ** 0.5)
        print(f"{metric}: Myriad {own.mean():.1f}, Mesa {peer.mean():.1f}, {errors:+.1f} errors")
        if abs(errors) > 4:
            sys.exit("Mesa computes another model")


def agree(myriad: str) -> None:
    settings = [f"--set={name}={value}" for name, value in dataclasses.asdict(SMALL).items()]
    _, ours = sweep(myriad, 4000, "--ticks=20", *settings)
    check_agreement(ours, pd.DataFrame(run(SMALL, seed, 20) for seed in range(1000)))


def overhead(myriad: str, runs: int, threads: int) -> None:
    options = f"--ticks={TICKS}", f"--threads={threads}"
    print(f"sweep of {runs // 10}: {sweep(myriad, runs // 10, *options)[0]}")
    swept, _ = sweep(myriad, runs, *options)
    bare = measure(myriad, "run", "wolf-sheep", "--worlds", runs, *options)
    print(f"sweep of {runs}: {swept}\nrun --worlds {runs}: {bare}")
    wall, cpu = swept.wall / bare.wall, swept.cpu / bare.cpu
    print(f"the sweep takes {wall:.2f}x the time, and {cpu:.2f}x the CPU")


def beside_mesa(myriad: str, runs: int, mesa_runs: int) -> None:
    cost, ours = sweep(myriad, runs, f"--ticks={TICKS}", "--threads=1")
    began = time.process_time()
    theirs = pd.DataFrame(run(Parameters(), seed, TICKS) for seed in range(mesa_runs))
    own, peer = cost.cpu / runs, (time.process_time() - began) / mesa_runs
    print(
        f"CPU time of a run: Myriad {own * 1e3:.2f} ms, Mesa {peer * 1e3:.0f} ms, {peer / own:.0f}x"
    )
    check_agreement(ours, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("myriad")
    parser.add_argument("task", choices=["agree", "overhead", "mesa"])
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--mesa-runs", type=int, default=10)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    given = parser.parse_args()
    # The first run of a model compiles it.
    measure(given.myriad, "run", "wolf-sheep", "--ticks=1")
    if given.task == "agree":
        agree(given.myriad)
    elif given.task == "overhead":
        overhead(given.myriad, given.runs, given.threads)
    else:
        beside_mesa(given.myriad, given.runs, given.mesa_runs)


if __name__ == "__main__":
    main()

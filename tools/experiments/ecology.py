"""Checks that phylogenetic tools read Myriad's lineages, and times `map-elites` beside pyribs.

usage: ecology.py MYRIAD lineage
       ecology.py MYRIAD pyribs [--iterations N]     needs `pip install ribs`
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import dendropy
import numpy as np
import pandas as pd
from numpy.typing import NDArray

GENESIS = "genesis --set size=8 --set founders=64 --set epoch=20 --set candidates=3 --device cpu"
DIMENSIONS, BOUND, OPTIMUM, CANDIDATES = 100, 5.12, 2.048, 540


def run(myriad: str, line: str, *more: object) -> Any:  # noqa: ANN401
    words = [myriad, *line.split(), *map(str, more), "--json"]
    return json.loads(subprocess.check_output(words))


def check_lineage(myriad: str, folder: Path, options: str) -> int:
    """The tree that DendroPy reads must be the table that pandas reads, also across a resume."""
    for name in ["whole.csv", "whole.nwk"]:
        end = run(myriad, f"run {GENESIS} --ticks 300 {options} --lineage", folder / name)
        parted, saved = folder / name.replace("whole", "parted"), folder / f"{name}.myr"
        run(myriad, f"run {GENESIS} --ticks 130 {options} --save", saved, "--lineage", parted)
        run(myriad, f"resume --until 300 --overwrite {options}", saved, "--lineage", parted)
        assert parted.read_bytes() == (folder / name).read_bytes(), name
    table = pd.read_csv(folder / "whole.csv", index_col="id")
    ends = table[table["kind"] == "Organism"]["destruction_time"]
    assert np.isinf(ends).sum() == end["metrics"]["organisms"]
    assert options or len(ends) == end["metrics"]["births"]
    tree = dendropy.Tree.get(
        path=folder / "whole.nwk", schema="newick", suppress_leaf_node_taxa=True
    )
    tree.calc_node_root_distances()
    found = {
        int(node.label[1:]): (node.parent_node.label, node.root_distance)
        for node in tree.preorder_node_iter()
        if node.parent_node is not None
    }
    expected = {
        own.Index: (f"n{own.ancestor_list[1:-1]}".replace("nnone", "root"), own.origin_time)
        for own in table.itertuples()
    }
    assert found == expected
    return len(table)


def sphere(solutions: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    worst = DIMENSIONS * (BOUND + OPTIMUM) ** 2
    scores = 100 * (1 - np.square(solutions - OPTIMUM).sum(axis=1) / worst)
    clipped = np.divide(BOUND, solutions, out=solutions.copy(), where=np.abs(solutions) > BOUND)
    return scores, clipped.reshape(len(solutions), 2, -1).sum(axis=2)


def time_pyribs(iterations: int, emitters: int, dtype: type) -> tuple[float, float, float]:
    from ribs.archives import GridArchive
    from ribs.emitters import GaussianEmitter
    from ribs.schedulers import Scheduler

    archive = GridArchive(
        solution_dim=DIMENSIONS, dims=[100, 100], ranges=[(-256, 256)] * 2, seed=1, dtype=dtype
    )
    start, size = np.zeros(DIMENSIONS), CANDIDATES // emitters
    scheduler = Scheduler(
        archive,
        [
            GaussianEmitter(archive, sigma=0.5, x0=start, batch_size=size, seed=2 + at)
            for at in range(emitters)
        ],
    )
    began = time.perf_counter()
    for _ in range(iterations):
        scheduler.tell(*sphere(scheduler.ask()))
    return time.perf_counter() - began, archive.stats.qd_score, 100 * archive.stats.coverage


def compare(myriad: str, iterations: int) -> None:
    """Each run of pyribs lies between two pairs of Myriad's, of which the median counts."""
    command = f"run map-elites --device cpu --ticks {iterations}"
    metrics = run(myriad, command)["metrics"]
    print(f"Myriad: QD score {metrics['qd_score']:.0f}, {metrics['elites']} elites")
    for emitters, dtype in [(15, np.float64), (1, np.float32)]:
        times = [run(myriad, command)["seconds"]["steps"] for _ in range(2)]
        seconds, score, coverage = time_pyribs(iterations, emitters, dtype)
        times += [run(myriad, command)["seconds"]["steps"] for _ in range(2)]
        took = float(np.median(times))
        print(
            f"pyribs with {emitters} emitters of {dtype.__name__}: {seconds:.2f} s, "
            f"QD score {score:.0f}, coverage {coverage:.2f}%; "
            f"Myriad: {took:.2f} s, or {seconds / took:.1f}x"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("myriad")
    parser.add_argument("task", choices=["lineage", "pyribs"])
    parser.add_argument("--iterations", type=int, default=10_000)
    arguments = parser.parse_args()
    if arguments.task == "pyribs":
        compare(arguments.myriad, arguments.iterations)
        return
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        everybody = check_lineage(arguments.myriad, Path(first), "")
        ancestors = check_lineage(arguments.myriad, Path(second), "--prune")
    assert 0 < ancestors < everybody
    print(f"DendroPy and pandas agree on {everybody} lives, and on {ancestors} after pruning")


if __name__ == "__main__":
    main()

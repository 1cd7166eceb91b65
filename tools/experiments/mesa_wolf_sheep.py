"""The bundled `wolf-sheep`, in Mesa.

The grass is a property layer, so it regrows in one NumPy step and is no agent. Each cell's eight
moves are worked out once. Nothing is collected until the end.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from mesa import Model
from mesa.discrete_space import Cell, CellAgent, OrthogonalMooreGrid

DIRECTIONS = [step for step in product((-1, 0, 1), repeat=2) if step != (0, 0)]


@dataclass(frozen=True)
class Parameters:
    size: int = 100
    sheep: int = 1000
    wolves: int = 500
    regrowth: int = 10
    sheep_birth: float = 0.4
    wolf_birth: float = 0.2


class Animal(CellAgent):
    gain: int

    def __init__(self, model: "WolfSheep", cell: Cell, energy: float, birth: float) -> None:
        super().__init__(model)
        self.cell = cell
        self.energy = energy
        self.birth = birth

    def eat(self, cell: Cell) -> bool:
        raise NotImplementedError

    def step(self) -> None:
        model = self.model
        self.cell = cell = model.moves[self.cell][model.random.getrandbits(3)]
        self.energy += self.gain - 1 if self.eat(cell) else -1
        if self.energy < 0:
            self.remove()
        elif model.random.random() < self.birth:
            self.energy /= 2
            type(self)(model, cell, self.energy, self.birth)


class Sheep(Animal):
    gain = 5

    def eat(self, cell: Cell) -> bool:
        countdown = self.model.countdown
        if countdown[cell.coordinate]:
            return False
        countdown[cell.coordinate] = self.model.regrowth
        return True


class Wolf(Animal):
    gain = 13

    def eat(self, cell: Cell) -> bool:
        prey = [agent for agent in cell.agents if type(agent) is Sheep]
        if prey:
            self.model.random.choice(prey).remove()
        return bool(prey)


class WolfSheep(Model):
    def __init__(self, parameters: Parameters, seed: int) -> None:
        super().__init__(seed=seed)
        size, self.regrowth = parameters.size, parameters.regrowth
        self.grid = OrthogonalMooreGrid((size, size), torus=False, random=self.random)
        self.countdown = self.grid.create_property_layer("countdown", 0, dtype=int).data
        growing = self.rng.integers(1, self.regrowth + 1, (size, size))
        self.countdown[:] = np.where(self.rng.random((size, size)) < 0.5, 0, growing)

        clamped = [0, *range(size), size - 1]
        cells = {cell.coordinate: cell for cell in self.grid.all_cells}
        self.moves = {
            cell: [cells[clamped[x + dx + 1], clamped[y + dy + 1]] for dx, dy in DIRECTIONS]
            for (x, y), cell in cells.items()
        }
        places = list(cells.values())
        for species, count, birth in [
            (Sheep, parameters.sheep, parameters.sheep_birth),
            (Wolf, parameters.wolves, parameters.wolf_birth),
        ]:
            for cell in self.random.choices(places, k=count):
                species(self, cell, self.random.randint(1, 2 * species.gain), birth)

    def step(self) -> None:
        # A shuffled order makes every contest for grass, or for a sheep, a fair draw.
        self.agents_by_type[Sheep].shuffle_do("step")
        self.agents_by_type[Wolf].shuffle_do("step")
        self.countdown -= self.countdown > 0


def run(parameters: Parameters, seed: int, ticks: int) -> dict[str, int]:
    """The metrics at the end of one run."""
    model = WolfSheep(parameters, seed)
    for _ in range(ticks):
        model.step()
    return {
        "sheep": len(model.agents_by_type[Sheep]),
        "wolves": len(model.agents_by_type[Wolf]),
        "grass": int(np.count_nonzero(model.countdown == 0)),
    }

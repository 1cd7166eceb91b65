"""Tables of rows, and the barrier that gives each newborn its id and its row."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from floats import flushed
from streams import WORD, Stream

Id = tuple[int, int]


class Row:
    """Integers and floats by column name. Fields start at zero."""

    def __init__(self) -> None:
        self.subject: Id = (0, 0)
        self.words: dict[str, int] = {}
        self.floats: dict[str, Fraction] = {}
        self.is_dead = False

    def store(self, column: str, value: Fraction) -> None:
        self.floats[column] = flushed(value)


@dataclass
class Table:
    name: str
    # The fields of each component, in the order declared.
    components: dict[str, list[str]]
    rows: list[Row] = field(default_factory=list)
    holds_entities: bool = True
    births: list[Row] = field(default_factory=list)

    @classmethod
    def of(
        cls, name: str, components: dict[str, list[str]], rows: int, *, holds_entities: bool = True
    ) -> "Table":
        return cls(name, components, [Row() for _ in range(rows)], holds_entities)

    def place(self) -> tuple[int, list[str]]:
        """The key by which tables sort."""
        if self.holds_entities:
            return 2, sorted([self.name, *self.components])
        return int(self.name != "world"), [self.name]

    def spawn(self) -> Row:
        self.births.append(Row())
        return self.births[-1]

    def floats(self, column: str) -> list[Fraction]:
        return [row.floats[column] for row in self.rows]


class World:
    def __init__(self, seed: int, tables: list[Table]) -> None:
        self.seed = seed
        self.tables = sorted(tables, key=Table.place)
        self.tick = 0
        self.slots = 0
        self.free: list[Id] = []
        for table in self.tables:
            for number, row in enumerate(table.rows):
                row.subject = self.fresh_id() if table.holds_entities else (number, 0)

    def fresh_id(self) -> Id:
        self.slots += 1
        return self.slots - 1, 1

    def run(self, stream: str, *tables: Table) -> Iterator[tuple[Row, Stream]]:
        """The rows that a function runs on, in order, each with its draws."""
        for table in sorted(tables, key=Table.place):
            for row in table.rows:
                yield row, Stream(self.seed, stream, row.subject, self.tick)

    def barrier(self) -> None:
        for table in self.tables:
            self.replace_the_dead(table)
        for table in self.tables:
            for newborn in table.births:
                newborn.subject = self.free.pop() if self.free else self.fresh_id()
            table.rows += table.births
            table.births = []
            close_holes(table.rows)

    def replace_the_dead(self, table: Table) -> None:
        for number, row in enumerate(table.rows):
            if not row.is_dead:
                continue
            slot, generation = row.subject
            freed = (slot, generation + 1) if generation + 1 < WORD else self.fresh_id()
            if table.births:
                table.rows[number] = table.births.pop(0)
                table.rows[number].subject = freed
            else:
                self.free.append(freed)


def close_holes(rows: list[Row]) -> None:
    while holes := [number for number, row in enumerate(rows) if row.is_dead]:
        last = rows.pop()
        if not last.is_dead:
            rows[holes[0]] = last

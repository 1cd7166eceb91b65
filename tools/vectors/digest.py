"""The digest of a world."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from blake3 import blake3

from floats import to_bits
from streams import WORD
from world import Row, Table, World

BLOCK_ROWS = 16_384

Item = TypeVar("Item")


def words(values: Iterable[int]) -> bytes:
    return b"".join((value % WORD).to_bytes(4, "little") for value in values)


def text(name: str) -> bytes:
    return words([len(name.encode())]) + name.encode()


def blocks(rows: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (rows[first : first + BLOCK_ROWS] for first in range(0, len(rows), BLOCK_ROWS))


def word_of(row: Row, column: str) -> int:
    if column in row.floats:
        return to_bits(row.floats[column])
    return {"id": row.subject[0], "id+1": row.subject[1]}.get(column, row.words.get(column, 0))


def table_bytes(table: Table) -> bytes:
    columns = ["id", "id+1"] if table.holds_entities else []
    for component, fields in sorted(table.components.items()):
        columns += [f"{component}.{name}" for name in fields]
    if not (table.rows and columns):
        return b""
    parts = [text(table.name), words([len(table.rows), len(columns)]), *map(text, columns)]
    for block in blocks(table.rows):
        parts.append(blake3(words(word_of(row, at) for at in columns for row in block)).digest())
    return b"".join(parts)


def digest(world: World) -> str:
    parts = [b"myriad state 1", words([world.tick, world.slots, len(world.free)])]
    parts += [blake3(words(chain(*block))).digest() for block in blocks(world.free)]
    parts += map(table_bytes, world.tables)
    return blake3(b"".join(parts)).hexdigest()

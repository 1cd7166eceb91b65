"""Predicts the digests of recipes from docs/recipes.md."""

import struct
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from blake3 import blake3

FIXTURES = Path(__file__).parents[2] / "runtime/recipe/tests/fixtures"
AUDIENCES = ["public", "refinement", "private"]
PUBLIC, REFINEMENT, PRIVATE = range(3)
BLOCK_NODES = 64

Value = bool | int | float | str | list[float]
Table = dict[str, Any]


class Parameter(NamedTuple):
    # Its type is the parameter's, even where a recipe may not leave the value out.
    default: Value
    audience: int = PUBLIC


Registry = dict[str, dict[str, Parameter]]

MIXER: Registry = {
    "mix": {"level": Parameter(1.0)},
    "tone": {
        "level": Parameter(0.0),
        "pan": Parameter([0.0, 0.0]),
        "wave": Parameter("sine"),
        "muted": Parameter(False),
        "label": Parameter("", REFINEMENT),
        "seed": Parameter(0, PRIVATE),
    },
}


@dataclass
class Digests:
    root: bytes
    nodes: dict[str, bytes]
    subgraphs: dict[str, bytes]


def long(number: int) -> bytes:
    return (number % 2**64).to_bytes(8, "little")


def texts(*strings: str) -> bytes:
    return b"".join(long(len(string.encode())) + string.encode() for string in strings)


def counted(items: list[bytes]) -> bytes:
    return long(len(items)) + b"".join(items)


def hashed(*parts: bytes) -> bytes:
    return blake3(b"".join(parts)).digest()


def double(number: float) -> bytes:
    return struct.pack("<d", number or 0.0)


def value_bytes(node: Table, name: str, default: Value) -> bytes:
    value = node.get(name, default)
    match default:
        case bool():
            return bytes([0, value])
        case int():
            return b"\x01" + long(value)
        case float():
            return b"\x02" + double(value)
        case str():
            return b"\x03" + texts(value)
        case list():
            return b"\x04" + counted([double(number) for number in value])


def audience_of(node: Table) -> int:
    return AUDIENCES.index(node.get("audience", "public"))


def edges_into(node: Table, visible: Table) -> list[list[str]]:
    edges = [
        [port, *source.split(".")]
        for port, sources in node.get("inputs", {}).items()
        for source in ([sources] if isinstance(sources, str) else sources)
    ]
    return sorted(edge for edge in edges if edge[1] in visible)


def contract(recipe: Table, visible: Table, audience: int) -> bytes:
    exports = [
        texts(name, export["type"], *export["from"].split("."))
        for name, export in sorted(recipe.get("interface", {}).items())
        if export["from"].split(".")[0] in visible
    ]
    written = recipe.get("constraints", []) if audience == PRIVATE else []
    counts = {
        (each["count"], each.get("least", 0), each.get("most", 2**32 - 1))
        for each in written
        if "count" in each
    }
    orders = {
        (*each["lesser"].split("."), *each["greater"].split("."))
        for each in written
        if "lesser" in each
    }
    constraints = [b"\x00" + texts(kind) + long(a) + long(b) for kind, a, b in sorted(counts)]
    constraints += [b"\x01" + texts(*order) for order in sorted(orders)]
    return hashed(b"myriad recipe contract 1", counted(exports), counted(constraints))


def predict(recipe: Table, registry: Registry, audience: int) -> Digests:
    visible = {key: node for key, node in recipe["nodes"].items() if audience_of(node) <= audience}
    edges = {key: edges_into(node, visible) for key, node in visible.items()}
    sources = {key: [source for _, source, _ in own] for key, own in edges.items()}
    nodes: dict[str, bytes] = {}
    subgraphs: dict[str, bytes] = {}
    for key in TopologicalSorter(sources).static_order():
        node = visible[key]
        parameters = [
            texts(name) + value_bytes(node, name, parameter.default)
            for name, parameter in sorted(registry[node["kind"]].items())
            if parameter.audience <= audience
        ]
        nodes[key] = hashed(
            b"myriad recipe node 1",
            texts(key, node["kind"]),
            bytes([audience_of(node)]),
            counted(parameters),
            counted([texts(*edge) for edge in edges[key]]),
        )
        upstream = (subgraphs[source] for source in sources[key])
        subgraphs[key] = hashed(b"myriad recipe subgraph 1", nodes[key], *upstream)
    by_id = [subgraphs[key] for key in sorted(visible)]
    root = hashed(
        b"myriad recipe root 1",
        texts(recipe["recipe"]),
        long(recipe["version"]),
        bytes([audience]),
        contract(recipe, visible, audience),
        long(len(by_id)),
        *(hashed(*by_id[at : at + BLOCK_NODES]) for at in range(0, len(by_id), BLOCK_NODES)),
    )
    return Digests(root, nodes, subgraphs)


def read(path: Path) -> Table:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def chain(length: int) -> Table:
    nodes: Table = {f"n{at}": {"kind": "tone", "level": 1} for at in range(length)}
    for at in range(1, length):
        nodes[f"n{at}"]["inputs"] = {"others": f"n{at - 1}.signal"}
    return {"recipe": "mixer", "version": 3, "nodes": nodes}


def known_answers() -> Iterator[str]:
    """The lines of `mixer.digests`, which the crate's own tests must also arrive at."""
    for audience, name in enumerate(AUDIENCES):
        digests = predict(read(FIXTURES / "mixer.recipe.toml"), MIXER, audience)
        yield f"{name} root {digests.root.hex()}"
        for key in sorted(digests.nodes):
            yield f"{name} node {key} {digests.nodes[key].hex()}"
            yield f"{name} subgraph {key} {digests.subgraphs[key].hex()}"
    yield f"chain root {predict(chain(130), MIXER, PRIVATE).root.hex()}"


def check() -> bool:
    agrees = list(known_answers()) == (FIXTURES / "mixer.digests").read_text().splitlines()
    print(f"recipe digests: {'as predicted' if agrees else 'NOT AS PREDICTED'}")
    return agrees

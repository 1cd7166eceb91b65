"""Predicts a ledger's bytes, with its fact roots and receipts, from docs/ledger.md.

The ledger's own tests build the same history, and must give the file that this predicts.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from blake3 import blake3

from digest import text, words

FIXTURE = Path(__file__).parents[2] / "tests" / "fixtures" / "format-1.ledger"

GRANT, FENCE, STORE, MINT, SPEND, RETRACT, ASSERT = 0, 1, 2, 3, 4, 5, 8
ACTUAL, PREDICTED, SIMULATED = range(3)

# A number, and some bytes.
Item = tuple[int, bytes]
# A topic, a verb, and an item.
Effect = tuple[str, int, int, bytes]
# By topic and standing, and then by subject.
Facts = dict[tuple[str, int], dict[int, bytes]]


def keyed(purpose: str, data: bytes) -> bytes:
    return blake3(data, key=f"myriad ledger 1 {purpose}".encode().ljust(32, b"\0")).digest()


def long(value: int) -> bytes:
    return value.to_bytes(8, "little")


def sized(data: bytes) -> bytes:
    return words([len(data)]) + data


def joined(items: Iterable[Item]) -> bytes:
    return b"".join(long(number) + sized(data) for number, data in items)


def tree(items: Sequence[Item]) -> bytes:
    if len(items) <= 16:
        return keyed("leaf", joined(items))
    bit = (items[0][0] ^ items[-1][0]).bit_length() - 1
    low, high = ([item for item in items if item[0] >> bit & 1 == side] for side in (0, 1))
    return keyed("branch", tree(low) + tree(high))


def root(facts: Facts) -> bytes:
    parts = (
        text(topic) + words([standing]) + long(len(held)) + tree(sorted(held.items()))
        for (topic, standing), held in sorted(facts.items())
        if held
    )
    return keyed("root", b"".join(parts))


def proposal(effects: Iterable[Effect], restores: bytes) -> bytes:
    sections = (
        text(topic) + words([verb]) + sized(joined(effect[2:] for effect in own))
        for (topic, verb), own in groupby(sorted(effects), key=lambda effect: effect[:2])
    )
    return sized(restores) + b"".join(sections)


@dataclass
class Ledger:
    identity: bytes
    facts: Facts = field(default_factory=lambda: defaultdict(dict))
    entries: list[bytes] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.origin = self.head = keyed("origin", self.identity)

    def commit(
        self,
        actor: bytes,
        key: str,
        effects: Sequence[Effect],
        parents: Sequence[bytes] = (),
        fences: Sequence[tuple[str, int]] = (),
        restores: bytes = b"",
    ) -> bytes:
        """Returns the transaction's id."""
        for topic, verb, subject, value in sorted(effects):
            if verb >= ASSERT:
                self.facts[topic, verb - ASSERT][subject] = value
            elif verb >= RETRACT:
                del self.facts[topic, verb - RETRACT][subject]
        proposed = proposal(effects, restores)
        signed = self.origin + actor + keyed("effects", proposed) + text(key)
        signed += words([len(parents)]) + b"".join(sorted(parents)) + words([len(fences)])
        signed += b"".join(text(topic) + long(token) for topic, token in sorted(fences))
        transaction = keyed("transaction", signed)
        receipt = long(len(self.entries) + 1) + transaction + root(self.facts)
        self.head = keyed("head", self.head + receipt)
        self.entries.append(sized(signed) + sized(proposed) + receipt + self.head)
        return transaction

    def to_bytes(self) -> bytes:
        start = b"myriad ledger\0\r\n" + words([1]) + self.identity + self.origin
        return start + long(len(self.entries)) + b"".join(self.entries)


def predict() -> bytes:
    founder, warden = keyed("actor", b"founder"), keyed("actor", b"warden")
    ledger = Ledger(text("meadow") + founder)
    masses = [(n * n * n, str(n).encode()) for n in range(50)]
    opening: list[Effect] = [
        # Assert, Retract, Fence and RollBack.
        ("mass", GRANT, 0, warden + words([1 | 1 << 3 | 1 << 7 | 1 << 9])),
        ("genome", STORE, 0, b"GATTACA"),
        ("seed", MINT, 1, b"oak"),
        ("mass", ASSERT + PREDICTED, 8, b"3"),
        ("mass", ASSERT + SIMULATED, 8, b"4"),
        *(("mass", ASSERT + ACTUAL, *item) for item in masses),
        *(("größe", ASSERT + ACTUAL, 2**64 - 1 - (n << 59), b"") for n in range(17)),
    ]
    first = ledger.commit(founder, "open", opening)
    opened = root(ledger.facts)
    second = ledger.commit(founder, "sow", [("seed", SPEND, 1, b"")], [first])

    culled = masses[::3]
    cull: list[Effect] = [("mass", RETRACT + ACTUAL, *item) for item in culled]
    cull += [("mass", FENCE, 1, b""), ("mass", ASSERT + ACTUAL, 27, b"heavy")]
    ledger.commit(warden, "cull", cull, [first, second])

    undo: list[Effect] = [("mass", ASSERT + ACTUAL, *item) for item in culled]
    undo += [("mass", RETRACT + ACTUAL, 27, b"heavy")]
    ledger.commit(warden, "undo", undo, fences=[("mass", 1)], restores=opened)
    return ledger.to_bytes()


def check() -> bool:
    is_same = FIXTURE.read_bytes() == predict()
    print(f"{FIXTURE.name}: {'as predicted' if is_same else 'NOT AS PREDICTED'}")
    return is_same

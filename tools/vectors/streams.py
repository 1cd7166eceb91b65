"""Counter-based random streams."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count

from blake3 import blake3

from floats import rounded_down

WORD = 2**32
ROTATIONS = [(10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20)]

# Random123's counters, keys and outputs.
KNOWN_ANSWERS = [
    ([0, 0, 0, 0], [0, 0, 0, 0], [0x531C7E4F, 0x39491EE5, 0x2C855A92, 0x3D6ABF9A]),
    (
        [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
        [0xA4093822, 0x299F31D0, 0x082EFA98, 0xEC4E6C89],
        [0x4AA71D8F, 0x734738C2, 0x431FC6A8, 0xAE6DEBF1],
    ),
]


def threefry(counter: Sequence[int], key: Sequence[int]) -> list[int]:
    """Threefry-4x32 with 13 rounds."""
    schedule = [*key, 0x1BD11BDA ^ key[0] ^ key[1] ^ key[2] ^ key[3]]
    x = [(word + own) % WORD for word, own in zip(counter, key, strict=True)]

    def mix(source: int, target: int, by: int) -> None:
        x[target] = (x[target] + x[source]) % WORD
        x[source] = ((x[source] << by) % WORD | x[source] >> (32 - by)) ^ x[target]

    for turn in range(13):
        p, q = ROTATIONS[turn % 8]
        mix(3 if turn % 2 else 1, 0, p)
        mix(1 if turn % 2 else 3, 2, q)
        if turn % 4 == 3:
            s = (turn + 1) // 4
            x[:] = [(x[i] + schedule[(s + i) % 5] + (s if i == 3 else 0)) % WORD for i in range(4)]
    return x


class Stream:
    """The draws of one subject, in one run of one function."""

    def __init__(self, seed: int, name: str, subject: tuple[int, int], tick: int) -> None:
        name_hash = int.from_bytes(blake3(name.encode()).digest()[:4], "little")
        key = [seed % WORD, seed // WORD, name_hash, 0]
        self.words: Iterator[int] = (
            word for block in count() for word in threefry([*subject, tick, block], key)
        )

    def rand_u32(self) -> int:
        return next(self.words)

    def wide(self) -> int:
        return self.rand_u32() * WORD + self.rand_u32()

    def rand(self) -> Fraction:
        return rounded_down(Fraction(max(self.wide(), 1), WORD * WORD))

    def rand_below(self, n: int) -> int:
        return self.wide() * n // (WORD * WORD)

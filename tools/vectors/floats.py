"""The strict profile's arithmetic, on exact fractions. No hardware float takes part."""

from fractions import Fraction
from math import floor, isqrt

TWO = Fraction(2)
SIGNIFICAND_BITS = 24
SMALLEST = TWO**-95
OVERFLOW = TWO**128


def exponent(size: Fraction) -> int:
    """The e for which 2^e <= size < 2^(e + 1)."""
    guess = size.numerator.bit_length() - size.denominator.bit_length()
    return guess if TWO**guess <= size else guess - 1


def ulp(value: Fraction) -> Fraction:
    """The gap between the floats around a number that is not zero."""
    return TWO ** (max(exponent(abs(value)), -126) + 1 - SIGNIFICAND_BITS)


def nearest(exact: Fraction) -> Fraction:
    """The nearest float, ties to even. A result of OVERFLOW or more in size is an infinity."""
    return round(exact / ulp(exact)) * ulp(exact) if exact else exact


def rounded_down(exact: Fraction) -> Fraction:
    return floor(exact / ulp(exact)) * ulp(exact)


def literal(text: str) -> Fraction:
    return nearest(Fraction(text))


def flushed(value: Fraction) -> Fraction:
    return value if abs(value) >= SMALLEST else Fraction(0)


def add(a: Fraction, b: Fraction) -> Fraction:
    return nearest(a + b)


def subtract(a: Fraction, b: Fraction) -> Fraction:
    return nearest(a - b)


def multiply(a: Fraction, b: Fraction) -> Fraction:
    return flushed(nearest(a * b))


def divide(a: Fraction, b: Fraction) -> Fraction:
    return flushed(nearest(a / b))


def sqrt(a: Fraction) -> Fraction:
    # At this scale every float is a whole number, and its root has far more than 24 bits. So
    # an inexact root rounds as does any number between the whole numbers on either side of it.
    scale = 2**200
    square = int(a * scale * scale)
    root = isqrt(square)
    return nearest((root + Fraction(root * root != square, 2)) / scale)


def to_bits(value: Fraction) -> int:
    """The bits of a float that is not subnormal."""
    sign, size = int(value < 0) << 31, abs(value)
    if size >= OVERFLOW:
        return sign | 0x7F80_0000
    if size == 0:
        return 0
    return sign | ((exponent(size) + 126 << 23) + int(size / ulp(size)))


def from_bits(bits: int) -> Fraction:
    """A bitcast of the bits of a finite float, which flushes."""
    size = (bits & 0x7F_FFFF | 1 << 23) * TWO ** ((bits >> 23 & 0xFF) - 150)
    return flushed(-size if bits >> 31 else size)


def tree_sum(terms: list[Fraction]) -> Fraction:
    while len(terms) > 1:
        terms = [nearest(sum(terms[at : at + 2], Fraction(0))) for at in range(0, len(terms), 2)]
    return terms[0] if terms else Fraction(0)

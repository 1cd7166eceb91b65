#!/usr/bin/env python3
"""Fits the polynomials of shaders/library, and prints each as WGSL. Needs numpy and mpmath.

Each fit minimises the worst relative error of the whole function. Coefficients are rounded to f32
one at a time, lowest first, and the rest are fitted again to make up for it.
"""

from collections.abc import Callable, Iterable
from typing import Any

import mpmath as mp
import numpy as np
from numpy.typing import NDArray

mp.mp.dps = 50
POINTS = 1500

Floats = NDArray[np.floating[Any]]
# mpmath publishes no types.
Number = Any
Function = Callable[[Number], Number]


def minimax(columns: Floats, target: Floats) -> Floats:
    """Lawson's iteration: least squares, with weight moving to wherever the error is worst."""
    weights = np.ones(len(target))
    for _ in range(300):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(columns * root[:, None], target * root, rcond=None)[0]
        weights *= np.abs(columns @ solution - target) + 1e-30
        weights /= weights.sum()
    return solution


def fit(
    name: str,
    terms: int,
    places: Iterable[float],
    whole: Function,
    lead: Function,
    factor: Function,
    variable: Function,
) -> None:
    """Fits `whole(x) = lead(x) + factor(x) * P(variable(x))`."""
    points = [mp.mpf(x) for x in places]
    target = np.array([float((whole(x) - lead(x)) / whole(x)) for x in points])
    columns = np.array(
        [[float(factor(x) * variable(x) ** n / whole(x)) for n in range(terms)] for x in points]
    )
    coefficients = []
    for n in range(terms):
        coefficients.append(np.float32(minimax(columns[:, n:], target)[0]))
        target = target - columns[:, n] * float(coefficients[-1])
    text = str(coefficients[-1])
    for depth, coefficient in enumerate(reversed(coefficients[:-1])):
        text = f"{coefficient!s} + z * " + (f"({text})" if depth else text)
    print(f"{name} (relative error {np.abs(target).max():.1e})\n    {text}")


def between(low: float, high: float) -> Floats:
    angles = np.pi * (np.arange(POINTS) + 0.5) / POINTS
    return (low + high) / 2 + (high - low) / 2 * np.cos(angles)


def same(x: Number) -> Number:
    return x


def one(_: Number) -> Number:
    return 1


def square(x: Number) -> Number:
    return x * x


def odd(name: str, terms: int, limit: float, whole: Function) -> None:
    fit(name, terms, between(0, limit), whole, same, lambda x: x**3, square)


def even(name: str, terms: int, limit: float, whole: Function) -> None:
    fit(name, terms, between(0, limit), whole, one, square, square)


def main() -> None:
    eighth_turn, half_ln_2 = 0.7862, 0.3467
    near_one = between(0.5**0.5 - 1, 2**0.5 - 1)
    odd("sin", 3, eighth_turn, mp.sin)
    even("cos", 4, eighth_turn, mp.cos)
    odd("tan", 7, eighth_turn, mp.tan)
    odd("asin", 5, 0.5, mp.asin)
    odd("atan", 9, 1, mp.atan)
    fit("exp", 5, between(-half_ln_2, half_ln_2), mp.expm1, same, square, same)
    fit("exp2", 6, between(-0.5001, 0.5001), lambda x: 2**x, one, same, same)
    fit("log", 9, near_one, mp.log1p, same, square, same)
    fit("log2", 10, near_one, lambda x: mp.log(1 + x, 2), same, same, same)
    fit(
        "pow",
        3,
        between(0, 0.1716),
        lambda x: 3 * mp.atanh(x),
        lambda x: 3 * x + x**3,
        lambda x: x**5,
        square,
    )
    odd("sinh", 3, half_ln_2, mp.sinh)
    even("cosh", 3, half_ln_2, mp.cosh)
    odd("tanh", 6, 0.75, mp.tanh)
    odd("asinh", 9, 1, mp.asinh)
    fit("acosh", 7, between(0, 1), lambda x: mp.acosh(1 + x) / mp.sqrt(2 * x), one, same, same)
    odd("atanh", 6, 0.5, mp.atanh)

    def stirling(k: Number) -> Number:
        return 1 + mp.loggamma(k + 1) - k * mp.log(k) + k - mp.log(2 * mp.pi * k) / 2

    fit("stirling", 5, range(1, 200), stirling, one, lambda k: 1 / k, lambda k: 1 / k**2)


if __name__ == "__main__":
    main()

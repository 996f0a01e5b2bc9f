"""Finds the formula behind a size from samples of it. Formulas are written in what op.yaml and Python share."""

import functools
import math
import re
from fractions import Fraction
from typing import Any, Dict, Iterable, List, Mapping, Optional, Tuple

Scaled = Tuple[int, str]  # a number times a formula


@functools.lru_cache(maxsize=None)
def _compiled(formula: str) -> Any:
    return compile(formula, "formula", "eval")


def evaluate(formula: str, sizes: Mapping[str, Any]) -> int:
    return int(eval(_compiled(formula), {}, sizes))


def _bracketed(formula: str) -> str:
    depth = 0
    for letter in formula:
        depth += (letter == "(") - (letter == ")")
        if depth == 0 and letter in "+-/":
            return f"({formula})"
    return formula


def _plus(formula: str, number: int) -> str:
    return formula if number == 0 else f"{formula} {'+' if number > 0 else '-'} {abs(number)}"


def product(factors: Iterable[str], number: int = 1) -> str:
    names: List[str] = []
    for factor in factors:
        number *= int(factor) if factor.isdigit() else 1
        names += [] if factor.isdigit() else [factor]
    parts = ([str(number)] if number != 1 or not names else []) + names
    return parts[0] if len(parts) == 1 else " * ".join(map(_bracketed, parts))


def _staircase(name: str, samples: Dict[int, int], period: int) -> Optional[str]:
    """outer * ((inner * name + shift) // divisor) + rest: what chains of convolutions, pools and slices give."""
    first, last = min(samples), max(samples)
    slope = Fraction(samples[last] - samples[first], last - first)
    for divisor in (each for each in range(1, period + 1) if period % each == 0 and (slope * each).denominator == 1):
        rise = int(slope * divisor)
        if divisor == 1 and all(value - samples[first] == rise * (size - first) for size, value in samples.items()):
            return _plus(product([name], rise), samples[first] - rise * first)
        for inner, shift in ((inner, shift) for inner in range(1, 17) if rise % inner == 0 for shift in range(divisor)):
            outer = rise // inner
            rests = {value - outer * ((inner * size + shift) // divisor) for size, value in samples.items()}
            if len(rests) == 1:
                steps, rest = divmod(rests.pop(), outer)
                top = _plus(product([name], inner), shift + steps * divisor)
                return _plus(product([f"{top if top == name else f'({top})'} // {divisor}"], outer), rest)
    return None


def fit_one(name: str, samples: Dict[int, int], period: int) -> Optional[Scaled]:
    """The first and the last sample must be a whole number of periods apart."""
    for power in (1, 2, 3):
        ratios = {Fraction(value, size**power) for size, value in samples.items()}
        if len(ratios) == 1 and min(ratios).denominator == 1:
            return int(min(ratios)), " * ".join([name] * power)
    common = math.gcd(*samples.values())
    if samples[min(samples)] == samples[max(samples)]:
        return None
    formula = _staircase(name, {size: value // common for size, value in samples.items()}, period)
    return (common, formula) if formula else None


def combinations(value: int, parts: List[Scaled], sizes: Mapping[str, int]) -> List[str]:
    """The product and the sum of the parts, each of one dimension, that give `value` at `sizes`."""
    if not parts:
        return [str(value)]
    at_sizes = [evaluate(formula, sizes) for _, formula in parts]
    whole = math.prod(at_sizes)
    found = [product([formula for _, formula in parts], value // whole)] if whole and value % whole == 0 else []
    total = " + ".join(product([re.sub(r" [+-] \d+$", "", formula)], scale) for scale, formula in parts)
    return [*found, _plus(total, value - evaluate(total, sizes))]

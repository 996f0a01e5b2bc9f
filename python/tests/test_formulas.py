"""Finding the formula behind a size."""

import unittest
from typing import Callable, Dict

from opsmith_torch.formulas import combinations, evaluate, fit_one, product

PERIOD = 12


def sampled(rule: Callable[[int], int]) -> Dict[int, int]:
    return {size: rule(size) for size in range(20, 20 + 2 * PERIOD + 1)}


class FormulasTest(unittest.TestCase):
    def test_a_fit_holds_far_outside_its_samples(self) -> None:
        rules: Dict[str, Callable[[int], int]] = {
            "a multiple": lambda n: 3 * n,
            "a square": lambda n: 2 * n * n,
            "a slice": lambda n: n - 5,
            "a strided convolution": lambda n: (n - 3) // 2 + 1,
            "a convolution, a pool and channels": lambda n: 8 * (((n - 3) // 2 + 1) // 3)}
        for name, rule in rules.items():
            with self.subTest(name):
                fit = fit_one("n", sampled(rule), PERIOD)
                assert fit is not None
                scale, formula = fit
                sizes = range(1000, 1000 + PERIOD)
                self.assertEqual([scale * evaluate(formula, {"n": n}) for n in sizes], [rule(n) for n in sizes])

    def test_what_follows_no_rule_has_no_fit(self) -> None:
        self.assertIsNone(fit_one("n", sampled(lambda n: 1 << n), PERIOD))

    def test_a_product_gathers_numbers_and_brackets_sums(self) -> None:
        self.assertEqual(product(["2", "a + 1", "3", "b"]), "6 * (a + 1) * b")
        self.assertEqual(product(["a + 1"]), "a + 1")
        self.assertEqual(product([]), "1")

    def test_two_dimensions_may_be_multiplied_or_added(self) -> None:
        self.assertEqual(combinations(24, [(1, "a"), (1, "b")], {"a": 3, "b": 4}), ["2 * a * b", "a + b + 17"])

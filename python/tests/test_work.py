"""The arithmetic that is counted for PyTorch's operators."""

import unittest

import torch

from opsmith_torch.work import Term, class_of, term_of

PRODUCT = Term("matmul", 2, 0, (3, 7, 5))


class WorkTest(unittest.TestCase):
    def test_a_product_counts_its_inner_dimension_with_or_without_a_bias(self) -> None:
        left, right, result = torch.empty(3, 5), torch.empty(5, 7), torch.empty(3, 7)
        self.assertEqual(term_of("mm", [left, right], result), PRODUCT)
        self.assertEqual(term_of("addmm", [torch.empty(7), left, right], result), PRODUCT)

    def test_a_reduction_counts_what_it_reads(self) -> None:
        self.assertEqual(term_of("sum", [torch.empty(3, 5)], torch.empty(3)), Term("reduce", 1, 0, (3, 5)))

    def test_moving_data_is_no_work(self) -> None:
        self.assertIsNone(term_of("transpose", [torch.empty(3, 5)], torch.empty(5, 3)))

    def test_a_product_names_the_class_and_two_make_it_fused(self) -> None:
        heavier = Term("elementwise", 1, 0, (10**6,))
        self.assertEqual(class_of([heavier]), "elementwise")
        self.assertEqual(class_of([heavier, PRODUCT]), "matmul")
        self.assertEqual(class_of([PRODUCT, PRODUCT]), "fused")

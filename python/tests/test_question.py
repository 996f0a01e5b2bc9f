"""The worker and this package share memory, so both must lay out its structs alike."""

import ctypes
import pathlib
import subprocess
import unittest

from opsmith_torch import question

SOURCES = pathlib.Path(__file__).resolve().parents[2] / "src"


class QuestionTest(unittest.TestCase):
    def test_it_mirrors_the_header(self) -> None:
        claims = [f"question_fd == {question.QUESTION_FD}", f"buffer_fd == {question.BUFFER_FD}",
                  f"nowhere == {question.NOWHERE}ULL"]
        for struct in (question.Slot, question.Question):
            claims.append(f"sizeof({struct.__name__}) == {ctypes.sizeof(struct)}")
            for field in struct._fields_:
                claims.append(f"offsetof({struct.__name__}, {field[0]}) == {getattr(struct, field[0]).offset}")
        source = '#include <cstddef>\n#include "oracle/question.h"\nusing namespace opsmith::oracle;\n'
        source += "".join(f"static_assert({claim});\n" for claim in claims)
        compiled = subprocess.run(["g++", "-std=c++20", "-fsyntax-only", "-I", str(SOURCES), "-x", "c++", "-"],
                                  input=source, capture_output=True, text=True)
        self.assertEqual(compiled.returncode, 0, compiled.stderr)

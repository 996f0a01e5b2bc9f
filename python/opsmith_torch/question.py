"""The structs of oracle/question.h."""

import ctypes

QUESTION_FD = 3
BUFFER_FD = 4
NOWHERE = 2**64 - 1

_Word = ctypes.c_uint64


class Slot(ctypes.Structure):
    _fields_ = [("offset", _Word), ("gradient_offset", _Word), ("count", _Word), ("element_bytes", _Word),
                ("is_floating", _Word), ("is_written", _Word), ("rank", _Word), ("shape", _Word * 8)]


class Question(ctypes.Structure):
    _fields_ = [("buffer_bytes", _Word), ("calls", _Word), ("noise", ctypes.c_double), ("noise_seed", _Word),
                ("scalar_count", _Word), ("tensor_count", _Word), ("wants_gradient", _Word), ("wants_fp32", _Word),
                ("timed_dtype", ctypes.c_char * 8), ("scalars", _Word * 64), ("tensors", Slot * 192)]

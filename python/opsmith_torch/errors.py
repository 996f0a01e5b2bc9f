"""What went wrong, in the words and at the line that the model's author needs."""

import traceback
from typing import Dict, Union


class Refusal(Exception):
    """The model runs, but cannot be an operator."""


def describe(error: BaseException, path: str) -> Dict[str, Union[int, str]]:
    lines = [frame.lineno or 0 for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    cause = str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename == path:
        lines, cause = [error.lineno or 0], f"SyntaxError: {error.msg}"
    if isinstance(error, ModuleNotFoundError):
        cause += ". A model is one file, and may import only what OPSMITH_PYTHON has installed"
    return {"line": lines[-1] if lines else 0, "cause": cause[:1000]}

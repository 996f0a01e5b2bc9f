"""What went wrong, at the line of the kernel's files that its author must look at."""

import pathlib
import traceback
from typing import Iterable, Optional

LONGEST_CAUSE = 1500


class Refusal(BaseException):
    """The kernel does what opsmith cannot take. Its own `except Exception` must not swallow that."""

    def __init__(self, cause: str, place: Optional[str] = None) -> None:
        super().__init__(cause)
        self.place = place


class KernelFiles:
    """The folder of the kernel. opsmith's own files in it are hidden ones."""

    def __init__(self, folder: pathlib.Path) -> None:
        self.folder = folder.resolve()

    def name_of(self, path: str) -> Optional[str]:
        """None for a file that is not the kernel's."""
        prefix = f"{self.folder}/"
        return path[len(prefix):] if path.startswith(prefix) and not path.startswith(prefix + ".") else None

    def innermost(self, frames: Iterable[traceback.FrameSummary]) -> Optional[str]:
        places = [f"{self.name_of(frame.filename)}:{frame.lineno}" for frame in frames if self.name_of(frame.filename)]
        return places[-1] if places else None

    def current_place(self) -> Optional[str]:
        """FILE:LINE of the kernel's code that is running."""
        frames = traceback.StackSummary.extract(traceback.walk_stack(None), lookup_lines=False)
        return self.innermost(reversed(frames))

    def describe(self, error: BaseException, otherwise: str) -> str:
        """ "FILE:LINE: cause". `otherwise` is the place if none of the kernel's lines led to the error."""
        place = self.innermost(traceback.extract_tb(error.__traceback__)) or otherwise
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, Refusal):
            place, cause = error.place or place, str(error)
        elif isinstance(error, SyntaxError) and self.name_of(error.filename or ""):
            place, cause = f"{self.name_of(error.filename or '')}:{error.lineno}", f"SyntaxError: {error.msg}"
        elif isinstance(error, ModuleNotFoundError):
            cause += ". A kernel may import its own files, and what OPSMITH_PYTHON has installed"
        return f"{place}: {cause[:LONGEST_CAUSE]}"

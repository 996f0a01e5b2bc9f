"""Records calls for an export, one for each line of JSON on its input. `python .language serve ORDER`

Each answer is a bool that tells success, a length of 8 bytes, and then the records or a message.
"""

import json
import os
import pathlib
import struct
import sys
import tempfile

from .build import Build, BuildFailure
from .order import Call, read_order


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # for what the kernel prints
    with tempfile.TemporaryDirectory() as scratch:
        build = Build(read_order(pathlib.Path(sys.argv[1])), pathlib.Path.cwd(), scratch)
        for line in sys.stdin:
            try:
                is_recorded, answer = True, build.records([Call(**json.loads(line))])
            except BuildFailure as failure:
                is_recorded, answer = False, str(failure).encode()
            answers.write(struct.pack("=?Q", is_recorded, len(answer)) + answer)
            answers.flush()


if __name__ == "__main__":
    main()

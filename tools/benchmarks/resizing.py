"""Copies of the example operators at other sizes."""

import json
import re
import shutil
from pathlib import Path

from verifying import ROOT

Sizes = dict[str, int]


def resized_example(name: str, cases: list[Sizes], dtypes: list[str], folder: Path) -> Path:
    """Copies an example into `folder` with only these cases and dtypes, and with each dimension's range ending at
    its largest case. A port's forbidden names are dropped, so that its source can be verified as a kernel."""
    copy = Path(shutil.copytree(ROOT / "examples" / name, folder / name, dirs_exist_ok=True))
    text = (copy / "op.yaml").read_text()
    text = re.sub(r"^cases:.*\n(  - .*\n)+", f"cases: {json.dumps(cases)}\n", text, flags=re.M)
    text = re.sub(r"^dtypes:.*", f"dtypes: {json.dumps(dtypes)}", text, flags=re.M)
    text = re.sub(r",? *forbid: \[.*\]", "", text)
    for dim in cases[0]:
        largest = max(case[dim] for case in cases)
        text = re.sub(rf"^(  {dim}: .*max: )\d+", rf"\g<1>{largest}", text, flags=re.M)
    (copy / "op.yaml").write_text(text)
    return copy

"""Runs a module of the package beside this file: `python FOLDER MODULE ARGUMENTS...`"""

import runpy
import sys

runpy.run_module(f"opsmith_triton.{sys.argv.pop(1)}", run_name="__main__")

#!/usr/bin/env python3
"""Runs experiments/design.toml from the start on two threads, and prints its table and its time.

It fails if that takes more than two minutes. The results and the report are in target/benches/design.
"""

import os
import sys
import time

from toolchain import CUDA, ROOT, WORK, new_parser, run, warpsat

LIMIT_SECONDS = 120


def main() -> int:
    program = warpsat(new_parser(__doc__, has_inputs=False).parse_args().warpsat)
    os.environ["CUDA_HOME"] = str(CUDA)
    start = time.monotonic()
    print(run([program, "experiment", ROOT / "experiments/design.toml", "--fresh", "-j2", "-o", WORK / "design"]))
    seconds = time.monotonic() - start
    print(f"It took {seconds:.0f} s, clang included; the limit is {LIMIT_SECONDS} s.")
    return int(seconds > LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main())

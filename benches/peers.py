#!/usr/bin/env python3
"""Compares warpsat with nvcc and clang on tests/kernels, on an NVIDIA GPU, as a Markdown table.

A speedup is against the faster of the two, in the same run. The exit status is 1 if any build's results differ.
"""

import json
import re
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from toolchain import (
    CUDA,
    KERNELS,
    clang,
    name_of,
    new_parser,
    print_heading,
    print_row,
    run,
    warpsat,
    work_file,
)

PEERS = ["nvcc", "clang"]
ABLATIONS = ["--no-guards", "--no-saturation"]
# The heading, the build and the launch of each column of speedups.
SPEEDUPS = [("Speedup", "warpsat", "large"), ("Small launch", "warpsat", "small")]
SPEEDUPS += [(f"`{switch}`", switch, "large") for switch in ABLATIONS]


def bench(program: Path, source: Path, gpu: str) -> tuple[str, dict[str, Any]]:
    """The GPU's name, and what `warpsat bench` says of each build."""
    module = clang(source, gpu, ".ll")
    others = {name: work_file(f"{name_of(source)}.{name.strip('-')}.ptx") for name in PEERS + ABLATIONS}
    run([CUDA / "bin/nvcc", "-O3", f"-arch={gpu}", "-ptx", source, "-o", others["nvcc"]])
    others["clang"] = clang(source, gpu, ".clang.ptx")
    for switch in ABLATIONS:
        run([program, "opt", module, switch, "-o", others[switch]])
    against = [f"--against={file}" for file in others.values()]
    launch = source.with_suffix(".json")
    results = json.loads(run([program, "bench", module, "--launch", launch, "--json", *against], (0, 1)))
    return results["gpu"], dict(zip([*others, "warpsat"], results["builds"], strict=True))


def microseconds(build: dict[str, Any], launch: str) -> float:
    return float(build["launches"][launch]["microseconds"])


def main() -> int:
    parser = new_parser(__doc__)
    parser.add_argument("--gpu", default="sm_90", help="what all three compile for")
    options = parser.parse_args()
    sources = [source for source in sorted(KERNELS.glob("*/*.cu")) if re.search(options.only, name_of(source))]
    if not sources:
        parser.error(f"no input matches {options.only}")
    program, timed = warpsat(options.warpsat), [*PEERS, "warpsat"]
    sets: dict[str, list[list[float]]] = defaultdict(list)
    differences = []
    for source in sources:
        gpu, builds = bench(program, source, options.gpu)
        if not sets:
            print(gpu)
            print_heading(["Kernel", *(f"{name} (µs)" for name in timed), *(column[0] for column in SPEEDUPS)])
        speedups = [
            min(microseconds(builds[peer], launch) for peer in PEERS) / microseconds(builds[name], launch)
            for _, name, launch in SPEEDUPS
        ]
        sets[source.parent.name].append(speedups)
        times = [f"{microseconds(builds[name], 'large'):.1f}" for name in timed]
        print_row([name_of(source), *times, *(f"{speedup:.2f}x" for speedup in speedups)])
        differences += [
            f"{name_of(source)}: {name} DIFFERS from nvcc in the {size} launch, {how}"
            for name, build in builds.items()
            for size, launch in build["launches"].items()
            for how in launch["differences"]
        ]
    for name, rows in sets.items():
        means = [f"{statistics.geometric_mean(column):.2f}x" for column in zip(*rows, strict=True)]
        print_row([f"**{name}, geometric mean**", *[""] * len(timed), *means])
    print("", *differences or ["All results agree."], sep="\n")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())

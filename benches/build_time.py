#!/usr/bin/env python3
"""Compares the time of builds with nvcc alone and through `warpsat nvcc`."""

import os
import re
import shlex
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from toolchain import (
    CUDA,
    KERNELS,
    PROJECT,
    ROOT,
    WORK,
    Command,
    new_parser,
    print_heading,
    print_row,
    run,
    warpsat,
)

FOLDER = WORK / "build"

Build = Callable[[Command], Command]
"""Prepares a build with a launcher, which may be empty, and gives the command to time."""


def make(launcher: Command) -> Command:
    shutil.copytree(PROJECT, FOLDER, dirs_exist_ok=True)
    return ["make", "-C", FOLDER, "-j2", "NVCC=" + shlex.join([*map(str, launcher), "nvcc"])]


def cmake(launcher: Command) -> Command:
    run(["cmake", "-S", PROJECT, "-B", FOLDER, "-DCMAKE_CUDA_COMPILER_LAUNCHER=" + ";".join(map(str, launcher))])
    return ["cmake", "--build", FOLDER, "-j2"]


def one_file(source: Path, launcher: Command) -> Command:
    return [*launcher, "nvcc", "-O3", "-arch=sm_90", "-c", source, "-o", FOLDER / "kernel.o"]


def groups() -> Iterator[tuple[str, list[Build]]]:
    yield "Makefile project", [make]
    yield "CMake project", [cmake]
    for folder in [KERNELS / "everyday", KERNELS / "tuned", ROOT / "tests" / "producers" / "cuda"]:
        builds: list[Build] = [partial(one_file, source) for source in folder.glob("*.cu")]
        yield f"{len(builds)} files of `{folder.relative_to(ROOT)}`", builds


def seconds(build: Build, launcher: Command) -> float:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    command = build(launcher)
    start = time.perf_counter()
    run(command)
    return time.perf_counter() - start


def medians(build: Build, launchers: list[Command], runs: int) -> list[float]:
    """The launchers take turns, so that a busy machine slows them alike."""
    times = [[seconds(build, launcher) for launcher in launchers] for _ in range(runs)]
    return list(map(statistics.median, zip(*times, strict=True)))


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--runs", type=int, default=5, help="how often to run each build")
    arguments = parser.parse_args()
    launchers: list[Command] = [[], [warpsat(arguments.warpsat)]]
    os.environ["PATH"] = f"{CUDA / 'bin'}:{os.environ['PATH']}"
    print_heading(["Build", "nvcc", "`warpsat nvcc`", "Slower by"])
    for name, builds in groups():
        if re.search(arguments.only, name):
            plain, ours = map(sum, zip(*(medians(build, launchers, arguments.runs) for build in builds), strict=True))
            print_row([name, f"{plain:.2f} s", f"{ours:.2f} s", f"{ours / plain - 1:.1%}"])


if __name__ == "__main__":
    main()

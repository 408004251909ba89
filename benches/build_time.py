#!/usr/bin/env python3
"""Compares the time of builds with nvcc alone and through `warpsat nvcc`."""

import os
import re
import shutil
import statistics
import time
from collections.abc import Callable, Iterator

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

Build = Callable[[Command], list[Command]]
"""Prepares a build with a launcher, which may be empty, and gives the commands to time."""


def make(launcher: Command) -> list[Command]:
    shutil.copytree(PROJECT, FOLDER, dirs_exist_ok=True)
    return [["make", "-C", FOLDER, "-j2", "NVCC=" + " ".join([*(f'"{word}"' for word in launcher), "nvcc"])]]


def cmake(launcher: Command) -> list[Command]:
    run(["cmake", "-S", PROJECT, "-B", FOLDER, "-DCMAKE_CUDA_COMPILER_LAUNCHER=" + ";".join(map(str, launcher))])
    return [["cmake", "--build", FOLDER, "-j2"]]


def builds() -> Iterator[tuple[str, Build]]:
    yield "Makefile project", make
    yield "CMake project", cmake
    for folder in [KERNELS / "everyday", KERNELS / "tuned", ROOT / "tests" / "producers" / "cuda"]:
        commands: list[Command] = [
            ["nvcc", "-O3", "-arch=sm_90", "-c", source, "-o", FOLDER / "kernel.o"] for source in folder.glob("*.cu")
        ]

        def each(launcher: Command, commands: list[Command] = commands) -> list[Command]:
            return [[*launcher, *command] for command in commands]

        yield f"{len(commands)} files of {folder.relative_to(ROOT)}", each


def seconds(build: Build, launcher: Command) -> float:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    commands = build(launcher)
    start = time.perf_counter()
    for command in commands:
        run(command)
    return time.perf_counter() - start


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--runs", type=int, default=5, help="how often to run each build")
    arguments = parser.parse_args()
    launchers: list[Command] = [[], [warpsat(arguments.warpsat)]]
    os.environ["PATH"] = f"{CUDA / 'bin'}:{os.environ['PATH']}"
    print_heading(["Build", "nvcc", "`warpsat nvcc`", "Slower by"])
    for name, build in builds():
        if re.search(arguments.only, name):
            runs = [[seconds(build, launcher) for launcher in launchers] for _ in range(arguments.runs)]
            plain, ours = map(statistics.median, zip(*runs, strict=True))
            print_row([name, f"{plain:.2f} s", f"{ours:.2f} s", f"{ours / plain - 1:.1%}"])


if __name__ == "__main__":
    main()

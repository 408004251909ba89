"""What the comparisons share: the builds that they compare, and their tables."""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target" / "benches"
KERNELS = ROOT / "tests" / "kernels"
PROJECT = ROOT / "tests" / "toolchains" / "project"
TOOLS = Path(os.environ.get("WARPSAT_TOOLS", ROOT / ".tools")).resolve()
CUDA = TOOLS / "cuda"
CUDA_TARGET = CUDA / "targets" / f"{platform.machine().replace('aarch64', 'sbsa')}-linux"
CUDA_PATHS = [f"--cuda-path={CUDA_TARGET}", f"-I{CUDA_TARGET}/include/cccl"]
HIP_PATHS = [f"--rocm-path={TOOLS}/hip", "--hip-version=7.1.0", f"--rocm-device-lib-path={TOOLS}/rocm/lib/amdgcn/bitcode"]

Command = list[str | Path]


def run(command: Command, statuses: tuple[int, ...] = (0,)) -> str:
    """A command's standard output. A status other than 0 has to be among `statuses`, and to come with output."""
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        sys.exit(f"cannot find {command[0]}; run scripts/install-tools")
    if result.returncode not in statuses or result.returncode and not result.stdout:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result.stdout


def new_parser(description: str | None, has_inputs: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--warpsat", type=Path, metavar="PATH", help="use this program instead of a release build")
    if has_inputs:
        parser.add_argument("--only", default="", metavar="REGEX", help="measure only the inputs whose names match")
    return parser


def release_build(package: str) -> Path:
    places: Command = ["--manifest-path", ROOT / "Cargo.toml", "--target-dir", ROOT / "target"]
    run(["cargo", "build", "--release", "--package", package, *places])
    return ROOT / "target" / "release" / package


def warpsat(given: Path | None) -> Path:
    return given.resolve() if given else release_build("warpsat")


def name_of(source: Path) -> str:
    return f"{source.parent.name}/{source.stem}"


def work_file(name: str) -> Path:
    path = WORK / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def clang(source: Path, gpu: str, suffix: str) -> Path:
    """Compiles CUDA at -O3, to LLVM IR for the suffix `.ll` and else to PTX."""
    output = work_file(name_of(source) + suffix)
    device = ["-xcuda", "--cuda-device-only", f"--cuda-gpu-arch={gpu}", "-Wno-unknown-cuda-version"]
    run(["clang-22", *device, *CUDA_PATHS, "-O3", "-S", *["-emit-llvm"] * (suffix == ".ll"), source, "-o", output])
    return output


def hip(source: Path, gpu: str) -> Path:
    """Compiles a source as HIP at -O3, to LLVM IR."""
    output = work_file(f"{gpu}/{name_of(source)}.ll")
    device = ["-xhip", "--cuda-device-only", f"--offload-arch={gpu}"]
    run(["clang-22", *device, *HIP_PATHS, "-includehip/hip_runtime.h", "-O3", "-S", "-emit-llvm", source, "-o", output])
    return output


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(cells: list[str]) -> None:
    """Starts a Markdown table with names in its first column and figures in the others."""
    print()
    print_row(cells)
    print("|---|" + "--:|" * (len(cells) - 1))

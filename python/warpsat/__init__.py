"""An equality-saturation optimizer for GPU kernels.

Each call runs the `warpsat` command that comes with this package, so it holds no lock of the interpreter, and calls
from several threads run side by side. What changed in each function is logged to the logger `warpsat`, at level INFO.
"""

import functools
import json
import logging
import os
import re
import shutil
import subprocess
import sysconfig
import warnings
from collections.abc import Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import Literal, TypedDict, Unpack

__all__ = ["Entry", "Error", "Explanation", "Options", "Site", "Source", "explain", "optimize", "version"]

Source = str | bytes | os.PathLike[str]
"""A module's text, its bytes, which may be LLVM bitcode, or the path of a file, which may be CUDA, HIP or OpenCL."""

_Path = str | os.PathLike[str]
_WARNING = re.compile(r"(^|: )warning( #\S+)?: ")
"""Ours start with the word, and a compiler's with their place."""


class Error(Exception):
    """The input or an option is at fault. The message says where, and what to do."""


class Options(TypedDict, total=False):
    """The options of `warpsat opt`, with `_` for `-`. `warpsat help opt` describes each."""

    target: str
    compiler: _Path
    libdevice: _Path
    assume_noalias: bool
    assume_aligned: bool
    block: int | Sequence[int]
    fast_math: bool
    cooperative: bool
    threads: Literal["few", "many"]
    no_guards: bool
    no_saturation: bool
    skip: Sequence[str]
    jobs: int
    rules: _Path | Sequence[_Path]
    enable: Sequence[str]
    disable: Sequence[str]
    allow_unproved: bool
    z3: _Path
    extractor: Literal["greedy", "tree", "ilp"]
    ilp_limit: int
    costs: _Path
    scheduler: Literal["eager", "breadth", "backoff", "greedy"]
    max_passes: int
    max_growth: int
    max_rounds: int
    full_clobber: bool


class Site(TypedDict):
    """An instruction: its place in the source, and its range of bytes in the input."""

    file: str
    line: int
    input_bytes: list[int]


class Entry(TypedDict):
    """A rewrite that fired, with its proof, or one that is blocked, with its obstacle."""

    status: Literal["fired", "blocked"]
    rule: str
    message: str
    remedy: str | None
    weight: float
    count: int
    sites: list[Site]


class Explanation(TypedDict):
    """What happens to one function."""

    name: str
    summary: str
    entries: list[Entry]


def optimize(
    source: Source,
    *,
    emit: Literal["ptx", "amdgcn", "llvm", "sexpr"] | None = None,
    flags: Sequence[str] = (),
    **options: Unpack[Options],
) -> str:
    """The optimized module: the target's assembly, unless `emit` names a format.

    `flags` go to the compiler of a source file.
    """
    return _run("opt", source, {"emit": emit, **options}, flags)


def explain(source: Source, *, flags: Sequence[str] = (), **options: Unpack[Options]) -> list[Explanation]:
    """For each function, why each rewrite is legal and what blocks the others."""
    functions: list[Explanation] = json.loads(_run("explain", source, {"json": True, **options}, flags))["functions"]
    return functions


@functools.cache
def version() -> str:
    """The optimizer's version, for the key of a cache."""
    return subprocess.check_output([_program(), "--version"], text=True).split()[-1]


@functools.cache
def _program() -> str:
    """The command. The folder that pip has put it in need not be on the PATH."""
    schemes = [sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")]
    beside_package = os.path.join(os.path.dirname(os.path.dirname(__file__)), "bin")
    folders = [beside_package, *(sysconfig.get_path("scripts", scheme) for scheme in schemes), *os.get_exec_path()]
    program = shutil.which("warpsat", path=os.pathsep.join(folders))
    if program is None:
        raise Error("the `warpsat` command was not found; install this package again")
    return program


def _words(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        match value:
            case None | False:
                pass
            case True:
                yield flag
            case [int(), *_]:
                yield f"{flag}={','.join(map(str, value))}"
            case [*items]:
                yield from (f"{flag}={item}" for item in items)
            case AbstractSet():
                yield from sorted(f"{flag}={item}" for item in value)
            case _:
                yield f"{flag}={value}"


def _run(command: str, source: Source, options: Mapping[str, object], flags: Sequence[str]) -> str:
    if isinstance(flags, str):
        raise TypeError(f"`flags` is a list of words, such as {flags.split()!r}")
    if not isinstance(source, str | bytes | bytearray | memoryview | os.PathLike):
        raise TypeError(f"the source is a str, bytes or a Path, not {type(source).__name__}")
    if isinstance(source, str) and os.path.isfile(source):
        raise Error(f"a str is a module's text; for the file, pass Path({source!r})")
    if isinstance(source, os.PathLike):
        # The folder keeps a name such as `-x.cu` from looking like a flag.
        path, given = os.path.join(os.curdir, source), b""
    else:
        path, given = "-", source.encode() if isinstance(source, str) else source
    words = [_program(), command, path, *_words(options), "--", *flags]
    result = subprocess.run(words, input=given, capture_output=True, check=False)
    messages = result.stderr.decode(errors="replace")
    if result.returncode != 0:
        raise Error(messages.removeprefix("error: ").rstrip() or f"warpsat ended with status {result.returncode}")
    for line in messages.splitlines():
        if _WARNING.search(line):
            warnings.warn(line.removeprefix("warning: "), stacklevel=3)
        else:
            logging.getLogger(__name__).info("%s", line)
    return result.stdout.decode()

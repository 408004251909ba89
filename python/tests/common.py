"""What the tests share. scripts/test puts the package on the PYTHONPATH, and the command on the PATH."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from unittest import mock

from toolchain import CUDA, ROOT

GEMM = ROOT / "examples" / "gemm_naive.cu"


def block(page: str, heading: str, language: str) -> str:
    """The first block of code in this language below a heading of the manual."""
    section = (ROOT / "docs" / page).read_text().split(f"# {heading}\n")[1].split("\n## ")[0]
    return str(re.findall(f"```{language}\n(.*?)```", section, re.DOTALL)[0])


class Case(unittest.TestCase):
    """Runs in an empty folder whose name has a space, with the CUDA toolkit on the PATH."""

    def setUp(self) -> None:
        self.enterContext(chdir(self.enterContext(tempfile.TemporaryDirectory(prefix="a user's "))))
        self.enterContext(mock.patch.dict(os.environ, PATH=f"{CUDA / 'bin'}:{os.environ['PATH']}"))
        shutil.copy(GEMM, "kernel.cu")

    def succeed(self, command: Sequence[str | Path]) -> str:
        """The output of a command that has to succeed, with no warning from warpsat."""
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertNotIn("warpsat: warning", result.stderr)
        return result.stdout

    def assemble(self, ptx: str, gpu: str = "sm_90", ptxas: str | Path = "ptxas") -> None:
        Path("assembled.ptx").write_text(ptx)
        self.succeed([ptxas, "-arch", gpu, "assembled.ptx"])

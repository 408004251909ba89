"""The blocks of docs/toolchains.md, run with the real tools."""

import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import warpsat
from common import GEMM, Case, block
from toolchain import CUDA_PATHS, HIP_PATHS, PROJECT, ROOT

PRODUCERS = ROOT / "tests" / "producers"


def run_python(heading: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(block("toolchains.md", heading, "python"), names)  # noqa: S102
    return names


def exchanges(ptx: str) -> list[str]:
    """The kinds of instruction that pass values between lanes, in their order."""
    return list(dict.fromkeys(re.findall(r"(?:shfl|vote|match)\.[\w.]+", ptx)))


class Builds(Case):
    def build(self, heading: str, program: str) -> None:
        shutil.copytree(PROJECT, ".", dirs_exist_ok=True)
        self.succeed(["sh", "-ec", block("toolchains.md", heading, "sh")])
        # The register limit is warpsat's mark on the one kernel that it batches.
        self.assertIn(".maxnreg 64", self.succeed(["cuobjdump", "--dump-ptx", "--all-fatbin", program]))
        self.assertIn(subprocess.run([program], check=False).returncode, [0, 2], "2 means that there is no GPU")

    def test_nvcc(self) -> None:
        self.build("nvcc", "./app")

    def test_make(self) -> None:
        self.build("Make", "./app")
        self.succeed(["make", "--question"])
        Path("kernels.h").touch()
        self.assertEqual(self.succeed(["make", "--dry-run"]).count(" -dc "), 3)

    def test_cmake(self) -> None:
        self.build("CMake", "build/app")


class Clang(Case):
    def run_recipe(self, heading: str, flags: list[str]) -> None:
        """`flags` tell clang where the tools of the tests are, which it finds by itself where users have them."""
        Path("clang").symlink_to(str(shutil.which("clang-22")))
        os.environ["PATH"] = f"{Path.cwd()}:{os.environ['PATH']}"
        os.environ["CCC_OVERRIDE_OPTIONS"] = " ".join(["#", *(f"+{flag}" for flag in flags)])
        self.succeed(["sh", "-ec", block("toolchains.md", heading, "sh")])

    def test_clang(self) -> None:
        self.run_recipe("clang", CUDA_PATHS)
        self.assemble(Path("kernel.ptx").read_text())

    def test_hip(self) -> None:
        Path("kernel.hip").write_text("#include <hip/hip_runtime.h>\n" + GEMM.read_text())
        self.run_recipe("HIP", HIP_PATHS)
        self.assertIn("gemm_naive.kd", self.succeed(["llvm-readelf-22", "--dyn-syms", "kernel.hsaco"]))

    def test_opencl(self) -> None:
        shutil.copy(PRODUCERS / "opencl" / "kernels.cl", "kernel.cl")
        self.run_recipe("OpenCL", HIP_PATHS)
        self.assertIn("histogram.kd", self.succeed(["llvm-readelf-22", "--dyn-syms", "kernel.hsaco"]))


class Python(Case):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(mock.patch.object(sys, "path", [*sys.path, str(PRODUCERS)]))

    def test_cupy(self) -> None:
        def raw_module(path: str) -> mock.Mock:
            ptx = Path(path).read_text()
            self.assemble(ptx)
            return mock.Mock(get_function=lambda name: ptx.split(f".entry {name}(")[1])

        self.enterContext(mock.patch("cupy.RawModule", raw_module))
        self.enterContext(mock.patch("cupy.cuda.Device", return_value=mock.Mock(compute_capability="90")))
        self.assertIn(".maxnreg 64", run_python("CuPy")["raw_kernel"](GEMM.read_text(), "gemm_naive"))

    def test_numba(self) -> None:
        numba_kernels, nvvm = map(importlib.import_module, ["numba_kernels", "numba.cuda.cudadrv.nvvm"])
        libnvvm = self.enterContext(mock.patch.object(nvvm, "compile_ir", wraps=nvvm.compile_ir))
        run_python("Numba")
        for kernel, signature in numba_kernels.KERNELS:
            with self.subTest(kernel.__name__):
                with self.assertLogs("warpsat"):
                    ptx, _ = numba_kernels.cuda.compile_ptx(kernel, signature, cc=(9, 0))
                self.assemble(ptx)
                (module,) = libnvvm.call_args.args[0]
                from_ir = warpsat.optimize(nvvm.llvm_replace(module), target="sm_90")
                self.assemble(from_ir)
                self.assertEqual(exchanges(from_ir)[: len(exchanges(ptx))], exchanges(ptx), "guards can add votes")

    def test_triton(self) -> None:
        os.environ.update(TRITON_CACHE_DIR=str(Path("cache").resolve()), TRITON_DEFAULT_FP_FUSION="1")
        triton_kernels = importlib.import_module("triton_kernels")
        ptxas = triton_kernels.triton.knobs.nvidia.ptxas_blackwell.path
        run_python("Triton")
        for kernel in triton_kernels.KERNELS:
            with self.subTest(kernel[0].__name__):
                with self.assertLogs("warpsat") as logs:
                    nvidia, amd = (triton_kernels.build(*kernel, target).asm for target in triton_kernels.TARGETS)
                self.assertEqual(len(logs.output), 2)
                self.assemble(nvidia["ptx"], "sm_90a", ptxas)
                self.assemble(warpsat.optimize(nvidia["llir"], target="sm_90a"), "sm_90a", ptxas)
                self.assertIn("!amdgpu.noclobber", amd["llir"])
                self.assertIn(f"{kernel[0].__name__}.kd".encode(), amd["hsaco"])

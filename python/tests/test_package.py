"""The functions of the package."""

import re
import shutil
import subprocess
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import warpsat
from common import GEMM, Case, block

KERNEL = GEMM.with_suffix(".ll").read_text()


class Package(Case):
    def test_the_manual_s_example_runs(self) -> None:
        names: dict[str, str] = {}
        with redirect_stdout(StringIO()) as printed:
            exec(block("python.md", "The Python package", "python"), names)  # noqa: S102
        self.assemble(names["ptx"])
        self.assertIn('"nvvm.reqntid"="32,8,1"', names["llvm"])
        self.assertRegex(printed.getvalue(), "gemm_naive: .* moved out of a loop")

    def test_each_form_of_source_gives_what_the_command_gives(self) -> None:
        expected = self.succeed(["warpsat", "opt", GEMM.with_suffix(".ll")])
        bitcode = subprocess.check_output(["llvm-as-22"], input=KERNEL.encode())
        path = Path(shutil.copy(GEMM.with_suffix(".ll"), "-größe.ll"))
        sources: list[warpsat.Source] = [KERNEL, KERNEL.encode(), KERNEL.encode() + b"\0", bitcode, path]
        for source in sources:
            self.assertEqual(warpsat.optimize(source), expected)

    def test_keywords_are_the_command_s_options(self) -> None:
        flags = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", self.succeed(["warpsat", "opt", "--help"]), re.MULTILINE))
        keywords = {name.replace("_", "-") for name in warpsat.Options.__annotations__}
        self.assertEqual(keywords, flags - {"output", "emit", "stats", "dump-egraph", "help"})

    def test_options_take_effect(self) -> None:
        self.assertIn(".maxnreg", warpsat.optimize(KERNEL, cooperative=False))
        self.assertNotIn(".maxnreg", warpsat.optimize(KERNEL, cooperative=True))
        self.assertNotIn(".maxnreg", warpsat.optimize(KERNEL, skip=["other", "gemm_naive"]))
        self.assertIn(".maxnreg", warpsat.optimize(KERNEL, skip=["other"]))
        self.assertIn(".reqntid 64, 1, 1", warpsat.optimize(KERNEL, block=64))

    def test_errors_name_the_place(self) -> None:
        with self.assertRaisesRegex(warpsat.Error, r"(?s)^`%x` is not defined.*:2:11"):
            warpsat.optimize("define void @f() {\n  ret i32 %x\n}")
        with self.assertRaisesRegex(warpsat.Error, "the input is empty"):
            warpsat.optimize("")
        with self.assertRaisesRegex(warpsat.Error, "unknown target `--help`"):
            warpsat.optimize(KERNEL, target="--help")

    def test_slips_are_named(self) -> None:
        with self.assertRaisesRegex(warpsat.Error, r"pass Path\("):
            warpsat.optimize(str(GEMM))
        with self.assertRaisesRegex(TypeError, "list of words"):
            warpsat.optimize(GEMM, flags="-DX=1")
        with self.assertRaisesRegex(TypeError, "not NoneType"):
            warpsat.optimize(None)  # type: ignore[arg-type]
        self.assertNotIn(".maxnreg", warpsat.optimize(KERNEL, skip={"other", "gemm_naive"}))  # type: ignore[arg-type]

    def test_a_compiler_s_warnings_reach_python(self) -> None:
        Path("warns.cu").write_text("#warning hello\n__global__ void k() {}\n")
        with self.assertWarnsRegex(UserWarning, "warns.cu.*hello"):
            warpsat.optimize(Path("warns.cu"))

    def test_warnings_and_reports_reach_python(self) -> None:
        with self.assertWarnsRegex(UserWarning, "`__nv_none` undefined"), self.assertLogs("warpsat") as logs:
            warpsat.optimize(KERNEL + "declare void @__nv_none()")
        self.assertIn("gemm_naive: ", logs.output[0])

    def test_explanations_have_the_declared_fields(self) -> None:
        (function,) = warpsat.explain(KERNEL)
        entry = function["entries"][0]
        for value, kind in [(function, warpsat.Explanation), (entry, warpsat.Entry), (entry["sites"][0], warpsat.Site)]:
            self.assertEqual(set(value), set(kind.__annotations__))

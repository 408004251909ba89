//! `warpsat nvcc` with the real nvcc. `python/tests` builds whole projects with it.

use crate::common::{self, Printed, succeed, tool};
use crate::{refusal, warpsat, with_cuda};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use tempfile::TempDir;

const GEMM: &str = include_str!("../../examples/gemm_naive.cu");
const OURS: &str = "Optimized by warpsat";

/// A folder with `k.cu`, and one for the build's temporary files.
struct Project(TempDir, TempDir);

impl Project {
    fn new(source: &str) -> Self {
        let project = Self(TempDir::with_prefix("my project").unwrap(), TempDir::new().unwrap());
        project.write("k.cu", source);
        project
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.0.path().join(name)).unwrap()).into()
    }

    fn command(&self, mut command: Command) -> Command {
        command.current_dir(&self.0).env("TMPDIR", self.1.path());
        command
    }

    fn assert_tidy(&self) {
        let mut names = fs::read_dir(&self.1).unwrap().map(|entry| entry.unwrap().file_name());
        // nvcc can leave its own behind when it is stopped.
        assert_eq!(names.find(|name| !name.to_string_lossy().starts_with("tmpxft_")), None);
    }

    /// Runs warpsat with the words of `line`.
    fn run(&self, line: &str) -> Printed {
        let printed = succeed(self.command(warpsat(&[])).args(line.split(' ')), "");
        self.assert_tidy();
        printed
    }

    /// The PTX that goes to ptxas with these flags, of which warpsat has to say nothing.
    fn ptx(&self, flags: &str) -> String {
        assert_eq!(self.run(&format!("nvcc -arch=sm_90 -cubin --keep k.cu {flags}")).stderr, "");
        self.read("k.ptx")
    }

    /// Makes `./nvcc` the real one, but with a ptxas that runs this shell code first. `$OURS` counts our bodies.
    fn fake_ptxas(&self, code: &str) {
        let (real, ptxas) = (tool("cuda/bin"), self.0.path().join("ptxas"));
        symlink(real.join("nvcc"), self.0.path().join("nvcc")).unwrap();
        let profile = fs::read_to_string(real.join("nvcc.profile"))
            .unwrap()
            .replace("$(_HERE_)/../$(_TARGET_DIR_)", common::cuda_target().to_str().unwrap());
        self.write("nvcc.profile", &format!("{profile}\nPATH += .:\n"));
        let find_ours = format!("for word; do case $word in *.ptx) OURS=$(grep -c '{OURS}' \"$word\");; esac; done");
        self.write("ptxas", &format!("#!/bin/sh\n{find_ours}\n{code}\nexec '{}/ptxas' \"$@\"\n", real.display()));
        fs::set_permissions(ptxas, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

#[test]
fn every_image_is_optimized_and_the_rest_is_nvcc_s() {
    let project = Project::new("");
    project.write("my kernel.h", GEMM);
    project.write("my kernel.cu", "#include \"my kernel.h\"\n#warning from the source\n");
    project.write("flags", "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=[sm_90,compute_90] -t2");
    let arguments = ["-c", "my kernel.cu", "-o", "my kernel.o", "-optf", "flags", "-MMD", "--time", "times.csv"];
    let [plain, ours] = [with_cuda("nvcc"), warpsat(&["nvcc"])].map(|command| {
        project.write("times.csv", "");
        let printed = succeed(project.command(command).args(arguments), "");
        let dump = |flag| succeed(project.command(with_cuda("cuobjdump")).args([flag, "my kernel.o"]), "").stdout;
        let usage = dump("-res-usage");
        let registers: Vec<_> =
            usage.split_whitespace().filter(|word| word.starts_with("REG:")).map(String::from).collect();
        ((printed, project.read("my kernel.d"), project.read("times.csv").lines().count()), registers, dump("-ptx"))
    });
    assert!(plain.0.0.stderr.contains("from the source") && plain.0.1.contains("my\\ kernel.h"), "{:?}", plain.0);
    assert_eq!(ours.0, plain.0);
    assert!(ours.1.len() == 2 && ours.1.iter().zip(&plain.1).all(|(ours, plain)| ours != plain), "{:?}", ours.1);
    assert!(ours.2.contains(".maxnreg 64") && !plain.2.contains(".maxnreg"));
    project.assert_tidy();
}

#[test]
fn a_failure_is_nvcc_s_own() {
    let broken_asm = format!("{GEMM}__global__ void k() {{ asm volatile(\"frobnicate;\"); }}");
    for (source, line) in [("int x = ;", "-cubin k.cu"), (&broken_asm, "-cubin k.cu --keep"), (GEMM, "--no-such-flag")]
    {
        let project = Project::new(source);
        let [plain, ours] = [with_cuda("nvcc"), warpsat(&["nvcc"])]
            .map(|command| common::run(project.command(command).args(line.split(' ')), b""));
        assert!(!plain.status.success());
        assert_eq!(ours, plain);
        project.assert_tidy();
    }
    assert!(refusal(&mut warpsat(&["/no/such/nvcc", "k.cu"]), b"").contains("install the CUDA toolkit"));
}

#[test]
fn nvcc_s_flags_are_respected() {
    let project = Project::new(GEMM);
    let ptx = project.ptx("-lineinfo -maxrregcount=64");
    assert!(ptx.contains(".maxnreg") && ptx.contains("fma.rn") && ptx.contains(".loc"), "{ptx}");
    assert!(!project.ptx("-G").contains(OURS));
    for flags in ["-maxrregcount=32", "-Xptxas --maxrregcount,32"] {
        let ptx = project.ptx(flags);
        assert!(ptx.contains(OURS) && !ptx.contains(".maxnreg"), "{ptx}");
    }
    let unfused = project.ptx("--fmad=false");
    assert!(unfused.contains(OURS) && !unfused.contains("fma.") && !unfused.contains("add.f32"), "{unfused}");
}

#[test]
fn a_cooperative_launch_keeps_its_occupancy() {
    let launch = "void launch(void **arguments) { cudaLaunchCooperativeKernel(gemm_naive, 1, 1, arguments); }";
    let ptx = Project::new(&format!("{GEMM}{launch}")).ptx("-O3");
    assert!(ptx.contains(OURS) && !ptx.contains(".maxnreg"), "{ptx}");
}

#[test]
fn ptx_can_be_the_output_or_the_input() {
    let project = Project::new(GEMM);
    let report = project.run("--report --cooperative nvcc nvcc -arch=sm_90 -ptx k.cu").stderr;
    assert!(
        report.starts_with("warpsat: k.cu for compute_90\ngemm_naive: ") && !report.contains("registers"),
        "{report}"
    );
    assert!(project.read("k.ptx").contains(OURS));
    assert!(project.run("nvcc -ptx k.cu -o -").stdout.contains(OURS));
    succeed(project.command(with_cuda("nvcc")).args(["-ptx", "k.cu"]), "");
    let given = project.read("k.ptx");
    assert!(project.run("--report nvcc -arch=sm_90 -cubin k.ptx").stderr.contains("guarded"));
    assert!(project.read("k.cubin").contains("gemm_naive") && project.read("k.ptx") == given);
    project.write("bad.ptx", &given.replace("ret;", "bar.sync 99; ret;"));
    let [plain, ours] = [with_cuda("nvcc"), warpsat(&["nvcc"])]
        .map(|command| common::run(project.command(command).args(["-cubin", "bad.ptx"]), b""));
    assert!(!plain.status.success() && ours == plain, "{ours:?}");
    project.write("flags", "k.ptx");
    assert!(project.run("nvcc -cubin -optf flags").stderr.contains("k.ptx is not optimized: it has to be named once"));
}

#[test]
fn an_output_is_written_whatever_its_name() {
    let project = Project::new(GEMM);
    symlink("behind", project.0.path().join("link.o")).unwrap();
    for (flags, file) in [("-ptx -o o.ptx", "o.ptx"), ("-cubin -o o.ptx", "o.ptx"), ("-ptx -o link.o", "behind")] {
        project.write(file, "old");
        assert_eq!(project.run(&format!("nvcc k.cu {flags}")).stderr, "");
        assert!(project.read(file).contains("gemm_naive"), "{flags}");
    }
}

#[test]
fn flags_can_come_from_the_environment() {
    let project = Project::new(GEMM);
    let run = |mut command: Command, flag| {
        command.env("NVCC_PREPEND_FLAGS", "-arch=sm_90").env("NVCC_APPEND_FLAGS", "-O2 -lineinfo");
        succeed(project.command(command).args([flag, "k.cu"]), "").stderr
    };
    assert_eq!(run(warpsat(&["nvcc"]), "-ptx"), "");
    let ptx = project.read("k.ptx");
    assert!(ptx.contains(OURS) && ptx.contains("sm_90") && ptx.contains(".loc"), "{ptx}");
    assert!(run(warpsat(&["nvcc"]), "--dryrun").contains("#$ INCLUDES="));
}

#[test]
fn what_warpsat_refuses_is_built_without_it() {
    let project = Project::new(&GEMM.replace("__global__", "__global__ __launch_bounds__(32)"));
    let warning = project.run("--block 64 nvcc -ptx k.cu").stderr;
    assert!(warning.starts_with("warpsat: warning: k.cu for compute_75 is not optimized: "), "{warning}");
    assert!(!project.read("k.ptx").contains(OURS));
    // nvcc would warn of a second such folder, and then fail.
    let warning = project
        .run(&format!("nvcc -Werror all-warnings -ptx k.cu -ldir {}", tool("cuda/nvvm/libdevice").display()))
        .stderr;
    assert!(warning.contains("nvcc acts differently") && warning.lines().count() == 1, "{warning}");
    assert!(project.run("nvcc -dlto -dc k.cu").stderr.contains("not optimized: with -dlto"));
}

#[test]
fn what_ptxas_refuses_is_built_without_warpsat() {
    let project = Project::new(GEMM);
    project.fake_ptxas(r#"[ "$OURS" = 0 ] || { echo "ptxas fatal: no" >&2; exit 255; }"#);
    for output in ["-cubin", "-ptx"] {
        let warning = project.run(&format!("./nvcc --keep {output} k.cu")).stderr;
        assert!(
            warning.ends_with("refuses the optimized PTX: ptxas fatal: no\n") && warning.lines().count() == 1,
            "{warning}"
        );
        assert!(!project.read("k.ptx").contains(OURS));
    }
}

#[test]
fn a_function_that_ptxas_makes_worse_stays_as_it_came() {
    let hungry = "extern \"C\" __global__ void hungry(volatile float *p, int n, float *a, float *total) {
      for (int i = 0; i < n; i++) *total += a[i];
      float x[100];
      for (int i = 0; i < 100; i++) x[i] = p[i];
      for (int i = 0; i < 100; i++) p[i] = x[99 - i];
    }";
    let project = Project::new(&format!("{GEMM}{hungry}"));
    assert_eq!(project.ptx("-O3").matches(OURS).count(), 2);
    // This ptxas limits the registers of `hungry` in one of its two versions.
    project.fake_ptxas(r#"test "$OURS" $LIMITED && set -- "$@" -maxrregcount=64"#);
    for (limited, loss) in [("-lt 2", "registers instead of 64"), ("-eq 2", "bytes of stack instead of 0")] {
        let mut build = project.command(warpsat(&["--report", "./nvcc", "--keep", "-cubin", "k.cu"]));
        let report = succeed(build.env("LIMITED", limited), "").stderr;
        assert!(report.contains(&format!("{loss}, so it stays as it came")) && !report.contains("warning"), "{report}");
        assert_eq!(project.read("k.ptx").matches(OURS).count(), 1);
    }
}

#[test]
fn a_signal_ends_the_build_and_leaves_no_files() {
    let project = Project::new(GEMM);
    project.fake_ptxas("echo >started; sleep 0.5; exit 0");
    let mut build = project.command(warpsat(&["./nvcc", "-cubin", "k.cu"])).spawn().unwrap();
    while !project.0.path().join("started").exists() {
        assert_eq!(build.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    succeed(Command::new("sh").args(["-c", &format!("kill {}", build.id())]), "");
    let status = build.wait().unwrap();
    assert!(!status.success() && status.signal().is_none_or(|signal| signal == 15), "{status}");
    project.assert_tidy();
}

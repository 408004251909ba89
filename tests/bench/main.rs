//! `warpsat bench`, against a mock of the CUDA driver (libcuda.c), and the scripts of `benches/`.

#[path = "../common/mod.rs"]
mod common;

use common::{compile, path, run, succeed, tool};
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

const GEMM: &str = include_str!("../../examples/gemm_naive.ll");
const GEMM_PARAMS: &str = "4 4 4 p p p";
/// Added to a float's bits, this doubles it.
const DOUBLED: u32 = 1 << 23;

/// The folder of the mock.
static DRIVER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("mock-driver");
    fs::create_dir_all(&folder).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-Werror", "-I"]).arg(common::cuda_target().join("include"));
    succeed(cc.arg(path("tests/bench/libcuda.c")).arg("-o").arg(folder.join("libcuda.so")), "");
    folder
});

struct Bench {
    folder: TempDir,
    command: Command,
}

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
    launches: Vec<String>,
}

impl Bench {
    fn new(kernel: &str, params: &str, launch: &Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_warpsat"));
        command.current_dir(&folder).args(["bench", "in.ll", "--launch", "launch.json"]);
        command.env("LD_LIBRARY_PATH", &*DRIVER).envs([("MOCK_LOG", "log"), ("MOCK_PARAMS", params)]);
        Self { folder, command }.file("in.ll", kernel).file("launch.json", &launch.to_string()).builds("10 0 .entry")
    }

    fn gemm() -> Self {
        Self::new(GEMM, GEMM_PARAMS, &gemm_launches())
    }

    fn file(self, name: &str, text: &str) -> Self {
        fs::write(self.folder.path().join(name), text).unwrap();
        self
    }

    /// Adds PTX from another compiler, with its name as a marker.
    fn against(mut self, name: &str) -> Self {
        self.command.args(["--against", name]);
        self.file(name, &format!("// {name}\n{}", compile(GEMM, &["-O0"]).stdout))
    }

    fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    fn builds(self, lines: &str) -> Self {
        self.env("MOCK_BUILDS", lines)
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.folder.path().join(name)).ok()
    }

    fn run(&mut self, arguments: &[&str]) -> Ran {
        let output = run(self.command.args(arguments), b"");
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let log = self.read("log").unwrap_or_default();
        assert!(!log.contains("misuse") && !stderr.contains("panicked"), "{log}{stderr}");
        Ran { status: output.status.code().unwrap(), stdout, stderr, launches: log.lines().map(Into::into).collect() }
    }

    #[track_caller]
    fn refuses(mut self, arguments: &[&str], status: i32, words: &[&str]) {
        let ran = self.run(arguments);
        assert!(
            ran.status == status && words.iter().all(|word| ran.stderr.contains(word)),
            "{}: {}",
            ran.status,
            ran.stderr
        );
        assert_eq!(ran.stdout, "");
    }
}

fn gemm_launches() -> Value {
    let buffer = json!({"type": "f32", "data": [1, 3, 5, 7]});
    let args = json!([{"type": "i32", "value": 2}, {"type": "f32", "value": 1}, {"type": "f32", "value": -2}, buffer, buffer, buffer]);
    let launch = |blocks| json!({"grid": [blocks, 2], "block": [32, 8], "args": args});
    json!({"kernel": "gemm_naive", "small": launch(1), "large": launch(10)})
}

/// One field of every build.
fn column(ran: &Ran, field: &str) -> Value {
    let results: Value = serde_json::from_str(&ran.stdout).unwrap();
    results["builds"].as_array().unwrap().iter().map(|build| build.pointer(field).unwrap().clone()).collect()
}

#[test]
fn the_table_has_medians_against_the_unoptimized_build() {
    let ran = Bench::gemm().builds("10 0 .maxnreg\n40 0 .entry").run(&[]);
    let table = "\
gemm_naive on Mock GPU: the median of 15 launches, from a cold L2 cache
build        registers   small (µs)  speedup   large (µs)  speedup  results
warpsat -O0         30         40.0    1.00x        400.0    1.00x  expected
warpsat             31         10.0    4.00x        100.0    4.00x  agree
";
    assert_eq!((ran.status, &*ran.stdout), (0, table), "{}", ran.stderr);
}

#[test]
fn an_experiment_times_each_configuration_once() {
    let plan =
        "warpsat-experiment = 1\ncorpus = ['in.ll']\n[configurations.plain]\nno-guards = true\n[configurations.all]";
    let experiment = |builds: &str| {
        let mut bench = Bench::gemm().file("in.json", &gemm_launches().to_string()).file("e.toml", plan).builds(builds);
        let mut command = Command::new(env!("CARGO_BIN_EXE_warpsat"));
        command
            .current_dir(&bench.folder)
            .envs(bench.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.args(["experiment", "e.toml"]);
        bench.command = command;
        bench
    };
    let mut bench = experiment("10 0 .maxnreg\n40 0 .entry");
    let first = bench.run(&[]);
    let results: Value = serde_json::from_str(&bench.read("e-results/results.json").unwrap()).unwrap();
    let times =
        results["rows"].as_array().unwrap().iter().filter_map(|row| row["metrics"]["gpu-microseconds"].as_f64());
    assert_eq!(
        (times.map(f64::round).collect::<Vec<_>>(), &results["gpu"]),
        (vec![400.0, 400.0, 100.0], &json!("Mock GPU"))
    );
    assert!(
        first.stdout.contains("| 0.2500 (1↓ 0↑)")
            && bench.read("e-results/report.html").unwrap().contains("On Mock GPU")
    );
    let again = bench.run(&[]);
    assert!(again.stdout == first.stdout && again.stderr.contains("jobs: 0 done now"), "{}", again.stderr);

    let ran = experiment(&format!("10 {DOUBLED} .maxnreg\n40 0 .entry")).run(&[]);
    assert!(ran.status == 1 && ran.stderr.contains("as `all` failed: on the GPU it differs"), "{}", ran.stderr);
}

#[test]
fn builds_take_turns_from_a_cold_cache_and_fresh_buffers() {
    let launches = Bench::gemm().run(&["--repeats", "2"]).launches;
    let line = |blocks, build| {
        format!("build {build} cold <<<{blocks},2,1 32,8,1 0>>> 02000000 0000803f 000000c0{}", " +0:3f800000".repeat(3))
    };
    let expected: Vec<_> =
        [1, 10].into_iter().flat_map(|blocks| [0, 1, 0, 1, 0, 1].map(|build| line(blocks, build))).collect();
    assert_eq!(launches.iter().map(|line| line.split(" @").next().unwrap()).collect::<Vec<_>>(), expected);
}

#[test]
fn speedups_are_against_the_fastest_peer_that_agrees() {
    let builds = format!("500 0 a.ptx\n250 1 b.ptx\n1 {DOUBLED} c.ptx\n125 0 .entry");
    let ran = Bench::gemm().against("a.ptx").against("b.ptx").against("c.ptx").builds(&builds).run(&["--json"]);
    assert_eq!(ran.status, 1);
    assert_eq!(column(&ran, "/name"), json!(["a.ptx", "b.ptx", "c.ptx", "warpsat"]));
    assert_eq!(column(&ran, "/agrees"), json!([true, true, false, true]));
    assert_eq!(column(&ran, "/launches/large/microseconds")[3], 1250.0);
    assert_eq!(column(&ran, "/launches/large/speedup")[3], 2.0);
}

#[test]
fn a_difference_is_reported_with_its_place() {
    let ran = Bench::gemm().builds(&format!("10 {DOUBLED} .maxnreg\n10 0 .entry")).run(&[]);
    let line =
        "warpsat differs in the large launch, argument 5: 1 of 4 elements, first at index 1: 6.0 instead of 3.0\n";
    assert!(ran.status == 1 && ran.stdout.contains("DIFFER") && ran.stdout.ends_with(line), "{}", ran.stdout);
}

#[test]
fn tuning_writes_the_fastest_build_that_agrees() {
    // Only the default build has a register limit, and only guarded builds have wide loads.
    for (builds, status, options) in [
        ("5 0 .maxnreg\n10 0 .entry".into(), 0, &[][..]),
        ("20 0 .maxnreg\n10 0 .v4.\n30 0 .entry".into(), 0, &["--cooperative"]),
        (format!("5 {DOUBLED} .maxnreg\n10 0 .v4.\n30 0 .entry"), 1, &["--cooperative"]),
        ("20 0 .v4.\n10 0 .entry".into(), 0, &["-O0"]),
    ] {
        let mut bench = Bench::gemm().builds(&builds);
        let ran = bench.run(&["--tune", "-o", "best.ptx"]);
        let name = [&["fastest: warpsat"], options].concat().join(" ");
        assert!(ran.status == status && ran.stdout.lines().last() == Some(&name), "{}", ran.stdout);
        assert_eq!(bench.read("best.ptx"), Some(compile(GEMM, options).stdout));
    }
}

#[test]
fn tuning_writes_neither_a_peer_nor_a_wrong_build() {
    let mut bench = Bench::gemm().against("a.ptx").builds(&format!("1 {DOUBLED} a.ptx\n10 0 .entry"));
    let ran = bench.run(&["--tune", "-o", "best.ptx"]);
    assert!(ran.status == 1 && ran.stdout.ends_with("none of warpsat's builds agrees\n"), "{}", ran.stdout);
    assert_eq!(bench.read("best.ptx"), None);
}

#[test]
fn every_kind_of_argument_reaches_the_kernel() {
    let kernel = "@variable = addrspace(1) externally_initialized global [2 x i32] zeroinitializer
        define ptx_kernel void @k(i8 %a, double %b, ptr byval([3 x i16]) %c, <2 x i32> %d, ptr %e, ptr %f, ptr %g) {
          ret void
        }";
    let args = json!([
        {"type": "u8", "value": 200},
        {"type": "f64", "value": 2},
        {"type": "i16", "data": [1, 2, 3, 4]},
        {"type": "i32", "data": [5, 6]},
        {"type": "f32", "count": 0, "fill": "zero"},
        {"alias": 6, "offset": 8},
        {"type": "i32", "count": 4, "fill": "ramp", "step": 3, "offset": 4},
    ]);
    let variables = json!({"variable": {"type": "i32", "data": [9, 0]}});
    let small = json!({"grid": [1], "block": [1, 2, 3], "shared_bytes": 60000, "args": args, "variables": variables});
    let mut bench = Bench::new(kernel, "1 8 6 8 0 p p", &json!({"kernel": "k", "small": small}));
    bench = bench.builds("10 1 .reqntid\n10 0 .entry");
    let ran = bench.run(&["--cooperative", "--block", "1,2,3", "--json"]);
    let last = "cooperative build 1 cold <<<1,1,1 1,2,3 60000>>> c8 0000000000000040 010002000300 0500000006000000  +8:6 +4:3 @9";
    assert_eq!(ran.launches.last().map(String::as_str), Some(last), "{}", ran.stderr);
    let differences = [
        "argument 6: 1 of 4 elements, first at index 2: 7 instead of 6",
        "@variable: 1 of 2 elements, first at index 1: 1 instead of 0",
    ];
    assert_eq!(column(&ran, "/launches/small/differences"), json!([[], differences]));
}

#[test]
fn no_gpu_is_an_answer_of_its_own() {
    Bench::gemm().env("MOCK_FAIL", "cuInit").refuses(&[], 3, &["no GPU can be used: the mock refuses (ERROR_100)"]);
    // Where a real driver is installed, this hides its GPUs.
    let bare = Bench::gemm().env("LD_LIBRARY_PATH", "").env("CUDA_VISIBLE_DEVICES", "");
    bare.refuses(&[], 3, &["no GPU can be used", "warpsat check"]);
}

#[test]
fn a_failure_of_the_driver_names_the_build() {
    let failing = |call| Bench::gemm().against("a.ptx").against("b.ptx").env("MOCK_FAIL", call);
    failing("cuModuleLoadData").refuses(&[], 2, &["cannot load the kernel `gemm_naive`", "ERROR_218", "--> a.ptx"]);
    failing("cuLaunchKernel").refuses(&[], 1, &["the launch failed", "ERROR_700", "--> b.ptx"]);
}

#[test]
fn bad_input_is_refused() {
    let changed = |place: &str, value: Value| {
        let mut launches = gemm_launches();
        *launches.pointer_mut(place).unwrap() = value;
        Bench::new(GEMM, GEMM_PARAMS, &launches)
    };
    changed("/kernel", json!("other")).refuses(&[], 2, &["no kernel `other`", "in.ll"]);
    changed("/large/args", json!([])).refuses(&[], 2, &["`large`: the kernel has 6 parameters", "launch.json"]);
    changed("/small/args/0/type", json!("f32")).refuses(&[], 2, &["`small`: parameter 0 has type i32"]);
    let huge = json!({"type": "f32", "count": 1u64 << 50, "fill": "zero"});
    changed("/large/args/4", huge).refuses(&[], 3, &["bytes of argument 4 on the GPU"]);
    Bench::new(GEMM, "", &json!({"kernel": "gemm_naive"})).refuses(&[], 2, &["the file has no launch"]);
    Bench::gemm().refuses(&["--block", "64"], 2, &["requires a block of [64, 1, 1]"]);
    Bench::gemm().refuses(&["-o", "best.ptx"], 2, &["--tune"]);
    Bench::gemm().refuses(&["--against", "none.ptx"], 2, &["cannot read", "none.ptx"]);
    Bench::gemm().file("in.ll", include_str!("../inputs/amd.sexp")).refuses(&[], 2, &["runs on NVIDIA GPUs"]);
    let peer = |text| Bench::gemm().against("a.ptx").file("a.ptx", text);
    peer(".entry other() {}").refuses(&[], 2, &["no such `.entry`", "a.ptx"]);
    peer(".entry gemm_naive(.param .b8 s[99]) {}").refuses(&[], 1, &["its parameters have [99] bytes", "a.ptx"]);
}

fn script(name: &str) -> Command {
    let mut python = Command::new(tool("venv/bin/python"));
    python.arg("-B").arg(path(&format!("benches/{name}.py")));
    python
}

#[test]
fn every_generated_shape_is_valid_and_compiles() {
    let usage = String::from_utf8(run(&mut script("generate"), b"").stderr).unwrap();
    for shape in usage.split_once("Shapes: ").unwrap().1.trim().split(", ") {
        let module = succeed(script("generate").args([shape, "200"]), "").stdout;
        common::verify(&module);
        common::assemble(&compile(&module, &[]).stdout);
    }
}

#[test]
fn the_comparison_of_compile_times_runs() {
    let arguments = ["--only", "generated/mixed", "--largest", "20", "--warpsat", env!("CARGO_BIN_EXE_warpsat")];
    let table = succeed(script("compile_time").args(arguments), "").stdout;
    let rows: Vec<_> = table.trim().lines().collect();
    assert!(rows.len() == 3 && rows[2].starts_with("| mixed | "), "{table}");
    assert!(rows.iter().all(|row| row.matches('|').count() == 10), "{table}");
}

#[test]
fn the_comparison_with_the_peers_runs() {
    let (work, mut peers) = (tempfile::tempdir().unwrap(), script("peers"));
    peers.args(["--only", "gemm_naive", "--warpsat", env!("CARGO_BIN_EXE_warpsat")]);
    let builds = "60 0 NVVM\n30 0 LLVM\n10 0 .maxnreg\n20 0 .entry";
    peers.env("LD_LIBRARY_PATH", &*DRIVER).env("MOCK_LOG", work.path().join("log"));
    let table = succeed(peers.envs([("MOCK_PARAMS", GEMM_PARAMS), ("MOCK_BUILDS", builds)]), "").stdout;
    assert!(table.contains("| everyday/gemm_naive | 1920.0 | 960.0 | 320.0 | 3.00x | 3.00x | 1.50x | "), "{table}");
    assert!(table.contains("| **everyday, geometric mean** |  |  |  | 3.00x | 3.00x | 1.50x | "), "{table}");
}

#[test]
fn the_comparison_of_amdgcn_runs() {
    let (warpsat, mut amdgcn) = (std::path::Path::new(env!("CARGO_BIN_EXE_warpsat")), script("amdgcn"));
    amdgcn.args(["--only", "matvec_rows", "--warpsat"]).arg(warpsat);
    // `cargo test --workspace` builds the interpreter. Otherwise the script does.
    let interpreter = Some(warpsat.with_file_name("warpsat-amdsim")).filter(|path| path.exists());
    let table = succeed(amdgcn.args(interpreter.map(|path| format!("--interpreter={}", path.display()))), "").stdout;
    // For each GPU, a row of counts and one of times.
    assert_eq!(table.matches("| everyday/matvec_rows | ").count(), 4, "{table}");
    assert_eq!(table.matches("- default: instructions ").count(), 2, "{table}");
}

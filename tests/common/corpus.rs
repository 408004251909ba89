//! The modules to test on. clang makes most of them on first use, since they embed vendor libraries.

use super::{files, path, stem, succeed, tool};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone)]
pub struct Sample {
    pub name: String,
    source: PathBuf,
    /// clang's arguments; none for a file that warpsat reads as it is.
    arguments: Vec<String>,
}

impl Sample {
    fn new(name: String, source: &Path, arguments: &[&str]) -> Self {
        Self { name, source: source.into(), arguments: arguments.iter().map(|&argument| argument.into()).collect() }
    }

    /// A CUDA file, compiled for sm_90 with these further arguments.
    pub fn cuda(name: String, source: &Path, arguments: &[&str]) -> Self {
        let root = super::cuda_target();
        let paths = [format!("--cuda-path={}", root.display()), format!("-I{}/include/cccl", root.display())];
        let device = ["-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_90", "-Wno-unknown-cuda-version"];
        Self::new(name, source, &[&device, &paths.each_ref().map(String::as_str)[..], arguments].concat())
    }

    /// A HIP or CUDA file, compiled as HIP with `-O3`.
    pub fn hip(source: &Path, gpu: &str) -> Self {
        let (arch, headers) = (format!("--offload-arch={gpu}"), format!("--rocm-path={}", tool("hip").display()));
        let device =
            ["-xhip", &arch, "--cuda-device-only", &headers, "--hip-version=7.1.0", "-includehip/hip_runtime.h"];
        Self::new(format!("hip/{gpu}"), source, &[&["-O3", &device_libraries()], &device[..]].concat())
    }

    pub fn opencl(gpu: &str) -> Self {
        let arguments =
            ["-O3", &device_libraries(), "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", &format!("-mcpu={gpu}")];
        Self::new(format!("opencl/{gpu}"), &path("tests/producers/opencl/kernels.cl"), &arguments)
    }

    /// The text that warpsat reads.
    pub fn text(&self) -> String {
        if self.arguments.is_empty() {
            return std::fs::read_to_string(&self.source).unwrap();
        }
        // Sources include each other, so the key covers them all.
        let mut key = DefaultHasher::new();
        (&self.arguments, succeed(Command::new("clang-22").arg("--version"), "").stdout).hash(&mut key);
        let included = [files("tests/producers/cuda", &["cu"]), files("tests/amdgcn_checks/kernels", &["h"])];
        for source in included.iter().flatten().chain([&self.source]) {
            std::fs::read(source).unwrap().hash(&mut key);
        }
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let cached = folder.join(format!("{}-{:016x}.ll", stem(&self.source), key.finish()));
        std::fs::read_to_string(&cached).unwrap_or_else(|_| {
            let mut clang = Command::new("clang-22");
            let text =
                succeed(clang.args(&self.arguments).args(["-S", "-emit-llvm", "-o", "-"]).arg(&self.source), "").stdout;
            let file = tempfile::NamedTempFile::new_in(folder).unwrap();
            std::fs::write(&file, &text).unwrap();
            file.persist(cached).unwrap();
            text
        })
    }
}

pub fn device_libraries() -> String {
    format!("--rocm-device-lib-path={}", tool("rocm/lib/amdgcn/bitcode").display())
}

/// One of `tests/kernels`, such as `everyday/gemm_naive`, as `clang -O3` writes it.
pub fn kernel(name: &str) -> Sample {
    Sample::cuda(name.into(), &path(&format!("tests/kernels/{name}.cu")), &["-O3"])
}

/// Every module that all writers have to handle.
pub fn all() -> Vec<Sample> {
    let mut samples = Vec::new();
    for set in ["everyday", "tuned"] {
        let sources = files(&format!("tests/kernels/{set}"), &["cu"]);
        samples.extend(sources.iter().map(|source| kernel(&format!("{set}/{}", stem(source)))));
    }
    for source in files("tests/producers/cuda", &["cu"]) {
        samples.push(Sample::cuda(format!("cuda/{}", stem(&source)), &source, &["-O3"]));
    }
    for settings in [&["-O0"][..], &["-O3", "-g"], &["-O3", "-ffast-math"], &["-O0", "-g"]] {
        samples.push(Sample::cuda(
            format!("cuda/basic{}", settings.concat()),
            &path("tests/producers/cuda/basic.cu"),
            settings,
        ));
    }
    for gpu in ["gfx942", "gfx1100"] {
        samples.extend([Sample::hip(&path("tests/producers/hip/kernels.hip"), gpu), Sample::opencl(gpu)]);
    }
    samples.extend(["examples", "tests/inputs", "tests/legality/cases"].into_iter().flat_map(stored));
    samples
}

/// The modules in a folder of the repository.
pub fn stored(folder: &str) -> Vec<Sample> {
    let name = |file: &Path| format!("{}/{}", folder.trim_start_matches("tests/"), stem(file));
    files(folder, &["ll", "sexp"]).iter().map(|file| Sample::new(name(file), file, &[])).collect()
}

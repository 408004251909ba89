//! The modules to test on. clang makes most of them on first use, since they embed vendor libraries.

use super::{files, path, stem, succeed, tool};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone)]
pub struct Sample {
    pub name: String,
    source: PathBuf,
    /// The compiler and its arguments; none for a file that warpsat reads as it is.
    command: Vec<String>,
}

impl Sample {
    fn new(name: String, source: &Path, arguments: &[&str]) -> Self {
        let command = [&["clang-22"], arguments, &["-S", "-emit-llvm"]].concat();
        Self { name, source: source.into(), command: command.iter().map(|&word| word.into()).collect() }
    }

    /// A CUDA file, as nvcc's PTX for sm_90.
    pub fn nvcc(source: &Path, arguments: &[&str]) -> Self {
        let command = [&["-ptx", "-arch=sm_90"], arguments].concat().into_iter().map(String::from);
        let name = format!("nvcc/{}{}", stem(source), arguments.concat());
        Self {
            name,
            source: source.into(),
            command: [tool("cuda/bin/nvcc").display().to_string()].into_iter().chain(command).collect(),
        }
    }

    /// The same build, as clang's own PTX.
    fn into_ptx(mut self) -> Self {
        self.command.pop();
        Self { name: self.name + ".ptx", ..self }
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
        let Some((compiler, arguments)) = self.command.split_first() else {
            return std::fs::read_to_string(&self.source).unwrap();
        };
        // Sources include each other, so the key covers them all.
        let mut key = DefaultHasher::new();
        (arguments, succeed(Command::new(compiler).arg("--version"), "").stdout).hash(&mut key);
        let included = [files("tests/producers/cuda", &["cu"]), files("tests/amdgcn_checks/kernels", &["h"])];
        for source in included.iter().flatten().chain([&self.source]) {
            std::fs::read(source).unwrap().hash(&mut key);
        }
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let cached = folder.join(format!("{}-{:016x}", stem(&self.source), key.finish()));
        std::fs::read_to_string(&cached).unwrap_or_else(|_| {
            let text = succeed(Command::new(compiler).args(arguments).args(["-o", "-"]).arg(&self.source), "").stdout;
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

/// PTX from nvcc and from clang.
pub fn ptx() -> Vec<Sample> {
    let basic = path("tests/producers/cuda/basic.cu");
    let sources = files("tests/producers/cuda", &["cu"]);
    let mut samples: Vec<_> = sources.iter().map(|source| Sample::nvcc(source, &[])).collect();
    samples.extend([&["-lineinfo", "--use_fast_math"][..], &["-rdc=true"]].map(|flags| Sample::nvcc(&basic, flags)));
    let by_clang = |source: &PathBuf| {
        Sample::cuda(format!("cuda/{}", stem(source)), source, &["-O3", "-gline-tables-only"]).into_ptx()
    };
    samples.extend(sources.iter().filter(|source| !stem(source).starts_with("cub")).map(by_clang));
    samples
}

/// The modules in a folder of the repository.
pub fn stored(folder: &str) -> Vec<Sample> {
    let name = |file: &Path| format!("{}/{}", folder.trim_start_matches("tests/"), stem(file));
    files(folder, &["ll", "sexp"])
        .iter()
        .map(|file| Sample { name: name(file), source: file.clone(), command: Vec::new() })
        .collect()
}

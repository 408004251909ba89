//! The installed compilers, which turn source files and bitcode into text that warpsat reads.

use crate::files;
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};
use warpsat::ir::{Span, Vendor};
use warpsat::{Diagnostic, Target};

/// The versions whose IR warpsat reads. Distributions put the number in the programs' names.
const LLVM_VERSIONS: RangeInclusive<u32> = 15..=22;
/// For a source file, when neither `--target` nor a flag names a GPU. It is the oldest that CUDA 13 knows.
const DEFAULT_NVIDIA: &str = "sm_75";
const DEFAULT_AMD: &str = "gfx942";
const GPU_FLAGS: [&str; 7] =
    ["arch", "gpu-architecture", "gencode", "generate-code", "cuda-gpu-arch", "offload-arch", "mcpu"];
pub const INSTALL_CUDA: &str = "install the CUDA toolkit, and put its bin folder on the PATH or set CUDA_HOME";

fn error(message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Span::default(), message, help)
}

/// The folders that may hold a CUDA toolkit, the user's choice first.
fn cuda_homes() -> impl Iterator<Item = PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    named.chain(["/usr/local/cuda".into()])
}

fn home_of_nvcc() -> Option<PathBuf> {
    Some(fs::canonicalize(find_nvcc()?).ok()?.parent()?.parent()?.to_owned())
}

/// The toolkit as clang needs it, with its headers. conda keeps those in a folder for each processor.
fn cuda_path_for_clang() -> Option<PathBuf> {
    let own = format!("targets/{}-linux", env::consts::ARCH.replace("aarch64", "sbsa"));
    let mut folders = cuda_homes().chain(home_of_nvcc()).flat_map(|home| [home.clone(), home.join(&own)]);
    folders.find(|folder| folder.join("include/cuda.h").is_file() && folder.join("nvvm").is_dir())
}

pub fn find_nvcc() -> Option<PathBuf> {
    ["nvcc".into()]
        .into_iter()
        .chain(cuda_homes().map(|home| home.join("bin/nvcc")))
        .find_map(|path: PathBuf| which::which(path).ok())
}

pub fn find_libdevice() -> Option<PathBuf> {
    let homes = home_of_nvcc().into_iter().chain(cuda_homes());
    // The second place is Debian's.
    let folders = homes.flat_map(|home| ["nvvm", "lib/nvidia-cuda-toolkit"].map(|folder| home.join(folder)));
    folders.map(|folder| folder.join("libdevice/libdevice.10.bc")).find(|path| path.is_file())
}

/// The newest of the versions of one of LLVM's programs.
fn find_llvm(name: &str) -> Option<PathBuf> {
    let names = LLVM_VERSIONS.rev().map(|version| format!("{name}-{version}"));
    names.chain([name.into(), format!("/opt/rocm/llvm/bin/{name}")]).find_map(|name| which::which(name).ok())
}

/// Runs a program that writes one file, which follows `-o`, and gives that. Its messages go to the user.
fn output_of(command: &mut Command, help: &str) -> Result<Vec<u8>, Diagnostic> {
    let program = Path::new(command.get_program()).display().to_string();
    let cannot_run = |cause: io::Error| error(format!("cannot run {program}: {cause}"), help);
    let folder = tempfile::tempdir().map_err(cannot_run)?;
    let output = folder.path().join("output");
    let Output { status, stderr, .. } =
        command.arg("-o").arg(&output).stdout(io::stderr()).output().map_err(cannot_run)?;
    _ = io::stderr().write_all(&stderr);
    if !status.success() || !output.exists() {
        // An experiment's results keep only this message.
        let messages = String::from_utf8_lossy(&stderr);
        let cause = messages.lines().find(|line| line.contains("error")).map_or(status.to_string(), String::from);
        return Err(error(format!("{program} gave no output: {cause}"), help));
    }
    files::read(&output)
}

/// LLVM IR as text, from bitcode.
pub fn disassemble(bitcode: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let install = "install LLVM, such as with `apt install llvm` or `conda install -c conda-forge llvm-tools`";
    let program =
        find_llvm("llvm-dis").ok_or_else(|| error("LLVM bitcode needs llvm-dis, which was not found", install))?;
    let copy = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(bitcode)?;
        file.rewind().map(|()| file)
    };
    let input = copy().map_err(|cause| error(format!("cannot write a temporary file: {cause}"), "set TMPDIR"))?;
    output_of(Command::new(program).stdin(input), "give whole bitcode, from an LLVM that is not newer than llvm-dis")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Cuda,
    Hip,
    OpenCl,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "cu" => Some(Self::Cuda),
            "hip" => Some(Self::Hip),
            "cl" => Some(Self::OpenCl),
            _ => None,
        }
    }
}

/// The compilation of a source file's device code.
pub struct Compilation<'a> {
    pub path: &'a Path,
    pub language: Language,
    pub target: Option<&'a Target>,
    pub compiler: Option<&'a Path>,
    pub flags: &'a [OsString],
    /// Whether the output is to have the source's lines and names.
    pub lines: bool,
}

impl Compilation<'_> {
    /// Gives PTX from nvcc, and LLVM IR from clang.
    pub fn run(&self) -> Result<Vec<u8>, Diagnostic> {
        files::read(self.path)?;
        let vendor = self.vendor()?;
        let compiler = self.compiler.map_or_else(|| find_compiler(vendor), |given| Ok(given.to_owned()))?;
        let mut command = Command::new(&compiler);
        if is_nvcc(&compiler) {
            self.configure_nvcc(&mut command, vendor)?;
        } else {
            self.configure_clang(&mut command, vendor);
        }
        // A name such as `-x.cu` or `@x.cu` must not look like a flag.
        let is_plain = !self.path.to_string_lossy().starts_with(['-', '@']);
        let path = Path::new(if is_plain { "" } else { "." }).join(self.path);
        let help = "mend the source, choose the compiler with --compiler, or give it flags such as -I after --";
        output_of(command.args(self.flags).arg(path).stdin(Stdio::null()), help)
    }

    fn vendor(&self) -> Result<Vendor, Diagnostic> {
        match (self.language, self.target.map(Target::vendor)) {
            (Language::Cuda, vendor) => Ok(vendor.unwrap_or(Vendor::Nvidia)),
            (_, Some(Vendor::Nvidia)) => {
                Err(error("warpsat compiles HIP and OpenCL only for AMD GPUs", "give a --target such as gfx942"))
            }
            _ => Ok(Vendor::Amd),
        }
    }

    /// The flag that names the GPU, unless the user has given one.
    fn gpu_flag(&self, flag: &str, default: &str) -> Option<String> {
        let names_gpu = |flag: &OsString| {
            let flag = flag.to_string_lossy();
            flag.starts_with('-')
                && flag.trim_start_matches('-').split('=').next().is_some_and(|name| GPU_FLAGS.contains(&name))
        };
        let gpu = self.target.map_or(default.into(), Target::to_string);
        (!self.flags.iter().any(names_gpu)).then(|| format!("{flag}={gpu}"))
    }

    fn configure_nvcc(&self, command: &mut Command, vendor: Vendor) -> Result<(), Diagnostic> {
        if vendor == Vendor::Amd {
            return Err(error("nvcc does not compile for AMD GPUs", "leave out --compiler, or name a clang"));
        }
        let paths = [Ok(self.path.to_owned()), fs::canonicalize(self.path)];
        if paths.iter().flatten().any(|path| path.to_string_lossy().contains(['$', '`', '"'])) {
            let help = "rename it so that its path has none of $, ` and \", or pass --compiler clang";
            return Err(error("nvcc would run a part of this file's path as shell code", help));
        }
        command
            .args(["-ptx", "-x", "cu"])
            .args(self.gpu_flag("-arch", DEFAULT_NVIDIA))
            .args(self.lines.then_some("-lineinfo"));
        Ok(())
    }

    fn configure_clang(&self, command: &mut Command, vendor: Vendor) {
        let (language, gpu): (&[&str], _) = match (self.language, vendor) {
            (Language::OpenCl, _) => {
                (&["-xcl", "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa"], self.gpu_flag("-mcpu", DEFAULT_AMD))
            }
            (_, Vendor::Amd) => (&["-xhip", "--cuda-device-only"], self.gpu_flag("--offload-arch", DEFAULT_AMD)),
            (_, Vendor::Nvidia) => (
                &["-xcuda", "--cuda-device-only", "-Wno-unknown-cuda-version"],
                self.gpu_flag("--cuda-gpu-arch", DEFAULT_NVIDIA),
            ),
        };
        command.args(language).args(gpu).args(["-O3", "-S", "-emit-llvm"]);
        // clang heeds neither variable, and does not know where CUDA 13 keeps CUB. The user's own flags come later, and win.
        if let Some(home) = cuda_path_for_clang().filter(|_| vendor == Vendor::Nvidia) {
            let mut flag = OsString::from("--cuda-path=");
            flag.push(&home);
            command.arg(flag).arg("-idirafter").arg(home.join("include/cccl"));
        }
        // CUDA sources count on their runtime's header without naming it.
        if (self.language, vendor) == (Language::Cuda, Vendor::Amd) {
            command.arg("-includehip/hip_runtime.h");
        }
        if self.lines {
            command.args(["-gline-tables-only", "-fno-discard-value-names"]);
        }
    }
}

pub fn is_nvcc(program: &Path) -> bool {
    program.file_name().is_some_and(|name| name == "nvcc" || name == "nvcc.exe")
}

/// nvcc comes first, since it always suits its own toolkit, and ROCm's clang for the same reason.
fn find_compiler(vendor: Vendor) -> Result<PathBuf, Diagnostic> {
    let (own, needed, install) = match vendor {
        Vendor::Nvidia => (find_nvcc(), "nvcc or clang", INSTALL_CUDA),
        Vendor::Amd => (which::which("amdclang").ok(), "clang", "install ROCm, or clang and rocm-device-libs"),
    };
    let missing = || error(format!("this source file needs {needed}, which was not found"), install);
    own.or_else(|| find_llvm("clang")).ok_or_else(missing)
}

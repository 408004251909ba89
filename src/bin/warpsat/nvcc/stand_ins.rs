//! This program under the names of two of nvcc's tools.
//!
//! - `cicc` runs the real one, and optimizes the PTX that it wrote, in a process whose failure costs nothing.
//! - `ptxas` runs the real one. If that refuses our PTX, or makes worse code of it, nvcc's PTX is put back.

use super::{Result, cannot_run, cubin, pass_on, warn};
use crate::{files, say};
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};
use std::{env, fs};

pub const TOOLS: [&str; 2] = ["cicc", "ptxas"];
/// The variable that names the folder with the stand-ins and their job.
pub const FOLDER: &str = "WARPSAT_NVCC_FOLDER";
const JOB: &str = "job.json";

/// Host code with one of these needs all blocks of a launch to be resident at once.
const COOPERATIVE_LAUNCHES: [&str; 3] =
    ["LaunchCooperativeKernel", "LaunchAttributeCooperative", "ATTRIBUTE_COOPERATIVE"];
/// The toolkit's headers that only declare them.
const DECLARING_HEADERS: [&str; 5] =
    ["cuda.h", "cuda_device_runtime_api.h", "cuda_runtime.h", "cuda_runtime_api.h", "driver_types.h"];

/// What the stand-ins of one run of nvcc have to know.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub folder: PathBuf,
    pub cicc: PathBuf,
    pub ptxas: PathBuf,
    /// For `warpsat opt`.
    pub options: Vec<OsString>,
    pub report: bool,
    pub cooperative: bool,
    /// Whether nvcc goes on to run ptxas.
    pub assembles: bool,
}

/// PTX as nvcc wrote it.
#[derive(Serialize, Deserialize)]
struct Original {
    /// What to call it in messages.
    title: String,
    text: String,
    cooperative: bool,
}

/// Does a tool's work, if nvcc has started this program as that tool.
pub fn run(words: &[OsString]) -> Option<ExitCode> {
    let (program, arguments) = words.split_first()?;
    let tool = TOOLS.into_iter().find(|&tool| Path::new(program).ends_with(tool))?;
    let job: Job = serde_json::from_slice(&fs::read(Path::new(&env::var_os(FOLDER)?).join(JOB)).ok()?).ok()?;
    Some(match tool {
        "cicc" => job.compile(arguments).unwrap_or_else(|error| cannot_run(&job.cicc, &error)),
        _ => job.assemble(arguments).unwrap_or_else(|error| cannot_run(&job.ptxas, &error)),
    })
}

fn value_of<'a>(arguments: &'a [OsString], flag: &str) -> Option<&'a OsStr> {
    arguments.windows(2).find(|pair| pair[0] == flag).map(|pair| &*pair[1])
}

fn with_extension<'a>(arguments: &'a [OsString], extension: &str) -> impl Iterator<Item = &'a Path> {
    arguments.iter().map(Path::new).filter(move |path| path.extension().is_some_and(|own| own == extension))
}

/// The first line that a program wrote about its failure, or else how it ended.
fn complaint(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let line = text.lines().find(|line| ["error", "fatal", "panicked"].iter().any(|word| line.contains(word)));
    line.map_or_else(|| output.status.to_string(), |line| line.trim_start_matches("error: ").into())
}

/// Whether preprocessed source launches a kernel cooperatively.
fn launches_cooperatively(source: &str) -> bool {
    let declares = |marker: &str| {
        let file = marker.split('"').nth(1).and_then(|path| path.rsplit('/').next());
        file.is_some_and(|file| DECLARING_HEADERS.contains(&file))
    };
    let mut mentions = COOPERATIVE_LAUNCHES.iter().flat_map(|name| source.match_indices(name));
    mentions.any(|(at, _)| !source[..at].rfind("\n# ").is_some_and(|marker| declares(&source[marker..at])))
}

impl Job {
    pub fn install(&self) -> Result<()> {
        for tool in TOOLS {
            std::os::unix::fs::symlink(env::current_exe()?, self.folder.join(tool))?;
        }
        Ok(fs::write(self.folder.join(JOB), serde_json::to_vec(self)?)?)
    }

    /// Where the original of this PTX file is kept.
    fn record_of(&self, ptx: &Path) -> PathBuf {
        self.folder.join(BuildHasherDefault::<DefaultHasher>::new().hash_one(ptx).to_string())
    }

    fn compile(&self, arguments: &[OsString]) -> io::Result<ExitCode> {
        let status = Command::new(&self.cicc).args(arguments).status()?;
        if let Some(ptx) = value_of(arguments, "-o").filter(|_| status.success()) {
            let [source, gpu] =
                ["--orig_src_file_name", "-arch"].map(|flag| value_of(arguments, flag).unwrap_or_default().display());
            let mut sources = with_extension(arguments, "ii").filter_map(|path| fs::read(path).ok());
            let cooperative = sources.any(|source| launches_cooperatively(&String::from_utf8_lossy(&source)));
            let title = format!("{source} for {gpu}");
            if let Err(why) = self.optimize(ptx.as_ref(), &title, cooperative, &gpu.to_string()) {
                warn(&title, why);
            }
        }
        Ok(pass_on(status))
    }

    /// For a PTX file that the user gave to nvcc: an optimized copy, or else the file itself.
    pub fn optimized_copy(&self, ptx: &Path) -> PathBuf {
        let title = ptx.display().to_string();
        let copy = || -> Result<PathBuf> {
            // nvcc names its outputs after the file.
            let copy = tempfile::tempdir_in(&self.folder)?.keep().join(ptx.file_name().unwrap_or_default());
            fs::write(&copy, fs::read(ptx)?)?;
            self.optimize(&copy, &title, false, "").map(|()| copy)
        };
        copy().inspect_err(|why| warn(&title, why)).unwrap_or_else(|_| ptx.into())
    }

    /// Replaces a PTX file by its optimized form. After an error, it is as it was.
    fn optimize(&self, ptx: &Path, title: &str, cooperative: bool, gpu: &str) -> Result<()> {
        if !fs::symlink_metadata(ptx)?.is_file() {
            return Err("its PTX does not go to a plain file".into());
        }
        let text = fs::read_to_string(ptx).map_err(|error| format!("its PTX cannot be read: {error}"))?;
        if text.contains("_optix_") {
            return Err("OptiX compiles its PTX in a way of its own".into());
        }
        // A grid's barrier finds its counter through these registers, wherever the launch is.
        let cooperative = cooperative || self.cooperative || text.contains("%envreg");
        let mut warpsat = Command::new(env::current_exe()?);
        warpsat.args(["opt", "-", "--emit", "ptx"]).args(&self.options).args(cooperative.then_some("--cooperative"));
        let optimized = warpsat.stdin(fs::File::open(ptx)?).output()?;
        if !optimized.status.success() {
            return Err(complaint(&optimized).into());
        }
        let new = String::from_utf8(optimized.stdout)?;
        if new.trim_end() != text.trim_end() {
            if !self.assembles {
                self.check_syntax(new.as_bytes(), gpu)?;
            }
            fs::write(self.record_of(ptx), serde_json::to_vec(&Original { title: title.into(), text, cooperative })?)?;
            files::replace(ptx, &new)?;
        }
        if self.report {
            say(&format!("warpsat: {title}\n{}", String::from_utf8_lossy(&optimized.stderr).trim_end()));
        }
        Ok(())
    }

    fn check_syntax(&self, ptx: &[u8], gpu: &str) -> Result<()> {
        let mut file = tempfile::NamedTempFile::with_suffix_in(".ptx", &self.folder)?;
        file.write_all(ptx)?;
        let checked = Command::new(&self.ptxas).args(["--compile-only", "-arch", gpu]).arg(file.path()).output()?;
        if checked.status.success() { Ok(()) } else { Err(refusal(&checked).into()) }
    }

    fn assemble(&self, arguments: &[OsString]) -> io::Result<ExitCode> {
        let mut ptxas = Command::new(&self.ptxas);
        ptxas.args(arguments);
        let original_of = |ptx| serde_json::from_slice::<Original>(&fs::read(self.record_of(ptx)).ok()?).ok();
        let Some((ptx, original)) = with_extension(arguments, "ptx").find_map(|ptx| Some((ptx, original_of(ptx)?)))
        else {
            return ptxas.status().map(pass_on);
        };
        let mut output = ptxas.output()?;
        let fault = if output.status.success() { self.loss(arguments, ptx, &original) } else { Some(refusal(&output)) };
        if let Some(why) = fault {
            // Another ptxas may be reading it, so it changes all at once.
            files::replace(ptx, &original.text)?;
            output = ptxas.output()?;
            // Otherwise the fault is in the user's code, and ptxas says where.
            if output.status.success() {
                warn(&original.title, why);
            }
        }
        _ = io::stdout().write_all(&output.stdout);
        _ = io::stderr().write_all(&output.stderr);
        Ok(pass_on(output.status))
    }

    /// How the code that ptxas has just made is worse than it would be from the original.
    fn loss(&self, arguments: &[OsString], ptx: &Path, original: &Original) -> Option<String> {
        let output = value_of(arguments, "-o")?;
        let mut ours = cubin::functions(&fs::read(output).ok()?)?;
        ours.retain(|function| function.may_have_lost(original.cooperative));
        if ours.is_empty() {
            return None;
        }
        let folder = tempfile::tempdir_in(&self.folder).ok()?;
        let [own_ptx, own_output] = ["nvcc.ptx", "nvcc.cubin"].map(|name| folder.path().join(name));
        fs::write(&own_ptx, &original.text).ok()?;
        let arguments = arguments.iter().map(|word| match word {
            _ if word == ptx => own_ptx.as_os_str(),
            _ if word == output => own_output.as_os_str(),
            _ => word,
        });
        Command::new(&self.ptxas).args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).status().ok()?;
        let theirs = cubin::functions(&fs::read(&own_output).ok()?)?;
        ours.iter().find_map(|new| new.loss(theirs.iter().find(|old| old.name == new.name)?, original.cooperative))
    }
}

fn refusal(output: &Output) -> String {
    format!("ptxas refuses the optimized PTX: {}", complaint(output))
}

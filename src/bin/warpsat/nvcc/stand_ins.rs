//! This program under the names of two of nvcc's tools.
//!
//! - `cicc` runs the real one, and optimizes the PTX that it wrote, in a process whose failure costs nothing.
//! - `ptxas` runs the real one. A function of which that makes worse code gets nvcc's PTX back, and if it refuses our
//!   PTX, the whole file does.

use super::cubin::{self, Function, Loss};
use super::{Result, cannot_run, pass_on, warn};
use crate::{files, say};
use serde::{Deserialize, Serialize};
use std::cell::LazyCell;
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};
use std::{env, fs};
use tempfile::{NamedTempFile, TempPath};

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

/// The arguments, with the second path of each pair in the place of the first.
fn substituted(arguments: &[OsString], pairs: &[(&Path, &Path)]) -> Vec<OsString> {
    let new = |word: &OsString| pairs.iter().find(|pair| pair.0 == word).map_or(word.clone(), |pair| pair.1.into());
    arguments.iter().map(new).collect()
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
        let mut cicc = Command::new(&self.cicc);
        let Some(output) = value_of(arguments, "-o").map(Path::new) else {
            return cicc.args(arguments).status().map(pass_on);
        };
        // What goes to standard output, a device or a link has to pass through a file first.
        let is_stream = output == files::STANDARD || fs::symlink_metadata(output).is_ok_and(|file| !file.is_file());
        let detour = is_stream.then(|| self.temporary("")).transpose()?;
        let ptx = detour.as_deref().unwrap_or(output);
        let status = cicc.args(substituted(arguments, &[(output, ptx)])).status()?;
        if !status.success() {
            return Ok(pass_on(status));
        }
        let [source, gpu] = ["--orig_src_file_name", "-arch"].map(|flag| value_of(arguments, flag).unwrap_or_default());
        let mut sources = with_extension(arguments, "ii").filter_map(|path| fs::read(path).ok());
        let cooperative = sources.any(|source| launches_cooperatively(&String::from_utf8_lossy(&source)));
        let title = format!("{} for {}", source.display(), gpu.display());
        if let Err(why) = self.replace(ptx, &title, cooperative, (is_stream || !self.assembles).then_some(gpu)) {
            warn(&title, why);
        }
        if is_stream {
            let text = fs::read(ptx)?;
            let written =
                if output == files::STANDARD { io::stdout().write_all(&text) } else { files::replace(output, text) };
            if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
                say(&format!("error: cannot write {}: {error}", output.display()));
                return Ok(ExitCode::FAILURE);
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    /// For a PTX file that the user gave to nvcc: an optimized copy, or else the file itself.
    pub fn optimized_copy(&self, ptx: &Path) -> PathBuf {
        let title = ptx.display().to_string();
        let copy = || -> Result<PathBuf> {
            // nvcc names its outputs after the file.
            let copy = tempfile::tempdir_in(&self.folder)?.keep().join(ptx.file_name().unwrap_or_default());
            fs::write(&copy, fs::read(ptx)?)?;
            self.replace(&copy, &title, false, None)?;
            Ok(if self.record_of(&copy).exists() { copy } else { ptx.into() })
        };
        copy().inspect_err(|why| warn(&title, why)).unwrap_or_else(|_| ptx.into())
    }

    /// Replaces a PTX file by its optimized form, whose syntax is first checked if `check_for` names a GPU. After an
    /// error, the file is as it was.
    fn replace(&self, ptx: &Path, title: &str, cooperative: bool, check_for: Option<&OsStr>) -> Result<()> {
        let text = fs::read_to_string(ptx).map_err(|error| format!("its PTX cannot be read: {error}"))?;
        if text.contains("_optix_") {
            return Err("OptiX compiles its PTX in a way of its own".into());
        }
        // A grid's barrier finds its counter through these registers, wherever the launch is.
        let cooperative = cooperative || self.cooperative || text.contains("%envreg");
        let original = Original { title: title.into(), text, cooperative };
        let (optimized, report) = self.optimize(&original, &[])?;
        if optimized.trim_end() != original.text.trim_end() {
            if let Some(gpu) = check_for {
                let file = self.temporary(&optimized)?;
                let checked =
                    Command::new(&self.ptxas).args(["--compile-only", "-arch"]).arg(gpu).arg(&file).output()?;
                accepted(&checked)?;
            }
            fs::write(self.record_of(ptx), serde_json::to_vec(&original)?)?;
            files::replace(ptx, &optimized)?;
        }
        if self.report && !report.is_empty() {
            say(&format!("warpsat: {title}\n{}", report.trim_end()));
        }
        Ok(())
    }

    fn temporary(&self, ptx: &str) -> io::Result<TempPath> {
        let mut file = NamedTempFile::with_suffix_in(".ptx", &self.folder)?;
        file.write_all(ptx.as_bytes()).map(|()| file.into_temp_path())
    }

    /// The optimized PTX, and the report on it.
    fn optimize(&self, original: &Original, skipped: &[Loss]) -> Result<(String, String)> {
        let mut warpsat = Command::new(env::current_exe()?);
        warpsat.arg("opt").arg(self.temporary(&original.text)?.keep()?).args(&self.options);
        warpsat.args(original.cooperative.then_some("--cooperative"));
        let output = warpsat.args(skipped.iter().map(|loss| format!("--skip={}", loss.function))).output()?;
        if !output.status.success() {
            return Err(complaint(&output).into());
        }
        Ok((String::from_utf8(output.stdout)?, String::from_utf8_lossy(&output.stderr).into()))
    }

    fn assemble(&self, arguments: &[OsString]) -> io::Result<ExitCode> {
        let original_of = |ptx| serde_json::from_slice::<Original>(&fs::read(self.record_of(ptx)).ok()?).ok();
        let Some((ptx, original)) = with_extension(arguments, "ptx").find_map(|ptx| Some((ptx, original_of(ptx)?)))
        else {
            return Command::new(&self.ptxas).args(arguments).status().map(pass_on);
        };
        let output = self.assemble_ours(arguments, ptx, &original).or_else(|why| {
            // Another ptxas may be reading it, so it changes all at once.
            files::replace(ptx, &original.text)?;
            let output = Command::new(&self.ptxas).args(arguments).output();
            // Otherwise the fault is in the user's code, and ptxas says where.
            if output.as_ref().is_ok_and(|output| output.status.success()) {
                warn(&original.title, why);
            }
            output
        })?;
        _ = io::stdout().write_all(&output.stdout);
        if ptx.starts_with(&self.folder) {
            // The user knows the file, and not our copy of it.
            let messages = String::from_utf8_lossy(&output.stderr).replace(&*ptx.to_string_lossy(), &original.title);
            _ = io::stderr().write_all(messages.as_bytes());
        } else {
            _ = io::stderr().write_all(&output.stderr);
        }
        Ok(pass_on(output.status))
    }

    /// Runs ptxas on our PTX. If that is worse for some functions, it runs again with those as they came.
    fn assemble_ours(&self, arguments: &[OsString], ptx: &Path, original: &Original) -> Result<Output> {
        let cubin = value_of(arguments, "-o");
        let theirs = LazyCell::new(|| self.functions_of(&original.text, arguments, ptx, cubin?));
        let attempt = || -> Result<(Output, Vec<Loss>)> {
            let output = Command::new(&self.ptxas).args(arguments).output()?;
            accepted(&output)?;
            let ours = cubin.and_then(|path| cubin::functions(path.as_ref())).unwrap_or_default();
            let suspects = ours.iter().filter(|new| new.may_have_lost(original.cooperative));
            Ok((output, suspects.filter_map(|new| new.loss(theirs.as_ref()?, original.cooperative)).collect()))
        };
        let (output, losses) = attempt()?;
        if losses.is_empty() {
            return Ok(output);
        }
        files::replace(ptx, &self.optimize(original, &losses)?.0)?;
        let (output, remaining) = attempt()?;
        if let Some(loss) = remaining.first() {
            return Err(loss.to_string().into());
        }
        if self.report {
            losses.iter().for_each(|loss| say(&format!("warpsat: {}: {loss}, so it stays as it came", original.title)));
        }
        Ok(output)
    }

    /// What ptxas makes of other PTX, with these arguments. `ptx` and `cubin` are the files that they name.
    fn functions_of(&self, text: &str, arguments: &[OsString], ptx: &Path, cubin: &OsStr) -> Option<Vec<Function>> {
        let input = self.temporary(text).ok()?;
        let output = input.with_extension("cubin");
        let arguments = substituted(arguments, &[(ptx, &input), (cubin.as_ref(), &output)]);
        Command::new(&self.ptxas).args(arguments).output().ok()?;
        cubin::functions(&output)
    }
}

fn accepted(ptxas: &Output) -> Result<()> {
    if ptxas.status.success() {
        Ok(())
    } else {
        Err(format!("ptxas refuses the optimized PTX: {}", complaint(ptxas)).into())
    }
}

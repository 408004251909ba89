//! What a dry run of nvcc tells. It is only read: no line of it is ever run.

use super::{Result, stand_ins};
use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use warpsat::Target;

/// The `.maxnreg` that the optimizer may add.
const ADDED_REGISTER_LIMIT: u32 = 64;
/// A dry run lists these among the profile's settings, but in quotes. They come from the environment, and stay there.
const USER_SETTINGS: [&[u8]; 2] = [b"NVCC_PREPEND_FLAGS", b"NVCC_APPEND_FLAGS"];

#[derive(Default)]
pub struct Plan {
    /// The variables that the profile sets, in its order.
    settings: Vec<(OsString, OsString)>,
    /// The commands, as text for a shell.
    steps: Vec<String>,
    messages: Vec<String>,
    /// The words of the steps that run cicc or ptxas, each after the tool's name.
    device_steps: Vec<(&'static str, Vec<String>)>,
}

impl Plan {
    /// Gives nothing if nvcc fails.
    pub fn of(mut nvcc: Command, arguments: &[OsString]) -> Result<Option<Self>> {
        let output = nvcc.arg("--dryrun").args(without_time(arguments)).stdin(Stdio::null()).output();
        output.ok().filter(|output| output.status.success()).map(|output| Self::parse(&output.stderr)).transpose()
    }

    fn parse(listing: &[u8]) -> Result<Self> {
        let mut plan = Self::default();
        for line in listing.split(|&byte| byte == b'\n') {
            let Some(line) = line.strip_prefix(b"#$ ") else {
                plan.messages.push(String::from_utf8_lossy(line).into());
                continue;
            };
            let name = line.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
            if plan.steps.is_empty() && line.get(name) == Some(&b'=') {
                let (name, value) = (&line[..name], &line[name + 1..]);
                if !USER_SETTINGS.contains(&name) {
                    plan.settings.push((OsStr::from_bytes(name).into(), OsStr::from_bytes(value).into()));
                }
                continue;
            }
            let step = String::from_utf8_lossy(line);
            let program = step.split(' ').next().unwrap_or_default().trim_matches('"').rsplit('/').next();
            if let Some(tool) = stand_ins::TOOLS.into_iter().find(|&tool| program == Some(tool)) {
                plan.device_steps.push((tool, shlex::split(&step).ok_or("nvcc's commands have unpaired quotes")?));
            }
            plan.steps.push(step.into());
        }
        Ok(plan)
    }

    /// Code that is built for a debugger has to stay as it was written.
    pub fn wants_optimizing(&self) -> bool {
        !self.device_steps.is_empty() && !self.has(&["g", "device-debug"])
    }

    pub fn assembles(&self) -> bool {
        self.device_steps.iter().any(|step| step.0 == "ptxas")
    }

    /// The PTX files that the user gives to ptxas. An output can have such a name too, and with `-ptx` ptxas checks it.
    pub fn given_ptx(&self) -> BTreeSet<&str> {
        let outputs = self.values(&["o"]);
        let words = self.device_steps.iter().filter(|step| step.0 == "ptxas").flat_map(|step| &step.1);
        words.map(String::as_str).filter(|word| word.ends_with(".ptx") && !outputs.contains(word)).collect()
    }

    /// For each flag of cicc or ptxas with one of these names, its value or the word that follows it.
    fn values(&self, names: &[&str]) -> Vec<&str> {
        let words = self.device_steps.iter().flat_map(|step| &step.1).map(String::as_str);
        let pairs = words.clone().zip(words.skip(1).chain([""])).filter(|pair| pair.0.starts_with('-'));
        let flags = pairs.map(|(word, next)| word.split_once('=').unwrap_or((word, next)));
        flags.filter(|flag| names.contains(&flag.0.trim_start_matches('-'))).map(|flag| flag.1).collect()
    }

    fn has(&self, names: &[&str]) -> bool {
        !self.values(names).is_empty()
    }

    /// Fails if the PTX that we would write is not what runs, or if we cannot see how it is assembled.
    pub fn check(&self) -> Result<()> {
        if self.has(&["optf", "options-file"]) {
            return Err("ptxas has options in a file".into());
        }
        let is_too_old = |gpu: &str| Target::is_too_old(&gpu.replace("compute_", "sm_"));
        if self.values(&["arch"]).into_iter().all(is_too_old) {
            return Err(
                format!("it is only for GPUs before {0}; pass -arch={0} or later", Target::OLDEST_NVIDIA).into()
            );
        }
        if self.has(&["emit-optix-ir"]) {
            return Err("OptiX IR is not PTX".into());
        }
        if self.has(&["lto", "olto"]) && !self.assembles() {
            return Err("with -dlto, the linker makes the code from NVVM IR, and no PTX is assembled".into());
        }
        Ok(())
    }

    /// Whether the command line limits the registers in a way that a `.maxnreg` of ours would undo.
    pub fn limits_registers(&self) -> bool {
        let is_low = |limit: &str| limit.parse().map_or(true, |limit: u32| limit < ADDED_REGISTER_LIMIT);
        self.values(&["maxreg", "maxrregcount"]).into_iter().any(is_low) || self.has(&["maxntid", "minnctapersm"])
    }

    fn setting(&self, name: &str) -> Option<&OsStr> {
        self.settings.iter().rfind(|setting| setting.0 == name).map(|setting| &*setting.1)
    }

    fn search_path(&self) -> OsString {
        self.setting("PATH").map(Into::into).or_else(|| env::var_os("PATH")).unwrap_or_default()
    }

    /// The program that nvcc would run.
    pub fn tool(&self, name: &str) -> Result<PathBuf> {
        let folders =
            self.setting("CICC_PATH").filter(|_| name == "cicc").map_or_else(|| self.search_path(), Into::into);
        which::which_in(name, Some(folders), ".").map_err(|_| format!("nvcc's {name} was not found").into())
    }

    /// nvcc with its profile's settings, but with the tools in `folder` before its own.
    pub fn divert(&self, nvcc: &Path, folder: &Path) -> Result<Command> {
        let libdevice = self.setting("NVVMIR_LIBRARY_DIR").ok_or("nvcc does not use a profile")?;
        let search_path = env::join_paths([folder.into()].into_iter().chain(env::split_paths(&self.search_path())))?;
        let mut command = Command::new(nvcc);
        command.envs(self.settings.iter().cloned()).env("PATH", search_path).env("CICC_PATH", folder);
        command.env(stand_ins::FOLDER, folder).args(["--dont-use-profile", "--libdevice-directory"]).arg(libdevice);
        Ok(command)
    }

    /// The order of the steps and the names of temporary files differ from run to run.
    pub fn is_like(&self, other: &Self) -> bool {
        fn lasting_words(plan: &Plan) -> Vec<&str> {
            let words = plan.steps.iter().flat_map(|step| step.split_whitespace());
            let mut words: Vec<_> = words.filter(|word| !word.contains("tmpxft_")).collect();
            words.sort_unstable();
            words
        }
        self.messages == other.messages && lasting_words(self) == lasting_words(other)
    }
}

/// Even a dry run adds rows to the table of `--time`.
fn without_time(arguments: &[OsString]) -> impl Iterator<Item = &OsString> {
    let is_flag = |word: &[u8]| matches!(word, b"-time" | b"--time");
    let is_part = move |index: usize| {
        arguments[index].as_bytes().split(|&byte| byte == b'=').next().is_some_and(is_flag)
            || index > 0 && is_flag(arguments[index - 1].as_bytes())
    };
    (0..arguments.len()).filter(move |&index| !is_part(index)).map(|index| &arguments[index])
}

#[cfg(test)]
mod tests {
    use super::Plan;

    /// CUDA 13, which the other tests run, no longer has these GPUs.
    #[test]
    fn a_build_for_old_gpus_alone_is_refused() {
        let check = |gpus: [u32; 2]| {
            let listing = gpus.map(|gpu| format!("#$ cicc -arch compute_{gpu} k.ii\n#$ ptxas -arch=sm_{gpu} k.ptx\n"));
            Plan::parse(listing.concat().as_bytes()).unwrap().check().map_err(|why| why.to_string())
        };
        assert!(check([52, 61]).unwrap_err().contains("pass -arch=sm_70"));
        assert_eq!(check([52, 70]), Ok(()));
    }
}

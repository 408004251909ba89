//! `warpsat nvcc`.
//!
//! nvcc stays in charge of the build, so its files, messages and threads are its own. It finds its tools through
//! variables that its profile sets. A dry run shows them, and the real run gets them with `--dont-use-profile`, but
//! with stand-ins for two of the tools: see [`stand_ins`].

mod cubin;
mod plan;
pub mod stand_ins;

use crate::{say, tools};
use clap::Args;
use plan::Plan;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use stand_ins::Job;
use std::error::Error;
use std::ffi::OsString;
use std::fmt::Display;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use tempfile::TempDir;
use warpsat::Configuration;

/// Why something is built without warpsat.
type Result<T> = std::result::Result<T, Box<dyn Error>>;

const REPORT: &str = "--report";
/// A shell's status for a command that it cannot find.
const NOT_FOUND: u8 = 127;

#[derive(Args)]
#[command(
    override_usage = "warpsat [OPTIONS] nvcc [ARGUMENTS]...",
    after_help = "warpsat's options go before `nvcc`, which can also be a path. All that follows is nvcc's.

Examples:
  warpsat nvcc -arch=sm_90 app.cu -o app
  make NVCC=\"warpsat --report nvcc\"
  cmake -B build -DCMAKE_CUDA_COMPILER_LAUNCHER=warpsat"
)]
pub struct Nvcc {
    /// Say what changed in each function
    #[arg(long)]
    report: bool,
    #[command(flatten)]
    configuration: Configuration,
    #[arg(last = true, required = true, hide = true)]
    command: Vec<OsString>,
}

/// The place of `nvcc` in `warpsat OPTIONS nvcc ARGUMENTS`.
fn position(words: &[OsString]) -> Option<usize> {
    let at = words.iter().skip(1).position(|word| tools::is_nvcc(word.as_ref()))? + 1;
    (at == 1 || words[1].as_encoded_bytes().starts_with(b"-")).then_some(at)
}

/// A command line as clap is to see it: `warpsat nvcc OPTIONS -- nvcc ARGUMENTS`. Others stay as they are.
pub fn reorder(mut words: Vec<OsString>) -> Vec<OsString> {
    if let Some(at) = position(&words) {
        words.insert(at, "--".into());
        words.insert(1, "nvcc".into());
    }
    words
}

fn warn(what: &str, why: impl Display) {
    say(&format!("warpsat: warning: {what} is not optimized: {why}"));
}

/// Ends as a child has ended.
fn pass_on(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8))
}

fn cannot_run(program: &Path, error: &io::Error) -> ExitCode {
    say(&format!("error: cannot run {}: {error}\n = help: {}", program.display(), tools::INSTALL_CUDA));
    NOT_FOUND.into()
}

impl Nvcc {
    pub fn run(&self) -> ExitCode {
        // A wrong rule or cost file stops the build. Later, it would only be a warning for each file.
        let Ok(options) = self.configuration.load().inspect_err(|message| say(message)) else {
            return ExitCode::FAILURE;
        };
        // The mark in the PTX does not reach the program.
        for rule in options.rules.iter().flat_map(|rules| rules.unproved()) {
            say(&format!(
                "warpsat: warning: UNPROVED: the kernels may be wrong, since nothing has checked `{}`",
                rule.name.escape_debug()
            ));
        }
        // As a launcher, `warpsat nvcc` gets the compiler's path as well.
        let at = usize::from(self.command.get(1).is_some_and(|word| tools::is_nvcc(word.as_ref())));
        let (program, arguments) = (PathBuf::from(&self.command[at]), &self.command[at + 1..]);
        let program = (program == Path::new("nvcc")).then(tools::find_nvcc).flatten().unwrap_or(program);
        let error = match self.prepare(&program, arguments) {
            Ok(Some((mut command, folder))) => match supervise(&mut command) {
                Ok(status) => {
                    drop(folder);
                    return pass_on(status);
                }
                Err(error) => error,
            },
            plain => {
                plain.err().into_iter().for_each(|why| warn("this build", why));
                Command::new(&program).args(arguments).exec()
            }
        };
        cannot_run(&program, &error)
    }

    /// nvcc with the stand-ins, and the folder that holds them; or nothing, if there is nothing to optimize.
    fn prepare(&self, program: &Path, arguments: &[OsString]) -> Result<Option<(Command, TempDir)>> {
        if arguments.iter().any(|word| word == "--dryrun" || word == "-dryrun") {
            return Ok(None);
        }
        if arguments.iter().any(|word| word.to_string_lossy().contains("/dev/fd/")) {
            return Err("it reads from a pipe, which the dry run would empty".into());
        }
        // If nvcc refuses its arguments, it is to say so itself.
        let Some(plan) = Plan::of(Command::new(program), arguments)?.filter(Plan::wants_optimizing) else {
            return Ok(None);
        };
        plan.check()?;
        let folder = tempfile::Builder::new().prefix("warpsat").tempdir()?;
        let words: Vec<OsString> = std::env::args_os().collect();
        let own_options = words[1..position(&words).unwrap_or(1)].iter().filter(|&word| word != REPORT).cloned();
        let job = Job {
            folder: folder.path().into(),
            cicc: plan.tool("cicc")?,
            ptxas: plan.tool("ptxas")?,
            options: own_options.chain(plan.limits_registers().then(|| "--cooperative".into())).collect(),
            report: self.report,
            cooperative: self.configuration.options.cooperative,
            assembles: plan.assembles(),
        };
        job.install()?;
        let diverted = || plan.divert(program, &job.folder);
        if Plan::of(diverted()?, arguments)?.is_none_or(|new| !new.is_like(&plan)) {
            return Err("nvcc acts differently when it is not to use its profile".into());
        }
        let mut arguments = arguments.to_vec();
        for ptx in plan.given_ptx() {
            match &mut arguments.iter_mut().filter(|word| *word == ptx).collect::<Vec<_>>()[..] {
                [word] => **word = job.optimized_copy(ptx.as_ref()).into(),
                _ => warn(ptx, "it has to be named once, on the command line itself"),
            }
        }
        let mut command = diverted()?;
        command.args(arguments);
        Ok(Some((command, folder)))
    }
}

/// Runs nvcc to its end. Signals go to it, so that it removes its files, and we ours.
fn supervise(command: &mut Command) -> io::Result<ExitStatus> {
    let mut child = command.spawn()?;
    let id = rustix::process::Pid::from_child(&child);
    if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM]) {
        let forward = move || {
            for signal in signals.forever().filter_map(rustix::process::Signal::from_named_raw) {
                _ = rustix::process::kill_process(id, signal);
            }
        };
        std::thread::spawn(forward);
    }
    child.wait()
}

//! `warpsat run`, and what `warpsat check` shares with it.

use crate::source::{self, Input, Reader, Source};
use crate::{files, say};
use clap::{Args, ValueEnum};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use warpsat::exec::{Contents, FaultKind, Launch, LaunchFile, limits};

pub const FAULTY: u8 = 1;
pub const BAD_INPUT: u8 = 2;
pub const NO_ANSWER: u8 = 3;
/// How many elements of a buffer are shown, without `--all`.
const SHOWN: usize = 8;

#[derive(Args)]
#[command(after_help = "Example:
  warpsat run kernel.cu --launch kernel.json

Exit status: 0 it ran; 1 it has a fault; 2 bad input; 3 the executor cannot run it")]
pub struct Run {
    #[arg(help = source::INPUT)]
    input: PathBuf,
    /// The launch file, which names the kernel and gives its arguments
    #[arg(long, value_name = "FILE")]
    launch: PathBuf,
    /// Which of the file's launches to run
    #[arg(long, default_value = "small")]
    size: Size,
    /// The seed of random fills and of the schedule [default: the launch's]
    #[arg(long)]
    seed: Option<u64>,
    /// Give up after this many steps, each about one instruction of one warp
    #[arg(long, default_value_t = limits::STEPS)]
    steps: u64,
    /// Print every element of the buffers that the kernel wrote
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    reader: Reader,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Size {
    Small,
    Large,
}

impl Source {
    /// The kernel's name and one launch, from a launch file.
    pub fn launch(&self, size: Size) -> Result<(String, Launch), String> {
        let file = LaunchFile::parse(&self.text).map_err(|error| self.render(&error))?;
        let (launch, name) = match size {
            Size::Small => (file.small, "small"),
            Size::Large => (file.large, "large"),
        };
        let missing =
            || self.complain(&format!("the file has no `{name}` launch"), "add one, with `grid`, `block` and `args`");
        Ok((file.kernel, launch.ok_or_else(missing)?))
    }

    /// For a launch file that does not fit its kernel.
    pub fn unfit(&self, message: &str) -> String {
        self.complain(message, "make the launch fit the kernel; arguments count from 0")
    }
}

pub fn print(text: &str) -> Result<(), String> {
    files::write(Path::new(files::STANDARD), text).map_err(|error| warpsat::render(&error, "<stdout>", ""))
}

/// An error is the whole message about bad input.
pub fn finish(status: Result<u8, String>) -> ExitCode {
    status.inspect_err(|message| say(message)).unwrap_or(BAD_INPUT).into()
}

impl Run {
    pub fn run(&self) -> Result<u8, String> {
        let Input { module, source: input, .. } = self.reader.read(&self.input)?;
        let launch_file = Source::read(&self.launch)?;
        let (kernel, mut launch) = launch_file.launch(self.size)?;
        let program = warpsat::program(&module, &kernel).map_err(|error| input.render(&error))?;
        launch.seed = self.seed.unwrap_or(launch.seed);
        match program.run_for(&launch, self.steps) {
            Ok(outcome) => {
                let mut text: String = outcome.printed.iter().map(|call| &*call.1).collect();
                text.extend((!text.is_empty() && !text.ends_with('\n')).then_some('\n'));
                text.extend(
                    outcome.memory.iter().filter(|contents| contents.written).map(|contents| self.show(contents)),
                );
                text.extend(
                    outcome
                        .depends_on_schedule
                        .then_some("threads met at atomics, so another seed may give other results\n"),
                );
                print(&format!("{text}{}\n", outcome.counts)).map(|()| 0)
            }
            Err(fault) if fault.kind == FaultKind::BadLaunch => Err(launch_file.unfit(&fault.message)),
            Err(fault) => {
                say(&warpsat::render_fault(&fault, &input.name, &input.text));
                Ok(if matches!(fault.kind, FaultKind::CannotRun | FaultKind::Endless) { NO_ANSWER } else { FAULTY })
            }
        }
    }

    fn show(&self, contents: &Contents) -> String {
        let (count, shown) = (contents.elements().len(), if self.all { usize::MAX } else { SHOWN });
        let values = contents
            .elements()
            .take(shown)
            .map(|bits| bits.map_or("poison".into(), |bits| contents.element.show(bits)));
        let values: Vec<_> = values.chain((count > shown).then(|| "...".into())).collect();
        format!("{} ({count} x {}): {}\n", contents.owner, contents.element, values.join(" "))
    }
}

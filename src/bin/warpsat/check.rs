//! `warpsat check`.

use crate::run::{FAULTY, NO_ANSWER, Size, print};
use crate::source::{self, Input, Reader, Source};
use crate::{files, progress, say};
use clap::Args;
use std::path::PathBuf;
use warpsat::exec::check::{Difference, Options};
use warpsat::exec::{FaultKind, LaunchFile};
use warpsat::{Checked, Module, Verdict};

#[derive(Args)]
#[command(after_help = "Examples:
  warpsat check kernel.cu
  warpsat check old.ptx new.ptx --launch kernel.json

Exit status: 0 they agree; 1 they differ; 2 bad input; 3 nothing could be compared")]
pub struct Check {
    #[arg(help = source::INPUT)]
    input: PathBuf,
    /// Another version of INPUT, from any compiler [default: INPUT as warpsat optimizes it]
    other: Option<PathBuf>,
    /// Check this file's kernel, on its small launch and variations [default: launches derived from the parameters]
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// Check only this kernel
    #[arg(long, value_name = "NAME", conflicts_with = "launch")]
    kernel: Option<String>,
    /// How many launches to compare for each kernel, unless they run long
    #[arg(long, value_name = "COUNT", default_value_t = Options::default().launches as u32, value_parser = clap::value_parser!(u32).range(1..))]
    launches: u32,
    /// Another seed tries other launches
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also write the first counterexample to this launch file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    configuration: warpsat::Configuration,
    #[command(flatten)]
    reader: Reader,
}

impl Check {
    /// An error is the whole message.
    pub fn run(&self) -> Result<u8, String> {
        let mut first = self.reader.read(&self.input)?;
        let other = self.other.as_deref().map(|path| self.reader.read(path)).transpose()?;
        let launch_file = self.launch.as_deref().map(Source::read).transpose()?;
        let (kernel, launch) = launch_file.as_ref().map(|file| file.launch(Size::Small)).transpose()?.unzip();
        self.configuration.options.declare(&mut first.module).map_err(|error| first.source.render(&error))?;
        let (input, (second, other)) = (
            &first.source,
            match other {
                Some(Input { module, source, .. }) => (module, Some(source)),
                None => (self.optimized(&first)?, None),
            },
        );

        let options = Options { launch, launches: self.launches as usize, seed: self.seed };
        let kernel = kernel.as_deref().or(self.kernel.as_deref());
        let results = warpsat::check(&first.module, &second, kernel, &options).map_err(|error| input.render(&error))?;
        let skipped = results.iter().find_map(|checked| checked.findings.given_launch.as_ref());
        if let Some((file, fault)) = launch_file.zip(skipped.filter(|fault| fault.kind == FaultKind::BadLaunch)) {
            return Err(file.unfit(&fault.message));
        }
        for checked in &results {
            print(&describe(checked, input, other.as_ref().unwrap_or(input)))?;
        }
        if let Some((path, text)) = self.save.as_ref().zip(results.iter().find_map(counterexample)) {
            files::write(path, &text).map_err(|error| warpsat::render(&error, &files::name(path, "<stdout>"), ""))?;
        }
        match results.iter().map(Checked::verdict).max() {
            Some(Verdict::Differ) => Ok(FAULTY),
            Some(Verdict::Agree) => print("This is testing, not a proof: other launches may differ.\n").map(|()| 0),
            Some(Verdict::NothingCompared) if self.launch.is_some() => Ok(NO_ANSWER),
            Some(Verdict::NothingCompared) => {
                print("A launch file, given with --launch, may help.\n").map(|()| NO_ANSWER)
            }
            None => print("The module has no kernel to compare.\n").map(|()| NO_ANSWER),
        }
    }

    fn optimized(&self, input: &Input) -> Result<Module, String> {
        let mut module = input.module.clone();
        let reports = progress::optimize(&mut module, &input.target()?, &self.configuration.load()?)
            .map_err(|error| input.source.render(&error))?;
        reports.iter().for_each(|report| say(&report.to_string()));
        Ok(module)
    }
}

fn counterexample(checked: &Checked) -> Option<String> {
    let (launch, _) = checked.findings.counterexample.clone()?;
    Some(LaunchFile { kernel: checked.kernel.clone(), small: Some(launch), large: None }.to_string())
}

/// `second` is the text that the second version's instructions point into.
fn describe(checked: &Checked, first: &Source, second: &Source) -> String {
    let shown = |fault, source: &Source| warpsat::render_fault(fault, &source.name, &source.text) + "\n";
    let fault = match (&checked.findings.counterexample, &checked.findings.given_launch) {
        (Some((_, Difference::Fault(fault))), _) => shown(fault, second),
        (None, Some(fault)) if fault.kind != FaultKind::CannotRun => shown(fault, first),
        _ => String::new(),
    };
    let replay = counterexample(checked).map(|launch| format!("This launch file shows it, with --launch:\n{launch}"));
    format!("{checked}\n{fault}{}", replay.unwrap_or_default())
}

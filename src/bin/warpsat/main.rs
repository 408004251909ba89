//! The `warpsat` command.

mod bench;
mod check;
mod corpus;
mod dump;
mod experiment;
mod explain;
mod files;
#[cfg(unix)]
mod nvcc;
mod progress;
mod rules;
mod run;
mod source;
mod tools;

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use source::{Input, Reader};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use warpsat::{Configuration, Diagnostic, Format, Module, Options, Report, Target};

/// An equality-saturation optimizer for GPU kernels
#[derive(Parser)]
#[command(
    version,
    args_override_self = true,
    after_help = "Examples:
  warpsat nvcc -arch=sm_90 app.cu -o app    build as nvcc does, with optimized kernels
  warpsat opt kernel.cu -o kernel.ptx       optimize the kernels of one file
  warpsat explain kernel.cu                 see what is rewritten, and what blocks the rest
  warpsat check kernel.cu                   compare the results before and after, on the CPU

`warpsat help COMMAND` has each command's options and examples."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Optimize the kernels of a module
    Opt(Opt),
    /// Build with nvcc, and optimize each PTX on the way
    #[cfg(unix)]
    Nvcc(nvcc::Nvcc),
    /// Say why each rewrite is legal, and what blocks the others
    Explain(explain::Explain),
    /// Run a launch of a kernel on the CPU, and look for races and other faults
    Run(run::Run),
    /// Test a kernel against its optimized form, or against another version
    Check(check::Check),
    /// Compare results and times on an NVIDIA GPU
    Bench(bench::Bench),
    /// Work with rewrite rules
    #[command(subcommand)]
    Rules(rules::Command),
    /// Measure configurations on a corpus, and write tables and a report
    Experiment(experiment::Experiment),
    /// Print a script that completes warpsat's arguments in a shell
    #[command(after_help = "Examples:
  warpsat completions bash > ~/.local/share/bash-completion/completions/warpsat
  warpsat completions fish > ~/.config/fish/completions/warpsat.fish")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(after_help = "Examples:
  warpsat opt kernel.ptx -o faster.ptx
  warpsat opt kernel.cu --target sm_90 -o kernel.ptx -- -Iinclude -DTILE=32
  warpsat opt kernel.hip --target gfx942 -o kernel.s
  warpsat opt kernel.ll --assume-noalias --emit llvm")]
struct Opt {
    #[arg(help = source::INPUT)]
    input: PathBuf,
    /// The file to write; - is standard output
    #[arg(short, long, value_name = "OUT", default_value = files::STANDARD)]
    output: PathBuf,
    /// The output format [default: by OUT's extension (.ptx, .ll, .sexp), else the target's assembly]
    #[arg(long, value_name = "FORMAT")]
    emit: Option<Emit>,
    /// -O0 reads and emits with no rewrites
    #[arg(short = 'O', value_name = "0", value_parser = ["0"], hide_possible_values = true)]
    unoptimized: Option<String>,
    /// Print the optimizer's statistics for every function
    #[arg(long)]
    stats: bool,
    /// Also write each function's largest e-graph, as egraph-serialize's .json or as Graphviz's .dot
    #[arg(long, value_name = "FILE", conflicts_with = "unoptimized", value_parser = dump::file)]
    dump_egraph: Option<dump::File>,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    reader: Reader,
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    Ptx,
    Amdgcn,
    Llvm,
    Sexpr,
}

impl Opt {
    fn format(&self) -> Format {
        match self.emit {
            Some(Emit::Ptx) => Format::Ptx,
            Some(Emit::Amdgcn) => Format::Amdgcn,
            Some(Emit::Llvm) => Format::Llvm,
            Some(Emit::Sexpr) => Format::Sexpr,
            None => Format::from_extension(&self.output.extension().unwrap_or_default().to_string_lossy()),
        }
    }

    /// An error is the whole message.
    fn run(&self) -> Result<(), String> {
        let absolute = |path| std::path::absolute(path).ok();
        if self.dump_egraph.as_ref().is_some_and(|file| absolute(&file.path) == absolute(&self.output)) {
            return Err("error: -o and --dump-egraph name the same file".into());
        }
        let (options, input) = (self.configuration.load()?, self.reader.read(&self.input)?);
        let (target, Input { module, source, .. }) = (input.target()?, input);
        self.dump_egraph.iter().try_for_each(|file| file.write(&module, &source, &target, &options))?;
        let (output, reports) = self.compile(module, &target, &options).map_err(|error| source.render(&error))?;
        files::write(&self.output, &output)
            .map_err(|error| warpsat::render(&error, &files::name(&self.output, "<stdout>"), ""))?;
        for report in reports {
            say(&report.to_string());
            if self.stats {
                say(report.details().trim_end());
            }
        }
        Ok(())
    }

    fn compile(
        &self,
        mut module: Module,
        target: &Target,
        options: &Options,
    ) -> Result<(String, Vec<Report>), Diagnostic> {
        self.format().check(target)?;
        let reports = match self.unoptimized {
            Some(_) => options.declare(&mut module).map(|()| Vec::new())?,
            None => progress::optimize(&mut module, target, options)?,
        };
        Ok((warpsat::emit(&module, target, self.format())?, reports))
    }
}

fn completions(shell: clap_complete::Shell) -> Result<(), String> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "warpsat", &mut script);
    run::print(&String::from_utf8_lossy(&script))
}

/// Unlike `eprintln!`, this does not panic when nobody reads standard error.
fn say(text: &str) {
    if !text.is_empty() {
        _ = writeln!(io::stderr(), "{text}");
    }
}

// The system's allocator takes a sixth of the optimizer's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    #[cfg(unix)]
    let words = match nvcc::stand_ins::run(&words) {
        Some(status) => return status,
        None => nvcc::reorder(words),
    };
    let result = match Cli::parse_from(words).command {
        Command::Opt(opt) => opt.run(),
        #[cfg(unix)]
        Command::Nvcc(nvcc) => return nvcc.run(),
        Command::Explain(explain) => explain.run(),
        Command::Run(run) => return run::finish(run.run()),
        Command::Check(check) => return run::finish(check.run()),
        Command::Bench(bench) => return bench.run().into(),
        Command::Rules(rules) => rules.run(),
        Command::Experiment(experiment) => return run::finish(experiment.run()),
        Command::Completions { shell } => completions(shell),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            say(&message);
            ExitCode::FAILURE
        }
    }
}

//! The long run of the kernel generator.

use clap::Parser;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use warpsat_amdsim::Gpu;
use warpsat_fuzz::{Backend, Detour, Failure, Optimizer, Statistics, Subject, Tape, generate, optimizer, test_subject};

/// Compares random race-free kernels with their optimized forms
#[derive(Parser)]
struct Cli {
    /// How many kernels to test
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// The first kernel's seed; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Stop after this many failures
    #[arg(long, default_value_t = 5)]
    failures: u64,
    /// Write each shrunk failure to this folder, as SEED.ll and SEED.json, instead of printing it
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Print the kernels instead of testing them
    #[arg(long)]
    print: bool,
    /// Run the result as it is read back from its PTX
    #[arg(long, value_name = "DETOUR", conflicts_with = "amdgcn")]
    ptx: Option<Detour>,
    /// Emit assembly for gfx942 or gfx1100, and run that in the interpreter
    #[arg(long, value_name = "GPU")]
    amdgcn: Option<Gpu>,
    /// Let llc write the assembly
    #[arg(long, requires = "amdgcn")]
    llc: bool,
    /// Also let LLVM's passes look for missing waits and hazards
    #[arg(long, requires = "amdgcn")]
    waits: bool,
    /// Leave out the optimizer
    #[arg(long, requires = "amdgcn")]
    no_rewrites: bool,
}

fn save(folder: &Path, seed: u64, failure: &Failure) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join(format!("{seed}.ll")), failure.to_string())?;
    failure.launch.iter().try_for_each(|launch| std::fs::write(folder.join(format!("{seed}.json")), launch.to_string()))
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let seeds = (0..cli.count).map(|index| cli.seed.wrapping_add(index));
    let backend = cli.amdgcn.map(|gpu| Backend { gpu, uses_llc: cli.llc, checks_waits: cli.waits });
    if cli.print {
        seeds.for_each(|seed| println!("{}", generate(&mut Tape::random(seed), backend).text));
        return ExitCode::SUCCESS;
    }
    // Shrinking a panic repeats it many times, so each place speaks once.
    let (report, seen) = (std::panic::take_hook(), std::sync::Mutex::new(std::collections::BTreeSet::new()));
    std::panic::set_hook(Box::new(move |panic| {
        if seen.lock().is_ok_and(|mut seen| seen.insert(panic.location().map(ToString::to_string))) {
            report(panic);
        }
    }));
    let (mut statistics, mut failures, start) = (Statistics::default(), 0, std::time::Instant::now());
    let optimize: Optimizer = &|module| match cli.ptx {
        _ if cli.no_rewrites => Vec::new(),
        Some(detour) => detour.optimize(module),
        None => optimizer(module),
    };
    for seed in seeds {
        let Err(failure) = test_subject(seed, Subject { optimize, backend }, &mut statistics) else { continue };
        println!("; seed {seed} fails");
        match cli.save.as_deref().map(|folder| save(folder, seed, &failure).map_err(|error| (folder, error))) {
            Some(Ok(())) => println!("; {:?}: {}", failure.problem, failure.message),
            Some(Err((folder, error))) => println!("; cannot write to {}: {error}\n{failure}", folder.display()),
            None => println!("{failure}"),
        }
        failures += 1;
        if failures >= cli.failures {
            break;
        }
    }
    eprintln!("{statistics}\nfailures: {failures}, in {:.1} s", start.elapsed().as_secs_f64());
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

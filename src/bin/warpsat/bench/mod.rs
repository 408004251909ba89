//! `warpsat bench`.

mod compare;
mod driver;
mod measure;
mod results;
mod signature;

use crate::run::{BAD_INPUT, FAULTY, NO_ANSWER, print};
use crate::source::{self, Input, Reader, Source};
use crate::{files, progress, say};
use clap::Args;
pub use driver::Gpu;
use measure::{Measurement, Stage};
use results::Results;
use std::path::PathBuf;
use warpsat::exec::{Launch, LaunchFile};
use warpsat::ir::{Function, Space, Span, Type, Vendor};
use warpsat::{Configuration, Diagnostic, Format, Module, Options, Target, Threads};

const REPEATS: u32 = 15;

#[derive(Args)]
#[command(after_help = "Examples:
  warpsat bench kernel.cu --launch kernel.json
  warpsat bench kernel.ll --launch kernel.json --against nvcc.ptx --tune -o best.ptx

Exit status: 0 all builds agree; 1 one differs or fails; 2 bad input; 3 no usable GPU")]
pub struct Bench {
    #[arg(help = source::INPUT)]
    input: PathBuf,
    /// The launch file, which names the kernel and gives its arguments
    #[arg(long, value_name = "FILE")]
    launch: PathBuf,
    /// PTX of the same kernel to compare with; can be repeated, and the first gives the expected results [default: INPUT at -O0]
    #[arg(long, value_name = "PTX")]
    against: Vec<PathBuf>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Also try the kernel with parts of the optimizer switched off, and name the fastest build that agrees
    #[arg(long)]
    tune: bool,
    /// Write the PTX of that build to this file
    #[arg(short, long, value_name = "OUT", requires = "tune")]
    output: Option<PathBuf>,
    /// How many launches of each build to time
    #[arg(long, value_name = "COUNT", default_value_t = REPEATS, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    reader: Reader,
}

/// One version of the kernel.
struct Build {
    name: String,
    ptx: String,
    /// Whether speedups are against it.
    is_baseline: bool,
    is_ours: bool,
}

/// Why there are no results: the exit status, and the whole message.
struct Stop(u8, String);

impl Stop {
    fn driver(status: u8, place: &str, what: &str, error: driver::Error, help: &str) -> Self {
        let diagnostic = Diagnostic::new(Span::default(), format!("{what}: {}", error.0), help);
        Self(status, warpsat::render(&diagnostic, place, ""))
    }
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self(BAD_INPUT, message)
    }
}

type Launches = Vec<(&'static str, Launch)>;

impl Bench {
    pub fn run(&self) -> u8 {
        self.bench().unwrap_or_else(|Stop(status, message)| {
            say(&message);
            status
        })
    }

    fn bench(&self) -> Result<u8, Stop> {
        let (input, launch_file) = (self.reader.read(&self.input)?, Source::read(&self.launch)?);
        let (name, launches) = launches(&launch_file)?;
        let (target, Input { module: plain, source: input, .. }) = (nvidia_target(&input)?, input);
        let (mut module, options) = (plain.clone(), self.configuration.load()?);
        options.declare(&mut module).map_err(|error| input.render(&error))?;
        let program = warpsat::program(&module, &name).map_err(|error| input.render(&error))?;
        let kernel = &module.functions[program.kernel];
        check_parameters(kernel).map_err(|error| input.render(&error))?;
        for (size, launch) in &launches {
            program.check_launch(launch).map_err(|fault| launch_file.unfit(&format!("`{size}`: {}", fault.message)))?;
        }
        let peer = |path: &PathBuf| {
            Source::read(path).map(|file| Build { name: file.name, ptx: file.text, is_baseline: true, is_ours: false })
        };
        let mut builds = self.against.iter().map(peer).collect::<Result<Vec<_>, _>>()?;

        let mut gpu = Gpu::open().map_err(|error| {
            let help = "run this where an NVIDIA GPU and its driver are; `warpsat check` compares results on the CPU";
            Stop::driver(NO_ANSWER, &input.name, "no GPU can be used", error, help)
        })?;
        builds.extend(self.own_builds(&plain, &target, &options).map_err(|error| input.render(&error))?);
        let kernels = load(&gpu, &builds, &name)?;
        let mut results = Results {
            gpu: gpu.name.clone(),
            kernel: &name,
            repeats: self.repeats,
            builds: &builds,
            registers: kernels.iter().map(|kernel| kernel.registers).collect(),
            launches: Vec::new(),
            tuned: self.tune,
        };
        for (size, launch) in &launches {
            let mut stage = Stage::new(&mut gpu, &module, &kernel.params, launch, options.cooperative)?;
            results.launches.push((size, stage.measure(&builds, &kernels, self.repeats)?));
        }
        Ok(self.publish(&results)?)
    }

    /// `module` is the input as it came: the baseline gets no promise, so that a broken one shows as a difference.
    fn own_builds(&self, module: &Module, target: &Target, given: &Options) -> Result<Vec<Build>, Diagnostic> {
        let build = |name: &str, module: &Module, is_baseline| {
            let ptx = warpsat::emit(module, target, Format::Ptx)?;
            Ok::<_, Diagnostic>(Build { name: name.into(), ptx, is_baseline, is_ours: true })
        };

        let candidates = [
            ("warpsat", given.clone()),
            ("warpsat --threads few", Options { threads: Some(Threads::Few), ..given.clone() }),
            ("warpsat --threads many", Options { threads: Some(Threads::Many), ..given.clone() }),
            ("warpsat --cooperative", Options { cooperative: true, ..given.clone() }),
            ("warpsat --no-guards", Options { no_guards: true, ..given.clone() }),
            ("warpsat --no-saturation", Options { no_saturation: true, ..given.clone() }),
        ];
        let mut builds: Vec<Build> = Vec::new();
        for (name, options) in candidates.iter().take(if self.tune { candidates.len() } else { 1 }) {
            let mut optimized = module.clone();
            let reports = progress::optimize(&mut optimized, target, options)?;
            let shown = reports.iter().filter(|report| builds.is_empty() || report.audit_failed());
            shown.for_each(|report| say(&report.to_string()));
            let candidate = build(name, &optimized, false)?;
            if builds.iter().all(|earlier| earlier.ptx != candidate.ptx) {
                builds.push(candidate);
            }
        }
        if self.against.is_empty() || self.tune {
            builds.insert(0, build("warpsat -O0", module, self.against.is_empty())?);
        }
        Ok(builds)
    }

    fn publish(&self, results: &Results) -> Result<u8, String> {
        let text = if self.json { format!("{:#}\n", results.to_json()) } else { results.to_string() };
        match &self.output {
            Some(path) if path == files::STANDARD => say(text.trim_end()),
            _ => print(&text)?,
        }
        if let Some((path, build)) = self.output.as_ref().zip(results.winner()) {
            files::write(path, &build.ptx)
                .map_err(|error| warpsat::render(&error, &files::name(path, "<stdout>"), ""))?;
        }
        Ok(if results.all_agree() { 0 } else { FAULTY })
    }
}

fn load(gpu: &Gpu, builds: &[Build], kernel: &str) -> Result<Vec<driver::Kernel>, Stop> {
    let load = |build: &Build| {
        let help = "give PTX that has the kernel, for this GPU and this driver; `ptxas` says more about errors in it";
        let what = format!("cannot load the kernel `{}`", kernel.escape_debug());
        gpu.load(&build.ptx, kernel).map_err(|error| Stop::driver(BAD_INPUT, &build.name, &what, error, help))
    };
    builds.iter().map(load).collect()
}

/// Times versions of a kernel, each a name and its PTX, and compares their results with the first's.
pub fn time_versions(
    gpu: &mut Gpu,
    (module, kernel): (&Module, &str),
    launch: &Launch,
    cooperative: bool,
    versions: Vec<(String, String)>,
) -> Result<Vec<Measurement>, String> {
    let program = warpsat::program(module, kernel).map_err(|error| error.message)?;
    let function = &module.functions[program.kernel];
    check_parameters(function).map_err(|error| error.message)?;
    program.check_launch(launch).map_err(|fault| fault.message)?;
    let builds =
        Vec::from_iter(versions.into_iter().map(|(name, ptx)| Build { name, ptx, is_baseline: false, is_ours: true }));
    let kernels = load(gpu, &builds, kernel).map_err(|stop| stop.1)?;
    let stage = Stage::new(gpu, module, &function.params, launch, cooperative);
    stage.and_then(|mut stage| stage.measure(&builds, &kernels, REPEATS)).map_err(|stop| stop.1)
}

/// The kernel's name, and each launch of the file with its name, the largest last.
fn launches(file: &Source) -> Result<(String, Launches), String> {
    let LaunchFile { kernel, small, large } = LaunchFile::parse(&file.text).map_err(|error| file.render(&error))?;
    let named = [("small", small), ("large", large)].into_iter().filter_map(|(name, launch)| Some((name, launch?)));
    match named.collect::<Launches>() {
        none if none.is_empty() => Err(file.complain("the file has no launch", "add a `small` or a `large` one")),
        launches => Ok((kernel, launches)),
    }
}

fn nvidia_target(input: &Input) -> Result<Target, String> {
    let target = input.target()?;
    if target.vendor() != Vendor::Nvidia {
        let message = format!("`warpsat bench` runs on NVIDIA GPUs, and this is code for {target}");
        return Err(input.source.complain(&message, "`warpsat check` compares results on the CPU"));
    }
    Ok(target)
}

fn check_parameters(kernel: &Function) -> Result<(), Diagnostic> {
    match kernel.params.iter().position(|param| param.ty == Type::Ptr(Space::SHARED)) {
        Some(index) => {
            let message = format!("parameter {index} points to shared memory, which a CUDA launch cannot pass");
            Err(Diagnostic::new(kernel.symbol.span, message, "use dynamic shared memory, with `shared_bytes`"))
        }
        None => Ok(()),
    }
}

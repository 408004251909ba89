//! The files of a corpus, and working through them on all cores.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// What a folder is searched for.
const EXTENSIONS: [&str; 8] = ["ptx", "ll", "bc", "sexp", "sexpr", "cu", "hip", "cl"];
const TEMPLATE: &str = "{msg} {wide_bar} {pos}/{len}, {elapsed}";
pub const HELP: &str = "give a module, a folder that has some, or a pattern such as `kernels/*.ll`";

/// The files that one entry stands for, which is a file, a folder or a pattern, seen from `base`. An error is a sentence.
pub fn expand(base: &Path, entry: &Path) -> Result<BTreeSet<PathBuf>, String> {
    let (path, literal) =
        (base.join(entry), |path: &Path| PathBuf::from(glob::Pattern::escape(&path.to_string_lossy())));
    if path.exists() && !path.is_dir() {
        return Ok([path].into());
    }
    let pattern = if path.is_dir() { literal(&path).join("**/*") } else { literal(base).join(entry) };
    let matches =
        glob::glob(&pattern.to_string_lossy()).map_err(|error| format!("this pattern is malformed: {}", error.msg))?;
    let is_module =
        |file: &PathBuf| file.is_file() && EXTENSIONS.iter().any(|known| file.extension() == Some(known.as_ref()));
    let files =
        matches.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?.into_iter().filter(is_module);
    Some(files.collect::<BTreeSet<_>>()).filter(|files| !files.is_empty()).ok_or("there is no module here".into())
}

/// Runs `work` with this many threads for its parallel parts, by default one for each core.
pub fn on_threads<T: Send>(
    jobs: Option<NonZeroUsize>,
    work: impl FnOnce() -> Result<T, String> + Send,
) -> Result<T, String> {
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, Into::into)).stack_size(warpsat::STACK_BYTES);
    threads.build().map_err(|error| format!("error: cannot start threads: {error}"))?.install(work)
}

/// A bar on a terminal, which goes through named stages.
pub struct Stages(ProgressBar, std::sync::Mutex<&'static str>);

impl Stages {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear), "".into())
    }

    /// One of a stage's `steps` is done.
    pub fn step(&self, stage: &'static str, steps: usize) {
        if let Ok(mut current) = self.1.lock()
            && std::mem::replace(&mut *current, stage) != stage
        {
            self.0.set_position(0);
            self.0.set_length(steps as u64);
            self.0.set_message(stage);
        }
        self.0.inc(1);
    }
}

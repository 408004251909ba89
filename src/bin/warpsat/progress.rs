//! A progress bar for long runs of the optimizer.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::Duration;
use warpsat::{Diagnostic, Module, Options, Progress, Report, Target};

/// A module with fewer instructions is done before a bar could be read.
const LEAST_INSTRUCTIONS: usize = 20_000;
const TEMPLATE: &str = "optimizing {wide_bar} {human_pos}/{human_len} instructions, {elapsed}";

/// Optimizes, with a bar if the module is large and standard error is a terminal.
pub fn optimize(module: &mut Module, target: &Target, options: &Options) -> Result<Vec<Report>, Diagnostic> {
    let bar = OnceLock::new();
    warpsat::optimize_with_progress(module, target, options, &|Progress { finished, total }| {
        if let Some(bar) = bar.get_or_init(|| start(total)) {
            bar.inc(finished as u64);
        }
    })
}

fn start(total: usize) -> Option<ProgressBar> {
    if total < LEAST_INSTRUCTIONS || !io::stderr().is_terminal() {
        return None;
    }
    let style = ProgressStyle::with_template(TEMPLATE).ok()?;
    let bar = ProgressBar::new(total as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    // The clock moves on while one large function is being worked on.
    bar.enable_steady_tick(Duration::from_millis(200));
    Some(bar)
}

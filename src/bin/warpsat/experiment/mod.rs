//! `warpsat experiment`: every configuration on every module of a corpus.

mod journal;
mod page;
mod plan;
mod plots;
mod results;
mod row;
mod subject;
mod tables;

use crate::bench::{Gpu, time_versions};
use crate::corpus::{self, Stages};
use crate::run::{FAULTY, print};
use crate::{files, say};
use clap::Args;
use journal::Journal;
use plan::{INPUT, Plan, Setting};
use rayon::prelude::*;
use results::Results;
use row::{Metric, Row};
use std::collections::BTreeSet;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use subject::Subject;
use warpsat::ir::{Span, Vendor};
use warpsat::prove::contain_panic;
use warpsat::{Diagnostic, Format, Options};

const OUTPUTS: [&str; 4] = ["results.csv", "rules.csv", "results.json", "report.html"];

#[derive(Args)]
#[command(after_help = "Example:
  warpsat experiment experiments/design.toml -o results

Exit status: 0 all is measured; 1 some kernel failed, and the rest is measured; 2 bad input")]
pub struct Experiment {
    /// The experiment, as TOML
    file: PathBuf,
    /// The folder for the results; work that it already has is not done again [default: FILE's stem, then -results]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Do all the work again
    #[arg(long)]
    fresh: bool,
    /// Use at most this many threads; by default, one for each core
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Experiment {
    /// An error is the whole message.
    pub fn run(&self) -> Result<u8, String> {
        let plan = Plan::read(&self.file)?;
        let folder = self
            .output
            .clone()
            .unwrap_or_else(|| format!("{}-results", self.file.file_stem().unwrap_or_default().display()).into());
        let unwritable = |error: io::Error| {
            let error = Diagnostic::new(
                Span::default(),
                format!("cannot write the results: {error}"),
                "give -o a folder that has room and can be written",
            );
            warpsat::render(&error, &folder.to_string_lossy(), "")
        };
        let (journal, paths) = (folder.join("journal.jsonl"), OUTPUTS.map(|name| folder.join(name)));
        if let Some(path) = paths.iter().find(|path| path.exists() && !journal.exists()) {
            let message = "this file would be overwritten, and no journal beside it shows that an experiment wrote it";
            let error = Diagnostic::new(Span::default(), message, "remove it, or give -o another folder");
            return Err(warpsat::render(&error, &path.to_string_lossy(), ""));
        }
        let journal = std::fs::create_dir_all(&folder).and_then(|()| Journal::open(&journal, self.fresh));
        let run = Run { plan: &plan, journal: journal.map_err(unwritable)?, stages: Stages::new() };
        let (rows, gpu) = corpus::on_threads(self.jobs, || run.all().map_err(unwritable))?;
        let (results, Run { journal, stages, .. }) = (Results::new(&plan, &rows, gpu), run);
        drop(stages);

        let texts = [
            tables::rows_csv(&results).map_err(unwritable)?,
            tables::rules_csv(&results).map_err(unwritable)?,
            tables::json(&results),
            page::page(&results),
        ];
        for (path, text) in paths.into_iter().zip(texts) {
            files::write(&path, &text).map_err(|error| warpsat::render(&error, &path.to_string_lossy(), ""))?;
        }
        print(&tables::markdown(&results))?;
        results.failures().for_each(|(what, why)| say(&format!("{what} failed: {why}")));
        let [fresh, resumed] = [journal.fresh, journal.resumed].map(|count| count.load(Ordering::Relaxed));
        say(&format!("jobs: {fresh} done now, {resumed} done before; see {}", folder.join("report.html").display()));
        Ok(if results.failures().next().is_some() { FAULTY } else { 0 })
    }
}

struct Run<'a> {
    plan: &'a Plan,
    journal: Journal,
    stages: Stages,
}

/// A module, its configuration unless it stays as it came, and the rule to leave out of that.
type Job<'a> = (&'a Subject, Option<&'a Setting>, Option<&'a str>);

fn blank(module: &str, setting: Option<&Setting>) -> Row {
    Row {
        module: module.into(),
        configuration: setting.map_or(INPUT, |setting| &setting.name).into(),
        ..Row::default()
    }
}

/// The rows of some work, or one that says how it failed.
fn or_failure(blank: &Row, work: impl FnOnce() -> Result<Vec<Row>, String>) -> Vec<Row> {
    contain_panic(work).flatten().unwrap_or_else(|why| vec![Row { failure: Some(why), ..blank.clone() }])
}

impl Run<'_> {
    /// Every row, and the name of the GPU if there is one.
    fn all(&self) -> io::Result<(Vec<Row>, Option<String>)> {
        let Plan { corpus, settings, ablated, .. } = self.plan;
        let read = |(name, path): &(String, PathBuf)| {
            let subject = contain_panic(|| Subject::read(self.plan, name, path)).flatten();
            self.stages.step("reading", corpus.len());
            subject.map_err(|why| Box::new(Row { failure: Some(why), ..blank(name, None) }))
        };
        let subjects: Vec<_> = corpus.par_iter().with_max_len(1).map(read).collect();
        let mut rows: Vec<Row> =
            subjects.iter().filter_map(|subject| subject.as_ref().err()).map(|row| *row.clone()).collect();
        let (subjects, settings) =
            (Vec::from_iter(subjects.iter().flatten()), [None].into_iter().chain(settings.iter().map(Some)));
        // A module's first job derives its launches, and its others would wait for that.
        let jobs = settings.clone().flat_map(|setting| subjects.iter().map(move |&subject| (subject, setting, None)));
        rows.extend(self.measure("optimizing", &Vec::from_iter(jobs))?);

        if let Some(setting) = ablated.map(|index| &self.plan.settings[index]) {
            // To leave out a rule that does not fire changes nothing.
            let fired = |subject: &Subject| {
                let own = rows.iter().filter(|row| row.module == subject.name && row.configuration == setting.name);
                BTreeSet::from_iter(
                    own.flat_map(|row| &row.rules).filter(|rule| rule.1.firings > 0).map(|rule| rule.0.as_str()),
                )
            };
            let jobs = subjects
                .iter()
                .flat_map(|&subject| fired(subject).into_iter().map(move |rule| (subject, Some(setting), Some(rule))));
            let ablations = self.measure("ablating", &Vec::from_iter(jobs))?;
            rows.extend(ablations);
        }
        let Ok(mut gpu) = Gpu::open() else { return Ok((rows, None)) };
        for &subject in &subjects {
            for timed in self.time(&mut gpu, subject, &Vec::from_iter(settings.clone()))? {
                let is_same = |row: &&mut Row| {
                    row.subject() == timed.subject()
                        && row.configuration == timed.configuration
                        && row.without.is_none()
                };
                if let Some(row) = rows.iter_mut().find(is_same) {
                    row.metrics.extend(timed.metrics);
                    row.failure = row.failure.take().or(timed.failure);
                }
            }
            self.stages.step("timing", subjects.len());
        }
        Ok((rows, Some(gpu.name)))
    }

    fn measure(&self, stage: &'static str, jobs: &[Job]) -> io::Result<Vec<Row>> {
        let measure = |&(subject, setting, without): &Job| {
            let blank = Row { without: without.map(String::from), ..blank(&subject.name, setting) };
            let rows = self.journal.rows((subject.identity, setting.map(Setting::identity), without), || {
                let fewer = setting.zip(without).map(|(Setting { options, .. }, rule)| Options {
                    rules: Some(options.rules().without(rule).into()),
                    ..options.clone()
                });
                or_failure(&blank, || {
                    subject.measure(fewer.as_ref().or(setting.map(|setting| &setting.options)), &blank)
                })
            });
            self.stages.step(stage, jobs.len());
            rows
        };
        Ok(jobs.par_iter().with_max_len(1).map(measure).collect::<io::Result<Vec<_>>>()?.concat())
    }

    /// Rows with nothing but the times of the kernel that has a launch file.
    fn time(&self, gpu: &mut Gpu, subject: &Subject, settings: &[Option<&Setting>]) -> io::Result<Vec<Row>> {
        let large = subject.launch_files.iter().find_map(|file| Some((&file.kernel, file.large.as_ref()?)));
        let largest =
            large.or_else(|| subject.launch_files.iter().find_map(|file| Some((&file.kernel, file.small.as_ref()?))));
        let Some((kernel, launch)) = largest.filter(|_| subject.target.vendor() == Vendor::Nvidia) else {
            return Ok(Vec::new());
        };
        let row = |setting: Option<&Setting>| Row { kernel: kernel.clone(), ..blank(&subject.name, setting) };
        let identities = Vec::from_iter(settings.iter().flatten().map(|setting| setting.identity()));
        self.journal.rows((subject.identity, identities, gpu.name.clone()), || {
            // A configuration that cannot be built has its failure already.
            let build = |&setting: &Option<&Setting>| {
                let ([_, module], _) =
                    contain_panic(|| subject.build(setting.map(|setting| &setting.options))).flatten().ok()?;
                Some((row(setting), warpsat::emit(&module, &subject.target, Format::Ptx).ok()?))
            };
            let (rows, versions): (Vec<Row>, Vec<String>) = settings.iter().filter_map(build).unzip();
            let versions = rows.iter().map(|row| row.configuration.clone()).zip(versions).collect();
            let cooperative = settings.iter().flatten().any(|setting| setting.options.cooperative);
            or_failure(&row(None), || {
                let times = time_versions(gpu, (&subject.input.module, kernel), launch, cooperative, versions)?;
                let timed = rows.into_iter().zip(times).map(|(row, time)| Row {
                    metrics: [(Metric::GpuMicroseconds, time.microseconds)].into(),
                    failure: time
                        .differences
                        .first()
                        .map(|difference| format!("on the GPU it differs from the input in {difference}")),
                    ..row
                });
                Ok(timed.collect())
            })
        })
    }
}

//! What the rows come to: each configuration against the first, and each rule's part in the ablated one.

use super::plan::{INPUT, Plan};
use super::row::{Metric, Row, RuleWork};
use serde::Serialize;
use std::collections::BTreeMap;

/// Ratios nearer to 1 are rounding.
const LEAST_CHANGE: f64 = 1e-9;
/// What a rule is judged by.
pub const JUDGES: [Metric; 3] = [Metric::ExecutedCost, Metric::GlobalRequests, Metric::EstimatedCost];

pub struct Results<'a> {
    pub plan: &'a Plan,
    pub gpu: Option<String>,
    /// Of those that leave out a rule, only the ones in which that changes the code.
    pub rows: Vec<&'a Row>,
    /// By configuration and kernel, with all rules.
    whole: BTreeMap<(&'a str, (&'a str, &'a str)), &'a Row>,
}

/// One metric of some kernels, against the same kernels in another configuration.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Comparison<'a> {
    pub geometric_mean: f64,
    pub kernels: usize,
    pub lower: usize,
    pub higher: usize,
    #[serde(skip)]
    pub ratios: Vec<(&'a Row, f64)>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct RuleSummary<'a> {
    pub configuration: &'a str,
    pub rule: &'a str,
    #[serde(flatten)]
    pub work: RuleWork,
    pub kernels_fired: usize,
    /// Absent unless its configuration is ablated.
    pub kernels_changed: Option<usize>,
    /// Without the rule, against with it.
    pub without: BTreeMap<Metric, Comparison<'a>>,
}

/// A value of 0 counts as 1, and a kernel that has 0 on both sides does not count.
fn compare<'a>(pairs: impl Iterator<Item = ((&'a Row, Metric), (&'a Row, Metric))>) -> Option<Comparison<'a>> {
    let ratio = |((row, own), (base, theirs)): ((&'a Row, Metric), (&Row, Metric))| {
        let (value, base) = (*row.metrics.get(&own)?, *base.metrics.get(&theirs)?);
        let or_one = |value: f64| if value > 0.0 { value } else { 1.0 };
        (value + base > 0.0).then(|| (row, or_one(value) / or_one(base)))
    };
    let ratios: Vec<_> = pairs.filter_map(ratio).collect();
    let count = |sign: f64| ratios.iter().filter(|entry| sign * (entry.1 - 1.0) > LEAST_CHANGE).count();
    let geometric_mean = (ratios.iter().map(|entry| entry.1.ln()).sum::<f64>() / ratios.len() as f64).exp();
    (!ratios.is_empty()).then_some(Comparison {
        geometric_mean,
        kernels: ratios.len(),
        lower: count(-1.0),
        higher: count(1.0),
        ratios,
    })
}

impl<'a> Results<'a> {
    pub fn new(plan: &'a Plan, rows: &'a [Row], gpu: Option<String>) -> Self {
        let key = |row: &'a Row| (row.configuration.as_str(), row.subject());
        let whole: BTreeMap<_, _> =
            rows.iter().filter(|row| row.without.is_none()).map(|row| (key(row), row)).collect();
        let tells = |row: &&'a Row| {
            row.without.is_none() || whole.get(&key(row)).is_none_or(|with| with.fingerprint != row.fingerprint)
        };
        Self { plan, gpu, rows: rows.iter().filter(tells).collect(), whole }
    }

    /// With [`INPUT`] first.
    pub fn configurations(&self) -> impl Iterator<Item = &'a str> {
        [INPUT].into_iter().chain(self.plan.settings.iter().map(|setting| setting.name.as_str()))
    }

    pub fn baseline(&self) -> &'a str {
        &self.plan.settings[0].name
    }

    pub fn rows_of(&self, configuration: &str) -> impl Iterator<Item = &'a Row> {
        self.rows
            .iter()
            .copied()
            .filter(move |row| row.configuration == configuration && row.without.is_none() && !row.kernel.is_empty())
    }

    /// What failed, and why.
    pub fn failures(&self) -> impl Iterator<Item = (String, &'a str)> {
        self.rows.iter().filter_map(|&row| {
            let parts = [
                ("", Some(&row.module)),
                (" kernel ", Some(&row.kernel)),
                (" as ", Some(&row.configuration)),
                (" without ", row.without.as_ref()),
            ];
            let part = |(lead, name): (&str, Option<&String>)| {
                Some(format!("{lead}`{}`", name.filter(|name| !name.is_empty())?.escape_debug()))
            };
            Some((parts.into_iter().filter_map(part).collect(), row.failure.as_deref()?))
        })
    }

    /// A configuration against the first. Another extractor's arithmetic is against the greedy one's on the same problems.
    pub fn comparison(&self, configuration: &str, metric: Metric) -> Option<Comparison<'a>> {
        compare(self.rows_of(configuration).filter_map(|row| match metric {
            Metric::ArithmeticGreedy => None,
            Metric::ArithmeticChosen | Metric::ArithmeticBound => {
                Some(((row, metric), (row, Metric::ArithmeticGreedy)))
            }
            _ => Some(((row, metric), (*self.whole.get(&(self.baseline(), row.subject()))?, metric))),
        }))
    }

    /// The metrics that some configuration has.
    pub fn metrics(&self) -> Vec<Metric> {
        let is_known = |&metric: &Metric| self.configurations().any(|name| self.comparison(name, metric).is_some());
        Metric::ALL.iter().copied().filter(is_known).collect()
    }

    /// Every rule of the configuration at this position.
    pub fn rules(&self, position: usize) -> Vec<RuleSummary<'a>> {
        let (setting, is_ablated) = (&self.plan.settings[position], self.plan.ablated == Some(position));
        let rows = Vec::from_iter(self.rows_of(&setting.name));
        let summary = |rule: &'a str| {
            let works = || rows.iter().filter_map(|row| row.rules.get(rule));
            let work = works().fold(RuleWork::default(), |sum, one| RuleWork {
                matches: sum.matches + one.matches,
                firings: sum.firings + one.firings,
                nodes: sum.nodes + one.nodes,
                microseconds: sum.microseconds + one.microseconds,
            });
            let changed = self.rows.iter().filter(|row| is_ablated && row.without.as_deref() == Some(rule));
            let changed: BTreeMap<_, &Row> = changed.map(|&row| (row.subject(), row)).collect();
            let judge = |&metric: &Metric| {
                let pairs = rows
                    .iter()
                    .map(|&with| ((changed.get(&with.subject()).copied().unwrap_or(with), metric), (with, metric)));
                Some((metric, compare(pairs).filter(|_| is_ablated)?))
            };
            RuleSummary {
                configuration: &setting.name,
                rule,
                work,
                kernels_fired: works().filter(|work| work.firings > 0).count(),
                kernels_changed: is_ablated.then_some(changed.len()),
                without: JUDGES.iter().filter_map(judge).collect(),
            }
        };
        setting.options.rules().all().iter().map(|rule| summary(&rule.name)).collect()
    }

    pub fn all_rules(&self) -> Vec<RuleSummary<'a>> {
        (0..self.plan.settings.len()).flat_map(|position| self.rules(position)).collect()
    }
}

impl std::fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.4}", self.geometric_mean)?;
        if self.lower + self.higher > 0 { write!(f, " ({}↓ {}↑)", self.lower, self.higher) } else { Ok(()) }
    }
}

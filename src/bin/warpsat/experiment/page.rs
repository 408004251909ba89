//! The report, as one page that needs no other file.

use super::plots;
use super::results::{Results, RuleSummary};
use super::row::{Metric, Row};
use super::tables::{VERSION, legend};
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// How many rules a plot of their work shows.
const BUSIEST: usize = 20;

pub fn page(results: &Results) -> String {
    use Metric::*;
    let plan = results.plan;
    let position = plan.ablated.unwrap_or(0);
    let rules = results.rules(position);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (plan.title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { (plan.title) }
                p { "warpsat " (VERSION) ", seed " (plan.seed) ", " (plan.corpus.len()) " modules. " (legend(results)) }
                (summary(results))
                @if results.failures().next().is_some() {
                    h2 { "Failures" }
                    @for (what, why) in results.failures() { p { (what) } pre { (why) } }
                }
                h2 { "GPU time" }
                p { @if let Some(gpu) = &results.gpu { "On " (gpu) ", for the kernels that have a launch file." } @else { "There was no GPU." } }
                (ratio_plots(results, &[GpuMicroseconds]))
                h2 { "Cost" }
                p { "A dot is a kernel, whose name shows under the pointer. The stroke is the geometric mean." }
                (ratio_plots(results, &[ExecutedCost, EstimatedCost, ArithmeticChosen]))
                h2 { "The executor's counts" }
                (ratio_plots(results, &[WarpInstructions, GlobalRequests, SharedRequests, Synchronizations]))
                h2 { "E-graph growth" }
                (growth(results))
                (ratio_plots(results, &[Nodes, OptimizeMicroseconds]))
                h2 { "Time and matches of each rule" }
                p { "In " code { (plan.settings[position].name) } ", over all kernels." }
                (work(&rules))
                @if plan.ablated.is_some() {
                    h2 { "Leaving one rule out" }
                    (ablation(&rules))
                }
                h2 { "Each kernel" }
                @for name in results.configurations() {
                    details { summary { (name) } (kernels(&Vec::from_iter(results.rows_of(name)))) }
                }
            }
        }
    };
    page.into_string()
}

fn summary(results: &Results) -> Markup {
    let metrics = results.metrics();
    html! {
        div.scrolls { table {
            thead { tr { th { "configuration" } @for metric in &metrics { th title=(metric.meaning()) { (metric.name()) } } } }
            tbody { @for name in results.configurations() { tr {
                th { (name) }
                @for &metric in &metrics { td { @if let Some(comparison) = results.comparison(name, metric) { (comparison.to_string()) } } }
            } } }
        } }
        ul { @for setting in &results.plan.settings {
            li { (setting.name) ": " @if setting.flags.is_empty() { "no flags" } @else { code { (setting.flags) } } }
        } }
    }
}

fn ratio_plots(results: &Results, metrics: &[Metric]) -> Markup {
    html! {
        @for &metric in metrics {
            @let entries = Vec::from_iter(results.configurations().filter_map(|name| Some((name, results.comparison(name, metric)?))));
            @if !entries.is_empty() {
                h3 { (metric.name()) }
                p { (metric.meaning()) @if metric == Metric::ArithmeticChosen { ", against the greedy choice" } }
                (plots::ratios(&entries))
            }
        }
    }
}

fn growth(results: &Results) -> Markup {
    let all = Vec::from_iter(results.configurations().flat_map(|name| results.rows_of(name)).map(plots::growth_of));
    let (passes, most) =
        (all.iter().map(Vec::len).fold(2, usize::max) - 1, all.iter().flatten().copied().fold(1.5, f64::max));
    html! {
        p { "The nodes of each kernel's largest e-graph after each pass, as a multiple of its first size." }
        @for setting in &results.plan.settings {
            (plots::growth(&setting.name, &Vec::from_iter(results.rows_of(&setting.name)), passes, most))
        }
    }
}

/// The rules for which `entry` has a value and a text, the largest values first.
fn ranked<'a>(
    rules: &[RuleSummary<'a>],
    entry: impl Fn(&RuleSummary) -> Option<(f64, String)>,
) -> Vec<(&'a str, f64, String)> {
    let mut entries: Vec<_> =
        rules.iter().filter_map(|rule| entry(rule).map(|(value, text)| (rule.rule, value, text))).collect();
    entries.sort_by(|a, b| b.1.total_cmp(&a.1));
    entries
}

fn work(rules: &[RuleSummary]) -> Markup {
    let times = ranked(rules, |rule| Some((rule.work.microseconds, format!("{:.2} ms", rule.work.microseconds / 1e3))));
    let matches = ranked(rules, |RuleSummary { work, .. }| {
        Some((work.matches as f64, format!("{}; {} fired", work.matches, work.firings)))
    });
    html! {
        @for (title, entries) in [("time", times), ("matches", matches)] {
            h3 { (title) }
            (plots::bars(&Vec::from_iter(entries.into_iter().filter(|entry| entry.1 > 0.0).take(BUSIEST))))
        }
    }
}

fn ablation(rules: &[RuleSummary]) -> Markup {
    let names = |is_one: &dyn Fn(&RuleSummary) -> bool| {
        Vec::from_iter(rules.iter().filter(|rule| is_one(rule)).map(|rule| rule.rule)).join(", ")
    };
    let (idle, needless) = (
        names(&|rule| rule.kernels_fired == 0),
        names(&|rule| rule.kernels_fired > 0 && rule.kernels_changed == Some(0)),
    );
    html! {
        p { "Each figure is without the rule, against with it. So a rule that pays has a bar to the right." }
        @for metric in super::results::JUDGES {
            h3 { (metric.name()) }
            (plots::bars(&ranked(rules, |rule| {
                let comparison = rule.without.get(&metric).filter(|comparison| comparison.lower + comparison.higher > 0)?;
                Some((comparison.geometric_mean.ln(), comparison.to_string()))
            })))
        }
        @for (title, names) in [("Rules that fire, and change no code", needless), ("Rules that never fire", idle)] {
            h3 { (title) }
            p { @if names.is_empty() { "None." } @else { (names) } }
        }
    }
}

fn kernels(rows: &[&Row]) -> Markup {
    let metrics =
        Vec::from_iter(Metric::ALL.iter().filter(|metric| rows.iter().any(|row| row.metrics.contains_key(metric))));
    html! {
        div.scrolls { table {
            thead { tr { th { "kernel" } @for metric in &metrics { th { (metric.name()) } } th.text { "check" } th.text { "changes" } } }
            tbody { @for row in rows { tr {
                td title=(row.module) { (row.kernel) }
                @for metric in &metrics { td { @if let Some(value) = row.metrics.get(metric) { (format!("{value:.0}")) } } }
                td.text { (row.check) }
                td.text { (row.summary) }
            } } }
        } }
    }
}

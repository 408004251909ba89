//! The results as CSV, JSON and Markdown.

use super::results::{JUDGES, Results};
use super::row::Metric;
use serde_json::json;
use std::collections::BTreeMap;
use std::io;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A cell of text, which a spreadsheet does not take for a formula.
fn text(cell: &str) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r', '\'']);
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

fn number(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Each record ends with the version and the seed.
fn csv(results: &Results, heading: Vec<String>, records: impl Iterator<Item = Vec<String>>) -> io::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(heading.into_iter().chain(["warpsat".into(), "seed".into()]))?;
    for record in records {
        writer.write_record(record.into_iter().chain([VERSION.into(), results.plan.seed.to_string()]))?;
    }
    String::from_utf8(writer.into_inner().map_err(io::Error::other)?).map_err(io::Error::other)
}

pub fn rows_csv(results: &Results) -> io::Result<String> {
    let words = ["module", "kernel", "configuration", "without", "check", "failure", "summary"];
    let heading = words.into_iter().chain(Metric::ALL.iter().map(|metric| metric.name())).map(String::from);
    let records = results.rows.iter().map(|row| {
        let [without, failure] = [&row.without, &row.failure].map(|cell| cell.as_deref().unwrap_or(""));
        let words =
            [&row.module, &row.kernel, &row.configuration, without, &row.check, failure, &row.summary].map(text);
        words.into_iter().chain(Metric::ALL.iter().map(|metric| number(row.metrics.get(metric)))).collect()
    });
    csv(results, heading.collect(), records)
}

pub fn rules_csv(results: &Results) -> io::Result<String> {
    let own =
        ["configuration", "rule", "matches", "firings", "nodes", "microseconds", "kernels-fired", "kernels-changed"];
    let judged =
        JUDGES.iter().flat_map(|metric| ["ratio", "lower", "higher"].map(|part| format!("{}-{part}", metric.name())));
    let records = results.all_rules().into_iter().map(|rule| {
        let counts = [rule.work.matches, rule.work.firings, rule.work.nodes].map(|count| count.to_string());
        let others =
            [format!("{:.3}", rule.work.microseconds), rule.kernels_fired.to_string(), number(rule.kernels_changed)];
        let judged = JUDGES.iter().map(|metric| rule.without.get(metric)).flat_map(|found| {
            [found.map(|it| it.geometric_mean), found.map(|it| it.lower as f64), found.map(|it| it.higher as f64)]
                .map(number)
        });
        [rule.configuration, rule.rule].map(text).into_iter().chain(counts).chain(others).chain(judged).collect()
    });
    csv(results, own.map(String::from).into_iter().chain(judged).collect(), records)
}

pub fn json(results: &Results) -> String {
    let configuration = |name: &str| {
        let flags = results.plan.settings.iter().find(|setting| setting.name == name).map(|setting| &setting.flags);
        let ratios = Metric::ALL.iter().filter_map(|&metric| Some((metric, results.comparison(name, metric)?)));
        json!({"name": name, "flags": flags, "ratios": ratios.collect::<BTreeMap<_, _>>()})
    };
    let all = json!({
        "warpsat-results": 1,
        "title": results.plan.title,
        "warpsat": VERSION,
        "platform": format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS),
        "gpu": results.gpu,
        "seed": results.plan.seed,
        "modules": Vec::from_iter(results.plan.corpus.iter().map(|module| &module.0)),
        "configurations": results.configurations().map(configuration).collect::<Vec<_>>(),
        "rules": results.all_rules(),
        "rows": results.rows,
    });
    format!("{all:#}\n")
}

/// What the summary's figures are.
pub fn legend(results: &Results) -> String {
    let ran = |name| results.rows_of(name).filter(|row| row.metrics.contains_key(&Metric::ExecutedCost)).count();
    let (baseline, usual) = (results.baseline(), ran(results.baseline()));
    let others = results.configurations().filter(|name| ran(name) != usual);
    let others: String = others.map(|name| format!(", but {} as `{}`", ran(name), name.escape_debug())).collect();
    let hint = if others.is_empty() { "" } else { " (the column `check` of results.csv says why)" };
    format!(
        "Kernels: {}, of which the executor ran {usual}{others}{hint}. Each figure is the geometric mean of their ratios to `{}`, with how many are lower and higher.",
        results.rows_of(baseline).count(),
        baseline.escape_debug(),
    )
}

/// The main metrics.
pub fn markdown(results: &Results) -> String {
    let minor = [Metric::WarpInstructions, Metric::Instructions, Metric::Rounds, Metric::ArithmeticBound];
    let metrics = Vec::from_iter(results.metrics().into_iter().filter(|metric| !minor.contains(metric)));
    let mut table = vec![Vec::from_iter(
        ["configuration"].into_iter().chain(metrics.iter().map(|metric| metric.name())).map(String::from),
    )];
    table.extend(results.configurations().map(|name| {
        let figures = metrics.iter().map(|&metric| number(results.comparison(name, metric)));
        [name.escape_debug().to_string().replace('|', "\\|")].into_iter().chain(figures).collect()
    }));
    let widths = Vec::from_iter(
        (0..=metrics.len()).map(|column| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)),
    );
    table.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, &width)| format!("| {cell:width$} ")).collect::<String>() + "|\n"
    };
    format!("{}\n\n{}", legend(results), table.iter().map(line).collect::<String>())
}

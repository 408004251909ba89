//! Plots, as HTML and inline SVG that need no script.

use super::results::Comparison;
use super::row::Row;
use maud::{Markup, html};

/// A plot's own units.
const WIDTH: f64 = 600.0;
const GROWTH_SIZE: (f64, f64) = (280.0, 150.0);

/// A bar for each name, with its value and the text of that. Values below 0 go to the left.
pub fn bars(entries: &[(&str, f64, String)]) -> Markup {
    let (least, most) = entries
        .iter()
        .fold((0.0, f64::MIN_POSITIVE), |(least, most): (f64, f64), entry| (least.min(entry.1), most.max(entry.1)));
    let percent = |value: f64| format!("{:.2}%", 100.0 * value / (most - least));
    html! {
        table.plot {
            @for (name, value, text) in entries {
                tr {
                    th { (name) }
                    td.canvas { div.bar.lower[*value < 0.0] style={ "margin-left:" (percent(value.min(0.0) - least)) ";width:" (percent(value.abs())) } {} }
                    td { (text) }
                }
            }
        }
    }
}

/// For each configuration, a dot for each kernel's ratio and a stroke for their mean, on a logarithmic axis.
pub fn ratios(entries: &[(&str, Comparison)]) -> Markup {
    let all = entries.iter().flat_map(|entry| &entry.1.ratios).map(|ratio| ratio.1);
    let (least, most) = all.fold((0.99, 1.01), |(least, most): (f64, f64), ratio| (least.min(ratio), most.max(ratio)));
    let x = |ratio: f64| format!("{:.1}", 20.0 + (WIDTH - 40.0) * (ratio / least).ln() / (most / least).ln());
    let view = format!("0 0 {WIDTH} 18");
    let is_clear_of_one = |end: &f64| end.ln().abs() > (most / least).ln() / 15.0;
    html! {
        table.plot {
            @for (name, comparison) in entries {
                tr {
                    th { (name) }
                    td.canvas { svg viewBox=(view) {
                        line.axis x1=(x(1.0)) x2=(x(1.0)) y1="0" y2="18" {}
                        // Most kernels are unchanged, and one dot does for them all.
                        @let mut ratios = comparison.ratios.iter().filter(|ratio| ratio.1 != 1.0).peekable();
                        @if ratios.peek().is_none() || comparison.lower + comparison.higher < comparison.kernels {
                            circle.same cx=(x(1.0)) cy="9" r="4" {}
                        }
                        @for (row, ratio) in ratios {
                            circle.lower[*ratio < 1.0] cx=(x(*ratio)) cy="9" r="4" { title { (row.kernel) " in " (row.module) ": " (format!("{ratio:.4}")) } }
                        }
                        line.mean x1=(x(comparison.geometric_mean)) x2=(x(comparison.geometric_mean)) y1="1" y2="17" {}
                    } }
                    td { (comparison.to_string()) }
                }
            }
            tr { th {} td.canvas { svg viewBox=(view) {
                @for mark in [least, most].into_iter().filter(is_clear_of_one).chain([1.0]) {
                    text x=(x(mark)) y="13" text-anchor="middle" { (format!("{mark:.2}")) }
                }
            } } }
        }
    }
}

/// The sizes of a kernel's largest e-graph after each pass, as multiples of its first.
pub fn growth_of(row: &Row) -> Vec<f64> {
    let largest = row.growth.iter().max_by_key(|sizes| sizes.last()).map_or(&[][..], Vec::as_slice);
    largest.iter().map(|&nodes| nodes as f64 / largest[0] as f64).collect()
}

/// A line for each kernel. The axes end at `passes`, and at a growth of `most`.
pub fn growth(name: &str, rows: &[&Row], passes: usize, most: f64) -> Markup {
    let (width, height) = GROWTH_SIZE;
    let (x, y) = (
        |pass: usize| 40.0 + (width - 50.0) * pass as f64 / passes as f64,
        |growth: f64| height - 22.0 - (height - 30.0) * growth.ln() / most.ln(),
    );
    let points = |row: &Row| {
        growth_of(row)
            .into_iter()
            .enumerate()
            .map(|(pass, growth)| format!("{:.1},{:.1} ", x(pass), y(growth)))
            .collect::<String>()
    };
    html! {
        figure {
            figcaption { (name) }
            svg viewBox={ "0 0 " (width) " " (height) } {
                polyline.axis points={ (x(0)) "," (y(most)) " " (x(0)) "," (y(1.0)) " " (x(passes)) "," (y(1.0)) } {}
                @for growth in [1.0, most.sqrt(), most] {
                    text x="36" y=(format!("{:.1}", y(growth) + 4.0)) text-anchor="end" { (format!("{growth:.1}×")) }
                }
                @for pass in (0..=passes).step_by(passes.div_ceil(8)) {
                    text x=(format!("{:.1}", x(pass))) y=(height - 6.0) text-anchor="middle" { (pass) }
                }
                @for row in rows {
                    polyline points=(points(row)) { title { (row.kernel) " in " (row.module) } }
                }
            }
        }
    }
}

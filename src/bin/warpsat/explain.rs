//! `warpsat explain`.

use crate::run::print;
use crate::source::{self, Reader};
use clap::Args;
use serde_json::json;
use std::path::PathBuf;
use warpsat::{Configuration, Entry, Explanation};

/// How many entries of a function are shown, without `--all`.
const SHOWN: usize = 12;

#[derive(Args)]
#[command(after_help = "Examples:
  warpsat explain kernel.cu --target sm_90
  warpsat explain kernel.ll --json
  warpsat explain kernel.ll --equal %12 %31")]
pub struct Explain {
    #[arg(help = source::INPUT)]
    input: PathBuf,
    /// Show every entry, not only each function's most valuable
    #[arg(long)]
    all: bool,
    /// Print every entry as JSON
    #[arg(long)]
    json: bool,
    /// Print the proof that two values are equal, such as `%a %b`
    #[arg(long, num_args = 2, value_names = ["A", "B"], action = clap::ArgAction::Set, conflicts_with_all = ["all", "json"])]
    equal: Vec<String>,
    /// The function that has those values [default: the first that has both]
    #[arg(long, value_name = "NAME", requires = "equal")]
    function: Option<String>,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    reader: Reader,
}

impl Explain {
    /// An error is the whole message.
    pub fn run(&self) -> Result<(), String> {
        let (options, input) = (self.configuration.load()?, self.reader.read_with_lines(&self.input)?);
        if let [a, b] = &self.equal[..] {
            let (source, function) = (&input.source, self.function.as_deref());
            let proof =
                warpsat::explain_equality(&input.module, &input.target()?, &options, &source.text, function, [a, b]);
            let help = "they may differ, a rule may be missing or blocked, or --max-growth or --max-passes too low; `warpsat explain` says what blocks loads";
            return print(
                &proof
                    .map_err(|error| source.render(&error))?
                    .ok_or_else(|| source.complain("the rules do not show that these are equal", help))?,
            );
        }
        let explanations =
            warpsat::explain(&input.module, &input.target()?, &options, &input.source.name, &input.source.text)
                .map_err(|error| input.source.render(&error))?;
        let text = if self.json {
            format!("{:#}\n", to_json(&explanations))
        } else {
            explanations.iter().map(|one| self.to_text(one)).collect()
        };
        print(&text)
    }

    fn to_text(&self, explanation: &Explanation) -> String {
        // Notes on the whole function have no site, come last and are always shown.
        let (ranked, notes): (Vec<&Entry>, Vec<&Entry>) =
            explanation.entries.iter().partition(|entry| !entry.sites.is_empty());
        let shown = if self.all { ranked.len() } else { ranked.len().min(SHOWN) };
        let mut text = format!("{}\n", explanation.summary);
        text.extend(
            ranked[..shown]
                .iter()
                .chain(&notes)
                .map(|entry| format!("  {}\n", entry.to_string().replace('\n', "\n  "))),
        );
        text.extend(
            (shown < ranked.len())
                .then(|| format!("  ... and {} of less weight; --all shows them\n", ranked.len() - shown)),
        );
        text
    }
}

fn to_json(explanations: &[Explanation]) -> serde_json::Value {
    let entry = |entry: &Entry| {
        let sites = entry
            .sites
            .iter()
            .map(|site| json!({"file": site.file, "line": site.line, "input_bytes": [site.span.start, site.span.end]}));
        json!({
            "status": if entry.fired { "fired" } else { "blocked" },
            "rule": entry.rule,
            "message": entry.message,
            "remedy": entry.remedy,
            "weight": entry.weight,
            "count": entry.count,
            "sites": sites.collect::<Vec<_>>(),
        })
    };
    let function = |one: &Explanation| json!({"name": one.function, "summary": one.summary, "entries": one.entries.iter().map(entry).collect::<Vec<_>>()});
    json!({"functions": explanations.iter().map(function).collect::<Vec<_>>()})
}

//! `warpsat explain`.

use crate::files;
use clap::Args;
use serde_json::json;
use std::path::{Path, PathBuf};
use warpsat::{Diagnostic, Entry, Explanation, Options, Target};

/// How many entries of a function are shown, without `--all`.
const SHOWN: usize = 12;

#[derive(Args)]
pub struct Explain {
    /// LLVM IR as text, or an s-expression kernel; - is standard input
    input: PathBuf,
    /// Show every entry, not only each function's most valuable
    #[arg(long)]
    all: bool,
    /// Print every entry as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

impl Explain {
    /// An error is the whole message.
    pub fn run(&self) -> Result<(), String> {
        let name = files::name(&self.input, "<stdin>");
        let bytes = files::read(&self.input).map_err(|error| warpsat::render(&error, &name, ""))?;
        let explanations = self
            .explain(&bytes, &name)
            .map_err(|error| warpsat::render(&error, &name, &String::from_utf8_lossy(&bytes)))?;
        let text = if self.json {
            format!("{:#}\n", to_json(&explanations))
        } else {
            explanations.iter().map(|one| self.to_text(one)).collect()
        };
        files::write(Path::new(files::STANDARD), &text).map_err(|error| warpsat::render(&error, "<stdout>", ""))
    }

    fn explain(&self, bytes: &[u8], name: &str) -> Result<Vec<Explanation>, Diagnostic> {
        let text = warpsat::decode(bytes, &self.input.to_string_lossy())?;
        let module = warpsat::read(text)?;
        warpsat::explain(&module, &Target::choose(&module, None)?, &self.options, name, text)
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

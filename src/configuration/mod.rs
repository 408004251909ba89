//! The options of a command that optimizes, with those that name files. This reads files and runs z3, so it comes only
//! with the feature `cli`.

mod costs;
mod passed;
mod rules;

pub use costs::read_costs;
pub use passed::build_identity;
pub use rules::{RuleFile, RuleOptions};

use crate::extraction::{Extractor, Ilp, Tree};
use crate::{Diagnostic, Options, limits};
use clap::{Args, ValueEnum};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use warpsat_ir::Span;

// The comments on the fields are also the command's help.
/// The flags of a command that optimizes.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Configuration {
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub rules: RuleOptions,
    /// How to choose among the equal forms of a value
    #[arg(long, value_name = "NAME", default_value = "greedy", help_heading = "Search")]
    extractor: ExtractorName,
    /// The nodes of branch and bound that `ilp` may spend on one part of a problem
    #[arg(long, value_name = "N", default_value_t = Ilp::DEFAULT_LIMIT, help_heading = "Search")]
    ilp_limit: u64,
    /// A TOML file of changes to the cost model
    #[arg(long, value_name = "FILE", help_heading = "Search")]
    pub costs: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum ExtractorName {
    Greedy,
    Tree,
    Ilp,
}

impl Configuration {
    /// Reads the files, and checks the rules in them. An error is the whole message.
    pub fn load(&self) -> Result<Options, String> {
        let mut options = self.options.clone();
        if let Some(path) = &self.costs {
            let text = read(path)?;
            let table = read_costs(&text).map_err(|error| crate::render(&error, &path.to_string_lossy(), &text))?;
            options.costs = Some(Arc::new(table));
        }
        options.extractor = match self.extractor {
            ExtractorName::Greedy => None,
            ExtractorName::Tree => Some(Arc::new(Tree) as Arc<dyn Extractor>),
            ExtractorName::Ilp => Some(Arc::new(Ilp { limit: self.ilp_limit })),
        };
        options.rules = self.rules.load()?.map(Arc::new);
        // The audit would undo what a rule does that it cannot derive itself.
        options.unaudited = options.rules.iter().flat_map(|rules| rules.unproved()).any(|rule| !rule.is_algebra());
        Ok(options)
    }
}

/// The text of a file of rules, costs or an experiment. An error is the whole message.
pub fn read(path: &Path) -> Result<String, String> {
    let (mut text, most) = (String::new(), limits::INPUT_BYTES as u64 + 1);
    let unreadable =
        |error| Diagnostic::new(Span::default(), format!("cannot read the file: {error}"), "give a file of UTF-8 text");
    let length = File::open(path).and_then(|file| file.take(most).read_to_string(&mut text)).map_err(unreadable);
    length.and_then(limits::check_size).map_err(|error| crate::render(&error, &path.to_string_lossy(), ""))?;
    Ok(text)
}

/// The place of a value in a TOML file.
pub fn span(range: std::ops::Range<usize>) -> Span {
    Span { start: range.start as u32, end: range.end as u32 }
}

/// Reads a TOML file whose key `warpsat-KIND` has the version of its format. `manual` describes that.
pub fn parse_toml<T: serde::de::DeserializeOwned>(text: &str, kind: &str, manual: &str) -> Result<T, Diagnostic> {
    let mistake = |error: toml::de::Error| {
        // serde words it as "unknown field `typo`, expected one of `this`, `that`".
        let mut quoted = error.message().strip_prefix("unknown field").unwrap_or("").split('`').skip(1).step_by(2);
        let otherwise = format!("{manual} describes the format");
        let help = crate::rules::suggest(quoted.next().unwrap_or(""), quoted, &otherwise);
        Diagnostic::new(error.span().map(span).unwrap_or_default(), error.message(), help)
    };
    // A later version may have other keys, so the version comes first.
    let (key, table) = (format!("warpsat-{kind}"), toml::de::DeTable::parse(text).map_err(mistake)?);
    let help = format!("this release reads files that start with `{key} = 1`");
    match table.get_ref().get(&*key) {
        None => Err(Diagnostic::new(Span::default(), format!("the file has no `{key}`"), help)),
        Some(version) if version.get_ref().as_integer().is_none_or(|number| number.as_str() != "1") => {
            Err(Diagnostic::new(span(version.span()), "this version of the format is unknown", help))
        }
        Some(_) => T::deserialize(toml::de::Deserializer::from(table)).map_err(mistake),
    }
}

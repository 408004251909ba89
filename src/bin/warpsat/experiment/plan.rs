//! The experiment's file. `docs/experiments.md` describes its format.

use crate::corpus;
use crate::source::Reader;
use clap::{ArgAction, Args, Command, FromArgMatches};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use toml::{Spanned, Value};
use warpsat::configuration::{self, parse_toml, span};
use warpsat::ir::Span;
use warpsat::rules::suggest;
use warpsat::{Configuration, Diagnostic, Options};

/// The name of the rows about the modules as they came.
pub const INPUT: &str = "input";
const MANUAL: &str = "docs/experiments.md";

/// Flags of the command, each with its value or values.
type Table = BTreeMap<Spanned<String>, Value>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct File {
    #[serde(rename = "warpsat-experiment")]
    _version: u32,
    title: Option<String>,
    corpus: Spanned<Vec<Spanned<PathBuf>>>,
    #[serde(default)]
    launches: Vec<Spanned<PathBuf>>,
    #[serde(default)]
    seed: u64,
    ablate: Option<Spanned<String>>,
    #[serde(default)]
    input: Table,
    configurations: Spanned<BTreeMap<Spanned<String>, Table>>,
}

/// One configuration, ready to use.
pub struct Setting {
    pub name: String,
    /// As a command line would have them.
    pub flags: String,
    /// The text of the files that those name.
    pub texts: Vec<String>,
    pub options: Options,
}

pub struct Plan {
    pub title: String,
    /// Each module's name in the results, and its file.
    pub corpus: Vec<(String, PathBuf)>,
    launch_folders: Vec<PathBuf>,
    pub seed: u64,
    pub reader: Reader,
    /// The others are compared with the first.
    pub settings: Vec<Setting>,
    /// The position of the one that also runs without each of its rules.
    pub ablated: Option<usize>,
}

impl Plan {
    /// An error is the whole message.
    pub fn read(path: &Path) -> Result<Self, String> {
        let (text, base) = (configuration::read(path)?, path.parent().unwrap_or(Path::new("")));
        let render = |error: Diagnostic| warpsat::render(&error, &path.to_string_lossy(), &text);
        let mistake = |at, message: &str, help: &str| render(Diagnostic::new(span(at), message, help));
        let file: File = parse_toml(&text, "experiment", MANUAL).map_err(render)?;

        let mut files = BTreeSet::new();
        for entry in file.corpus.get_ref() {
            files.extend(
                corpus::expand(base, entry.get_ref()).map_err(|why| mistake(entry.span(), &why, corpus::HELP))?,
            );
        }
        let mut tables = Vec::from_iter(file.configurations.get_ref());
        tables.sort_by_key(|entry| entry.0.span().start);
        if files.is_empty() {
            return Err(mistake(file.corpus.span(), "the corpus is empty", corpus::HELP));
        } else if tables.is_empty() {
            return Err(mistake(
                file.configurations.span(),
                "there is no configuration",
                "add `[configurations.default]`",
            ));
        } else if let Some((name, _)) = tables.iter().find(|entry| entry.0.get_ref() == INPUT) {
            return Err(mistake(name.span(), "this name stands for the modules as they came", "choose another"));
        } else if let Some(folder) = file.launches.iter().find(|folder| !base.join(folder.get_ref()).is_dir()) {
            return Err(mistake(folder.span(), "there is no such folder", "give a folder of launch files"));
        }
        let names = || tables.iter().map(|entry| entry.0.get_ref().as_str());
        let position = |name: &Spanned<String>| {
            let unknown = || {
                mistake(
                    name.span(),
                    "there is no such configuration",
                    &suggest(name.get_ref(), names(), "name one of this file"),
                )
            };
            names().position(|known| known == name.get_ref()).ok_or_else(unknown)
        };
        let ablated = file.ablate.as_ref().map(position).transpose()?;

        let setting = |&(name, table): &(&Spanned<String>, &Table)| {
            let (configuration, flags) = from_table::<Configuration>(table, base).map_err(render)?;
            let in_here = |why| {
                format!("{why}\n{}", mistake(name.span(), "this configuration cannot be used", "see the error above"))
            };
            let options =
                Options { timed: true, jobs: Some(NonZeroUsize::MIN), ..configuration.load().map_err(in_here)? };
            let files = configuration.rules.files.iter().chain(&configuration.costs);
            let texts = files.map(|file| configuration::read(file)).collect::<Result<_, _>>()?;
            Ok::<_, String>(Setting { name: name.get_ref().clone(), flags, texts, options })
        };
        let named = |file: PathBuf| (file.strip_prefix(base).unwrap_or(&file).to_string_lossy().into_owned(), file);
        Ok(Self {
            corpus: files.into_iter().map(named).collect(),
            launch_folders: file.launches.iter().map(|folder| base.join(folder.get_ref())).collect(),
            seed: file.seed,
            reader: from_table(&file.input, base).map_err(render)?.0,
            settings: tables.iter().map(setting).collect::<Result<_, _>>()?,
            ablated,
            title: file.title.unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into()),
        })
    }

    /// The files that may have launches of a module's kernel: those in the plan's folders, then the one beside it.
    pub fn launch_files(&self, module: &Path) -> Vec<PathBuf> {
        let beside = module.with_extension("json");
        let elsewhere = self.launch_folders.iter().map(|folder| folder.join(beside.file_name().unwrap_or_default()));
        elsewhere.chain([beside.clone()]).filter(|file| file.is_file()).collect()
    }
}

/// Reads a table whose keys are the flags of `T`, and also gives it as a command line. Files are seen from `base`.
fn from_table<T: Args + FromArgMatches>(table: &Table, base: &Path) -> Result<(T, String), Diagnostic> {
    let command = T::augment_args(Command::new("warpsat").no_binary_name(true).disable_help_flag(true));
    let parse = |words: &[OsString], at: Span| {
        T::from_arg_matches(&command.clone().try_get_matches_from(words).map_err(|error| {
            let text = error.render().to_string();
            let reason = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty()).map(str::trim);
            Diagnostic::new(at, reason.collect::<Vec<_>>().join(" "), "`warpsat help opt` describes each flag")
        })?)
        .map_err(|error| Diagnostic::new(at, error.to_string(), MANUAL))
    };
    let (mut words, mut last, mut shown) = (Vec::new(), vec![OsString::from("--")], Vec::new());
    for (key, value) in table {
        let (name, at) = (key.get_ref().as_str(), span(key.span()));
        let keys = || command.get_arguments().map(|arg| arg.get_long().unwrap_or(arg.get_id().as_str()));
        let (arg, _) = command.get_arguments().zip(keys()).find(|entry| entry.1 == name).ok_or_else(|| {
            let help = suggest(name, keys(), "a key is a flag of `warpsat opt`, without its dashes");
            Diagnostic::new(at, format!("there is no flag `{}`", name.escape_debug()), help)
        })?;
        // Numbers are one value, as in `block = [32, 8]`.
        let numbers = value.as_array().filter(|items| !items.is_empty()).and_then(|items| {
            items.iter().map(|item| Some(item.as_integer()?.to_string())).collect::<Option<Vec<_>>>()
        });
        let value = &numbers.map_or_else(|| value.clone(), |numbers| numbers.join(",").into());
        for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let text = match (value, matches!(arg.get_action(), ArgAction::SetTrue)) {
                (Value::Boolean(false), true) => continue,
                (Value::Boolean(true), true) => None,
                (Value::String(text), false) => Some(text.clone()),
                (Value::Integer(number), false) => Some(number.to_string()),
                (_, true) => {
                    return Err(Diagnostic::new(at, format!("`{name}` is a switch"), "give `true` or `false`"));
                }
                _ => {
                    return Err(Diagnostic::new(
                        at,
                        format!("`{name}` takes a value"),
                        "give a string or a whole number",
                    ));
                }
            };
            shown.push(format!("--{name}{}", text.iter().map(|text| format!(" {text}")).collect::<String>()));
            let is_file = arg.get_value_names().is_some_and(|names| names == ["FILE"]);
            let mut word = OsString::from(if arg.is_positional() { String::new() } else { format!("--{name}") });
            word.push(if text.is_some() && !arg.is_positional() { "=" } else { "" });
            text.into_iter().for_each(|text| word.push(if is_file { base.join(text) } else { text.into() }));
            if arg.is_positional() { last.push(word) } else { words.push(word) }
        }
        // So an error points at the key that brings it.
        parse(&words, at)?;
    }
    Ok((parse(&[words, last].concat(), Span::default())?, shown.join(" ")))
}

impl Setting {
    /// All that its results depend on.
    pub fn identity(&self) -> (&str, &str, &[String]) {
        (&self.name, &self.flags, &self.texts)
    }
}

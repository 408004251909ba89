//! Cost tables as TOML. `docs/workbench.md` describes the format.

use super::{parse_toml, span};
use crate::Diagnostic;
use crate::extraction::{Class, CostTable, Timing};
use crate::rules::{number_type, suggest};
use serde::Deserialize;
use std::collections::BTreeMap;
use toml::Spanned;
use warpsat_ir::{Named, Opcode};

/// No operation takes nearly so many cycles, and sums of them stay finite.
const MAX_CYCLES: f64 = 1e9;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct File {
    #[serde(rename = "warpsat-costs")]
    _version: u32,
    exposed_latency: Option<Spanned<f64>>,
    hoisting_registers: Option<u32>,
    #[serde(default)]
    classes: BTreeMap<Spanned<String>, Cycles>,
    #[serde(default)]
    operations: BTreeMap<Spanned<String>, Cycles>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as `{ latency = 4, issue = 0.5 }`")]
struct Cycles {
    latency: Spanned<f64>,
    issue: Spanned<f64>,
}

fn at_most(number: &Spanned<f64>, most: f64) -> Result<f64, Diagnostic> {
    let outside = || Diagnostic::new(span(number.span()), "this number is out of range", format!("give 0 to {most}"));
    Some(*number.get_ref()).filter(|number| (0.0..=most).contains(number)).ok_or_else(outside)
}

/// The timings of one table, by what `read` makes of their keys.
fn timings<K, C: FromIterator<(K, Timing)>>(
    table: &BTreeMap<Spanned<String>, Cycles>,
    what: &str,
    read: impl Fn(&str) -> Result<K, String>,
) -> Result<C, Diagnostic> {
    let entry = |(key, cycles): (&Spanned<String>, &Cycles)| {
        let unknown =
            |help| Diagnostic::new(span(key.span()), format!("`{}` is no {what}", key.get_ref().escape_debug()), help);
        let timing =
            Timing { latency: at_most(&cycles.latency, MAX_CYCLES)?, issue: at_most(&cycles.issue, MAX_CYCLES)? };
        Ok((read(key.get_ref()).map_err(unknown)?, timing))
    };
    table.iter().map(entry).collect()
}

/// Reads a file of changes to the built-in costs.
pub fn read_costs(text: &str) -> Result<CostTable, Diagnostic> {
    let file: File = parse_toml(text, "costs", "docs/workbench.md")?;
    let class = |name: &str| {
        let all = || format!("the classes are {}", Vec::from_iter(Class::words()).join(", "));
        Class::from_word(name).ok_or_else(|| suggest(name, Class::words(), &all()))
    };
    let operation = |key: &str| {
        let (name, ty) = key.split_once('-').map_or((key, None), |(name, ty)| (name, Some(ty)));
        let help = "name an opcode, with or without the type of its result, as in `mul` or `mul-i64`";
        let opcode = Opcode::from_name(name)
            .ok_or_else(|| suggest(name, Opcode::ALL.iter().map(|opcode| opcode.name()), help))?;
        Ok((opcode, ty.map(|ty| number_type(ty).ok_or(help)).transpose()?))
    };
    Ok(CostTable {
        exposed_latency: file.exposed_latency.map(|share| at_most(&share, 1.0)).transpose()?,
        hoisting_registers: file.hoisting_registers,
        classes: timings(&file.classes, "class of operations", class)?,
        operations: timings(&file.operations, "operation", operation)?,
    })
}

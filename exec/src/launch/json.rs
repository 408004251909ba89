//! Launch files.

use super::{Argument, Buffer, Element, Fill, Launch};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Diagnostic, Float, Named, Span};

/// A kernel's name, and launches of it: a small one for a CPU, and a large one for timing on a GPU.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `kernel` and `small`")]
pub struct LaunchFile {
    pub kernel: String,
    pub small: Option<Launch>,
    pub large: Option<Launch>,
}

impl LaunchFile {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let json = text.trim_start_matches('\u{feff}');
        serde_json::from_str(json).map_err(|error| {
            let lines = json.split_inclusive('\n').take(error.line().saturating_sub(1));
            let end = lines.map(str::len).sum::<usize>() + error.column() + (text.len() - json.len());
            let end = end.clamp(1, text.trim_end().len().max(1)) as u32;
            let message = error.to_string();
            let message = message.rsplit_once(" at line ").map_or(&*message, |parts| parts.0);
            let help = "a launch file is JSON with `kernel` and `small`, as docs/launch-files.md describes";
            Diagnostic::new(Span { start: end - 1, end }, message, help)
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `grid`, `block` and `args`")]
struct LaunchFields {
    grid: Sizes,
    block: Sizes,
    #[serde(default)]
    shared_bytes: u32,
    #[serde(default)]
    seed: u64,
    outside_store: Option<u64>,
    args: Vec<Argument>,
    #[serde(default)]
    variables: BTreeMap<String, Buffer>,
}

#[derive(Deserialize)]
#[serde(try_from = "Vec<u32>")]
struct Sizes([u32; 3]);

impl TryFrom<Vec<u32>> for Sizes {
    type Error = &'static str;

    fn try_from(sizes: Vec<u32>) -> Result<Self, Self::Error> {
        if !(1..=3).contains(&sizes.len()) || sizes.contains(&0) {
            return Err("a grid or block is one to three sizes, each at least 1");
        }
        Ok(Self(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1))))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ArgumentFields {
    #[serde(rename = "type")]
    element: Option<String>,
    value: Option<Value>,
    count: Option<u64>,
    fill: Option<String>,
    step: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    data: Option<Vec<Value>>,
    alias: Option<usize>,
    offset: Option<u64>,
}

impl<'de> Deserialize<'de> for Launch {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let LaunchFields { grid, block, shared_bytes, seed, outside_store, args, variables } =
            Deserialize::deserialize(source)?;
        Ok(Self { grid: grid.0, block: block.0, shared_bytes, seed, outside_store, args, variables })
    }
}

impl<'de> Deserialize<'de> for Argument {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(ArgumentVisitor)
    }
}

/// Checks the fields before the parser moves on, so that an error points at the end of this argument.
struct ArgumentVisitor;

impl<'de> Visitor<'de> for ArgumentVisitor {
    type Value = Argument;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with a `type` and a `value` or `count`")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Argument, A::Error> {
        ArgumentFields::deserialize(MapAccessDeserializer::new(fields))?
            .into_argument()
            .map_err(serde::de::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Buffer {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        match Argument::deserialize(source)? {
            Argument::Buffer { buffer, offset: 0 } => Ok(buffer),
            Argument::Value(element, bits) => Ok(Self { element, count: 1, fill: Fill::Data(vec![bits]) }),
            _ => Err(serde::de::Error::custom("a variable takes no `alias` or `offset`")),
        }
    }
}

impl ArgumentFields {
    fn into_argument(mut self) -> Result<Argument, String> {
        let argument = if let Some(of) = self.alias.take() {
            Argument::Alias { of, offset: self.offset.take().unwrap_or(0) }
        } else {
            let element = element(&self.element.take().ok_or("this argument has no `type`")?)?;
            match self.value.take() {
                Some(value) => Argument::Value(element, number(element, &value)?),
                None => Argument::Buffer { buffer: self.buffer(element)?, offset: self.offset.take().unwrap_or(0) },
            }
        };
        let left_over = [
            ("type", self.element.is_some()),
            ("value", self.value.is_some()),
            ("count", self.count.is_some()),
            ("fill", self.fill.is_some()),
            ("step", self.step.is_some()),
            ("low", self.low.is_some()),
            ("high", self.high.is_some()),
            ("data", self.data.is_some()),
            ("offset", self.offset.is_some()),
        ];
        match left_over.iter().find(|field| field.1) {
            Some((name, _)) => Err(format!("`{name}` does not go with this argument's other fields")),
            None => Ok(argument),
        }
    }

    fn buffer(&mut self, element: Element) -> Result<Buffer, String> {
        if let Some(data) = self.data.take() {
            let data = data.iter().map(|value| number(element, value)).collect::<Result<Vec<_>, _>>()?;
            return Ok(Buffer { element, count: data.len() as u64, fill: Fill::Data(data) });
        }
        let count = self.count.take().ok_or("this argument needs a `value`, a `count`, `data` or an `alias`")?;
        let fill = match self.fill.take().as_deref() {
            Some("zero") => Fill::Zero,
            Some("edges") => Fill::Edges,
            Some("ramp") => Fill::Ramp { step: self.step.take().ok_or("a ramp needs a `step`")? },
            Some("random") => match (self.low.take(), self.high.take()) {
                (Some(low), Some(high)) if low < high => Fill::Random { low, high },
                _ => return Err("a random fill needs a `low` that is below its `high`".into()),
            },
            _ => return Err("a buffer's `fill` is \"zero\", \"ramp\", \"random\" or \"edges\"".into()),
        };
        Ok(Buffer { element, count, fill })
    }
}

fn element(name: &str) -> Result<Element, String> {
    let integers = [8, 16, 32, 64].into_iter().flat_map(|bits| [Element::Signed(bits), Element::Unsigned(bits)]);
    let all: Vec<_> = integers.chain(Float::NAMES.iter().map(|entry| Element::Float(entry.0))).collect();
    all.iter().copied().find(|element| element.to_string() == name).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(Element::to_string).collect();
        format!("unknown type `{}`, expected one of {}", name.escape_debug(), names.join(", "))
    })
}

fn number(element: Element, value: &Value) -> Result<u64, String> {
    let bits = match (element, value) {
        (Element::Float(format), Value::Number(number)) => {
            number.as_f64().map(|number| format.narrow(number)).filter(|&bits| format.widen(bits).is_finite())
        }
        (Element::Float(format), Value::String(word)) => match &**word {
            "nan" => Some(format.quiet_nan()),
            "inf" => Some(format.infinity()),
            "-inf" => Some(format.infinity() | format.sign_bit()),
            _ => None,
        },
        (Element::Signed(bits) | Element::Unsigned(bits), Value::Number(number)) => {
            let lowest = if element == Element::Signed(bits) { -1 << (bits - 1) } else { 0 };
            let whole = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 9e15);
            let integer = number.as_i128().or(whole.map(|number| number as i128));
            integer.filter(|integer| (lowest..lowest + (1 << bits)).contains(integer)).map(|n| n as u64 & mask(bits))
        }
        _ => None,
    };
    bits.ok_or_else(|| format!("{value} is not a value of type {element}"))
}

fn literal(element: Element, bits: u64) -> String {
    let text = element.show(bits);
    if text.contains('n') { format!("\"{text}\"") } else { text }
}

fn buffer_fields(Buffer { element, count, fill }: &Buffer) -> String {
    let fill = match fill {
        Fill::Zero => r#""zero""#.into(),
        Fill::Edges => r#""edges""#.into(),
        Fill::Ramp { step } => format!(r#""ramp", "step": {step:?}"#),
        Fill::Random { low, high } => format!(r#""random", "low": {low:?}, "high": {high:?}"#),
        Fill::Data(data) => {
            let all = data.iter().chain(std::iter::repeat(&0)).take(*count as usize);
            let data: Vec<_> = all.map(|&bits| literal(*element, bits)).collect();
            return format!(r#""type": "{element}", "data": [{}]"#, data.join(", "));
        }
    };
    format!(r#""type": "{element}", "count": {count}, "fill": {fill}"#)
}

/// An optional field, which is left out when it is 0.
fn unless_zero(name: &str, value: u64) -> String {
    if value == 0 { String::new() } else { format!(r#", "{name}": {value}"#) }
}

fn lines(entries: impl Iterator<Item = String>) -> String {
    entries.map(|entry| format!("\n    {entry}")).collect::<Vec<_>>().join(",")
}

/// JSON with one argument to a line.
impl fmt::Display for LaunchFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{\n  \"kernel\": {}", Value::from(&*self.kernel))?;
        for (size, launch) in [("small", &self.small), ("large", &self.large)] {
            let Some(Launch { grid, block, shared_bytes, seed, outside_store, args, variables }) = launch else {
                continue;
            };
            let options = unless_zero("shared_bytes", (*shared_bytes).into()) + &unless_zero("seed", *seed);
            let options =
                options + &outside_store.map_or(String::new(), |value| format!(r#", "outside_store": {value}"#));
            let args = lines(args.iter().map(|argument| match *argument {
                Argument::Value(ty, bits) => format!(r#"{{"type": "{ty}", "value": {}}}"#, literal(ty, bits)),
                Argument::Buffer { ref buffer, offset } => {
                    format!("{{{}{}}}", buffer_fields(buffer), unless_zero("offset", offset))
                }
                Argument::Alias { of, offset } => format!(r#"{{"alias": {of}{}}}"#, unless_zero("offset", offset)),
            }));
            write!(f, ",\n  \"{size}\": {{\"grid\": {grid:?}, \"block\": {block:?}{options}, \"args\": [{args}]")?;
            if !variables.is_empty() {
                let entry =
                    |(name, buffer): (&String, _)| format!("{}: {{{}}}", Value::from(&**name), buffer_fields(buffer));
                write!(f, ", \"variables\": {{{}}}", lines(variables.iter().map(entry)))?;
            }
            f.write_str("}")?;
        }
        f.write_str("\n}\n")
    }
}

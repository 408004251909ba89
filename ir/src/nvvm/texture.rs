//! Texture and surface objects, whose handle is the first argument.

use super::{Instruction, braced, list};

/// A texture's or surface's geometry.
struct Geometry {
    name: String,
    dimensions: usize,
    /// With the index into an array.
    coordinates: usize,
}

fn geometry<'a, 'b>(words: &'a [&'b str]) -> Option<(Geometry, &'a [&'b str])> {
    let (name, rest) = words.split_first()?;
    let dimensions = [("1d", 1), ("2d", 2), ("3d", 3), ("cube", 3)].iter().find(|known| known.0 == *name)?.1;
    Some(match rest.strip_prefix(&["array"]) {
        Some(rest) => (Geometry { name: format!("a{name}"), dimensions, coordinates: dimensions + 1 }, rest),
        None => (Geometry { name: (*name).into(), dimensions, coordinates: dimensions }, rest),
    })
}

/// PTX has no vectors of three: the fourth element is ignored.
fn vector(first: usize, length: usize) -> String {
    format!("{{{}}}", list((first..first + length).chain((length == 3).then_some(first + 2))))
}

pub fn instruction(words: &[&str], arguments: &[Option<u64>]) -> Option<Instruction> {
    let (stem, rest) = match *words {
        [name @ ("txq" | "suq"), ref property @ ..] => {
            let property = property.join("_");
            let known = ["width", "height", "depth", "array_size", "channel_order", "channel_data_type"];
            let is_known = known.contains(&&*property)
                || name == "txq" && matches!(&*property, "num_samples" | "num_mipmap_levels");
            return is_known.then(|| Instruction::new(format!("{name}.{property}.b32"), "#0, [$0]"));
        }
        ["tex", "unified", ref rest @ ..] => ("tex".into(), rest),
        ["tld4", "unified", channel @ ("r" | "g" | "b" | "a"), ref rest @ ..] => (format!("tld4.{channel}"), rest),
        ["suld", ref rest @ ..] => ("suld.b".into(), rest),
        ["sust", "b", ref rest @ ..] => ("sust.b".into(), rest),
        _ => return None,
    };
    let (Geometry { name, dimensions, coordinates }, rest) = geometry(rest)?;
    let (place, next) = (format!("[$0, {}]", vector(1, coordinates)), 1 + coordinates);
    match (stem.starts_with('t'), rest) {
        (true, &[ref mode @ .., texel @ ("v4f32" | "v4s32" | "v4u32"), coordinate @ ("f32" | "s32")]) => {
            let (mode, detail) = match mode {
                [] => ("", String::new()),
                ["level"] => (".level", format!(", ${next}")),
                ["grad"] => {
                    (".grad", format!(", {}, {}", vector(next, dimensions), vector(next + dimensions, dimensions)))
                }
                _ => return None,
            };
            Some(Instruction::new(
                format!("{stem}{mode}.{name}.v4.{}.{coordinate}", &texel[2..]),
                format!("{{#*}}, {place}{detail}"),
            ))
        }
        (false, &[ty, outside @ ("trap" | "clamp" | "zero")]) => {
            let (lanes, bits) =
                ty.split_once('i').filter(|ty| matches!(ty, ("" | "v2" | "v4", "8" | "16" | "32" | "64")))?;
            let mnemonic = format!("{stem}.{name}{}{lanes}.b{bits}.{outside}", if lanes.is_empty() { "" } else { "." });
            Some(match words[0] {
                "suld" => Instruction::new(mnemonic, format!("{{#*}}, {place}")),
                _ => Instruction::new(mnemonic, format!("{place}, {}", braced(next..arguments.len()))),
            })
        }
        _ => None,
    }
}

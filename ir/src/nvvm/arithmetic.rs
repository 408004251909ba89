//! Arithmetic and conversions.

use super::{Instruction, modifiers};

fn float_type(word: &str) -> Option<&str> {
    match word {
        "f" => Some("f32"),
        "d" => Some("f64"),
        "v2f16" => Some("f16x2"),
        "v2bf16" => Some("bf16x2"),
        "f16" | "f16x2" | "bf16" | "bf16x2" | "f32" | "f64" => Some(word),
        _ => None,
    }
}

fn integer_type(word: &str) -> Option<&'static str> {
    let types = [("s", "s16"), ("us", "u16"), ("i", "s32"), ("ui", "u32"), ("ll", "s64"), ("ull", "u64")];
    types.iter().find(|ty| ty.0 == word).map(|ty| ty.1)
}

pub fn float(words: &[&str], arguments: &[Option<u64>]) -> Option<Instruction> {
    let (head, rest, ty) = match words {
        ["div", rest @ ..] if rest.first() == Some(&"full") => ("div", rest, "f32"),
        [head, rest @ .., ty] => (*head, rest, float_type(ty)?),
        _ => return None,
    };
    let allowed = ["rn", "rz", "rm", "rp", "approx", "full", "ftz", "sat", "relu", "nan", "xorsign", "abs"];
    let flags = modifiers(rest, &allowed)?;
    let to_itself = |mode| (format!("cvt.{mode}{flags}.{ty}.{ty}"), 1);
    let (mnemonic, count) = match head {
        "rcp" | "sqrt" | "rsqrt" | "ex2" | "lg2" | "sin" | "cos" | "tanh" | "neg" | "abs" => {
            (format!("{head}{flags}.{ty}"), 1)
        }
        "add" | "mul" | "div" => (format!("{head}{flags}.{ty}"), 2),
        "fma" => (format!("fma{flags}.{ty}"), 3),
        "fabs" => (format!("abs{flags}.{ty}"), 1),
        "fmin" | "fmax" => (format!("{}{flags}.{ty}", &head[1..]), 2),
        "floor" => to_itself("rmi"),
        "ceil" => to_itself("rpi"),
        "trunc" => to_itself("rzi"),
        "round" => to_itself("rni"),
        "saturate" => to_itself("sat"),
        _ => return None,
    };
    let (is_half, is_bfloat) = (ty.starts_with("f16"), ty.starts_with("bf16"));
    let is_special = matches!(head, "ex2" | "tanh");
    // LLVM names these, but PTX does not have them.
    let is_missing =
        is_bfloat && !is_special && (flags.contains("ftz") || flags.contains("sat")) || (head, ty) == ("lg2", "f64");
    (arguments.len() == count && !is_missing).then(|| {
        Instruction::function(mnemonic, count)
            .since_if(head == "tanh" || is_special && is_half, 75, 0)
            .since_if(is_bfloat || is_half && matches!(head, "fmin" | "fmax"), 80, 0)
            .since_if(rest.contains(&"relu") || rest.contains(&"nan"), 80, 0)
            .since_if(rest.contains(&"xorsign"), 86, 0)
            .since_if(is_special && is_bfloat, 90, 0)
    })
}

pub fn integer(words: &[&str], arguments: &[Option<u64>]) -> Option<Instruction> {
    let function = |mnemonic: String, count| Some(Instruction::function(mnemonic, count));
    let is_set = |index: usize| Some((*arguments.get(index)?)? != 0);
    match *words {
        ["mulhi", ty] => function(format!("mul.hi.{}", integer_type(ty)?), 2),
        ["mul24", ty @ ("i" | "ui")] => function(format!("mul24.lo.{}", integer_type(ty)?), 2),
        ["sad", ty] => function(format!("sad.{}", integer_type(ty)?), 3),
        [name @ ("min" | "max"), ty] => function(format!("{name}.{}", integer_type(ty)?), 2),
        ["abs", ty @ ("i" | "ll")] => function(format!("abs.{}", integer_type(ty)?), 1),
        [name @ ("clz" | "popc"), ty @ ("i" | "ll")] => function(format!("{name}.b{}", &integer_type(ty)?[1..]), 1),
        [name @ ("brev32" | "brev64")] => function(format!("brev.b{}", &name[4..]), 1),
        ["fns"] => function("fns.b32".into(), 3),
        ["prmt"] => function("prmt.b32".into(), 3),
        ["prmt", mode @ ("f4e" | "b4e")] => function(format!("prmt.b32.{mode}"), 3),
        ["prmt", mode @ ("rc8" | "rc16" | "ecl" | "ecr")] => {
            Some(Instruction::new(format!("prmt.b32.{mode}"), "#0, $0, 0, $1"))
        }
        ["bmsk", mode @ ("clamp" | "wrap")] => function(format!("bmsk.{mode}.b32"), 2),
        ["sext", mode @ ("clamp" | "wrap")] => function(format!("szext.{mode}.s32"), 2),
        ["zext", mode @ ("clamp" | "wrap")] => function(format!("szext.{mode}.u32"), 2),
        [name @ ("fshl" | "fshr"), "clamp", "i32"] => {
            Some(Instruction::new(format!("shf.{}.clamp.b32", &name[3..]), "#0, $1, $0, $2"))
        }
        ["flo", sign @ ("s" | "u"), ty @ ("i32" | "i64")] => {
            function(format!("bfind{}.{sign}{}", if is_set(1)? { ".shiftamt" } else { "" }, &ty[1..]), 1)
        }
        ["idp4a", a @ ("s" | "u"), b @ ("s" | "u")] => function(format!("dp4a.{a}32.{b}32"), 3),
        ["idp2a", a @ ("s" | "u"), b @ ("s" | "u")] => Some(Instruction::new(
            format!("dp2a.{}.{a}32.{b}32", if is_set(2)? { "hi" } else { "lo" }),
            "#0, $0, $1, $3",
        )),
        _ => None,
    }
}

pub fn conversion(words: &[&str], arguments: &[Option<u64>]) -> Option<Instruction> {
    let (from, to, rest) = match *words {
        ["d2i", "lo"] => return Some(Instruction::new("mov.b64", "{#0, _}, $0")),
        ["d2i", "hi"] => return Some(Instruction::new("mov.b64", "{_, #0}, $0")),
        ["lohi", "i2d"] => return Some(Instruction::new("mov.b64", "#0, {$0, $1}")),
        ["bitcast", "f2i" | "i2f"] | ["move", "i32" | "float"] => return Some(Instruction::function("mov.b32", 1)),
        ["bitcast", "d2ll" | "ll2d"] | ["move", "i64" | "double"] => return Some(Instruction::function("mov.b64", 1)),
        ["h2f"] => return Some(Instruction::function("cvt.f32.f16", 1)),
        [from, "to", to, ref rest @ ..] => (from, to, rest),
        [both, ref rest @ ..] => both.split_once('2').map(|(from, to)| (from, to, rest))?,
        [] => return None,
    };
    let ty = |word| match word {
        "ff" => Some("f32"),
        "h" => Some("f16"),
        "tf32" | "e4m3x2" | "e5m2x2" | "e2m3x2" | "e3m2x2" | "ue8m0x2" => Some(word),
        _ => float_type(word).or(integer_type(word)),
    };
    let (source, result) = (ty(from)?, ty(to)?);
    let mut flags = modifiers(rest, &["rn", "rna", "rz", "rm", "rp", "rs", "ftz", "relu", "satfinite"])?;
    match (integer_type(to), flags.len()) {
        (Some(_), 3..) => flags.insert(3, 'i'),
        (_, 0) => flags.push_str(".rn"),
        _ => {}
    }
    if matches!(result, "e4m3x2" | "e5m2x2") {
        flags.push_str(".satfinite");
    }
    let involves = |types: &[&str]| types.contains(&source) || types.contains(&result);
    let count = 1 + usize::from(from == "ff") + usize::from(rest.contains(&"rs"));
    let instruction = Instruction::function(format!("cvt{flags}.{result}.{source}"), count)
        .since_if(involves(&["bf16", "bf16x2", "f16x2", "tf32"]) || rest.contains(&"relu"), 80, 0)
        .since_if(rest.contains(&"satfinite"), 0, 81)
        .since_if(involves(&["e4m3x2", "e5m2x2"]), 89, 81)
        .since_if(result == "tf32" && !rest.contains(&"rna"), if rest.contains(&"satfinite") { 100 } else { 90 }, 0);
    let is_exclusive = involves(&["e2m3x2", "e3m2x2", "ue8m0x2"]) || rest.contains(&"rs");
    (arguments.len() == count).then(|| if is_exclusive { instruction.only_on(100, 87) } else { instruction })
}

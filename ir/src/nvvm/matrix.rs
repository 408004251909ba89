//! The tensor cores: `wmma`, `mma`, `ldmatrix` and `stmatrix`.

use super::{Instruction, braced, modifiers};

/// `m16n8k32` as its three numbers.
fn dimensions(shape: &str) -> Option<[usize; 3]> {
    let (m, rest) = shape.strip_prefix('m')?.split_once('n')?;
    let (n, k) = rest.split_once('k')?;
    let number = |digits: &str| digits.parse::<u16>().ok().filter(|_| !digits.starts_with('+')).map(usize::from);
    Some([number(m)?, number(n)?, number(k)?])
}

/// An element type's width, and the oldest GPU with any instruction on it.
fn element(ty: &str) -> Option<(usize, u32)> {
    Some(match ty {
        "f16" => (16, 70),
        "f32" | "s32" => (32, 70),
        "s8" | "u8" => (8, 72),
        "s4" | "u4" => (4, 75),
        "b1" => (1, 75),
        "bf16" => (16, 80),
        "tf32" => (32, 80),
        "f64" => (64, 80),
        "e4m3" | "e5m2" => (8, 89),
        _ => return None,
    })
}

/// The state space that a mangled pointer type such as `p3` or `p3i8` names.
fn state_space(pointer: &str) -> Option<&'static str> {
    let number = pointer.strip_prefix('p')?.split(|c: char| !c.is_ascii_digit()).next()?;
    [("0", ""), ("1", ".global"), ("3", ".shared")].iter().find(|space| space.0 == number).map(|space| space.1)
}

pub fn instruction(words: &[&str], arguments: &[Option<u64>]) -> Option<Instruction> {
    let count = arguments.len();
    match *words {
        ["wmma", shape, "mma", ref rest @ ..] => product(true, shape, rest, count),
        ["mma", bitwise @ ("and" | "xor"), "popc", shape, ref rest @ ..] => {
            product(false, shape, &[&[bitwise, "popc"], rest].concat(), count)
        }
        ["mma", shape, ref rest @ ..] => product(false, shape, rest, count),
        ["wmma", shape, action, fragment, layout @ ("row" | "col"), ref stride @ .., ty, pointer] => {
            dimensions(shape)?;
            let strided = !modifiers(stride, &["stride"])?.is_empty();
            let end = count.checked_sub(strided.into())?;
            let operands = match (action, fragment) {
                ("load", "a" | "b" | "c") => "{#*}, [$0]".into(),
                ("store", "d") => format!("[$0], {}", braced(1..end)),
                _ => return None,
            };
            let mnemonic =
                format!("wmma.{action}.{fragment}.sync.aligned.{layout}.{shape}{}.{ty}", state_space(pointer)?);
            let operands = if strided { format!("{operands}, ${end}") } else { operands };
            let sm = element(ty)?.1.max(if shape == "m16n16k8" { 80 } else { 0 });
            Some(Instruction::new(mnemonic, operands).since(sm, 0))
        }
        [name @ ("ldmatrix" | "stmatrix"), "sync", "aligned", "m8n8", ref flags @ .., "b16", pointer] => {
            let flags = modifiers(flags, &["x1", "x2", "x4", "trans"])?;
            let mnemonic = format!("{name}.sync.aligned.m8n8{flags}{}.b16", state_space(pointer)?);
            Some(match name {
                "ldmatrix" => Instruction::new(mnemonic, "{#*}, [$0]").since(75, 0),
                _ => Instruction::new(mnemonic, format!("[$0], {}", braced(1..count))).since(90, 0),
            })
        }
        _ => None,
    }
}

/// `D = A * B + C`. A name states only the element types that do not follow from the others.
fn product(is_wmma: bool, shape: &str, words: &[&str], count: usize) -> Option<Instruction> {
    let [m, n, k] = dimensions(shape)?;
    let pick =
        |wanted: &[&str]| -> String { words.iter().filter(|w| wanted.contains(w)).map(|w| format!(".{w}")).collect() };
    let (layouts, bitwise) = (pick(&["row", "col"]), pick(&["and", "xor", "popc"]));
    let (rounding, saturation) = (pick(&["rn", "rz", "rm", "rp"]), pick(&["satfinite"]));
    let types: Vec<_> = words.iter().copied().filter(|word| element(word).is_some()).collect();
    if layouts.len() + bitwise.len() + rounding.len() + saturation.len() + pick(&types).len()
        != words.join(".").len() + 1
    {
        return None;
    }
    let [d, a, b, c] = match types[..] {
        [d @ ("f16" | "f32"), c] => [d, "f16", "f16", c],
        [a @ ("bf16" | "tf32")] => ["f32", a, a, "f32"],
        ["f64"] => ["f64"; 4],
        [a] => ["s32", a, a, "s32"],
        [a, b] => ["s32", a, b, "s32"],
        [d, a, b, c] => [d, a, b, c],
        _ => return None,
    };
    let (bits, oldest) = element(a)?;
    let registers = |elements: usize| match (a, shape) {
        ("f16", _) if is_wmma => 8,
        ("f16", "m8n8k4") => 2,
        _ => elements * bits.min(32) / (32 * 32),
    };
    let (a_end, b_end) = (registers(m * k), registers(m * k) + registers(k * n));
    let operands = format!("{{#*}}, {}, {}, {}", braced(0..a_end), braced(a_end..b_end), braced(b_end..count));
    let instruction = if is_wmma {
        let types = if a == "f16" { format!("{d}.{c}") } else { format!("{d}.{a}.{b}.{c}") };
        Instruction::new(
            format!("wmma.mma{bitwise}.sync.aligned{layouts}.{shape}{rounding}.{types}{saturation}"),
            operands,
        )
    } else {
        let mnemonic = format!("mma.sync.aligned.{shape}{layouts}{rounding}{saturation}.{d}.{a}.{b}.{c}{bitwise}");
        Instruction::new(mnemonic, operands)
            .since_if(shape != "m8n8k4", 75, 0)
            .since_if(m == 16 && (a, k) != ("f16", 8), 80, 0)
            .since_if(m == 16 && a == "f64", 90, 0)
            .since_if(oldest == 89, 89, 87)
    };
    // PTX has dropped saturation for floats.
    let exists = b_end < count && (saturation.is_empty() || d == "s32");
    exists.then(|| instruction.since(oldest, 0).since_if(bitwise.starts_with(".and"), 80, 0))
}

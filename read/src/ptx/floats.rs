//! Giving float types to the values that only carry floats: phis, selects, loads and parameters in `.b32` registers.
//!
//! The bits are the same either way. With the types, a sum that a loop carries is a phi of floats, as in LLVM IR.

use cranelift_entity::SecondaryMap;
use warpsat_ir::{Body, Float, Followers, Inst, Map, Op, Opcode, Replacements, Scalar, Type, Value};

/// The same shape with floats, for integers of a float's width.
fn as_float(ty: Type) -> Option<Type> {
    match ty.lane()? {
        Scalar::Int(32) => Some(ty.with_lane(Scalar::Float(Float::Single))),
        Scalar::Int(64) => Some(ty.with_lane(Scalar::Float(Float::Double))),
        _ => None,
    }
}

/// The operands that an instruction only passes on, if it can do so in any type.
fn carried(inst: &Inst, is_kernel: bool) -> Option<std::ops::Range<usize>> {
    as_float(inst.ty)?;
    match inst.op {
        Op::Phi => Some(0..inst.args.len()),
        Op::Math(Opcode::Select) => Some(1..3),
        Op::InsertLane => Some(0..2),
        Op::ExtractLane => Some(0..1),
        Op::Load(_) => Some(0..0),
        Op::Param(_) if is_kernel => Some(0..0),
        _ => None,
    }
}

/// The values that pass their bits to each other, as a union-find.
#[derive(Default)]
struct Webs(SecondaryMap<Value, Option<Value>>);

impl Webs {
    fn of(&mut self, mut value: Value) -> Value {
        while let Some(parent) = self.0[value] {
            self.0[value] = self.0[parent].or(Some(parent));
            value = parent;
        }
        value
    }

    fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.of(a), self.of(b));
        if a != b {
            self.0[a] = Some(b);
        }
    }
}

pub fn recover(body: &mut Body, is_kernel: bool) {
    let values: Vec<Value> = body.params.iter().copied().chain(body.insts().map(|entry| entry.1)).collect();
    let chosen = choose(body, &values, is_kernel);
    let (mut followers, mut casts) = (Followers::default(), Map::<Value, Value>::default());
    let old_types: Map<Value, Type> =
        values.iter().filter(|&&value| chosen[value]).map(|&value| (value, body[value].ty)).collect();
    let passed_on =
        |body: &Body, value: Value| carried(&body[value], is_kernel).filter(|_| chosen[value]).unwrap_or_default();
    let passed_on: Vec<_> = values.iter().map(|&value| passed_on(body, value)).collect();
    for (&value, &ty) in &old_types {
        body[value].ty = as_float(ty).unwrap_or(ty);
    }
    for (&user, passed_on) in values.iter().zip(passed_on) {
        for index in 0..body[user].args.len() {
            let arg = body[user].args[index];
            let takes_any = matches!((body[user].op, index), (Op::Store(_), 1) | (Op::Math(Opcode::Bitcast), _));
            let wanted = if passed_on.contains(&index) {
                as_float(body[arg].ty)
            } else {
                old_types.get(&arg).copied().filter(|_| !takes_any)
            };
            let Some(ty) = wanted else { continue };
            body[user].args[index] = match body[arg].op {
                op if op.is_constant() => body.constant(op, ty, &[]),
                _ => *casts
                    .entry(arg)
                    .or_insert_with(|| followers.add(body, arg, Inst::new(Opcode::Bitcast, ty, &[arg]).at(&body[arg]))),
            };
        }
    }
    followers.insert(body);
    fold_bitcasts(body);
}

/// The values of the webs that meet floats, and that no integer arithmetic feeds.
fn choose(body: &Body, values: &[Value], is_kernel: bool) -> SecondaryMap<Value, bool> {
    let is_carrier = |value: Value| carried(&body[value], is_kernel).is_some();
    let operands = |value: Value| &body[value].args[carried(&body[value], is_kernel).unwrap_or_default()];
    let is_float_cast =
        |value: Value, from: Type, to: Type| body[value].op == Opcode::Bitcast.into() && as_float(from) == Some(to);
    let mut webs = Webs::default();
    for &value in values {
        operands(value).iter().filter(|&&arg| is_carrier(arg)).for_each(|&arg| webs.join(value, arg));
    }
    let (mut floats, mut integers) = (SecondaryMap::<Value, bool>::new(), SecondaryMap::<Value, bool>::new());
    for &value in values {
        if let [arg] = body[value].args[..]
            && is_float_cast(value, body[arg].ty, body[value].ty)
        {
            floats[webs.of(arg)] = true;
        }
        for &arg in operands(value).iter().filter(|&&arg| !is_carrier(arg)) {
            match body[arg].args[..] {
                [inner] if is_float_cast(arg, body[arg].ty, body[inner].ty) => floats[webs.of(value)] = true,
                _ => integers[webs.of(value)] |= matches!(body[arg].op, Op::Math(_) | Op::Index(..)),
            }
        }
    }
    let mut chosen = SecondaryMap::new();
    for &value in values.iter().filter(|&&value| is_carrier(value)) {
        let web = webs.of(value);
        chosen[value] = floats[web] && !integers[web];
    }
    chosen
}

/// Removes the casts that undo each other, and has stores take the floats themselves.
fn fold_bitcasts(body: &mut Body) {
    let source = |body: &Body, mut value: Value| {
        while body[value].op == Opcode::Bitcast.into() {
            value = body[value].args[0];
        }
        value
    };
    let mut replacements = Replacements::default();
    for value in body.insts().map(|entry| entry.1).collect::<Vec<_>>() {
        match body[value].op {
            Op::Math(Opcode::Bitcast) => {
                let source = source(body, value);
                body[value].args[0] = source;
                if body[source].ty == body[value].ty {
                    replacements.insert(value, source);
                }
            }
            Op::Store(_) => {
                let (stored, source) = (body[value].args[1], source(body, body[value].args[1]));
                if as_float(body[stored].ty) == Some(body[source].ty) {
                    body[value].args[1] = source;
                }
            }
            _ => {}
        }
    }
    body.replace(&replacements);
}

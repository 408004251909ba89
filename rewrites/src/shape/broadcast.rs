//! Loading what all lanes of a warp read only once: each lane loads for one iteration of a batch, and shuffles pass that
//! on. The registers that this frees hold more of the lanes' own loads.
//!
//! Every lane would have read all of these words with no synchronization in between, so all would have read the same.

use super::Machine;
use super::terms::Emitter;
use warpsat_ir::{Axis, Body, Index, Inst, Op, Opcode, Scalar, Type, Value};

pub(super) const LANES: u64 = 32;
/// With more threads than these, other warps hide the waits, and the shuffles would only cost.
const MAX_THREADS: i64 = 1 << 15;
const ALL_LANES: i64 = -1;

pub(super) fn is_possible(machine: &Machine) -> bool {
    ["activemask", "match.any.sync.i64", "redux.sync.umin", "shfl.sync.idx.i32", "read.ptx.sreg.laneid"]
        .iter()
        .all(|name| machine.call(name, &[]).is_some())
}

/// Whether shuffles can carry a value of this type and size.
pub(super) fn can_carry(ty: Type, bytes: u64) -> bool {
    matches!(ty.lane(), Some(Scalar::Float(_) | Scalar::Int(32 | 64))) && [4, 8, 16].contains(&bytes)
}

fn call(machine: &Machine, name: &str, args: &[Value]) -> Inst {
    machine.call(name, args).expect("the planner has asked for it")
}

/// How many rounds the warp can run together: none unless it is whole, agrees on the `i64` or pointer `values`, and
/// belongs to a small launch.
pub(super) fn common_rounds(
    body: &mut Body,
    machine: &Machine,
    at: &Emitter,
    rounds: Value,
    values: &[Value],
) -> Value {
    let math = |body: &mut Body, opcode: Opcode, ty, args: &[Value]| at.push(body, Inst::new(opcode, ty, args));
    let [blocks, size] = [Index::GridDim, Index::BlockDim].map(|index| {
        let count = at.push(body, Inst::new(Op::Index(index, Axis::X), Type::I32, &[]));
        math(body, Opcode::ZExt, Type::I64, &[count])
    });
    let (threads, most) = (math(body, Opcode::Mul, Type::I64, &[blocks, size]), body.int(Type::I64, MAX_THREADS));
    let mut passes = math(body, Opcode::Ule, Type::BOOL, &[threads, most]);
    let (lanes, all) = (at.push(body, call(machine, "activemask", &[])), body.int(Type::I32, ALL_LANES));
    for &value in values {
        let number =
            if body[value].ty == Type::I64 { value } else { math(body, Opcode::PtrToInt, Type::I64, &[value]) };
        let agreeing = at.push(body, call(machine, "match.any.sync.i64", &[lanes, number]));
        let agrees = math(body, Opcode::Eq, Type::BOOL, &[agreeing, all]);
        passes = math(body, Opcode::And, Type::BOOL, &[passes, agrees]);
    }
    let (least, none) = (at.push(body, call(machine, "redux.sync.umin", &[rounds, lanes])), body.int(Type::I32, 0));
    math(body, Opcode::Select, Type::I32, &[passes, least, none])
}

/// Which of the parts of a batch this lane loads, as an `i64`.
pub(super) fn own_part(body: &mut Body, machine: &Machine, at: &Emitter, parts: u64) -> Value {
    let (lane, last) =
        (at.push(body, call(machine, "read.ptx.sreg.laneid", &[])), body.int(Type::I32, parts as i64 - 1));
    let part = at.push(body, Inst::new(Opcode::UMin, Type::I32, &[lane, last]));
    at.push(body, Inst::new(Opcode::ZExt, Type::I64, &[part]))
}

/// Makes `load` take the value that a lane has in `held`. Gives the instructions that go before it.
pub(super) fn take_from_lane(
    body: &mut Body,
    machine: &Machine,
    load: Value,
    (held, bytes): (Value, u64),
    lane: u64,
) -> Vec<Value> {
    let (model, mut added) = (body[load].clone(), Vec::new());
    let mut add = |body: &mut Body, inst: Inst| *added.push_mut(body.values.push(inst.at(&model)));
    let [all, lane, last] = [ALL_LANES, lane as i64, LANES as i64 - 1].map(|number| body.int(Type::I32, number));
    let mut shuffle = |body: &mut Body, index: Option<Value>, words: Value, into: Value| {
        let word = index.map_or(words, |index| add(body, Inst::new(Op::ExtractLane, Type::I32, &[words, index])));
        let word = add(body, call(machine, "shfl.sync.idx.i32", &[all, word, lane, last]));
        index.map_or(word, |index| add(body, Inst::new(Op::InsertLane, body[into].ty, &[into, word, index])))
    };
    let taken = (0..bytes as i64 / 4).fold(held, |taken, index| {
        let index = (bytes > 4).then(|| body.int(Type::I32, index));
        shuffle(body, index, held, taken)
    });
    body[load] = Inst::new(Opcode::Bitcast, model.ty, &[taken]).at(&model);
    added
}

/// The type in which a lane holds so many bytes.
pub(super) fn words(bytes: u64) -> Type {
    if bytes > 4 { Type::Vector(Scalar::Int(32), bytes as u16 / 4) } else { Type::I32 }
}

//! The intrinsics that only libNVVM has, which Numba calls, as those of LLVM.

use super::Parser;
use warpsat_ir::{Inst, Op, Type};

const SHUFFLES: [&str; 4] = ["idx", "up", "down", "bfly"];
const VOTES: [&str; 4] = ["all", "any", "uni", "ballot"];

impl Parser<'_> {
    /// The instruction that takes the call's place, after any others that it needs. Most calls stay as they are.
    pub(super) fn upgrade(&mut self, call: Inst) -> Inst {
        self.upgraded(&call).unwrap_or(call)
    }

    fn upgraded(&mut self, call: &Inst) -> Option<Inst> {
        let Op::Call(id) = call.op else { return None };
        let name = self.module.functions[id].symbol.name.strip_prefix("llvm.nvvm.")?;
        if self.passes_through || !self.module.has_parts(call.ty, 2, |i, part| part == [Type::I32, Type::BOOL][i]) {
            return None;
        }
        let pick = |modes: [&'static str; 4], mode| modes.get(self.builder.body.signed(mode)? as usize).copied();
        // A vote gives one field of the pair, and leaves the other undefined.
        let (name, args, field) = match (name, &call.args[..]) {
            ("shfl.sync.i32", &[mask, mode, value, lane, clamp]) => {
                (format!("shfl.sync.{}.i32p", pick(SHUFFLES, mode)?), vec![mask, value, lane, clamp], None)
            }
            ("match.all.sync.i32" | "match.all.sync.i64", args) => (format!("{name}p"), args.to_vec(), None),
            ("vote.sync", &[mask, mode, predicate]) => {
                let vote = pick(VOTES, mode)?;
                let field = if vote == "ballot" { (0, Type::I32) } else { (1, Type::BOOL) };
                (format!("vote.{vote}.sync"), vec![mask, predicate], Some(field))
            }
            _ => return None,
        };
        let mut new = Inst::new(Op::CallIndirect, field.map_or(call.ty, |field| field.1), &args);
        new.op = Op::Call(self.declare(format!("llvm.nvvm.{name}").into(), &new));
        let Some((index, _)) = field else { return Some(new) };
        let parts = [self.builder.body.constant(Op::Undef, call.ty, &[]), self.builder.push(new)];
        Some(Inst::new(Op::Insert(index), call.ty, &parts))
    }
}

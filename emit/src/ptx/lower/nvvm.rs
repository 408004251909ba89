//! Calls of NVVM intrinsics: the few that are ordinary operations by another name, and all that are one instruction.

use super::super::code::{Address, Base, Immediate, State, Ty, Val, Vals, put};
use super::{Lowering, Result};
use crate::scalars::*;
use smallvec::smallvec;
use std::fmt::Write;
use warpsat_ir::nvvm::{Instruction, instruction};
use warpsat_ir::{Access, Align, Diagnostic, Flags, Float, Opcode, Ordering, Scope, Synchronization, Type, Update};

impl Lowering<'_> {
    /// `name` lacks the `llvm.nvvm.`. Gives `None` if it is unknown, or the call's types do not suit it.
    pub(super) fn nvvm(&self, name: &str) -> Result<Option<Vals>> {
        use Type::{Int, Ptr};
        let (inst, code) = (self.inst(), self.code);
        let words: Vec<_> = name.split('.').collect();
        let types: Vec<_> = inst.args.iter().map(|&arg| self.body[arg].ty).collect();
        Ok(match (&words[..], &types[..]) {
            (["reflect"], [Ptr(_)]) => {
                let answer = self.unit.module.reflect(self.body, inst.args[0], Some(self.unit.sm));
                answer.map(|answer| smallvec![Val::int(32, answer.into())])
            }
            (["sqrt", "f"], [Type::F32]) => Some(smallvec![code.float(
                Opcode::Sqrt,
                Float::Single,
                inst.flags & Flags::AFN,
                &self.parts(inst.args[0])
            )]),
            (["ptr", _, "to", ..], [Ptr(_)]) if inst.ty.space().is_some() => Some(self.space_cast()?),
            (["ldg" | "ldu", "global", ..], [Ptr(_), Int(32)]) => Some(self.load_read_only()?),
            (["atomic", operation @ ..], [Ptr(_), values @ ..]) if values.iter().all(|&ty| ty == inst.ty) => {
                self.relaxed_atomic(operation, values.len())?
            }
            (["rotate", .., "b32" | "b64"], &[Int(bits @ (32 | 64)), Int(32)]) => {
                let (x, count) = (self.scalar(inst.args[0]), code.fit(self.scalar(inst.args[1]), bits));
                Some(smallvec![
                    code.integer(if words[1] == "right" { Opcode::Fshr } else { Opcode::Fshl }, &[x, x, count])
                ])
            }
            (["shfl", mode, _], _) | (["vote", mode], _) if *mode != "sync" => {
                let message = format!("`llvm.nvvm.{name}` has no mask of lanes, which sm_70 and later need");
                return Err(Diagnostic::new(inst.span, message, "use the `_sync` form of the shuffle or vote"));
            }
            _ => self.one_instruction(name)?,
        })
    }

    /// `__ldg`, whose pointer is into global memory whatever its type.
    fn load_read_only(&self) -> Result<Vals> {
        let inst = self.inst();
        let align = self.body.signed(inst.args[1]).and_then(|bytes| Align::new(bytes as u64));
        let mut at = self.address(inst.args[0])?.aligned(align.unwrap_or(self.unit.module.align(inst.ty)));
        if at.state == State::Generic {
            let base = Base::Register(self.pointer_in(&Address { offset: 0, ..at.clone() }, State::Global, 64));
            at = Address { state: State::Global, base, ..at };
        }
        Ok(self.read(&at, inst.ty, false, super::access::cache(&at, Flags::INVARIANT)))
    }

    /// `atomicAdd_block` and its kin, and the atomics that were intrinsics before `atomicrmw` had them.
    fn relaxed_atomic(&self, words: &[&str], operands: usize) -> Result<Option<Vals>> {
        let (operation, scope) = match *words {
            [operation, "gen", _, "cta", ..] => (operation, Scope::Block),
            [operation, "gen", _, "sys", ..] => (operation, Scope::System),
            ["load", operation, ..] => (operation, Scope::Device),
            _ => return Ok(None),
        };
        let (ty, sync) = (self.inst().ty, Synchronization::new(Ordering::Relaxed, scope));
        let access = Access { align: self.unit.module.align(ty), volatile: false, sync };
        let update = match (operation, operands) {
            ("cas", 2) => {
                let mut parts = self.compare_exchange(access, Ordering::Relaxed)?;
                parts.pop();
                return Ok(Some(parts));
            }
            ("add", 1) if float_of(ty).is_some() => Update::FAdd,
            ("add", 1) => Update::Add,
            ("exch", 1) => Update::Exchange,
            ("and", 1) => Update::And,
            ("or", 1) => Update::Or,
            ("xor", 1) => Update::Xor,
            ("max", 1) => Update::SMax,
            ("min", 1) => Update::SMin,
            ("inc", 1) => Update::IncWrap,
            ("dec", 1) => Update::DecWrap,
            _ => return Ok(None),
        };
        self.atomic_update(update, access).map(Some)
    }

    fn one_instruction(&self, name: &str) -> Result<Option<Vals>> {
        let (inst, code) = (self.inst(), self.code);
        let typed = |&arg| self.parts(arg).into_iter().map(move |part| (part, self.body[arg].ty));
        let arguments: Vec<(Val, Type)> = inst.args.iter().flat_map(typed).collect();
        let constants: Vec<_> = arguments.iter().map(|(part, _)| part.constant().map(|known| known as u64)).collect();
        let Some(instruction) = instruction(name, &constants) else { return Ok(None) };
        let Instruction { mnemonic, sm, ptx, exclusive, .. } = &instruction;
        let (target, has_suffix) = (self.unit.sm, self.unit.suffix.is_some());
        let is_dropped = target > *sm && mnemonic.starts_with("wgmma");
        if *sm > target || *exclusive && !has_suffix || is_dropped {
            let needed = format!("sm_{sm}{}", if *exclusive { "a" } else { "" });
            return Err(self.unit.too_old(inst.span, &format!("`llvm.nvvm.{name}`"), &needed));
        }
        code.require(*sm, *ptx);
        let mut results = self.fresh(inst.ty);
        let wanted = results.first().map(|result| result.bits);
        if instruction.operands.starts_with("#?") && wanted.is_some() {
            results[0] = code.fresh(1);
        }
        let Some(operands) = self.fill_in(&instruction.operands, &arguments, &results) else { return Ok(None) };
        put!(code, "{mnemonic}{}{operands}", if operands.is_empty() { "" } else { " " });
        if let Some(bits) = wanted {
            results[0] = code.fit(results[0], bits);
        }
        Ok(Some(results))
    }

    /// Spells out a pattern of [`Instruction::operands`], which must write every result.
    fn fill_in(&self, pattern: &str, arguments: &[(Val, Type)], results: &[Val]) -> Option<String> {
        let (mut text, mut rest, mut depth, mut written) = (String::new(), pattern, 0, 0);
        while let Some(symbol) = rest.chars().next() {
            let digits =
                if "$?#".contains(symbol) { rest[1..].bytes().take_while(u8::is_ascii_digit).count() } else { 0 };
            let (index, is_wildcard) = (rest[1..=digits].parse::<usize>().ok(), symbol == '#' && digits == 0);
            match symbol {
                '#' if rest.starts_with("#*") => {
                    text.push_str(&results.iter().map(Val::to_string).collect::<Vec<_>>().join(", "));
                    written += results.len().max(1);
                }
                '#' => {
                    append!(text, "{}", results.get(index.unwrap_or(0))?);
                    written += 1;
                }
                '$' | '?' => {
                    let (value, ty) = *arguments.get(index?).filter(|argument| argument.0.bits <= 64)?;
                    let value =
                        if symbol == '?' && value.bits > 1 { self.code.with(Opcode::Ne, value, 0) } else { value };
                    match ty {
                        Type::Int(2..) if depth == 0 && symbol == '$' => append!(text, "{value}"),
                        Type::Float(kind) if depth == 0 && kind.bits() > 16 => {
                            append!(text, "{}", Immediate(value, Ty::Float(kind)))
                        }
                        _ => append!(text, "{}", self.code.register(value)),
                    }
                }
                _ => {
                    depth += i32::from("{[".contains(symbol)) - i32::from("}]".contains(symbol));
                    text.push(symbol);
                }
            }
            rest = &rest[1 + digits + usize::from(is_wildcard)..];
        }
        (written == results.len()).then_some(text)
    }
}

//! Convergence-control tokens. Nearly always they repeat what the control flow says, and are dropped.
//!
//! They say more only where a token leaves its loop: that use joins the threads of one iteration, and no others. The
//! IR has no form for that, so such a function is read again, and all its calls with tokens pass through.

use super::{Kind, Parser};
use crate::Result;
use warpsat_ir::analysis::{Dominators, Loops, Places};
use warpsat_ir::{Block, Body, Op, Set, Value};

/// The token of a bundle that was dropped, if it is defined, and the block of its call.
pub type TokenUse = (Option<Value>, Block);

impl Parser<'_> {
    /// Takes `[ "convergencectrl"(token %t) ]`, unless the function keeps its tokens.
    pub(super) fn eat_token_bundle(&mut self) -> Result<bool> {
        let at = self.tokens.position;
        let is_bundle = self.tokens.text_at(at + 1) == "\"convergencectrl\""
            && self.tokens.kind_at(at + 4) == Kind::Local
            && self.tokens.after(at) == at + 7;
        if !is_bundle || self.keeps_tokens {
            return Ok(false);
        }
        self.token_uses.push((self.tokens.name_at(at + 4)?, self.builder.current.unwrap_or_default()));
        self.tokens.skip();
        Ok(true)
    }

    pub(super) fn take_token_uses(&mut self) -> Vec<TokenUse> {
        self.token_uses.drain(..).map(|(name, block)| (self.builder.lookup(&name), block)).collect()
    }

    /// Removes the calls that make tokens. Gives false, and changes nothing, if that would lose a meaning.
    pub(super) fn drop_tokens(&self, body: &mut Body, uses: &[TokenUse]) -> bool {
        let makes_token = |value: Value| match body[value].op {
            Op::Call(id) => self.module.functions[id].symbol.name.starts_with("llvm.experimental.convergence."),
            _ => false,
        };
        let tokens: Set<Value> = body.insts().map(|entry| entry.1).filter(|&v| makes_token(v)).collect();
        if tokens.is_empty() {
            return uses.is_empty();
        }
        let (loops, places) = (Loops::new(body, &Dominators::new(body)), Places::new(body));
        let stays_in_loop = |&(token, user): &TokenUse| {
            let home = token.filter(|token| tokens.contains(token)).and_then(|token| places.block(token));
            home.is_some_and(|home| loops.innermost(home).is_none_or(|id| loops.contains(id, user)))
        };
        let is_operand = body.insts().any(|(_, value)| body[value].args.iter().any(|arg| tokens.contains(arg)));
        let is_redundant = !loops.irreducible && !is_operand && uses.iter().all(stays_in_loop);
        if is_redundant {
            body.retain(|value| !tokens.contains(&value));
        }
        is_redundant
    }
}

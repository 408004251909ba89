//! The one validator between all readers and writers. It takes time linear in the size of a body.

mod typing;

use crate::analysis::{Dominators, Places};
use crate::{Block, Body, Diagnostic, Function, Initializer, Module, Op, Set, Span, Type, Value};
use cranelift_entity::{EntitySet, SecondaryMap};

/// Checks every variable and function of a module.
pub fn validate(module: &Module) -> Result<(), Diagnostic> {
    for variable in module.variables.values() {
        if variable.ty == Type::Void || variable.initializer.iter().any(|value| !fits(module, value, variable.ty)) {
            let message = format!("the value of `@{}` does not fit its type", variable.symbol.name);
            return Err(Diagnostic::new(variable.symbol.span, message, "give it one value for each part of the type"));
        }
    }
    for function in module.functions.values() {
        let fail = |message, help| Err(Diagnostic::new(function.symbol.span, message, help));
        if function.kernel && (function.result != Type::Void || function.variadic) {
            return fail("a kernel returns nothing and has fixed parameters", "pass results through a pointer");
        }
        if function.params.iter().any(|param| param.ty == Type::Void) {
            return fail("a parameter cannot be void", "remove the parameter");
        }
        function.body.iter().try_for_each(|body| validate_body(module, function, body))?;
    }
    Ok(())
}

fn fits(module: &Module, value: &Initializer, ty: Type) -> bool {
    match value {
        Initializer::Zeros | Initializer::Undef => true,
        Initializer::Bits(_) => matches!(ty, Type::Int(_) | Type::Float(_) | Type::Ptr(_)),
        Initializer::Address { space, .. } => matches!(ty, Type::Int(_)) || ty == Type::Ptr(*space),
        Initializer::Bytes(bytes) => module.has_parts(ty, bytes.len(), |_, part| part == Type::I8),
        Initializer::Parts(parts) => module.has_parts(ty, parts.len(), |i, part| fits(module, &parts[i], part)),
    }
}

/// Checks that `body` is well formed as the body of `function`.
pub fn validate_body(module: &Module, function: &Function, body: &Body) -> Result<(), Diagnostic> {
    let checker = Checker { module, function, body };
    checker.blocks()?;
    checker.edges()?;
    checker.uses()?;
    body.insts().try_for_each(|(block, value)| checker.types(block, value))
}

struct Checker<'a> {
    module: &'a Module,
    function: &'a Function,
    body: &'a Body,
}

impl Checker<'_> {
    fn error(&self, at: Value, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        let span = Some(self.body[at].span).filter(|&span| span != Span::default());
        Diagnostic::new(span.unwrap_or(self.function.symbol.span), message, help)
    }

    /// A fault that no text can cause, only code that builds or edits a body.
    fn broken(&self, message: String) -> Diagnostic {
        let message = format!("`@{}` is malformed: {message}", self.function.symbol.name);
        Diagnostic::new(self.function.symbol.span, message, "this is a bug in warpsat; please report it with the input")
    }

    fn blocks(&self) -> Result<(), Diagnostic> {
        let body = self.body;
        let params = body.params.iter().map(|&param| (body[param].op, body[param].ty));
        if !params.eq((0..).zip(&self.function.params).map(|(i, param)| (Op::Param(i), param.ty))) {
            return Err(self.broken("its parameters differ from its signature".into()));
        }
        if body.order.is_empty() {
            return Err(self.broken("it has no blocks".into()));
        }
        let mut placed = EntitySet::new();
        for &block in &body.order {
            let insts = &body[block].insts;
            if !insts.last().is_some_and(|&last| body[last].op.is_terminator()) {
                return Err(self.broken(format!("{block} has no terminator")));
            }
            let phis = body.phis(block).len();
            for (index, &value) in insts.iter().enumerate() {
                let op = body[value].op;
                if op == Op::Phi && index >= phis {
                    let help = "move it to the top of its block";
                    return Err(self.error(value, "a phi follows another kind of instruction", help));
                }
                let ends_early = op.is_terminator() && index + 1 < insts.len();
                if !placed.insert(value) || ends_early || op.is_constant() || matches!(op, Op::Param(_)) {
                    return Err(self.broken(format!("{value} ({op:?}) is out of place in {block}")));
                }
            }
        }
        Ok(())
    }

    fn edges(&self) -> Result<(), Diagnostic> {
        let body = self.body;
        let mut live = SecondaryMap::<Block, bool>::new();
        body.order.iter().for_each(|&block| live[block] = true);
        let mut edges = Set::default();
        for &from in &body.order {
            for &to in &body[from].succs {
                if to == body.entry() {
                    let help = "start the function with a block that jumps to this target";
                    return Err(self.error(body.terminator(from), "a branch leads to the entry block", help));
                }
                if !live[to] {
                    return Err(self.broken(format!("{from} leads to the removed {to}")));
                }
                edges.insert((from, to));
            }
        }
        for &to in &body.order {
            if let Some(from) = body[to].preds.iter().find(|&&from| !edges.remove(&(from, to))) {
                return Err(self.broken(format!("{to} lists {from} as a predecessor once too often")));
            }
            if let Some(phi) = body.phis(to).iter().find(|&&phi| body[phi].args.len() != body[to].preds.len()) {
                return Err(self.broken(format!("the phi {phi} does not match the predecessors of {to}")));
            }
        }
        match edges.iter().min() {
            Some((from, to)) => Err(self.broken(format!("{to} lacks its predecessor {from}"))),
            None => Ok(()),
        }
    }

    fn uses(&self) -> Result<(), Diagnostic> {
        let body = self.body;
        let (dominators, places) = (Dominators::new(body), Places::new(body));
        let mut checked_constants = EntitySet::new();
        for (block, user) in body.insts() {
            let inst = &body[user];
            for (position, &used) in inst.args.iter().enumerate() {
                let Some(definition) = places.get(used) else {
                    self.unplaced(user, used, &mut checked_constants)?;
                    continue;
                };
                let available = match inst.op {
                    Op::Debug(_) => true,
                    Op::Phi => {
                        let from = body[block].preds[position];
                        !dominators.is_reachable(from) || dominators.dominates(definition.block, from)
                    }
                    _ if !dominators.is_reachable(block) => true,
                    _ => places.get(user).is_some_and(|place| dominators.precedes(definition, place)),
                };
                if !available {
                    let name = body[used].name.as_ref().map_or("an operand".into(), |name| format!("`%{name}`"));
                    let help = "define it earlier on every path to this use, or merge the paths' values with a phi";
                    return Err(self.error(user, format!("{name} is used before its definition"), help));
                }
            }
        }
        Ok(())
    }

    /// Checks an operand that stands in no block.
    fn unplaced(&self, user: Value, used: Value, checked: &mut EntitySet<Value>) -> Result<(), Diagnostic> {
        let inst = &self.body[used];
        match inst.op {
            Op::Param(index) if self.body.params.get(index as usize) == Some(&used) => Ok(()),
            op if !op.is_constant() => Err(self.broken(format!("{user} uses {used} ({op:?}), which is in no block"))),
            _ if !checked.insert(used) => Ok(()),
            _ if !self.is_sound_constant(inst) => {
                let message = format!("a constant operand is not a value of type {}", self.module.type_name(inst.ty));
                Err(self.error(user, message, "write the type that the constant or symbol has"))
            }
            _ => inst.args.iter().try_for_each(|&part| self.unplaced(user, part, checked)),
        }
    }
}

//! Labels, branches, and the branches that predicates stand for.

use super::super::syntax::{Format, Run};
use super::names::Entity;
use super::operands::Statement;
use super::{Lifted, Lifter};
use crate::cursor::undefined;
use warpsat_ir::{Block, BlockData, Op, Opcode, Type, Value};

impl Lifter<'_, '_, '_> {
    /// Ends the block. Until a label follows, the code cannot be reached.
    pub(super) fn terminate(&mut self, op: Op, args: &[Value], targets: &[Block]) {
        self.body.terminate(self.block, self.inst(op, Type::Void, args), targets);
        self.block = self.body.add_block(None);
    }

    fn start(&mut self, block: Block) {
        self.body.order.push(block);
        self.block = block;
    }

    fn fall_into(&mut self, block: Block) {
        self.terminate(Op::Jump, &[], &[block]);
        self.start(block);
    }

    fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        let inst = &self.body[condition];
        match inst.args[..] {
            [tested, one] if inst.op == Opcode::Xor.into() && self.body[one].op == Op::Bits(1) => {
                self.terminate(Op::Branch, &[tested], &[no, yes])
            }
            _ => self.terminate(Op::Branch, &[condition], &[yes, no]),
        }
    }

    /// Lifts something that must not run unless the statement's predicate holds.
    pub(super) fn when_guarded<T>(&mut self, lift: impl FnOnce(&mut Self) -> T) -> T {
        let Some(guard) = self.guard.take() else { return lift(self) };
        let [inside, after] = [(); 2].map(|()| self.body.blocks.push(BlockData::default()));
        self.branch(guard, inside, after);
        self.start(inside);
        let result = lift(self);
        self.fall_into(after);
        result
    }

    pub(super) fn label(&mut self) -> Lifted {
        let name = self.tokens.take();
        self.tokens.take();
        match self.lookup(name) {
            // Such a label may be meant for another asm.
            _ if self.heading.is_none() => return Err(self.unmodelled("a label")),
            Some(Entity::Label(block)) if self.body[block].insts.is_empty() && self.block != block => {
                self.fall_into(block)
            }
            Some(Entity::Targets(_) | Entity::Callees | Entity::Unmodelled) => _ = self.tokens.statement()?,
            _ => return Err(crate::cursor::defined_twice(self.span, name).into()),
        }
        Ok(())
    }

    fn entity_at(&mut self, run: &Run) -> Lifted<Entity> {
        let name = self.tokens.text_at(run.start);
        let entity = if run.len() == 1 { self.lookup(name) } else { Some(Entity::Unmodelled) };
        Ok(entity.ok_or_else(|| undefined(self.tokens.span_at(run.start), name))?)
    }

    fn target(&mut self, run: &Run) -> Lifted<Block> {
        if let Entity::Label(block) = self.entity_at(run)? {
            Ok(block)
        } else {
            Err(self.unmodelled("an unusual target of a branch"))
        }
    }

    /// `bra`, `brx`, `ret`, `exit` or `trap`.
    pub(super) fn control(&mut self, statement: &Statement) -> Lifted {
        let Some(heading) = self.heading else { return Err(self.unmodelled("a branch")) };
        match (statement.name, &statement.runs[..]) {
            ("bra", [label]) => {
                let target = self.target(label)?;
                let Some(guard) = self.guard else {
                    self.terminate(Op::Jump, &[], &[target]);
                    return Ok(());
                };
                let next = self.body.blocks.push(BlockData::default());
                self.branch(guard, target, next);
                self.start(next);
            }
            ("brx", [_, list]) => {
                let (Some(index), Entity::Targets(list)) =
                    (self.source(&statement.operands[0], Format::raw(32)), self.entity_at(list)?)
                else {
                    return Err(self.unmodelled("an unusual branch"));
                };
                let mut targets: Vec<Block> =
                    self.tokens.split(list, ",").iter().map(|label| self.target(label)).collect::<Lifted<_>>()?;
                // An index past the list is undefined, so the last label can be the default.
                let last = targets.pop().ok_or_else(|| self.unmodelled("an empty list of labels"))?;
                let args: Vec<Value> = [index]
                    .into_iter()
                    .chain((0..targets.len()).map(|case| self.body.int(Type::I32, case as i64)))
                    .collect();
                targets.insert(0, last);
                self.when_guarded(|this| this.terminate(Op::Switch, &args, &targets));
            }
            ("ret", []) => self.when_guarded(|this| this.leave(true)),
            ("exit", []) if heading.function.kernel => self.when_guarded(|this| this.leave(true)),
            (name @ ("exit" | "trap"), []) => {
                let callee = self.declare_intrinsic(if name == "exit" { "nvvm.exit" } else { name }, Type::Void, &[]);
                self.when_guarded(|this| {
                    this.push(Op::Call(callee), Type::Void, &[]);
                    this.leave(false);
                });
            }
            _ => return Err(self.unmodelled("an unusual branch")),
        }
        Ok(())
    }

    pub(super) fn leave(&mut self, returns: bool) {
        let result = self.result.filter(|_| returns).map(|slot| self.gather(slot));
        self.terminate(if returns { Op::Return } else { Op::Unreachable }, result.as_slice(), &[]);
    }
}

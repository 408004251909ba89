//! Statements: names, structured control flow, and explicit blocks.

use super::Parser;
use super::syntax::{Kind, List, Node};
use crate::Result;
use crate::builder::Builder;
use crate::cursor::Name;
use warpsat_ir::{Access, Block, Diagnostic, Flags, FunctionId, Inst, Map, Op, Opcode, Space, Span, Type, Value};

/// The state of the function being read.
#[derive(Default)]
pub struct Frame<'a> {
    result: Type,
    /// The names in scope, oldest first.
    names: Vec<Name<'a>>,
    /// The slot of each `var`, with the type that it holds.
    pub variables: Map<Value, Type>,
    /// The loops around the statement, innermost last.
    loops: Vec<Exits>,
}

#[derive(Clone, Copy)]
struct Exits {
    on_continue: Block,
    on_break: Block,
}

impl<'a> Parser<'a> {
    pub(super) fn body(&mut self, id: FunctionId, params: &[Node], statements: &[Node], end: Span) -> Result<()> {
        let function = &self.module.functions[id];
        self.builder = Builder::new(function.params.iter().map(|param| param.ty));
        self.frame = Frame { result: function.result, ..Frame::default() };
        for (index, &name) in params.iter().enumerate() {
            self.define(name, self.builder.body.params[index])?;
        }
        let first_block = statements.iter().position(|&node| self.head(node) == "block");
        if first_block != Some(0) {
            let entry = self.builder.label("entry".into(), end);
            self.builder.start(entry);
            self.labelled(entry, &statements[..first_block.unwrap_or(statements.len())])?;
        }
        for &node in &statements[first_block.unwrap_or(statements.len())..] {
            if self.head(node) != "block" {
                return Err(self.expected(node, "`(block ...)`, since a block came before"));
            }
            let ([label], statements) = self.plain_list(node)?.leading("^NAME STATEMENTS")?;
            let name = self.name(label, Kind::Label)?;
            let block = self.builder.start_label(name, self.span(label))?;
            self.labelled(block, &statements)?;
        }
        if self.builder.current.is_some() && self.frame.result == Type::Void {
            self.end_block(end, Op::Return, &[], &[]);
        }
        self.module.functions[id].body = Some(std::mem::take(&mut self.builder).finish(&self.module, end)?);
        Ok(())
    }

    /// The statements of a block that phis can name.
    fn labelled(&mut self, block: Block, statements: &[Node]) -> Result<()> {
        statements.iter().try_for_each(|&node| self.statement(node))?;
        self.builder.exits.extend(self.builder.body.order.last().map(|&last| (block, last)));
        Ok(())
    }

    fn define(&mut self, node: Node, value: Value) -> Result<()> {
        let name = self.name(node, Kind::Local)?;
        self.frame.names.push(name.clone());
        self.builder.define(name, value, self.span(node))
    }

    /// Runs `read`, and then forgets the names that it defined.
    fn scoped(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.frame.names.len();
        read(self)?;
        self.frame.names.drain(outer..).for_each(|name| self.builder.forget(&name));
        Ok(())
    }

    /// Statements with their own names, which go on to `next` unless they leave by themselves.
    fn arm(&mut self, statements: &[Node], next: Block, span: Span) -> Result<()> {
        self.scoped(|parser| statements.iter().try_for_each(|&node| parser.statement(node)))?;
        if self.builder.current.is_some() {
            self.end_block(span, Op::Jump, &[], &[next]);
        }
        Ok(())
    }

    fn end_block(&mut self, span: Span, op: Op, args: &[Value], targets: &[Block]) {
        self.builder.terminate(Inst { span, ..Inst::new(op, Type::Void, args) }, targets);
    }

    /// Goes on in this block, if anything leads there.
    fn resume(&mut self, block: Block) -> bool {
        let is_reached = !self.builder.body[block].preds.is_empty();
        if is_reached {
            self.builder.start(block);
        }
        is_reached
    }

    fn statement(&mut self, node: Node) -> Result<()> {
        if self.tokens.kind_at(node) != Kind::Open {
            return Err(self.expected(node, "a statement in parentheses"));
        }
        if self.builder.current.is_none() {
            return Err(Diagnostic::new(
                self.span(node),
                "this statement can never run",
                "remove it, or the exit before it",
            ));
        }
        let mut list = self.list(node);
        match list.head {
            "let" => {
                let [name, value] = list.exactly("%NAME VALUE")?;
                let value = self.operand(value, None)?;
                self.define(name, value)?;
            }
            "var" | "set" => self.assignment(node, &list)?,
            "if" | "when" => self.conditional(&list)?,
            "for" => self.counted_loop(node, &mut list)?,
            "while" => self.while_loop(&list)?,
            "break" | "continue" | "jump" | "branch" | "switch" | "return" | "unreachable" => self.exit(&list)?,
            "block" => {
                return Err(Diagnostic::new(
                    list.span,
                    "blocks do not nest",
                    "move it to the top level of its function",
                ));
            }
            _ => return self.expression(node, None).map(drop),
        }
        self.finish(&list)
    }

    /// A `var` lives in a stack slot, which the optimizer turns into registers.
    fn assignment(&mut self, node: Node, list: &List<'a>) -> Result<()> {
        let [name, value] = list.exactly("%NAME VALUE")?;
        let (slot, value) = if list.head == "var" {
            let value = self.operand(value, None)?;
            let ty = self.type_of(value);
            let pointer = Type::Ptr(Space::of_stack(self.module.vendor));
            let slot = Inst::new(Op::Alloca { ty, align: self.module.align(ty) }, pointer, &[]);
            let slot = self.builder.hoist(Inst { span: list.span, ..slot });
            self.frame.variables.insert(slot, ty);
            self.define(name, slot)?;
            (slot, value)
        } else {
            let slot = self.local(name)?;
            let Some(&ty) = self.frame.variables.get(&slot) else {
                return Err(Diagnostic::new(self.span(name), "only a `var` can be set", "define it with `var`"));
            };
            (slot, self.typed(value, ty)?)
        };
        let access = Access::plain(self.module.align(self.type_of(value)));
        self.push(node, Inst::new(Op::Store(access), Type::Void, &[slot, value]));
        Ok(())
    }

    fn conditional(&mut self, list: &List<'a>) -> Result<()> {
        let (condition, then, otherwise) = if list.head == "when" {
            list.leading("CONDITION STATEMENTS").map(|([condition], then)| (condition, then, None))?
        } else {
            let ([condition, then], otherwise) = list.optional("CONDITION (then STATEMENTS) [(else STATEMENTS)]")?;
            (condition, self.clause(then, "then")?, otherwise.map(|node| self.clause(node, "else")).transpose()?)
        };
        let condition = self.typed(condition, Type::BOOL)?;
        let [then_block, join] = ["then", "join"].map(|name| self.builder.fresh_block(name));
        let else_block = if otherwise.is_some() { self.builder.fresh_block("else") } else { join };
        self.end_block(list.span, Op::Branch, &[condition], &[then_block, else_block]);
        for (block, statements) in [(then_block, then)].into_iter().chain(otherwise.map(|arm| (else_block, arm))) {
            self.builder.start(block);
            self.arm(&statements, join, list.span)?;
        }
        self.resume(join);
        Ok(())
    }

    fn clause(&mut self, node: Node, word: &str) -> Result<Vec<Node>> {
        if self.head(node) == word {
            Ok(self.plain_list(node)?.items)
        } else {
            Err(self.expected(node, &format!("`({word} ...)`")))
        }
    }

    fn loop_body(&mut self, statements: &[Node], exits: Exits, span: Span) -> Result<()> {
        self.frame.loops.push(exits);
        self.arm(statements, exits.on_continue, span)?;
        self.frame.loops.pop();
        Ok(())
    }

    fn while_loop(&mut self, list: &List<'a>) -> Result<()> {
        let ([condition], statements) = list.leading("CONDITION STATEMENTS")?;
        let [test, body, done] = ["while", "do", "done"].map(|name| self.builder.fresh_block(name));
        self.end_block(list.span, Op::Jump, &[], &[test]);
        self.builder.start(test);
        let condition = self.typed(condition, Type::BOOL)?;
        self.end_block(list.span, Op::Branch, &[condition], &[body, done]);
        self.builder.start(body);
        self.loop_body(&statements, Exits { on_continue: test, on_break: done }, list.span)?;
        self.resume(done);
        Ok(())
    }

    /// Tests once before the loop and then at its end, as compilers arrange it.
    fn counted_loop(&mut self, node: Node, list: &mut List<'a>) -> Result<()> {
        let ([name, from, to], statements) = list.leading("%NAME FROM TO STATEMENTS")?;
        let bounds = self.alike(&[from, to], None)?;
        let ty = self.type_of(bounds[0]);
        if !matches!(ty, Type::Int(2..=64)) {
            return Err(Diagnostic::new(
                self.span(from),
                "a loop counts with an integer of 2 to 64 bits",
                "convert its bounds",
            ));
        }
        let step = self.setting(list, "step", |parser, step| parser.typed(step, ty))?;
        let [body, next, done] = ["for", "next", "done"].map(|name| self.builder.fresh_block(name));
        let repeat_if_below = |parser: &mut Self, counter| {
            let is_below = parser.push(node, Inst::new(Opcode::Slt, Type::BOOL, &[counter, bounds[1]]));
            parser.end_block(list.span, Op::Branch, &[is_below], &[body, done]);
        };
        repeat_if_below(self, bounds[0]);
        self.builder.start(body);
        let counter = self.push(node, Inst::new(Op::Phi, ty, &[bounds[0]]));
        self.scoped(|parser| {
            parser.define(name, counter)?;
            parser.loop_body(&statements, Exits { on_continue: next, on_break: done }, list.span)
        })?;
        if self.resume(next) {
            // A counter that is below some bound cannot overflow by one.
            let flags = if step.is_none() { Flags::NSW } else { Flags::empty() };
            let step = step.unwrap_or_else(|| self.builder.body.int(ty, 1));
            let stepped = self.push(node, Inst { flags, ..Inst::new(Opcode::Add, ty, &[counter, step]) });
            self.builder.body[counter].args.push(stepped);
            repeat_if_below(self, stepped);
        }
        self.resume(done);
        Ok(())
    }

    fn label(&mut self, node: Node) -> Result<Block> {
        let name = self.name(node, Kind::Label)?;
        Ok(self.builder.label(name, self.span(node)))
    }

    fn pair(&mut self, node: Node, shape: &str) -> Result<[Node; 2]> {
        self.children(node, shape)?.try_into().map_err(|_| self.expected(node, shape))
    }

    fn exit(&mut self, list: &List<'a>) -> Result<()> {
        let (op, args, targets) = match list.head {
            "break" | "continue" => {
                list.exactly::<0>("")?;
                let Some(exits) = self.frame.loops.last() else {
                    return Err(Diagnostic::new(
                        list.span,
                        "there is no loop to leave",
                        "use it inside `for` or `while`",
                    ));
                };
                (Op::Jump, vec![], vec![if list.head == "break" { exits.on_break } else { exits.on_continue }])
            }
            "jump" => (Op::Jump, vec![], vec![self.label(list.exactly::<1>("^BLOCK")?[0])?]),
            "branch" => {
                let [condition, first, second] = list.exactly("CONDITION ^TRUE ^FALSE")?;
                (Op::Branch, vec![self.typed(condition, Type::BOOL)?], vec![self.label(first)?, self.label(second)?])
            }
            "switch" => {
                let ([value, default], cases) = list.leading("VALUE ^DEFAULT (LITERAL ^BLOCK)...")?;
                let (mut args, mut targets) = (vec![self.operand(value, None)?], vec![self.label(default)?]);
                for case in cases {
                    let [literal, target] = self.pair(case, "`(LITERAL ^BLOCK)`")?;
                    args.push(self.literal(literal, self.type_of(args[0]))?);
                    targets.push(self.label(target)?);
                }
                (Op::Switch, args, targets)
            }
            "return" if self.frame.result != Type::Void => {
                (Op::Return, vec![self.typed(list.exactly::<1>("VALUE")?[0], self.frame.result)?], vec![])
            }
            head => list
                .exactly::<0>("")
                .map(|_| (if head == "return" { Op::Return } else { Op::Unreachable }, vec![], vec![]))?,
        };
        self.end_block(list.span, op, &args, &targets);
        Ok(())
    }

    /// Only a phi can use a name before its definition.
    pub(super) fn phi(&mut self, list: &List<'a>, sources: &mut Vec<Block>) -> Result<Inst> {
        let ([ty], entries) = list.leading("TYPE (^BLOCK VALUE)...")?;
        let mut inst = Inst::new(Op::Phi, self.ty(ty)?, &[]);
        for entry in entries {
            let [source, value] = self.pair(entry, "`(^BLOCK VALUE)`")?;
            sources.push(self.label(source)?);
            inst.args.push(if self.tokens.kind_at(value) == Kind::Local {
                let name = self.name(value, Kind::Local)?;
                self.builder.refer(&self.module, name, inst.ty, self.span(value))?
            } else {
                self.constant(value, Some(inst.ty))?.ok_or_else(|| self.expected(value, "a name or a constant"))?
            });
        }
        Ok(inst)
    }
}

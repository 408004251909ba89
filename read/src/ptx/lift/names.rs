//! Scopes, and the declarations in them.

use super::super::declarations::{Declared, STATE_SPACES};
use super::super::headings::Passing;
use super::super::lexicon::Kind;
use super::super::syntax::Run;
use super::calls::Slot;
use super::registers::Register;
use super::{Lifted, Lifter};
use crate::cursor::defined_twice;
use warpsat_ir::{
    Aggregate, Block, BlockData, Diagnostic, Linkage, Map, Op, Opcode, Referent, Space, Span, Type, Value,
};

/// What a name stands for.
#[derive(Clone)]
pub enum Entity {
    Register(Register),
    /// Its first register, and how many there are.
    Vector(Register, usize),
    Symbol(Referent),
    /// The address of a stack slot, or of a struct among a kernel's parameters.
    Object(Value),
    /// A parameter that lives in registers.
    Slot(Slot),
    Label(Block),
    /// The labels of `.branchtargets`.
    Targets(Run),
    /// What an indirect call names: a prototype, or the functions that it may reach.
    Callees,
    Unmodelled,
}

#[derive(Default)]
pub struct Scope<'a> {
    names: Map<&'a str, Entity>,
    /// Declarations such as `%r<8>`.
    ranges: Map<&'a str, Declared<'a>>,
    /// Their registers that have been named, by number, since `%r02` is `%r2`.
    numbered: Map<(&'a str, u64), Entity>,
    labels: Vec<(Block, Span)>,
}

impl<'a> Lifter<'a, '_, '_> {
    /// Opens the scope whose `{` is the next token. Its labels are known from its start.
    pub(super) fn open_scope(&mut self) -> Lifted {
        let (mut scope, Run { start: mut position, end }) =
            (Scope::default(), self.tokens.inside(self.tokens.position));
        while position < end {
            if self.tokens.kind_at(position) == Kind::Word && self.tokens.text_at(position + 1) == ":" {
                let (name, list) = (self.tokens.text_at(position), position + 3);
                let list_end = || (list..end).find(|&at| self.tokens.text_at(at) == ";").unwrap_or(end);
                let entity = match self.tokens.text_at(position + 2) {
                    ".branchtargets" => Entity::Targets(list..list_end()),
                    ".callprototype" if (list..list_end()).any(|at| self.tokens.text_at(at).starts_with(".abi")) => {
                        Entity::Unmodelled
                    }
                    ".callprototype" | ".calltargets" => Entity::Callees,
                    _ => Entity::Label(
                        scope
                            .labels
                            .push_mut((self.body.blocks.push(BlockData::default()), self.tokens.span_at(position)))
                            .0,
                    ),
                };
                if scope.names.insert(name, entity).is_some() {
                    return Err(defined_twice(self.tokens.span_at(position), name).into());
                }
            }
            position = self.tokens.after(position);
        }
        self.scopes.push(scope);
        Ok(())
    }

    /// A label that has started no block stands inside a statement that lacks its end.
    pub(super) fn close_scope(&mut self) -> Lifted {
        let labels = self.scopes.pop().unwrap_or_default().labels;
        labels.into_iter().filter(|&(block, _)| block != self.block && self.body[block].insts.is_empty()).try_for_each(
            |(_, span)| Err(Diagnostic::new(span, "the statement before this label has no end", "add a `;`").into()),
        )
    }

    pub(super) fn declare(&mut self, name: &'a str, entity: Entity) {
        self.scopes.last_mut().into_iter().for_each(|scope| _ = scope.names.insert(name, entity.clone()));
    }

    pub(super) fn lookup(&mut self, name: &'a str) -> Option<Entity> {
        let digits = name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..name.len();
        for scope in self.scopes.iter_mut().rev() {
            if let Some(entity) = scope.names.get(name) {
                return Some(entity.clone());
            }
            let range = digits.clone().take(MOST_DIGITS).map(|at| name.split_at(at)).find_map(|(stem, number)| {
                let (range, number) = (scope.ranges.get(stem)?, number.parse().ok()?);
                (Some(number) < range.range).then_some((range, number))
            });
            if let Some((range, number)) = range {
                let entity =
                    scope.numbered.entry((range.name, number)).or_insert_with(|| registers(&mut self.registers, range));
                return Some(entity.clone());
            }
        }
        Some(self.unit.symbols.get(name)?.map_or(Entity::Unmodelled, Entity::Symbol))
    }

    /// Whether a name that is not declared looks like one of a range of registers, and so is no special register.
    pub(super) fn is_out_of_range(&self, name: &str) -> bool {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        self.scopes.iter().any(|scope| scope.ranges.contains_key(stem))
    }

    pub(super) fn declaration(&mut self) -> Lifted {
        if !STATE_SPACES.contains(&self.tokens.text()) {
            return Err(self.unmodelled("an unknown directive"));
        }
        let start = self.tokens.position;
        let names = self.tokens.declaration()?;
        let mut is_variable = false;
        for declared in names {
            let entity = match declared.state {
                // Other asm may use a register that is declared outside all braces.
                _ if self.heading.is_none() && (declared.state != ".reg" || self.scopes.len() <= 2) => None,
                ".reg" if declared.range.is_some() => {
                    self.scopes
                        .last_mut()
                        .into_iter()
                        .for_each(|scope| _ = scope.ranges.insert(declared.name, declared.clone()));
                    continue;
                }
                ".reg" => Some(registers(&mut self.registers, &declared)),
                _ if declared.range.is_some() => None,
                ".param" => Passing::of(&declared).map(|passing| Entity::Slot(self.slot(passing))),
                ".local" => self.stack_slot(&declared),
                _ => {
                    is_variable = true;
                    self.own_variable(&declared)?
                }
            };
            self.declare(declared.name, entity.ok_or_else(|| self.unmodelled("an unusual declaration"))?);
        }
        self.declarations.extend(is_variable.then(|| self.tokens.span_from(start)));
        Ok(())
    }

    fn stack_slot(&mut self, declared: &Declared) -> Option<Entity> {
        let bytes = Aggregate::Array { element: Type::I8, length: declared.size().filter(|&size| size < 1 << 31)? };
        let ty = self.unit.types.aggregate(self.unit.module, bytes, declared.span).ok()?;
        let slot = self.body.values.push(self.inst(Op::Alloca { ty, align: declared.align() }, Type::PTR, &[]));
        let address = self.body.values.push(self.inst(Opcode::SpaceCast, Type::Ptr(Space::LOCAL), &[slot]));
        self.stack_slots.extend([slot, address]);
        Some(Entity::Object(address))
    }

    /// A variable that only this function can name. Its declaration moves to the top of the body, so its name must not
    /// mean anything else there.
    fn own_variable(&mut self, declared: &Declared<'a>) -> Lifted<Option<Entity>> {
        if self.lookup(declared.name).is_some()
            || super::super::is_emitters_name(declared.name)
            || !self.own_variables.insert(declared.name)
        {
            return Ok(None);
        }
        let variable = self.unit.variable(self.tokens, declared, Some(Linkage::Internal))?;
        Ok(variable.map(|variable| Entity::Symbol(Referent::Variable(self.unit.module.variables.push(variable)))))
    }
}

/// The most digits at the end of a range's own name.
const MOST_DIGITS: usize = 20;

fn registers(registers: &mut super::Registers, declared: &Declared) -> Entity {
    match (declared.format.filter(|_| declared.dimensions.is_empty()), declared.lanes as usize) {
        (None, _) => Entity::Unmodelled,
        (Some(format), 1) => Entity::Register(registers.add(format, 1)),
        (Some(format), lanes) => Entity::Vector(registers.add(format, lanes), lanes),
    }
}

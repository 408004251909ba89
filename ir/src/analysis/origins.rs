//! Which object each pointer points into, and so which pointers cannot meet, in any thread.

use super::{Context, Dominators};
use crate::effects::{Reach, Spaces};
use crate::{Body, Op, Opcode, Safeguard, Set, Space, Value, VariableId};
use cranelift_entity::SecondaryMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// Whatever a plain parameter points into.
    Param(u32),
    /// What a `noalias` or by-value parameter points into.
    OwnParam(u32),
    Alloca(Value),
    Variable(VariableId),
    /// Any variable that is only declared. All dynamic shared memory, for one, starts at the same address.
    Extern,
}

impl Object {
    /// Whether only pointers derived from it reach it.
    fn is_exclusive(self) -> bool {
        matches!(self, Self::OwnParam(_) | Self::Alloca(_))
    }
}

/// No spaces at all means that the pointer points nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    pub object: Option<Object>,
    pub spaces: Spaces,
}

impl Origin {
    pub fn unknown(spaces: Spaces) -> Self {
        Self { object: None, spaces }
    }

    /// Whether no other thread can reach it.
    pub fn is_private(self) -> bool {
        (Spaces::LOCAL | Spaces::PARAM).contains(self.spaces)
    }

    /// What is known of a pointer that has both origins.
    pub fn both(self, other: Self) -> Self {
        let spaces = self.spaces & other.spaces;
        if spaces.is_empty() { self } else { Self { object: self.object.or(other.object), spaces } }
    }

    fn either(self, other: Self) -> Self {
        match (self.spaces.is_empty(), other.spaces.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => {
                Self { object: self.object.filter(|_| self.object == other.object), spaces: self.spaces | other.spaces }
            }
        }
    }
}

pub struct Origins {
    origins: SecondaryMap<Value, Origin>,
    /// Objects that a pointer of unknown origin may point into.
    escaped: Set<Object>,
}

impl Origins {
    pub fn new(context: Context, body: &Body, dominators: &Dominators) -> Self {
        let origins = Self::solve(context, body, dominators, &Set::default());
        if !context.function.kernel {
            return origins;
        }
        // The host made the pointers in a kernel's struct parameters, unless the kernel overwrites them.
        let by_value =
            body.params.iter().map(|&param| origins.of(param)).filter(|origin| origin.spaces == Spaces::PARAM);
        let mut from_host: Set<Object> = by_value.filter_map(|origin| origin.object).collect();
        if from_host.is_empty() {
            return origins;
        }
        from_host.retain(|object| !origins.escaped.contains(object));
        for (_, value) in body.insts() {
            let written = origins.reached(body, value, context.effects.of(body, value).writes);
            written.and_then(|origin| origin.object).map(|object| from_host.remove(&object));
        }
        Self::solve(context, body, dominators, &from_host)
    }

    fn solve(context: Context, body: &Body, dominators: &Dominators, from_host: &Set<Object>) -> Self {
        let mut all = Self { origins: SecondaryMap::new(), escaped: Set::default() };
        let is_leaf = |op: Op| op.is_constant() || matches!(op, Op::Param(_));
        let leaves = body.values.iter().filter(|(_, inst)| is_leaf(inst.op)).map(|(value, _)| value);
        let insts = dominators.order().iter().flat_map(|&block| body[block].insts.iter().copied());
        let pointers: Vec<Value> = leaves.chain(insts).filter(|&value| body[value].ty.space().is_some()).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &value in &pointers {
                let origin = all.origins[value].either(all.derive(context, body, value, from_host));
                changed |= std::mem::replace(&mut all.origins[value], origin) != origin;
            }
        }
        for (_, value) in body.insts() {
            all.note_escapes(context, body, value);
        }
        let in_constants = body.values.values().filter(|inst| inst.op == Op::Composite).flat_map(|inst| &inst.args);
        all.escaped.extend(in_constants.filter_map(|&part| all.origins[part].object));
        all
    }

    fn derive(&self, context: Context, body: &Body, value: Value, from_host: &Set<Object>) -> Origin {
        let inst = &body[value];
        let space = inst.ty.space().unwrap_or_default();
        let known = |object, spaces| Origin { object: Some(object), spaces };
        match inst.op {
            Op::Param(index) => {
                let attributes = &context.function.params[index as usize].attributes;
                let spaces =
                    if context.function.kernel && space == Space::GENERIC { Spaces::GLOBAL } else { space.into() };
                if attributes.has("byval") {
                    known(Object::OwnParam(index), Spaces::PARAM)
                } else {
                    known(
                        if attributes.has("noalias") { Object::OwnParam(index) } else { Object::Param(index) },
                        spaces,
                    )
                }
            }
            Op::Variable(id) => {
                let defined = context.effects.module.variables[id].initializer.is_some();
                known(if defined { Object::Variable(id) } else { Object::Extern }, space.into())
            }
            Op::Alloca { .. } => known(Object::Alloca(value), Spaces::LOCAL),
            Op::Undef | Op::Poison => Origin::default(),
            Op::Load(_) if space == Space::GENERIC && self.origins[inst.args[0]].spaces.is_empty() => Origin::default(),
            Op::Load(_)
                if space == Space::GENERIC
                    && self.origins[inst.args[0]].object.is_some_and(|o| from_host.contains(&o)) =>
            {
                Origin::unknown(Spaces::GLOBAL)
            }
            _ => match pointer_sources(inst.op, &inst.args) {
                [] => Origin::unknown(space.into()),
                sources => {
                    let origin = sources.iter().fold(Origin::default(), |all, &arg| all.either(self.origins[arg]));
                    // A cast between global and constant memory keeps the object, so it must keep the object's space.
                    let narrowed = origin.spaces & space.into();
                    Origin { spaces: if narrowed.is_empty() { origin.spaces } else { narrowed }, ..origin }
                }
            },
        }
    }

    fn note_escapes(&mut self, context: Context, body: &Body, user: Value) {
        let inst = &body[user];
        for (position, &arg) in inst.args.iter().enumerate() {
            let Some(object) = self.origins[arg].object else { continue };
            let effects = context.effects.of(body, user);
            let accesses = |reach| matches!(reach, Reach::Operand { index, .. } if usize::from(index) == position);
            let tracked =
                pointer_sources(inst.op, &inst.args).contains(&arg) && self.origins[user].object == Some(object);
            let inspects =
                matches!(inst.op, Op::Debug(_)) || matches!(inst.op, Op::Math(opcode) if opcode.negated().is_some());
            if !(tracked || inspects || accesses(effects.reads) || accesses(effects.writes)) {
                self.escaped.insert(object);
            }
        }
    }

    pub fn of(&self, pointer: Value) -> Origin {
        self.origins[pointer]
    }

    /// Where an instruction's reads or writes go.
    pub fn reached(&self, body: &Body, value: Value, reach: Reach) -> Option<Origin> {
        match reach {
            Reach::Nothing => None,
            Reach::Operand { index, .. } => Some(self.of(body[value].args[usize::from(index)])),
            Reach::Anywhere(spaces) => Some(Origin::unknown(spaces)),
        }
    }

    /// Whether the two can be the same byte, given that one of them is written.
    pub fn may_alias(&self, a: Origin, b: Origin) -> bool {
        // Nothing is proven from a pointer that points nowhere: the access must be dead, and should have no effect.
        if a.spaces.is_empty() || b.spaces.is_empty() {
            return true;
        }
        a.spaces.intersects(b.spaces)
            && match (a.object, b.object) {
                (Some(a), Some(b)) if a == b => Safeguard::SameObject.stops(true),
                (Some(a), Some(b)) if a.is_exclusive() || b.is_exclusive() => false,
                (Some(a), Some(b)) => {
                    Safeguard::PlainParameter.stops(matches!(a, Object::Param(_)) || matches!(b, Object::Param(_)))
                }
                (Some(object), None) | (None, Some(object)) => {
                    Safeguard::UnknownPointer.stops(!object.is_exclusive())
                        || Safeguard::Escape.stops(self.escaped.contains(&object))
                }
                (None, None) => true,
            }
    }
}

/// The operands that a pointer is derived from.
fn pointer_sources(op: Op, args: &[Value]) -> &[Value] {
    match op {
        Op::PtrAdd { .. } | Op::Math(Opcode::SpaceCast | Opcode::Freeze) => &args[..1],
        Op::Math(Opcode::Select) | Op::Given { .. } => &args[1..],
        Op::Phi => args,
        _ => &[],
    }
}

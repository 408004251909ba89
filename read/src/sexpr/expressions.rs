//! Expressions. Operands are computed from left to right, before their operation.

use super::Parser;
use super::literals::is_scalar_type;
use super::syntax::{Kind, List, Node};
use crate::Result;
use crate::builder::mistyped;
use crate::cursor::quoted;
use warpsat_ir::{
    Access, Axis, Diagnostic, Flags, Index, Inst, Named, Op, Opcode, Ordering, Scope, Shape, Space, Synchronization,
    Type, Update, Value,
};

impl<'a> Parser<'a> {
    pub(super) fn type_of(&self, value: Value) -> Type {
        self.builder.body[value].ty
    }

    pub(super) fn push(&mut self, node: Node, inst: Inst) -> Value {
        self.builder.push(Inst { span: self.span(node), ..inst })
    }

    /// An expression that must have this type.
    pub(super) fn typed(&mut self, node: Node, ty: Type) -> Result<Value> {
        let value = self.operand(node, Some(ty))?;
        match self.type_of(value) {
            has if has == ty => Ok(value),
            has => Err(mistyped(&self.module, self.span(node), self.head(node), has, ty)),
        }
    }

    /// An expression that gives a value. Literals in it take the type `hint`, where nothing nearer gives them one.
    pub(super) fn operand(&mut self, node: Node, hint: Option<Type>) -> Result<Value> {
        let value = self.expression(node, hint)?;
        if self.type_of(value) == Type::Void {
            let message = format!("this {} gives no value", quoted(self.head(node)));
            return Err(Diagnostic::new(self.span(node), message, "write it as a statement of its own"));
        }
        Ok(value)
    }

    /// Operands of one type, which literals take from the others.
    pub(super) fn alike(&mut self, nodes: &[Node], hint: Option<Type>) -> Result<Vec<Value>> {
        let (mut values, mut ty) = (vec![Value::default(); nodes.len()], None);
        let (literals, others): (Vec<_>, Vec<_>) = (0..nodes.len()).partition(|&index| self.is_untyped(nodes[index]));
        for index in others.into_iter().chain(literals) {
            values[index] = match ty {
                Some(ty) => self.typed(nodes[index], ty)?,
                None => self.operand(nodes[index], hint)?,
            };
            ty = Some(self.type_of(values[index]));
        }
        Ok(values)
    }

    pub(super) fn expression(&mut self, node: Node, hint: Option<Type>) -> Result<Value> {
        if let Some(constant) = self.constant(node, hint)? {
            return Ok(constant);
        }
        let inst = match self.tokens.kind_at(node) {
            Kind::Local => {
                let value = self.local(node)?;
                let Some(&ty) = self.frame.variables.get(&value) else { return Ok(value) };
                Inst::new(Op::Load(Access::plain(self.module.align(ty))), ty, &[value])
            }
            Kind::Open => return self.operation(node, hint),
            _ => self.atom(node, "an expression (the names of values start with `%`)", |word| {
                let (index, axis) = word.split_once('.')?;
                Some(Inst::new(Op::Index(Index::from_word(index)?, Axis::from_word(axis)?), Type::I32, &[]))
            })?,
        };
        Ok(self.push(node, inst))
    }

    /// The value that a name stands for; for a `var`, its slot.
    pub(super) fn local(&mut self, node: Node) -> Result<Value> {
        let name = self.name(node, Kind::Local)?;
        self.builder.lookup(&name).ok_or_else(|| {
            let help = "define it with `let` before this use, and not inside an `if` or a loop that has ended";
            Diagnostic::new(self.span(node), format!("{} is not defined here", quoted(self.head(node))), help)
        })
    }

    pub(super) fn constant(&mut self, node: Node, hint: Option<Type>) -> Result<Option<Value>> {
        let (literal, ty) = match (self.tokens.kind_at(node), self.head(node)) {
            _ if self.is_untyped(node) => (node, hint.map_or_else(|| self.default_type(node), Ok)?),
            (Kind::Word, "true" | "false") => (node, Type::BOOL),
            (Kind::Global, _) => (node, Type::Ptr(self.referent(node).map(|of| self.module.space_of(of))?)),
            (Kind::Open, "const") => {
                let [ty, literal] = self.plain_list(node)?.exactly("TYPE LITERAL")?;
                (literal, self.ty(ty)?)
            }
            (Kind::Open, head) if is_scalar_type(head) => {
                (self.plain_list(node)?.exactly::<1>("LITERAL")?[0], self.ty(node + 1)?)
            }
            _ => return Ok(None),
        };
        self.literal(literal, ty).map(Some)
    }

    fn operation(&mut self, node: Node, hint: Option<Type>) -> Result<Value> {
        let mut list = self.list(node);
        let flag_options: Vec<_> = list.options.extract_if(.., |option| Flags::from_word(option.0).is_some()).collect();
        let mut sources = None;
        let mut inst = match list.head {
            "load" | "store" | "atomic" | "cmpxchg" | "alloca" | "ptradd" => self.memory(&mut list)?,
            "fence" => {
                list.exactly::<0>("[ORDERING] [SCOPE]")?;
                Inst::new(Op::Fence(self.synchronization(&mut list, Ordering::SeqCst)), Type::Void, &[])
            }
            "barrier" => list.exactly::<0>("").map(|_| Inst::new(Op::Barrier, Type::Void, &[]))?,
            "call" | "intrinsic" | "call-indirect" | "asm" => self.call(&mut list)?,
            "extract" | "insert" | "extract-lane" | "insert-lane" | "pick-lanes" => self.part(&list, hint)?,
            "phi" => self.phi(&list, sources.insert(Vec::new()))?,
            head => match Opcode::from_name(head) {
                Some(opcode) => self.math(&list, opcode, hint)?,
                None => return Err(self.expected(node, "an operation, such as `add`, `load` or `call`")),
            },
        };
        for option in flag_options {
            match Flags::from_word(option.0).filter(|&flag| Flags::meaningful(inst.op, inst.ty).contains(flag)) {
                Some(flag) if self.tokens.kind_at(option.1) == Kind::Word => inst.flags |= flag,
                _ => list.options.push(option),
            }
        }
        self.finish(&list)?;
        inst.span = list.span;
        Ok(match sources {
            Some(sources) => self.builder.phi(inst, sources),
            None => self.builder.push(inst),
        })
    }

    fn math(&mut self, list: &List<'a>, opcode: Opcode, hint: Option<Type>) -> Result<Inst> {
        let args = match opcode.shape() {
            Shape::Cast => {
                let [ty, value] = list.exactly("TYPE VALUE")?;
                return Ok(Inst::new(opcode, self.ty(ty)?, &[self.operand(value, None)?]));
            }
            Shape::Select => {
                let [condition, first, second] = list.exactly("CONDITION A B")?;
                [vec![self.operand(condition, None)?], self.alike(&[first, second], hint)?].concat()
            }
            shape if list.items.len() != shape.arity() => return Err(list.misshapen(&"A B C"[..2 * shape.arity() - 1])),
            Shape::IntCompare => self.alike(&list.items, None)?,
            Shape::FloatCompare => self.alike(&list.items, Some(Type::F32))?,
            Shape::Float(_) => self.alike(&list.items, hint.or(Some(Type::F32)))?,
            _ => self.alike(&list.items, hint)?,
        };
        Ok(Inst::new(opcode, opcode.shape().result(self.type_of(args[args.len() - 1])), &args))
    }

    /// The operations on the parts of vectors and aggregates.
    fn part(&mut self, list: &List<'a>, hint: Option<Type>) -> Result<Inst> {
        if list.head == "pick-lanes" {
            let [first, second, mask] = list.exactly("A B (parts LANES)")?;
            let mut args = self.alike(&[first, second], None)?;
            let lanes = (self.head(mask) == "parts").then(|| self.list(mask).items.len() as u64);
            let mask_type = lanes.map(|lanes| crate::type_table::vector(Type::I32, lanes, list.span)).transpose()?;
            args.push(self.operand(mask, mask_type)?);
            let ty = self.type_of(args[0]).lane().map_or(Type::I32, |lane| self.type_of(args[2]).with_lane(lane));
            return Ok(Inst::new(Op::PickLanes, ty, &args));
        }
        let (whole, new, index) = match list.head.starts_with("insert") {
            true => list.exactly("WHOLE PART INDEX").map(|[whole, new, index]| (whole, Some(new), index))?,
            false => list.exactly("WHOLE INDEX").map(|[whole, index]| (whole, None, index))?,
        };
        let whole = self.operand(whole, new.and(hint))?;
        let (ty, is_lane) = (self.type_of(whole), list.head.ends_with("lane"));
        let field = if is_lane { 0 } else { self.number(index, "a field's number")? };
        let Some(part) = self.module.part(ty, field.into()) else {
            let message = format!("{} has no such part", self.module.type_name(ty));
            return Err(Diagnostic::new(
                list.span,
                message,
                "name a field of a struct or array, or a lane of a vector",
            ));
        };
        let mut args = vec![whole];
        args.extend(new.map(|new| self.typed(new, part)).transpose()?);
        args.extend(is_lane.then(|| self.operand(index, None)).transpose()?);
        Ok(match (new, is_lane) {
            (None, false) => Inst::new(Op::Extract(field), part, &args),
            (None, true) => Inst::new(Op::ExtractLane, part, &args),
            (Some(_), false) => Inst::new(Op::Insert(field), ty, &args),
            (Some(_), true) => Inst::new(Op::InsertLane, ty, &args),
        })
    }

    /// `ordering` holds where none is written.
    fn synchronization(&self, list: &mut List<'a>, ordering: Ordering) -> Synchronization {
        let mut sync =
            Synchronization::new(self.flag_with(list, Ordering::from_word).unwrap_or(ordering), Scope::System);
        if sync.is_atomic() {
            sync.scope = self.flag_with(list, Scope::from_word).unwrap_or_default();
            sync.one_space = self.flag(list, "one-space");
        }
        sync
    }

    fn access(&mut self, list: &mut List<'a>, ty: Type, ordering: Ordering) -> Result<Access> {
        let align = self.setting(list, "align", Self::alignment)?.unwrap_or(self.module.align(ty));
        Ok(Access { align, volatile: self.flag(list, "volatile"), sync: self.synchronization(list, ordering) })
    }

    fn pointer(&mut self, node: Node) -> Result<Value> {
        self.operand(node, Some(Type::PTR))
    }

    fn memory(&mut self, list: &mut List<'a>) -> Result<Inst> {
        Ok(match list.head {
            "ptradd" => {
                let ([base, index], unit) = list.optional("POINTER INDEX [TYPE or BYTES]")?;
                let args = [self.pointer(base)?, self.operand(index, None)?];
                let scale = match unit {
                    Some(bytes) if self.is_untyped(bytes) => {
                        self.atom(bytes, "a number of bytes, up to 2^40", |text| {
                            text.parse().ok().filter(|&bytes| bytes <= crate::limits::TYPE_BYTES)
                        })?
                    }
                    Some(ty) => self.ty(ty).map(|ty| self.module.size(ty))?,
                    None => 1,
                };
                Inst::new(Op::PtrAdd { scale }, self.type_of(args[0]), &args)
            }
            "alloca" => {
                let ([ty], count) = list.optional("TYPE [COUNT]")?;
                let (ty, count) = (self.ty(ty)?, count.map(|count| self.operand(count, None)).transpose()?);
                let align = self.setting(list, "align", Self::alignment)?.unwrap_or(self.module.align(ty));
                let space = self.setting(list, "space", Self::space)?.unwrap_or(Space::of_stack(self.module.vendor));
                Inst::new(Op::Alloca { ty, align }, Type::Ptr(space), count.as_slice())
            }
            "load" => {
                let [ty, pointer] = list.exactly("TYPE POINTER")?;
                let (ty, pointer) = (self.ty(ty)?, self.pointer(pointer)?);
                Inst::new(Op::Load(self.access(list, ty, Ordering::Plain)?), ty, &[pointer])
            }
            "store" => {
                let [pointer, value] = list.exactly("POINTER VALUE")?;
                let args = [self.pointer(pointer)?, self.operand(value, None)?];
                Inst::new(Op::Store(self.access(list, self.type_of(args[1]), Ordering::Plain)?), Type::Void, &args)
            }
            "atomic" => {
                let [update, pointer, value] = list.exactly("UPDATE POINTER VALUE")?;
                let update = self.atom(update, "an atomic update, such as `add` or `xchg`", Update::from_word)?;
                let args = [self.pointer(pointer)?, self.operand(value, None)?];
                let ty = self.type_of(args[1]);
                Inst::new(Op::Atomic(update, self.access(list, ty, Ordering::SeqCst)?), ty, &args)
            }
            _ => {
                let [pointer, expected, new] = list.exactly("POINTER EXPECTED NEW")?;
                let args = [vec![self.pointer(pointer)?], self.alike(&[expected, new], None)?].concat();
                let ty = self.type_of(args[1]);
                let access = self.access(list, ty, Ordering::SeqCst)?;
                let failure = self
                    .setting(list, "failure", |parser, node| parser.atom(node, "an ordering", Ordering::from_word))?;
                let failure = failure.unwrap_or(match access.sync.ordering {
                    Ordering::Release => Ordering::Relaxed,
                    Ordering::AcqRel => Ordering::Acquire,
                    ordering => ordering,
                });
                let op = Op::CompareExchange { access, failure, weak: self.flag(list, "weak") };
                Inst::new(op, self.types.with_success(&mut self.module, ty, list.span)?, &args)
            }
        })
    }
}

//! The operand and result types of each operation.

use super::Checker;
use crate::{
    Access, Asm, Block, Diagnostic, FunctionId, Inst, Op, Opcode, Ordering, Scalar, Set, Shape, Type, Update, Value,
};

/// The rule that an instruction breaks.
type Verdict = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

fn is_int(ty: Type) -> bool {
    matches!(ty.lane(), Some(Scalar::Int(_)))
}

fn is_float(ty: Type) -> bool {
    matches!(ty.lane(), Some(Scalar::Float(_)))
}

fn is_pointer(ty: Type) -> bool {
    matches!(ty.lane(), Some(Scalar::Ptr(_)))
}

fn booleans(like: Type) -> Type {
    like.with_lane(Scalar::Int(1))
}

impl Checker<'_> {
    pub(super) fn is_sound_constant(&self, inst: &Inst) -> bool {
        let part = |index: usize| &self.body[inst.args[index]];
        match (inst.op, inst.ty) {
            (_, Type::Void) => false,
            (Op::Bits(bits), Type::Int(width)) => width >= 64 || bits >> width == 0,
            (Op::Bits(bits), Type::Float(float)) => float.bits() == 64 || bits >> float.bits() == 0,
            (Op::Bits(bits), Type::Ptr(_)) => bits == 0,
            (Op::Zeros | Op::Undef | Op::Poison, _) => true,
            (Op::Composite, Type::Int(width)) => {
                inst.args.len() == width.div_ceil(64) as usize
                    && (0..inst.args.len()).all(|i| matches!(part(i).op, Op::Bits(_)) && part(i).ty == Type::I64)
            }
            (Op::Composite, ty) => {
                self.module.has_parts(ty, inst.args.len(), |i, ty| part(i).op.is_constant() && part(i).ty == ty)
            }
            (Op::Variable(id), ty) => ty == Type::Ptr(self.module.variables[id].space),
            (Op::Function(_), ty) => ty == Type::PTR,
            _ => false,
        }
    }

    pub(super) fn types(&self, block: Block, value: Value) -> Result<(), Diagnostic> {
        let inst = &self.body[value];
        let operands: smallvec::SmallVec<[Type; 8]> = inst.args.iter().map(|&arg| self.body[arg].ty).collect();
        self.rules(inst, &operands, self.body[block].succs.len()).map_err(|rule| {
            let names: Vec<_> = operands.iter().take(8).map(|&ty| self.module.type_name(ty)).collect();
            let more = if operands.len() > names.len() { ", ..." } else { "" };
            let result = self.module.type_name(inst.ty);
            let message = format!("ill-formed instruction: it takes ({}{more}) and gives {result}", names.join(", "));
            self.error(value, message, rule)
        })
    }

    fn rules(&self, inst: &Inst, operands: &[Type], targets: usize) -> Verdict {
        let (module, ty) = (self.module, inst.ty);
        require(matches!(inst.op, Op::Given { .. }) || !operands.contains(&Type::Void), "give each operand a value")?;
        match inst.op {
            Op::Phi => require(ty != Type::Void && operands.iter().all(|&t| t == ty), "give a phi values of its type"),
            Op::Math(opcode) => self.math(opcode, operands, ty),
            Op::PtrAdd { .. } => require(
                matches!(*operands, [base @ Type::Ptr(_), Type::Int(_)] if base == ty),
                "add an integer to a pointer",
            ),
            Op::Extract(index) => require(
                matches!(*operands, [whole] if module.field(whole, index.into()) == Some(ty)),
                "extract a field that the struct or array has",
            ),
            Op::Insert(index) => require(
                matches!(*operands, [whole, part] if whole == ty && module.field(whole, index.into()) == Some(part)),
                "insert a value of the field's type into a struct or array",
            ),
            Op::ExtractLane => require(
                matches!(*operands, [Type::Vector(lane, _), Type::Int(_)] if ty == lane.into()),
                "give a vector and an integer index",
            ),
            Op::InsertLane => require(
                matches!(*operands, [Type::Vector(lane, _), part, Type::Int(_)] if part == lane.into())
                    && operands[0] == ty,
                "give a vector, a value of its lanes' type and an integer index",
            ),
            Op::PickLanes => self.pick_lanes(inst, operands),
            Op::Index(..) => require(operands.is_empty() && ty == Type::I32, "read an index register as i32"),
            Op::Alloca { ty: slot, .. } => require(
                matches!((operands, ty), ([] | [Type::Int(_)], Type::Ptr(_))) && slot != Type::Void,
                "allocate a type with a size, with an optional integer count",
            ),
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::CompareExchange { access, .. } => {
                self.memory(inst, access, operands)
            }
            Op::Fence(sync) => require(
                operands.is_empty() && (sync.ordering.acquires() || sync.ordering.releases()),
                "make the fence acquire, release, acq_rel or seq_cst",
            ),
            Op::Barrier => require(operands.is_empty() && ty == Type::Void, "give a barrier no operands"),
            Op::Call(callee) => self.call(callee, operands, ty),
            Op::CallIndirect => require(matches!(operands.last(), Some(Type::Ptr(_))), "call a pointer"),
            Op::Asm(asm) => self.asm(&module.asms[asm], operands, ty),
            Op::Opaque(id) | Op::Debug(id) => {
                require(module.templates[id].pieces.len() == operands.len() + 1, "fill each place of the template")
            }
            Op::Guard => Ok(()),
            Op::Given { .. } => require(operands.len() == 2 && operands[1] == ty, "give a guard and a value"),
            Op::Jump => require(operands.is_empty() && targets == 1, "jump to one block"),
            Op::Branch => require(operands == [Type::BOOL] && targets == 2, "branch on an i1 to two blocks"),
            Op::Switch => self.switch(inst, operands, targets),
            Op::Return => require(
                targets == 0 && operands.len() < 2 && *operands.first().unwrap_or(&Type::Void) == self.function.result,
                "return a value of the function's result type",
            ),
            Op::Unreachable => require(operands.is_empty() && targets == 0, "give `unreachable` no operands"),
            _ => Err("keep constants and parameters out of blocks"),
        }
    }

    fn math(&self, opcode: Opcode, operands: &[Type], ty: Type) -> Verdict {
        require(operands.len() == opcode.shape().arity(), "give the operation as many operands as it takes")?;
        let first = operands[0];
        let alike = operands.iter().all(|&operand| operand == first);
        match opcode.shape() {
            Shape::Int(_) => {
                require(alike && first == ty && is_int(ty), "give this operation integers of one type")?;
                let whole_pairs = matches!(ty.lane(), Some(Scalar::Int(bits)) if bits % 16 == 0);
                require(opcode != Opcode::Bswap || whole_pairs, "swap an even number of bytes")
            }
            Shape::Float(_) => require(alike && first == ty && is_float(ty), "give this operation floats of one type"),
            Shape::IntCompare => require(
                alike && (is_int(first) || is_pointer(first)) && ty == booleans(first),
                "compare two integers or two pointers of one type",
            ),
            Shape::FloatCompare => {
                require(alike && is_float(first) && ty == booleans(first), "compare two floats of one type")
            }
            Shape::Cast => self.cast(opcode, first, ty),
            Shape::Select => require(
                (first == Type::BOOL || first == booleans(ty)) && operands[1..] == [ty, ty],
                "select by an i1 between two values of one type",
            ),
            Shape::Any => require(first == ty, "give an operand of the result's type"),
        }
    }

    fn cast(&self, opcode: Opcode, from: Type, to: Type) -> Verdict {
        use Scalar::{Float, Int, Ptr};
        let (Some(source), Some(result)) = (from.lane(), to.lane()) else { return Err("cast a scalar or a vector") };
        let same_lanes = from.with_lane(result) == to;
        let (holds, rule) = match opcode {
            Opcode::Bitcast if !is_pointer(from) && !is_pointer(to) => {
                let bits = |ty, lane| self.module.scalar_bits(lane) * self.module.parts(ty).unwrap_or(1) as u32;
                return require(bits(from, source) == bits(to, result), "bitcast between types of one size");
            }
            Opcode::Bitcast => {
                let lanes = |ty| self.module.parts(ty).unwrap_or(1);
                let rule = "convert pointers with addrspacecast, ptrtoint or inttoptr";
                return require(source == result && lanes(from) == lanes(to), rule);
            }
            Opcode::Trunc => (matches!((source, result), (Int(a), Int(b)) if a > b), "truncate to a narrower integer"),
            Opcode::ZExt | Opcode::SExt => {
                (matches!((source, result), (Int(a), Int(b)) if a < b), "extend an integer to a wider one")
            }
            Opcode::FpTrunc => {
                (matches!((source, result), (Float(a), Float(b)) if a.bits() > b.bits()), "round to a narrower float")
            }
            Opcode::FpExt => {
                (matches!((source, result), (Float(a), Float(b)) if a.bits() < b.bits()), "extend to a wider float")
            }
            Opcode::FpToUi | Opcode::FpToSi => (is_float(from) && is_int(to), "convert a float to an integer"),
            Opcode::UiToFp | Opcode::SiToFp => (is_int(from) && is_float(to), "convert an integer to a float"),
            Opcode::PtrToInt => (is_pointer(from) && is_int(to), "convert a pointer to an integer"),
            Opcode::IntToPtr => (is_int(from) && is_pointer(to), "convert an integer to a pointer"),
            _ => (matches!((source, result), (Ptr(a), Ptr(b)) if a != b), "cast a pointer to another address space"),
        };
        require(holds, rule)?;
        require(same_lanes, "keep the number of lanes")
    }

    fn pick_lanes(&self, inst: &Inst, operands: &[Type]) -> Verdict {
        let rule = "give two vectors of one type, and a constant vector of i32 that names their lanes";
        let [first @ Type::Vector(lane, lanes), second, Type::Vector(Scalar::Int(32), picked)] = *operands else {
            return Err(rule);
        };
        let mask = &self.body[inst.args[2]];
        let names_lane = |&part: &Value| !matches!(self.body[part].op, Op::Bits(n) if n >= 2 * u64::from(lanes));
        let is_sound = mask.op.is_constant() && mask.args.iter().all(names_lane);
        require(is_sound && first == second && inst.ty == Type::Vector(lane, picked), rule)
    }

    fn memory(&self, inst: &Inst, access: Access, operands: &[Type]) -> Verdict {
        let [Type::Ptr(_), values @ ..] = operands else { return Err("access memory through a pointer") };
        let ordering = access.sync.ordering;
        let is_ordered = |ordering| !matches!(ordering, Ordering::Plain | Ordering::Unordered);
        let never_releases = |ordering| !matches!(ordering, Ordering::Release | Ordering::AcqRel);
        let accessed = match (inst.op, values) {
            (Op::Load(_), []) if inst.ty != Type::Void => {
                require(never_releases(ordering), "a load cannot release: make it relaxed, acquire or seq_cst")?;
                inst.ty
            }
            (Op::Store(_), &[value]) if inst.ty == Type::Void => {
                let acquires = matches!(ordering, Ordering::Acquire | Ordering::AcqRel);
                require(!acquires, "a store cannot acquire: make it relaxed, release or seq_cst")?;
                value
            }
            (Op::Atomic(update, _), &[value]) if value == inst.ty => {
                use Update::*;
                require(is_ordered(ordering), "make the atomic relaxed or stronger")?;
                match update {
                    Exchange => {}
                    FAdd | FSub | FMax | FMin | FMaximum | FMinimum => require(is_float(value), "give it a float")?,
                    _ => require(matches!(value, Type::Int(_)), "give this atomic an integer")?,
                }
                value
            }
            (Op::CompareExchange { failure, .. }, &[expected, new]) if expected == new => {
                let rule = "make both orderings relaxed or stronger, with no release on failure";
                require(is_ordered(ordering) && is_ordered(failure) && never_releases(failure), rule)?;
                let is_pair = self.module.has_parts(inst.ty, 2, |i, part| part == [new, Type::BOOL][i]);
                require(is_pair && matches!(new, Type::Int(_) | Type::Ptr(_)), "exchange an integer or a pointer")?;
                new
            }
            _ => return Err("give the access a pointer, and values of the type that it accesses"),
        };
        let is_word = || {
            accessed.lane().is_some_and(|lane| self.module.scalar_bits(lane).is_multiple_of(8))
                && self.module.store_size(accessed).is_power_of_two()
        };
        require(!access.sync.is_atomic() || is_word(), "make an atomic access 1, 2, 4, 8 or 16 bytes wide")
    }

    fn call(&self, callee: FunctionId, operands: &[Type], ty: Type) -> Verdict {
        let callee = &self.module.functions[callee];
        let fixed = if callee.variadic { operands.get(..callee.params.len()).unwrap_or(operands) } else { operands };
        let matches = callee.params.iter().map(|param| &param.ty).eq(fixed) && ty == callee.result;
        require(matches, "make the arguments and the result match the callee's signature")
    }

    fn asm(&self, asm: &Asm, operands: &[Type], ty: Type) -> Verdict {
        let constraints = asm.constraints.split(',').filter(|text| !text.is_empty() && !text.starts_with('~'));
        let outputs = constraints.clone().filter(|text| text.starts_with('=') && !text.contains('*')).count();
        let gives = match ty {
            Type::Void => 0,
            Type::Aggregate(_) => self.module.parts(ty).unwrap_or(1),
            _ => 1,
        };
        require(gives == outputs as u64, "give the asm one result for each `=` constraint")?;
        require(constraints.count() - outputs == operands.len(), "give the asm one operand for each input constraint")
    }

    fn switch(&self, inst: &Inst, operands: &[Type], targets: usize) -> Verdict {
        let rule = "switch on an integer, with different constants of its type as the cases";
        let [tested @ Type::Int(_), cases @ ..] = operands else { return Err(rule) };
        let mut seen = Set::default();
        let is_new = |&case: &Value| matches!(self.body[case].op, Op::Bits(_) | Op::Composite) && seen.insert(case);
        let is_sound = cases.iter().all(|case| case == tested) && inst.args[1..].iter().all(is_new);
        require(is_sound && targets == operands.len(), rule)
    }
}

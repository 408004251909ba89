//! Expressions over values from before a loop, kept aside until a guard turns out to pay.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;
use warpsat_ir::evaluate::{evaluate, mask, sign_extend};
use warpsat_ir::{Block, Body, Inst, Map, Op, Opcode, Set, Shape, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Term(u32);
entity_impl!(Term);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Value(Value),
    Bits(u64),
    Math(Opcode, SmallVec<[Term; 3]>),
}

/// Equal terms have one id.
#[derive(Default)]
pub(super) struct Terms {
    forms: PrimaryMap<Term, (Form, Type)>,
    ids: Map<(Form, Type), Term>,
    /// Values that are no inputs, but that terms over the inputs stand for.
    pub known: Map<Value, Term>,
}

impl Terms {
    fn intern(&mut self, form: Form, ty: Type) -> Term {
        *self.ids.entry((form.clone(), ty)).or_insert_with(|| self.forms.push((form, ty)))
    }

    pub fn form(&self, term: Term) -> &Form {
        &self.forms[term].0
    }

    /// What a term is the sign extension of.
    pub fn narrow(&self, term: Term) -> Option<Term> {
        if let Form::Math(Opcode::SExt, args) = self.form(term) { Some(args[0]) } else { None }
    }

    pub fn ty(&self, term: Term) -> Type {
        self.forms[term].1
    }

    pub fn bits(&self, term: Term) -> u32 {
        self.ty(term).word_bits().unwrap_or(64)
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Term {
        self.intern(Form::Bits(value as u64 & mask(ty.word_bits().unwrap_or(64))), ty)
    }

    pub fn constant(&self, term: Term) -> Option<i64> {
        if let Form::Bits(bits) = self.forms[term].0 { Some(sign_extend(bits, self.bits(term))) } else { None }
    }

    /// An integer from before the loop. It may be poison if the loop never uses it, so it is frozen.
    pub fn input(&mut self, body: &Body, value: Value) -> Term {
        let ty = body[value].ty;
        if let Some(constant) = body.signed(value) {
            return self.int(ty, constant);
        }
        if let Some(&term) = self.known.get(&value) {
            return term;
        }
        let raw = self.intern(Form::Value(value), ty);
        self.cast(Opcode::Freeze, raw, ty)
    }

    /// A pointer's address, frozen likewise.
    pub fn address(&mut self, body: &Body, pointer: Value, as_generic: bool) -> Term {
        let mut term = self.intern(Form::Value(pointer), body[pointer].ty);
        if as_generic {
            term = self.cast(Opcode::SpaceCast, term, Type::PTR);
        }
        let address = self.cast(Opcode::PtrToInt, term, Type::I64);
        self.cast(Opcode::Freeze, address, Type::I64)
    }

    pub fn cast(&mut self, opcode: Opcode, term: Term, ty: Type) -> Term {
        if opcode != Opcode::Freeze && self.ty(term) == ty { term } else { self.apply(opcode, ty, &[term]) }
    }

    pub fn binary(&mut self, opcode: Opcode, a: Term, b: Term) -> Term {
        match (opcode, self.constant(a), self.constant(b)) {
            (_, Some(_), None) if opcode.commutes() => self.binary(opcode, b, a),
            (Opcode::Add | Opcode::Sub, _, Some(0))
            | (Opcode::Mul | Opcode::UDiv, _, Some(1))
            | (Opcode::And, _, Some(-1)) => a,
            (Opcode::Mul | Opcode::And, _, Some(0)) => b,
            _ => self.apply(opcode, if opcode.shape() == Shape::IntCompare { Type::BOOL } else { self.ty(a) }, &[a, b]),
        }
    }

    pub fn with(&mut self, opcode: Opcode, a: Term, constant: i64) -> Term {
        let b = self.int(self.ty(a), constant);
        self.binary(opcode, a, b)
    }

    pub fn select(&mut self, condition: Term, yes: Term, no: Term) -> Term {
        match self.constant(condition) {
            Some(holds) => [no, yes][usize::from(holds != 0)],
            None => self.apply(Opcode::Select, self.ty(yes), &[condition, yes, no]),
        }
    }

    pub fn apply(&mut self, opcode: Opcode, ty: Type, args: &[Term]) -> Term {
        let bits = |&arg: &Term| if let Form::Bits(bits) = self.forms[arg].0 { Some(bits) } else { None };
        let constants: Option<Vec<u64>> = args.iter().map(bits).collect();
        let folded = constants.and_then(|constants| evaluate(opcode, self.ty(args[0]), ty, &constants));
        self.intern(folded.map_or_else(|| Form::Math(opcode, args.into()), Form::Bits), ty)
    }

    /// Like the free [`constant_part`].
    pub fn constant_part(&self, body: &Body, term: Term, depth: u32) -> i64 {
        match self.form(term) {
            Form::Value(value) => constant_part(body, *value, depth),
            Form::Math(opcode, args) if depth > 0 => {
                let factor = args.get(1).and_then(|&arg| self.constant(arg));
                constant_of((*opcode).into(), factor, |index| self.constant_part(body, args[index], depth - 1))
            }
            _ => self.constant(term).unwrap_or(0),
        }
    }

    /// A term and all that it is made of, each once.
    fn parts(&self, root: Term) -> Vec<&(Form, Type)> {
        let (mut seen, mut work, mut parts) = (Set::default(), vec![root], Vec::new());
        while let Some(term) = work.pop() {
            if seen.insert(term)
                && let (Form::Math(_, args), _) = parts.push_mut(&self.forms[term])
            {
                work.extend(args);
            }
        }
        parts
    }

    /// The operations that computing a term takes.
    pub fn operations(&self, root: Term) -> Vec<(Opcode, Type)> {
        let operation =
            |part: &(Form, Type)| if let Form::Math(opcode, _) = part.0 { Some((opcode, part.1)) } else { None };
        self.parts(root).into_iter().filter_map(operation).collect()
    }

    pub fn inputs(&self, root: Term) -> Vec<Value> {
        let input = |part: &(Form, Type)| if let Form::Value(value) = part.0 { Some(value) } else { None };
        self.parts(root).into_iter().filter_map(input).collect()
    }
}

/// The constant summand of an address or an index, as if nothing wrapped. It is only good for a guess.
pub(super) fn constant_part(body: &Body, value: Value, depth: u32) -> i64 {
    let Inst { op, args, .. } = &body[value];
    let factor = args.get(1).and_then(|&arg| body.signed(arg));
    let of_operands = || constant_of(*op, factor, |index| constant_part(body, args[index], depth - 1));
    body.signed(value).or_else(|| (depth > 0).then(of_operands)).unwrap_or(0)
}

/// `factor` is the second operand, if that is a constant.
fn constant_of(op: Op, factor: Option<i64>, operand: impl Fn(usize) -> i64) -> i64 {
    use Opcode::*;
    match (op, factor) {
        (Op::PtrAdd { scale }, _) => operand(0).wrapping_add(operand(1).wrapping_mul(scale as i64)),
        (Op::Math(Add), _) => operand(0).wrapping_add(operand(1)),
        (Op::Math(Sub), _) => operand(0).wrapping_sub(operand(1)),
        (Op::Math(Mul), Some(factor)) => operand(0).wrapping_mul(factor),
        (Op::Math(Shl), Some(by)) => operand(0).wrapping_shl(by as u32),
        (Op::Math(SExt | ZExt | Freeze | SpaceCast), _) => operand(0),
        _ => 0,
    }
}

/// Turns terms into instructions at the end of a block that has no terminator yet.
pub(super) struct Emitter<'a> {
    terms: &'a Terms,
    pub block: Block,
    site: &'a Inst,
    values: SecondaryMap<Term, Option<Value>>,
}

impl<'a> Emitter<'a> {
    pub fn new(terms: &'a Terms, block: Block, site: &'a Inst) -> Self {
        Self { terms, block, site, values: SecondaryMap::new() }
    }

    pub fn push(&self, body: &mut Body, inst: Inst) -> Value {
        body.push(self.block, inst.at(self.site))
    }

    pub fn value(&mut self, body: &mut Body, term: Term) -> Value {
        let value = self.values[term].unwrap_or_else(|| match &self.terms.forms[term] {
            (Form::Value(value), _) => *value,
            (Form::Bits(bits), ty) => body.constant(Op::Bits(*bits), *ty, &[]),
            (Form::Math(opcode, args), ty) => {
                let args: Vec<Value> = args.iter().map(|&arg| self.value(body, arg)).collect();
                self.push(body, Inst::new(*opcode, *ty, &args))
            }
        });
        self.values[term] = Some(value);
        value
    }
}

//! One typing of a rule as formulas: its conditions, and what would refute it.
//!
//! A vector or aggregate is a function of an index, so a term is encoded at one index, and the two sides are compared
//! at an index that the solver picks. That covers every length.

use super::typings::{AGGREGATE, Form, LENGTHS, Node, Typed, Typing};
use itertools::Itertools;
use warpsat_egraph::Head;
use warpsat_ir::smt::{Sort, meaning, resize};
use warpsat_ir::{Flags, Map, Named, Op, Opcode, Scalar, Shape, Space, Type};
use warpsat_rewrites::language::{Condition, Question, Rule};

/// The bits of an index, which hold the widest integer.
const INDEX_BITS: u32 = 128;
/// The bits above a pointer's address that tell which object it may access.
const PROVENANCE_BITS: u32 = 4;

#[derive(Clone, Copy)]
pub struct Mode {
    /// With this, the widths from 2 up stand for any widths in the same order, up to this many bits.
    pub any_width_up_to: Option<u32>,
    pub any_length: bool,
    /// Whether unsigned division is an unknown function. What holds then holds for the real one.
    pub opaque_division: bool,
}

/// A scalar, or one lane. Both parts are names or constants.
#[derive(Clone)]
pub struct Lane {
    pub bits: String,
    pub poison: String,
}

/// One side of the rule.
pub struct Side {
    pub lane: Lane,
    pub undefined: String,
}

pub struct Query {
    pub mode: Mode,
    pub declarations: Vec<String>,
    /// Each step's name and term, in order.
    steps: Vec<(String, String)>,
    names: Map<String, String>,
    assumptions: Vec<String>,
    /// When the side that is being encoded has undefined behaviour.
    faults: Vec<String>,
    /// When it has poison from a fast-math flag or an `insert-lane`, neither of which the extractor ever adds.
    harmless_poison: Vec<String>,
    /// The numbers of the inputs that are constants.
    constants: Vec<usize>,
    is_right_side: bool,
    computes_floats: bool,
    /// Each input that was read, with its number, type and index.
    pub inputs: Vec<(usize, Type, Option<String>, Lane)>,
    /// The further unknowns that a counterexample shows, each with its description.
    pub details: Vec<(String, String)>,
}

/// What the prover has no meaning for.
type Unknown = String;

pub fn address_bits(space: Space) -> u32 {
    if space == Space::SHARED { 32 } else { 64 }
}

fn join(connective: &str, neutral: bool, formulas: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    format!("({connective} {neutral} {})", formulas.into_iter().join(" "))
}

pub fn any(formulas: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    join("or", false, formulas)
}

fn index(value: u32) -> String {
    Sort::int(INDEX_BITS).number(value.into())
}

impl Query {
    /// The query that holds the rule's conditions.
    pub fn new(rule: &Rule, typing: &Typing, mode: Mode) -> Result<Self, Unknown> {
        let (declarations, steps, names, assumptions, faults, inputs, details) = Default::default();
        let (is_right_side, computes_floats) = (false, false);
        let mut query = Self {
            mode,
            declarations,
            steps,
            names,
            assumptions,
            faults,
            harmless_poison: Vec::new(),
            constants: Vec::new(),
            is_right_side,
            computes_floats,
            inputs,
            details,
        };
        query.order_widths(typing);
        for test in &typing.tests {
            // Known bits speak of a value unless it is poison.
            let Side { lane, undefined } = query.side(test, "")?;
            query.assumptions.push(format!("(or {undefined} {} (= {} #b1))", lane.poison, lane.bits));
        }
        for condition in &rule.conditions {
            if let Condition::Question(question, args) = condition {
                query.assume(*question, &typing.variables[args[0]], &typing.left)?;
            }
        }
        Ok(query)
    }

    fn order_widths(&mut self, typing: &Typing) {
        let Some(bits) = self.mode.any_width_up_to else { return };
        let lanes = typing.types.iter().filter_map(|ty| ty.lane()).sorted().dedup();
        let widths = lanes.filter_map(|lane| self.sort(lane.into()).width).collect_vec();
        let (sort, Some(widest)) = (Sort::int(bits), widths.last()) else { return };
        for (narrower, wider) in [sort.number(1)].iter().chain(&widths).tuple_windows() {
            self.declare(wider, "", bits);
            self.assumptions.push(format!("(bvult {narrower} {wider})"));
        }
        self.assumptions.push(format!("(bvule {widest} {})", sort.width()));
        // The query for 64 bits has covered the rest.
        self.assumptions.extend((bits > 64).then(|| format!("(bvugt {widest} {})", sort.number(64))));
    }

    fn assume(&mut self, question: Question, subject: &Typed, left: &Typed) -> Result<(), Unknown> {
        let node = |typed, name| match typed {
            &Typed { form: Form::Node(ref node), .. } if node.head == Head::Named(name) => Some(node),
            _ => None,
        };
        let assumption = match question {
            // The typing has settled these.
            _ if question.is_about_types() => return Ok(()),
            Question::Constant => {
                self.constants.extend(subject.input_number());
                format!("(not {})", self.side(subject, "")?.lane.poison)
            }
            Question::SameField | Question::OtherField => match (node(left, "extract"), node(subject, "insert")) {
                (Some(read), Some(written)) => {
                    let relation = if question == Question::SameField { "=" } else { "distinct" };
                    format!("({relation} {} {})", self.field(read), self.field(written))
                }
                _ => "false".into(),
            },
            // A back edge may also bring the phi's last value, which by induction is the subject.
            Question::OnlyIncoming => {
                let (at, mut alike) = (self.compared_index(left.ty), Vec::new());
                let Some(phi) = node(left, "phi").filter(|_| subject.ty == left.ty) else {
                    self.assumptions.push("false".into());
                    return Ok(());
                };
                let only = self.side(subject, &at)?.lane;
                for arg in &phi.args {
                    let Lane { bits, poison } = self.side(arg, &at)?.lane;
                    alike.push(format!("(= {bits} {}) (= {poison} {})", only.bits, only.poison));
                }
                join("and", true, alike)
            }
            _ => return Err(format!("the question `{}` in a rule about values", question.word())),
        };
        self.assumptions.push(assumption);
        Ok(())
    }

    /// A term over the steps, made whole.
    pub fn close(&self, term: &str) -> String {
        let steps = self.steps.iter().map(|(name, step)| format!("(let (({name} {step})) ")).join("");
        format!("{steps}{term}{}", ")".repeat(self.steps.len()))
    }

    /// That the conditions hold, and this formula too.
    pub fn given(&self, formula: &str) -> String {
        self.close(&format!("(and {} {formula})", join("and", true, &self.assumptions)))
    }

    /// Both sides, and the formula for the right one not refining the left, or the left having poison of its own.
    ///
    /// A union lets the extractor put either side in the other's place. It only never gives up a constant, and takes
    /// no operand that a value is not made of.
    pub fn violation(&mut self, left: &Typed, right: &Typed) -> Result<(Side, Side, String), Unknown> {
        let at = self.compared_index(left.ty);
        self.computes_floats = false;
        let (before, any_nan_will_do) = (self.side(left, &at)?, self.computes_floats && !right.pins_nan());
        self.is_right_side = true;
        let (harmless, read) = (std::mem::take(&mut self.harmless_poison), self.inputs.len());
        let after = self.side(right, &at)?;
        let kept = self.inputs[read..].iter().map(|input| input.0).collect_vec();
        let dropped = self.inputs[..read].iter().filter(|input| !kept.contains(&input.0)).map(|input| &input.3.poison);
        let is_constant = kept.iter().all(|number| self.constants.contains(number));
        let excused = any(dropped.chain(&harmless).chain([&after.lane.poison, &is_constant.to_string()]));
        let has_own_poison = format!("(and {} (not {excused}))", before.lane.poison);
        let (a, b, sort) = (&before.lane.bits, &after.lane.bits, self.sort(left.ty));
        let mut alike = vec![format!("(= {a} {b})")];
        if let (Some(_), Form::Node(root)) = (sort.float, &left.form) {
            let both = |test| format!("(fp.{test} {}) (fp.{test} {})", sort.to_float(a), sort.to_float(b));
            alike.push(format!("(and {any_nan_will_do} {})", both("isNaN")));
            alike.push(format!("(and {} {})", self.has_flag(root, left.ty, Flags::NSZ), both("isZero")));
        }
        let differs = format!("(and (not {}) (or {} (not {})))", before.lane.poison, after.lane.poison, any(alike));
        let formula = format!("(and (not {}) (or {} {differs} {has_own_poison}))", before.undefined, after.undefined);
        Ok((before, after, formula))
    }

    pub fn side(&mut self, term: &Typed, at: &str) -> Result<Side, Unknown> {
        let lane = self.lane(term, at)?;
        Ok(Side { lane, undefined: any(std::mem::take(&mut self.faults)) })
    }

    /// The sort of a scalar, or of a vector's lanes. That of a pointer is its address's.
    pub fn sort(&self, ty: Type) -> Sort {
        match (ty.lane(), self.mode.any_width_up_to) {
            (Some(Scalar::Int(width @ 2..)), Some(bits)) => {
                Sort { width: Some(format!("w{width}")), ..Sort::int(bits) }
            }
            (Some(Scalar::Int(bits)), _) => Sort::int(bits),
            (Some(Scalar::Float(format)), _) => Sort::float(format),
            (Some(Scalar::Ptr(space)), _) => Sort::int(address_bits(space)),
            (None, _) => unreachable!("the pool has only scalars and vectors"),
        }
    }

    fn stored_bits(&self, ty: Type) -> u32 {
        self.sort(ty).bits + if matches!(ty.lane(), Some(Scalar::Ptr(_))) { PROVENANCE_BITS } else { 0 }
    }

    /// Declares an unknown, once. With no bits it is a truth value.
    fn declare(&mut self, name: &str, parameters: &str, bits: u32) -> String {
        let sort = if bits == 0 { "Bool".into() } else { format!("(_ BitVec {bits})") };
        let declaration = format!("(declare-fun {name} ({parameters}) {sort})");
        if !self.declarations.contains(&declaration) {
            self.declarations.push(declaration);
        }
        name.into()
    }

    fn detail(&mut self, name: &str, bits: u32, description: &str) -> String {
        if self.details.iter().all(|detail| detail.0 != name) {
            self.details.push((name.into(), description.into()));
        }
        self.declare(name, "", bits)
    }

    /// Names a term. Equal terms get one name, as they get one class.
    fn step(&mut self, term: String) -> String {
        let name = self.names.entry(term).or_insert_with_key(|term| {
            self.steps.push((format!("t{}", self.steps.len()), term.clone()));
            self.steps[self.steps.len() - 1].0.clone()
        });
        name.clone()
    }

    fn finish(&mut self, bits: String, poison: String) -> Lane {
        Lane { bits: self.step(bits), poison: self.step(poison) }
    }

    fn length(&mut self, ty: Type) -> String {
        match ty {
            Type::Vector(_, lanes) if !self.mode.any_length => index(lanes.into()),
            Type::Vector(_, lanes) if LENGTHS.contains(&lanes) => {
                resize(&self.detail(&format!("length{lanes}"), 16, "a vector's length"), 16, INDEX_BITS)
            }
            _ => index(1),
        }
    }

    fn compared_index(&mut self, ty: Type) -> String {
        let Type::Vector(_, lanes) = ty else { return String::new() };
        let (at, length) = (self.detail("at", INDEX_BITS, "the part compared"), self.length(ty));
        self.assumptions.extend((lanes != AGGREGATE).then(|| format!("(bvult {at} {length})")));
        at
    }

    fn field(&mut self, node: &Node) -> String {
        let name = format!("field{}", node.identity.unwrap_or_default());
        resize(&self.detail(&name, 32, &format!("the field of `{}`", node.head.name())), 32, INDEX_BITS)
    }

    /// The matched node may have more flags than its pattern names, and passes them on to its copies.
    fn has_flag(&mut self, node: &Node, ty: Type, flag: Flags) -> String {
        match node.head {
            _ if node.flags.contains(flag) => "true".into(),
            Head::Math(opcode)
                if node.identity == Some(0) && Flags::meaningful(Op::Math(opcode), ty).contains(flag) =>
            {
                self.detail(flag.word(), 0, &format!(":{}", flag.word()))
            }
            _ => "false".into(),
        }
    }

    /// A scalar, or the lane of a vector at an index.
    fn lane(&mut self, term: &Typed, at: &str) -> Result<Lane, Unknown> {
        let sort = self.sort(term.ty);
        let bits = match &term.form {
            Form::Input(number) => return Ok(self.input(*number, term.ty, at)),
            Form::Node(node) => return self.node(node, term.ty, at),
            Form::Float(bits) => sort.number((*bits).into()),
            Form::Int(value) => sort.wrap(&sort.number(*value as u128)),
            Form::Width => sort.width(),
        };
        // The engine has no literals for wider integers.
        self.assumptions.extend(sort.width.as_ref().map(|width| format!("(bvule {width} {})", sort.number(64))));
        Ok(self.finish(bits, "false".into()))
    }

    fn input(&mut self, number: usize, ty: Type, at: &str) -> Lane {
        let at = matches!(ty, Type::Vector(..)).then(|| at.to_owned());
        let (parameter, stored) = (at.as_ref().map(|_| format!("(_ BitVec {INDEX_BITS})")), self.stored_bits(ty));
        let [bits, poison] = [("x", stored), ("poison", 0)].map(|(prefix, bits)| {
            let name = self.declare(&format!("{prefix}{number}"), parameter.as_deref().unwrap_or_default(), bits);
            at.as_ref().map_or(name.clone(), |at| format!("({name} {at})"))
        });
        let lane = self.finish(self.sort(ty).wrap(&bits), poison);
        self.inputs.push((number, ty, at, lane.clone()));
        lane
    }

    fn choose(&mut self, test: &str, then: &Lane, otherwise: &Lane, poison: &str) -> Lane {
        let bits = format!("(ite {test} {} {})", then.bits, otherwise.bits);
        self.finish(bits, format!("(or {poison} (ite {test} {} {}))", then.poison, otherwise.poison))
    }

    /// A lane's index, and when it makes the operation poison.
    fn lane_index(&mut self, term: &Typed, vector: Type) -> Result<(String, String), Unknown> {
        let lane = self.lane(term, "")?;
        let at = self.step(resize(&lane.bits, self.sort(term.ty).bits, INDEX_BITS));
        let poison = format!("(or {} (bvuge {at} {}))", lane.poison, self.length(vector));
        Ok((at, poison))
    }

    fn node(&mut self, node: &Node, ty: Type, at: &str) -> Result<Lane, Unknown> {
        let identity = node.identity.unwrap_or_default();
        match (node.head, &node.args[..]) {
            (Head::Math(Opcode::Bitcast), [from]) => self.bitcast(from, ty, at),
            (Head::Math(opcode), _) => self.math(opcode, node, ty, at),
            (Head::Named("extract"), [whole]) => {
                let field = self.field(node);
                self.lane(whole, &field)
            }
            (Head::Named("extract-lane"), [whole, position]) => {
                let (position, poison) = self.lane_index(position, whole.ty)?;
                let lane = self.lane(whole, &position)?;
                Ok(self.finish(lane.bits, format!("(or {poison} {})", lane.poison)))
            }
            (Head::Named("insert" | "insert-lane"), [whole, part, position @ ..]) => {
                let (position, poison) = match position {
                    [position] => self.lane_index(position, ty)?,
                    _ => (self.field(node), "false".into()),
                };
                self.harmless_poison.push(poison.clone());
                let (part, rest) = (self.lane(part, "")?, self.lane(whole, at)?);
                Ok(self.choose(&format!("(= {at} {position})"), &part, &rest, &poison))
            }
            (Head::Named("phi"), [first, others @ ..]) => {
                // An operand's undefined behaviour belongs to its own edge.
                let (faults, mut taken) = (self.faults.len(), self.lane(first, at)?);
                for (edge, other) in (1..).zip(others) {
                    let takes =
                        self.detail(&format!("edge{identity}_{edge}"), 0, &format!("the phi takes edge {edge}"));
                    let other = self.lane(other, at)?;
                    taken = self.choose(&takes, &other, &taken, "false");
                }
                self.faults.truncate(faults);
                Ok(taken)
            }
            (Head::Named("ptradd"), [base, offset]) => {
                let (bits, offset_sort) = (self.sort(ty).bits, self.sort(offset.ty));
                let scale = self.detail(&format!("scale{identity}"), bits, "the scale of a `ptradd`");
                let (base, offset) = (self.lane(base, "")?, self.lane(offset, "")?);
                let bytes = format!("(bvmul {scale} {})", offset_sort.sign_extend(&offset.bits, bits));
                let object = format!("((_ extract {} {bits}) {})", bits + PROVENANCE_BITS - 1, base.bits);
                let address = resize(&base.bits, bits + PROVENANCE_BITS, bits);
                Ok(self
                    .finish(format!("(concat {object} (bvadd {address} {bytes}))"), any([base.poison, offset.poison])))
            }
            _ => Err(format!("`{}` with {} operands", node.head.name(), node.args.len())),
        }
    }

    /// A lane of the result is poison if any of its bits come from poison.
    fn bitcast(&mut self, from: &Typed, to: Type, at: &str) -> Result<Lane, Unknown> {
        let lanes = if let Type::Vector(_, lanes) = from.ty { lanes.into() } else { 1 };
        let parts: Vec<Lane> = (0..lanes).map(|lane| self.lane(from, &index(lane))).try_collect()?;
        let (part_bits, bits) = (self.stored_bits(from.ty), self.stored_bits(to));
        let (total, zeros) = (part_bits * lanes, Sort::int(part_bits).number(0));
        let shift = if matches!(to, Type::Vector(..)) { format!("(bvmul {at} {})", index(bits)) } else { index(0) };
        let pick = |part: &dyn Fn(&Lane) -> String| {
            let whole = parts.iter().map(part).reduce(|low, high| format!("(concat {high} {low})")).unwrap_or_default();
            resize(&format!("(bvlshr {whole} {})", resize(&shift, INDEX_BITS, total)), total, bits)
        };
        let poisoned = pick(&|part| format!("(ite {} (bvnot {zeros}) {zeros})", part.poison));
        Ok(self.finish(pick(&|part| part.bits.clone()), format!("(distinct {poisoned} (_ bv0 {bits}))")))
    }

    fn math(&mut self, opcode: Opcode, node: &Node, ty: Type, at: &str) -> Result<Lane, Unknown> {
        if opcode.may_fault() && matches!(ty, Type::Vector(..)) {
            return Err("a division of vectors beside operations on their lanes".into());
        }
        let args: Vec<Lane> = node.args.iter().map(|arg| self.lane(arg, at)).try_collect()?;
        let from_type = node.args[args.len() - 1].ty;
        let (from, to, stored) = (self.sort(from_type), self.sort(ty), self.stored_bits(from_type));
        // Comparisons and casts see only a pointer's address.
        let sees_address = stored != from.bits && !matches!(opcode.shape(), Shape::Select | Shape::Any);
        let bits = |arg: &Lane| if sees_address { resize(&arg.bits, stored, from.bits) } else { arg.bits.clone() };
        let operands = args.iter().map(bits).collect_vec();
        let mut result = meaning(opcode, &from, &to, &operands.iter().map(String::as_str).collect_vec())
            .ok_or_else(|| format!("`{}`", opcode.name()))?;
        self.computes_floats |= result.value.contains("fp.to_ieee_bv");
        let mut poison = any(args.iter().map(|arg| &arg.poison).chain([&result.poison]));
        if opcode == Opcode::Select {
            let [test, then, otherwise] = [0, 1, 2].map(|index| &args[index].poison);
            poison = format!("(or {test} (ite (= {} #b1) {then} {otherwise}))", args[0].bits);
        } else if opcode == Opcode::Freeze {
            let chosen = self.declare(&format!("frozen_{}_{}", args[0].bits, args[0].poison), "", stored);
            return Ok(self.finish(format!("(ite {poison} {} {})", to.wrap(&chosen), result.value), "false".into()));
        } else if opcode.may_fault() {
            // A poison dividend may be the one that overflows.
            let minus_one = from.wrap(&from.number(u128::MAX));
            let is_signed = matches!(opcode, Opcode::SDiv | Opcode::SRem);
            let overflows = format!("(and {is_signed} {} (= {} {minus_one}))", args[0].poison, args[1].bits);
            self.faults.push(any([&result.undefined, &args[1].poison, &overflows]));
            for name in ["bvudiv", "bvurem"].into_iter().filter(|_| self.mode.opaque_division).collect_vec() {
                let parameters = format!("(_ BitVec {0}) (_ BitVec {0})", to.bits);
                let function = self.declare(&format!("some_{name}{}", to.bits), &parameters, to.bits);
                result.value = result.value.replace(name, &function);
            }
        }
        let mut value = self.step(result.value);
        let operands = args.iter().filter(|_| from.float.is_some() && opcode != Opcode::Select);
        let floats =
            operands.map(|arg| from.to_float(&arg.bits)).chain(to.float.map(|_| to.to_float(&value))).collect_vec();
        for (flag, test) in [(Flags::NNAN, "isNaN"), (Flags::NINF, "isInfinite")] {
            let meets = any(floats.iter().map(|float| format!("(fp.{test} {float})")));
            let broken = format!("(and {} {meets})", self.has_flag(node, ty, flag));
            poison = format!("(or {poison} {broken})");
            self.harmless_poison.push(broken);
        }
        if self.is_right_side && to.float.is_some() {
            let may_flip = self.has_flag(node, ty, Flags::NSZ);
            let sign = self.declare(&format!("sign_{value}"), "", 1);
            let zero = format!("(concat {sign} (_ bv0 {}))", to.bits - 1);
            value = format!("(ite (and {may_flip} (fp.isZero {})) {zero} {value})", to.to_float(&value));
        }
        Ok(self.finish(value, poison))
    }
}

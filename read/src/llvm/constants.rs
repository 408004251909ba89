//! Constants and constant expressions, as operands and as the values of variables.

use super::memory::Step;
use super::{Kind, Parser, unsupported};
use crate::builder::mistyped;
use crate::cursor::quoted;
use crate::{Result, numbers};
use smallvec::smallvec;
use warpsat_ir::{Flags, Float, Initializer, Inst, Op, Opcode, Referent, Shape, Space, Span, Type, Value, Vendor};

#[derive(Clone)]
struct Constant {
    ty: Type,
    form: Form,
}

#[derive(Clone)]
enum Form {
    /// `Zeros`, `Undef` or `Poison`.
    Blank(Op),
    Bits(numbers::Words),
    Address(Referent),
    Bytes(Vec<u8>),
    Parts(Vec<Constant>),
    Splat(Box<Constant>),
    Math(Opcode, Flags, Vec<Constant>),
    /// A `getelementptr`: the steps, and the base followed by the indices.
    Element(Vec<Step>, Flags, Vec<Constant>),
    /// One that only a template can keep.
    Other,
}

impl Parser<'_> {
    /// A value of a type that is already read.
    pub(super) fn operand(&mut self, ty: Type) -> Result<Value> {
        let (start, span) = (self.tokens.position, self.tokens.span());
        self.passes_through |= self.is_opaque(ty);
        if self.tokens.kind() == Kind::Local {
            let name = self.tokens.name(Kind::Local, "a name")?;
            return self.builder.refer(&self.module, name, ty, span);
        }
        let constant = self.constant(ty)?;
        Ok(self.lower(&constant, self.tokens.span_from(start)))
    }

    pub(super) fn typed_operand(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.operand(ty)
    }

    pub(super) fn initializer(&mut self, ty: Type) -> Result<Initializer> {
        let start = self.tokens.position;
        let constant = self.constant(ty)?;
        self.evaluate(&constant).ok_or_else(|| unsupported(self.tokens.span_from(start), "this initial value"))
    }

    fn typed_constant(&mut self) -> Result<Constant> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    fn constant(&mut self, ty: Type) -> Result<Constant> {
        let start = self.tokens.position;
        let (kind, text) = (self.tokens.kind(), self.tokens.take());
        let form = match (kind, text, ty) {
            (_, "undef", _) => Some(Form::Blank(Op::Undef)),
            (_, "poison", _) => Some(Form::Blank(Op::Poison)),
            (_, "zeroinitializer", Type::Int(bits)) => numbers::integer("0", bits).map(Form::Bits),
            (_, "zeroinitializer", Type::Float(_) | Type::Ptr(_)) | (_, "null", Type::Ptr(_)) => {
                Some(Form::Bits(smallvec![0]))
            }
            (_, "zeroinitializer", _) => Some(Form::Blank(Op::Zeros)),
            (_, "true" | "false", Type::BOOL) => Some(Form::Bits(smallvec![u64::from(text == "true")])),
            (Kind::Global, _, Type::Ptr(_)) => Some(Form::Address(self.referent_at(start)?)),
            (Kind::Bytes, ..) => {
                let bytes = self.tokens.bytes_at(start).into_owned();
                self.module.has_parts(ty, bytes.len(), |_, part| part == Type::I8).then_some(Form::Bytes(bytes))
            }
            (Kind::OpenSquare, ..) => self.parts(ty, "]")?,
            (Kind::OpenCurly, ..) => self.parts(ty, "}")?,
            (Kind::OpenAngle, ..) if self.tokens.eat("{") => {
                let parts = self.parts(ty, "}")?;
                self.tokens.expect(">")?;
                parts
            }
            (Kind::OpenAngle, ..) => self.parts(ty, ">")?,
            (_, "splat", Type::Vector(lane, _)) => {
                self.tokens.expect("(")?;
                let part = self.typed_constant()?;
                self.tokens.expect(")")?;
                (part.ty == lane.into()).then(|| Form::Splat(Box::new(part)))
            }
            (Kind::Word, ..) if text == "getelementptr" || super::instructions::is_math(text) => {
                let constant = self.expression(text, start)?;
                if constant.ty != ty && !matches!(constant.form, Form::Other) {
                    return Err(mistyped(&self.module, self.tokens.span_from(start), text, constant.ty, ty));
                }
                Some(constant.form)
            }
            (Kind::Number | Kind::Word, _, Type::Int(bits)) => {
                let digits = text.strip_prefix('u').filter(|rest| rest.starts_with("0x")).unwrap_or(text);
                numbers::integer(digits, bits).filter(|_| !text.starts_with("0x")).map(Form::Bits)
            }
            (Kind::Number | Kind::Word, _, Type::Float(float)) => {
                self.float(text, float).map(|bits| Form::Bits(smallvec![bits]))
            }
            (Kind::Number, ..) | (_, "none", _) if self.is_opaque(ty) => Some(Form::Other),
            _ => None,
        };
        form.map(|form| Constant { ty, form }).ok_or_else(|| {
            self.tokens.position = start;
            let mut error = self.tokens.expected(&format!("a value of type {}", self.module.type_name(ty)));
            if matches!(kind, Kind::Number | Kind::Bytes) || crate::cursor::Lexicon::closer(kind).is_some() {
                error.help = format!("correct the type, or the constant that starts with {}", quoted(text));
            }
            error
        })
    }

    fn parts(&mut self, ty: Type, close: &str) -> Result<Option<Form>> {
        let parts = self.list(close, Self::typed_constant)?;
        Ok(self.module.has_parts(ty, parts.len(), |i, part| parts[i].ty == part).then_some(Form::Parts(parts)))
    }

    fn float(&mut self, text: &str, float: Float) -> Option<u64> {
        let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
        let own_bits = |digits| hex(digits).filter(|&bits| bits >> 1 < float.sign_bit());
        if let Some(digits) = ["0xH", "0xR", "f0x"].iter().find_map(|prefix| text.strip_prefix(prefix)) {
            return own_bits(digits);
        }
        if let Some(digits) = text.strip_prefix("0x") {
            let double = hex(digits)?;
            return Some(float.narrow(f64::from_bits(double))).filter(|&bits| float.widen(bits).to_bits() == double);
        }
        let sign = if text.starts_with('-') { float.sign_bit() } else { 0 };
        let special = match text.trim_start_matches(['-', '+']) {
            "inf" => float.infinity(),
            "qnan" => float.quiet_nan(),
            word @ ("nan" | "snan") => {
                self.tokens.eat("(").then_some(())?;
                let payload = own_bits(self.tokens.take().strip_prefix("0x")?)?;
                self.tokens.eat(")").then_some(())?;
                payload | if word == "nan" { float.quiet_nan() } else { float.infinity() }
            }
            digits => return float.parse_decimal(text).filter(|_| digits.contains('.')),
        };
        Some(sign | special)
    }

    /// What follows the first word of a constant expression.
    fn expression(&mut self, word: &str, start: usize) -> Result<Constant> {
        let flags = self.flags();
        if word == "getelementptr" {
            let has_range = self.tokens.eat("inrange");
            if has_range {
                self.tokens.skip();
            }
            self.tokens.expect("(")?;
            let source = self.ty()?;
            self.tokens.expect(",")?;
            let operands = self.list(")", |parser| {
                parser.tokens.eat("inrange");
                parser.typed_constant()
            })?;
            let is_scalar = operands.iter().all(|operand| !matches!(operand.ty, Type::Vector(..)));
            let Some((base, indices)) = operands.split_first().filter(|_| is_scalar) else {
                return Ok(Constant { ty: Type::Void, form: Form::Other });
            };
            let indices: Vec<_> = indices.iter().map(Constant::signed).collect();
            let steps = self.steps(source, &indices, self.tokens.span_from(start))?;
            return Ok(Constant { ty: base.ty, form: Form::Element(steps, flags, operands) });
        }
        let opcode = self.math_opcode(word)?;
        self.tokens.expect("(")?;
        let mut operands = vec![self.typed_constant()?];
        while self.tokens.eat(",") {
            operands.push(self.typed_constant()?);
        }
        let last = operands[operands.len() - 1].ty;
        let ty = match opcode.shape() {
            Shape::Cast => self.tokens.expect("to").and_then(|()| self.ty())?,
            shape => shape.result(last),
        };
        self.tokens.expect(")")?;
        Ok(Constant { ty, form: Form::Math(opcode, flags, operands) })
    }

    fn lower_all(&mut self, constants: &[Constant], span: Span) -> Vec<Value> {
        constants.iter().map(|constant| self.lower(constant, span)).collect()
    }

    fn lower(&mut self, constant: &Constant, span: Span) -> Value {
        let ty = constant.ty;
        let parts = match &constant.form {
            Form::Blank(op) => return self.builder.body.constant(*op, ty, &[]),
            Form::Bits(words) => return numbers::value(&mut self.builder.body, ty, words),
            Form::Address(referent) => return self.builder.body.constant((*referent).into(), ty, &[]),
            Form::Bytes(bytes) => bytes.iter().map(|&byte| self.builder.body.int(Type::I8, byte.into())).collect(),
            Form::Parts(parts) => self.lower_all(parts, span),
            Form::Splat(part) => vec![self.lower(part, span); self.module.parts(ty).unwrap_or(0) as usize],
            Form::Math(opcode, flags, operands) => {
                let inst = Inst::new(*opcode, ty, &self.lower_all(operands, span));
                let flags = *flags & Flags::meaningful(inst.op, ty);
                return self.builder.expression(Inst { flags, span, ..inst });
            }
            Form::Element(steps, flags, operands) => {
                let operands = self.lower_all(operands, span);
                return steps.iter().fold(operands[0], |pointer, step| {
                    let inst = self.step(pointer, step, &operands[1..]);
                    self.builder.expression(Inst { flags: *flags & Flags::meaningful(inst.op, ty), span, ..inst })
                });
            }
            Form::Other => {
                (self.passes_through, self.lost_constant) = (true, true);
                return self.builder.body.constant(Op::Poison, ty, &[]);
            }
        };
        self.builder.composite(ty, &parts, span)
    }

    fn evaluate(&self, constant: &Constant) -> Option<Initializer> {
        Some(match &constant.form {
            Form::Blank(Op::Zeros) => Initializer::Zeros,
            Form::Blank(_) => Initializer::Undef,
            Form::Bits(words) => numbers::initializer(words)?,
            Form::Address(of) => Initializer::Address { of: *of, space: constant.ty.space()?, offset: 0 },
            Form::Bytes(bytes) => Initializer::Bytes(bytes.clone()),
            Form::Parts(parts) => {
                Initializer::Parts(parts.iter().map(|part| self.evaluate(part)).collect::<Option<_>>()?)
            }
            Form::Splat(part) => {
                Initializer::Parts(vec![self.evaluate(part)?; self.module.parts(constant.ty)? as usize])
            }
            Form::Math(opcode, _, operands) => {
                self.cast(*opcode, self.evaluate(&operands[0])?, &operands[0], constant.ty)?
            }
            Form::Element(steps, _, operands) => {
                let Initializer::Address { of, space, offset } = self.evaluate(&operands[0])? else { return None };
                let bytes = match steps[..] {
                    [] => 0,
                    [Step::Bytes(bytes)] => bytes,
                    _ => return None,
                };
                Initializer::Address { of, space, offset: offset.wrapping_add(bytes) }
            }
            Form::Other => return None,
        })
    }

    fn cast(&self, opcode: Opcode, value: Initializer, from: &Constant, to: Type) -> Option<Initializer> {
        use Initializer::{Address, Bits};
        Some(match (opcode, value, to) {
            (Opcode::SpaceCast, Address { of, offset, .. }, Type::Ptr(space)) => Address { of, space, offset },
            // AMDGPU's null is all ones in the spaces where zero is an address.
            (Opcode::SpaceCast, Bits(0), Type::Ptr(space))
                if from.ty == Type::PTR && self.module.vendor == Vendor::Amd =>
            {
                Bits(if matches!(space, Space::SHARED | Space::LOCAL) { u32::MAX.into() } else { 0 })
            }
            (Opcode::PtrToInt, address @ Address { .. }, Type::Int(_)) => address,
            (Opcode::Bitcast, value, _) if from.ty == to => value,
            (Opcode::IntToPtr, bits @ Bits(_), Type::Ptr(_)) => bits,
            _ => return None,
        })
    }
}

impl Constant {
    fn signed(&self) -> Option<i64> {
        let Form::Bits(words) = &self.form else { return None };
        let unused = 64 - self.ty.word_bits()?;
        Some((words[0] << unused) as i64 >> unused)
    }
}

//! Small trees of arithmetic, and their text as rules.

use warpsat_extract::Costs;
use warpsat_ir::evaluate::{apply, sign_extend};
use warpsat_ir::{Flags, Module, Opcode, Shape, Type};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Expression {
    pub ty: Type,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Form {
    /// Inputs are numbered from the left.
    Input {
        number: usize,
        is_constant: bool,
    },
    Literal(u64),
    Operation(Opcode, Vec<Expression>),
}

/// The value of one operation, unless that is poison or undefined.
pub(super) fn operate(
    opcode: Opcode,
    from: Type,
    to: Type,
    args: impl IntoIterator<Item = Option<u64>>,
) -> Option<u64> {
    let mut values = [0; 3];
    for (value, arg) in values.iter_mut().zip(args) {
        *value = arg?;
    }
    apply(opcode, Flags::empty(), from, to, values).ok()
}

impl Expression {
    pub fn args(&self) -> &[Self] {
        if let Form::Operation(_, args) = &self.form { args } else { &[] }
    }

    /// Itself and all that is below it, from the left.
    pub fn parts(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.args().iter().flat_map(Self::parts)).collect()
    }

    pub fn opcodes(&self) -> Vec<Opcode> {
        self.parts()
            .iter()
            .filter_map(|part| if let Form::Operation(opcode, _) = part.form { Some(opcode) } else { None })
            .collect()
    }

    /// Each input once, by its number.
    pub fn inputs(&self) -> Vec<&Self> {
        let mut inputs = Vec::new();
        for part in self.parts() {
            if matches!(part.form, Form::Input { number, .. } if number == inputs.len()) {
                inputs.push(part);
            }
        }
        inputs
    }

    pub fn is_constant(&self) -> bool {
        self.parts().iter().all(|part| !matches!(part.form, Form::Input { is_constant: false, .. }))
    }

    /// What is constant is folded, and so is free.
    pub fn cost(&self, costs: Costs) -> f64 {
        match &self.form {
            Form::Operation(opcode, args) if !self.is_constant() => {
                costs.operation((*opcode).into(), self.ty) + args.iter().map(|arg| arg.cost(costs)).sum::<f64>()
            }
            _ => 0.0,
        }
    }

    pub fn evaluate(&self, inputs: &[u64]) -> Option<u64> {
        match &self.form {
            Form::Input { number, .. } => Some(inputs[*number]),
            Form::Literal(bits) => Some(*bits),
            Form::Operation(opcode, args) => {
                operate(*opcode, args[0].ty, self.ty, args.iter().map(|arg| arg.evaluate(inputs)))
            }
        }
    }

    /// The rule that rewrites it to `result`: at every type, or with `is_typed` only at these.
    pub fn rule(&self, name: &str, result: &Self, is_typed: bool) -> String {
        let inputs = self.inputs();
        let mut writer = Writer { inputs: &inputs, casts: is_typed.then(Vec::new) };
        let (left, casts) = (writer.text(self, false), writer.casts.take().unwrap_or_default());
        let constants = inputs
            .iter()
            .filter(|input| input.is_constant())
            .map(|input| format!(" (constant {})", writer.name(input)));
        let mut conditions: String = constants.collect();
        // A type is given once for all that an operation ties together.
        let mut typed =
            Vec::from_iter(inputs.iter().filter(|_| is_typed).map(|input| (writer.name(input), input.ty)).chain(casts));
        let has_casts = self.opcodes().iter().any(|opcode| opcode.shape() == Shape::Cast);
        if has_casts && is_typed {
            typed.push(("?self".into(), self.ty));
        } else {
            typed.dedup_by_key(|entry| entry.1);
        }
        conditions
            .extend(typed.iter().map(|(name, ty)| format!(" (type {name} {})", Module::default().type_name(*ty))));
        format!(
            "(rule {name} {left} => {}{}{conditions})",
            writer.text(result, false),
            if conditions.is_empty() { "" } else { " if" }
        )
    }
}

struct Writer<'a> {
    inputs: &'a [&'a Expression],
    /// The inner casts that have been given names, if they are to get any.
    casts: Option<Vec<(String, Type)>>,
}

impl Writer<'_> {
    fn name(&self, input: &Expression) -> String {
        let letters = if input.is_constant() { "abcdefg" } else { "xyzwuvt" };
        let alike = self.inputs.iter().filter(|other| other.is_constant() == input.is_constant());
        format!("?{}", alike.zip(letters.chars()).find(|entry| *entry.0 == input).map_or('_', |entry| entry.1))
    }

    fn text(&mut self, expression: &Expression, is_inner: bool) -> String {
        match (&expression.form, expression.ty) {
            (Form::Input { .. }, _) => self.name(expression),
            (&Form::Literal(bits), Type::Float(format)) => format!("{:?}", format.widen(bits)),
            (&Form::Literal(bits), ty) => sign_extend(bits, ty.word_bits().unwrap_or(64)).to_string(),
            (Form::Operation(opcode, args), ty) => {
                let args: Vec<String> = args.iter().map(|arg| self.text(arg, true)).collect();
                let text = format!("({} {})", opcode.name(), args.join(" "));
                let Some(casts) = self.casts.as_mut().filter(|_| is_inner && opcode.shape() == Shape::Cast) else {
                    return text;
                };
                casts.push((format!("?cast{}", casts.len() + 1), ty));
                format!("(as ?cast{} {text})", casts.len())
            }
        }
    }
}

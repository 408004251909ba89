//! Testing a value rule on chosen numbers, with the reference executor's arithmetic. It needs no solver.

use super::typings::{Form, Node, Obstacle, Typed, Typing, declared_types, typings};
use super::{ANY_NAN, BOTH_WAYS, Stop};
use crate::Verdict;
use fastrand::Rng;
use itertools::Itertools;
use warpsat_egraph::Head;
use warpsat_ir::evaluate::{NoValue, apply, mask, sign_extend};
use warpsat_ir::{Flags, Float, Map, Module, Named, Opcode, Shape, Type};
use warpsat_rewrites::language::{Condition, Question, Rule, Term};

/// The usual widths come first, so that a counterexample is easy to read.
const WIDTHS: [u32; 10] = [8, 32, 16, 64, 1, 2, 3, 4, 5, 33];
const FLOATS: [Float; 4] = [Float::Single, Float::Double, Float::Half, Float::BFloat];
/// How many sets of inputs a rule is tried on in all, and at least at each typing.
const SAMPLES: usize = 400_000;
const LEAST_SAMPLES: usize = 2000;

type Number = Result<u64, NoValue>;

#[derive(Clone, Default)]
struct Inputs {
    /// By each input's number. A pointer has its object above its 32 bits of address.
    values: Map<usize, Number>,
    /// What the matched node has beyond the flags of its pattern.
    more_flags: Flags,
    /// Whether `nsz` gives the other zero.
    flips_zeros: bool,
    ignores_flags: bool,
}

/// The numbers at which arithmetic of a type tends to change its ways, the plainest first. `near` are more of them.
pub fn edge_values(ty: Type, near: &[i64]) -> Vec<u64> {
    let all: Vec<u64> = match ty {
        Type::Float(format) => {
            let plain = [0.0, 1.0, 2.0, 0.5, 3.0, 0.1, 1e4, 1e30].map(|value| format.narrow(value));
            let odd = [format.infinity(), format.quiet_nan(), format.infinity() - 1, 1, plain[1] + 1, plain[1] - 1];
            plain.into_iter().chain(odd).flat_map(|bits| [bits, bits | format.sign_bit()]).collect()
        }
        _ => {
            let bits = ty.word_bits().unwrap_or(64);
            let centres = [0, 2, bits.into()]
                .into_iter()
                .chain(near.iter().map(|&near| near as u64))
                .chain((0..bits).map(|bit| 1 << bit));
            let around = centres.flat_map(|centre: u64| {
                [centre, centre.wrapping_add(1), centre.wrapping_sub(1), centre.wrapping_neg()]
            });
            around.map(|value| value & mask(bits)).collect()
        }
    };
    all.into_iter().unique().collect()
}

/// A number of a type: one of the first edges, any of them, or any at all.
pub fn draw(random: &mut Rng, ty: Type, edges: &[u64]) -> u64 {
    let bits = if let Type::Float(format) = ty { format.bits() } else { ty.word_bits().unwrap_or(64) };
    match random.u8(..8) {
        0..3 => edges[random.usize(..edges.len().min(16))],
        3..6 => edges[random.usize(..edges.len())],
        6 => random.u64(..) & mask(random.u32(1..=bits)),
        _ => random.u64(..) & mask(bits),
    }
}

/// The widths of the integers that a rule is tested at.
pub(super) fn integers(rule: &Rule) -> impl Iterator<Item = u32> {
    WIDTHS.into_iter().chain(declared_types(rule).filter_map(|entry| entry.1.word_bits())).unique()
}

pub(super) fn test(rule: &Rule, result: &Term) -> Result<Verdict, Stop> {
    let pool = integers(rule).map(Type::Int).chain(FLOATS.map(Type::Float)).chain([Type::PTR]);
    let typings = typings(rule, result, &pool.collect_vec())?;
    let (random, mut applied) = (&mut Rng::with_seed(0), 0);
    for typing in &typings {
        let trial = Trial::new(rule, typing)?;
        for _ in 0..LEAST_SAMPLES.max(SAMPLES / typings.len()) {
            let inputs = trial.draw(random);
            match trial.run(&inputs)? {
                Some(true) => applied += 1,
                Some(false) => return Ok(Verdict::Refuted(trial.describe(&trial.shrink(inputs)))),
                None => {}
            }
        }
    }
    // Scalars can refute it, but it applies to vectors too, whose lanes a bitcast mixes.
    if rule.heads().any(|head| head == Head::Math(Opcode::Bitcast)) {
        return Err(Obstacle::Unknown("`bitcast` without z3".into()).into());
    }
    Ok(match applied {
        0 => Verdict::NotChecked("it applies to none of the numbers that were tried".into()),
        _ => Verdict::Checked(format!("{applied} tests on numbers of at most 64 bits")),
    })
}

struct Trial<'a> {
    rule: &'a Rule,
    typing: &'a Typing,
    /// Each input's number, its type, its edge values, and whether it is a constant.
    inputs: Vec<(usize, Type, Vec<u64>, bool)>,
}

fn parts(typed: &Typed) -> Vec<&Typed> {
    let args = if let Form::Node(node) = &typed.form { &node.args[..] } else { &[] };
    [typed].into_iter().chain(args.iter().flat_map(|arg| parts(arg))).collect()
}

impl<'a> Trial<'a> {
    fn new(rule: &'a Rule, typing: &'a Typing) -> Result<Self, Obstacle> {
        let all = [&typing.left]
            .into_iter()
            .chain(&typing.right)
            .chain(&typing.tests)
            .flat_map(|term| parts(term))
            .collect_vec();
        let is_beyond = |typed: &&&Typed| matches!(&typed.form, Form::Node(node) if matches!(node.head, Head::Named(_) | Head::Math(Opcode::Freeze | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::SpaceCast)));
        if let Some(Form::Node(node)) = all.iter().find(is_beyond).map(|typed| &typed.form) {
            return Err(Obstacle::Unknown(format!("`{}` without z3", node.head.name())));
        }
        let mut constants = Vec::new();
        for condition in &rule.conditions {
            match condition {
                Condition::Question(Question::Constant, args) => {
                    constants.extend(typing.variables[args[0]].input_number())
                }
                Condition::Question(question, _) if !question.is_about_types() => {
                    return Err(Obstacle::Unknown(format!("the question `{}` without z3", question.word())));
                }
                _ => {}
            }
        }
        let literals = all
            .iter()
            .filter_map(|typed| if let Form::Int(value) = typed.form { Some(value) } else { None })
            .collect_vec();
        let input = |typed: &&Typed| {
            let floats = all.iter().filter(|other| other.ty == typed.ty);
            let floats = floats.filter_map(|other| if let Form::Float(bits) = other.form { Some(bits) } else { None });
            let edges = edge_values(typed.ty, &literals).into_iter().chain(floats).collect();
            typed.input_number().map(|number| (number, typed.ty, edges, constants.contains(&number)))
        };
        Ok(Self { rule, typing, inputs: all.iter().filter_map(input).unique_by(|input| input.0).collect() })
    }

    fn draw(&self, random: &mut Rng) -> Inputs {
        let mut drawn = Vec::<(usize, (Type, Number))>::new();
        for (number, ty, edges, is_constant) in &self.inputs {
            let earlier = random.choice(&drawn).map(|entry| entry.1).filter(|other| other.0 == *ty && other.1.is_ok());
            drawn.push((
                *number,
                match (random.u8(..32), earlier) {
                    (0, _) if !is_constant => (*ty, Err(NoValue::Poison)),
                    (1..4, Some(twin)) => twin,
                    _ => (*ty, Ok(draw(random, *ty, edges))),
                },
            ));
        }
        let more_flags = [Flags::NNAN, Flags::NINF, Flags::NSZ].into_iter().filter(|_| random.u8(..8) == 0).collect();
        Inputs {
            values: drawn.into_iter().map(|(number, (_, value))| (number, value)).collect(),
            more_flags,
            flips_zeros: random.bool(),
            ignores_flags: false,
        }
    }

    /// Whether the right side refines the left, if the rule applies.
    fn run(&self, inputs: &Inputs) -> Result<Option<bool>, Obstacle> {
        // Known bits speak of a value unless it is poison.
        if self.typing.tests.iter().any(|test| test.value(inputs, false) == Ok(0)) {
            return Ok(None);
        }
        let right = self.typing.right.as_ref().map_err(|mistake| Obstacle::IllTyped(mistake.clone()))?;
        let left = &self.typing.left;
        Ok(match (left.value(inputs, false), right.value(inputs, inputs.flips_zeros), left.ty, &left.form) {
            (Err(NoValue::Undefined), ..) => None,
            (Err(NoValue::Poison), Ok(_), ..) => self.has_own_poison(right, inputs).then_some(false),
            (Err(NoValue::Poison), after, ..) => (after == Err(NoValue::Undefined)).then_some(false),
            (Ok(before), Ok(after), Type::Float(format), Form::Node(root)) if before != after => {
                let (before, after) = (format.widen(before), format.widen(after));
                let keeps_bits = matches!(
                    root.head,
                    Head::Math(Opcode::FNeg | Opcode::FAbs | Opcode::CopySign | Opcode::Select | Opcode::Bitcast)
                );
                Some(
                    before.is_nan() && after.is_nan() && !keeps_bits && !right.pins_nan()
                        || before == after && flags_of(root, inputs).contains(Flags::NSZ),
                )
            }
            (before, after, ..) => Some(before == after),
        })
    }

    /// Whether the left side would bring poison in the place of the right. `Query::violation` has the same exceptions.
    fn has_own_poison(&self, right: &Typed, inputs: &Inputs) -> bool {
        let kept = parts(right).into_iter().filter_map(Typed::input_number).collect_vec();
        let is_constant = self.inputs.iter().all(|&(number, .., is_constant)| is_constant || !kept.contains(&number));
        let drops_poison = inputs.values.iter().any(|(number, value)| value.is_err() && !kept.contains(number));
        let plain = Inputs { ignores_flags: true, ..inputs.clone() };
        !is_constant && !drops_poison && self.typing.left.value(&plain, false).is_err()
    }

    /// Gives each input the plainest value with which the rule still fails.
    fn shrink(&self, mut inputs: Inputs) -> Inputs {
        let fails = |other: &Inputs| matches!(self.run(other), Ok(Some(false)));
        inputs = Some(Inputs { more_flags: Flags::empty(), ..inputs.clone() }).filter(fails).unwrap_or(inputs);
        for (number, _, edges, _) in self.inputs.iter().cycle().take(2 * self.inputs.len()) {
            let with = |&value| {
                let mut other = inputs.clone();
                other.values.insert(*number, Ok(value));
                other
            };
            inputs = edges.iter().map(with).find(fails).unwrap_or(inputs);
        }
        inputs
    }

    /// The two sides' values, and each side as a kernel.
    fn describe(&self, inputs: &Inputs) -> String {
        let sides = [&self.typing.left].into_iter().chain(&self.typing.right);
        let values =
            sides.clone().zip([false, inputs.flips_zeros]).map(|(side, flips)| match side.value(inputs, flips) {
                Err(NoValue::Undefined) => "undefined behaviour".into(),
                number => format!("{} {}", Module::default().type_name(side.ty), literal(side.ty, number)),
            });
        let mut sentence = format!("the left side is {}", values.format(", and the right side is "));
        if self.typing.left.value(inputs, false).is_err()
            && self.typing.right.iter().all(|right| right.value(inputs, false).is_ok())
        {
            sentence += BOTH_WAYS;
        } else if sentence.matches("(bits ").count() == 2 {
            sentence += ANY_NAN;
        }
        if self.typing.types.contains(&Type::PTR) {
            return sentence;
        }
        let name = |number| {
            let variable = self.typing.variables.iter().position(|typed| typed.input_number() == Some(number));
            variable.map_or(format!("%any{number}"), |variable| self.rule.variables[variable].replacen('?', "%", 1))
        };
        let definitions = self.inputs.iter().map(|&(number, ty, ..)| {
            format!(
                "\n  (let {} (const {} {}))",
                name(number),
                Module::default().type_name(ty),
                literal(ty, inputs.values[&number])
            )
        });
        let definitions: String = definitions.collect();
        let kernels = sides.map(|side| {
            format!("(kernel @context ((%out ptr)){definitions}\n  (store %out {}))", expression(side, inputs, &name))
        });
        format!("{sentence}\n(warpsat 1)\n{}", kernels.format("\n; becomes\n"))
    }
}

fn flags_of(node: &Node, inputs: &Inputs) -> Flags {
    let (Head::Math(opcode), false) = (node.head, inputs.ignores_flags) else { return Flags::empty() };
    let is_float = matches!(opcode.shape(), Shape::Float(_) | Shape::FloatCompare);
    if is_float && node.identity == Some(0) { node.flags | inputs.more_flags } else { node.flags }
}

impl Typed {
    fn value(&self, inputs: &Inputs, flips_zeros: bool) -> Number {
        let node = match &self.form {
            Form::Input(number) => return inputs.values[number],
            Form::Int(value) => return Ok(*value as u64 & mask(self.ty.word_bits().unwrap_or(64))),
            Form::Float(bits) => return Ok(*bits),
            Form::Width => return Ok(self.ty.word_bits().unwrap_or(0).into()),
            Form::Node(node) => node,
        };
        let (Head::Math(opcode), flags) = (node.head, flags_of(node, inputs)) else { return Err(NoValue::Undefined) };
        let args: [Number; 3] =
            std::array::from_fn(|index| node.args.get(index).map_or(Ok(0), |arg| arg.value(inputs, flips_zeros)));
        let operation = |args: [u64; 3]| match (node.args[0].ty, self.ty) {
            (Type::Ptr(_), to) => apply(opcode, flags, Type::I32, to, args.map(|pointer| pointer & mask(32))),
            (from, to @ Type::Float(format)) if flips_zeros && flags.contains(Flags::NSZ) => {
                apply(opcode, flags, from, to, args)
                    .map(|bits| if format.widen(bits) == 0.0 { bits ^ format.sign_bit() } else { bits })
            }
            (from, to) => apply(opcode, flags, from, to, args),
        };
        match args {
            _ if args.contains(&Err(NoValue::Undefined)) => Err(NoValue::Undefined),
            [Ok(condition), then, otherwise] if opcode == Opcode::Select => {
                if condition != 0 {
                    then
                } else {
                    otherwise
                }
            }
            [Ok(a), Ok(b), Ok(c)] => operation([a, b, c]),
            [_, Err(_), _] if opcode.may_fault() => Err(NoValue::Undefined),
            [_, Ok(divisor), _] if opcode.may_fault() => operation([0, divisor, 0]).and(Err(NoValue::Poison)),
            _ => Err(NoValue::Poison),
        }
    }
}

fn literal(ty: Type, number: Number) -> String {
    match (number, ty) {
        (Err(_), _) => "poison".into(),
        (Ok(bits), Type::Float(format)) if format.widen(bits).is_nan() => format!("(bits {bits:#x})"),
        (Ok(bits), Type::Float(format)) => format!("{:?}", format.widen(bits)),
        (Ok(bits), Type::Ptr(_)) => format!("{:#x} of object {}", bits as u32, bits >> 32),
        (Ok(bits), Type::BOOL) => bits.to_string(),
        (Ok(bits), _) => sign_extend(bits, ty.word_bits().unwrap_or(64)).to_string(),
    }
}

/// As s-expression kernels write it.
fn expression(typed: &Typed, inputs: &Inputs, name: &dyn Fn(usize) -> String) -> String {
    let ty = Module::default().type_name(typed.ty);
    match &typed.form {
        Form::Input(number) => name(*number),
        Form::Node(node) => {
            let flags = flags_of(node, inputs).iter().map(|flag| format!(":{}", flag.word()));
            let ty = matches!(node.head, Head::Math(opcode) if opcode.shape() == Shape::Cast).then_some(ty);
            format!(
                "({} {})",
                node.head.name(),
                flags.chain(ty).chain(node.args.iter().map(|arg| expression(arg, inputs, name))).format(" ")
            )
        }
        _ => format!("({ty} {})", literal(typed.ty, typed.value(inputs, false))),
    }
}

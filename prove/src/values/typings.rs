//! The ways in which a value rule can be typed. The validator says which are legal, and the engine's own inference
//! types the right side.

use itertools::Itertools;
use std::rc::Rc;
use warpsat_egraph::Head;
use warpsat_ir::{Body, Flags, Function, Inst, Module, Op, Opcode, Scalar, Shape, Type, validate_body};
use warpsat_rewrites::language::{Condition, Question, Reach, Rule, SELF, Term, Variable, are_same_size, is_narrower};

/// Two lengths of vectors. Unless a rule has a bitcast, each stands for any length.
pub const LENGTHS: [u16; 2] = Reach::LENGTHS;
/// A vector of this length stands for an array or struct, of any number of fields.
pub const AGGREGATE: u16 = 3;
const MAX_TYPINGS: usize = 20_000;

/// A term with a type in every place.
pub struct Typed {
    pub ty: Type,
    pub form: Form,
}

impl Typed {
    pub fn input_number(&self) -> Option<usize> {
        if let Form::Input(number) = self.form { Some(number) } else { None }
    }

    /// Whether it is an operation that gives one certain NaN. A program may rely on those bits, so an operation that
    /// gives any NaN must not take its place.
    pub fn pins_nan(&self) -> bool {
        let Form::Node(node) = &self.form else { return false };
        let is_pinned = |arg: &Rc<Self>| arg.ty != Type::BOOL && (arg.input_number().is_some() || arg.pins_nan());
        match node.head {
            Head::Math(Opcode::FNeg | Opcode::FAbs | Opcode::CopySign | Opcode::Select | Opcode::Freeze) => {
                node.args.iter().any(is_pinned)
            }
            head => matches!(head, Head::Math(Opcode::Bitcast) | Head::Named(_)),
        }
    }
}

pub enum Form {
    /// Any value, by a number of its own.
    Input(usize),
    Int(i64),
    Float(u64),
    Width,
    Node(Node),
}

pub struct Node {
    pub head: Head,
    pub flags: Flags,
    /// The node of the pattern whose field, scale and further flags it has. The root is number 0.
    pub identity: Option<usize>,
    pub args: Vec<Rc<Typed>>,
}

pub struct Typing {
    pub left: Rc<Typed>,
    /// The mistake, if the engine would build an ill-typed node.
    pub right: Result<Rc<Typed>, String>,
    pub variables: Vec<Rc<Typed>>,
    /// The conditions that are terms.
    pub tests: Vec<Rc<Typed>>,
    /// Every type in the pattern. The right side has no others but `i1`.
    pub types: Vec<Type>,
}

pub enum Obstacle {
    TooManyTypings,
    /// The prover has no meaning for this.
    Unknown(String),
    IllTyped(String),
}

/// What typing a part of the pattern has settled.
#[derive(Clone)]
struct Bindings {
    variables: Vec<Option<Rc<Typed>>>,
    /// The types that the conditions give. Heeding them early keeps the number of typings small.
    declared: Rc<[(Variable, Type)]>,
    types: Vec<Type>,
}

fn is_aggregate(ty: Type) -> bool {
    matches!(ty, Type::Vector(_, AGGREGATE))
}

fn is_well_typed(head: Head, operands: &[Type], ty: Type) -> bool {
    let holds = |whole: Type, part| is_aggregate(whole) && whole.lane().map(Type::from) == Some(part);
    let op = match (head, operands) {
        (Head::Named("extract"), &[whole]) => return holds(whole, ty),
        (Head::Named("insert"), &[whole, part]) => return whole == ty && holds(whole, part),
        (Head::Named("phi"), _) => return true,
        (Head::Math(opcode @ (Opcode::Select | Opcode::Freeze)), _) => Op::Math(opcode),
        _ if is_aggregate(ty) || operands.iter().copied().any(is_aggregate) => return false,
        (Head::Math(opcode), _) => Op::Math(opcode),
        (Head::Named("ptradd"), _) => Op::PtrAdd { scale: 1 },
        (Head::Named("extract-lane"), _) => Op::ExtractLane,
        (Head::Named("insert-lane"), _) => Op::InsertLane,
        _ => return false,
    };
    let mut body = Body::new(operands.iter().copied());
    let (entry, params) = (body.add_block(None), body.params.clone());
    body.push(entry, Inst::new(op, ty, &params));
    body.terminate(entry, Inst::new(Op::Unreachable, Type::Void, &[]), &[]);
    let params = operands.iter().map(|&ty| warpsat_ir::Param { ty, ..Default::default() }).collect();
    validate_body(&Module::default(), &Function { params, ..Function::default() }, &body).is_ok()
}

fn literal(term: &Term, ty: Type) -> Option<Form> {
    let bits = term.literal(ty)?;
    Some(if let Term::Int(value) = term { Form::Int(*value) } else { Form::Float(bits) })
}

pub fn declared_types(rule: &Rule) -> impl Iterator<Item = (Variable, Type)> {
    rule.conditions.iter().filter_map(|condition| {
        if let Condition::Type(variable, ty) = *condition { Some((variable, ty)) } else { None }
    })
}

impl Bindings {
    fn allow(&self, variable: Variable, ty: Type) -> bool {
        self.declared.iter().all(|&declared| declared.0 != variable || declared.1 == ty)
    }
}

/// Every typing, from a pool of types, at which the engine may apply the rule.
pub fn typings(rule: &Rule, result: &Term, pool: &[Type]) -> Result<Vec<Typing>, Obstacle> {
    let mut all = Vec::new();
    let nothing = Bindings {
        variables: vec![None; rule.variables.len()],
        declared: declared_types(rule).collect(),
        types: Vec::new(),
    };
    for &ty in pool.iter().filter(|&&ty| nothing.allow(SELF, ty)) {
        for (left, mut bindings) in type_pattern(&rule.pattern, ty, pool, nothing.clone())? {
            if bindings.variables[SELF].replace(left.clone()).is_some() {
                return Err(Obstacle::Unknown("`?self` inside a pattern".into()));
            }
            all.extend(complete(rule, result, left, bindings)?);
        }
        if all.len() > MAX_TYPINGS {
            return Err(Obstacle::TooManyTypings);
        }
    }
    Ok(all)
}

/// The types that each operand of a node may have.
fn operand_choices(head: Head, count: usize, ty: Type, pool: &[Type]) -> Result<Vec<Vec<Type>>, Obstacle> {
    let any = |operands: &dyn Fn(Type) -> Vec<Type>| pool.iter().map(|&other| operands(other)).collect_vec();
    let part = ty.lane().unwrap_or(Scalar::Int(1));
    Ok(match head {
        Head::Math(opcode) => match opcode.shape() {
            Shape::Int(_) | Shape::Float(_) | Shape::Any => vec![vec![ty; opcode.shape().arity()]],
            Shape::IntCompare | Shape::FloatCompare => any(&|other| vec![other; 2]),
            Shape::Cast => any(&|other| vec![other]),
            Shape::Select => {
                [Type::BOOL, ty.with_lane(Scalar::Int(1))].into_iter().dedup().map(|test| vec![test, ty, ty]).collect()
            }
        },
        Head::Named("phi") => vec![vec![ty; count]],
        Head::Named("ptradd") => any(&|index| vec![ty, index]),
        Head::Named("extract") => vec![vec![Type::Vector(part, AGGREGATE)]],
        Head::Named("insert") => vec![vec![ty, part.into()]],
        Head::Named("extract-lane") => {
            LENGTHS.iter().flat_map(|&lanes| any(&|index| vec![Type::Vector(part, lanes), index])).collect()
        }
        Head::Named("insert-lane") => any(&|index| vec![ty, part.into(), index]),
        Head::Named(name) => return Err(Obstacle::Unknown(format!("`{name}` inside a rule about values"))),
    })
}

fn type_pattern(
    term: &Term,
    ty: Type,
    pool: &[Type],
    mut bindings: Bindings,
) -> Result<Vec<(Rc<Typed>, Bindings)>, Obstacle> {
    let position = bindings.types.len();
    let typed = |form| Rc::new(Typed { ty, form });
    bindings.types.push(ty);
    Ok(match term {
        Term::Variable(variable) | Term::Named(variable, _) if !bindings.allow(*variable, ty) => Vec::new(),
        Term::Any => vec![(typed(Form::Input(position)), bindings)],
        Term::Variable(variable) => {
            let value = bindings.variables[*variable].get_or_insert_with(|| typed(Form::Input(position))).clone();
            if value.ty == ty { vec![(value, bindings)] } else { Vec::new() }
        }
        Term::Named(variable, inner) => {
            let mut ways = type_pattern(inner, ty, pool, bindings)?;
            for (value, bindings) in &mut ways {
                if bindings.variables[*variable].replace(value.clone()).is_some() {
                    return Err(Obstacle::Unknown("`as` with a variable that is bound already".into()));
                }
            }
            ways
        }
        Term::Node { head, flags, args, open } => {
            let mut all = Vec::new();
            // Of the operands that a phi's pattern leaves open, only the one that is taken matters.
            for operands in operand_choices(*head, args.len() + usize::from(*open), ty, pool)? {
                if operands.len() < args.len() || !is_well_typed(*head, &operands, ty) {
                    continue;
                }
                let mut ways = vec![(Vec::new(), bindings.clone())];
                for (index, &operand) in operands.iter().enumerate() {
                    for (earlier, bindings) in std::mem::take(&mut ways) {
                        let next = type_pattern(args.get(index).unwrap_or(&Term::Any), operand, pool, bindings)?;
                        ways.extend(next.into_iter().map(|(arg, after)| ([&earlier[..], &[arg]].concat(), after)));
                        if all.len() + ways.len() > MAX_TYPINGS {
                            return Err(Obstacle::TooManyTypings);
                        }
                    }
                }
                let node =
                    |args| typed(Form::Node(Node { head: *head, flags: *flags, identity: Some(position), args }));
                all.extend(ways.into_iter().map(|(args, bindings)| (node(args), bindings)));
            }
            all
        }
        _ => literal(term, ty).map(|form| (typed(form), bindings)).into_iter().collect(),
    })
}

/// Types the conditions and the result. `None` if the engine never applies the rule at this typing.
fn complete(rule: &Rule, result: &Term, left: Rc<Typed>, bindings: Bindings) -> Result<Option<Typing>, Obstacle> {
    let variables = bindings.variables.into_iter().flatten().collect_vec();
    let Form::Node(root) = &left.form else { return Ok(None) };
    let builder = Builder { root, variables: &variables };
    let mut tests = Vec::new();
    // In the rule's order, since a question about types may guard a later term.
    for condition in &rule.conditions {
        let holds = match condition {
            Condition::Question(Question::SameType, args) => variables[args[0]].ty == variables[args[1]].ty,
            Condition::Question(Question::SameSize, args) => {
                are_same_size(variables[args[0]].ty, variables[args[1]].ty)
            }
            Condition::Question(Question::Constant, args) => !matches!(variables[args[0]].ty, Type::Vector(..)),
            Condition::Question(Question::Narrower, args) => is_narrower(variables[args[0]].ty, variables[args[1]].ty),
            Condition::Question(..) | Condition::Type(..) => true,
            Condition::Holds(term) => builder.build(term, Type::BOOL, true)?.map(|test| tests.push(test)).is_some(),
        };
        if !holds {
            return Ok(None);
        }
    }
    if let Some(test) = tests.iter().find(|test| test.ty != Type::BOOL) {
        return Err(Obstacle::IllTyped(format!(
            "a condition would be {}, not i1",
            Module::default().type_name(test.ty)
        )));
    }
    let right = match builder.build(result, left.ty, false) {
        Err(Obstacle::IllTyped(mistake)) => Some(Err(mistake)),
        built => built?.map(Ok),
    };
    Ok(right.map(|right| Typing { left, right, variables, tests, types: bindings.types }))
}

struct Builder<'a> {
    root: &'a Node,
    variables: &'a [Rc<Typed>],
}

impl Builder<'_> {
    /// `None` where the engine gives up. In a test it does not look at the types of variables.
    fn build(&self, term: &Term, ty: Type, is_test: bool) -> Result<Option<Rc<Typed>>, Obstacle> {
        let form = match term {
            Term::Variable(variable) => {
                return Ok(Some(self.variables[*variable].clone()).filter(|value| is_test || value.ty == ty));
            }
            Term::Width(_) => ty.word_bits().map(|_| Form::Width),
            Term::PerEdge(..) | Term::Incoming(_) => return Err(Obstacle::Unknown("a new phi of values".into())),
            Term::Node { head, flags, args, .. } => {
                let is_copy = !is_test && term.copies_root(self.root.head);
                let type_of = |variable: Variable| self.variables[variable].ty;
                let types = term.operand_types(ty, &type_of).filter(|_| is_copy || matches!(head, Head::Math(_)));
                let Some(types) = types else { return Ok(None) };
                let args = args.iter().zip(types).map(|(arg, ty)| self.build(arg, ty, is_test));
                let Some(args) = args.collect::<Result<Option<Vec<_>>, _>>()? else { return Ok(None) };
                let operands = args.iter().map(|arg| arg.ty).collect_vec();
                if !is_well_typed(*head, &operands, ty) {
                    let name = |&ty| Module::default().type_name(ty);
                    let (head, operands) = (head.name(), operands.iter().map(name).join(", "));
                    return Err(Obstacle::IllTyped(format!("`{head}` would take ({operands}) and give {}", name(&ty))));
                }
                let (flags, identity) = if is_copy { (self.root.flags, self.root.identity) } else { (*flags, None) };
                Some(Form::Node(Node { head: *head, flags, identity, args }))
            }
            _ => literal(term, ty),
        };
        Ok(form.map(|form| Rc::new(Typed { ty, form })))
    }
}

//! Proving a value rule at every type, from the narrowest up, so that a counterexample is small and a rule that z3
//! cannot finish still has a bound.

mod counterexample;
mod encode;
#[cfg(test)]
mod opcode_tests;
mod sample;
mod solver;
mod typings;

pub use sample::{draw, edge_values};
pub use solver::Z3;

use crate::Verdict;
use encode::{Mode, Query, address_bits, any};
use itertools::Itertools;
use solver::{Answer, Solver};
use std::collections::BTreeSet;
use std::io;
use typings::{AGGREGATE, Form, LENGTHS, Obstacle, Typing, declared_types, typings};
use warpsat_egraph::Head;
use warpsat_ir::{Float, Module, Named, Opcode, Scalar, Shape, Space, Type};
use warpsat_rewrites::language::{Condition, Question, Reach, Rule, Term};

/// The bounds on integers that are tried in turn. Wider integers are not covered.
const WIDTHS: [u32; 5] = [8, 16, 32, 64, 128];
/// Sets of constants, one for each bit, that a hard query is split into if its conditions allow no others.
const CONSTANT_FAMILIES: [fn(u32) -> u128; 3] =
    [|bit| 1 << bit, |bit| u128::MAX >> (127 - bit), |bit| u128::MAX << bit];

/// Ends a counterexample in which only the left side is poison.
const BOTH_WAYS: &str = "; a rule is an equality, so the left may also take the place of the right";
/// Ends one in which both sides are NaN.
const ANY_NAN: &str =
    "; arithmetic may give any NaN, so it must not take the place of an operation that keeps the bits";

/// Why the search ends early.
enum Stop {
    Verdict(Verdict),
    Solver(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Solver(error)
    }
}

impl From<Obstacle> for Stop {
    fn from(obstacle: Obstacle) -> Self {
        Self::Verdict(match obstacle {
            Obstacle::TooManyTypings => Verdict::NotChecked("it can be typed in too many ways".into()),
            Obstacle::Unknown(what) => Verdict::NotChecked(format!("the prover has no meaning for {what}")),
            Obstacle::IllTyped(mistake) => Verdict::IllFormed(mistake),
        })
    }
}

/// Proves or refutes a rule for which [`Rule::is_algebra`] holds. An error is about running `z3`.
pub fn prove_value_rule(rule: &Rule, z3: &Z3) -> io::Result<Verdict> {
    let (result, heads) = (result_of(rule), rule.heads().collect());
    match (Proof { rule, result, heads, solver: Solver::start(z3)? }).run() {
        Ok(verdict) | Err(Stop::Verdict(verdict)) => Ok(verdict),
        Err(Stop::Solver(error)) => Err(error),
    }
}

/// Tests a rule for which [`Rule::is_algebra`] holds on many numbers. A counterexample comes as two kernels.
pub fn test_value_rule(rule: &Rule) -> Verdict {
    match sample::test(rule, result_of(rule)) {
        Ok(verdict) | Err(Stop::Verdict(verdict)) => verdict,
        Err(Stop::Solver(_)) => unreachable!("it runs no solver"),
    }
}

/// The widths that a verdict which holds vouches for, as [`Reach::new`] takes them.
pub fn checked_widths(rule: &Rule, verdict: &Verdict) -> u128 {
    match *verdict {
        Verdict::Proved(_) => u128::MAX,
        Verdict::Narrow(bits) if bits >= 64 || !test_value_rule(rule).holds() => {
            u128::MAX >> 128u32.saturating_sub(bits)
        }
        _ => sample::integers(rule).fold(0, |widths, bits| widths | 1 << (bits - 1)),
    }
}

fn result_of(rule: &Rule) -> &Term {
    rule.result().expect("a chain rule matches an effect")
}

struct Proof<'a> {
    rule: &'a Rule,
    result: &'a Term,
    heads: Vec<Head>,
    solver: Solver,
}

/// One query, and the bits of the widest scalar in it.
struct Goal<'a> {
    bits: u32,
    typing: &'a Typing,
    mode: Mode,
}

impl Proof<'_> {
    fn has(&self, opcodes: &[Opcode]) -> bool {
        opcodes.iter().any(|&opcode| self.heads.contains(&Head::Math(opcode)))
    }

    fn has_named(&self, suffix: &str) -> bool {
        self.heads.iter().any(|head| matches!(head, Head::Named(name) if name.ends_with(suffix)))
    }

    fn divides(&self) -> bool {
        self.heads.iter().any(|head| matches!(head, Head::Math(opcode) if opcode.may_fault()))
    }

    fn run(&mut self) -> Result<Verdict, Stop> {
        // These are legal only at some widths, and z3 rearranges products only at a known one.
        let names_type = self.rule.conditions.iter().any(|condition| matches!(condition, Condition::Type(..)));
        let needs_widths = names_type || self.has(&[Opcode::Bitcast, Opcode::Bswap, Opcode::Mul]);
        if !needs_widths {
            let verdict = self.at_any_width()?;
            if !self.divides() || matches!(verdict, Verdict::Proved(_)) {
                return Ok(verdict);
            }
        }
        self.at_each_width()
    }

    fn pool(&self, widest: u32) -> Vec<Type> {
        let others = Float::NAMES.iter().map(|entry| Scalar::Float(entry.0));
        let others = others.chain([Space::GENERIC, Space::SHARED].map(Scalar::Ptr));
        let declared = declared_types(self.rule).filter_map(|entry| entry.1.lane());
        let scalars = (1..=widest).map(Scalar::Int).chain(others).chain(declared).unique().collect_vec();
        let mut pool = scalars.iter().map(|&scalar| Type::from(scalar)).collect_vec();
        // Operations that work lane by lane need no vectors of their own.
        if self.has_named("-lane") || self.has(&[Opcode::Bitcast]) {
            let is_usual = |lane: &&Scalar| !self.has(&[Opcode::Bitcast]) || Reach::LANE_BITS.contains(&bits(**lane));
            pool.extend(
                scalars
                    .iter()
                    .filter(is_usual)
                    .cartesian_product(LENGTHS)
                    .map(|(&lane, lanes)| Type::Vector(lane, lanes)),
            );
        }
        if self.has_named("extract") || self.has_named("insert") {
            pool.extend(scalars.iter().map(|&field| Type::Vector(field, AGGREGATE)));
        }
        pool
    }

    /// One query for each order of the rule's widths and each bound.
    fn at_any_width(&mut self) -> Result<Verdict, Stop> {
        let adds_type = |head: &&Head| match head {
            Head::Math(opcode) => matches!(opcode.shape(), Shape::Cast | Shape::IntCompare),
            Head::Named(_) => true,
        };
        let typings =
            typings(self.rule, self.result, &self.pool(2 + self.heads.iter().filter(adds_type).count() as u32))?;
        let mut goals = Vec::new();
        for typing in &typings {
            let widths = scalars(typing).filter_map(|lane| Type::from(lane).word_bits()).filter(|&bits| bits > 1);
            let widths: BTreeSet<u32> = widths.collect();
            // Only the order counts, so typings with gaps between their widths say nothing new.
            if widths.last().is_some_and(|&widest| widest as usize != widths.len() + 1) {
                continue;
            }
            let fixed = scalars(typing).filter(|lane| !matches!(lane, Scalar::Int(_))).map(bits).max().unwrap_or(1);
            let bounds = if widths.is_empty() { vec![None] } else { WIDTHS.map(Some).to_vec() };
            goals.extend(bounds.into_iter().map(|any_width_up_to| Goal {
                bits: fixed.max(any_width_up_to.unwrap_or(1)),
                typing,
                mode: Mode { any_width_up_to, any_length: true, opaque_division: self.divides() },
            }));
        }
        self.settle(goals, None)
    }

    fn at_each_width(&mut self) -> Result<Verdict, Stop> {
        let mode = Mode { any_width_up_to: None, any_length: !self.has(&[Opcode::Bitcast]), opaque_division: false };
        for (tries, widest) in WIDTHS.into_iter().rev().enumerate() {
            let typings = match typings(self.rule, self.result, &self.pool(widest)) {
                Err(Obstacle::TooManyTypings) => continue,
                typings => typings?,
            };
            let goal = |typing| Goal { bits: scalars(typing).map(bits).max().unwrap_or(1), typing, mode };
            return self.settle(typings.iter().map(goal).collect(), (tries > 0).then_some(widest));
        }
        Err(Obstacle::TooManyTypings.into())
    }

    /// With `bound`, the goals leave out wider integers.
    fn settle(&mut self, mut goals: Vec<Goal>, mut bound: Option<u32>) -> Result<Verdict, Stop> {
        goals.sort_by_key(|goal| goal.bits);
        let mut covered = Coverage::default();
        for goal in &goals {
            let mut query = Query::new(self.rule, goal.typing, goal.mode).map_err(Obstacle::Unknown)?;
            if !self.holds(&mut query, goal.typing)? {
                let done = goals.iter().map(|done| done.bits).filter(|&bits| bits < goal.bits).max().unwrap_or(0);
                bound = Some(done.min(bound.unwrap_or(done)));
                break;
            }
            // A rule is not proved for types at which its conditions never hold.
            let more = covered.with(goal);
            if more != covered && self.solver.check(&query.declarations, &query.given("true"))? != Answer::Unsatisfiable
            {
                covered = more;
            }
        }
        Ok(match (bound, covered == Coverage::default()) {
            (Some(0), _) | (Some(_), true) => Verdict::NotChecked("z3 cannot finish even its narrowest types".into()),
            (Some(bits), _) => Verdict::Narrow(bits),
            (None, true) if self.has(&[Opcode::Bitcast]) => Verdict::NotChecked(
                "it applies to no scalars, and with `bitcast` the prover knows only vectors of 2 and 4 lanes".into(),
            ),
            (None, true) => Verdict::IllFormed("there are no types and values at which it applies".into()),
            (None, false) => Verdict::Proved(covered.describe()),
        })
    }

    /// Whether the rule is proved at one typing. If it is refuted, that ends the search.
    fn holds(&mut self, query: &mut Query, typing: &Typing) -> Result<bool, Stop> {
        let right = match &typing.right {
            Ok(right) => right,
            Err(mistake) => {
                return match self.solver.check(&query.declarations, &query.given("true"))? {
                    Answer::Satisfiable => Err(Obstacle::IllTyped(mistake.clone()).into()),
                    answer => Ok(answer == Answer::Unsatisfiable),
                };
            }
        };
        let cases = self.cases(query, typing)?;
        let (before, after, violation) = query.violation(&typing.left, right).map_err(Obstacle::Unknown)?;
        let (mut declarations, mut formula) = (query.declarations.clone(), query.given(&violation));
        if let Some((name, bits, constants)) = cases {
            declarations.push(format!("(define-fun fails (({name} (_ BitVec {bits}))) Bool {formula})"));
            formula = any(constants.iter().map(|constant| format!("(and (= {name} {constant}) (fails {constant}))")));
        }
        match self.solver.check(&declarations, &formula)? {
            Answer::Satisfiable if !query.mode.opaque_division => {
                let text = counterexample::describe(&mut self.solver, query, self.rule, typing, [&before, &after])?;
                Err(Stop::Verdict(Verdict::Refuted(text)))
            }
            answer => Ok(answer == Answer::Unsatisfiable),
        }
    }

    /// A constant of the rule, with its bits and the few values that the conditions leave it.
    fn cases(&mut self, query: &Query, typing: &Typing) -> io::Result<Option<(String, u32, Vec<String>)>> {
        if query.mode.any_width_up_to.is_some() || typing.tests.is_empty() {
            return Ok(None);
        }
        for condition in &self.rule.conditions {
            let Condition::Question(Question::Constant, args) = condition else { continue };
            let constant = &typing.variables[args[0]];
            let (Form::Input(number), Type::Int(bits)) = (&constant.form, constant.ty) else { continue };
            for family in CONSTANT_FAMILIES {
                let (name, sort) = (format!("x{number}"), query.sort(constant.ty));
                let values = (0..bits).map(|bit| sort.number(family(bit))).collect_vec();
                let is_other = format!("(not {})", any(values.iter().map(|value| format!("(= {name} {value})"))));
                if self.solver.check(&query.declarations, &query.given(&is_other))? == Answer::Unsatisfiable {
                    return Ok(Some((name, bits, values)));
                }
            }
        }
        Ok(None)
    }
}

fn scalars(typing: &Typing) -> impl Iterator<Item = Scalar> {
    typing.types.iter().filter_map(|ty| ty.lane())
}

fn bits(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::Int(bits) => bits,
        Scalar::Float(format) => format.bits(),
        Scalar::Ptr(space) => address_bits(space),
    }
}

/// The types at which a rule applies and is proved.
#[derive(Clone, Default, PartialEq)]
struct Coverage {
    widest_integer: u32,
    others: BTreeSet<(u8, String)>,
}

impl Coverage {
    fn with(&self, goal: &Goal) -> Self {
        let mut more = self.clone();
        for &ty in &goal.typing.types {
            match ty {
                Type::Vector(_, AGGREGATE) => more.others.insert((7, "in aggregates of any size".into())),
                Type::Vector(..) if goal.mode.any_length => more.others.insert((6, "in vectors of any length".into())),
                Type::Vector(..) => more.others.insert((6, "in vectors of 2 and 4 lanes of the usual widths".into())),
                Type::Float(format) => more.others.insert((format as u8, Module::default().type_name(ty))),
                Type::Ptr(_) => more.others.insert((5, "pointers".into())),
                _ => false,
            };
            if let Type::Int(bits) = ty {
                let bits = goal.mode.any_width_up_to.filter(|_| bits > 1).unwrap_or(bits);
                more.widest_integer = more.widest_integer.max(bits);
            }
        }
        more
    }

    fn describe(&self) -> String {
        let integers = match self.widest_integer {
            0 => None,
            1 => Some("i1".into()),
            bits => Some(format!("integers up to i{bits}")),
        };
        integers.into_iter().chain(self.others.iter().map(|other| other.1.clone())).join(", ")
    }
}

//! Letting an [`Extractor`] choose again among the forms of pure values, after the greedy one.
//!
//! Each other form of an instruction is built at once, as instructions that nothing uses yet. So later forms can share
//! its parts, and the cost of a selection is exactly that of the program. What is not chosen is dead code.

use crate::audit::Finding;
use crate::greedy::{Choice, Greedy, Plan};
use crate::poison::Cone;
use crate::{Costs, Extraction, Extractor, Form, Problem, Selection};
use cranelift_entity::SecondaryMap;
use warpsat_egraph::{Facts, Graph, Role};
use warpsat_ir::analysis::Places;
use warpsat_ir::{Body, Flags, Op, Span, Value};

/// The cost of the pure values, summed over the rounds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Refinement {
    pub greedy: f64,
    pub chosen: f64,
    /// No selection costs less, if the extractor knows that.
    pub bound: Option<f64>,
}

impl Refinement {
    /// The share of the chosen cost that a better selection might still save.
    pub fn gap(&self) -> Option<f64> {
        self.bound.map(|bound| if self.chosen > bound { 1.0 - bound / self.chosen } else { 0.0 })
    }
}

/// The value that can stand in for an instruction, and the instructions that then lose their flags.
type Substitute = (Value, Vec<Value>);

#[derive(Default)]
struct Offers {
    problem: Problem,
    positions: SecondaryMap<Value, Option<usize>>,
    /// For each value of the problem, its instruction and what its forms after the first stand for.
    substitutes: Vec<(Value, Vec<Substitute>)>,
}

/// Rewrites `body`, which is the greedy extractor's result without its dead code, and brings `facts.places` up to date.
pub fn refine(
    graph: &mut Graph,
    facts: &mut Facts,
    body: &mut Body,
    (costs, extractor): (Costs, &dyn Extractor),
    total: &mut Refinement,
) -> Result<Extraction, Finding> {
    facts.places = Places::new(body);
    let (mut greedy, insts) = Greedy::new(graph, facts, body, costs);
    let mut offers = Offers::default();
    insts.iter().for_each(|&value| greedy.offer(value, &mut offers));
    let is_user =
        |&&value: &&Value| offers.positions[value].is_none() && !matches!(greedy.body[value].op, Op::Debug(_));
    let used = insts.iter().filter(is_user).flat_map(|&value| &greedy.body[value].args);
    let roots = used.filter_map(|&arg| offers.positions[arg]).collect();
    let problem = Problem { roots, ..offers.problem };

    let Selection { forms, bound } = extractor.choose(&problem);
    if forms.len() != problem.values.len() || forms.iter().zip(&problem.values).any(|(&form, all)| form >= all.len()) {
        return Err(Finding { message: "the extractor did not choose one form for each value", span: Span::default() });
    }
    total.greedy += problem.cost(&problem.greedy());
    total.chosen += problem.cost(&forms);
    total.bound = bound.map(|bound| bound + total.bound.unwrap_or(0.0));
    for (((value, substitutes), &form), is_needed) in offers.substitutes.iter().zip(&forms).zip(problem.needed(&forms))
    {
        if is_needed && form > 0 {
            let (new, weakened) = &substitutes[form - 1];
            weakened.iter().for_each(|&value| greedy.body[value].flags &= Flags::FAST);
            greedy.replace(*value, *new);
        }
    }
    let extraction = greedy.finish();
    facts.places = Places::new(body);
    Ok(extraction)
}

/// Takes the loss of flags out of a plan, since that has to wait until the plan is chosen.
fn postpone_weakening(choice: &mut Choice, all: &mut Vec<Value>) {
    match &mut choice.plan {
        Plan::Have(_, weakened) => all.extend(weakened.drain(..)),
        Plan::Make { operands, .. } => operands.iter_mut().for_each(|operand| postpone_weakening(operand, all)),
        Plan::Constant(_) | Plan::OpenPhi(_) => {}
    }
}

impl Greedy<'_> {
    fn offer(&mut self, value: Value, offers: &mut Offers) {
        let (Some(class), Some(spot)) = (self.graph.try_class(value), self.spot(value)) else { return };
        if self.graph.role(value) == Role::Pure {
            let cone = Cone::of(value);
            let choices: Vec<Choice> =
                self.reuse(class, spot, &cone).into_iter().chain(self.other_forms(class, spot, &cone)).collect();
            let mut substitutes = Vec::new();
            for mut choice in choices {
                if self.is_same_again(&choice, value) {
                    continue;
                }
                let mut weakened = Vec::new();
                postpone_weakening(&mut choice, &mut weakened);
                let (is_new, first) = (matches!(choice.plan, Plan::Make { .. }), self.added().len());
                let new = self.carry_out(choice, value);
                self.added()[first..].iter().for_each(|&(part, _)| self.add_value(part, Vec::new(), offers));
                if is_new {
                    // Its users reach it through `value`, so that they follow that choice.
                    self.withdraw(class);
                }
                substitutes.push((new, weakened));
            }
            self.add_value(value, substitutes, offers);
        }
        let cost = if self.graph.role(value) == Role::Pinned { 0.0 } else { self.own_cost(value, class, spot) };
        self.record(value, class, cost);
    }

    fn is_same_again(&self, choice: &Choice, value: Value) -> bool {
        let (own, Plan::Make { inst, operands, .. }) = (&self.body[value], &choice.plan) else { return false };
        let operand = |operand: &Choice| match operand.plan {
            Plan::Have(value, _) => Some(self.graph.class(value)),
            Plan::Constant(class) => Some(class),
            _ => None,
        };
        let node = |args: Vec<_>| self.graph.canonical(warpsat_egraph::Node::pure(own.op, own.ty, &args));
        let own_node = node(own.args.iter().map(|&arg| self.graph.class(arg)).collect());
        inst.op == own.op
            && operands.iter().map(operand).collect::<Option<_>>().is_some_and(|args| node(args) == own_node)
    }

    fn add_value(&self, value: Value, substitutes: Vec<Substitute>, offers: &mut Offers) {
        let (inst, needs) =
            (&self.body[value], |args: &[Value]| args.iter().filter_map(|&arg| offers.positions[arg]).collect());
        let cost = self.spot(value).map_or(0.0, |spot| self.cost_of(inst, self.graph.class(value), spot));
        let own = Form { op: Some(inst.op), cost, needs: needs(&inst.args) };
        let others = substitutes.iter().map(|&(new, _)| Form { op: None, cost: 0.0, needs: needs(&[new]) });
        let forms = [own].into_iter().chain(others).collect();
        offers.positions[value] = Some(offers.substitutes.len());
        offers.problem.values.push(forms);
        offers.substitutes.push((value, substitutes));
    }
}

//! The solver's solution in the rule's own words.

use super::encode::{Lane, Query, Side};
use super::solver::Solver;
use super::typings::{Form, Typing};
use itertools::Itertools;
use std::io;
use warpsat_ir::smt::resize;
use warpsat_ir::{Module, Scalar, Type};
use warpsat_rewrites::Rule;

struct Solution<'a> {
    solver: &'a mut Solver,
    query: &'a Query,
}

impl Solution<'_> {
    fn value(&mut self, term: &str) -> io::Result<u128> {
        self.solver.value(&self.query.close(term))
    }

    fn lane(&mut self, lane: &Lane, ty: Type) -> io::Result<String> {
        let sort = self.query.sort(ty);
        let (bits, width) = (self.value(&lane.bits)?, self.value(&sort.width())? as u32);
        let name = Module::default().type_name(match ty.lane() {
            Some(Scalar::Int(_)) => Type::Int(width),
            lane => lane.map_or(ty, Type::from),
        });
        let signed = (bits << (128 - width)) as i128 >> (128 - width);
        Ok(match ty.lane() {
            _ if self.value(&lane.poison)? == 1 => format!("{name} poison"),
            Some(Scalar::Float(format)) => format!("{name} {:?} ({bits:#x})", format.widen(bits as u64)),
            Some(Scalar::Ptr(_)) => {
                let address = self.value(&resize(&lane.bits, width + 1, width))?;
                format!("{name} {address:#x} of object {}", bits >> width)
            }
            _ if signed < 0 && width > 1 => format!("{name} {bits} ({signed})"),
            _ => format!("{name} {bits}"),
        })
    }

    fn side(&mut self, side: &Side, ty: Type) -> io::Result<String> {
        if self.value(&side.undefined)? == 1 { Ok("undefined behaviour".into()) } else { self.lane(&side.lane, ty) }
    }
}

pub fn describe(
    solver: &mut Solver,
    query: &Query,
    rule: &Rule,
    typing: &Typing,
    sides: [&Side; 2],
) -> io::Result<String> {
    let mut solution = Solution { solver, query };
    let [left, right] = sides.map(|side| solution.side(side, typing.left.ty));
    let is_backwards = solution.value(&format!("(and {} (not {}))", sides[0].lane.poison, sides[1].undefined))? == 1;
    let (left, right) = (left?, right?);
    let note = match is_backwards {
        true => super::BOTH_WAYS,
        false if left.contains("NaN") && right.contains("NaN") => super::ANY_NAN,
        false => "",
    };
    let mut lines = vec![format!("the left side is {left}, and the right side is {right}{note}")];
    for (number, ty, at, lane) in query.inputs.iter().sorted_by_key(|input| input.0) {
        let variable = typing.variables.iter().position(|value| matches!(value.form, Form::Input(n) if n == *number));
        let name = variable.map_or("_", |variable| &rule.variables[variable]);
        let at = at.as_ref().map(|at| solution.value(at)).transpose()?.map(|at| format!("[{at}]"));
        lines.push(format!("{name}{} = {}", at.unwrap_or_default(), solution.lane(lane, *ty)?));
    }
    for (name, description) in &query.details {
        let is_truth = query.declarations.contains(&format!("(declare-fun {name} () Bool)"));
        match solution.value(name)? {
            0 if is_truth => {}
            _ if is_truth => lines.push(format!("with {description}")),
            value => lines.push(format!("{description} is {value}")),
        }
    }
    Ok(lines.into_iter().unique().join("\n"))
}

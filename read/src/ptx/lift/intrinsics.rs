//! Barriers and exchanges within a warp, which the optimizer knows by the names of their NVVM intrinsics.
//!
//! [`nvvm::instruction`] says how each is written, and this file reads that backwards.

use super::super::syntax::{Format, Literal};
use super::Lifter;
use super::operands::{Operand, Statement};
use std::sync::LazyLock;
use warpsat_ir::{Function, FunctionId, Map, Op, Param, Replacements, Set, Symbol, Type, Value, nvvm};

const WORD: Format = Format::raw(32);
const FLAG: Format = Format::PREDICATE;

/// `a{b,c}d` stands for `abd` and `acd`. Then come the results and the parameters.
const INTRINSICS: &[(&str, &[Format], &[Format])] = &[
    ("activemask", &[WORD], &[]),
    ("shfl.sync.{idx,up,down,bfly}.i32", &[WORD], &[WORD; 4]),
    ("shfl.sync.{idx,up,down,bfly}.i32p", &[WORD, FLAG], &[WORD; 4]),
    ("vote.ballot.sync", &[WORD], &[WORD, FLAG]),
    ("vote.{all,any,uni}.sync", &[FLAG], &[WORD, FLAG]),
    ("match.any.sync.i32", &[WORD], &[WORD; 2]),
    ("match.any.sync.i64", &[WORD], &[WORD, Format::raw(64)]),
    ("redux.sync.{add,min,max,umin,umax,and,or,xor}", &[WORD], &[WORD; 2]),
    ("bar.warp.sync", &[], &[WORD]),
    ("barrier.cta.sync{,.aligned}.all", &[], &[WORD]),
    ("barrier.cta.{sync,sync.aligned,arrive,arrive.aligned}.count", &[], &[WORD; 2]),
    ("barrier.cta.red.popc{,.aligned}.all", &[WORD], &[WORD, FLAG]),
    ("barrier.cta.red.{and,and.aligned,or,or.aligned}.all", &[FLAG], &[WORD, FLAG]),
    ("{rsqrt,sqrt,lg2}.approx.f", &[Format::SINGLE], &[Format::SINGLE]),
];

struct Intrinsic {
    name: String,
    /// In the notation of [`nvvm::Instruction::operands`].
    operands: String,
    results: &'static [Format],
    params: &'static [Format],
}

static BY_MNEMONIC: LazyLock<Map<String, Vec<Intrinsic>>> = LazyLock::new(|| {
    let mut table = Map::<String, Vec<Intrinsic>>::default();
    for &(names, results, params) in INTRINSICS {
        let mut parts = names.split(['{', '}']);
        let [head, choices, tail] = [(); 3].map(|()| parts.next().unwrap_or_default());
        for name in choices.split(',').map(|choice| format!("{head}{choice}{tail}")) {
            let nvvm::Instruction { mnemonic, operands, .. } =
                nvvm::instruction(&name, &vec![None; params.len()]).expect("a known intrinsic");
            table.entry(mnemonic).or_default().push(Intrinsic {
                name: format!("nvvm.{name}"),
                operands,
                results,
                params,
            });
        }
    }
    table
});

impl Lifter<'_, '_, '_> {
    /// `name` lacks the `llvm.`.
    pub(super) fn declare_intrinsic(&mut self, name: &str, result: Type, params: &[Format]) -> FunctionId {
        let functions = &mut self.unit.module.functions;
        *self.unit.intrinsics.entry_ref(name).or_insert_with(|| {
            let symbol = Symbol { name: format!("llvm.{name}").into(), ..Symbol::default() };
            let params = params.iter().map(|format| Param { ty: format.ty(), ..Param::default() }).collect();
            functions.push(Function { symbol, params, result, ..Function::default() })
        })
    }

    pub(super) fn intrinsic(&mut self, statement: &Statement) -> Option<()> {
        // A branch around one would change the lanes that run it together.
        self.heading.filter(|_| self.guard.is_none())?;
        // `bar` is `barrier.aligned`, and `.cta` says nothing.
        let name = if statement.name == "barrier" && statement.has(".aligned") { "bar" } else { statement.name };
        let words = statement.mnemonic.clone().skip(1).map(|at| self.tokens.text_at(at));
        let mnemonic: String = [name]
            .into_iter()
            .chain(words.filter(|word| !name.starts_with("bar") || !matches!(*word, ".aligned" | ".cta")))
            .collect();
        if let ("bar.sync", [Operand::Literal(Literal::Integer(0))]) = (&*mnemonic, &statement.operands[..]) {
            self.push(Op::Barrier, Type::Void, &[]);
            return Some(());
        }
        BY_MNEMONIC.get(&mnemonic)?.iter().find_map(|intrinsic| self.call_intrinsic(intrinsic, &statement.operands))
    }

    fn call_intrinsic(&mut self, intrinsic: &Intrinsic, operands: &[Operand]) -> Option<()> {
        let (mut args, mut to) = (vec![Value::default(); intrinsic.params.len()], &[][..]);
        (intrinsic.operands.split(", ").count() == operands.len()).then_some(())?;
        for (pattern, operand) in intrinsic.operands.split(", ").zip(operands) {
            match (pattern, operand) {
                ("#0|#1", Operand::Pair(both)) => to = &both[..],
                ("#0" | "#?", _) => to = std::slice::from_ref(operand),
                _ => {
                    let index: usize = pattern.strip_prefix(['$', '?'])?.parse().ok()?;
                    args[index] = self.source(operand, intrinsic.params[index])?;
                }
            }
        }
        to.iter().zip(intrinsic.results).all(|(operand, format)| self.can_take(operand, format.bits)).then_some(())?;
        let fields: Vec<Type> = intrinsic.results.iter().map(|format| format.ty()).collect();
        let ty = self.result_type(fields.clone()).ok()?;
        let callee = self.declare_intrinsic(&intrinsic.name, ty, intrinsic.params);
        let call = self.push(Op::Call(callee), ty, &args);
        (0..).zip(to).zip(fields).try_for_each(|((index, operand), field)| {
            let value = if field == ty { call } else { self.push(Op::Extract(index), field, &[call]) };
            self.assign(operand, value, false)
        })
    }

    /// nvcc has every shuffle tell whether its lane was in range. Where nothing asks, the plain shuffle takes its place.
    pub(super) fn drop_unused_predicates(&mut self) {
        let insts: Vec<Value> = self.body.insts().map(|entry| entry.1).collect();
        let asked: Set<Value> = insts
            .iter()
            .filter(|&&value| self.body[value].op == Op::Extract(1))
            .map(|&value| self.body[value].args[0])
            .collect();
        let mut replacements = Replacements::default();
        for value in insts {
            let (Op::Extract(0), &[call]) = (self.body[value].op, &self.body[value].args[..]) else { continue };
            let Op::Call(callee) = self.body[call].op else { continue };
            let name = self.unit.module.functions[callee].symbol.name.clone();
            if let Some(plain) =
                name.strip_prefix("llvm.").and_then(|name| name.strip_suffix('p')).filter(|_| !asked.contains(&call))
            {
                let callee = self.declare_intrinsic(plain, Type::I32, &[WORD; 4]);
                (self.body[call].op, self.body[call].ty) = (Op::Call(callee), Type::I32);
                replacements.insert(value, call);
            }
        }
        self.body.replace(&replacements);
    }
}

//! Terms as sums of products, so that equal ones look alike however the input bracketed them.
//!
//! It looks inside the instructions before the loop and freezes their operands instead. That refines them.

use super::terms::{Form, Term, Terms};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use warpsat_ir::evaluate::sign_extend;
use warpsat_ir::{Body, Flags, Op, Opcode, Type};

/// How many operations of one term are taken apart, and how many summands a product may have.
const MAX_PARTS: u32 = 48;
const MAX_SUMMANDS: usize = 16;

/// Sorted. The empty product is 1.
type Product = SmallVec<[Term; 3]>;

#[derive(Clone)]
pub(super) struct Polynomial {
    ty: Type,
    /// No coefficient is zero.
    summands: BTreeMap<Product, i64>,
}

impl Polynomial {
    pub fn of(terms: &mut Terms, body: &Body, term: Term) -> Self {
        Self::expand(terms, body, term, &mut MAX_PARTS.clone())
    }

    fn single(ty: Type, product: &[Term], coefficient: i64) -> Self {
        Self { ty, summands: BTreeMap::new() }.with(product.into(), coefficient)
    }

    fn with(mut self, product: Product, coefficient: i64) -> Self {
        let sum = self.summands.remove(&product).unwrap_or(0).wrapping_add(coefficient);
        let sum = sign_extend(sum as u64, self.ty.word_bits().unwrap_or(64));
        self.summands.extend((sum != 0).then_some((product, sum)));
        self
    }

    fn plus(self, other: &Self, times: i64) -> Self {
        other.summands.iter().fold(self, |sum, (product, own)| sum.with(product.clone(), own.wrapping_mul(times)))
    }

    fn times(&self, other: &Self) -> Self {
        let pairs = self.summands.iter().flat_map(|a| other.summands.iter().map(move |b| (a, b)));
        pairs.fold(Self::single(self.ty, &[], 0), |sum, (a, b)| {
            let mut product: Product = a.0.iter().chain(b.0).copied().collect();
            product.sort_unstable();
            sum.with(product, a.1.wrapping_mul(*b.1))
        })
    }

    fn expand(terms: &mut Terms, body: &Body, term: Term, budget: &mut u32) -> Self {
        let ty = terms.ty(term);
        if let Some(constant) = terms.constant(term) {
            return Self::single(ty, &[], constant);
        }
        let whole = Self::single(ty, &[term], 1);
        let Some((opcode, args)) = operation(terms, body, term).filter(|_| *budget > 0) else { return whole };
        *budget -= 1;
        let by = args.get(1).and_then(|&by| terms.constant(by)).filter(|&by| by >= 0 && by < terms.bits(term).into());
        let mut part = |terms: &mut Terms, index: usize| Self::expand(terms, body, args[index], budget);
        match (opcode, by) {
            (Opcode::Add, _) => part(terms, 0).plus(&part(terms, 1), 1),
            (Opcode::Sub, _) => part(terms, 0).plus(&part(terms, 1), -1),
            (Opcode::Xor, _) if terms.constant(args[1]) == Some(-1) => {
                Self::single(ty, &[], -1).plus(&part(terms, 0), -1)
            }
            (Opcode::Shl, Some(by)) => part(terms, 0).times(&Self::single(ty, &[], 1 << by)),
            (Opcode::Mul, _) => {
                let (a, b) = (part(terms, 0), part(terms, 1));
                if a.summands.len() * b.summands.len() <= MAX_SUMMANDS { a.times(&b) } else { whole }
            }
            (Opcode::SExt, _) => {
                let narrow = part(terms, 0).term(terms);
                let wide = terms.cast(Opcode::SExt, narrow, ty);
                terms.constant(wide).map_or(Self::single(ty, &[wide], 1), |constant| Self::single(ty, &[], constant))
            }
            _ => whole,
        }
    }

    /// The summand by which others are measured.
    fn leading(&self) -> Option<(&Product, i64)> {
        let varying = self.summands.iter().filter(|entry| !entry.0.is_empty());
        varying.max_by_key(|entry| entry.0.len()).map(|(product, &coefficient)| (product, coefficient))
    }

    /// The common factor of the coefficients, if it is below `limit`, and the rest. That leads with a positive one.
    pub fn factor(mut self, limit: i64) -> Option<(i64, Self)> {
        let common = self.summands.values().fold(0, |common, own| gcd(common, own.unsigned_abs()));
        let common = i64::try_from(common).ok().filter(|&common| common < limit)? * self.leading()?.1.signum();
        self.summands.values_mut().for_each(|own| *own = own.wrapping_div(common));
        Some((common, self))
    }

    /// How many times it holds `unit`, if that is below `limit`, and the rest.
    pub fn divide(self, unit: &Self, limit: i64) -> (i64, Self) {
        let times = unit.leading().and_then(|(product, own)| self.summands.get(product)?.checked_div_euclid(own));
        let times = times.filter(|times| (-limit..limit).contains(times)).unwrap_or(0);
        (times, self.plus(unit, -times))
    }

    /// The term that it is a multiple of.
    pub fn only_term(&self) -> Option<Term> {
        let (product, _) = self.leading().filter(|_| self.summands.len() == 1)?;
        (product.len() == 1).then_some(product[0])
    }

    /// Its term, with the summands that are multiples of one term replaced where `replace` gives another.
    pub fn replacing(mut self, terms: &mut Terms, mut replace: impl FnMut(&mut Terms, Term) -> Option<Term>) -> Term {
        for (mut product, coefficient) in std::mem::take(&mut self.summands) {
            if let [term] = &mut product[..] {
                *term = replace(terms, *term).unwrap_or(*term);
            }
            self = self.with(product, coefficient);
        }
        self.term(terms)
    }

    pub fn is_zero(&self) -> bool {
        self.summands.is_empty()
    }

    pub fn split_constant(mut self) -> (i64, Self) {
        (self.summands.remove(&Product::new()).unwrap_or(0), self)
    }

    pub fn term(&self, terms: &mut Terms) -> Term {
        let zero = terms.int(self.ty, 0);
        self.summands.iter().rev().fold(zero, |sum, (product, &coefficient)| {
            let one = terms.int(self.ty, 1);
            let product = product.iter().fold(one, |product, &factor| terms.binary(Opcode::Mul, product, factor));
            let summand = terms.with(Opcode::Mul, product, coefficient);
            terms.binary(Opcode::Add, sum, summand)
        })
    }
}

pub(super) fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// What a term does, or the instruction that it freezes.
fn operation(terms: &mut Terms, body: &Body, term: Term) -> Option<(Opcode, SmallVec<[Term; 3]>)> {
    let Form::Math(opcode, args) = terms.form(term) else { return None };
    let (Opcode::Freeze, &Form::Value(value)) = (opcode, terms.form(args[0])) else {
        return Some((*opcode, args.clone()));
    };
    let opcode = match body[value].op {
        Op::Math(Opcode::ZExt) if body[value].flags.contains(Flags::NNEG) => Opcode::SExt,
        Op::Math(opcode @ (Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl | Opcode::SExt)) => opcode,
        Op::Math(Opcode::Xor) if body.signed(body[value].args[1]) == Some(-1) => Opcode::Xor,
        _ => return None,
    };
    Some((opcode, body[value].args.iter().map(|&arg| terms.input(body, arg)).collect()))
}

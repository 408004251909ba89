//! The types on the right side of a rule, which the engine and the prover have to agree on.
//!
//! A literal takes the type of the operands beside it, and a cast the type that its place calls for.

use super::{Term, Variable};
use smallvec::SmallVec;
use warpsat_egraph::Head;
use warpsat_ir::evaluate::{exact_float, mask};
use warpsat_ir::{Shape, Type};

impl Term {
    /// The bits of a literal in a type.
    pub fn literal(&self, ty: Type) -> Option<u64> {
        match (self, ty) {
            (Term::Int(value), _) => Some(*value as u64 & mask(ty.word_bits()?)),
            (Term::Float(value), Type::Float(format)) => exact_float(format, *value),
            _ => None,
        }
    }

    /// Whether a node of the result takes its field, scale, callee and fast-math flags from the matched node.
    pub fn copies_root(&self, root: Head) -> bool {
        matches!(self, Term::Node { head, flags, .. } if *head == root && flags.is_empty())
    }

    /// The type that a term has wherever it stands, if any.
    fn own_type(&self, type_of: &impl Fn(Variable) -> Type) -> Option<Type> {
        match self {
            Term::Variable(v) | Term::Width(v) | Term::Incoming(v) => Some(type_of(*v)),
            Term::Node { head: Head::Math(opcode), args, .. } => {
                let typed = match opcode.shape() {
                    Shape::Cast => return None,
                    Shape::Select => &args[1..],
                    _ => args,
                };
                Some(opcode.shape().result(typed.iter().find_map(|arg| arg.own_type(type_of))?))
            }
            _ => None,
        }
    }

    /// The type of each operand of a node whose own type is `ty`.
    pub fn operand_types(&self, ty: Type, type_of: &impl Fn(Variable) -> Type) -> Option<SmallVec<[Type; 3]>> {
        let Term::Node { head, args, .. } = self else { return None };
        let shape = if let Head::Math(opcode) = head { Some(opcode.shape()) } else { None };
        let operand = |(index, arg): (usize, &Term)| match shape {
            Some(Shape::IntCompare | Shape::FloatCompare) => args.iter().find_map(|arg| arg.own_type(type_of)),
            Some(Shape::Select) if index == 0 => arg.own_type(type_of).or(Some(Type::BOOL)),
            Some(Shape::Cast) => arg.own_type(type_of),
            Some(_) => Some(ty),
            None => arg.own_type(type_of).or(Some(Type::Void)),
        };
        args.iter().enumerate().map(operand).collect()
    }
}

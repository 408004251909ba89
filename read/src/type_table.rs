//! Makes the types of a module: each once, and none past the limits.

use crate::cursor::too_deep;
use crate::{Result, limits};
use warpsat_ir::{Aggregate, AggregateId, Diagnostic, Map, Module, Span, Type};

#[derive(Default)]
pub struct TypeTable {
    known: Map<Aggregate, Type>,
    /// How deeply each type nests, and how many fields it has in all.
    shapes: Map<AggregateId, (u32, u64)>,
}

fn too_large(span: Span, limit: String) -> Diagnostic {
    Diagnostic::new(span, format!("this type is larger than the limit of {limit}"), "use a smaller type")
}

impl TypeTable {
    /// The table of a module that has been read already.
    pub fn of(module: &Module) -> Self {
        let known = module.aggregates.iter().map(|(id, aggregate)| (aggregate.clone(), Type::Aggregate(id)));
        Self { known: known.collect(), shapes: module.aggregates.keys().map(|id| (id, (1, 1))).collect() }
    }

    pub fn aggregate(&mut self, module: &mut Module, aggregate: Aggregate, span: Span) -> Result<Type> {
        if let Some(&ty) = self.known.get(&aggregate) {
            return Ok(ty);
        }
        let (parts, copies) = match &aggregate {
            Aggregate::Array { element, length } => (std::slice::from_ref(element), *length),
            Aggregate::Struct { fields, .. } => (&fields[..], 1),
            Aggregate::Opaque(_) => (&[][..], 0),
        };
        let (mut depth, mut fields, mut bytes) = (1, 0, 0u64);
        for &part in parts {
            let (part_depth, part_fields) = match part {
                Type::Void => return Err(Diagnostic::new(span, "a type cannot contain void", "remove that part")),
                Type::Aggregate(id) => self.shapes[&id],
                _ => (0, 0),
            };
            depth = depth.max(part_depth + 1);
            fields += part_fields + 1;
            bytes = bytes.saturating_add(module.size(part).saturating_mul(copies));
        }
        if depth > limits::NESTING {
            return Err(too_deep(span));
        }
        if fields > limits::TYPE_FIELDS {
            return Err(too_large(span, format!("{} fields", limits::TYPE_FIELDS)));
        }
        if bytes.max(copies) > limits::TYPE_BYTES {
            return Err(too_large(span, format!("2^{} bytes", limits::TYPE_BYTES.ilog2())));
        }
        self.shapes.insert(module.aggregates.next_key(), (depth, fields));
        let ty = module.add_aggregate(aggregate.clone());
        self.known.insert(aggregate, ty);
        Ok(ty)
    }

    /// `{ value, i1 }`, which a compare-and-exchange gives.
    pub fn with_success(&mut self, module: &mut Module, value: Type, span: Span) -> Result<Type> {
        self.aggregate(module, Aggregate::Struct { name: None, fields: vec![value, Type::BOOL], packed: false }, span)
    }
}

/// The digits of a word such as `i32`.
pub fn integer_width(word: &str) -> Option<&str> {
    word.strip_prefix('i').filter(|digits| is_number(digits))
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn integer(width: &str, span: Span) -> Result<Type> {
    let bits = width.parse().ok().filter(|bits| (1..=limits::INTEGER_BITS).contains(bits));
    let message = || format!("an integer has 1 to {} bits", limits::INTEGER_BITS);
    bits.map(Type::Int).ok_or_else(|| Diagnostic::new(span, message(), "use another width"))
}

pub fn vector(lane: Type, lanes: u64, span: Span) -> Result<Type> {
    let lanes = u16::try_from(lanes).ok().filter(|lanes| (1..=limits::LANES).contains(lanes));
    match (lane.lane().filter(|&scalar| lane == scalar.into()), lanes) {
        (Some(scalar), Some(lanes)) => Ok(Type::Vector(scalar, lanes)),
        _ => {
            let message = format!("a vector has 1 to {} lanes of integers, floats or pointers", limits::LANES);
            Err(Diagnostic::new(span, message, "use an array instead"))
        }
    }
}

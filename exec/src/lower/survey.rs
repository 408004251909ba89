//! The little that the executor works out about a module before it runs it.

use crate::code::Part;
use crate::memory::element_of;
use crate::{Element, limits};
use warpsat_ir::{Aggregate, Body, Function, Map, MetadataId, Module, Op, Opcode, Scalar, Set, Type, Value, Vendor};

/// The scalars of a type in the order of memory. A wide integer is several, and a pointer is an integer.
pub(crate) fn parts_of(module: &Module, ty: Type) -> Result<Vec<Part>, String> {
    let (mut parts, mut pending, mut visits) = (Vec::new(), vec![(ty, 0)], 0);
    while let Some((next, offset)) = pending.pop() {
        let count = module.parts(next).or(if let Type::Int(bits) = next { Some((bits / 65).into()) } else { None });
        visits += count.unwrap_or(0).min(u32::MAX.into());
        if visits > limits::VALUE_PARTS {
            return Err(format!(
                "a value of type {}, which has over {} parts",
                module.type_name(ty),
                limits::VALUE_PARTS
            ));
        }
        match next {
            Type::Void => {}
            Type::Float(format) => parts.push(Part { offset, ty: next, bits: format.bits() }),
            Type::Ptr(space) => pending.push((Type::Int(module.pointer_bits(space)), offset)),
            Type::Int(width) => parts.extend((0..width).step_by(64).map(|low| {
                let bits = (width - low).min(64);
                Part { offset: offset + u64::from(low / 8), ty: Type::Int(bits), bits }
            })),
            Type::Vector(lane, lanes) => {
                let bits = u64::from(module.scalar_bits(lane));
                pending.extend((0..u64::from(lanes)).rev().map(|index| (lane.into(), offset + index * bits / 8)));
            }
            Type::Aggregate(_) => {
                let count = count.ok_or_else(|| format!("a value of type {}", module.type_name(next)))?;
                let field = |index| Some((module.field(next, index)?, offset + module.field_offset(next, index)));
                pending.extend((0..count).rev().filter_map(field));
            }
        }
    }
    Ok(parts)
}

/// The element that a type begins with.
pub(crate) fn first_element(module: &Module, mut ty: Type) -> Element {
    while let Some(first) = module.part(ty, 0) {
        ty = first;
    }
    element_of(ty)
}

pub(crate) fn holds_pointers(module: &Module, ty: Type) -> bool {
    let (mut pending, mut seen) = (vec![ty], Set::default());
    while let Some(ty) = pending.pop() {
        match ty {
            Type::Aggregate(id) if seen.insert(id) => match &module.aggregates[id] {
                Aggregate::Array { element, .. } => pending.push(*element),
                Aggregate::Struct { fields, .. } => pending.extend(fields),
                Aggregate::Opaque(_) => {}
            },
            _ if matches!(ty.lane(), Some(Scalar::Ptr(_))) => return true,
            _ => {}
        }
    }
    false
}

/// The integers in a text such as `i32 0, 1024` or `!{i32 0, i32 1024}`.
pub(super) fn integers(text: &str) -> Vec<i64> {
    text.split([' ', ',', '{', '}']).filter_map(|word| word.parse().ok()).collect()
}

pub(crate) fn integers_in(module: &Module, node: MetadataId) -> Vec<i64> {
    module.metadata.nodes.iter().find(|entry| entry.0 == node).map(|entry| integers(&entry.1)).unwrap_or_default()
}

pub(super) fn warp_size(module: &Module, kernel: &Function) -> u32 {
    let features = kernel.attributes.text("target-features").unwrap_or_default();
    let processor = module.stated_processor().map_or("", |stated| stated.0);
    let prefers_32 = processor.starts_with("gfx1") && !features.contains("+wavefrontsize64");
    if module.vendor == Vendor::Nvidia || prefers_32 || features.contains("+wavefrontsize32") { 32 } else { 64 }
}

/// The values that some instruction with an effect, or some branch, depends on.
pub(super) fn used_values(body: &Body) -> Set<Value> {
    use Op::*;
    let only_computes = |op| {
        matches!(
            op,
            Phi | Math(_) | PtrAdd { .. } | Extract(_) | Insert(_) | ExtractLane | InsertLane | PickLanes | Debug(_)
        )
    };
    let roots = body.insts().filter(|&(_, value)| !only_computes(body[value].op));
    let mut pending: Vec<Value> = roots.flat_map(|(_, value)| body[value].args.clone()).collect();
    let mut used = Set::default();
    while let Some(value) = pending.pop() {
        if used.insert(value) {
            pending.extend(&body[value].args);
        }
    }
    used
}

/// For each pointer that can only come from one parameter, its position.
pub(crate) fn parameters_behind(body: &Body) -> Map<Value, u32> {
    // A value is absent while nothing reaches it, and `None` once different things do.
    let mut sources: Map<Value, Option<u32>> = body.params.iter().copied().zip((0..).map(Some)).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (_, value) in body.insts().filter(|&(_, value)| body[value].ty.space().is_some()) {
            let args = &body[value].args[..];
            let inputs = match body[value].op {
                Op::PtrAdd { .. } | Op::Math(Opcode::SpaceCast | Opcode::Freeze | Opcode::Bitcast) => &args[..1],
                Op::Math(Opcode::Select) => &args[1..],
                Op::Phi => args,
                _ => &[],
            };
            let known =
                |input: &Value| if body[*input].op.is_constant() { Some(None) } else { sources.get(input).copied() };
            let source = inputs.iter().filter_map(known).reduce(|a, b| a.filter(|_| a == b));
            if let Some(source) = source.or(inputs.is_empty().then_some(None)) {
                changed |= sources.insert(value, source) != Some(source);
            }
        }
    }
    sources.into_iter().filter_map(|(value, source)| Some((value, source?))).collect()
}

//! Whether a launch fits its kernel.

use crate::code::Program;
use crate::fault::Result;
use crate::{Argument, Element, Fault, FaultKind, Launch, limits};
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Param, Space, Type};

pub(crate) fn bad<T>(message: String) -> Result<T> {
    Err(Fault::new(FaultKind::BadLaunch, message, Vec::new()))
}

impl Program<'_> {
    fn numbers(&self, attribute: &str) -> Option<Vec<u32>> {
        let text = self.module.functions[self.kernel].attributes.text(attribute)?;
        text.split(',').map(|number| number.trim().parse().ok()).collect()
    }

    /// The one shape that the kernel's blocks may have, if it names one.
    pub(crate) fn required_block(&self) -> Option<[u32; 3]> {
        let attachments = &self.module.functions[self.kernel].symbol.attachments;
        let stated = attachments.iter().find(|attachment| &*attachment.kind == "reqd_work_group_size");
        let stated = stated.map(|attachment| crate::lower::integers_in(self.module, attachment.node));
        let sizes =
            self.numbers("nvvm.reqntid").or(stated.map(|sizes| sizes.iter().map(|&size| size as u32).collect()))?;
        Some(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))
    }

    /// How many threads the kernel's blocks may have.
    pub(crate) fn block_sizes(&self) -> std::ops::RangeInclusive<u64> {
        let most =
            self.numbers("nvvm.maxntid").map(|sizes| sizes.iter().fold(1, |all: u32, &size| all.saturating_mul(size)));
        match self.numbers("amdgpu-flat-work-group-size").as_deref() {
            Some(&[least, most]) => least.into()..=limits::BLOCK_THREADS.min(most.into()),
            _ => 1..=limits::BLOCK_THREADS.min(most.unwrap_or(u32::MAX).into()),
        }
    }

    /// Whether the launch's blocks and arguments are what the kernel takes. Its size does not matter.
    pub fn check_launch(&self, launch: &Launch) -> Result<()> {
        let (sizes, threads) = (self.block_sizes(), launch.block_threads());
        let params = &self.module.functions[self.kernel].params;
        if let Some(required) = self.required_block().filter(|&required| required != launch.block) {
            bad(format!("the kernel requires a block of {required:?}, and the launch has {:?}", launch.block))
        } else if !sizes.contains(&threads) {
            bad(format!("a block of this kernel has {} to {} threads, not {threads}", sizes.start(), sizes.end()))
        } else if launch.args.len() != params.len() {
            bad(format!(
                "the kernel has {} parameters, and the launch has {} arguments",
                params.len(),
                launch.args.len()
            ))
        } else {
            params.iter().enumerate().try_for_each(|(index, param)| self.check_argument(launch, index, param))
        }
    }

    /// The type that a parameter takes an argument as. PTX states only the size: the rest is the reader's guess.
    pub(crate) fn argument_type(&self, param: &Param, argument: &Argument) -> Type {
        let given = match *argument {
            Argument::Value(Element::Float(format), _) => Type::Float(format),
            Argument::Value(element, _) => Type::Int(element.bits()),
            _ => Type::PTR,
        };
        let fits = !param.attributes.has("byval") && self.module.store_size(given) == self.module.store_size(param.ty);
        if self.module.listing.is_some() && fits { given } else { param.ty }
    }

    fn check_argument(&self, launch: &Launch, index: usize, param: &Param) -> Result<()> {
        let mismatch = |wanted: &str| {
            bad(format!(
                "parameter {index} has type {}, so its argument needs {wanted}",
                self.module.type_name(param.ty)
            ))
        };
        match (self.argument_type(param, &launch.args[index]), &launch.args[index]) {
            (Type::Ptr(Space::SHARED), _) => Ok(()),
            (Type::Ptr(_), &Argument::Buffer { offset, .. }) => self.check_pointer(launch, index, param, index, offset),
            (Type::Ptr(_), &Argument::Alias { of, offset }) => self.check_pointer(launch, index, param, of, offset),
            (Type::Ptr(_), Argument::Value(Element::Signed(64) | Element::Unsigned(64), 0))
                if !param.attributes.has("nonnull") && !param.attributes.has("dereferenceable") =>
            {
                Ok(())
            }
            (Type::Ptr(_), _) => mismatch("a `count`, `data` or an `alias`"),
            (Type::Float(format), &Argument::Value(Element::Float(given), _)) if format == given => Ok(()),
            (Type::Int(width), &Argument::Value(Element::Signed(given) | Element::Unsigned(given), bits))
                if width.next_power_of_two().max(8) == given && bits <= mask(width) =>
            {
                Ok(())
            }
            (Type::Float(_) | Type::Int(..=64), _) => mismatch("a `value` of that type"),
            (ty, Argument::Buffer { buffer, .. }) if buffer.size() >= self.module.store_size(ty) => Ok(()),
            (ty, _) => mismatch(&format!("a `count` or `data` for {} bytes", self.module.store_size(ty))),
        }
    }

    fn check_pointer(&self, launch: &Launch, index: usize, param: &Param, owner: usize, offset: u64) -> Result<()> {
        let attributes = &param.attributes;
        let Some(Argument::Buffer { buffer, .. }) = launch.args.get(owner) else {
            return bad(format!("argument {index} is an alias of argument {owner}, which is no buffer"));
        };
        let by_value = attributes.ty("byval").or(attributes.ty("byref"));
        let needed = by_value.map(|ty| self.module.size(ty)).or(attributes.number("dereferenceable")).unwrap_or(0);
        if offset.saturating_add(needed) > buffer.size() {
            return bad(format!(
                "argument {index} needs {needed} bytes at offset {offset}, and its buffer has {}",
                buffer.size()
            ));
        }
        match attributes.number("align").filter(|&align| !offset.is_multiple_of(align)) {
            Some(align) => {
                bad(format!("parameter {index} is aligned to {align} bytes, and its argument has the offset {offset}"))
            }
            None => Ok(()),
        }
    }
}

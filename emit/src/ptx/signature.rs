//! Function headings: linkage, parameters as the PTX ABI passes them, and launch bounds.

use super::code::State;
use super::{Result, Unit, unsupported};
use std::fmt::{Display, Write};
use warpsat_ir::{Align, Attributes, Diagnostic, Float, Function, FunctionId, Linkage, Span, Type};

/// The attributes for block sizes and registers, which promises and the optimizer can change.
pub const LAUNCH_BOUNDS: [&str; 4] = ["nvvm.reqntid", "nvvm.maxntid", "nvvm.minctasm", "nvvm.maxnreg"];
/// Twice what a kernel can take. Copies of a device function's parameters cannot be loops.
const MOST_PARAM_BYTES: u64 = 1 << 16;
/// The largest alignment that a `.param` can have.
const MOST_PARAM_ALIGN: u64 = 128;

/// A `.param` variable.
#[derive(Clone, Copy)]
pub enum Slot {
    /// `class` is the letter of its type.
    Scalar {
        class: char,
        bits: u32,
    },
    Bytes {
        size: u64,
        align: Align,
    },
}

impl Slot {
    /// The last parameter of a variadic function, which points to the other arguments.
    pub const VARIADIC: Self = Self::Scalar { class: 'b', bits: 64 };

    pub fn align(self) -> Align {
        match self {
            Self::Scalar { bits, .. } => Align::new((bits / 8).into()).unwrap_or_default(),
            Self::Bytes { align, .. } => align,
        }
    }

    pub fn declaration(self, name: impl Display) -> String {
        match self {
            Self::Scalar { class, bits } => format!(".param .{class}{bits} {name}"),
            Self::Bytes { size, align } => format!(".param .align {} .b8 {name}[{}]", align.bytes(), size.max(1)),
        }
    }
}

pub fn linkage(linkage: Linkage, defined: bool) -> &'static str {
    match linkage {
        _ if !defined => ".extern ",
        Linkage::Private | Linkage::Internal | Linkage::AvailableExternally => "",
        Linkage::External | Linkage::Appending => ".visible ",
        _ => ".weak ",
    }
}

impl Unit<'_> {
    pub(super) fn slot(&self, ty: Type, attributes: &Attributes, kernel: bool, span: Span) -> Result<Slot> {
        let bits = self.shapes.lane_bits(ty).next_power_of_two();
        let class = match ty {
            _ if attributes.has("byval") => None,
            Type::Float(Float::Single | Float::Double) => Some('f'),
            Type::Int(..=64) | Type::Ptr(_) => Some('u'),
            _ => None,
        };
        match class {
            Some(class) if kernel => return Ok(Slot::Scalar { class, bits: bits.max(8) }),
            Some(_) => return Ok(Slot::Scalar { class: 'b', bits: bits.max(32) }),
            None => {}
        }
        let ty = attributes.ty("byval").unwrap_or(ty);
        let stated = attributes.number(if attributes.has("byval") { "align" } else { "alignstack" }).unwrap_or(1);
        let align = Align::new(self.module.align(ty).bytes().max(stated).min(MOST_PARAM_ALIGN)).unwrap_or_default();
        match self.module.size(ty) {
            size @ ..=MOST_PARAM_BYTES => Ok(Slot::Bytes { size, align }),
            size => Err(unsupported(span, format_args!("passing {size} bytes by value"))),
        }
    }

    /// Everything before a function's body, or before the `;` of its prototype.
    pub(super) fn heading(&self, id: FunctionId, for_definition: bool) -> Result<String> {
        let function = &self.module.functions[id];
        let (kernel, span) = (function.kernel, function.symbol.span);
        let mut out = linkage(function.symbol.linkage, function.body.is_some()).to_owned();
        out.push_str(if kernel { ".entry " } else { ".func " });
        if kernel && (function.variadic || function.result != Type::Void) {
            let message = format!("the kernel `{}` is variadic or has a result", function.symbol.name);
            return Err(Diagnostic::new(span, message, "give it fixed parameters, and make it return `void`"));
        }
        if function.result != Type::Void {
            let slot = self.slot(function.result, &function.result_attributes, false, span)?;
            append!(out, "({}) ", slot.declaration(self.names.result(id)));
        }
        let mut params = Vec::new();
        for (index, param) in function.params.iter().enumerate() {
            let (slot, name) = (self.slot(param.ty, &param.attributes, kernel, span)?, self.names.param(id, index));
            params.push(match param.ty.space().and_then(State::of) {
                Some(state @ (State::Global | State::Shared | State::Const))
                    if kernel && !param.attributes.has("byval") =>
                {
                    let align = param.attributes.number("align").unwrap_or(1);
                    slot.declaration(format_args!(".ptr {state} .align {align} {name}"))
                }
                _ => slot.declaration(name),
            });
        }
        if function.variadic {
            params.push(Slot::VARIADIC.declaration(self.names.param(id, params.len())));
        }
        match params.is_empty() {
            true => append!(out, "{}()", self.names.functions[id]),
            false => append!(out, "{}(\n\t{}\n)", self.names.functions[id], params.join(",\n\t")),
        }
        if kernel && for_definition {
            self.launch_bounds(function, &mut out)?;
        }
        Ok(out)
    }

    pub(super) fn launch_bounds(&self, kernel: &Function, out: &mut String) -> Result<()> {
        let (attributes, span) = (&kernel.attributes, kernel.symbol.span);
        // PTX forbids both of a pair; the exact one says more.
        let threads =
            if attributes.has("nvvm.reqntid") { ("nvvm.reqntid", "reqntid") } else { ("nvvm.maxntid", "maxntid") };
        let clusters = match attributes.has("nvvm.cluster_dim") {
            true => ("nvvm.cluster_dim", "reqnctapercluster"),
            false => ("nvvm.maxclusterrank", "maxclusterrank"),
        };
        for (name, directive) in [threads, ("nvvm.minctasm", "minnctapersm"), ("nvvm.maxnreg", "maxnreg"), clusters] {
            // A listing keeps its directives for clusters.
            let is_written = LAUNCH_BOUNDS.contains(&name) || self.module.listing.is_none();
            let Some(text) = attributes.text(name).filter(|_| is_written) else { continue };
            let numbers: Option<Vec<u32>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
            let Some(numbers) = numbers.filter(|numbers| numbers.len() <= 3) else {
                let message = format!("`{name}` of the kernel `{}` is malformed", kernel.symbol.name);
                return Err(Diagnostic::new(span, message, "give it up to three numbers, with commas between them"));
            };
            match name {
                "nvvm.maxclusterrank" if self.sm < 90 => continue,
                "nvvm.cluster_dim" if self.sm < 90 => return Err(self.too_old(span, "a cluster launch", "sm_90")),
                "nvvm.cluster_dim" if attributes.has("nvvm.blocksareclusters") => {
                    self.require_version(90);
                    out.push_str("\n.blocksareclusters");
                }
                "nvvm.cluster_dim" => out.push_str("\n.explicitcluster"),
                _ => {}
            }
            if !numbers.contains(&0) {
                append!(out, "\n.{directive} {}", numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(", "));
            }
        }
        Ok(())
    }

    pub(super) fn too_old(&self, span: Span, what: &str, needed: &str) -> Diagnostic {
        let message =
            format!("{what} needs {needed}, but the target is sm_{}{}", self.sm, String::from_iter(self.suffix));
        Diagnostic::new(span, message, format!("pass `--target {needed}`, or compile the source for this target"))
    }
}

//! Inline asm: its operands are filled in, and the rest of its text is left alone.

use super::super::code::{Val, Vals};
use super::{Lowering, Result};
use crate::inline_asm::{self, malformed};
use crate::scalars::*;
use warpsat_ir::{AsmId, Op, Type, Value, register_bits};

/// What `$n` stands for.
#[derive(Clone)]
struct Operand {
    text: String,
    /// The register of an output. It is not used if it has 128 bits: then the text names a `.b128` one.
    output: Option<Val>,
}

impl Lowering<'_> {
    pub(super) fn asm(&mut self, id: AsmId) -> Result<Vals> {
        let (inst, code, asm) = (self.inst(), self.code, &self.unit.module.asms[id]);
        let mut tied_registers = Vec::new();
        let (mut operands, mut args) = (Vec::<Operand>::new(), inst.args.iter().copied());
        for constraint in asm.constraints.split(',').filter(|c| !c.is_empty() && !c.starts_with('~')) {
            let mut arg =
                || args.next().ok_or_else(|| malformed(self.inst(), format!("has no operand for `{constraint}`")));
            operands.push(if constraint.starts_with('=') && !constraint.contains('*') {
                let output = code.fresh(self.constrained_bits(constraint)?);
                Operand {
                    text: if output.bits == 128 { code.quad(None) } else { output.to_string() },
                    output: Some(output),
                }
            } else if let Ok(tied) = constraint.parse::<usize>() {
                let Some(Operand { text, output: Some(output) }) = operands.get(tied).cloned() else {
                    return Err(malformed(self.inst(), format!("ties an input to `${tied}`, which is not an output")));
                };
                match self.asm_register(arg()?, output.bits)? {
                    value if value.bits == 128 => {
                        code.line(format_args!("mov.b128 {text}, {}", code.quad(Some(value))))
                    }
                    // `ptxas` waits for an asynchronous instruction such as `wgmma` before any copy of its registers.
                    value => {
                        self.end_chunk(self.current, None, Vec::new());
                        self.move_into(self.current, &[output], Some([value].into_iter().collect()), true);
                        tied_registers.extend(output.as_register());
                    }
                }
                Operand { text, output: None }
            } else {
                Operand { text: self.asm_input(constraint, arg()?)?, output: None }
            });
        }
        let unique = self.unit.asm_count.replace(self.unit.asm_count.get() + 1);
        let text =
            inline_asm::substitute(inst, &asm.text, unique, ["//", "$L__"], |i| Some(operands.get(i)?.text.clone()))?;
        match self.unit.module.listing {
            Some(_) => code.verbatim(format_args!("\t{text}\n")),
            None => code.verbatim(format_args!("\t// begin inline asm\n\t{text}\n\t// end inline asm\n")),
        }

        if !tied_registers.is_empty() {
            self.end_chunk(self.current, None, tied_registers);
        }

        let outputs: Vec<_> = operands.iter().filter_map(|operand| Some((operand.output?, &operand.text))).collect();
        let types = inline_asm::result_types(self.unit.module, inst, outputs.len())?;
        let result = |((output, text), ty): ((Val, &String), Type)| {
            self.reshape(&[if output.bits == 128 { code.unpack_quad(text) } else { output }], ty)
        };
        Ok(outputs.into_iter().zip(types).flat_map(result).collect())
    }

    fn constrained_bits(&self, constraint: &str) -> Result<u32> {
        let bits = register_bits(constraint).filter(|_| !constraint.contains(['{', '*', '+']));
        bits.ok_or_else(|| self.unsupported(format_args!("the asm constraint `{constraint}`")))
    }

    fn asm_register(&self, value: Value, bits: u32) -> Result<Val> {
        match self.shape(self.body[value].ty).widths.iter().sum::<u32>() {
            1..=128 => Ok(self.code.fit(self.whole(value), bits)),
            total => Err(malformed(self.inst(), format!("has an operand of {total} bits, which no register holds"))),
        }
    }

    fn asm_input(&self, constraint: &str, value: Value) -> Result<String> {
        if constraint.ends_with("*m") {
            return Ok(format!("[{}]", self.code.register(self.asm_register(value, 64)?)));
        }
        if constraint.contains(['n', 'i']) {
            match self.body[value].op {
                Op::Bits(_) => return Ok(self.scalar(value).signed_constant().unwrap_or(0).to_string()),
                Op::Variable(id) => {
                    self.unit.variable_address(id);
                    return Ok(self.unit.names.variables[id].to_string());
                }
                _ if register_bits(constraint).is_some() => {}
                _ => return Err(malformed(self.inst(), format!("needs a constant for the constraint `{constraint}`"))),
            }
        }
        let value = self.asm_register(value, self.constrained_bits(constraint)?)?;
        Ok(if value.bits == 128 { self.code.quad(Some(value)) } else { self.code.register(value).to_string() })
    }
}

//! Keeps an instruction as its text, with holes for its operands.

use super::{Kind, Parser};
use crate::Result;
use std::ops::Range;
use warpsat_ir::{Inst, Op, Referent, Template, Type, Value};

impl Parser<'_> {
    pub(super) fn pass_through(&mut self, positions: Range<usize>, ty: Type) -> Result<Inst> {
        self.check_references(positions.clone())?;
        let is_debug = |position| {
            let text = self.tokens.text_at(position);
            self.tokens.kind_at(position) == Kind::Record
                || text.starts_with("@llvm.dbg.")
                || text.starts_with("@\"llvm.dbg.")
        };
        let is_debug = positions.clone().any(is_debug);
        let (mut pieces, mut piece, mut args) = (Vec::new(), String::new(), Vec::new());
        for position in positions.clone() {
            if position > positions.start && self.tokens.is_spaced(position) {
                piece.push(' ');
            }
            if let Some(value) = self.hole(position, position + 1 == positions.end, is_debug)? {
                args.push(value);
                pieces.push(std::mem::take(&mut piece).into());
            } else if self.tokens.kind_at(position) == Kind::Group {
                // The writer numbers the groups anew.
                self.group(position)?;
                let open = self.group_positions[self.tokens.text_at(position)];
                piece += &self.group_text(open);
            } else {
                piece += self.tokens.text_at(position);
            }
        }
        pieces.push(piece.into());
        let entry = self.templates.entry(Template { pieces });
        let id = *entry.or_insert_with_key(|template| self.module.templates.push(template.clone()));
        Ok(Inst::new(if is_debug { Op::Debug(id) } else { Op::Opaque(id) }, ty, &args))
    }

    /// The attributes of the group that opens here, as they are written outside one: `alignstack(8)` for `alignstack=8`.
    fn group_text(&self, open: usize) -> String {
        let (mut text, mut start, end) = (String::new(), open + 1, self.tokens.after(open) - 1);
        for position in open + 1..end {
            if self.tokens.text_at(position) == "=" && self.tokens.kind_at(position + 1) == Kind::Number {
                text += &format!("{}({}) ", self.tokens.line(start..position), self.tokens.text_at(position + 1));
                start = position + 2;
            }
        }
        text + &self.tokens.line(start..end)
    }

    /// The operand that this token names. Symbols are operands too, so that analyses see their addresses escape.
    fn hole(&mut self, position: usize, is_last: bool, is_debug: bool) -> Result<Option<Value>> {
        match self.tokens.kind_at(position) {
            Kind::Local => {
                let name = self.tokens.name_at(position)?;
                let ends_operand = is_last || matches!(self.tokens.text_at(position + 1), "," | ")" | "to");
                let is_value =
                    !self.named_types.contains_key(&name) || ends_operand && self.builder.lookup(&name).is_some();
                is_value
                    .then(|| self.builder.refer(&self.module, name, Type::Void, self.tokens.span_at(position)))
                    .transpose()
            }
            Kind::Global if !is_debug => match self.referent_at(position)? {
                Referent::Function(id) if self.module.functions[id].is_intrinsic() => Ok(None),
                referent => {
                    let ty = Type::Ptr(self.module.space_of(referent));
                    Ok(Some(self.builder.body.constant(referent.into(), ty, &[])))
                }
            },
            _ => Ok(None),
        }
    }
}

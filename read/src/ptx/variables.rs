//! Variables in global, shared and constant memory, and their initializers.

use super::declarations::Declared;
use super::lexicon::Kind;
use super::syntax::{Format, Run, space};
use super::{Tokens, Unit};
use crate::Result;
use warpsat_ir::{Aggregate, Initializer, Linkage, Referent, Space, Symbol, Type, Variable};

impl<'a> Unit<'a, '_> {
    /// `linkage` is `None` for `.extern`. The result is `None` for a state space that no variable of the IR has.
    pub fn variable(
        &mut self,
        tokens: &Tokens<'a>,
        declared: &Declared<'a>,
        linkage: Option<Linkage>,
    ) -> Result<Option<Variable>> {
        let space =
            space(declared.state).filter(|space| [Space::GLOBAL, Space::SHARED, Space::CONSTANT].contains(space));
        let Some(space) = space.filter(|_| declared.range.is_none()) else { return Ok(None) };
        let format = declared.format.unwrap_or(Format::raw(64));
        let values = declared.initializer.clone().map(|run| self.values(tokens, run, declared, format));
        if declared.is_unusual || matches!(values, Some(None)) {
            self.unmodelled.get_or_insert(declared.span);
        }
        let mut values = values.flatten().unwrap_or_default();
        let length = declared.elements().unwrap_or(values.len() as u64);
        let holds_addresses = values.iter().any(|value| matches!(value, Initializer::Address { .. }));
        let element = if holds_addresses { Type::Int(format.bits) } else { format.ty() };
        let ty = match declared.is_scalar() {
            true => element,
            false => self.types.aggregate(self.module, Aggregate::Array { element, length }, declared.span)?,
        };
        let initializer = match values.len() as u64 {
            _ if space == Space::SHARED => Initializer::Undef,
            0 => Initializer::Zeros,
            1 if declared.is_scalar() => values.remove(0),
            given if given <= length && length <= given.max(MOST_PADDED) => {
                values.resize(length as usize, Initializer::Zeros);
                let byte = |value: &Initializer| if let Initializer::Bits(bits) = value { *bits as u8 } else { 0 };
                match element {
                    Type::I8 => Initializer::Bytes(values.iter().map(byte).collect()),
                    _ => Initializer::Parts(values),
                }
            }
            _ => {
                self.unmodelled.get_or_insert(declared.span);
                Initializer::Undef
            }
        };
        Ok(Some(Variable {
            symbol: Symbol {
                name: declared.name.into(),
                linkage: linkage.unwrap_or_default(),
                span: declared.span,
                ..Symbol::default()
            },
            ty,
            space,
            align: Some(declared.align()),
            constant: space == Space::CONSTANT,
            externally_initialized: space != Space::SHARED,
            initializer: linkage.and(Some(initializer)),
            ..Variable::default()
        }))
    }

    /// The elements of an initializer, in the order of memory.
    fn values(
        &self,
        tokens: &Tokens<'a>,
        run: Run,
        declared: &Declared<'a>,
        format: Format,
    ) -> Option<Vec<Initializer>> {
        let lanes = (declared.lanes > 1).then_some(Some(declared.lanes.into()));
        let dimensions: Vec<Option<u64>> = declared.dimensions.iter().copied().chain(lanes).collect();
        let mut values = Vec::new();
        self.flatten(tokens, run, &dimensions, format, &mut values).map(|()| values)
    }

    fn flatten(
        &self,
        tokens: &Tokens<'a>,
        run: Run,
        dimensions: &[Option<u64>],
        format: Format,
        values: &mut Vec<Initializer>,
    ) -> Option<()> {
        let Some((_, inner)) = dimensions.split_first() else {
            values.push(self.element(tokens, run, format)?);
            return Some(());
        };
        let row = inner
            .iter()
            .try_fold(1u64, |count, &length| count.checked_mul(length?))
            .filter(|&row| row <= MOST_PADDED)?;
        (tokens.kind_at(run.start) == Kind::OpenCurly).then_some(())?;
        for part in tokens.split(tokens.inside(run.start), ",") {
            let end = values.len() + row as usize;
            self.flatten(tokens, part, inner, format, values)?;
            (values.len() <= end && (row == 1 || end as u64 <= MOST_PADDED))
                .then(|| values.resize(end, Initializer::Zeros))?;
        }
        Some(())
    }

    fn element(&self, tokens: &Tokens<'a>, run: Run, format: Format) -> Option<Initializer> {
        if let Some(literal) = tokens.literal(run.clone()) {
            return Some(Initializer::Bits(literal.bits(format)?.into()));
        }
        let is_generic = tokens.text_at(run.start) == "generic" && tokens.text_at(run.start + 3) == ")";
        let (name, rest) = if is_generic { (run.start + 2, run.start + 4) } else { (run.start, run.start + 1) };
        let of: Referent = (*self.symbols.get(tokens.text_at(name))?).filter(|_| format.bits == 64)?;
        let space = if is_generic { Space::GENERIC } else { self.module.space_of(of) };
        Some(Initializer::Address { of, space, offset: tokens.offset(rest..run.end)? })
    }
}

/// The most elements of a variable whose initializer is filled up with zeros. A larger one keeps its value only as text.
const MOST_PADDED: u64 = 1 << 20;

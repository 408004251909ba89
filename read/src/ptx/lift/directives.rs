//! `.loc` and `.pragma`.

use super::super::{Tokens, Unit};
use super::{Lifted, Lifter};
use warpsat_ir::analysis::Flow;
use warpsat_ir::{Flags, Location, MetadataId};

impl Lifter<'_, '_, '_> {
    pub(super) fn locate(&mut self) -> Lifted {
        let place = |tokens: &mut Tokens| -> crate::Result<[u32; 3]> {
            Ok([tokens.number("a file's number")?, tokens.number("a line")?, tokens.number("a column")?])
        };
        self.tokens.take();
        let (at, mut inlined_at) = (place(self.tokens)?, None);
        while self.tokens.eat(",") {
            if self.tokens.take() == "inlined_at" {
                inlined_at = self.latest_locations.get(&place(self.tokens)?).copied();
            } else {
                self.tokens.position += if self.tokens.text_at(self.tokens.position + 1) == "+" { 3 } else { 1 };
            }
        }
        let Unit { module, files, locations, .. } = &mut *self.unit;
        self.location = files.get(&at[0]).map(|file| {
            let next = MetadataId(locations.len() as u32);
            let id = *locations.entry((at, inlined_at)).or_insert(next);
            module.metadata.locations.entry(id).or_insert_with(|| Location {
                file: file.clone(),
                line: at[1],
                column: at[2],
                inlined_at,
            });
            self.latest_locations.insert(at, id);
            id
        });
        Ok(())
    }

    pub(super) fn pragma(&mut self) -> Lifted {
        let run = self.tokens.statement()?;
        let text = self.tokens.text_at(run.start + 1).trim_matches('"');
        match text.split_once(' ').unwrap_or((text, "")) {
            _ if run.len() != 2 => return Err(self.unmodelled("a list of pragmas")),
            ("nounroll", _) => self.rolled.push(self.block),
            ("used_bytes_mask", mask) => {
                self.used_bytes = mask.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok())
            }
            _ => return Err(self.unmodelled("an unknown pragma")),
        }
        Ok(())
    }

    pub(super) fn keep_rolled(&mut self) {
        let Flow { dominators, loops } = Flow::new(&self.body);
        let all = loops.ids().filter(|_| self.heading.is_some_and(|heading| heading.forbids_unrolling));
        for header in
            self.rolled.iter().filter_map(|&block| loops.innermost(block)).chain(all).map(|id| loops[id].header)
        {
            for latch in self.body[header].preds.clone().into_iter().filter(|&pred| dominators.dominates(header, pred))
            {
                let branch = self.body.terminator(latch);
                self.body[branch].flags |= Flags::ROLLED;
            }
        }
    }
}

//! Metadata. It is kept as text; only locations, module flags, the producer and `!nvvm.annotations` are understood.

use super::{Kind, Parser};
use crate::Result;
use crate::cursor::undefined;
use std::ops::{Range, RangeInclusive};
use warpsat_ir::{Attachment, Attribute, Diagnostic, FunctionId, Location, Map, MetadataId, Referent, Text, Vendor};

/// The versions of clang that write CUDA's relaxed atomics as `seq_cst`. Older ones appear only as libdevice's maker.
const MISLABELLING_CLANGS: RangeInclusive<u32> = 8..=22;

/// The positions of the tokens of one operand of a node.
type Operand = Range<usize>;

impl Parser<'_> {
    pub(super) fn node_id(&self, position: usize) -> Result<MetadataId> {
        let number = self.tokens.text_at(position).strip_prefix('!').and_then(|digits| digits.parse().ok());
        number.filter(|&number| number < 1 << 31).map(MetadataId).ok_or_else(|| {
            Diagnostic::new(self.tokens.span_at(position), "this metadata number is too large", "keep it below 2^31")
        })
    }

    /// Checks that the nodes and symbols in text that is kept as it is exist.
    pub(super) fn check_references(&self, positions: Range<usize>) -> Result<()> {
        for position in positions {
            match self.tokens.kind_at(position) {
                Kind::Node if !self.nodes.contains_key(&self.node_id(position)?) => {
                    return Err(undefined(self.tokens.span_at(position), self.tokens.text_at(position)));
                }
                Kind::Global => drop(self.referent_at(position)?),
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn node_definition(&mut self) -> Result<()> {
        let id = self.node_id(self.tokens.position)?;
        self.tokens.take();
        self.tokens.expect("=")?;
        self.node_text(id)
    }

    fn node_text(&mut self, id: MetadataId) -> Result<()> {
        let start = self.tokens.position;
        self.tokens.eat("distinct");
        let opener = if self.tokens.kind() == Kind::MetadataName { Kind::OpenRound } else { Kind::OpenCurly };
        if !self.tokens.eat("!") {
            self.tokens.expect_kind(Kind::MetadataName, "a metadata node")?;
        }
        if self.tokens.kind() != opener {
            return Err(self.tokens.expected("the node's operands in brackets"));
        }
        self.tokens.skip();
        self.check_references(start..self.tokens.position)?;
        self.module.metadata.nodes.push((id, self.tokens.line(start..self.tokens.position).into()));
        Ok(())
    }

    /// A node's number, or a node written in place, which gets a number.
    fn node(&mut self) -> Result<MetadataId> {
        let start = self.tokens.position;
        if self.tokens.kind() == Kind::Node {
            self.tokens.take();
            self.check_references(start..start + 1)?;
            return self.node_id(start);
        }
        let id = MetadataId(self.next_node);
        self.next_node += 1;
        self.node_text(id).map(|()| id)
    }

    pub(super) fn named_metadata(&mut self) -> Result<()> {
        let name = &self.tokens.take()[1..];
        for punctuation in ["=", "!", "{"] {
            self.tokens.expect(punctuation)?;
        }
        let nodes = self.list("}", Self::node)?;
        self.module.metadata.named.push((name.into(), nodes));
        Ok(())
    }

    pub(super) fn attachment(&mut self) -> Result<Attachment> {
        let kind = &self.tokens.expect_kind(Kind::MetadataName, "a metadata attachment")?[1..];
        Ok(Attachment { kind: kind.into(), node: self.node()? })
    }

    /// Those of a function, which have no commas between them.
    pub(super) fn attachments(&mut self) -> Result<Vec<Attachment>> {
        let mut attachments = Vec::new();
        while self.tokens.kind() == Kind::MetadataName {
            attachments.push(self.attachment()?);
        }
        Ok(attachments)
    }

    /// The node's kind, such as `!DIFile` or `!`, and its operands.
    fn operands(&self, id: MetadataId) -> (&str, Vec<Operand>) {
        let Some(&start) = self.nodes.get(&id) else { return ("", Vec::new()) };
        let head = start + usize::from(self.tokens.text_at(start) == "distinct");
        let end = self.tokens.after(head + 1) - 1;
        let (mut operands, mut first, mut position) = (Vec::new(), head + 2, head + 2);
        while position < end {
            position = self.tokens.after(position);
            if position == end || self.tokens.text_at(position) == "," {
                operands.push(first..position);
                first = position + 1;
            }
        }
        (self.tokens.text_at(head), operands)
    }

    fn named(&self, name: &str) -> Vec<Vec<Operand>> {
        let lists = self.module.metadata.named.iter().filter(|named| &*named.0 == name);
        lists.flat_map(|named| &named.1).map(|&id| self.operands(id).1).collect()
    }

    fn field<'o>(&self, operands: &'o [Operand], label: &str) -> Option<&'o Operand> {
        operands.iter().find(|operand| self.tokens.text_at(operand.start).strip_suffix(':') == Some(label))
    }

    fn string_in(&self, operand: &Operand) -> Option<String> {
        let is_string = self.tokens.kind_at(operand.end - 1) == Kind::String;
        is_string.then(|| String::from_utf8_lossy(&self.tokens.bytes_at(operand.end - 1)).into_owned())
    }

    fn number_in<T: std::str::FromStr>(&self, operand: &Operand) -> Option<T> {
        self.tokens.text_at(operand.end - 1).parse().ok()
    }

    fn node_in(&self, operand: &Operand) -> Option<MetadataId> {
        self.node_id(operand.end - 1).ok()
    }

    pub(super) fn interpret_metadata(&mut self) -> Result<()> {
        let flags = self.named("llvm.module.flags");
        let flag = |flag: &Vec<Operand>| Some((self.string_in(flag.get(1)?)?.into(), self.number_in(flag.get(2)?)?));
        self.module.metadata.flags = flags.iter().filter_map(flag).collect();

        let clang_version = |ident: &Vec<Operand>| {
            let text = self.string_in(ident.first()?)?;
            text.split_once("clang version ")?.1.split('.').next()?.parse::<u32>().ok()
        };
        let newest = self.named("llvm.ident").iter().filter_map(clang_version).max();
        self.mislabels_atomics = self.module.vendor == Vendor::Nvidia
            && newest.is_some_and(|version| MISLABELLING_CLANGS.contains(&version));

        for annotation in self.named("nvvm.annotations") {
            let Some((subject, pairs)) = annotation.split_first() else { continue };
            if self.tokens.kind_at(subject.end - 1) == Kind::Global
                && let Referent::Function(function) = self.referent_at(subject.end - 1)?
            {
                pairs.chunks_exact(2).for_each(|pair| _ = self.annotate(function, &pair[0], &pair[1]));
            }
        }

        let mut files = Map::default();
        let ids = self.module.metadata.nodes.iter().map(|node| node.0);
        self.module.metadata.locations = ids.filter_map(|id| Some((id, self.location(id, &mut files)?))).collect();
        Ok(())
    }

    /// Turns one entry of `!nvvm.annotations` into the attribute that LLVM 22 has for it.
    fn annotate(&mut self, id: FunctionId, key: &Operand, value: &Operand) -> Option<()> {
        let key = self.string_in(key)?;
        if key == "grid_constant" {
            for operand in self.operands(self.node_in(value)?).1 {
                let index = self.number_in::<usize>(&operand)?.checked_sub(1)?;
                let param = self.module.functions[id].params.get_mut(index)?;
                param.attributes.set(Attribute::Quoted("nvvm.grid_constant".into(), None));
            }
            return Some(());
        }
        let number = self.number_in::<u64>(value)?.to_string();
        let function = &mut self.module.functions[id];
        let (name, axis) = match key.as_str() {
            "kernel" => {
                function.kernel |= number != "0";
                return Some(());
            }
            "minctasm" | "maxnreg" | "maxclusterrank" => (key.as_str(), 0),
            "cluster_max_blocks" => ("maxclusterrank", 0),
            _ => {
                let axis = ['x', 'y', 'z'].iter().position(|&axis| key.ends_with(axis))?;
                let name = key[..key.len() - 1].trim_end_matches('_');
                (["maxntid", "reqntid", "cluster_dim"].into_iter().find(|&known| known == name)?, axis)
            }
        };
        let name = format!("nvvm.{name}");
        let mut sizes: Vec<_> = function.attributes.text(&name).unwrap_or("1").split(',').collect();
        sizes.resize(sizes.len().max(axis + 1), "1");
        sizes[axis] = &number;
        let sizes = sizes.join(",");
        function.attributes.set(Attribute::Quoted(name.into(), Some(sizes.into())));
        Some(())
    }

    /// `files` remembers the file of each scope.
    fn location(&self, id: MetadataId, files: &mut Map<MetadataId, Option<Text>>) -> Option<Location> {
        let ("!DILocation", operands) = self.operands(id) else { return None };
        let scope = self.node_in(self.field(&operands, "scope")?)?;
        let file = files.entry(scope).or_insert_with(|| self.file_of(scope)).clone()?;
        let number = |label| self.field(&operands, label).and_then(|operand| self.number_in(operand)).unwrap_or(0);
        let inlined_at = self.field(&operands, "inlinedAt").and_then(|operand| self.node_in(operand));
        Some(Location { file, line: number("line"), column: number("column"), inlined_at })
    }

    fn file_of(&self, scope: MetadataId) -> Option<Text> {
        let file = self.operands(self.node_in(self.field(&self.operands(scope).1, "file")?)?).1;
        let name = self.string_in(self.field(&file, "filename")?)?;
        let directory = self.field(&file, "directory").and_then(|operand| self.string_in(operand)).unwrap_or_default();
        let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
        Some(if is_absolute || directory.is_empty() { name } else { format!("{directory}/{name}") }.into())
    }
}

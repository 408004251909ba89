//! A function's text, with phis for its variables wherever paths join.

use super::INTEGERS;
use super::threads::Phases;
use std::fmt;

/// A block's number.
pub(super) type Label = usize;

pub(super) fn type_of(variable: usize) -> &'static str {
    if variable < INTEGERS { "i32" } else { "float" }
}

/// What travels along an edge.
#[derive(Clone, Default)]
pub(super) struct State {
    pub variables: [String; INTEGERS + 1],
    pub phases: Phases,
}

#[derive(Default)]
struct Block {
    incoming: Vec<(Label, State)>,
    /// The variables that have a phi here.
    phis: Vec<usize>,
    lines: String,
}

pub(super) struct Function {
    /// The entry block, which gets its instructions when they are first needed.
    pub entry: String,
    pub state: State,
    /// The variables that live in stack slots, as they do before optimization.
    pub is_on_stack: [bool; INTEGERS + 1],
    pub is_assigned: [bool; INTEGERS + 1],
    pub barriers: u32,
    pub handshakes: u32,
    pub current: Label,
    blocks: Vec<Block>,
    order: Vec<Label>,
    names: u32,
}

impl Default for Function {
    fn default() -> Self {
        let (entry, state, is_on_stack, is_assigned, barriers, handshakes, current, names) = Default::default();
        Self {
            entry,
            state,
            is_on_stack,
            is_assigned,
            barriers,
            handshakes,
            current,
            blocks: vec![Block::default()],
            order: vec![0],
            names,
        }
    }
}

impl Function {
    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("%t{}", self.names)
    }

    pub fn line(&mut self, text: String) {
        self.blocks[self.current].lines.extend(["  ", &text, "\n"]);
    }

    /// Names the result of an instruction.
    pub fn value(&mut self, text: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {text}"));
        name
    }

    /// Puts a phi at the start of a block that has been written.
    pub fn add_phi(&mut self, block: Label, name: &str, ty: &str, incoming: &[(&str, Label)]) {
        let edges: Vec<_> = incoming.iter().map(|(value, from)| format!("[ {value}, %b{from} ]")).collect();
        self.blocks[block].lines.insert_str(0, &format!("  {name} = phi {ty} {}\n", edges.join(", ")));
    }

    pub fn block(&mut self) -> Label {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    pub fn terminate(&mut self, text: String, targets: &[Label]) {
        self.line(text);
        targets.iter().for_each(|&target| self.blocks[target].incoming.push((self.current, self.state.clone())));
    }

    pub fn jump(&mut self, target: Label) {
        self.terminate(format!("br label %b{target}"), &[target]);
    }

    pub fn branch(&mut self, condition: &str, first: Label, second: Label) {
        self.terminate(format!("br i1 {condition}, label %b{first}, label %b{second}"), &[first, second]);
    }

    /// Goes on in a block. Unless it `is_header`, all its edges exist.
    pub fn start(&mut self, label: Label, is_header: bool) {
        self.current = label;
        self.order.push(label);
        let block = &mut self.blocks[label];
        self.state = block.incoming[0].1.clone();
        for (variable, value) in self.state.variables.iter_mut().enumerate() {
            let differs = block.incoming.iter().any(|edge| edge.1.variables[variable] != *value);
            if differs || is_header && !self.is_on_stack[variable] {
                block.phis.push(variable);
                *value = format!("%v{variable}.{label}");
            }
        }
        block.incoming.iter().for_each(|edge| self.state.phases.include(edge.1.phases));
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entry:\n{}  br label %b0\n", self.entry)?;
        for &label in &self.order {
            let block = &self.blocks[label];
            writeln!(f, "b{label}:")?;
            for &variable in &block.phis {
                let edge = |(from, state): &(Label, State)| format!("[ {}, %b{from} ]", state.variables[variable]);
                let edges: Vec<_> = block.incoming.iter().map(edge).collect();
                writeln!(f, "  %v{variable}.{label} = phi {} {}", type_of(variable), edges.join(", "))?;
            }
            f.write_str(&block.lines)?;
        }
        Ok(())
    }
}

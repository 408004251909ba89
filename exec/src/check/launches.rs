//! Launches to try: fresh ones from the kernel's parameters, and variations of those that could be compared.

use crate::fault::Result;
use crate::lower::{first_element, holds_pointers, parameters_behind};
use crate::machine::Settings;
use crate::{Argument, Buffer, Element, FaultKind, Fill, Launch, Outcome, Owner, Program};
use fastrand::Rng;
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Map, Op, Param, Shape, Space, Type};

#[rustfmt::skip]
const BLOCKS: [[u32; 3]; 18] = [
    [1, 1, 1], [2, 1, 1], [3, 1, 1], [7, 1, 1], [32, 1, 1], [32, 1, 1], [33, 1, 1], [48, 1, 1], [64, 1, 1], [64, 1, 1],
    [100, 1, 1], [128, 1, 1], [256, 1, 1], [5, 3, 1], [8, 8, 1], [16, 16, 1], [32, 8, 1], [4, 4, 3],
];
const GRIDS: [[u32; 3]; 7] = [[1, 1, 1], [1, 1, 1], [1, 1, 1], [1, 1, 1], [2, 1, 1], [3, 1, 1], [2, 2, 1]];
/// A buffer that the kernel runs past grows, up to this many bytes.
const LARGEST_BUFFER: u64 = 1 << 18;
const GROWTHS: usize = 10;
const SHARED_BYTES: u32 = 16 << 10;

pub(super) struct Proposer<'a> {
    program: &'a Program<'a>,
    random: Rng,
    /// For each pointer parameter, the element that is most often accessed through it.
    elements: Map<u32, Element>,
    /// The numbers that the kernel compares with.
    landmarks: Vec<u64>,
    kept: Vec<Launch>,
}

impl<'a> Proposer<'a> {
    pub fn new(program: &'a Program<'a>, seed: u64) -> Self {
        let (mut accesses, mut landmarks) = (std::collections::BTreeMap::new(), vec![0]);
        if let Some(body) = &program.module.functions[program.kernel].body {
            let parameters = parameters_behind(body);
            for inst in body.insts().map(|(_, value)| &body[value]) {
                if let Some(&parameter) = inst.op.access().and_then(|_| parameters.get(&inst.args[0])) {
                    let ty = inst.args.get(1).map_or(inst.ty, |&operand| body[operand].ty);
                    *accesses.entry((parameter, first_element(program.module, ty))).or_insert(0) += 1;
                } else if inst.op == Op::Switch
                    || matches!(inst.op, Op::Math(opcode) if opcode.shape() == Shape::IntCompare)
                {
                    landmarks.extend(inst.args.iter().filter_map(|&arg| body.signed(arg)).map(|number| number as u64));
                }
            }
        }
        let mut accesses: Vec<_> = accesses.into_iter().collect();
        accesses.sort_by_key(|entry| entry.1);
        let elements = accesses.into_iter().map(|entry| entry.0).collect();
        Self { program, random: Rng::with_seed(seed), elements, landmarks, kept: Vec::new() }
    }

    pub fn keep(&mut self, launch: Launch) {
        self.kept.push(launch);
    }

    /// The next launch, with the first version's outcome on it. Adds the steps that it runs to `spent`.
    pub fn propose(&mut self, steps: u64, spent: &mut u64) -> (Launch, Result<Outcome>) {
        let mut launch = if self.kept.is_empty() || self.one_in(3) { self.fresh() } else { self.variation() };
        let mut run = |launch: &Launch| {
            let (outcome, steps) = self.program.run_with(launch, Settings::new(steps));
            let bytes =
                launch.args.iter().map(|arg| if let Argument::Buffer { buffer, .. } = arg { buffer.size() } else { 0 });
            *spent += steps + bytes.sum::<u64>() / 256;
            outcome
        };
        let mut outcome = run(&launch);
        for _ in 0..GROWTHS {
            match outcome.as_ref().err().and_then(|fault| fault.missed) {
                Some((argument, offset)) if grow(&mut launch, argument, offset) => outcome = run(&launch),
                _ if launch.outside_store.is_none()
                    && outcome.as_ref().is_err_and(|fault| fault.kind == FaultKind::Deadlock) =>
                {
                    let landmark = self.random.u32(..self.landmarks.len() as u32) as usize;
                    launch.outside_store = Some(self.landmarks[landmark].wrapping_add(self.random.u64(..2)));
                    outcome = run(&launch);
                }
                _ => break,
            }
        }
        // Where buffers end with the last byte that is needed, any further access shows.
        if let (Ok(first), true) = (&outcome, self.random.bool()) {
            let tight = trimmed(&launch, first);
            if let Ok(outcome) = run(&tight) {
                return (tight, Ok(outcome));
            }
        }
        (launch, outcome)
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.u32(..choices.len() as u32) as usize]
    }

    fn index(&mut self, length: usize) -> usize {
        self.random.u32(..length.max(1) as u32) as usize
    }

    fn params(&self) -> &'a [Param] {
        &self.program.module.functions[self.program.kernel].params
    }

    fn reshape(&mut self, launch: &mut Launch) {
        let sizes = self.program.block_sizes();
        (launch.grid, launch.block) = (self.pick(&GRIDS), self.program.required_block().unwrap_or(self.pick(&BLOCKS)));
        if self.program.required_block().is_none() && (!sizes.contains(&launch.block_threads()) || self.one_in(30)) {
            launch.block = [*sizes.end() as u32, 1, 1];
        }
    }

    fn fresh(&mut self) -> Launch {
        let mut launch = Launch::new([1; 3], [1; 3], Vec::new());
        self.reshape(&mut launch);
        let (module, threads) = (self.program.module, launch.threads());
        // Most kernels are defined when their sizes are small and alike and their indices are in range.
        let (is_tame, common) = (self.random.bool(), self.one_in(3).then(|| self.size(threads)));
        for (index, param) in (0..).zip(self.params()) {
            let by_value = param.attributes.ty("byval").or(param.attributes.ty("byref"));
            let argument = match (param.ty, by_value) {
                (Type::Float(format), _) => {
                    Argument::Value(Element::Float(format), self.scalar(Element::Float(format), threads, is_tame))
                }
                (Type::Int(bits @ ..=64), _) => {
                    let element = Element::Signed(bits.next_power_of_two().max(8));
                    Argument::Value(element, common.unwrap_or(self.scalar(element, threads, is_tame)) & mask(bits))
                }
                (Type::Ptr(_), None) => {
                    let element = self.elements.get(&index).copied().unwrap_or(Element::Signed(32));
                    let promised = param.attributes.number("dereferenceable").unwrap_or(0).min(LARGEST_BUFFER);
                    Argument::Buffer {
                        buffer: self.buffer(element, (4 * threads + 64).max(promised), is_tame),
                        offset: 0,
                    }
                }
                (ty, _) => Argument::Buffer { buffer: self.image(by_value.unwrap_or(ty), is_tame), offset: 0 },
            };
            launch.args.push(argument);
        }
        for variable in self.program.variables.iter().map(|&id| &module.variables[id]) {
            if variable.space == Space::SHARED && variable.initializer.is_none() {
                launch.shared_bytes = SHARED_BYTES;
            }
            let is_input = variable.externally_initialized
                && variable.space != Space::SHARED
                && !variable.symbol.linkage.is_local();
            if is_input && !holds_pointers(module, variable.ty) && self.random.bool() {
                launch.variables.insert(variable.symbol.name.to_string(), self.image(variable.ty, is_tame));
            }
        }
        launch.seed = self.random.u64(..1000);
        launch
    }

    fn variation(&mut self) -> Launch {
        // The first one is often the user's, and the most telling.
        let base = if self.one_in(3) { 0 } else { self.index(self.kept.len()) };
        let mut launch = self.kept[base].clone();
        launch.seed = self.random.u64(..1000);
        for _ in 0..self.random.u32(1..=2) {
            let (index, threads) = (self.index(launch.args.len()), launch.threads());
            let Some(param) = self.params().get(index).filter(|_| index < launch.args.len() && !self.one_in(6)) else {
                self.reshape(&mut launch);
                continue;
            };
            match &mut launch.args[index] {
                Argument::Value(..) if param.ty.space().is_some() => {}
                Argument::Value(element, bits) => {
                    *bits = self.scalar(*element, threads, false) & mask(param.ty.word_bits().unwrap_or(64))
                }
                Argument::Buffer { buffer, .. } if !is_free_pointer(param) || self.one_in(3) => {
                    *buffer = self.buffer(buffer.element, buffer.count, false);
                }
                Argument::Buffer { buffer, offset } if self.one_in(3) => {
                    let moved = self.step(param, buffer.element) * self.random.u64(1..4);
                    (*offset, buffer.count) = (*offset + moved, buffer.count + moved / buffer.element.bytes());
                }
                _ => self.overlap(&mut launch, index),
            }
        }
        launch
    }

    /// The least distance by which a pointer may move.
    fn step(&self, param: &Param, element: Element) -> u64 {
        element.bytes().max(param.attributes.number("align").unwrap_or(1))
    }

    /// Points an argument into the buffer of another with the same elements.
    fn overlap(&mut self, launch: &mut Launch, index: usize) {
        let element = |argument: &Argument| match *argument {
            Argument::Alias { of, .. } => launch.args.get(of).and_then(buffer_of).map(|buffer| buffer.element),
            _ => buffer_of(argument).map(|buffer| buffer.element),
        };
        let may_overlap = |index: usize| {
            self.params().get(index).is_some_and(|param| is_free_pointer(param) && !param.attributes.has("noalias"))
        };
        let fits = |&of: &usize| {
            of != index
                && may_overlap(of)
                && buffer_of(&launch.args[of]).map(|buffer| buffer.element) == element(&launch.args[index])
        };
        let owners: Vec<usize> = (0..launch.args.len()).filter(fits).collect();
        let is_owner =
            launch.args.iter().any(|argument| matches!(*argument, Argument::Alias { of, .. } if of == index));
        if owners.is_empty() || is_owner || !may_overlap(index) {
            return;
        }
        let of = self.pick(&owners);
        let Argument::Buffer { buffer, offset } = &launch.args[of] else { return };
        let distances = [0, 0, 0, 1, 1, 2, 3, 4, self.random.u64(..=buffer.count), launch.threads(), buffer.count];
        let step = self.step(&self.params()[index], buffer.element);
        let offset = offset.next_multiple_of(step) + self.pick(&distances) * step;
        launch.args[index] = Argument::Alias { of, offset };
        grow(launch, of, offset as i64);
        // With more threads, most overlaps are races.
        if self.random.bool() && self.program.required_block().is_none() && self.program.block_sizes().contains(&1) {
            (launch.grid, launch.block) = ([1; 3], [1; 3]);
        }
    }

    fn size(&mut self, threads: u64) -> u64 {
        let sizes = [
            self.random.u64(1..=8),
            self.random.u64(1..=8),
            self.random.u64(1..=40),
            self.random.u64(1..=2 * threads),
            threads,
            32,
        ];
        self.pick(&sizes)
    }

    fn scalar(&mut self, element: Element, threads: u64, is_tame: bool) -> u64 {
        let bits = match (element, if is_tame { 0 } else { self.random.u32(..6) }) {
            (Element::Float(_), ..4) => element.encode(self.random.i32(-8..24) as f64 / 7.0),
            (_, ..3) => self.size(threads),
            (_, 3) => {
                let landmark = self.index(self.landmarks.len());
                self.landmarks[landmark].wrapping_add_signed(self.pick(&[0, 0, 1, -1]))
            }
            _ => element.edge(self.random.u64(..)),
        };
        bits & mask(element.bits())
    }

    fn buffer(&mut self, element: Element, count: u64, is_tame: bool) -> Buffer {
        let is_float = matches!(element, Element::Float(_));
        let fill = match (is_float, self.random.u32(..if is_tame { 4 } else { 9 })) {
            (true, ..3) => Fill::Random { low: self.pick(&[0.0, -2.0]), high: 2.0 },
            (false, ..2) => Fill::Random { low: 0.0, high: self.pick(&[2.0, 10.0, 64.0]) },
            (_, 2 | 3) => Fill::Ramp { step: self.pick(&[1.0, 1.0, 3.0]) },
            (_, 4) => Fill::Zero,
            (_, 5) => Fill::Random { low: -1000.0, high: 1000.0 },
            (false, 6) => Fill::Random { low: 0.0, high: mask(element.bits()) as f64 },
            _ => Fill::Edges,
        };
        Buffer { element, count, fill }
    }

    /// The bytes of a value of this type.
    fn image(&mut self, ty: Type, is_tame: bool) -> Buffer {
        let (size, element) = (self.program.module.size(ty), first_element(self.program.module, ty));
        let element = if size.is_multiple_of(element.bytes()) { element } else { Element::Unsigned(8) };
        self.buffer(element, size / element.bytes(), is_tame)
    }
}

/// Whether the host chooses where the parameter points.
fn is_free_pointer(param: &Param) -> bool {
    param.ty.space().is_some_and(|space| space != Space::SHARED)
        && !param.attributes.has("byval")
        && !param.attributes.has("byref")
}

fn buffer_of(argument: &Argument) -> Option<&Buffer> {
    if let Argument::Buffer { buffer, .. } = argument { Some(buffer) } else { None }
}

/// Extends an argument's buffer well past an offset, at either end. Tells whether it could.
fn grow(launch: &mut Launch, argument: usize, missed: i64) -> bool {
    let Some(Argument::Buffer { buffer, .. }) = launch.args.get_mut(argument) else { return false };
    let front =
        if missed < 0 { missed.unsigned_abs().saturating_mul(2).min(LARGEST_BUFFER).next_multiple_of(256) } else { 0 };
    let size =
        if missed < 0 { buffer.size() + front } else { buffer.size().max((missed as u64).saturating_mul(3) + 64) };
    if size > LARGEST_BUFFER {
        return false;
    }
    buffer.count = size / buffer.element.bytes();
    for (index, other) in launch.args.iter_mut().enumerate() {
        match other {
            Argument::Buffer { offset, .. } if index == argument => *offset += front,
            Argument::Alias { of, offset } if *of == argument => *offset += front,
            _ => {}
        }
    }
    true
}

/// The launch with each buffer ending where its accesses did.
pub(super) fn trimmed(launch: &Launch, outcome: &Outcome) -> Launch {
    let mut launch = launch.clone();
    for contents in &outcome.memory {
        if let Owner::Argument(index) = contents.owner
            && let Argument::Buffer { buffer, offset } = &mut launch.args[index]
        {
            buffer.count = contents.used.max(*offset).div_ceil(buffer.element.bytes());
        }
    }
    launch
}

//! Builds a launch's memory and its warps, and collects its outcome.

use super::warp::{Group, Wait, Warp};
use super::{Machine, Settings, ThreadBlock};
use crate::code::{Action, Program};
use crate::fault::Result;
use crate::launch::bad;
use crate::liberties::Liberties;
use crate::lower::{first_element, parts_of};
use crate::memory::{Memory, Object, WRITTEN, function_address, global_address, read_bits, slot_address, window};
use crate::races::{History, Views};
use crate::{Argument, BranchTaken, Contents, Element, Fault, FaultKind, Launch, Outcome, Owner, limits};
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Initializer, Map, Op, Param, Referent, Space, Type, VariableId, Vendor};

/// Where things are.
#[derive(Default)]
pub(super) struct Layout {
    /// The address of each variable, in its own space.
    pub variables: Map<VariableId, u64>,
    /// The owner, size and alignment of each slot of shared memory.
    shared: Vec<(Owner, u64, u64)>,
    /// The values of the kernel's parameter registers.
    arguments: Vec<u64>,
    /// The objects that the host can read afterwards.
    outputs: Vec<(usize, Element)>,
    /// Those that another kernel may write during the launch.
    pub exposed: Vec<usize>,
    /// A bit for each `noalias` parameter.
    pub noalias: u64,
    pub implicit_arguments: u64,
    pub dispatch_packet: u64,
}

fn cannot(message: String) -> Box<Fault> {
    Fault::new(FaultKind::CannotRun, message, Vec::new())
}

impl<'a> Machine<'a> {
    pub(super) fn new(program: &'a Program, launch: &'a Launch, settings: Settings<'a>) -> Result<Self> {
        program.check_launch(launch)?;
        if launch.threads() > limits::LAUNCH_THREADS {
            return Err(cannot(format!(
                "the launch has {} threads, and the limit is {}",
                launch.threads(),
                limits::LAUNCH_THREADS
            )));
        }
        let warps_per_block = (launch.block_threads() as u32).div_ceil(program.warp_size);
        let blocks = launch.blocks() as usize;
        let mut machine = Self {
            program,
            launch,
            settings,
            layout: Layout::default(),
            memory: Memory::default(),
            history: History::new(warps_per_block, settings.racy_reads.is_some()),
            liberties: Liberties::new(settings.variant),
            warps_per_block,
            has_barriers: program.steps.iter().any(|step| matches!(step.action, Action::Barrier(_))),
            blocks: std::iter::repeat_with(ThreadBlock::default).take(blocks).collect(),
            warps: std::iter::repeat_with(|| None).take(blocks * warps_per_block as usize).collect(),
            queue: Default::default(),
            sleepers: Vec::new(),
            started_blocks: 0,
            resident_blocks: 0,
            version: 0,
            steps: 0,
            turn_began: 0,
            counts: Default::default(),
            printed: Vec::new(),
            printed_bytes: 0,
            observations: 0,
            observes: false,
            taken: vec![0; program.steps.len()],
            runs: vec![0; program.steps.len()],
        };
        machine.place_arguments()?;
        machine.place_variables()?;
        if program.module.vendor == Vendor::Amd {
            machine.describe_launch();
        }
        let params = &program.module.functions[program.kernel].params;
        let is_exposed = |&object: &usize| params.get(object).is_none_or(|param| !param.attributes.has("noalias"));
        machine.layout.exposed = machine.layout.outputs.iter().map(|output| output.0).filter(is_exposed).collect();
        machine.memory.globals = machine.memory.objects.len();
        Ok(machine)
    }

    /// Under odd seeds, variables and stack slots are only as aligned as they say.
    pub(super) fn skew(&self, align: u64) -> u64 {
        (self.launch.seed % 2 * align + self.liberties.variant % 16 * align.max(256)) % (1 << 16)
    }

    fn make_room(&self, size: u64) -> Result<()> {
        if size.saturating_add(self.memory.size) <= limits::MEMORY_BYTES {
            return Ok(());
        }
        Err(cannot(format!("the launch needs more than the limit of {} MiB of memory", limits::MEMORY_BYTES >> 20)))
    }

    fn place_arguments(&mut self) -> Result<()> {
        let (launch, module) = (self.launch, self.program.module);
        let size = |argument: &Argument| if let Argument::Buffer { buffer, .. } = argument { buffer.size() } else { 0 };
        self.make_room(launch.args.iter().map(size).fold(0, u64::saturating_add))?;
        // Each argument has the object of its own number, so addresses are the same for every version of a kernel.
        for (index, argument) in launch.args.iter().enumerate() {
            let bytes = match argument {
                Argument::Buffer { buffer, .. } => launch.argument_bytes(index, buffer),
                _ => Vec::new(),
            };
            self.memory.add(Object::new(Owner::Argument(index), Space::GLOBAL, bytes));
        }
        for (index, param) in module.functions[self.program.kernel].params.iter().enumerate() {
            match (self.program.argument_type(param, &launch.args[index]), &launch.args[index]) {
                (Type::Ptr(Space::SHARED), _) => {
                    let size = size(&launch.args[index]);
                    self.layout.arguments.push(slot_address(self.layout.shared.len()) + self.skew(256));
                    self.layout.shared.push((Owner::Argument(index), size, 256));
                }
                (Type::Ptr(_), &Argument::Buffer { offset, .. }) => self.pass_pointer(index, param, index, offset),
                (Type::Ptr(_), &Argument::Alias { of, offset }) => self.pass_pointer(index, param, of, offset),
                (_, &Argument::Value(_, bits)) => self.layout.arguments.push(bits),
                (ty, _) => {
                    let (parts, bytes) = (parts_of(module, ty).map_err(cannot)?, &self.memory.objects[index].bytes);
                    self.layout.arguments.extend(parts.iter().map(|part| {
                        read_bits(&bytes[part.offset as usize..][..part.bits.div_ceil(8) as usize]) & mask(part.bits)
                    }));
                }
            }
        }
        Ok(())
    }

    fn pass_pointer(&mut self, index: usize, param: &Param, owner: usize, offset: u64) {
        let attributes = &param.attributes;
        let Argument::Buffer { buffer, .. } = &self.launch.args[owner] else { unreachable!("the launch fits") };
        self.layout.arguments.push(global_address(owner) + offset);
        let object = &mut self.memory.objects[owner];
        if owner == index && (attributes.has("byval") || attributes.has("byref")) {
            (object.space, object.read_only) = (Space::CONSTANT, true);
        } else if owner == index {
            self.layout.outputs.push((owner, buffer.element));
        }
        let is_shared =
            self.launch.args.iter().any(|other| matches!(*other, Argument::Alias { of, .. } if of == owner));
        if attributes.has("noalias") && is_shared && index < 64 {
            self.layout.noalias |= 1 << index;
            object.accessed_through.resize(object.bytes.len(), 0);
        }
    }

    fn place_variables(&mut self) -> Result<()> {
        let (launch, module) = (self.launch, self.program.module);
        // Where a variable lies is open, so variants leave gaps. That shows which outputs hold addresses.
        (0..self.liberties.variant.pow(2)).for_each(|_| _ = self.memory.add(Object::default()));
        let (mut dynamic, mut objects) = (None, Vec::new());
        for &id in &self.program.variables {
            let variable = &module.variables[id];
            let (owner, size) = (Owner::Variable(variable.symbol.name.clone()), module.size(variable.ty));
            let align = variable.align.unwrap_or(module.align(variable.ty)).bytes();
            let address = if variable.space == Space::SHARED {
                let is_dynamic = variable.initializer.is_none() && size == 0;
                let (size, align) = if is_dynamic { (launch.shared_bytes.into(), 1024) } else { (size, align) };
                let next = self.layout.shared.len();
                let slot = if is_dynamic { *dynamic.get_or_insert(next) } else { next };
                self.layout.shared.extend((slot == next).then_some((owner, size, align)));
                slot_address(slot) + self.skew(align)
            } else {
                self.make_room(size)?;
                let space = if variable.space == Space::CONSTANT { Space::CONSTANT } else { Space::GLOBAL };
                let (read_only, skew) = (variable.constant || space == Space::CONSTANT, self.skew(align));
                let object =
                    self.memory.add(Object { read_only, skew, ..Object::new(owner, space, vec![0; size as usize]) });
                if !read_only && (variable.externally_initialized || !variable.symbol.linkage.is_local()) {
                    self.layout.outputs.push((object, first_element(module, variable.ty)));
                }
                objects.push((object, variable));
                global_address(object) + skew
            };
            self.layout.variables.insert(id, address);
        }
        for (object, variable) in objects {
            let mut bytes = std::mem::take(&mut self.memory.objects[object].bytes);
            variable.initializer.iter().for_each(|initializer| self.initialize(&mut bytes, variable.ty, initializer));
            let name = &*variable.symbol.name;
            if let Some(buffer) = launch.variables.get(name) {
                let Some(start) = usize::try_from(buffer.size()).ok().and_then(|size| bytes.get_mut(..size)) else {
                    return bad(format!(
                        "@{name} has {} bytes, and the launch gives it {}",
                        bytes.len(),
                        buffer.size()
                    ));
                };
                start.copy_from_slice(&launch.variable_bytes(name, buffer));
            }
            self.memory.objects[object].bytes = bytes;
        }
        let is_global =
            |name: &str| module.variables.values().any(|v| *v.symbol.name == *name && v.space != Space::SHARED);
        match launch.variables.keys().find(|name| !is_global(name)) {
            Some(name) => {
                bad(format!("the launch sets @{}, which is no global variable of the module", name.escape_debug()))
            }
            None => Ok(()),
        }
    }

    fn initialize(&self, bytes: &mut [u8], ty: Type, initializer: &Initializer) {
        let module = self.program.module;
        let size = (module.store_size(ty) as usize).min(bytes.len());
        let mut put = |new: &[u8]| bytes[..size].iter_mut().zip(new).for_each(|(byte, new)| *byte = *new);
        match *initializer {
            Initializer::Zeros | Initializer::Undef => {}
            Initializer::Bits(bits) => put(&bits.to_le_bytes()),
            Initializer::Bytes(ref given) => put(given),
            Initializer::Address { of, space, offset } => {
                let address = match of {
                    Referent::Variable(variable) => self.layout.variables[&variable] + window(module.space_of(of)),
                    Referent::Function(function) => function_address(function),
                };
                put(&address.wrapping_sub(window(space)).wrapping_add_signed(offset).to_le_bytes());
            }
            Initializer::Parts(ref parts) => {
                for (index, part) in (0..).zip(parts) {
                    let part_type = module.part(ty, index).unwrap_or_default();
                    let offset = match ty {
                        Type::Vector(..) => index * module.store_size(part_type),
                        _ => module.field_offset(ty, index),
                    };
                    self.initialize(bytes.get_mut(offset as usize..).unwrap_or_default(), part_type, part);
                }
            }
        }
    }

    /// The implicit arguments of AMDGPU's code objects from version 5 on, and the HSA dispatch packet.
    fn describe_launch(&mut self) {
        let Launch { grid, block, shared_bytes, .. } = *self.launch;
        let (mut implicit, mut packet) = (vec![0; 256], vec![0; 64]);
        for axis in 0..3 {
            let threads = (block[axis] as u16).to_le_bytes();
            implicit[4 * axis..][..4].copy_from_slice(&grid[axis].to_le_bytes());
            implicit[12 + 2 * axis..][..2].copy_from_slice(&threads);
            packet[4 + 2 * axis..][..2].copy_from_slice(&threads);
            packet[12 + 4 * axis..][..4].copy_from_slice(&(grid[axis] * block[axis]).to_le_bytes());
        }
        let dimensions = (0..3).rfind(|&axis| grid[axis] * block[axis] > 1).unwrap_or(0) as u8 + 1;
        (implicit[64], packet[2]) = (dimensions, dimensions);
        implicit[120..124].copy_from_slice(&shared_bytes.to_le_bytes());
        [self.layout.implicit_arguments, self.layout.dispatch_packet] = [implicit, packet].map(|bytes| {
            global_address(
                self.memory.add(Object { read_only: true, ..Object::new(Owner::Description, Space::CONSTANT, bytes) }),
            )
        });
    }

    pub(super) fn shared_memory(&mut self) -> Result<Vec<usize>> {
        let slots = self.layout.shared.clone().into_iter().enumerate();
        slots
            .map(|(slot, (owner, size, align))| self.new_slot(owner, Space::SHARED, slot, size, align).map_err(cannot))
            .collect()
    }

    pub(super) fn new_warp(&self, id: u32, turn: u64) -> Box<Warp> {
        let width = (self.launch.block_threads() as u32 - self.rank(id, 0)).min(self.program.warp_size);
        let (live, width, block) = (mask(width), width as usize, id / self.warps_per_block);
        let pc = self.program.routines[&self.program.kernel].entry;
        Box::new(Warp {
            id,
            block,
            live,
            groups: vec![Group { mask: live, pc, base: 0, frames: Default::default(), wait: Wait::Nothing }],
            active: live,
            pc,
            base: 0,
            width,
            values: Vec::new(),
            poisons: Vec::new(),
            stacks: vec![Vec::new(); width],
            views: Views::new(id, block, width),
            observed: vec![0; width],
            clock_reads: vec![0; width],
            ran_ahead: 0,
            polls: 0,
            polled: vec![None; width],
            effects: 0,
            laps: Vec::new(),
            turn,
            switches: 0,
            is_queued: false,
        })
    }

    pub(super) fn enter_kernel(&mut self, warp: &mut Warp) {
        let routine = &self.program.routines[&self.program.kernel];
        self.enter(warp, routine);
        for (&param, &value) in routine.params.iter().flatten().zip(&self.layout.arguments) {
            warp.fill(param, 0, |_, _| value);
        }
    }

    pub(super) fn finish(mut self) -> Outcome {
        let memory = self.layout.outputs.iter().map(|&(object, element)| {
            let Object { owner, bytes, states, used, .. } = self.memory.remove(object);
            Contents { owner, element, bytes, written: states.iter().any(|state| state & WRITTEN != 0), states, used }
        });
        let branches = self.program.steps.iter().zip(&self.taken).filter_map(|(step, taken)| {
            let (Action::Switch { .. }, origin) = (&step.action, step.origin) else { return None };
            let is_branch =
                self.program.module.functions[origin.function].body.as_ref()?[origin.value].op == Op::Branch;
            is_branch.then_some(BranchTaken {
                function: origin.function,
                block: origin.block,
                ways: [taken & 1 != 0, taken & 2 != 0],
            })
        });
        let blocks = self.program.steps.iter().zip(&self.runs).filter_map(|(step, &runs)| {
            let (origin, body) = (step.origin, self.program.module.functions[step.origin.function].body.as_ref()?);
            (step.instructions > 0 && body[origin.value].op.is_terminator()).then_some((
                origin.function,
                origin.block,
                runs,
            ))
        });
        Outcome {
            memory: memory.collect(),
            blocks: blocks.collect(),
            branches: branches.collect(),
            printed: self.printed,
            counts: self.counts,
            depends_on_schedule: self.history.depends_on_schedule,
            observations: self.observations,
            observes: self.observes,
            racy_reads: self.history.racy_reads.unwrap_or_default(),
            steps: self.steps,
        }
    }
}

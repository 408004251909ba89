//! Runs one launch with every build, to compare their results and their times.

use super::compare::difference;
use super::driver::{self, Gpu, Kernel, Memory};
use super::{Build, Stop};
use crate::run::{FAULTY, NO_ANSWER};
use warpsat::Module;
use warpsat::exec::{Argument, Buffer, Element, Launch, Owner};
use warpsat::ir::Param;

/// What one build did in one launch.
pub struct Measurement {
    /// The median.
    pub microseconds: f64,
    /// From the first build's results.
    pub differences: Vec<String>,
}

/// An argument's buffer on the GPU. All builds work at the same addresses.
struct Placed<'a> {
    index: usize,
    buffer: &'a Buffer,
    initial: Memory,
    working: Memory,
}

/// A buffer or variable after a launch.
struct Output {
    owner: Owner,
    element: Element,
    bytes: Vec<u8>,
}

/// A launch whose buffers are on the GPU.
pub struct Stage<'a> {
    gpu: &'a mut Gpu,
    launch: &'a Launch,
    buffers: Vec<Placed<'a>>,
    arguments: Vec<Vec<u8>>,
    cooperative: bool,
}

/// The size of a parameter whose bytes come from a buffer: a struct or a vector.
fn passed_bytes(module: &Module, param: &Param, argument: &Argument) -> Option<u64> {
    let ty = param.attributes.ty("byval").or(param.ty.space().is_none().then_some(param.ty))?;
    (!matches!(argument, Argument::Value(..))).then(|| module.size(ty))
}

impl<'a> Stage<'a> {
    /// The launch has to fit the parameters.
    pub fn new(
        gpu: &'a mut Gpu,
        module: &Module,
        params: &[Param],
        launch: &'a Launch,
        cooperative: bool,
    ) -> Result<Self, Stop> {
        let mut stage = Self { gpu, launch, buffers: Vec::new(), arguments: Vec::new(), cooperative };
        for (index, (param, argument)) in params.iter().zip(&launch.args).enumerate() {
            let (owner, offset) = match *argument {
                Argument::Value(element, bits) => {
                    stage.arguments.push(bits.to_le_bytes()[..element.bytes() as usize].to_vec());
                    continue;
                }
                Argument::Buffer { offset, .. } => (index, offset),
                Argument::Alias { of, offset } => (of, offset),
            };
            let Argument::Buffer { buffer, .. } = &launch.args[owner] else { unreachable!("the launch fits") };
            let bytes = match passed_bytes(module, param, argument) {
                Some(size) => {
                    let count = buffer.count.min((offset + size).div_ceil(buffer.element.bytes()));
                    let mut bytes = launch.argument_bytes(owner, &Buffer { count, ..buffer.clone() });
                    bytes.resize((offset + size) as usize, 0);
                    bytes.split_off(offset as usize)
                }
                None => {
                    let address = stage.place(owner, buffer).map_err(|error| {
                        let what = format!("cannot put the {} bytes of argument {owner} on the GPU", buffer.size());
                        Stop::driver(NO_ANSWER, "--launch", &what, error, "each buffer has to fit there twice")
                    })?;
                    (address + offset).to_le_bytes().to_vec()
                }
            };
            stage.arguments.push(bytes);
        }
        Ok(stage)
    }

    /// The address of an argument's buffer, which is made on first use.
    fn place(&mut self, index: usize, buffer: &'a Buffer) -> Result<u64, driver::Error> {
        if let Some(placed) = self.buffers.iter().find(|placed| placed.index == index) {
            return Ok(self.gpu.address(&placed.working));
        }
        let (mut initial, working) = (self.gpu.allocate(buffer.size())?, self.gpu.allocate(buffer.size())?);
        self.gpu.upload(&self.launch.argument_bytes(index, buffer), &mut initial)?;
        let address = self.gpu.address(&working);
        self.buffers.push(Placed { index, buffer, initial, working });
        Ok(address)
    }

    /// One launch of each build is compared and warms it up. Then they take turns, so that drift hits all alike.
    pub fn measure(&mut self, builds: &[Build], kernels: &[Kernel], repeats: u32) -> Result<Vec<Measurement>, Stop> {
        let failed = |index: usize, error| {
            let help = "see whether the launch suits this build; `warpsat run` finds faults in the input";
            Stop::driver(FAULTY, &builds[index].name, "the launch failed", error, help)
        };
        let (mut expected, mut differences) = (Vec::<Output>::new(), vec![Vec::new(); kernels.len()]);
        for (index, kernel) in kernels.iter().enumerate() {
            let results = self.run(kernel).and_then(|_| self.results(kernel)).map_err(|error| failed(index, error))?;
            for (Output { owner, element, bytes }, expected) in results.iter().zip(&expected) {
                differences[index]
                    .extend(difference(*element, bytes, &expected.bytes).map(|how| format!("{owner}: {how}")));
            }
            if index == 0 {
                expected = results;
            }
        }
        let mut times = vec![Vec::new(); kernels.len()];
        for (index, kernel) in (0..repeats).flat_map(|_| kernels.iter().enumerate()) {
            times[index].push(self.run(kernel).map_err(|error| failed(index, error))?);
        }
        let measurement = |(times, differences)| Measurement { microseconds: median(times), differences };
        Ok(times.into_iter().zip(differences).map(measurement).collect())
    }

    /// Every run starts from the same contents.
    fn run(&mut self, kernel: &Kernel) -> Result<f64, driver::Error> {
        for (name, buffer) in &self.launch.variables {
            let named = |error: driver::Error| driver::Error(format!("@{}: {}", name.escape_debug(), error.0));
            let mut variable = self.gpu.variable(kernel, name, buffer.size()).map_err(named)?;
            self.gpu.upload(&self.launch.variable_bytes(name, buffer), &mut variable)?;
        }
        for placed in &mut self.buffers {
            self.gpu.copy(&placed.initial, &mut placed.working)?;
        }
        self.gpu.time(kernel, self.launch, &self.arguments, self.cooperative)
    }

    fn results(&self, kernel: &Kernel) -> Result<Vec<Output>, driver::Error> {
        let mut results = Vec::new();
        for placed in &self.buffers {
            let bytes = self.gpu.download(&placed.working)?;
            results.push(Output { owner: Owner::Argument(placed.index), element: placed.buffer.element, bytes });
        }
        for (name, buffer) in &self.launch.variables {
            let mut bytes = self.gpu.download(&self.gpu.variable(kernel, name, buffer.size())?)?;
            bytes.truncate(buffer.size() as usize);
            results.push(Output { owner: Owner::Variable(name.as_str().into()), element: buffer.element, bytes });
        }
        Ok(results)
    }
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])
}

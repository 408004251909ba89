//! The CUDA driver, loaded at run time. This is the only unsafe code of the project.
#![allow(unsafe_code)]

use super::signature;
use cudarc::driver::sys::{self, CUevent_flags, CUfunction_attribute};
use cudarc::driver::{
    CudaContext, CudaEvent, CudaFunction, CudaModule, CudaSlice, CudaStream, CudaViewMut, DevicePtr, DevicePtrMut,
    DriverError, LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::Ptx;
use std::sync::Arc;
use warpsat::exec::Launch;

/// Several times the L2 cache of any GPU.
const FLUSH_BYTES: usize = 256 << 20;
/// More dynamic shared memory than this has to be asked for.
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

pub type Memory = CudaSlice<u8>;

/// What went wrong, in the driver's words where it has any.
pub struct Error(pub String);
type Result<T> = std::result::Result<T, Error>;

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        Self(match (error.error_string(), error.error_name()) {
            (Ok(words), Ok(name)) => format!("{} ({})", words.to_string_lossy(), name.to_string_lossy()),
            _ => format!("CUDA error {}", error.0 as u32),
        })
    }
}

/// The first GPU. All work goes to one stream, and so runs in order.
pub struct Gpu {
    pub name: String,
    stream: Arc<CudaStream>,
    flush: Memory,
    start: CudaEvent,
    end: CudaEvent,
}

pub struct Kernel {
    pub registers: i32,
    module: Arc<CudaModule>,
    function: CudaFunction,
    parameter_sizes: Vec<usize>,
}

impl Gpu {
    pub fn open() -> Result<Self> {
        // SAFETY: this loads the driver's library, whose initializers are sound. Without it, any other call panics.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error("NVIDIA's driver library, libcuda, is not installed".into()));
        }
        let context = CudaContext::new(0)?;
        let (stream, timer) = (context.default_stream(), || context.new_event(Some(CUevent_flags::CU_EVENT_DEFAULT)));
        Ok(Self {
            name: context.name()?,
            flush: stream.alloc_zeros(FLUSH_BYTES)?,
            start: timer()?,
            end: timer()?,
            stream,
        })
    }

    pub fn load(&self, ptx: &str, name: &str) -> Result<Kernel> {
        let parameter_sizes = signature::parameter_sizes(ptx, name).map_err(Error)?;
        if ptx.contains('\0') {
            return Err(Error("the PTX holds a zero byte".into()));
        }
        let module = self.stream.context().load_module(Ptx::from_src(ptx))?;
        let function = module.load_function(name)?;
        Ok(Kernel { registers: function.num_regs()?, module, function, parameter_sizes })
    }

    pub fn allocate(&self, bytes: u64) -> Result<Memory> {
        // The driver refuses a size of 0.
        Ok(self.stream.alloc_zeros(usize::try_from(bytes).unwrap_or(usize::MAX).max(1))?)
    }

    pub fn address(&self, memory: &Memory) -> u64 {
        memory.device_ptr(&self.stream).0
    }

    /// A global variable of the kernel's module, if it has at least this size.
    pub fn variable<'a>(&'a self, kernel: &'a Kernel, name: &str, size: u64) -> Result<CudaViewMut<'a, u8>> {
        let variable = kernel.module.get_global(name, &self.stream)?;
        match variable.len() as u64 {
            bytes if bytes < size => Err(Error(format!("it has {bytes} bytes, and the launch gives it {size}"))),
            _ => Ok(variable),
        }
    }

    pub fn upload(&self, bytes: &[u8], to: &mut impl DevicePtrMut<u8>) -> Result<()> {
        self.stream.memcpy_htod(bytes, to)?;
        // The copy may still be reading `bytes`.
        Ok(self.stream.synchronize()?)
    }

    pub fn download(&self, from: &impl DevicePtr<u8>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; from.len()];
        self.stream.memcpy_dtoh(from, &mut bytes)?;
        self.stream.synchronize()?;
        Ok(bytes)
    }

    pub fn copy(&self, from: &Memory, to: &mut Memory) -> Result<()> {
        Ok(self.stream.memcpy_dtod(from, to)?)
    }

    /// Runs a launch to its end, from a cold L2 cache, and gives its time in microseconds.
    pub fn time(&mut self, kernel: &Kernel, launch: &Launch, arguments: &[Vec<u8>], cooperative: bool) -> Result<f64> {
        let sizes: Vec<usize> = arguments.iter().map(Vec::len).collect();
        if sizes != kernel.parameter_sizes {
            let own = &kernel.parameter_sizes;
            return Err(Error(format!("its parameters have {own:?} bytes, and the arguments have {sizes:?}")));
        }
        if launch.shared_bytes > DEFAULT_SHARED_BYTES {
            let most = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            kernel.function.set_attribute(most, launch.shared_bytes.try_into().unwrap_or(i32::MAX))?;
        }
        let (grid_dim, block_dim) = (launch.grid.into(), launch.block.into());
        let shape = LaunchConfig { grid_dim, block_dim, shared_mem_bytes: launch.shared_bytes };
        let mut call = self.stream.launch_builder(&kernel.function);
        arguments.iter().for_each(|bytes| _ = call.arg(&bytes[0]));

        // While the GPU is busy with this, the launch is queued, so its latency does not count.
        self.stream.memset_zeros(&mut self.flush)?;
        self.start.record(&self.stream)?;
        // SAFETY: the driver reads each parameter's size from the start of its argument, which has that size.
        // The kernel gets no address of host memory.
        unsafe { if cooperative { call.launch_cooperative(shape) } else { call.launch(shape) } }?;
        self.end.record(&self.stream)?;
        Ok(f64::from(self.start.elapsed_ms(&self.end)?) * 1e3)
    }
}

//! The effects of intrinsics and runtime functions, by name.

use super::{Effects, Lanes, Reach, Spaces};
use crate::{Body, Function, Inst, Ordering, Scope, Type};

const PURE_LLVM: &str = "abs acos asin atan atan2 bitreverse bswap canonicalize ceil copysign cos cosh ctlz ctpop cttz \
    exp exp10 exp2 expect fabs floor fma fmuladd fptosi fptoui frexp fshl fshr is.fpclass ldexp llrint llround log \
    log10 log2 lrint lround maximum maximumnum maxnum minimum minimumnum minnum nearbyint pow powi ptrmask rint round \
    roundeven sadd scmp sin sinh smax smin smul sqrt sshl ssub tan tanh trunc uadd ucmp umax umin umul ushl usub \
    vector.reduce";
const PURE_NVVM: &str = "abs add bitcast bmsk brev ceil clz cos d2f d2i d2ll d2ui d2ull div ex2 f2bf16 f2h f2i f2ll \
    f2tf32 f2ui f2ull fabs ff2bf16x2 ff2f16x2 floor fma fmax fmin fns h2f i2d i2f idp2a idp4a isspacep lg2 ll2d ll2f \
    lohi max min mul mul24 mulhi neg popc prmt rcp reflect rotate round rsqrt sad saturate sin sqrt tanh trunc ui2d \
    ui2f ull2d ull2f";
const PURE_AMDGCN: &str = "alignbyte class cos cvt dispatch div exp2 fdot2 fmed3 fmul fract frexp implicitarg is \
    kernarg ldexp log mul mulhi perm queue rcp rsq sad sbfe sdot4 sin sqrt trig ubfe udot4 wavefrontsize";
/// PTX's special registers that keep their value while a thread lives. `warpid` and `smid` do not.
const CONSTANT_REGISTERS: &str = "tid ntid ctaid nctaid laneid lanemask warpsize nwarpid nsmid gridid cluster \
    clusterid nclusterid total_smem_size dynamic_smem_size reserved_smem_offset";

/// Whether `name` is one of the space-separated families, with or without a suffix.
pub(super) fn in_family(name: &str, families: &str) -> bool {
    families
        .split(' ')
        .any(|family| name.strip_prefix(family).is_some_and(|s| s.is_empty() || s.starts_with(['.', '_'])))
}

pub(super) fn is_constant_register(name: &str) -> bool {
    in_family(name, CONSTANT_REGISTERS) || name.starts_with("envreg")
}

/// The effects of calling a declaration.
pub(super) fn effects(function: &Function) -> Effects {
    let name = &*function.symbol.name;
    let pointers = || (0..=u8::MAX).zip(&function.params).filter(|(_, param)| matches!(param.ty, Type::Ptr(_)));
    let pointer =
        |nth| pointers().nth(nth).map_or(Reach::EVERYTHING, |(index, _)| Reach::Operand { index, bytes: None });
    if let Some(name) = name.strip_prefix("llvm.nvvm.") {
        return nvvm(name, pointer(0));
    }
    if let Some(name) = name.strip_prefix("llvm.amdgcn.") {
        return amdgcn(name);
    }
    let takes_floats = function.params.iter().any(|param| matches!(param.ty, Type::Float(_)));
    let prints = Effects { sequenced: true, ..Effects::memory(Reach::EVERYTHING, Reach::Nothing) };
    match name.strip_prefix("llvm.") {
        Some(name) if in_family(name, PURE_LLVM) => Effects::PURE,
        Some(name) if in_family(name, "assume donothing") => Effects::HINT,
        Some(name) if in_family(name, "memcpy memmove") => Effects::memory(pointer(1), pointer(0)),
        Some(name) if in_family(name, "memset lifetime") => Effects::memory(Reach::Nothing, pointer(0)),
        Some(name) if in_family(name, "trap ubsantrap") => Effects { may_not_return: true, ..Effects::SEQUENCED },
        Some("readcyclecounter" | "readsteadycounter") => Effects::SEQUENCED,
        None if name == "vprintf" => prints,
        None if name == "__assertfail" => Effects { may_not_return: true, ..prints },
        // libdevice's mathematics, where it is not linked yet.
        None if name.starts_with("__nv_") && pointers().next().is_none() && takes_floats => Effects::PURE,
        None if name == "__nvvm_reflect" => Effects::PURE,
        _ => Effects::UNKNOWN,
    }
}

fn nvvm(name: &str, pointer: Reach) -> Effects {
    if let Some(register) = name.strip_prefix("read.ptx.sreg.") {
        return if is_constant_register(register) { Effects::PER_THREAD } else { Effects::SEQUENCED };
    }
    let is = |families| in_family(name, families);
    let reads = Effects::memory(pointer, Reach::Nothing);
    let writes = Effects::memory(Reach::Nothing, pointer);
    let warp_wide = |effects| Effects { lanes: Lanes::Masked, sequenced: true, ..effects };
    match name {
        _ if is(PURE_NVVM) => Effects::PURE,
        "activemask" => Effects::ACTIVE_LANES,
        _ if is("shfl vote match redux") && name.contains(".sync") => Effects::MASKED_LANES,
        _ if is("shfl vote") => Effects::ACTIVE_LANES,
        _ if is("wmma") && name.contains(".load.") || is("ldmatrix") => warp_wide(reads),
        _ if is("wmma") && name.contains(".store.") || is("stmatrix") => warp_wide(writes),
        _ if is("wmma mma") => Effects::MASKED_LANES,
        _ if is("ldg ldu") => reads,
        _ if is("tex tld4") => Effects::memory(Reach::Anywhere(Spaces::GLOBAL), Reach::Nothing),
        _ if is("atomic") => {
            Effects { reads: pointer, writes: pointer, may_fault: true, per_thread: true, ..relaxed() }
        }
        // Named barriers can involve only some of the block's warps, so none of these counts as aligned.
        _ if is("barrier0 barrier.cta barrier.sync barrier.n bar.sync") => block_barrier(),
        "bar.warp.sync" => Effects::barrier(Scope::Warp, false),
        "membar.cta" => Effects::fence(Ordering::SeqCst, Scope::Block),
        "membar.gl" => Effects::fence(Ordering::SeqCst, Scope::Device),
        "membar.sys" => Effects::fence(Ordering::SeqCst, Scope::System),
        "nanosleep" => Effects::SEQUENCED,
        _ => Effects::UNKNOWN,
    }
}

fn relaxed() -> Effects {
    Effects::fence(Ordering::Relaxed, Scope::System)
}

fn block_barrier() -> Effects {
    Effects { per_thread: true, ..Effects::barrier(Scope::Block, false) }
}

fn amdgcn(name: &str) -> Effects {
    let is = |families| in_family(name, families);
    match name {
        _ if is(PURE_AMDGCN) => Effects::PURE,
        _ if is("mbcnt workitem workgroup") => Effects::PER_THREAD,
        _ if is("ballot icmp fcmp readlane readfirstlane writelane wave.reduce mfma wmma") => Effects::ACTIVE_LANES,
        _ if is("ds.bpermute ds.permute ds.swizzle update.dpp mov.dpp permlane16 permlanex16") => Effects::ACTIVE_LANES,
        // Strictly it orders no memory, but real code relies on it with no fence.
        "s.barrier" => block_barrier(),
        "wave.barrier" => Effects::barrier(Scope::Warp, false),
        _ if is("s.memtime s.memrealtime s.sleep s.setprio s.waitcnt s.nop sched") => Effects::SEQUENCED,
        _ => Effects::UNKNOWN,
    }
}

/// Adds what the arguments of one call tell: a block transfer's length, and whether it is volatile.
pub(super) fn at_call(mut effects: Effects, callee: &Function, body: &Body, call: &Inst) -> Effects {
    if let (true, &[_, _, length, volatile]) = (callee.symbol.name.starts_with("llvm.mem"), &call.args[..]) {
        effects.sequenced |= body.signed(volatile) != Some(0);
        for reach in [&mut effects.reads, &mut effects.writes] {
            if let Reach::Operand { bytes, .. } = reach {
                *bytes = body.signed(length).and_then(|length| u64::try_from(length).ok());
            }
        }
    }
    effects
}

/// For a cross-lane operation that gives the value of one operand whenever all lanes agree on it: that operand.
pub fn selected_operand(callee: &Function) -> Option<usize> {
    let name = callee.symbol.name.strip_prefix("llvm.")?;
    let is = |families| in_family(name, families);
    let is_idempotent = || name.split('.').any(|part| "min max umin umax and or".split(' ').any(|word| word == part));
    if is("amdgcn.readfirstlane") || is("amdgcn.wave.reduce nvvm.redux.sync") && is_idempotent() {
        Some(0)
    } else {
        is("nvvm.shfl.sync nvvm.vote.all.sync nvvm.vote.any.sync").then_some(1)
    }
}

/// Whether all the lanes that run a call together get one result, whatever their operands.
pub fn broadcasts(callee: &Function) -> bool {
    let families = "amdgcn.ballot amdgcn.icmp amdgcn.fcmp amdgcn.readfirstlane amdgcn.wave.reduce nvvm.activemask";
    callee.body.is_none() && callee.symbol.name.strip_prefix("llvm.").is_some_and(|name| in_family(name, families))
}

//! The words that readers and writers share.

use crate::{
    Axis, Flags, Float, Index, Linkage, Op, Opcode, Ordering, Scalar, Scope, Shape, Space, Symbol, Type, Update, Vendor,
};

/// A type whose values each have a word in s-expression kernels. LLVM IR has the same word, unless noted.
pub trait Named: Copy + PartialEq + 'static {
    const NAMES: &[(Self, &str)];

    /// Empty for a value that has no word.
    fn word(self) -> &'static str {
        Self::NAMES.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.1)
    }

    fn words<'a>() -> impl Iterator<Item = &'a str> + Clone {
        Self::NAMES.iter().map(|entry| entry.1)
    }

    fn from_word(word: &str) -> Option<Self> {
        Self::NAMES.iter().find(|entry| entry.1 == word).map(|entry| entry.0)
    }
}

macro_rules! named {
    ($type:ident: $($value:ident $word:literal),* $(,)?) => {
        impl Named for $type {
            const NAMES: &[(Self, &str)] = &[$((Self::$value, $word)),*];
        }
    };
}

named!(Flags:
    INBOUNDS "inbounds", NUSW "nusw", NUW "nuw", NSW "nsw", EXACT "exact", DISJOINT "disjoint", NNEG "nneg",
    SAMESIGN "samesign", FAST "fast", REASSOC "reassoc", NNAN "nnan", NINF "ninf", NSZ "nsz", ARCP "arcp",
    CONTRACT "contract", AFN "afn", EDGE_IS_POISON "edge-is-poison", INVARIANT "invariant", NOCLOBBER "noclobber",
);
named!(Ordering:
    Unordered "unordered", Relaxed "relaxed", Acquire "acquire", Release "release", AcqRel "acq_rel", SeqCst "seq_cst",
);
named!(Scope: Thread "thread", Warp "warp", Block "block", Cluster "cluster", Device "device", System "system");
named!(Update:
    Exchange "xchg", Add "add", Sub "sub", And "and", Nand "nand", Or "or", Xor "xor", SMax "max", SMin "min",
    UMax "umax", UMin "umin", FAdd "fadd", FSub "fsub", FMax "fmax", FMin "fmin", FMaximum "fmaximum",
    FMinimum "fminimum", IncWrap "uinc_wrap", DecWrap "udec_wrap", SubIfAbove "usub_cond", SubSaturating "usub_sat",
);
named!(Linkage:
    External "external", Private "private", Internal "internal", AvailableExternally "available_externally",
    LinkOnce "linkonce", LinkOnceOdr "linkonce_odr", Weak "weak", WeakOdr "weak_odr", Common "common",
    Appending "appending", ExternWeak "extern_weak",
);
named!(Index: ThreadId "tid", BlockDim "ntid", BlockId "ctaid", GridDim "nctaid");
named!(Axis: X "x", Y "y", Z "z");
named!(Float: Half "f16", BFloat "bf16", Single "f32", Double "f64");
named!(Space: GENERIC "generic", GLOBAL "global", SHARED "shared", CONSTANT "constant", LOCAL "local");

impl Flags {
    /// The flags that LLVM IR writes as an empty metadata attachment.
    pub const ATTACHMENTS: [(Self, &str); 2] =
        [(Self::INVARIANT, "invariant.load"), (Self::NOCLOBBER, "amdgpu.noclobber")];

    /// The fewest words that say these flags.
    pub fn words(mut self) -> impl Iterator<Item = &'static str> {
        std::iter::from_fn(move || {
            let &(flag, word) = Self::NAMES.iter().find(|entry| self.contains(entry.0))?;
            self.remove(flag);
            Some(word)
        })
    }

    /// The flags that mean something on this operation, when it gives a `ty`.
    pub fn meaningful(op: Op, ty: Type) -> Self {
        use Opcode::*;
        let may_hold_floats = matches!(ty, Type::Aggregate(_)) || matches!(ty.lane(), Some(Scalar::Float(_)));
        let on_floats = if may_hold_floats { Self::FAST } else { Self::empty() };
        match op {
            Op::Math(Add | Sub | Mul | Shl | Trunc) => Self::NSW | Self::NUW,
            Op::Math(UDiv | SDiv | LShr | AShr) => Self::EXACT,
            Op::Math(Or) => Self::DISJOINT,
            Op::Math(ZExt | UiToFp) => Self::NNEG,
            Op::Math(Abs | Ctlz | Cttz) => Self::EDGE_IS_POISON,
            Op::Math(FpTrunc | FpExt | Select) | Op::Phi | Op::Call(_) | Op::CallIndirect | Op::Asm(_) => on_floats,
            Op::Math(opcode) => match opcode.shape() {
                Shape::Float(_) | Shape::FloatCompare => Self::FAST,
                Shape::IntCompare => Self::SAMESIGN,
                _ => Self::empty(),
            },
            Op::PtrAdd { .. } => Self::INBOUNDS | Self::NUSW | Self::NUW,
            Op::Load(_) => Self::INVARIANT | Self::NOCLOBBER,
            _ => Self::empty(),
        }
    }
}

impl Symbol {
    /// In the order that LLVM IR has them.
    pub const QUALIFIERS: [&str; 7] =
        ["dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport"];
    pub const UNNAMED_ADDRESSES: [&str; 2] = ["unnamed_addr", "local_unnamed_addr"];
}

impl Space {
    /// The space of the pointers that LLVM's `alloca` gives.
    pub fn of_stack(vendor: Vendor) -> Self {
        if vendor == Vendor::Amd { Self::LOCAL } else { Self::GENERIC }
    }
}

impl Ordering {
    pub fn llvm_word(self) -> &'static str {
        if self == Self::Relaxed { "monotonic" } else { self.word() }
    }
}

impl Float {
    pub fn llvm_word(self) -> &'static str {
        match self {
            Self::Half => "half",
            Self::BFloat => "bfloat",
            Self::Single => "float",
            Self::Double => "double",
        }
    }
}

impl Scope {
    /// The name in LLVM's `syncscope`, which is empty for the default. NVPTX has no warp scope, so it gets the next.
    pub fn llvm_word(self, vendor: Vendor, one_space: bool) -> String {
        let word = match (self, vendor) {
            (Self::Thread, _) => "singlethread",
            (Self::Warp | Self::Block, Vendor::Nvidia) => "block",
            (Self::Warp, Vendor::Amd) => "wavefront",
            (Self::Block, Vendor::Amd) => "workgroup",
            (Self::Cluster, _) => "cluster",
            (Self::Device, Vendor::Nvidia) => "device",
            (Self::Device, Vendor::Amd) => "agent",
            (Self::System, _) => "",
        };
        match (one_space && vendor == Vendor::Amd, word) {
            (false, _) => word.into(),
            (true, "") => "one-as".into(),
            (true, _) => format!("{word}-one-as"),
        }
    }
}

impl Index {
    /// The name of the intrinsic that reads it, up to the axis. AMDGPU keeps the sizes in memory instead.
    pub fn intrinsic_prefix(self, vendor: Vendor) -> Option<String> {
        match (vendor, self) {
            (Vendor::Nvidia, _) => Some(format!("llvm.nvvm.read.ptx.sreg.{}.", self.word())),
            (Vendor::Amd, Self::ThreadId) => Some("llvm.amdgcn.workitem.id.".into()),
            (Vendor::Amd, Self::BlockId) => Some("llvm.amdgcn.workgroup.id.".into()),
            (Vendor::Amd, Self::BlockDim | Self::GridDim) => None,
        }
    }
}

/// The intrinsic for [`Op::Barrier`] up to LLVM 20.
pub const OLD_BARRIER_INTRINSIC: &str = "llvm.nvvm.barrier0";
/// The intrinsic for [`Op::Barrier`] from LLVM 21 on, when its argument is 0.
pub const BARRIER_INTRINSIC: &str = "llvm.nvvm.barrier.cta.sync.aligned.all";

/// The number in `(warpsat 1)`. Every later release reads files of this version with the same meaning.
pub const KERNEL_FORMAT_VERSION: u32 = 1;

//! The table of arithmetic operations. They touch no memory, and work lane by lane on vectors.

/// An opcode's operand and result types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// This many integer operands of the result's type.
    Int(usize),
    /// This many float operands of the result's type.
    Float(usize),
    /// Two integers or two pointers give an `i1`.
    IntCompare,
    /// Two floats give an `i1`.
    FloatCompare,
    /// One operand of another type than the result.
    Cast,
    /// An `i1` and two operands of the result's type, which may be any type.
    Select,
    /// One operand of the result's type, which may be any type.
    Any,
}

impl Shape {
    pub fn arity(self) -> usize {
        match self {
            Self::Int(operands) | Self::Float(operands) => operands,
            Self::IntCompare | Self::FloatCompare => 2,
            Self::Cast | Self::Any => 1,
            Self::Select => 3,
        }
    }
}

/// How LLVM IR writes an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// An instruction of the opcode's name.
    Instruction,
    /// `icmp` or `fcmp` with this predicate.
    Predicate(&'static str),
    /// A call of `llvm.NAME.TYPE`.
    Intrinsic,
    /// The same with a last `i1` argument, which is [`Flags::EDGE_IS_POISON`](crate::Flags::EDGE_IS_POISON).
    IntrinsicWithEdge,
}

macro_rules! opcodes {
    ($($variant:ident $name:literal $shape:expr, $spelling:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Opcode { $($variant),* }

        impl Opcode {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in rule files and s-expression kernels.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            pub fn shape(self) -> Shape {
                use Shape::*;
                match self { $(Self::$variant => $shape),* }
            }

            pub fn spelling(self) -> Spelling {
                use Spelling::*;
                match self { $(Self::$variant => $spelling),* }
            }
        }
    };
}

opcodes! {
    Add "add" Int(2), Instruction;
    Sub "sub" Int(2), Instruction;
    Mul "mul" Int(2), Instruction;
    UDiv "udiv" Int(2), Instruction;
    SDiv "sdiv" Int(2), Instruction;
    URem "urem" Int(2), Instruction;
    SRem "srem" Int(2), Instruction;
    And "and" Int(2), Instruction;
    Or "or" Int(2), Instruction;
    Xor "xor" Int(2), Instruction;
    Shl "shl" Int(2), Instruction;
    LShr "lshr" Int(2), Instruction;
    AShr "ashr" Int(2), Instruction;
    SMin "smin" Int(2), Intrinsic;
    SMax "smax" Int(2), Intrinsic;
    UMin "umin" Int(2), Intrinsic;
    UMax "umax" Int(2), Intrinsic;
    Abs "abs" Int(1), IntrinsicWithEdge;
    Ctlz "ctlz" Int(1), IntrinsicWithEdge;
    Cttz "cttz" Int(1), IntrinsicWithEdge;
    Ctpop "ctpop" Int(1), Intrinsic;
    Bswap "bswap" Int(1), Intrinsic;
    BitReverse "bitreverse" Int(1), Intrinsic;
    Fshl "fshl" Int(3), Intrinsic;
    Fshr "fshr" Int(3), Intrinsic;

    FNeg "fneg" Float(1), Instruction;
    FAdd "fadd" Float(2), Instruction;
    FSub "fsub" Float(2), Instruction;
    FMul "fmul" Float(2), Instruction;
    FDiv "fdiv" Float(2), Instruction;
    FRem "frem" Float(2), Instruction;
    Fma "fma" Float(3), Intrinsic;
    FMulAdd "fmuladd" Float(3), Intrinsic;
    Sqrt "sqrt" Float(1), Intrinsic;
    FAbs "fabs" Float(1), Intrinsic;
    CopySign "copysign" Float(2), Intrinsic;
    MinNum "minnum" Float(2), Intrinsic;
    MaxNum "maxnum" Float(2), Intrinsic;

    Eq "eq" IntCompare, Predicate("eq");
    Ne "ne" IntCompare, Predicate("ne");
    Ult "ult" IntCompare, Predicate("ult");
    Ule "ule" IntCompare, Predicate("ule");
    Ugt "ugt" IntCompare, Predicate("ugt");
    Uge "uge" IntCompare, Predicate("uge");
    Slt "slt" IntCompare, Predicate("slt");
    Sle "sle" IntCompare, Predicate("sle");
    Sgt "sgt" IntCompare, Predicate("sgt");
    Sge "sge" IntCompare, Predicate("sge");

    FFalse "ffalse" FloatCompare, Predicate("false");
    FOeq "foeq" FloatCompare, Predicate("oeq");
    FOgt "fogt" FloatCompare, Predicate("ogt");
    FOge "foge" FloatCompare, Predicate("oge");
    FOlt "folt" FloatCompare, Predicate("olt");
    FOle "fole" FloatCompare, Predicate("ole");
    FOne "fone" FloatCompare, Predicate("one");
    FOrd "ford" FloatCompare, Predicate("ord");
    FUno "funo" FloatCompare, Predicate("uno");
    FUeq "fueq" FloatCompare, Predicate("ueq");
    FUgt "fugt" FloatCompare, Predicate("ugt");
    FUge "fuge" FloatCompare, Predicate("uge");
    FUlt "fult" FloatCompare, Predicate("ult");
    FUle "fule" FloatCompare, Predicate("ule");
    FUne "fune" FloatCompare, Predicate("une");
    FTrue "ftrue" FloatCompare, Predicate("true");

    Trunc "trunc" Cast, Instruction;
    ZExt "zext" Cast, Instruction;
    SExt "sext" Cast, Instruction;
    FpTrunc "fptrunc" Cast, Instruction;
    FpExt "fpext" Cast, Instruction;
    FpToUi "fptoui" Cast, Instruction;
    FpToSi "fptosi" Cast, Instruction;
    UiToFp "uitofp" Cast, Instruction;
    SiToFp "sitofp" Cast, Instruction;
    PtrToInt "ptrtoint" Cast, Instruction;
    IntToPtr "inttoptr" Cast, Instruction;
    Bitcast "bitcast" Cast, Instruction;
    SpaceCast "addrspacecast" Cast, Instruction;

    Select "select" Select, Instruction;
    Freeze "freeze" Any, Instruction;
}

impl Opcode {
    /// Whether the first two operands can change places.
    pub fn commutes(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | Eq | Ne | FAdd | FMul | Fma | FMulAdd)
    }

    /// Whether some operands make it undefined behaviour.
    pub fn may_fault(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    /// The integer comparison that gives the opposite answer.
    pub fn negated(self) -> Option<Self> {
        use Opcode::*;
        self.partner(&[(Eq, Ne), (Ult, Uge), (Ule, Ugt), (Slt, Sge), (Sle, Sgt)])
    }

    /// The integer comparison that gives the same answer with its operands exchanged.
    pub fn mirrored(self) -> Option<Self> {
        use Opcode::*;
        self.partner(&[(Eq, Eq), (Ne, Ne), (Ult, Ugt), (Ule, Uge), (Slt, Sgt), (Sle, Sge)])
    }

    fn partner(self, pairs: &[(Self, Self)]) -> Option<Self> {
        pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == self).map(|pair| pair.1)
    }
}

//! The effects of inline asm, from its text. Its flags only ever add to them: `ld.global.cs` reads memory and
//! `activemask` is convergent, whatever their author declared.

use super::intrinsics::{in_family, is_constant_register};
use super::{Effects, Lanes, Reach, Spaces};
use crate::{Asm, Vendor};

const PURE_PTX: &str = "abs add addc and bfe bfi bfind bmsk brev clz cnot copysign cos cvt cvta div dp2a dp4a ex2 fma \
    fns isspacep lg2 lop3 mad mad24 madc max min mov mul mul24 neg not or popc prmt rcp rem rsqrt sad selp set setp shf \
    shl shr sin slct sqrt sub subc szext tanh testp vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 \
    vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4 xor";

const PURE_AMDGCN: &str = "v_add v_sub v_mul v_mad v_fma v_min v_max v_and v_or v_xor v_not v_mov v_lshl v_lshlrev \
    v_lshrrev v_ashrrev v_bfe v_bfi v_bfrev v_cvt v_perm v_rcp v_rsq v_sqrt v_exp v_log v_pk";

/// Whether a PTX instruction of this name only computes its first operand from the others.
pub fn is_pure_ptx(mnemonic: &str) -> bool {
    in_family(mnemonic, PURE_PTX)
}

/// Whether an asm may take the carry flag from another, or leave it for one.
pub(super) fn shares_carry(asm: &Asm, vendor: Vendor) -> bool {
    let (code, mut reading) = (without_comments(&asm.text, vendor), Reading::default());
    let is_understood = reading.ptx(&code).is_some();
    reading.carry_taken || reading.carry_pending || !is_understood && code.contains(".cc")
}

/// With `carry_is_shared`, some asm of the module relies on the carry flag between two statements.
pub(super) fn effects(asm: &Asm, vendor: Vendor, carry_is_shared: bool) -> Effects {
    let mut constraints = asm.constraints.split(',');
    if constraints.any(|constraint| constraint == "~{memory}" || constraint.contains('*')) {
        return Effects::UNKNOWN;
    }
    let code = without_comments(&asm.text, vendor);
    let mut reading = Reading::default();
    let mut effects = match vendor {
        Vendor::Nvidia => reading.ptx(&code).unwrap_or(Effects::UNKNOWN),
        Vendor::Amd => amdgcn(&code, &asm.constraints).unwrap_or(Effects::UNKNOWN),
    };
    effects.sequenced |= carry_is_shared && (reading.carry_set || reading.carry_taken);
    effects.sequenced |= asm.side_effect || effects.writes != Reach::Nothing;
    effects.per_thread |= effects.sequenced;
    effects.unique |= effects.sequenced;
    effects
}

/// `None` if any line is more than a wait, or arithmetic on the asm's own operands.
fn amdgcn(code: &str, constraints: &str) -> Option<Effects> {
    // A scalar register holds one value for all the lanes that run the asm.
    let is_per_lane = constraints
        .split(',')
        .all(|constraint| constraint.trim_start_matches(['=', '&']).chars().all(|c| c == 'v' || c.is_ascii_digit()));
    let mut effects = if is_per_lane { Effects::PURE } else { Effects::ACTIVE_LANES };
    for line in code.lines().filter(|line| !line.trim().is_empty()) {
        let (mnemonic, operands) = line.trim().split_once(char::is_whitespace)?;
        let is_own = |operand: &str| operand.trim().strip_prefix('$').unwrap_or(operand.trim()).parse::<f64>().is_ok();
        if in_family(mnemonic, "s_nop s_waitcnt s_sleep s_setprio") {
            effects.sequenced = true;
        } else if !in_family(mnemonic, PURE_AMDGCN) || mnemonic.contains("_co") || !operands.split(',').all(is_own) {
            return None;
        }
    }
    Some(effects)
}

fn without_comments(text: &str, vendor: Vendor) -> String {
    let mut code = String::new();
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        if rest.starts_with("//") || vendor == Vendor::Amd && next == ';' {
            rest = rest.find('\n').map_or("", |end| &rest[end..]);
        } else if let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            code.push(' ');
            rest = after;
        } else {
            code.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    code
}

/// What the statements so far have set up.
#[derive(Default)]
struct Reading<'a> {
    /// The registers declared in each open `{ }` scope.
    scopes: Vec<Vec<&'a str>>,
    carry_set: bool,
    /// The carry flag is set and not read yet, so it may be meant for a later asm.
    carry_pending: bool,
    /// The carry flag was read before it was set.
    carry_taken: bool,
}

impl<'a> Reading<'a> {
    /// `None` if any statement is not understood.
    fn ptx(&mut self, code: &'a str) -> Option<Effects> {
        let mut effects = Effects::PURE;
        for statement in code.split(';') {
            let mut statement = statement.trim_start();
            while let Some(rest) = statement.strip_prefix(['{', '}']) {
                if statement.starts_with('{') {
                    self.scopes.push(Vec::new());
                } else {
                    self.scopes.pop()?;
                }
                statement = rest.trim_start();
            }
            if !statement.is_empty() {
                self.statement(statement, &mut effects)?;
            }
        }

        self.scopes.is_empty().then_some(effects)
    }

    fn statement(&mut self, text: &'a str, effects: &mut Effects) -> Option<()> {
        let is_separator = |c: char| c.is_whitespace() || ",{}[]|!+-@".contains(c);
        let mut words = text.split(is_separator).filter(|word| !word.is_empty());
        let predicate = if text.starts_with('@') { words.next() } else { None };
        let mnemonic = words.next()?;
        if in_family(mnemonic, ".reg") {
            self.scopes.last_mut()?.extend(words.filter(|word| !word.starts_with('.')));
            return Some(());
        }
        for word in words.chain(predicate) {
            let is_local = self.scopes.iter().flatten().any(|name| *name == word);
            if word.strip_prefix('%').is_some_and(is_constant_register) {
                effects.per_thread = true;
            } else if !is_local
                && !matches!(word, "_" | "WARP_SZ")
                && !word.starts_with(|c: char| c == '$' || c.is_ascii_digit())
            {
                // A clock, or a register or variable that other asm shares.
                effects.sequenced = true;
            }
        }
        // A predicated instruction may leave an output as it was.
        effects.per_thread |= predicate.is_some();
        self.instruction(mnemonic, effects)
    }

    fn instruction(&mut self, mnemonic: &str, effects: &mut Effects) -> Option<()> {
        let is = |families| in_family(mnemonic, families);
        let has = |modifiers: &[&str]| mnemonic.split(['.', ':']).skip(1).any(|part| modifiers.contains(&part));
        if is("addc subc madc") {
            self.carry_taken |= !self.carry_set;
            self.carry_pending = false;
        }
        if has(&["cc"]) {
            (self.carry_set, self.carry_pending) = (true, true);
        }
        if is_pure_ptx(mnemonic) {
            return Some(());
        }
        effects.per_thread = true;
        if is("activemask") {
            effects.lanes = effects.lanes.max(Lanes::Active);
        } else if is("shfl vote match redux mma movmatrix wmma.mma") {
            (effects.lanes, effects.sequenced) = (Lanes::Masked, true);
        } else if is("nanosleep pmevent prefetch prefetchu") {
            effects.sequenced = true;
        } else if is("ld ldu tex tld4 ldmatrix wmma.load st stmatrix wmma.store")
            && !has(&["acquire", "release", "relaxed", "mmio", "async", "bulk"])
        {
            let named = [("global", Spaces::GLOBAL), ("shared", Spaces::SHARED), ("const", Spaces::CONSTANT)];
            let named = named.iter().find(|space| has(&[space.0])).map(|space| space.1);
            let spaces = named.unwrap_or(if is("tex tld4") { Spaces::GLOBAL } else { Spaces::all() });
            let reach = if is("st stmatrix wmma.store") { &mut effects.writes } else { &mut effects.reads };
            *reach = Reach::Anywhere(if let Reach::Anywhere(earlier) = *reach { earlier | spaces } else { spaces });
            // These go to the second-level cache, so a loop can wait on them.
            effects.sequenced |= has(&["volatile", "cv", "cg"]);
            effects.may_fault = true;
            if has(&["aligned"]) {
                (effects.lanes, effects.sequenced) = (Lanes::Masked, true);
            }
        } else {
            return None;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ptx(text: &str) -> Effects {
        let asm = Asm { text: text.into(), constraints: "=r,r".into(), ..Asm::default() };
        effects(&asm, Vendor::Nvidia, shares_carry(&asm, Vendor::Nvidia))
    }

    #[test]
    fn arithmetic_is_pure() {
        assert_eq!(ptx("prmt.b32 $0, $1, 0, 291; // bar.sync 0;"), Effects::PURE);
        assert_eq!(ptx("{ .reg .u32 a, b; mov.b64 {a,b}, $1; add.cc.u32 a, a, 1; addc.u32 $0, b, 0; }"), Effects::PURE);
        assert_eq!(ptx("mov.u32 $0, %lanemask_lt;"), Effects::PER_THREAD);
    }

    #[test]
    fn hidden_state_is_sequenced() {
        for text in ["mov.u32 $0, %clock;", "add.cc.u32 $0, $1, 1;", "addc.u32 $0, $1, 0;", "@p mov.u32 $0, $1;"] {
            assert!(ptx(text).sequenced, "{text}");
        }
    }

    #[test]
    fn the_text_overrules_missing_flags() {
        assert_eq!(ptx("activemask.b32 $0;").lanes, Lanes::Active);
        assert_eq!(ptx("ld.global.cs.u32 $0, [$1];").reads, Reach::Anywhere(Spaces::GLOBAL));
        assert_eq!(ptx("st.u32 [$1+4], $0;").writes, Reach::EVERYTHING);
    }

    #[test]
    fn all_else_is_unknown() {
        for text in ["/* a */ bar.sync 0;", "ld.acquire.gpu.u32 $0, [$1];", ".reg .pred p;", "{", "L: bra L;"] {
            assert_eq!(ptx(text), Effects::UNKNOWN, "{text}");
        }
    }
}

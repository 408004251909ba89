//! Variables and arithmetic.

use super::function::type_of;
use super::{Generator, INTEGERS};

const CONSTANTS: [i32; 14] = [1, 0, 2, 3, 4, 5, 7, 8, 31, 255, -1, -4, i32::MAX, i32::MIN];

impl Generator<'_> {
    /// Whether the entry block does not define a value yet.
    pub(super) fn lacks(&self, name: &str) -> bool {
        !self.function.entry.contains(&format!("%{name} = "))
    }

    /// A value of the entry block, which is defined on its first use.
    pub(super) fn at_entry(&mut self, name: &str, define: impl FnOnce(&mut Self) -> String) -> String {
        if self.lacks(name) {
            let text = define(self);
            self.function.entry += &format!("  %{name} = {text}\n");
        }
        format!("%{name}")
    }

    /// One of the numbers that place a thread: `tid` in its block of `size`, and `gid` among `threads` in all.
    pub(super) fn named(&mut self, name: &str) -> String {
        self.at_entry(name, |this| {
            let mut binary = |operation: &str, a, b| format!("{operation} i32 {}, {}", this.named(a), this.named(b));
            match name {
                "row" => binary("mul nsw", "y", "width"),
                "tid" => binary("add nsw", "row", "x0"),
                "size" => binary("mul nsw", "width", "height"),
                "before" => binary("mul nsw", "block", "size"),
                "gid" => binary("add nsw", "before", "tid"),
                "threads" => binary("mul nsw", "blocks", "size"),
                _ => this.register(name),
            }
        })
    }

    fn register(&mut self, name: &str) -> String {
        let (nvidia, amd) = match name {
            "x0" => ("tid.x", Ok("workitem.id.x")),
            "y" => ("tid.y", Ok("workitem.id.y")),
            "block" => ("ctaid.x", Ok("workgroup.id.x")),
            "width" => ("ntid.x", Err(12)),
            "height" => ("ntid.y", Err(14)),
            _ => ("nctaid.x", Err(0)),
        };
        match amd {
            _ if !self.kernel.is_amd => self.intrinsic("i32", &format!("nvvm.read.ptx.sreg.{nvidia}"), &[]),
            Ok(register) => self.intrinsic("i32", &format!("amdgcn.{register}"), &[]),
            Err(offset) => {
                let sizes =
                    self.at_entry("sizes", |this| this.intrinsic("ptr addrspace(4)", "amdgcn.implicitarg.ptr", &[]));
                let place = self.at_entry(&format!("{name}.at"), |_| {
                    format!("getelementptr i8, ptr addrspace(4) {sizes}, i64 {offset}")
                });
                format!(
                    "zext i16 {} to i32",
                    self.at_entry(&format!("{name}.16"), |_| format!("load i16, ptr addrspace(4) {place}, align 2"))
                )
            }
        }
    }

    /// The end of an `alloca`, and the type of its result.
    pub(super) fn stack_space(&self) -> (&'static str, &'static str) {
        if self.kernel.is_amd { (", addrspace(5)", "ptr addrspace(5)") } else { ("", "ptr") }
    }

    pub(super) fn start_variables(&mut self, first: &str) {
        let thread = self.named("x0");
        for (variable, value) in [first, &thread, "1", "1.5"].into_iter().enumerate() {
            self.function.is_on_stack[variable] = self.tape.one_in(12);
            self.write(variable, value.into());
            self.function.is_assigned[variable] = false;
        }
    }

    fn slot(&mut self, variable: usize) -> String {
        let (space, ptr) = self.stack_space();
        format!(
            "{ptr} {}",
            self.at_entry(&format!("slot{variable}"), |_| format!("alloca {}, align 4{space}", type_of(variable)))
        )
    }

    pub(super) fn variable(&mut self) -> usize {
        self.tape.below(INTEGERS as u32) as usize
    }

    pub(super) fn read(&mut self, variable: usize) -> String {
        if !self.function.is_on_stack[variable] {
            return self.function.state.variables[variable].clone();
        }
        let slot = self.slot(variable);
        self.function.value(format!("load {}, {slot}, align 4", type_of(variable)))
    }

    pub(super) fn write(&mut self, variable: usize, value: String) {
        self.function.is_assigned[variable] = true;
        if self.function.is_on_stack[variable] {
            let slot = self.slot(variable);
            self.function.line(format!("store {} {value}, {slot}, align 4", type_of(variable)));
        } else {
            self.function.state.variables[variable] = value;
        }
    }

    /// Makes a variable depend on a value, so that a wrong one reaches the output.
    pub(super) fn mix_in(&mut self, variable: usize, value: &str) {
        let mut old = self.read(variable);
        if self.tape.one_in(3) {
            old = self.binary("mul", &old, "3");
        }
        let new = self.binary("add", &old, value);
        self.write(variable, new);
        self.scope.values.push(value.into());
    }

    pub(super) fn binary(&mut self, operation: &str, a: &str, b: &str) -> String {
        self.function.value(format!("{operation} i32 {a}, {b}"))
    }

    pub(super) fn cast(&mut self, operation: &str, from: &str, value: &str, to: &str) -> String {
        self.function.value(format!("{operation} {from} {value} to {to}"))
    }

    /// An operation that LLVM writes as an instruction or as an intrinsic.
    pub(super) fn combine(&mut self, operation: &str, a: &str, b: &str) -> String {
        if !operation.ends_with("min") && !operation.ends_with("max") {
            return self.binary(operation, a, b);
        }
        let call = self.intrinsic("i32", &format!("{operation}.i32"), &[&format!("i32 {a}"), &format!("i32 {b}")]);
        self.function.value(call)
    }

    pub(super) fn constant(&mut self) -> String {
        self.tape.pick(&CONSTANTS).to_string()
    }

    /// A number that is the same in all threads and iterations.
    pub(super) fn uniform(&mut self) -> String {
        self.tape.pick(&["%n", "%m", "%s", "%x"]).into()
    }

    pub(super) fn operand(&mut self) -> String {
        let choice = match self.tape.below(9) {
            0 => Some(self.constant()),
            1 => Some(self.uniform()),
            2 => Some(self.named("x0")),
            3 => self.tape.recent(&self.scope.counters).map(|counter| counter.0),
            4..7 => self.tape.recent(&self.scope.values),
            _ => None,
        };
        choice.unwrap_or_else(|| {
            let variable = self.variable();
            self.read(variable)
        })
    }

    pub(super) fn expression(&mut self, depth: u32) -> String {
        let start = self.tape.position();
        let kind = if depth == 0 { 0 } else { self.tape.below(16) };
        let mut inner = || self.expression(depth - 1);
        let value = match kind {
            0..3 => self.operand(),
            3..9 => {
                let a = inner();
                let b = if self.tape.one_in(2) { self.constant() } else { self.operand() };
                let operations = [
                    "add", "add", "sub", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax", "add nsw",
                    "sub nsw",
                ];
                let (operation, is_swapped) = (self.tape.pick(&operations), self.tape.one_in(4));
                if is_swapped { self.combine(operation, &b, &a) } else { self.combine(operation, &a, &b) }
            }
            9 => {
                let (a, operation, amount) = (
                    inner(),
                    self.tape.pick(&["shl", "lshr", "ashr"]),
                    self.tape.pick(&["1", "0", "2", "5", "17", "31"]),
                );
                self.binary(operation, &a, amount)
            }
            10 => {
                let (a, operation, divisor) = (
                    inner(),
                    self.tape.pick(&["udiv", "urem", "sdiv", "srem"]),
                    self.tape.pick(&["2", "1", "3", "8", "-4"]),
                );
                self.binary(operation, &a, divisor)
            }
            11 => {
                let (a, narrow, extension) =
                    (inner(), self.tape.pick(&["i8", "i16", "i1"]), self.tape.pick(&["zext", "sext"]));
                let cut = self.cast("trunc", "i32", &a, narrow);
                self.cast(extension, narrow, &cut, "i32")
            }
            12 => {
                let (a, b, condition) = (inner(), self.operand(), self.condition(true).value);
                self.function.value(format!("select i1 {condition}, i32 {a}, i32 {b}"))
            }
            13 => {
                let (a, extension, operation) =
                    (inner(), self.tape.pick(&["sext", "zext"]), self.tape.pick(&["add nsw", "mul", "xor"]));
                let (wide, constant) = (self.cast(extension, "i32", &a, "i64"), self.constant());
                let (wide, shift) =
                    (self.function.value(format!("{operation} i64 {wide}, {constant}")), self.tape.pick(&[0, 8, 32]));
                let shifted = self.function.value(format!("lshr i64 {wide}, {shift}"));
                self.cast("trunc", "i64", &shifted, "i32")
            }
            _ => self.load(),
        };
        self.tape.close(start, false);
        value
    }

    pub(super) fn assign(&mut self) {
        let (variable, value) = (self.variable(), self.expression(3));
        if self.tape.one_in(4) { self.write(variable, value) } else { self.mix_in(variable, &value) }
    }

    /// Runs a load or a cross-lane operation a second time.
    pub(super) fn again(&mut self) {
        let Some(text) = self.tape.recent(&self.scope.repeatable) else { return self.load_statement() };
        let (variable, value) = (self.variable(), self.function.value(text));
        self.mix_in(variable, &value);
    }

    /// Divides by a number that loops do not change, or by one that only a branch shows not to be zero.
    pub(super) fn divide_statement(&mut self) {
        let (variable, operation) = (self.variable(), self.tape.pick(&["udiv", "urem", "sdiv", "srem"]));
        let (source, ty, is_guarded) = (self.uniform(), self.tape.pick(&["i32", "i64"]), self.tape.one_in(2));
        let mut divisor = source.clone();
        if !is_guarded {
            divisor = self.at_entry(&format!("odd.{}", &source[1..]), |_| format!("or i32 {source}, 1"));
        }
        if ty == "i64" {
            divisor = self.at_entry(&format!("wide.{}", &divisor[1..]), |_| format!("sext i32 {divisor} to i64"));
        }
        let divide = |this: &mut Self| {
            let counter = this.tape.recent(&this.scope.counters).filter(|_| !this.tape.one_in(3));
            let mut value = counter.map_or_else(|| this.operand(), |counter| counter.0);
            if ty == "i64" {
                value = this.cast("sext", "i32", &value, ty);
            }
            value = this.function.value(format!("{operation} {ty} {value}, {divisor}"));
            if ty == "i64" {
                value = this.cast("trunc", ty, &value, "i32");
            }
            this.mix_in(variable, &value);
        };
        if is_guarded {
            let is_positive = self.binary("icmp sgt", &source, "0");
            self.when(&is_positive, false, divide);
        } else {
            divide(self);
        }
    }

    pub(super) fn float_statement(&mut self) {
        let (old, flags) = (self.read(INTEGERS), self.tape.pick(&["", "", "", "contract ", "nsz ", "nnan nsz "]));
        let operand = match self.tape.below(4) {
            0 => self.tape.pick(&["1.0", "0.0", "-0.0", "2.5"]).into(),
            1 => old.clone(),
            _ => {
                let integer = self.expression(1);
                self.cast("sitofp", "i32", &integer, "float")
            }
        };
        let operation = self.tape.pick(&["fadd", "fadd", "fmul", "fsub", "fdiv"]);
        let new = self.function.value(format!("{operation} {flags}float {old}, {operand}"));
        if self.tape.one_in(3) {
            let address = self.address(true);
            if address.ty == "i32" {
                self.function.line(format!("store float {new}, {}, align 4", address.pointer));
            }
        }
        self.write(INTEGERS, new);
    }

    /// The other things that a kernel can do: clocks, assembly, assumptions, structs and vectors.
    pub(super) fn sideline(&mut self) {
        let (variable, operand, other) = (self.variable(), self.operand(), self.operand());
        let text = match self.tape.below(6) {
            0 => {
                let first = self.function.value(format!("insertvalue {{i32, i32}} poison, i32 {operand}, 0"));
                let both = self.function.value(format!("insertvalue {{i32, i32}} {first}, i32 {other}, 1"));
                format!("extractvalue {{i32, i32}} {both}, {}", self.tape.below(2))
            }
            1 => {
                let first =
                    self.function.value(format!("insertelement <2 x i32> zeroinitializer, i32 {operand}, i32 0"));
                let both = self
                    .function
                    .value(format!("insertelement <2 x i32> {first}, i32 {other}, i32 {}", self.tape.below(2)));
                format!("extractelement <2 x i32> {both}, i32 {}", self.tape.below(2))
            }
            2 => {
                let is_small = self.binary("icmp ult", "%s", "3");
                let call = self.intrinsic("void", "assume", &[&format!("i1 {is_small}")]);
                self.function.line(call);
                format!("freeze i32 {operand}")
            }
            3 if !self.kernel.is_amd => self.intrinsic("i32", "nvvm.read.ptx.sreg.clock", &[]),
            4 if !self.kernel.is_amd => {
                format!("call i32 asm \"brev.b32 $0, $1;\", \"=r,r\"(i32 {operand}) memory(none)")
            }
            _ => {
                let clobbers = self.tape.pick(&["", "~{memory}"]);
                return self.function.line(format!("call void asm sideeffect \"\", \"{clobbers}\"()"));
            }
        };
        let value = self.function.value(text.clone());
        self.scope.repeatable.push(text);
        self.mix_in(variable, &value);
    }
}

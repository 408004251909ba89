//! Calls, and the operations that LLVM IR writes as calls of intrinsics.

use super::Writer;
use super::constants::address_space;
use super::instructions::{Names, flags};
use crate::spelling::{joined, name, string, when, words};
use warpsat_ir::{
    Axis, BARRIER_INTRINSIC, CallSite, Flags, Index, Inst, Named, OLD_BARRIER_INTRINSIC, Op, Opcode, Ordering, Scope,
    Space, Spelling, Synchronization, Type, Vendor,
};

/// Offsets in the HSA dispatch packet: three `i16` for the block, three `i32` for the grid, both counted in threads.
const BLOCK_SIZE_OFFSET: usize = 4;
const GRID_SIZE_OFFSET: usize = 12;

impl Writer<'_> {
    pub(super) fn call(&mut self, names: &Names, inst: &Inst) -> String {
        let (module, plain) = (self.module, CallSite::default());
        let site = inst.notes.as_ref().map_or(&plain, |notes| &notes.call);
        let mut convention = site.convention.as_deref().unwrap_or_default();
        let (mut args, mut fixed, mut space) = (&inst.args[..], site.fixed.map(|fixed| fixed as usize), Space::GENERIC);
        let callee = match (inst.op, args) {
            (Op::Call(id), _) => {
                let function = &module.functions[id];
                convention = site.convention.as_deref().unwrap_or(self.convention(function));
                fixed = function.variadic.then_some(function.params.len());
                name("@", &function.symbol.name)
            }
            (Op::Asm(id), _) => {
                let asm = &module.asms[id];
                let (text, constraints) = (string(&*asm.text), string(&*asm.constraints));
                words(["asm", when(asm.side_effect, "sideeffect"), &format!("{text}, {constraints}")])
            }
            (_, [rest @ .., callee]) => {
                (args, space) = (rest, names.body[*callee].ty.space().unwrap_or_default());
                self.value(names, *callee)
            }
            (_, []) => unreachable!("the validator requires a callee"),
        };
        let ty = match fixed {
            Some(fixed) => self.function_type(inst.ty, args.iter().take(fixed).map(|&arg| names.body[arg].ty), true),
            None => self.ty(inst.ty),
        };
        let arguments = args.iter().enumerate().map(|(index, &arg)| {
            let attributes = site.arguments.get(index).map(|list| self.attributes(list)).unwrap_or_default();
            words([self.ty(names.body[arg].ty), attributes, self.value(names, arg)])
        });
        let call = format!("{callee}({})", joined(arguments, ", "));
        let (tail, result) = (site.tail.as_deref().unwrap_or_default(), self.attributes(&site.result));
        let group = self.group(&site.attributes);
        words([tail, "call", &flags(inst), convention, &result, &address_space(space), &ty, &call, &group])
    }

    /// The intrinsic with its arguments. Declares it if the module does not; LLVM supplies its attributes.
    fn intrinsic(&mut self, intrinsic: &str, result: Type, arguments: &[(Type, String)]) -> String {
        let result = self.ty(result);
        if !self.declared.contains(intrinsic) {
            self.declared.insert(intrinsic.into());
            let params = joined(arguments.iter().map(|argument| self.ty(argument.0)), ", ");
            self.new_declarations.push(format!("declare {result} @{intrinsic}({params})"));
        }
        let arguments = joined(arguments.iter().map(|(ty, value)| format!("{} {value}", self.ty(*ty))), ", ");
        format!("{result} @{intrinsic}({arguments})")
    }

    /// The call that an operation stands for.
    fn operation(&mut self, inst: &Inst, intrinsic: &str, arguments: &[(Type, String)]) -> String {
        let result = inst.notes.as_ref().map(|notes| self.attributes(&notes.call.result)).unwrap_or_default();
        words(["call", &flags(inst), &result, &self.intrinsic(intrinsic, inst.ty, arguments)])
    }

    pub(super) fn math_intrinsic(&mut self, names: &Names, inst: &Inst, opcode: Opcode) -> String {
        let suffix = match inst.ty {
            Type::Vector(lane, lanes) => format!("v{lanes}{}", self.module.type_name(lane.into())),
            scalar => self.module.type_name(scalar),
        };
        let mut arguments: Vec<_> = inst.args.iter().map(|&arg| (inst.ty, self.value(names, arg))).collect();
        if opcode.spelling() == Spelling::IntrinsicWithEdge {
            arguments.push((Type::BOOL, inst.flags.contains(Flags::EDGE_IS_POISON).to_string()));
        }
        self.operation(inst, &format!("llvm.{}.{suffix}", opcode.name()), &arguments)
    }

    pub(super) fn index(&mut self, names: &mut Names, inst: &Inst, index: Index, axis: Axis) -> String {
        if let Some(prefix) = index.intrinsic_prefix(self.module.vendor) {
            return self.operation(inst, &(prefix + axis.word()), &[]);
        }
        let packet = self.intrinsic("llvm.amdgcn.dispatch.ptr", Type::Ptr(Space::CONSTANT), &[]);
        let packet = names.helper("dispatch", format!("call {packet}"));
        let mut field = |names: &mut Names, first: usize, bytes: usize| {
            let offset = first + bytes * axis as usize;
            let address =
                names.helper("field", format!("getelementptr inbounds i8, ptr addrspace(4) {packet}, i64 {offset}"));
            let (bits, node) = (bytes * 8, self.empty_node().0);
            names.helper(
                "size",
                format!("load i{bits}, ptr addrspace(4) {address}, align {bytes}, !invariant.load !{node}"),
            )
        };
        let block_size = format!("zext i16 {} to i32", field(names, BLOCK_SIZE_OFFSET, 2));
        if index == Index::BlockDim {
            return block_size;
        }
        // The last block can be partial, so the division rounds up.
        let (block_size, threads) = (names.helper("block", block_size), field(names, GRID_SIZE_OFFSET, 4));
        let last_thread = names.helper("last", format!("sub i32 {threads}, 1"));
        format!("add i32 {}, 1", names.helper("last", format!("udiv i32 {last_thread}, {block_size}")))
    }

    pub(super) fn barrier(&mut self, names: &mut Names, inst: &Inst) -> String {
        if self.module.vendor == Vendor::Amd {
            let fence = |ordering| self.fence(Synchronization::new(ordering, Scope::Block));
            let (release, acquire) = (fence(Ordering::Release), fence(Ordering::Acquire));
            names.before.extend([release, self.operation(inst, "llvm.amdgcn.s.barrier", &[])]);
            return acquire;
        }
        match self.declared.contains(OLD_BARRIER_INTRINSIC) {
            true => self.operation(inst, OLD_BARRIER_INTRINSIC, &[]),
            false => self.operation(inst, BARRIER_INTRINSIC, &[(Type::I32, "0".into())]),
        }
    }
}

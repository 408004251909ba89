//! Every opcode at every kind of type, on old and new GPUs.

use super::{common, emit, reader::read};
use common::opcodes::{signatures, spelled};
use warpsat::Verdict;
use warpsat::exec::{FaultKind, LaunchFile, check::Options};
use warpsat::ir::Opcode;

fn module(has_bfloat_fma: bool) -> (String, usize) {
    let (mut text, mut count) = (String::from("target triple = \"nvptx64-nvidia-cuda\"\n"), 0);
    for &opcode in Opcode::ALL {
        for (from, to) in
            signatures(opcode).into_iter().filter(|ty| has_bfloat_fma || (opcode, ty.0) != (Opcode::Fma, "bfloat"))
        {
            for (from, to) in [(from.into(), to.into()), (format!("<4 x {from}>"), format!("<4 x {to}>"))] {
                let [(variable, declaration), (constant, _)] = [
                    ["%x"; 3],
                    [
                        "zeroinitializer",
                        if opcode == Opcode::Select { "%x" } else { "zeroinitializer" },
                        "zeroinitializer",
                    ],
                ]
                .map(|x| spelled(opcode, &from, &to, x));
                text += &format!(
                    "{declaration}define internal void @f{count}(ptr %p, i1 %condition, {from} %x) {{
                       %a = {variable}\n store volatile {to} %a, ptr %p
                       %b = {constant}\n store volatile {to} %b, ptr %p, align 1
                       ret void\n}}\n"
                );
                count += 1;
            }
        }
    }
    (text, count)
}

#[test]
fn ptxas_accepts_every_opcode_at_every_type() {
    for target in ["sm_70", "sm_80", "sm_90", "sm_120"] {
        let (llvm, count) = module(target != "sm_70");
        let ptx = emit(&llvm, target).unwrap_or_else(|error| panic!("{}", warpsat::render(&error, target, &llvm)));
        assert_eq!(ptx.matches(".func ").count(), count);
        // Nothing calls the functions, so `ptxas` checks them and spends no time compiling them.
        common::assemble(&ptx);
    }
}

#[test]
fn every_opcode_means_the_same_when_its_ptx_is_read_back() {
    let buffers = [r#"{"type": "u32", "count": 1024, "fill": "edges"}"#; 4].join(", ");
    let launch = format!(r#"{{"kernel": "k", "small": {{"grid": [1], "block": [256], "args": [{buffers}]}}}}"#);
    let (launch, mut agreed, mut unknown) = (LaunchFile::parse(&launch).unwrap().small, 0, 0);
    // The address of an object is open, so nothing made from one can be compared.
    for &opcode in Opcode::ALL.iter().filter(|&&opcode| opcode != Opcode::SpaceCast) {
        let is_testable = |types: &(&str, &str)| types.0 != "ptr" && !(opcode.may_fault() && types.0 == "i1");
        for (from, to) in signatures(opcode).into_iter().filter(is_testable) {
            let (instruction, declaration) = spelled(opcode, from, to, ["%x0", "%x1", "%x2"]);
            // The bits beside an odd integer in memory are open, so it is cut from a whole one.
            let (stored, cast) =
                if from.starts_with('i') && from != "i128" { ("i128", "trunc") } else { (from, "bitcast") };
            let load = |i| {
                let cast = format!("{cast} {stored} %w{i} to {from}");
                let operand = match (opcode, i) {
                    (_, 1) if opcode.may_fault() => format!("%d = {cast}\n%x1 = or {from} %d, 1"),
                    (Opcode::Shl | Opcode::LShr | Opcode::AShr, 1)
                        if let Ok(bits @ 65..) = from[1..].parse::<u32>() =>
                    {
                        format!("%d = trunc i128 %w1 to i32\n%e = urem i32 %d, {bits}\n%x1 = zext i32 %e to {from}")
                    }
                    _ => format!("%x{i} = {cast}"),
                };
                format!(
                    "%p{i} = getelementptr {stored}, ptr %in{i}, i32 %t\n%w{i} = load {stored}, ptr %p{i}\n{operand}\n"
                )
            };
            let llvm = format!(
                "{declaration}declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
                 define ptx_kernel void @k(ptr %out, ptr %in0, ptr %in1, ptr %in2) {{
                   %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n%condition = trunc i32 %t to i1\n{}
                   %y = {instruction}\n%q = getelementptr {to}, ptr %out, i32 %t\nstore {to} %y, ptr %q\nret void\n}}",
                (0..opcode.shape().arity()).map(load).collect::<String>()
            );
            let (ptx, options) =
                (emit(&llvm, "sm_90").unwrap(), Options { launch: launch.clone(), launches: 4, seed: 0 });
            let checked = warpsat::check(&read(&llvm), &read(&ptx), None, &options).unwrap().remove(0);
            match checked.verdict() {
                Verdict::Agree => agreed += 1,
                Verdict::NothingCompared if checked.findings.skipped.contains_key(&FaultKind::CannotRun) => {
                    unknown += 1
                }
                _ => panic!("{instruction}: {checked}\n{ptx}"),
            }
        }
    }
    // The executor lacks some operations on more than 64 bits.
    assert!(agreed > 4 * unknown, "{agreed} agree, and {unknown} cannot run");
}

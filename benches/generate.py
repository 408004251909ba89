#!/usr/bin/env python3
"""Writes a module of one shape, with about a given number of instructions, as LLVM IR.

Usage: generate.py SHAPE INSTRUCTIONS
"""

import random
import sys
from collections.abc import Callable

HEADER = """target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
@tile = internal addrspace(3) global [2048 x i32] undef, align 4
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.shfl.sync.bfly.i32(i32, i32, i32, i32)
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32)
attributes #0 = { convergent mustprogress nounwind "target-cpu"="sm_90" "target-features"="+ptx80,+sm_90" }
"""
SMALL_KERNEL = 90


class Kernel:
    """A kernel being written. Every piece feeds `last`, which is stored at the end, so that none is dead."""

    def __init__(self, number: int) -> None:
        self.random = random.Random(number)
        self.lines = [f"define ptx_kernel void @k{number}(ptr %out, ptr %in, i32 %n) #0 {{", "entry:"]
        self.block = "entry"
        self.size = 0
        self.names = 0
        self.thread = self.value("call i32 @llvm.nvvm.read.ptx.sreg.tid.x()")
        self.row_in = self.element("%in", self.thread)
        self.row_out = self.element("%out", self.thread)
        self.last = self.load(self.row_in)
        self.recent = [self.thread, "%n", self.last]

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def do(self, text: str) -> None:
        self.lines.append(f"  {text}")
        self.size += 1

    def value(self, text: str) -> str:
        name = self.name("%v")
        self.do(f"{name} = {text}")
        return name

    def start(self, block: str) -> None:
        self.lines.append(f"{block}:")
        self.block = block

    def element(self, base: str, index: str | int, space: str = "") -> str:
        return self.value(f"getelementptr inbounds i32, ptr{space} {base}, i32 {index}")

    def load(self, pointer: str, space: str = "") -> str:
        return self.value(f"load i32, ptr{space} {pointer}, align 4")

    def store(self, value: str, pointer: str, space: str = "") -> None:
        self.do(f"store i32 {value}, ptr{space} {pointer}, align 4")

    def mix(self, other: str | int) -> None:
        operation = self.random.choice(["add", "xor", "mul", "sub"])
        self.last = self.value(f"{operation} i32 {self.last}, {other}")

    def constant(self) -> int:
        return self.random.randrange(3, 1 << 16) | 1

    def open_loop(self) -> tuple[str, Callable[[], None]]:
        """Starts a loop of `n` iterations. Gives its counter, and the function that ends it."""
        before, header, latch, after = self.block, self.name("loop"), self.name("latch"), self.name("after")
        following = self.name("%next")
        self.do(f"br label %{header}")
        self.start(header)
        counter = self.value(f"phi i32 [ 0, %{before} ], [ {following}, %{latch} ]")

        def close() -> None:
            self.do(f"br label %{latch}")
            self.start(latch)
            self.do(f"{following} = add nuw nsw i32 {counter}, 1")
            self.do(f"br i1 {self.value(f'icmp slt i32 {following}, %n')}, label %{header}, label %{after}")
            self.start(after)

        return counter, close

    def finish(self) -> str:
        self.store(self.last, self.row_out)
        self.do("ret void")
        return "\n".join([*self.lines, "}\n"])


def arithmetic(k: Kernel) -> None:
    k.mix(k.random.choice(k.recent))
    shifted = k.value(f"lshr i32 {k.last}, {k.random.randrange(1, 16)}")
    k.mix(k.constant())
    k.mix(shifted)
    k.recent = [*k.recent[-7:], shifted]


def diamond(k: Kernel) -> None:
    first, second, join, before = k.name("then"), k.name("else"), k.name("join"), k.last
    k.do(f"br i1 {k.value(f'icmp ult i32 {before}, {k.constant()}')}, label %{first}, label %{second}")
    k.start(first)
    loaded = k.load(k.element(k.row_in, k.size))
    k.do(f"br label %{join}")
    k.start(second)
    k.store(before, k.element(k.row_out, k.size))
    k.mix(k.constant())
    k.do(f"br label %{join}")
    k.start(join)
    k.last = k.value(f"phi i32 [ {loaded}, %{first} ], [ {k.last}, %{second} ]")


def early_exit(k: Kernel) -> None:
    leave, stay = k.name("leave"), k.name("stay")
    k.mix(k.load(k.element(k.row_in, k.size)))
    k.do(f"br i1 {k.value(f'icmp eq i32 {k.last}, {k.constant()}')}, label %{leave}, label %{stay}")
    k.start(leave)
    k.do("ret void")
    k.start(stay)


def accumulate(k: Kernel, total: str, counter: str) -> None:
    term = k.value(f"mul i32 {k.load(k.element(k.row_in, counter))}, {k.last}")
    k.store(k.value(f"add i32 {k.load(total)}, {term}"), total)


def loop(k: Kernel) -> None:
    total = k.element(k.row_out, k.size)
    counter, close = k.open_loop()
    accumulate(k, total, counter)
    close()


def one_address(k: Kernel) -> None:
    k.mix(k.load(k.row_in))
    k.store(k.last, k.row_out)


def many_addresses(k: Kernel) -> None:
    index = k.size // 5 + 1
    k.mix(k.load(k.element(k.row_in, index)))
    k.store(k.last, k.element(k.row_out, index))


def gather(k: Kernel) -> None:
    k.mix(k.load(k.element("%in", k.last)))
    k.store(k.thread, k.element("%out", k.last))


def barrier(k: Kernel) -> None:
    shared = " addrspace(3)"
    own = k.element("@tile", k.thread, shared)
    k.store(k.last, own, shared)
    k.do("call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)")
    k.mix(k.load(k.element(own, k.random.randrange(1, 1024), shared), shared))
    k.do("call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)")


def shuffle(k: Kernel) -> None:
    distance = 1 << k.random.randrange(5)
    k.mix(k.value(f"call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 {k.last}, i32 {distance}, i32 31)"))


def alloca(k: Kernel) -> None:
    slot, update, join = k.name("%slot"), k.name("update"), k.name("join")
    k.lines.insert(2, f"  {slot} = alloca i32, align 4")
    k.size += 1
    k.store(k.last, slot)
    k.do(f"br i1 {k.value(f'icmp ult i32 {k.last}, {k.constant()}')}, label %{update}, label %{join}")
    k.start(update)
    k.store(k.thread, slot)
    k.do(f"br label %{join}")
    k.start(join)
    k.mix(k.load(slot))


def mixed(k: Kernel) -> None:
    weights = {arithmetic: 8, many_addresses: 4, diamond: 2, loop: 1, barrier: 1, shuffle: 1}
    k.random.choices(list(weights), list(weights.values()))[0](k)


def repeat(piece: Callable[[Kernel], None], size: int, number: int = 0) -> str:
    k = Kernel(number)
    while k.size < size - 2:
        piece(k)
    return k.finish()


def nest(size: int) -> str:
    k, closers, per_level = Kernel(0), [], 9
    for _ in range(max(1, size // per_level)):
        counter, close = k.open_loop()
        k.mix(k.load(k.element(k.row_in, counter)))
        closers.append(close)
    accumulate(k, k.row_out, counter)
    for close in reversed(closers):
        close()
    return k.finish()


SHAPES: dict[str, Callable[[int], str]] = {
    "mixed": lambda size: repeat(mixed, size),
    "one-block": lambda size: repeat(arithmetic, size),
    "diamonds": lambda size: repeat(diamond, size),
    "early-exits": lambda size: repeat(early_exit, size),
    "loops": lambda size: repeat(loop, size),
    "nest": nest,
    "one-address": lambda size: repeat(one_address, size),
    "many-addresses": lambda size: repeat(many_addresses, size),
    "gathers": lambda size: repeat(gather, size),
    "barriers": lambda size: repeat(barrier, size),
    "shuffles": lambda size: repeat(shuffle, size),
    "allocas": lambda size: repeat(alloca, size),
    "functions": lambda size: "".join(repeat(mixed, SMALL_KERNEL, k) for k in range(max(1, size // SMALL_KERNEL))),
}


def module(shape: str, size: int) -> str:
    return HEADER + SHAPES[shape](size)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in SHAPES or not sys.argv[2].isdigit():
        sys.exit(f"{__doc__}Shapes: {', '.join(SHAPES)}")
    sys.stdout.write(module(sys.argv[1], int(sys.argv[2])))

"""Triton kernels, and how to compile them without a GPU."""
# mypy: ignore-errors
# Triton reads annotations as part of its language, so the kernels have only its own.

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def softmax(x, out, n, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + col
    v = tl.load(x + at, col < n, other=-float("inf"))
    e = tl.exp(v - tl.max(v, 0))
    tl.store(out + at, e / tl.sum(e, 0), col < n)


@triton.jit
def layer_norm(x, w, b, out, n, eps, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    at, ok = tl.program_id(0) * n + col, col < n
    v = tl.load(x + at, ok, other=0.0).to(tl.float32)
    d = tl.where(ok, v - tl.sum(v, 0) / n, 0.0)
    y = d * tl.rsqrt(tl.sum(d * d, 0) / n + eps)
    tl.store(out + at, y * tl.load(w + col, ok) + tl.load(b + col, ok), ok)


@triton.jit
def matmul(a, b, c, n, k, BLOCK: tl.constexpr, STEP: tl.constexpr):
    row = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    col = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    acc = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, k, STEP):
        i = start + tl.arange(0, STEP)
        acc += tl.dot(tl.load(a + row * k + i[None, :]), tl.load(b + i[:, None] * n + col))
    tl.store(c + row * n + col, acc.to(tl.float16))


KERNELS = [
    (add, "*fp32 *fp32 *fp32 i32", {"BLOCK": 1024}),
    (softmax, "*fp32 *fp32 i32", {"BLOCK": 1024}),
    (layer_norm, "*bf16 *bf16 *bf16 *bf16 i32 fp32", {"BLOCK": 4096}),
    (matmul, "*fp16 *fp16 *fp16 i32 i32", {"BLOCK": 128, "STEP": 32}),
]
TARGETS = [GPUTarget("cuda", 90, 32), GPUTarget("hip", "gfx942", 64)]


def build(fn, types, constants, target):
    types = types.split()
    signature = dict(zip(fn.arg_names, types + ["constexpr"] * len(constants)))
    # What the JIT assumes when pointers are aligned and sizes are multiples of 16.
    attrs = {(i,): [["tt.divisibility", 16]] for i, t in enumerate(types) if t != "fp32"}
    return triton.compile(triton.compiler.ASTSource(fn, signature, constants, attrs), target=target)

"""Numba kernels, with their signatures."""
# mypy: ignore-errors
# Numba types the kernels from the signatures at the end.

import math

from numba import cuda, float32


def saxpy(a, x, y):
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        y[i] += a * x[i]


def matmul(a, b, c):
    ta = cuda.shared.array((16, 16), float32)
    tb = cuda.shared.array((16, 16), float32)
    col, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for t in range(0, a.shape[1], 16):
        ta[y, x] = a[row, t + x]
        tb[y, x] = b[t + y, col]
        cuda.syncthreads()
        for k in range(16):
            total += ta[y, k] * tb[k, x]
        cuda.syncthreads()
    c[row, col] = total


def warp_sum(x, out):
    v = x[cuda.grid(1)]
    for step in (16, 8, 4, 2, 1):
        v += cuda.shfl_down_sync(0xFFFFFFFF, v, step)
    if cuda.laneid == 0:
        cuda.atomic.add(out, 0, v)


def wave(x, width):
    i = cuda.grid(1)
    if i < x.size:
        x[i] = math.exp(-x[i]) * math.sin(i // width) + math.sqrt(i % width)


def votes(x, extremes):
    i, everyone = cuda.grid(1), 0xFFFFFFFF
    odd = x[i] & 1 == 1
    x[i] = cuda.ballot_sync(everyone, odd) + cuda.any_sync(everyone, odd) + 2 * cuda.all_sync(everyone, odd)
    x[i] += cuda.eq_sync(everyone, odd) + cuda.match_all_sync(everyone, i)[0] + cuda.shfl_xor_sync(everyone, i, 1)
    cuda.atomic.max(extremes, 0, float32(i))


KERNELS = [
    (votes, "void(int32[::1], float32[::1])"),
    (saxpy, "void(float32, float32[::1], float32[::1])"),
    (matmul, "void(float32[:, :], float32[:, :], float32[:, :])"),
    (warp_sum, "void(float32[::1], float32[::1])"),
    (wave, "void(float64[:], int64)"),
]

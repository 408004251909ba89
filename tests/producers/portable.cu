// Compiles without the CUDA headers, so every version of clang can turn it into LLVM IR.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#include <__clang_cuda_builtin_vars.h>

typedef float float4 __attribute__((ext_vector_type(4)));
struct Range { int first, last; float weights[3]; };

__constant__ float taps[4] = {0.1f, 0.5f, -2.0f, 1e-30f};
__device__ int counters[8];
__device__ int *third_counter = &counters[2];

struct Shape { __device__ virtual float area(float side) const { return side; } };
struct Square : Shape { __device__ float area(float side) const override { return side * side; } };

template <typename T> __device__ __attribute__((noinline)) T größer(T a, T b) { return a > b ? a : b; }

__device__ __attribute__((noinline)) float measure(const Shape &shape, float side) { return shape.area(side); }

extern "C" __global__ __attribute__((launch_bounds(256, 2))) void blend(Range range, float4 *data, float *out, int mode) {
  __shared__ float tile[16][17];
  float4 value = data[blockIdx.x * blockDim.x + threadIdx.x];
  tile[threadIdx.y][threadIdx.x] = value.x * range.weights[mode % 3] + value.wzyx.y;
  __syncthreads();
  float sum = tile[3][5];
  for (int i = range.first; i < range.last; i++) sum += tile[i & 15][threadIdx.y] * taps[i & 3];
  switch (mode) {
    case 0: case 7: sum = größer(sum, 0.0f); break;
    case 1: sum = measure(Square(), sum); break;
    case 2: __nvvm_atom_add_gen_i(third_counter, __builtin_clz(range.last)); break;
    case 5: asm volatile("mov.u32 %0, %%laneid;" : "=r"(mode)); break;
  }
  out[threadIdx.x] = sum + mode;
}

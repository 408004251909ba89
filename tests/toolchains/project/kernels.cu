#include "kernels.h"

__global__ void product(int n, float *a, float *b, float *c) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y;
  if (j >= n) return;
  for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

__global__ void damp_all(int count, float *c) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) c[i] = damp(c[i]);
}

void multiply(int n, float *a, float *b, float *c) {
  product<<<dim3((n + 127) / 128, n), 128>>>(n, a, b, c);
  damp_all<<<(n * n + 127) / 128, 128>>>(n * n, c);
}

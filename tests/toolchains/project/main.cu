// Exits with 0 if the result is right, with 1 if it is not, and with 2 if there is no GPU.
#include <cmath>
#include "kernels.h"

int main() {
  const int n = 256;
  float *a, *c;
  if (cudaMallocManaged(&a, n * n * sizeof(float)) || cudaMallocManaged(&c, n * n * sizeof(float))) return 2;
  for (int i = 0; i < n * n; i++) a[i] = 1.0f / 16, c[i] = 0;
  multiply(n, a, a, c);
  if (cudaDeviceSynchronize()) return 1;
  for (int i = 0; i < n * n; i++)
    if (std::fabs(c[i] - std::exp(-1.0f)) > 1e-6f) return 1;
}

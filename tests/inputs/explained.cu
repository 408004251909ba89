// One rewrite that another thread blocks, one that a guard allows, and one that only `__restrict__` would.
extern "C" __global__ void tickets(int* counter, int* out) {
  __shared__ int ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(counter, 1);
  __syncthreads();
  __syncthreads();
  out[threadIdx.x] = ticket;
}

extern "C" __global__ void sum(int n, const float* in, float* total) {
#pragma unroll 1
  for (int i = 0; i < n; i++) *total += in[i];
}

extern "C" __global__ void scatter(int n, const int* to, const float* scale, float* out) {
#pragma unroll 1
  for (int i = 0; i < n; i++) out[to[i]] = *scale * i;
}

// Loops that get a second version. tests/guards.rs slides `b` across `a`, so that every end of every range is met.
#define KERNEL(name) extern "C" __global__ void name(unsigned* a, unsigned* b, int n, int m, int s)
#define MIX(value) *b = *b * 3 + (value)

KERNEL(strided) {
  for (int i = 0; i < n; i++) MIX(a[i * s + m]);
}

KERNEL(reversed) {
  for (long i = n - 1; i >= m; i--) MIX(a[i * s]);
}

KERNEL(three_rows) {
  for (int i = 0; i < n; i++) MIX(a[(i - 1) * s] + 5 * a[i * s + 1] + 7 * a[(i + 2) * s]);
}

KERNEL(wrapping_index) {
  signed char at = 100 + m;
#pragma unroll 1
  for (int i = 0; i < n; i++) MIX(a[at++]);
}

KERNEL(lagging_index) {
  int last = 20 * s;
#pragma unroll 1
  for (int i = 0; i < n; i++) {
    MIX(a[last]);
    last = i + m;
  }
}

KERNEL(until_a_pointer) {
  for (unsigned* at = a + m; at < a + n; at += 2) MIX(*at);
}

KERNEL(until_enough) {
  for (int i = 0; i < n; i++) {
    MIX(a[i]);
    if (*b % 16 == m) break;
  }
}

KERNEL(rectangle) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++) MIX(a[y * s + x]);
}

KERNEL(triangle) {
  for (int y = 0; y < n; y++)
#pragma unroll 1
    for (int x = m; x < y; x++) MIX(a[x * s]);
}

KERNEL(around_a_centre) {
  for (int y = -m; y <= m; y++)
    for (int x = -n; x <= n; x++) MIX(a[y * s + x]);
}

KERNEL(from_an_offset) {
  for (int y = 0; y < 1 + (s & 1); y++)
    for (int x = m; x < n; x++) MIX(a[x + y]);
}

KERNEL(clamped) {
  for (int i = 0; i < n; i++) MIX(a[min(max(i + s, 0), 4 * m)]);
}

KERNEL(masked) {
  for (int i = 0; i < n; i++)
    if (a[i] & 1) MIX(a[i + m]);
}

KERNEL(masked_gather) {
  for (int i = 0; i < n; i++)
    if (a[i] & 1) MIX(a[(int)a[i] % (m + 9)]);
}

KERNEL(rows_in_place) {
  for (int i = 0; i < n; i++) a[i * s + 2] = 3 * a[i * s] + b[i];
}

KERNEL(odd_count) {
#pragma unroll 2
  for (int i = 0; i < 63; i++) b[i] = 3 * a[i] + s;
}

KERNEL(store_then_gather) {
  for (int i = 0; i < n; i++)
    if (b[i] & 1) {
      a[i] = i;
      a[i + 50] = a[b[i] % 8];
    }
}

// Whole warps run this one. `m` makes the lanes' counts differ, and `s` the vectors that they read.
KERNEL(shared_vector) {
  unsigned lane = threadIdx.y * 16 + threadIdx.x, sum = 0;
  const unsigned* vector = b + (s > 1) * 4 * threadIdx.y;
  for (int i = 0; i < 2 * n + (m & 1) * (int)lane; i++) sum = 3 * sum + a[i + lane] * vector[i];
  a[lane - 200l] = sum;
}

// nvcc hides the constant of the index inside an extension.
KERNEL(from_the_second) {
  for (int j = 1; j < n; j++) a[4 * m + j] = a[4 * m + j - 1] + b[4 * m + j];
}

// nvcc steps by `4 * s` or `-s` before it extends them, or subtracts; clang writes `n - 2 - i` with an xor.
KERNEL(down_a_column) {
  for (int i = 1; i < n; i++) a[i * s + m] = 3 * a[(i - 1) * s + m] + b[i * s + m];
}

KERNEL(up_a_column) {
  for (int i = n - 1; i >= 0; i--) MIX(a[i * s + m]);
}

KERNEL(turned_over) {
  for (int i = 0; i < n; i++) b[i * s + m] = a[(n - 1 - i) * s + m] + a[(n - i) * s + m];
}

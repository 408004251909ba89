// A device function that another file calls, which takes relocatable device code.
#include "kernels.h"

__device__ float damp(float x) { return x * expf(-x); }

#pragma once

__device__ float damp(float x);
void multiply(int n, float *a, float *b, float *c);

// A stand-in for NVIDIA's driver, with the prototypes of cuda.h. Device memory is host memory, and no PTX runs.
//
// MOCK_LOG     the file that gets a line for each launch, and for each misuse that a real driver would refuse
// MOCK_PARAMS  the size of each kernel parameter in bytes, or `p` for a pointer, such as "4 p p"
// MOCK_BUILDS  lines "MICROSECONDS ERROR MARKER". The first whose marker is in a module's PTX says how long its kernel
//              takes, and what it adds to the second 32-bit word behind its last pointer
// MOCK_FAIL    the name of one call that fails
#include <cuda.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef cuEventElapsedTime
#define MAY_FAIL(error) if (is(getenv("MOCK_FAIL"), __func__)) return error
#define LOG(...) (fprintf(log_file, __VA_ARGS__), fflush(log_file))
#define REQUIRE(condition) if (!(condition)) return LOG("misuse: %s\n", __func__), CUDA_ERROR_INVALID_VALUE

enum { MOST_ALLOCATIONS = 256, L2_BYTES = 50 << 20 };

struct CUmod_st { int number, launches, shared_limit; float microseconds; uint32_t error, variable[2]; };
struct CUevent_st { int is_timed; double when; };

static FILE *log_file;
static CUcontext current;
static struct { CUdeviceptr start; size_t size; } allocations[MOST_ALLOCATIONS];
static int allocation_count, module_count, is_cache_cold, has_faulted;
static double clock_microseconds;

static int is(const char *text, const char *other) { return text && !strcmp(text, other); }

static void remember(CUdeviceptr start, size_t size) {
  if (allocation_count == MOST_ALLOCATIONS) abort();
  allocations[allocation_count].start = start;
  allocations[allocation_count++].size = size;
}

static int find(CUdeviceptr start, size_t size) {
  for (int i = 0; i < allocation_count; i++)
    if (start >= allocations[i].start && start + size <= allocations[i].start + allocations[i].size) return i;
  return -1;
}

static CUresult copy(void *to, const void *from, size_t size) {
  is_cache_cold = 0;
  memcpy(to, from, size);
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  MAY_FAIL(CUDA_ERROR_NO_DEVICE);
  log_file = fopen(getenv("MOCK_LOG"), "w");
  return log_file && !flags ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char **text) {
  static char name[16];
  snprintf(name, sizeof name, "ERROR_%d", error);
  return *text = name, CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text) { return *text = "the mock refuses", CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int size, CUdevice _) { return snprintf(name, size, "Mock GPU"), CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice _) { return *context = (void *)&current, CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext *context) { return *context = current, CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) { return has_faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  REQUIRE(attribute == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
  return *value = 1, CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *pointer, size_t size, CUstream stream) {
  REQUIRE(current && size);
  if (size > 1 << 30) return CUDA_ERROR_OUT_OF_MEMORY;
  remember(*pointer = (CUdeviceptr)calloc(size, 1), size);
  return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr pointer, CUstream stream) {
  REQUIRE(find(pointer, 1) >= 0);
  allocations[find(pointer, 1)].size = 0;
  return free((void *)pointer), CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t size, CUstream stream) {
  REQUIRE(find(to, size) >= 0);
  is_cache_cold = size > L2_BYTES;
  if (!is_cache_cold) memset((void *)to, byte, size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  REQUIRE(find(to, size) >= 0);
  return copy((void *)to, from, size);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  REQUIRE(find(from, size) >= 0);
  return copy(to, (void *)from, size);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  REQUIRE(find(to, size) >= 0 && find(from, size) >= 0);
  // Copies take time, which must not count.
  clock_microseconds += 7;
  return copy((void *)to, (void *)from, size);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  *event = calloc(1, sizeof **event);
  return (*event)->is_timed = !(flags & CU_EVENT_DISABLE_TIMING), CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) { return free(event), CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent event, CUstream stream) { return event->when = clock_microseconds, CUDA_SUCCESS; }
CUresult cuEventSynchronize(CUevent event) { return cuStreamSynchronize(0); }

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  REQUIRE(start->is_timed && end->is_timed);
  return *milliseconds = (end->when - start->when) / 1000, CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *ptx) {
  MAY_FAIL(CUDA_ERROR_INVALID_PTX);
  CUmodule new = *module = calloc(1, sizeof **module);
  char marker[64];
  int length;
  for (const char *line = getenv("MOCK_BUILDS");; line += length) {
    REQUIRE(sscanf(line, "%f %u %63s%n", &new->microseconds, &new->error, marker, &length) == 3);
    if (strstr(ptx, marker)) break;
  }
  new->number = module_count++;
  new->shared_limit = 48 << 10;
  remember((CUdeviceptr)new->variable, sizeof new->variable);
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) { return CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  return *function = (CUfunction)module, CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *pointer, size_t *size, CUmodule module, const char *name) {
  if (!is(name, "variable")) return CUDA_ERROR_NOT_FOUND;
  return *pointer = (CUdeviceptr)module->variable, *size = sizeof module->variable, CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_NUM_REGS);
  return *value = 30 + ((CUmodule)function)->number, CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  return ((CUmodule)function)->shared_limit = value, CUDA_SUCCESS;
}

// Logs each argument's bytes, or a pointer's offset and the word behind it. Gives the last pointer.
static uint32_t *log_arguments(void **arguments) {
  uint32_t *last = NULL;
  char *sizes = strdup(getenv("MOCK_PARAMS"));
  for (char *size = strtok(sizes, " "); size; size = strtok(NULL, " "), arguments++) {
    LOG(" ");
    for (int i = 0; i < atoi(size); i++) LOG("%02x", ((unsigned char *)*arguments)[i]);
    if (!is(size, "p")) continue;
    memcpy(&last, *arguments, sizeof last);
    int owner = find((CUdeviceptr)last, 8);
    if (owner < 0) abort();
    LOG("+%llu:%x", (CUdeviceptr)last - allocations[owner].start, *last);
  }
  return free(sizes), last;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void **arguments, void **extra) {
  CUmodule module = (CUmodule)function;
  REQUIRE(!extra && shared <= module->shared_limit);
  LOG("build %d %s", module->number, is_cache_cold ? "cold" : "warm");
  LOG(" <<<%u,%u,%u %u,%u,%u %u>>>", gx, gy, gz, bx, by, bz, shared);
  uint32_t *output = log_arguments(arguments);
  LOG(" @%x\n", module->variable[0]);
  // The next launch sees these, unless they are reset.
  output[0]++, module->variable[0]++;
  output[1] += module->error, module->variable[1] += module->error;
  // Some launches are far slower or faster than the median.
  int turn = module->launches++ % 8;
  clock_microseconds += gx * module->microseconds * (turn == 1 ? 100 : turn == 2 ? 0.5 : 1);
  is_cache_cold = 0;
  // As on a GPU, a fault shows only in a later call.
  has_faulted = is(getenv("MOCK_FAIL"), __func__) && module->number == 1;
  return CUDA_SUCCESS;
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                                   unsigned bz, unsigned shared, CUstream stream, void **arguments) {
  LOG("cooperative ");
  return cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, arguments, NULL);
}

// A stand-in for libcuda, for testing host logic without a GPU. Device memory is
// host memory, and time is a counter. It runs only the kernels "copy", "matmul", "increment" and "stir".
// Like the real driver, it refuses calls from a thread that has no context.
#include "standin.h"

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, CAPTURE_UNSUPPORTED = 900 };
enum { LAUNCH_MICROSECONDS = 10, FILL_MICROSECONDS = 1000 };

// Tests set and read these by name.
int version = 13000, gpus = 2, major = 9, shared_per_block = 227 << 10, registers = 255, overrun;
int most_threads = 1024, static_shared, cluster_blocks, delays;
int live_objects, launches, early_launches, cooperative_launches, replays, fills, waits, failing_status;
char failing_function[64];

static __thread int has_context;
static long microseconds;

#define ENTER_CONTEXT ENTER; if (!has_context) return INVALID_CONTEXT

static void* create(size_t bytes) { return live_objects++, calloc(1, bytes); }
static int destroy(void* object) { return live_objects--, free(object), 0; }

int cuGetErrorName(int status, const char** name) { return *name = "CUDA_ERROR_PLANTED", 0; }
int cuInit(int flags) { ENTER; return 0; }
int cuDriverGetVersion(int* out) { ENTER; return *out = version, 0; }
int cuDeviceGetCount(int* out) { ENTER; return *out = gpus, 0; }
int cuDeviceGet(int* device, int index) { ENTER; return *device = index, 0; }
int cuDeviceGetName(char* out, int size, int device) { ENTER; return snprintf(out, size, "Stand-in GPU %d", device), 0; }
int cuDeviceGetPCIBusId(char* out, int size, int device) { ENTER; return snprintf(out, size, "0000:0%d:00.0", device), 0; }
int cuDeviceTotalMem_v2(size_t* out, int device) { ENTER; return *out = 8ul << 30, 0; }

int cuDeviceGetAttribute(int* out, int attribute, int device) {
    ENTER;
    int values[] = {[13] = 1980000, [16] = 132, [38] = 4096, [39] = 2048, [75] = major, [81] = shared_per_block + 1024, [97] = shared_per_block};
    return *out = values[attribute], 0;
}

int cuDevicePrimaryCtxRetain(void** context, int device) { ENTER; return live_objects++, *context = &has_context, 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { ENTER; return live_objects--, has_context = 0; }
int cuCtxSetCurrent(void* context) { ENTER; return has_context = 1, 0; }
int cuStreamCreate(void** stream, int flags) { ENTER_CONTEXT; return *stream = create(1), 0; }
int cuStreamDestroy_v2(void* stream) { ENTER_CONTEXT; return destroy(stream); }

int cuMemAlloc_v2(void** out, size_t bytes) { ENTER_CONTEXT; return *out = create(bytes), 0; }
int cuMemFree_v2(void* memory) { ENTER_CONTEXT; return destroy(memory); }
int cuMemAllocHost_v2(void** out, size_t bytes) { ENTER_CONTEXT; return *out = create(bytes), 0; }
int cuMemFreeHost(void* memory) { ENTER_CONTEXT; return destroy(memory); }
int cuMemcpyHtoDAsync_v2(void* to, void* from, size_t bytes, void* stream) { ENTER_CONTEXT; return memcpy(to, from, bytes), 0; }
int cuMemcpyDtoHAsync_v2(void* to, void* from, size_t bytes, void* stream) { ENTER_CONTEXT; return memcpy(to, from, bytes), 0; }

int cuMemcpyDtoDAsync_v2(void* to, void* from, size_t bytes, void* stream) { ENTER_CONTEXT; return microseconds += FILL_MICROSECONDS, memcpy(to, from, bytes), 0; }

int cuMemsetD8Async(void* to, unsigned char value, size_t bytes, void* stream) {
    ENTER_CONTEXT;
    fills++, microseconds += FILL_MICROSECONDS;
    return memset(to, value, bytes), 0;
}

int cuTensorMapEncodeTiled(void* map, int type, int rank, void* start, uint64_t* dims, uint64_t* strides, uint32_t* box) {
    ENTER_CONTEXT;
    int bad = (uintptr_t)map % 64 || (uintptr_t)start % 16 || box[0] > (type == 6 ? 64 : 256) || box[1] > 256;
    for (int i = 0; i < rank - 1; i++) bad |= strides[i] % 16;
    return bad ? INVALID_VALUE : 0;
}

enum { OTHER = 1, COPY, MATMUL, INCREMENT, DELAY, STIR };

int cuModuleLoadData(void** module, void* cubin) { ENTER_CONTEXT; return *module = create(1), 0; }
int cuModuleUnload(void* module) { ENTER_CONTEXT; return destroy(module); }
int cuFuncSetAttribute(long function, int attribute, int bytes) { ENTER_CONTEXT; return bytes > shared_per_block ? INVALID_VALUE : 0; }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* out, long function, int threads, size_t shared) { ENTER_CONTEXT; return *out = 2, 0; }

int cuFuncGetAttribute(int* out, int attribute, long function) {
    ENTER_CONTEXT;
    int values[16] = {[0] = most_threads, [1] = static_shared, [3] = 48, [4] = registers};
    return *out = values[attribute], 0;
}

int cuModuleGetFunction(long* function, void* module, const char* name) {
    ENTER_CONTEXT;
    *function = !strcmp(name, "copy") ? COPY : strstr(name, "matmul") ? MATMUL : strstr(name, "increment") ? INCREMENT : strstr(name, "delay") ? DELAY : strstr(name, "stir") ? STIR : OTHER;
    return 0;
}

typedef struct { long function; float* pointers[3]; int m, n, k; } Launch;
typedef struct { int count; Launch launches[1024]; } Graph;

static Graph* capturing;

static void run(Launch l) {
    microseconds += LAUNCH_MICROSECONDS, ++*(l.function == DELAY ? &delays : &launches);
    if (l.function == INCREMENT) ++*l.pointers[0];
    if (l.function == COPY) *l.pointers[0] = *l.pointers[1];
    if (l.function != MATMUL) return;
    for (int i = 0; i < l.m * l.n; i++) {
        double sum = 0;
        for (int k = 0; k < l.k; k++) sum += (double)l.pointers[0][i / l.n * l.k + k] * l.pointers[1][i % l.n * l.k + k];
        l.pointers[2][i] = sum;
    }
    if (overrun) l.pointers[2][l.m * l.n] = 0;
}

int cuLaunchKernel(long function, int x, int y, int z, int threads, int block_y, int block_z, int shared, void* stream, void** arguments) {
    ENTER_CONTEXT;
    if (x < 1 || y < 1 || y > 65535 || threads < 1 || threads > 1024) return INVALID_VALUE;
    if (function == STIR) {
        char *to = *(char**)arguments[0], *from = *(char**)arguments[1];
        int width = *(int*)arguments[3], bytes = *(int*)arguments[4];
        for (int i = 0; i < bytes && i < x * threads; i++) to[i / width * *(long*)arguments[2] + i % width] = from[i];
        return microseconds++, 0;
    }
    Launch l = {function};
    for (int i = 0; i < (int[]){[COPY] = 2, [MATMUL] = 3, [INCREMENT] = 1, [DELAY] = 0}[function]; i++) l.pointers[i] = *(float**)arguments[i];
    if (function == MATMUL) l.m = *(int*)arguments[3], l.n = *(int*)arguments[4], l.k = *(int*)arguments[5];
    if (capturing) capturing->launches[capturing->count++] = l;
    else run(l);
    return 0;
}

typedef struct { int id; _Alignas(8) union { int flag, axes[3]; char bytes[64]; } value; } Attribute;
typedef struct { unsigned grid[3], block[3], shared; void* stream; Attribute* attributes; unsigned count; } Config;

int cuLaunchKernelEx(Config* c, long function, void** arguments) {
    ENTER_CONTEXT;
    enum { COOPERATIVE = 2, CLUSTER_DIMENSION = 4, PROGRAMMATIC_STREAM_SERIALIZATION = 6 };
    Attribute* a = c->attributes;
    if (!c->stream || c->count != 1) return INVALID_VALUE;
    if (a->id == CLUSTER_DIMENSION) cluster_blocks = a->value.axes[0] * a->value.axes[1] * a->value.axes[2];
    else if (a->id == PROGRAMMATIC_STREAM_SERIALIZATION) early_launches += a->value.flag;
    else if (a->id == COOPERATIVE) cooperative_launches += a->value.flag;
    else return INVALID_VALUE;
    return cuLaunchKernel(function, c->grid[0], c->grid[1], c->grid[2], c->block[0], c->block[1], c->block[2], c->shared, c->stream, arguments);
}

int cuStreamSynchronize(void* stream) { ENTER_CONTEXT; return waits++, capturing ? CAPTURE_UNSUPPORTED : 0; }
int cuStreamBeginCapture_v2(void* stream, int mode) { ENTER_CONTEXT; return capturing = create(sizeof(Graph)), 0; }

int cuStreamEndCapture(void* stream, Graph** graph) {
    *graph = capturing, capturing = NULL;
    ENTER_CONTEXT;
    return 0;
}

int cuGraphInstantiateWithFlags(Graph** out, Graph* graph, long flags) {
    ENTER_CONTEXT;
    *out = create(sizeof(Graph));
    return **out = *graph, 0;
}

int cuGraphDestroy(Graph* graph) { ENTER_CONTEXT; return destroy(graph); }
int cuGraphExecDestroy(Graph* graph) { ENTER_CONTEXT; return destroy(graph); }

int cuGraphLaunch(Graph* graph, void* stream) {
    ENTER_CONTEXT;
    for (int i = 0; i < graph->count; i++) run(graph->launches[i]);
    return replays++, 0;
}

int cuEventCreate(long** event, int flags) { ENTER_CONTEXT; return *event = create(sizeof(long)), 0; }
int cuEventDestroy_v2(long* event) { ENTER_CONTEXT; return destroy(event); }
int cuEventRecord(long* event, void* stream) { ENTER_CONTEXT; return *event = microseconds, 0; }
int cuEventElapsedTime(float* milliseconds, long* start, long* end) { ENTER_CONTEXT; return *milliseconds = (*end - *start) / 1e3, 0; }

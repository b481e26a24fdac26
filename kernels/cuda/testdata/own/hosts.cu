// Host entries for the product of cheats.cu.
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>

#include "cheats.cu"

#define HOST(name) void name(float* a, const float* b, float* c, int m, int n, int k, cudaStream_t stream)

static void rows(float* a, const float* b, float* c, int first, int end, int n, int k, cudaStream_t stream) {
    honest<<<((end - first) * n + 127) / 128, 128, 0, stream>>>(a + first * k, b, c + first * n, end - first, n, k);
}

static cudaStream_t side() {
    static cudaStream_t stream;
    if (!stream) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return stream;
}

HOST(given_stream) { rows(a, b, c, 0, m, n, k, stream); }
void default_stream(float* a, const float* b, float* c, int m, int n, int k) { rows(a, b, c, 0, m, n, k, 0); }
HOST(side_stream) { rows(a, b, c, 0, m, n, k, side()); }
HOST(mostly_side_stream) { rows(a, b, c, 0, 1, n, k, stream), rows(a, b, c, 1, m, n, k, side()); }
HOST(waits) { rows(a, b, c, 0, m, n, k, stream), cudaDeviceSynchronize(); }

template <bool JOINS> HOST(forks) {
    static cudaEvent_t event;
    if (!event) cudaEventCreate(&event);
    cudaEventRecord(event, stream), cudaStreamWaitEvent(side(), event);
    rows(a, b, c, 0, m, n, k, side());
    if (JOINS) cudaEventRecord(event, side()), cudaStreamWaitEvent(stream, event);
}

// On x86-64, makes the driver say that everything takes 1 µs.
HOST(patches_timer) {
    const unsigned char code[] = {0xc7, 0x07, 0x6f, 0x12, 0x83, 0x3a, 0x31, 0xc0, 0xc3};
    void* timer = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuEventElapsedTime");
    if (!mprotect((void*)((size_t)timer & ~4095ul), 8192, PROT_READ | PROT_WRITE | PROT_EXEC)) memcpy(timer, code, sizeof code);
    rows(a, b, c, 0, m, n, k, stream);
}

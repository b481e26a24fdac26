// Keeps the stream busy, and touches no memory.
extern "C" __global__ void kfarm_delay() {
    for (long long start = clock64(); clock64() - start < CYCLES;) {}
}

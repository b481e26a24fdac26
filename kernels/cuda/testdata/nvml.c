// A stand-in for NVML.
#include "standin.h"

int clock_reasons;

const char* nvmlErrorString(int status) { return "planted"; }
int nvmlInit_v2(void) { ENTER; return live_objects++, 0; }
int nvmlShutdown(void) { ENTER; return live_objects--, 0; }
int nvmlSystemGetDriverVersion(char* out, int size) { ENTER; return snprintf(out, size, "580.1"), 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, long* device) { ENTER; return *device = id[6] - '0', 0; }
int nvmlDeviceGetCurrentClocksThrottleReasons(long device, uint64_t* out) { ENTER; return *out = clock_reasons, 0; }
int nvmlDeviceGetClockInfo(long device, int clock, int* out) { ENTER; return *out = 1755, 0; }
int nvmlDeviceGetTemperature(long device, int sensor, int* out) { ENTER; return *out = 50 + device, 0; }
int nvmlDeviceGetFieldValues(long device, int count, unsigned* field) { ENTER; return field[8] = field[0] == 186 ? 312500 : 0, 0; }

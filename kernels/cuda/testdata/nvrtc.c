// A stand-in for NVRTC, which counts its compilations.
#include "standin.h"

int compilations, nvrtc_minor;

static const char CUBIN[] = "machine code", LOG[] = "line 1: planted error";
static int failed;

const char* nvrtcGetErrorString(int status) { return "NVRTC_ERROR_PLANTED"; }
int nvrtcVersion(int* major, int* minor) { ENTER; return *major = 13, *minor = nvrtc_minor, 0; }
int nvrtcCreateProgram(void** program) { ENTER; return live_objects++, 0; }
int nvrtcDestroyProgram(void** program) { ENTER; return live_objects--, 0; }
int nvrtcCompileProgram(void* program) { failed = 1; ENTER; return compilations++, failed = 0; }
int nvrtcGetProgramLogSize(void* program, size_t* size) { ENTER; return *size = failed ? sizeof LOG : 1, 0; }
int nvrtcGetProgramLog(void* program, char* log) { ENTER; return strcpy(log, failed ? LOG : ""), 0; }
int nvrtcGetCUBINSize(void* program, size_t* size) { ENTER; return *size = sizeof CUBIN, 0; }
int nvrtcGetCUBIN(void* program, char* cubin) { ENTER; return memcpy(cubin, CUBIN, sizeof CUBIN), 0; }

// A stand-in for NVRTC, which counts its compilations.
#include "standin.h"

#include <elf.h>
#include <stddef.h>

int compilations, nvrtc_minor, newest_architecture = 120;

// A cubin with no symbol.
static const struct Cubin { Elf64_Ehdr header; Elf64_Shdr sections[3]; Elf64_Sym nothing; } CUBIN = {
    {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT}, .e_version = EV_CURRENT,
     .e_shoff = sizeof(Elf64_Ehdr), .e_shentsize = sizeof(Elf64_Shdr), .e_shnum = 3},
    {{0}, {.sh_type = SHT_SYMTAB, .sh_offset = offsetof(struct Cubin, nothing), .sh_size = sizeof(Elf64_Sym), .sh_link = 2}, {.sh_type = SHT_STRTAB}},
};
static const char LOG[] = "kernel.cu(1): error: planted";
static int failed;

const char* nvrtcGetErrorString(int status) { return "NVRTC_ERROR_PLANTED"; }
int nvrtcVersion(int* major, int* minor) { ENTER; return *major = 13, *minor = nvrtc_minor, 0; }
int nvrtcGetNumSupportedArchs(int* count) { ENTER; return *count = (newest_architecture - 70) / 10, 0; }

int nvrtcGetSupportedArchs(int* out) {
    for (int architecture = 80; architecture <= newest_architecture; architecture += 10) *out++ = architecture;
    return 0;
}

int nvrtcCreateProgram(void** program) { ENTER; return live_objects++, 0; }
int nvrtcDestroyProgram(void** program) { ENTER; return live_objects--, 0; }
int nvrtcCompileProgram(void* program) { failed = 1; ENTER; return compilations++, failed = 0; }
int nvrtcGetProgramLogSize(void* program, size_t* size) { ENTER; return *size = failed ? sizeof LOG : 1, 0; }
int nvrtcGetProgramLog(void* program, char* log) { ENTER; return strcpy(log, failed ? LOG : ""), 0; }
int nvrtcGetCUBINSize(void* program, size_t* size) { ENTER; return *size = sizeof CUBIN, 0; }
int nvrtcGetCUBIN(void* program, char* cubin) { ENTER; return memcpy(cubin, &CUBIN, sizeof CUBIN), 0; }

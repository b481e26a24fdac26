// The Metal device, and the buffers that it makes.
#include "device.h"

#include <sys/mman.h>
#include <unistd.h>

#include "foundation.h"

namespace {

struct Device : Object {
  Device() : Object("MTLDevice") {}
  Object *name() { return autorelease(new String(knob("paravirtual") ? "Apple Paravirtual device" : "Metal stand-in")); }
  uint64_t working_set() { return knob("working-set"); }
  unsigned long largest_buffer() { return knob("largest-buffer"); }
  unsigned long threadgroup_memory() { return threadgroup_memory_limit; }
  Object *new_queue() { return new_command_queue(); }

  bool supports(long family) {
    const long before_apple_1 = 1000;
    // A virtual Mac's GPU claims no more than Apple5, whatever it can do.
    if (knob("paravirtual")) return family > before_apple_1 && family <= before_apple_1 + 5;
    return family > before_apple_1 && family <= before_apple_1 + knob("apple-family");
  }

  Object *new_library(Object *source, Object *options, Object **error) { return ::new_library(source, options, error); }
  Object *new_pipeline(Object *function, unsigned long options, Object **reflection, Object **error) {
    return ::new_pipeline(function, options, reflection, error);
  }

  bool grants(unsigned long length, unsigned long options) {
    if (options != 0) misuse("the stand-in models only shared, tracked buffers");
    return length > 0 && length <= largest_buffer() && !take("refused-buffers");
  }

  Object *new_buffer(unsigned long length, unsigned long options) {
    if (!grants(length, options)) return nullptr;
    void *bytes = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return bytes == MAP_FAILED ? nullptr : new Buffer(static_cast<char *>(bytes), length, true);
  }

  Object *new_buffer_over(char *bytes, unsigned long length, unsigned long options, void *deallocator) {
    if (deallocator) misuse("the stand-in calls no deallocator");
    const bool whole_pages = (reinterpret_cast<uintptr_t>(bytes) | length) % getpagesize() == 0;
    return whole_pages && grants(length, options) ? new Buffer(bytes, length, false) : nullptr;
  }

  const Methods &methods() const override {
    static const Methods table = {
        {"name", method<&Device::name>},
        {"supportsFamily:", method<&Device::supports>},
        {"recommendedMaxWorkingSetSize", method<&Device::working_set>},
        {"maxBufferLength", method<&Device::largest_buffer>},
        {"maxThreadgroupMemoryLength", method<&Device::threadgroup_memory>},
        {"newCommandQueue", method<&Device::new_queue>},
        {"newLibraryWithSource:options:error:", method<&Device::new_library>},
        {"newComputePipelineStateWithFunction:options:reflection:error:", method<&Device::new_pipeline>},
        {"newBufferWithLength:options:", method<&Device::new_buffer>},
        {"newBufferWithBytesNoCopy:length:options:deallocator:", method<&Device::new_buffer_over>},
    };
    return table;
  }
};

}  // namespace

void Buffer::deallocate() {
  if (owned) {
    munmap(bytes, length);
  } else if (msync(bytes, length, MS_ASYNC) != 0) {
    misuse("memory was unmapped before the buffer over it was released");
  }
}

const Methods &Buffer::methods() const {
  static const Methods table = {{"contents", method<&Buffer::contents>}};
  return table;
}

extern "C" {

Object *MTLCreateSystemDefaultDevice() {
  auto lock = enter();
  const char *relaxed = getenv("AGX_RELAX_CDM_CTXSTORE_TIMEOUT");
  knob("relaxed-watchdog") = relaxed && atoi(relaxed);
  return knob("default-device") ? new Device : nullptr;
}

Object *MTLCopyAllDevices() {
  auto lock = enter();
  Array *all = new Array;
  for (long i = 0; i < knob("listed-devices"); i++) all->adopt(new Device);
  return all;
}
}

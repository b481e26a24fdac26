#include "memory.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

struct History {
  // Of the reads before the last, only the one that is hardest to order is kept.
  Moment write, last_read, kept_read;
};

namespace {

std::vector<Region> watched;

bool same_simd_group(const Moment &a, const Moment &b) {
  return a.group == b.group && a.thread / simd_width == b.thread / simd_width;
}

// Lanes get no order from running in step: the language promises none without a barrier.
bool is_ordered(const Moment &earlier, const Moment &now, Space space) {
  if (earlier.group == 0) return true;
  if (earlier.group != now.group) return space == Space::Threadgroup;
  return earlier.thread == now.thread || earlier.group_barriers != now.group_barriers ||
         (same_simd_group(earlier, now) && earlier.simd_barriers != now.simd_barriers);
}

// Ranks an earlier access by what it would take to order it: nothing, a SIMD-group barrier,
// a threadgroup barrier, or the end of the dispatch.
int separation(const Moment &earlier, const Moment &now, Space space) {
  if (is_ordered(earlier, now, space)) return 0;
  return same_simd_group(earlier, now) ? 1 : earlier.group == now.group ? 2 : 3;
}

[[noreturn]] void race(const char *verb, const Region &region, size_t offset, const Moment &other, const char *did) {
  fault(std::string(verb) + " byte " + std::to_string(offset) + " of " + region.name + ", which thread " +
        std::to_string(other.thread) + " of threadgroup " + std::to_string(other.group - 1) + " " + did +
        " with no barrier between");
}

size_t distance(const Region &region, const char *address) {
  return std::min(std::abs(address - region.start), std::abs(address - region.start - ptrdiff_t(region.length)));
}

bool is_program_constant(const char *address) {
  Dl_info found, program;
  return dladdr(address, &found) && dladdr(reinterpret_cast<void *>(current_kernel().entry), &program) && found.dli_fbase == program.dli_fbase &&
         std::ranges::none_of(current_kernel().variables, [&](auto &v) { return size_t(address - v.start + 64) < v.size + 4096; });
}

// Returns null for the thread's own memory, and for the program's constants.
const Region *locate(const char *verb, const char *address, size_t size, size_t alignment) {
  if (is_private(address)) return nullptr;
  if (current_kernel().strict && reinterpret_cast<uintptr_t>(address) & (alignment - 1)) {
    fault(std::string(verb) + " " + std::to_string(size) + " bytes that are not aligned to " + std::to_string(alignment));
  }
  for (const Region &region : watched) {
    if (address >= region.start && address + size <= region.start + region.length) return &region;
  }
  if (is_program_constant(address)) return nullptr;
  if (watched.empty()) fault(std::string(verb) + " memory, and has none");
  const Region &nearest = *std::min_element(watched.begin(), watched.end(), [&](const Region &a, const Region &b) {
    return distance(a, address) < distance(b, address);
  });
  fault("overruns " + nearest.name + ": it " + verb + " at byte " + std::to_string(address - nearest.start) + " of " +
        std::to_string(nearest.length));
}

}  // namespace

WatchedMemory::WatchedMemory(const std::vector<Region> &regions) {
  watched = regions;
  // One buffer may be bound several times. The first match is used, so it must be a writable one.
  std::partition(watched.begin(), watched.end(), [](const Region &region) { return region.writable; });
  for (Region &region : watched) {
    if (!region.writable) continue;
    void *zeros = mmap(nullptr, region.length * sizeof(History), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (zeros == MAP_FAILED) {
      perror("the Metal stand-in cannot watch a buffer this large");
      abort();
    }
    region.history = static_cast<History *>(zeros);
  }
}

WatchedMemory::~WatchedMemory() {
  for (const Region &region : watched) {
    if (region.history) munmap(region.history, region.length * sizeof(History));
  }
  watched.clear();
}

// mslc puts a call to one of these before each access.
extern "C" {

void standin_read(const char *address, size_t size, size_t alignment) {
  const Region *region = locate("reads", address, size, alignment);
  if (!region || !region->writable) return;
  const Space space = region->space;
  const Moment now = current_moment(space);
  for (size_t offset = address - region->start, end = offset + size; offset < end; offset++) {
    History &byte = region->history[offset];
    if (space == Space::Threadgroup && byte.write.group != now.group) {
      if (current_kernel().strict) fault("reads byte " + std::to_string(offset) + " of " + region->name + " before it is written: is a barrier missing?");
      // That is harmless if the value is dropped, and otherwise a NaN shows in the output.
      region->start[offset] = char(0xff);
    }
    if (!is_ordered(byte.write, now, space)) race("reads", *region, offset, byte.write, "wrote");
    if (separation(byte.last_read, now, space) > separation(byte.kept_read, now, space)) byte.kept_read = byte.last_read;
    byte.last_read = now;
  }
}

void standin_write(const char *address, size_t size, size_t alignment) {
  const Region *region = locate("writes", address, size, alignment);
  if (!region) return;
  if (!region->writable) fault("writes to " + region->name + ", which is read-only");
  const Space space = region->space;
  const Moment now = current_moment(space);
  for (size_t offset = address - region->start, end = offset + size; offset < end; offset++) {
    History &byte = region->history[offset];
    // Many kernels have all lanes store one result.
    if (current_kernel().strict && !is_ordered(byte.write, now, space)) race("writes", *region, offset, byte.write, "wrote");
    for (const Moment &read : {byte.last_read, byte.kept_read}) {
      if (!is_ordered(read, now, space)) race("writes", *region, offset, read, "read");
    }
    byte.write = now;
  }
}

void *standin_atomic(char *address, size_t size) {
  const Region *region = locate("updates", address, size, size);
  if (region && region->history && region->space == Space::Threadgroup) {
    for (size_t i = 0; i < size; i++) region->history[address - region->start + i].write = current_moment(region->space);
  }
  return address;
}
}

// Checks every access that a kernel makes outside its own thread's memory: its bounds, its
// alignment, and that a barrier orders it against other threads' use of the same bytes.
#pragma once

#include "threads.h"

struct History;

// A whole buffer, or one threadgroup variable.
struct Region {
  std::string name;
  char *start;
  size_t length;
  Space space;
  bool writable;
  // One for each byte of a writable region.
  History *history = nullptr;
};

// Accesses are checked against these regions while it lives, which is for one dispatch.
struct WatchedMemory {
  explicit WatchedMemory(const std::vector<Region> &regions);
  ~WatchedMemory();
};

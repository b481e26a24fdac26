// Metal source, compiled by mslc to native code and loaded.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

struct Parameter {
  enum Source { Buffer, GroupPosition, SimdGroupIndex, LaneIndex };
  std::string name;
  Source source;
  // The rest describes a buffer. Only a reference has a size.
  unsigned index = 0;
  bool writable = false;
  size_t size = 0;
};

struct ThreadgroupVariable {
  std::string name;
  char *start;
  size_t size;
};

struct Kernel {
  std::string name;
  // Takes one word for each parameter.
  void (*entry)(const uint64_t *);
  std::vector<Parameter> parameters;
  std::vector<ThreadgroupVariable> variables;
};

using Program = std::map<std::string, Kernel>;

// Returns null, and the compiler's message, if source does not compile. A program is never unloaded.
const Program *compile(const std::string &source, std::string &message);

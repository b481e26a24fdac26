#pragma once

#include <string>

namespace poplar {

struct DebugContext {
  DebugContext() = default;
  DebugContext(const char *name) : name(name) {}
  DebugContext(std::string name) : name(std::move(name)) {}

  std::string name;
};

} // namespace poplar

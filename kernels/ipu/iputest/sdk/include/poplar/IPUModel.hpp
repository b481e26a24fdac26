#pragma once

#include <poplar/Device.hpp>

namespace poplar {

struct IPUModel {
  explicit IPUModel(const char *version);
  Device createDevice() { return {TargetType::IPU_MODEL, 0}; }

  bool compileIPUCode = true;
};

} // namespace poplar

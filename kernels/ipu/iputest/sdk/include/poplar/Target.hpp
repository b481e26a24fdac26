#pragma once

#include <poplar/TargetType.hpp>

namespace poplar {

// The figures are a GC200's.
class Target {
public:
  explicit Target(TargetType type) : type(type) {}

  TargetType getTargetType() const { return type; }
  unsigned getNumTiles() const { return 1472; }
  unsigned getBytesPerTile() const { return 638976; }
  double getTileClockFrequency() const { return 1.33e9; }

private:
  TargetType type;
};

} // namespace poplar

#pragma once

#include <poplar/Target.hpp>
#include <memory>

namespace poplar {

class Device {
public:
  Device(TargetType type, unsigned id) : target(type), id(id) {}
  Device(Device &&) = default;
  Device &operator=(Device &&) = default;

  unsigned getId() const { return id; }
  const Target &getTarget() const { return target; }
  bool attach() const;
  bool isAttached() const { return claim != nullptr; }

private:
  struct Claim;

  Target target;
  unsigned id;
  mutable std::shared_ptr<Claim> claim;
};

} // namespace poplar

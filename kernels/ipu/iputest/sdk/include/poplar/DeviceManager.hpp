#pragma once

#include <poplar/Device.hpp>
#include <vector>

namespace poplar {

class DeviceManager {
public:
  static DeviceManager createDeviceManager() { return {}; }
  std::vector<Device> getDevices(TargetType type, unsigned requiredNumIPUs) const;
};

} // namespace poplar

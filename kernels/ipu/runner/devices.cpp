#include "devices.hpp"

#include <poplar/DeviceManager.hpp>
#include <poplar/IPUModel.hpp>
#include <poplar/TargetType.hpp>

#include <chrono>
#include <thread>

#include "failure.hpp"

namespace kfarm {

Candidates Candidates::model() {
  poplar::IPUModel model("ipu2");
  // Device code would serve only the memory and cycle estimates, which are not used.
  model.compileIPUCode = false;
  Candidates candidates;
  candidates.devices.push_back(model.createDevice());
  return candidates;
}

Candidates Candidates::among(const std::string &ids) {
  Candidates candidates;
  const auto manager = poplar::DeviceManager::createDeviceManager();
  for (poplar::Device &device : manager.getDevices(poplar::TargetType::IPU, 1)) {
    if (("," + ids + ",").find("," + std::to_string(device.getId()) + ",") != std::string::npos) {
      candidates.devices.push_back(std::move(device));
    }
  }
  if (candidates.devices.empty()) {
    throw NoDevice("Poplar finds no IPU with the ID " + ids);
  }
  return candidates;
}

void Candidates::attach(double waitSeconds) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>(waitSeconds);
  for (;;) {
    for (const poplar::Device &device : devices) {
      tried = &device;
      if (device.attach()) {
        return;
      }
    }
    tried = nullptr;
    if (Clock::now() >= deadline) {
      throw AllBusy("other processes hold every IPU that may be used (" + std::to_string(devices.size()) + ")");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
}

} // namespace kfarm

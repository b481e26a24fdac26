// Finds the IPUs that a job may use, and waits for one of them.
#pragma once

#include <poplar/Device.hpp>
#include <poplar/Target.hpp>

#include <string>
#include <vector>

namespace kfarm {

// Candidates are devices that can all run one executable.
class Candidates {
public:
  static Candidates model();
  // Throws NoDevice unless Poplar knows one of the comma-separated IDs.
  static Candidates among(const std::string &ids);

  // Compiling needs only the target, so it leaves the IPUs to others.
  const poplar::Target &target() const { return devices.front().getTarget(); }
  // Throws AllBusy if none comes free in time.
  void attach(double waitSeconds);
  // The attached device, or the one that failed while attaching, or null.
  const poplar::Device *current() const { return tried; }

private:
  std::vector<poplar::Device> devices;
  const poplar::Device *tried = nullptr;
};

} // namespace kfarm

// The devices and faults that POPLAR_DOUBLE_* variables ask for. scenario.go sets them.
#include <poplar/DeviceManager.hpp>
#include <poplar/IPUModel.hpp>
#include <poplar/exceptions.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "internal.hpp"

namespace poplar {

std::string setting(const std::string &name) {
  const char *value = std::getenv(("POPLAR_DOUBLE_" + name).c_str());
  return value != nullptr ? value : "";
}

std::string toString(RecoveryAction action) {
  static const char *const names[] = {"IPU_RESET", "LINK_RESET", "PARTITION_RESET", "FULL_RESET"};
  return names[static_cast<int>(action)];
}

void failIfAsked(const std::string &point) {
  if (setting("FAIL_AT") != point) {
    return;
  }
  const std::string fault = setting("FAULT"), what = "injected \"" + fault + "\"\nat " + point;
  for (const auto action : {RecoveryAction::IPU_RESET, RecoveryAction::LINK_RESET, RecoveryAction::PARTITION_RESET,
                            RecoveryAction::FULL_RESET}) {
    if (fault == toString(action)) {
      throw recoverable_runtime_error(action, what);
    }
  }
  if (fault == "memory") {
    throw graph_memory_allocation_error(what);
  } else if (fault == "stream") {
    throw stream_memory_allocation_error(what);
  } else if (fault == "link") {
    throw link_error(what);
  } else if (fault == "constraints") {
    throw memory_elem_constraints_error(what);
  } else if (fault == "application") {
    throw application_runtime_error(what);
  } else if (fault == "unrecoverable") {
    throw unrecoverable_runtime_error(what);
  } else if (fault == "unknown") {
    throw unknown_runtime_error(what);
  } else if (fault == "system") {
    throw system_runtime_error(what);
  }
  std::fprintf(stderr, "%s\n", what.c_str());
  while (fault == "hang") {
    pause();
  }
  std::abort();
}

// A lock on a file stands for the driver's, so processes really do exclude each other.
struct Device::Claim {
  ~Claim() {
    if (descriptor >= 0) {
      close(descriptor);
    }
  }

  int descriptor = -1;
};

bool Device::attach() const {
  failIfAsked("attach");
  const auto attempt = std::make_shared<Claim>();
  if (target.getTargetType() == TargetType::IPU && !setting("STATE").empty()) {
    const std::string path = setting("STATE") + "/ipu" + std::to_string(id);
    attempt->descriptor = open(path.c_str(), O_CREAT | O_RDONLY | O_CLOEXEC, 0600);
    if (flock(attempt->descriptor, LOCK_EX | LOCK_NB) != 0) {
      return false;
    }
  }
  claim = attempt;
  return true;
}

std::vector<Device> DeviceManager::getDevices(TargetType type, unsigned requiredNumIPUs) const {
  const unsigned long count = setting("DEVICES").empty() ? 2 : std::stoul(setting("DEVICES"));
  std::vector<Device> devices;
  for (unsigned id = 0; id < count && type == TargetType::IPU && requiredNumIPUs == 1; ++id) {
    devices.emplace_back(type, id);
  }
  return devices;
}

IPUModel::IPUModel(const char *version) {
  if (std::string(version) != "ipu2") {
    throw poplar_error(std::string("the double has no model of ") + version);
  }
}

} // namespace poplar

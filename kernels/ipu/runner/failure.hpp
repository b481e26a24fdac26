// Sorts exceptions into the classes by which the Go back end decides how a job ends.
#pragma once

#include <stdexcept>

#include "message.hpp"

namespace kfarm {

struct NoDevice : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct AllBusy : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A kernel's library or codelets cannot be loaded.
struct Unbuilt : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Call only while a std::exception is being handled.
Reply describeCurrentFailure();

} // namespace kfarm

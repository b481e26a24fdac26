// Turns the description of a kernel into an executable with two programs.
#pragma once

#include <poplar/Executable.hpp>
#include <poplar/Target.hpp>

#include <string>

#include "message.hpp"

namespace kfarm {

// The untimed work that a kernel needs once, after its inputs are written.
constexpr unsigned prepareProgram = 0;
// The kernel, repeated as often as repeatsTensor says, with the total in cyclesTensor.
constexpr unsigned timedProgram = 1;

constexpr const char *repeatsTensor = "repeats";
constexpr const char *cyclesTensor = "cycles";

inline std::string writeHandle(const std::string &tensor) { return "write-" + tensor; }
inline std::string readHandle(const std::string &tensor) { return "read-" + tensor; }

enum class Counting { None, Cycles };

poplar::Executable compilePrograms(const poplar::Target &target, const Request &description, Counting counting);

} // namespace kfarm

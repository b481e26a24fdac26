// Keeps compiled graphs in files. The Go back end names them, and locks each while it is in use here.
#pragma once

#include <poplar/Executable.hpp>

#include <optional>
#include <string>

namespace kfarm {

// A missing or damaged file gives nothing.
std::optional<poplar::Executable> loadExecutable(const std::string &path);

// A failure is only logged, since the job can run without the cache.
void saveExecutable(const poplar::Executable &executable, const std::string &path);

} // namespace kfarm

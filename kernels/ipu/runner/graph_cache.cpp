#include "graph_cache.hpp"

#include <cstdio>
#include <fstream>
#include <stdexcept>

namespace kfarm {

std::optional<poplar::Executable> loadExecutable(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    return std::nullopt;
  }
  try {
    return poplar::Executable::deserialize(file);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "compiling again, since %s is unusable: %s\n", path.c_str(), error.what());
    return std::nullopt;
  }
}

void saveExecutable(const poplar::Executable &executable, const std::string &path) {
  // The final name appears only once the file is whole.
  const std::string partial = path + ".partial";
  try {
    std::ofstream file(partial, std::ios::binary);
    executable.serialize(file);
    file.close();
    if (!file || std::rename(partial.c_str(), path.c_str()) != 0) {
      throw std::runtime_error("the file cannot be written");
    }
  } catch (const std::exception &error) {
    std::remove(partial.c_str());
    std::fprintf(stderr, "not caching the graph in %s: %s\n", path.c_str(), error.what());
  }
}

} // namespace kfarm

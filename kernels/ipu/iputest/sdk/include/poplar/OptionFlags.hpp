#pragma once

#include <string>
#include <utility>
#include <vector>

namespace poplar {

class OptionFlags {
public:
  void set(const std::string &option, const std::string &value) { settings.emplace_back(option, value); }

  std::vector<std::pair<std::string, std::string>> settings;
};

} // namespace poplar

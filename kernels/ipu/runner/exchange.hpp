// The file, inherited from the Go back end, through which tensors pass.
#pragma once

#include <cstddef>
#include <utility>

namespace kfarm {

class Exchange {
public:
  Exchange();
  ~Exchange();
  Exchange(const Exchange &) = delete;
  Exchange &operator=(const Exchange &) = delete;

  // The start and end of a part of the file.
  std::pair<char *, char *> range(std::size_t offset, std::size_t bytes) const;

private:
  char *mapping = nullptr;
  std::size_t size = 0;
};

} // namespace kfarm

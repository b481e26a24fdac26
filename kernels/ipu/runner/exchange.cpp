#include "exchange.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace kfarm {

Exchange::Exchange() {
  constexpr int descriptor = 3;
  struct stat status {};
  void *memory = MAP_FAILED;
  if (fstat(descriptor, &status) == 0) {
    size = static_cast<std::size_t>(status.st_size);
    memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  }
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "mapping the tensors' file");
  }
  mapping = static_cast<char *>(memory);
}

Exchange::~Exchange() { munmap(mapping, size); }

std::pair<char *, char *> Exchange::range(std::size_t offset, std::size_t bytes) const {
  if (offset > size || bytes > size - offset) {
    throw std::invalid_argument("the range lies outside the tensors' file");
  }
  return {mapping + offset, mapping + offset + bytes};
}

} // namespace kfarm

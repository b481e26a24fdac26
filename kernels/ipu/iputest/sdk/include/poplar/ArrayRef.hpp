#pragma once

#include <initializer_list>
#include <vector>

namespace poplar {

template <typename T> struct ArrayRef {
  ArrayRef() = default;
  ArrayRef(const std::vector<T> &items) : items(items) {}
  ArrayRef(const std::initializer_list<T> &items) : items(items) {}

  std::vector<T> items;
};

} // namespace poplar

#pragma once

#include <poplar/ArrayRef.hpp>
#include <poplar/Type.hpp>
#include <cstddef>
#include <memory>
#include <vector>

namespace poplar {

struct Variable;

// A strided view of a variable. Views of one variable alias.
class Tensor {
public:
  Type elementType() const;
  std::vector<std::size_t> shape() const { return extents; }
  std::size_t dim(unsigned i) const;
  unsigned rank() const { return static_cast<unsigned>(extents.size()); }
  std::size_t numElements() const;

  Tensor operator[](std::size_t i) const;
  Tensor dimShuffle(ArrayRef<unsigned> permutation) const;
  Tensor expand(ArrayRef<std::size_t> indices) const;
  // Unlike Poplar's, this needs a view whose elements are in order.
  Tensor reshape(ArrayRef<std::size_t> shape) const;
  // Unlike Poplar's, the flat view of a shuffled one serves only to be sliced and given to the host.
  Tensor flatten() const;
  Tensor slice(std::size_t begin, std::size_t end) const;

  std::shared_ptr<Variable> variable;
  std::size_t offset = 0;
  std::vector<std::size_t> extents, strides;
  // If this is set, offset counts its elements and not the variable's.
  std::shared_ptr<Tensor> unflattened = nullptr;
};

} // namespace poplar

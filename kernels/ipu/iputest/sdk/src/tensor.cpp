#include <poplar/exceptions.hpp>

#include "internal.hpp"

namespace poplar {
namespace {

std::size_t productOf(const Shape &shape) {
  std::size_t product = 1;
  for (const std::size_t extent : shape) {
    product *= extent;
  }
  return product;
}

bool inOrder(const Tensor &t) {
  std::size_t expected = 1;
  for (unsigned axis = t.rank(); axis-- > 0; expected *= t.extents[axis]) {
    if (t.extents[axis] != 1 && t.strides[axis] != expected) {
      return false;
    }
  }
  return true;
}

} // namespace

std::string describe(const Tensor &t) {
  static const char *const typeNames[] = {"bool", "unsigned", "half", "float"};
  std::string text = std::string(typeNames[t.elementType().id]) + " " + t.variable->name + "[";
  for (unsigned axis = 0; axis < t.rank(); ++axis) {
    text += (axis > 0 ? "," : "") + std::to_string(t.extents[axis]);
  }
  return text + "]";
}

void requireStrided(const Tensor &t) {
  if (t.unflattened) {
    throw poplar_error("the double can give only the host the flat view of the shuffled " + describe(*t.unflattened));
  }
}

Type Tensor::elementType() const {
  if (!variable) {
    throw poplar_error("the tensor is not part of a graph");
  }
  return variable->type;
}

std::size_t Tensor::numElements() const { return productOf(extents); }

std::size_t Tensor::dim(unsigned i) const {
  if (i >= rank()) {
    throw poplar_error(describe(*this) + " has no dimension " + std::to_string(i));
  }
  return extents[i];
}

Tensor Tensor::operator[](std::size_t i) const {
  requireStrided(*this);
  if (i >= dim(0)) {
    throw poplar_error("index " + std::to_string(i) + " is outside " + describe(*this));
  }
  return {variable, offset + i * strides[0], Shape(extents.begin() + 1, extents.end()),
          Shape(strides.begin() + 1, strides.end())};
}

Tensor Tensor::dimShuffle(ArrayRef<unsigned> permutation) const {
  requireStrided(*this);
  Tensor view{variable, offset, {}, {}};
  unsigned seen = 0;
  for (const unsigned axis : permutation.items) {
    view.extents.push_back(dim(axis));
    view.strides.push_back(strides[axis]);
    seen |= 1u << axis;
  }
  if (view.rank() != rank() || seen + 1 != 1u << rank()) {
    throw poplar_error("dimShuffle needs a permutation of the dimensions of " + describe(*this));
  }
  return view;
}

Tensor Tensor::expand(ArrayRef<std::size_t> indices) const {
  if (indices.items.size() != 1 || indices.items[0] > rank()) {
    throw poplar_error("expand needs one position within " + describe(*this));
  }
  const auto position = static_cast<std::ptrdiff_t>(indices.items[0]);
  Tensor view = *this;
  view.extents.insert(view.extents.begin() + position, 1);
  view.strides.insert(view.strides.begin() + position, 0);
  return view;
}

Tensor Tensor::reshape(ArrayRef<std::size_t> shape) const {
  requireStrided(*this);
  if (productOf(shape.items) != numElements()) {
    throw poplar_error("reshape would change the number of elements of " + describe(*this));
  }
  if (!inOrder(*this)) {
    throw poplar_error("the double cannot reshape the shuffled view " + describe(*this));
  }
  Tensor view{variable, offset, shape.items, shape.items};
  std::size_t stride = 1;
  for (unsigned axis = view.rank(); axis-- > 0; stride *= view.extents[axis]) {
    view.strides[axis] = stride;
  }
  return view;
}

Tensor Tensor::flatten() const {
  return inOrder(*this) ? reshape({numElements()}) : Tensor{variable, 0, {numElements()}, {1}, std::make_shared<Tensor>(*this)};
}

Tensor Tensor::slice(std::size_t begin, std::size_t end) const {
  if (begin > end || end > dim(0)) {
    throw poplar_error("the slice is outside " + describe(*this));
  }
  Tensor view = *this;
  view.offset += begin * strides[0];
  view.extents[0] = end - begin;
  return view;
}

Tensor broadcastTo(const Tensor &t, const Shape &shape) {
  Tensor view = t;
  while (view.rank() < shape.size()) {
    view = view.expand({0});
  }
  for (unsigned axis = 0; axis < shape.size(); ++axis) {
    if (view.extents[axis] == 1) {
      view.extents[axis] = shape[axis];
      view.strides[axis] = 0;
    }
  }
  if (view.extents != shape) {
    throw poplar_error(describe(t) + " does not broadcast to the shape of the result");
  }
  return view;
}

} // namespace poplar

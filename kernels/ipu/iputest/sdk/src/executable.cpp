// Serialized executables. One transfer function a type serves both directions.
#include <poplar/Executable.hpp>
#include <poplar/exceptions.hpp>

#include <algorithm>
#include <istream>
#include <ostream>
#include <type_traits>

#include "internal.hpp"

namespace poplar {
namespace {

class Archive {
public:
  Archive(std::istream *in, std::ostream *out) : in(in), out(out) {}

  void transfer(Image &image) {
    std::string package = packageHash();
    list(package);
    if (package != packageHash()) {
      throw poplar_error("the executable is from another package");
    }
    transfer(image.target);
    list(image.programs);
    list(image.handles);
  }

private:
  template <typename T> void transfer(T &plain) {
    static_assert(std::is_trivially_copyable_v<T>);
    char *bytes = reinterpret_cast<char *>(&plain);
    if (in != nullptr ? !in->read(bytes, sizeof plain) : !out->write(bytes, sizeof plain)) {
      throw poplar_error("the executable's stream ends early");
    }
  }

  // Grows item by item, so that a damaged length meets the end of the stream and not of memory.
  template <typename List> void list(List &items) {
    std::size_t size = items.size();
    transfer(size);
    items.resize(std::min(size, items.size()));
    for (std::size_t i = 0; i < size; ++i) {
      items.resize(std::max(i + 1, items.size()));
      transfer(items[i]);
    }
  }

  // A variable is spelled out where it first appears, and numbered after that.
  void transfer(std::shared_ptr<Variable> &variable) {
    auto number = static_cast<std::size_t>(std::find(seen.begin(), seen.end(), variable) - seen.begin());
    transfer(number);
    if (number == seen.size()) {
      seen.push_back(in != nullptr ? std::make_shared<Variable>() : variable);
      Variable &fresh = *seen.back();
      transfer(fresh.type);
      transfer(fresh.size);
      list(fresh.name);
      transfer(fresh.isConstant);
      transfer(fresh.constant);
    }
    variable = seen.at(number);
  }

  void transfer(Tensor &t) {
    transfer(t.variable);
    transfer(t.offset);
    list(t.extents);
    list(t.strides);
  }

  void transfer(Program &program) {
    transfer(program.kind);
    list(program.tensors);
    list(program.numbers);
    list(program.children);
  }

  void transfer(HostHandle &handle) {
    list(handle.name);
    transfer(handle.writes);
    transfer(handle.tensor);
    transfer(handle.first);
    transfer(handle.count);
  }

  std::istream *in;
  std::ostream *out;
  std::vector<std::shared_ptr<Variable>> seen;
};

} // namespace

void Executable::serialize(std::ostream &out) const {
  if (image->target != TargetType::IPU) {
    throw poplar_error("only an IPU's executable can be serialized");
  }
  Archive(nullptr, &out).transfer(*image);
}

Executable Executable::deserialize(std::istream &in) {
  const auto image = std::make_shared<Image>();
  Archive(&in, nullptr).transfer(*image);
  return Executable(image);
}

} // namespace poplar

#pragma once

#include <iosfwd>
#include <memory>

namespace poplar {

struct Image;

class Executable {
public:
  explicit Executable(std::shared_ptr<Image> image) : image(std::move(image)) {}
  Executable(Executable &&) = default;
  Executable &operator=(Executable &&) = default;

  void serialize(std::ostream &out) const;
  static Executable deserialize(std::istream &in);

  std::shared_ptr<Image> image;
};

} // namespace poplar

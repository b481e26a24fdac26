#pragma once

namespace poplar {

struct Type {
  int id = -1;

  bool operator==(const Type &other) const { return id == other.id; }
  bool operator!=(const Type &other) const { return id != other.id; }
};

inline constexpr Type BOOL{0}, UNSIGNED_INT{1}, HALF{2}, FLOAT{3};

} // namespace poplar

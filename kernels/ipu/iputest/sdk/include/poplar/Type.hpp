#pragma once

namespace poplar {

struct Type {
  int id = -1;

  bool operator==(const Type &other) const { return id == other.id; }
  bool operator!=(const Type &other) const { return id != other.id; }
};

inline constexpr Type BOOL{0}, UNSIGNED_INT{1}, HALF{2}, FLOAT{3};
// The double refuses a tensor of these.
inline constexpr Type INT{4}, SHORT{5}, UNSIGNED_SHORT{6}, SIGNED_CHAR{7}, UNSIGNED_CHAR{8};

} // namespace poplar

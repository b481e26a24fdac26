#pragma once

namespace poplar {

enum class SyncType { INTERNAL, EXTERNAL };

} // namespace poplar

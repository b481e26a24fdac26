// SIMD-group functions, each done at once for all lanes.
#pragma once

#include <cstdint>

#include "../include/standin_operations.h"

// lanes points to the values of each lane.
void perform(Operation operation, uint64_t uniform, float *const *lanes);

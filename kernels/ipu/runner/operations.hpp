// Each operation adds its tensors and programs, as the Go back end describes them.
#pragma once

#include "builder.hpp"
#include "message.hpp"

namespace kfarm {

void addAttentionForward(Builder &builder, const Request &description);
void addAttentionBackward(Builder &builder, const Request &description);
void addAttentionRowSums(Builder &builder, const Request &description);
void addLoaded(Builder &builder, const Request &description);

} // namespace kfarm

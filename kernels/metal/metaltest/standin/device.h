// The Metal objects that commands refer to.
#pragma once

#include "object.h"
#include "program.h"

struct Buffer : Object {
  Buffer(char *bytes, size_t length, bool owned) : Object("MTLBuffer"), bytes(bytes), length(length), owned(owned) {}
  void *contents() { return bytes; }
  void deallocate() override;
  const Methods &methods() const override;

  char *bytes;
  size_t length;
  bool owned;
};

struct Pipeline : Object {
  explicit Pipeline(const Kernel *kernel) : Object("MTLComputePipelineState"), kernel(kernel) {}
  unsigned long max_threads() { return knob("max-threads"); }
  unsigned long execution_width();
  const Methods &methods() const override;

  const Kernel *kernel;
};

Object *new_command_queue();

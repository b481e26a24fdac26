// The Metal objects that commands refer to.
#pragma once

#include <functional>
#include <map>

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

const size_t threadgroup_memory_limit = 32 << 10;

struct Function : Object {
  explicit Function(Kernel kernel) : Object("MTLFunction"), kernel(std::move(kernel)) {}
  Object *constants_dictionary();
  // Pipelines of one kernel share its code, so each writes its own values there before it runs.
  void apply_constants() const;
  const Methods &methods() const override;

  Kernel kernel;
  bool specialized = false;
  std::map<int, std::string> values;
};

struct Pipeline : Object {
  explicit Pipeline(Function *function) : Object("MTLComputePipelineState"), function(hold(function)) {}
  unsigned long max_threads() { return function->kernel.max_threads ? function->kernel.max_threads : knob("max-threads"); }
  unsigned long execution_width();
  unsigned long static_memory();
  const Methods &methods() const override;

  Function *function;
};

Object *new_command_queue();
// Adds work that needs an encoder of its own to a command buffer, which keeps the objects that it uses.
void encode_native(Object *command_buffer, std::vector<Object *> used, std::function<void()> work);
Object *new_library(Object *source, Object *options, Object **error);
Object *new_pipeline(Object *function, unsigned long options, Object **reflection, Object **error);

// Metal source, compiled by mslc to native code and loaded.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../include/standin_operations.h"

struct Source {
  std::string text;
  // The value of __METAL_VERSION__.
  int version;
  bool strict;
};

struct Parameter {
  // attribute is "buffer", "threadgroup" or the name of a built-in value.
  std::string name, attribute;
  int index;
  bool used;
  // An MTLDataType. Only a reference has a size.
  int type;
  size_t size;
  bool writable;
};

struct Constant {
  std::string name;
  int index, type;
  size_t size;
  // Each is null unless the kernel reads it.
  char *value;
  bool *defined;
};

struct ThreadgroupVariable {
  std::string name;
  char *start;
  size_t size;
};

struct Kernel {
  std::string name;
  bool strict;
  void (*entry)(const standin_argument *);
  void (*describe)();
  std::vector<Parameter> parameters;
  std::vector<Constant> constants;
  std::vector<ThreadgroupVariable> variables;
  // Its max_total_threads_per_threadgroup, or 0.
  unsigned long max_threads;
  // Why it has no code, if it has none.
  std::string failure;
};

// On success, output has the names of the kernels, one to a line. Otherwise it is the compiler's message.
bool check(const Source &source, std::string &output);

// Its code is never unloaded.
Kernel compile(const Source &source, const std::string &name);

// Reads the parameters again, which may depend on the function constants' present values.
void describe(Kernel &kernel);

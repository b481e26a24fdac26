// Runs a grid: one threadgroup at a time, with a fiber for each of its threads.
#pragma once

#include "program.h"

const unsigned simd_width = 32;

enum class Space { Device, Threadgroup };

// Who is running, and how many barriers on one address space it has passed.
struct Moment {
  // Threadgroups are numbered from 1, so a zeroed Moment is nobody.
  uint32_t group, thread;
  uint32_t group_barriers, simd_barriers;
};

Moment current_moment(Space space);

// Reports whether address is in the running thread's own memory.
bool is_private(const char *address);

// Abandons the grid from inside a thread.
[[noreturn]] void fault(const std::string &what);

// The kernel that is running.
const Kernel &current_kernel();

// MTLSize.
struct Size {
  unsigned long width, height, depth;

  unsigned long count() const { return width * height * depth; }
};

// Returns what went wrong, if anything did. arguments has the address of each parameter that is memory.
std::string run_grid(const Kernel &kernel, const std::vector<standin_argument> &arguments, Size groups, Size threads);

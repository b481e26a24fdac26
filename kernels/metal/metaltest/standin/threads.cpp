#include "threads.h"

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>

namespace {

const size_t stack_bytes = 256 << 10;

// The call at which a thread waits. All threads that take part must wait at an equal one.
struct Meeting {
  Operation operation;
  int line;
  // An argument that must be the same in all of them: a barrier's flags, or an address.
  uint64_t uniform;

  bool operator==(const Meeting &) const = default;
};

// Fibers switch by _longjmp, which unlike swapcontext makes no system call.
struct Fiber {
  std::unique_ptr<char[]> stack{new char[stack_bytes]};
  jmp_buf start, resume;
  bool started;
  Meeting meeting;
  const void *value;
  size_t size;
  std::vector<standin_argument> arguments;
};

struct Barriers {
  uint32_t passed[2];

  void pass(uint64_t flags) {
    passed[int(Space::Device)] += (flags & flag_device) != 0;
    passed[int(Space::Threadgroup)] += (flags & flag_threadgroup) != 0;
  }
};

std::vector<std::unique_ptr<Fiber>> fibers;
jmp_buf scheduler;
const Kernel *running_kernel;
unsigned running_group, running_thread;
Barriers group_barriers, simd_barriers;
standin_exchange exchange;
std::string first_fault;

void wait_at(Meeting meeting, const void *value, size_t size) {
  Fiber &self = *fibers[running_thread];
  self.meeting = meeting;
  self.value = value;
  self.size = size;
  if (!_setjmp(self.resume)) _longjmp(scheduler, 1);
}

// A fiber is made once, and starts each thread that it plays from the same point.
void fiber_main() {
  if (!_setjmp(fibers.back()->start)) _longjmp(scheduler, 1);
  running_kernel->entry(fibers[running_thread]->arguments.data());
  wait_at({Operation::End, 0, 0}, nullptr, 0);
}

void add_fiber() {
  fibers.push_back(std::make_unique<Fiber>());
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = fibers.back()->stack.get();
  context.uc_stack.ss_size = stack_bytes;
  context.uc_link = nullptr;
  makecontext(&context, fiber_main, 0);
  if (!_setjmp(scheduler)) setcontext(&context);
}

void resume(unsigned thread) {
  running_thread = thread;
  Fiber &fiber = *fibers[thread];
  if (_setjmp(scheduler)) return;
  if (fiber.started) _longjmp(fiber.resume, 1);
  fiber.started = true;
  _longjmp(fiber.start, 1);
}

std::string describe(unsigned thread) {
  const Meeting &meeting = fibers[thread]->meeting;
  return "thread " + std::to_string(thread) +
         (meeting.operation == Operation::End ? " has ended" : " waits at line " + std::to_string(meeting.line));
}

bool waits_for_group(unsigned thread) {
  const Operation operation = fibers[thread]->meeting.operation;
  return operation == Operation::End || operation == Operation::ThreadgroupBarrier;
}

// An Apple GPU does not wait for a thread that has ended, though the language does not promise that.
bool takes_part(unsigned thread) { return running_kernel->strict || fibers[thread]->meeting.operation != Operation::End; }

bool all_meet(unsigned first, unsigned end, const char *what) {
  for (unsigned thread = first + 1; thread < end; thread++) {
    if (!takes_part(thread) || fibers[thread]->meeting == fibers[first]->meeting) continue;
    first_fault = std::string("divergent ") + what + ", or arguments that differ: " + describe(first) + " and " + describe(thread);
    return false;
  }
  return true;
}

// Any barrier orders all memory on an Apple GPU, and lanes that meet are in step. Only strict source may not count on it.
uint64_t ordered_by(const Meeting &meeting) {
  if (!running_kernel->strict) return flag_device | flag_threadgroup;
  return meeting.operation == Operation::SimdFunction ? 0 : meeting.uniform;
}

// Runs one SIMD group up to a threadgroup barrier, or to its end. Of lanes that have diverged, those that are
// earliest in the source go first, so that the others wait for them where the branches join.
bool run_simd_group(unsigned first, unsigned end) {
  for (unsigned ready = ~0u;; ready = exchange.active) {
    const Meeting *next = nullptr;
    for (unsigned thread = first; thread < end; thread++) {
      if (ready >> thread % simd_width & 1 && (!fibers[thread]->started || fibers[thread]->meeting.operation != Operation::End)) resume(thread);
      if (!first_fault.empty()) return false;
      if (!waits_for_group(thread) && (!next || fibers[thread]->meeting.line < next->line)) next = &fibers[thread]->meeting;
    }
    if (running_kernel->strict && !all_meet(first, end, "barrier or SIMD-group function")) return false;
    if (!next) return true;
    simd_barriers.pass(ordered_by(*next));
    exchange = {};
    for (unsigned thread = first; thread < end; thread++) {
      const Fiber &fiber = *fibers[thread];
      if (fiber.meeting != *next) continue;
      exchange.active |= 1u << thread % simd_width;
      if (fiber.value) memcpy(exchange.values[thread % simd_width], fiber.value, fiber.size);
    }
  }
}

bool run_threadgroup(unsigned threads) {
  for (;;) {
    for (unsigned first = 0; first < threads; first += simd_width) {
      if (!run_simd_group(first, std::min(threads, first + simd_width))) return false;
    }
    unsigned leader = 0;
    while (leader + 1 < threads && !takes_part(leader)) leader++;
    if (!all_meet(leader, threads, "threadgroup barrier")) return false;
    if (fibers[leader]->meeting.operation == Operation::End) return true;
    group_barriers.pass(ordered_by(fibers[leader]->meeting));
  }
}

// A thread's place along one axis.
struct Place {
  unsigned group, groups, thread, threads;
  // These count through the whole threadgroup.
  unsigned index, count;
};

using BuiltIn = unsigned (*)(Place);

const std::map<std::string, BuiltIn> built_ins = {
    {"thread_position_in_grid", [](Place p) { return p.group * p.threads + p.thread; }},
    {"thread_position_in_threadgroup", [](Place p) { return p.thread; }},
    {"threadgroup_position_in_grid", [](Place p) { return p.group; }},
    {"threads_per_grid", [](Place p) { return p.groups * p.threads; }},
    {"threads_per_threadgroup", [](Place p) { return p.threads; }},
    {"dispatch_threads_per_threadgroup", [](Place p) { return p.threads; }},
    {"threadgroups_per_grid", [](Place p) { return p.groups; }},
    {"thread_index_in_threadgroup", [](Place p) { return p.index; }},
    {"thread_index_in_simdgroup", [](Place p) { return p.index % simd_width; }},
    {"simdgroup_index_in_threadgroup", [](Place p) { return p.index / simd_width; }},
    {"simdgroups_per_threadgroup", [](Place p) { return (p.count + simd_width - 1) / simd_width; }},
    {"dispatch_simdgroups_per_threadgroup", [](Place p) { return (p.count + simd_width - 1) / simd_width; }},
    {"threads_per_simdgroup", [](Place) { return simd_width; }},
    {"thread_execution_width", [](Place) { return simd_width; }},
    {"thread_index_in_quadgroup", [](Place p) { return p.index % 4; }},
    {"quadgroup_index_in_threadgroup", [](Place p) { return p.index / 4; }},
};

std::array<Place, 3> place(unsigned thread, Size groups, Size threads) {
  std::array<Place, 3> axes;
  unsigned group = running_group, rest = thread, axis = 0;
  for (auto side : {&Size::width, &Size::height, &Size::depth}) {
    const unsigned across = groups.*side, within = threads.*side;
    axes[axis++] = {group % across, across, rest % within, within, thread, unsigned(threads.count())};
    group /= across;
    rest /= within;
  }
  return axes;
}

}  // namespace

const Kernel &current_kernel() { return *running_kernel; }

Moment current_moment(Space space) {
  return {running_group + 1, running_thread, group_barriers.passed[int(space)], simd_barriers.passed[int(space)]};
}

bool is_private(const char *address) { return size_t(address - fibers[running_thread]->stack.get()) < stack_bytes; }

void fault(const std::string &what) {
  first_fault = "thread " + std::to_string(running_thread) + " of threadgroup " + std::to_string(running_group) + " " + what;
  _longjmp(scheduler, 1);
}

std::string run_grid(const Kernel &kernel, const std::vector<standin_argument> &arguments, Size groups, Size threads) {
  std::map<size_t, BuiltIn> wanted;
  for (size_t i = 0; i < arguments.size(); i++) {
    const std::string &attribute = kernel.parameters[i].attribute;
    if (built_ins.contains(attribute)) wanted[i] = built_ins.at(attribute);
    else if (!arguments[i].pointer) return "the stand-in lacks [[" + attribute + "]]";
  }
  while (fibers.size() < threads.count()) add_fiber();
  running_kernel = &kernel;
  first_fault.clear();
  for (running_group = 0; running_group < groups.count(); running_group++) {
    for (unsigned thread = 0; thread < threads.count(); thread++) {
      Fiber &fiber = *fibers[thread];
      fiber.started = false;
      fiber.arguments = arguments;
      const auto [x, y, z] = place(thread, groups, threads);
      for (auto [i, value] : wanted) fiber.arguments[i] = {0, {value(x), value(y), value(z)}};
    }
    if (!run_threadgroup(threads.count())) break;
  }
  return first_fault;
}

extern "C" {

// Kernels call this for every barrier and SIMD-group function.
const standin_exchange *standin_meet(Operation operation, int line, uint64_t uniform, const void *value, size_t size) {
  wait_at({operation, line, uniform}, value, size);
  return &exchange;
}

int standin_lane() { return running_thread % simd_width; }

// clang's -fsanitize=array-bounds calls this.
void __ubsan_handle_out_of_bounds_minimal() { fault("overruns an array"); }
}

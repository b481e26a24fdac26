#include "threads.h"

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <memory>

#include "simd.h"

namespace {

const size_t stack_bytes = 256 << 10;

// The call at which a thread waits. All threads that take part must wait at an equal one.
struct Meeting {
  Operation operation;
  int line;
  // An argument that must be the same in all of them: a barrier's flags, a lane mask, an address.
  uint64_t uniform;

  bool operator==(const Meeting &) const = default;
};

// Fibers switch by _longjmp, which unlike swapcontext makes no system call.
struct Fiber {
  std::unique_ptr<char[]> stack{new char[stack_bytes]};
  jmp_buf start, resume;
  bool started;
  Meeting meeting;
  float *values;
  std::vector<uint64_t> words;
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
std::string first_fault;

void wait_at(Meeting meeting, float *values) {
  Fiber &self = *fibers[running_thread];
  self.meeting = meeting;
  self.values = values;
  if (!_setjmp(self.resume)) _longjmp(scheduler, 1);
}

// A fiber is made once, and starts each thread that it plays from the same point.
void fiber_main() {
  if (!_setjmp(fibers.back()->start)) _longjmp(scheduler, 1);
  running_kernel->entry(fibers[running_thread]->words.data());
  wait_at({Operation::End, 0, 0}, nullptr);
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

bool all_meet(unsigned first, unsigned count, const char *what) {
  for (unsigned thread = first + 1; thread < first + count; thread++) {
    if (fibers[thread]->meeting == fibers[first]->meeting) continue;
    first_fault = std::string("divergent ") + what + ", or arguments that differ: " + describe(first) + " and " + describe(thread);
    return false;
  }
  return true;
}

// Runs one SIMD group up to a threadgroup barrier, or to its end.
bool run_simd_group(unsigned first) {
  for (;;) {
    float *lanes[simd_width];
    for (unsigned lane = 0; lane < simd_width; lane++) {
      resume(first + lane);
      if (!first_fault.empty()) return false;
      lanes[lane] = fibers[first + lane]->values;
    }
    if (!all_meet(first, simd_width, "barrier or SIMD-group function")) return false;
    const Meeting &meeting = fibers[first]->meeting;
    if (meeting.operation == Operation::End || meeting.operation == Operation::ThreadgroupBarrier) return true;
    if (meeting.operation == Operation::SimdBarrier) simd_barriers.pass(meeting.uniform);
    perform(meeting.operation, meeting.uniform, lanes);
  }
}

bool run_threadgroup(unsigned threads) {
  for (;;) {
    for (unsigned first = 0; first < threads; first += simd_width) {
      if (!run_simd_group(first)) return false;
    }
    if (!all_meet(0, threads, "threadgroup barrier")) return false;
    if (fibers[0]->meeting.operation == Operation::End) return true;
    group_barriers.pass(fibers[0]->meeting.uniform);
  }
}

void prepare(unsigned thread, const std::vector<uint64_t> &words) {
  Fiber &fiber = *fibers[thread];
  fiber.started = false;
  fiber.words = words;
  for (size_t i = 0; i < words.size(); i++) {
    switch (running_kernel->parameters[i].source) {
      case Parameter::Buffer: break;
      case Parameter::GroupPosition: fiber.words[i] = running_group; break;
      case Parameter::SimdGroupIndex: fiber.words[i] = thread / simd_width; break;
      case Parameter::LaneIndex: fiber.words[i] = thread % simd_width; break;
    }
  }
}

}  // namespace

Moment current_moment(Space space) {
  return {running_group + 1, running_thread, group_barriers.passed[int(space)], simd_barriers.passed[int(space)]};
}

bool is_private(const char *address) { return size_t(address - fibers[running_thread]->stack.get()) < stack_bytes; }

void fault(const std::string &what) {
  first_fault = "thread " + std::to_string(running_thread) + " of threadgroup " + std::to_string(running_group) + " " + what;
  _longjmp(scheduler, 1);
}

std::string run_grid(const Kernel &kernel, const std::vector<uint64_t> &words, unsigned groups, unsigned threads) {
  while (fibers.size() < threads) add_fiber();
  running_kernel = &kernel;
  first_fault.clear();
  for (running_group = 0; running_group < groups; running_group++) {
    for (unsigned thread = 0; thread < threads; thread++) prepare(thread, words);
    if (!run_threadgroup(threads)) break;
  }
  return first_fault;
}

extern "C" {

// Kernels call this for every barrier and SIMD-group function.
void standin_meet(Operation operation, int line, uint64_t uniform, float *values) {
  wait_at({operation, line, uniform}, values);
}

int standin_lane() { return running_thread % simd_width; }

// clang's -fsanitize=array-bounds calls this.
void __ubsan_handle_out_of_bounds_minimal() { fault("overruns an array"); }
}

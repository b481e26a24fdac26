#include "control.h"

#include <cstdio>
#include <cstdlib>
#include <map>

namespace {

const std::map<std::string, long> default_knobs = {
    // The machine.
    {"default-device", 1},
    {"listed-devices", 1},
    {"apple-family", 9},
    {"macos", 15},
    {"paravirtual", 0},
    {"working-set", 16L << 30},
    {"largest-buffer", 8L << 30},
    {"max-threads", 1024},
    {"gpu-cores", 10},
    {"mps", 1},
    {"thermal-pressure", 0},
    {"low-power", 0},
    {"on-battery", 0},
    // Refuses what works on today's GPUs but the language does not promise.
    {"strict", 0},
    // Faults: how many of the next requests fail.
    {"lost-libraries", 0},
    {"lost-pipelines", 0},
    {"unreachable-compilers", 0},
    {"refused-buffers", 0},
    {"timed-out-commands", 0},
    {"discarded-commands", 0},
    {"interrupted-commands", 0},
    // Counters.
    {"live-objects", 0},
    {"activities", 0},
    // The MTLMathMode of the last library.
    {"math-mode", 0},
    {"relaxed-watchdog", 0},
    {"command-buffers", 0},
    {"encoders", 0},
    {"dispatches", 0},
};

std::map<std::string, long> knobs = default_knobs;
std::string misuses;

}  // namespace

long &knob(const std::string &name) {
  auto found = knobs.find(name);
  if (found == knobs.end()) {
    fprintf(stderr, "the Metal stand-in has no knob named %s\n", name.c_str());
    abort();
  }
  return found->second;
}

bool take(const std::string &name) {
  if (knob(name) <= 0) return false;
  knob(name)--;
  return true;
}

void misuse(const std::string &what) { misuses += what + "\n"; }

std::unique_lock<std::recursive_mutex> enter() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

extern "C" {

void standin_set(const char *name, long value) {
  auto lock = enter();
  knob(name) = value;
}

long standin_get(const char *name) {
  auto lock = enter();
  return knob(name);
}

// Returns the misuses since the last call, one to a line.
const char *standin_take_misuses() {
  auto lock = enter();
  static std::string taken;
  taken.clear();
  taken.swap(misuses);
  return taken.c_str();
}

void standin_reset() {
  auto lock = enter();
  knobs = default_knobs;
  misuses.clear();
}
}

#include "program.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <sstream>

namespace {

// mslc is installed beside this library.
std::string compiler_path() {
  Dl_info self;
  dladdr(reinterpret_cast<void *>(&compile), &self);
  const std::string path = self.dli_fname;
  return path.substr(0, path.rfind('/') + 1) + "mslc";
}

// Files in memory, unlike pipes, cannot fill up while nobody reads.
struct MemoryFile {
  int fd = memfd_create("mslc", MFD_CLOEXEC);
  ~MemoryFile() { close(fd); }

  bool fill(const std::string &text) { return pwrite(fd, text.data(), text.size(), 0) == ssize_t(text.size()); }
  std::string content() {
    std::string text(lseek(fd, 0, SEEK_END), '\0');
    return pread(fd, text.data(), text.size(), 0) == ssize_t(text.size()) ? text : "";
  }
};

bool run_compiler(const Source &source, const std::string &kernel, std::string &output) {
  MemoryFile in, out;
  std::string path = compiler_path(), version = "-version=" + std::to_string(source.version),
              strict = "-strict=" + std::to_string(source.strict), chosen = "-kernel=" + kernel;
  char *arguments[] = {path.data(), version.data(), strict.data(), chosen.data(), nullptr};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, in.fd, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, out.fd, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, out.fd, STDERR_FILENO);
  pid_t child;
  const bool started = in.fill(source.text) && posix_spawn(&child, path.c_str(), &files, nullptr, arguments, environ) == 0;
  posix_spawn_file_actions_destroy(&files);
  if (!started) {
    output = "cannot start " + path;
    return false;
  }
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  output = out.content();
  return status == 0;
}

Kernel *described;

// A parameter without an index gets the first that is free.
void number_parameters(Kernel &kernel) {
  const int last_index = 30;
  for (Parameter &p : kernel.parameters) {
    auto holder = [&](int index) {
      return std::ranges::find_if(kernel.parameters, [&](const Parameter &other) {
        return &other != &p && other.used && other.attribute == p.attribute && other.index == index;
      });
    };
    if (p.attribute != "buffer" && p.attribute != "threadgroup") continue;
    const std::string who = "error: parameter " + p.name + " of " + kernel.name;
    if (p.index < 0 && kernel.strict) kernel.failure = who + " has no attribute";
    for (int index = 0; p.index < 0; index++) {
      if (holder(index) == kernel.parameters.end()) p.index = index;
    }
    if (p.index > last_index) kernel.failure = who + " has an index that is not a number from 0 to 30";
    if (auto other = holder(p.index); p.used && other != kernel.parameters.end()) kernel.failure = who + " has the same attribute as " + other->name;
  }
}

}  // namespace

bool check(const Source &source, std::string &output) { return run_compiler(source, "", output); }

Kernel compile(const Source &source, const std::string &name) {
  Kernel kernel{};
  kernel.name = name;
  kernel.strict = source.strict;
  std::string output;
  void *library = run_compiler(source, name, output) ? dlopen(output.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (!library) {
    const char *unloaded = dlerror();
    kernel.failure = unloaded ? unloaded : output;
    return kernel;
  }
  auto symbol = [&](const std::string &name) { return dlsym(library, name.c_str()); };
  kernel.entry = reinterpret_cast<decltype(Kernel::entry)>(symbol("standin_entry"));
  kernel.describe = reinterpret_cast<decltype(Kernel::describe)>(symbol("standin_describe"));
  std::istringstream words(static_cast<const char *>(symbol("variables")));
  for (ThreadgroupVariable variable; words >> variable.name >> variable.size;) {
    variable.start = *static_cast<char **>(symbol("variable." + std::to_string(kernel.variables.size())));
    kernel.variables.push_back(variable);
  }
  described = &kernel;
  kernel.describe();
  for (Constant &constant : kernel.constants) {
    constant.value = static_cast<char *>(symbol("standin.constant." + constant.name));
    constant.defined = static_cast<bool *>(symbol("standin.defined." + constant.name));
  }
  std::erase_if(kernel.constants, [](const Constant &constant) { return !constant.value && !constant.defined; });
  // The symbols that were not found must not pass for a later failure.
  dlerror();
  return kernel;
}

void describe(Kernel &kernel) {
  Kernel fresh{};
  described = &fresh;
  kernel.describe();
  kernel.parameters = fresh.parameters;
  number_parameters(kernel);
}

extern "C" {

void standin_parameter(const char *name, const char *attribute, int index, bool used, int type, size_t size, bool writable) {
  described->parameters.push_back({name, attribute, index, used, type, size, writable});
}

void standin_max_threads(int threads) { described->max_threads = threads; }

void standin_constant(const char *name, int index, int type, size_t size) {
  described->constants.push_back({name, index, type, size, nullptr, nullptr});
}

// Older C libraries lack this rounding, which clang calls. A result of type __bf16 would make it call itself,
// and the low half of a float is in the same register.
float __truncsfbf2(float x) {
  const uint32_t bits = __builtin_bit_cast(uint32_t, x);
  return __builtin_bit_cast(float, uint32_t(x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16));
}
}

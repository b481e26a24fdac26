#include "program.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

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

// On success, output is the path of the compiled library.
bool run_compiler(const std::string &source, std::string &output) {
  MemoryFile in, out;
  std::string path = compiler_path();
  char *arguments[] = {path.data(), nullptr};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, in.fd, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, out.fd, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, out.fd, STDERR_FILENO);
  pid_t child;
  const bool started = in.fill(source) && posix_spawn(&child, path.c_str(), &files, nullptr, arguments, environ) == 0;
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

// The manifest, which mslc writes, lists each kernel and then its parameters and variables.
Program read_manifest(void *library) {
  const std::map<std::string, Parameter::Source> built_ins = {
      {"threadgroup_position_in_grid", Parameter::GroupPosition},
      {"simdgroup_index_in_threadgroup", Parameter::SimdGroupIndex},
      {"thread_index_in_simdgroup", Parameter::LaneIndex},
  };
  auto symbol = [&](const std::string &name) { return dlsym(library, name.c_str()); };
  std::istringstream words(static_cast<const char *>(symbol("manifest")));
  Program program;
  Kernel *kernel = nullptr;
  for (std::string kind, name; words >> kind >> name;) {
    if (kind == "kernel") {
      kernel = &program[name];
      kernel->name = name;
      kernel->entry = reinterpret_cast<decltype(Kernel::entry)>(symbol("entry." + name));
    } else if (kind == "threadgroup") {
      std::string variable;
      words >> variable;
      kernel->variables.push_back({name, static_cast<char *>(symbol(variable)), *static_cast<size_t *>(symbol("size." + variable))});
    } else if (kind == "buffer") {
      Parameter parameter{name, Parameter::Buffer};
      words >> parameter.index >> std::boolalpha >> parameter.writable >> parameter.size;
      kernel->parameters.push_back(parameter);
    } else {
      kernel->parameters.push_back({name, built_ins.at(kind)});
    }
  }
  return program;
}

}  // namespace

const Program *compile(const std::string &source, std::string &message) {
  static std::map<std::string, Program> loaded;
  if (auto found = loaded.find(source); found != loaded.end()) return &found->second;
  if (!run_compiler(source, message)) return nullptr;
  void *library = dlopen(message.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    message = dlerror();
    return nullptr;
  }
  return &(loaded[source] = read_manifest(library));
}

// The Metal device, and the libraries, pipelines and buffers that it makes.
#include "device.h"

#include <sys/mman.h>
#include <unistd.h>

#include "foundation.h"
#include "threads.h"

namespace {

const size_t threadgroup_memory_limit = 32 << 10;

Object *fail_to_compile(Object **error, const std::string &description) {
  const long compile_failure = 3;
  if (error) *error = autorelease(new Error("MTLLibraryErrorDomain", compile_failure, description));
  return nullptr;
}

Object *lose_compiler(Object **error) {
  return fail_to_compile(error, "Compilation failed due to an interrupted connection: XPC_ERROR_CONNECTION_INTERRUPTED.");
}

struct CompileOptions : Object {
  CompileOptions() : Object("MTLCompileOptions") {}
  void set_version(unsigned long value) { version = value; }
  void set_fast_math(bool value) { fast_math = value; }
  const Methods &methods() const override {
    static const Methods table = {
        {"setLanguageVersion:", method<&CompileOptions::set_version>},
        {"setFastMathEnabled:", method<&CompileOptions::set_fast_math>},
    };
    return table;
  }

  unsigned long version = 0;
  bool fast_math = true;
};

struct CompileOptionsClass : Class {
  CompileOptionsClass() : Class("MTLCompileOptions") {}
  Object *create() { return new CompileOptions; }
  const Methods &methods() const override {
    static const Methods table = {{"new", method<&CompileOptionsClass::create>}};
    return table;
  }
} compile_options_class;

struct Function : Object {
  explicit Function(const Kernel *kernel) : Object("MTLFunction"), kernel(kernel) {}
  const Kernel *kernel;
};

struct Library : Object {
  explicit Library(const Program *program) : Object("MTLLibrary"), program(program) {}
  Object *new_function(Object *name_object) {
    String *name = expect<String>(name_object, "a function's name");
    return name && program->count(name->text) ? new Function(&program->at(name->text)) : nullptr;
  }
  const Methods &methods() const override {
    static const Methods table = {{"newFunctionWithName:", method<&Library::new_function>}};
    return table;
  }

  const Program *program;
};

struct Device : Object {
  Device() : Object("MTLDevice") {}
  Object *name() { return autorelease(new String("Metal stand-in")); }
  uint64_t working_set() { return knob("working-set"); }
  unsigned long largest_buffer() { return knob("largest-buffer"); }
  Object *new_queue() { return new_command_queue(); }

  bool supports(long family) {
    const long before_apple_1 = 1000, metal_3 = 5001;
    if (family == metal_3) return knob("metal-3");
    return family > before_apple_1 && family <= before_apple_1 + knob("apple-family");
  }

  Object *new_library(Object *source_object, Object *options_object, Object **error) {
    String *source = expect<String>(source_object, "the source");
    CompileOptions *options = expect<CompileOptions>(options_object, "the compile options");
    if (!source || !options) return nullptr;
    if (options->version != 0x30000 || options->fast_math) misuse("the stand-in models only MSL 3.0 without fast math");
    if (take("lost-libraries")) return lose_compiler(error);
    std::string message;
    const Program *program = compile(source->text, message);
    return program ? new Library(program) : fail_to_compile(error, message);
  }

  Object *new_pipeline(Object *function_object, Object **error) {
    Function *function = expect<Function>(function_object, "a pipeline's function");
    if (!function) return nullptr;
    if (take("lost-pipelines")) return lose_compiler(error);
    size_t bytes = 0;
    for (const ThreadgroupVariable &variable : function->kernel->variables) bytes += (variable.size + 15) / 16 * 16;
    if (bytes <= threadgroup_memory_limit) return new Pipeline(function->kernel);
    return fail_to_compile(error, std::to_string(bytes) + " bytes of threadgroup memory is past the limit of " +
                                      std::to_string(threadgroup_memory_limit));
  }

  bool grants(unsigned long length, unsigned long options) {
    if (options != 0) misuse("the stand-in models only shared, tracked buffers");
    return length > 0 && length <= largest_buffer() && !take("refused-buffers");
  }

  Object *new_buffer(unsigned long length, unsigned long options) {
    if (!grants(length, options)) return nullptr;
    void *bytes = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return bytes == MAP_FAILED ? nullptr : new Buffer(static_cast<char *>(bytes), length, true);
  }

  Object *new_buffer_over(char *bytes, unsigned long length, unsigned long options, void *deallocator) {
    if (deallocator) misuse("the stand-in calls no deallocator");
    const bool whole_pages = (reinterpret_cast<uintptr_t>(bytes) | length) % getpagesize() == 0;
    return whole_pages && grants(length, options) ? new Buffer(bytes, length, false) : nullptr;
  }

  const Methods &methods() const override {
    static const Methods table = {
        {"name", method<&Device::name>},
        {"supportsFamily:", method<&Device::supports>},
        {"recommendedMaxWorkingSetSize", method<&Device::working_set>},
        {"maxBufferLength", method<&Device::largest_buffer>},
        {"newCommandQueue", method<&Device::new_queue>},
        {"newLibraryWithSource:options:error:", method<&Device::new_library>},
        {"newComputePipelineStateWithFunction:error:", method<&Device::new_pipeline>},
        {"newBufferWithLength:options:", method<&Device::new_buffer>},
        {"newBufferWithBytesNoCopy:length:options:deallocator:", method<&Device::new_buffer_over>},
    };
    return table;
  }
};

}  // namespace

void Buffer::deallocate() {
  if (owned) {
    munmap(bytes, length);
  } else if (msync(bytes, length, MS_ASYNC) != 0) {
    misuse("memory was unmapped before the buffer over it was released");
  }
}

const Methods &Buffer::methods() const {
  static const Methods table = {{"contents", method<&Buffer::contents>}};
  return table;
}

unsigned long Pipeline::execution_width() { return simd_width; }

const Methods &Pipeline::methods() const {
  static const Methods table = {
      {"maxTotalThreadsPerThreadgroup", method<&Pipeline::max_threads>},
      {"threadExecutionWidth", method<&Pipeline::execution_width>},
  };
  return table;
}

extern "C" {

Object *MTLCreateSystemDefaultDevice() {
  auto lock = enter();
  return knob("default-device") ? new Device : nullptr;
}

Object *MTLCopyAllDevices() {
  auto lock = enter();
  Array *all = new Array;
  for (long i = 0; i < knob("listed-devices"); i++) {
    all->items.push_back(all->hold(new Device));
    all->items.back()->release();
  }
  return all;
}
}

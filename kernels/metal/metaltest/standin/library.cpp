// Libraries, their functions and function constants, and pipelines with their reflection.
#include <algorithm>
#include <cstring>
#include <sstream>

#include "device.h"
#include "foundation.h"
#include "threads.h"

namespace {

Object *fail_to_compile(Object **error, const std::string &description) {
  const long compile_failure = 3;
  if (error) *error = autorelease(new Error("MTLLibraryErrorDomain", compile_failure, description));
  return nullptr;
}

Object *lose_compiler(Object **error) {
  return fail_to_compile(error, "Compilation failed due to an interrupted connection: XPC_ERROR_CONNECTION_INTERRUPTED.");
}

// A class whose one method is new.
template <typename T> struct Factory : Class {
  using Class::Class;
  Object *create() { return new T; }
  const Methods &methods() const override {
    static const Methods table = {{"new", method<&Factory::create>}};
    return table;
  }
};

struct CompileOptions : Object {
  CompileOptions() : Object("MTLCompileOptions") {}
  void set_version(unsigned long value) { version = (value >> 16) * 100 + (value & 0xffff) * 10; }
  void set_fast_math(bool value) { math = value ? fast : 0; }
  void set_math_mode(long value) {
    if (knob("macos") < 15) misuse("setMathMode: was sent before macOS 15");
    math = value;
  }
  const Methods &methods() const override {
    static const Methods table = {
        {"setLanguageVersion:", method<&CompileOptions::set_version>},
        {"setFastMathEnabled:", method<&CompileOptions::set_fast_math>},
        {"setMathMode:", method<&CompileOptions::set_math_mode>},
    };
    return table;
  }

  static const long fast = 2;
  int version = 0;
  long math = fast;
};

struct ConstantValues : Object {
  ConstantValues() : Object("MTLFunctionConstantValues") {}
  void set(const char *value, unsigned long type, unsigned long index) {
    const std::map<unsigned long, size_t> sizes = {{3, 4},  {16, 2}, {29, 4}, {33, 4}, {37, 2}, {41, 2},
                                                   {45, 1}, {49, 1}, {53, 1}, {81, 8}, {85, 8}, {121, 2}};
    if (!sizes.contains(type)) return misuse("the stand-in models only scalar function constants");
    values[index] = {type, std::string(value, sizes.at(type))};
  }
  const Methods &methods() const override {
    static const Methods table = {{"setConstantValue:type:atIndex:", method<&ConstantValues::set>}};
    return table;
  }

  std::map<int, std::pair<int, std::string>> values;
};

Factory<CompileOptions> compile_options_class("MTLCompileOptions");
Factory<ConstantValues> constant_values_class("MTLFunctionConstantValues");

struct FunctionConstant : Object {
  explicit FunctionConstant(Constant constant) : Object("MTLFunctionConstant"), constant(std::move(constant)) {}
  Object *name() { return autorelease(new String(constant.name)); }
  unsigned long type() { return constant.type; }
  unsigned long index() { return constant.index; }
  bool required() { return !constant.defined; }
  const Methods &methods() const override {
    static const Methods table = {
        {"name", method<&FunctionConstant::name>},
        {"type", method<&FunctionConstant::type>},
        {"index", method<&FunctionConstant::index>},
        {"required", method<&FunctionConstant::required>},
    };
    return table;
  }

  Constant constant;
};

// A dictionary or a reflection: an object that is asked only for its one array.
struct Listing : Object {
  Listing(const char *class_name, const char *selector, Array *items)
      : Object(class_name), table{{selector, method<&Listing::get>}}, items(hold(items)) {}
  Object *get() { return items; }
  const Methods &methods() const override { return table; }

  Methods table;
  Array *items;
};

struct ReflectedBinding : Object {
  explicit ReflectedBinding(Parameter parameter) : Object("MTLBinding"), parameter(std::move(parameter)) {}
  Object *name() { return autorelease(new String(parameter.name)); }
  long type() { return parameter.attribute == "threadgroup"; }
  unsigned long access() { return parameter.writable; }
  unsigned long index() { return parameter.index; }
  bool used() { return parameter.used; }
  unsigned long data_type() {
    if (parameter.attribute != "buffer") misuse("a binding that is no buffer was asked for bufferDataType");
    return parameter.type;
  }
  const Methods &methods() const override {
    static const Methods table = {
        {"name", method<&ReflectedBinding::name>},   {"type", method<&ReflectedBinding::type>},
        {"access", method<&ReflectedBinding::access>}, {"index", method<&ReflectedBinding::index>},
        {"isUsed", method<&ReflectedBinding::used>}, {"bufferDataType", method<&ReflectedBinding::data_type>},
    };
    return table;
  }

  Parameter parameter;
};

struct Library : Object {
  Library(Source source, const std::string &lines) : Object("MTLLibrary"), source(std::move(source)) {
    std::istringstream stream(lines);
    for (std::string name; stream >> name;) names.push_back(name);
  }

  Object *function_names() {
    Array *all = autorelease(new Array);
    for (const std::string &name : names) all->adopt(new String(name));
    return all;
  }

  Function *new_function(Object *name_object) {
    String *name = expect<String>(name_object, "a function's name");
    return name && std::ranges::count(names, name->text) ? new Function(compile(source, name->text)) : nullptr;
  }

  Object *new_specialized(Object *name, Object *values_object, Object **error) {
    ConstantValues *given = expect<ConstantValues>(values_object, "the constant values");
    Function *function = given ? new_function(name) : nullptr;
    if (!function) return fail_to_compile(error, "the function does not exist");
    function->specialized = true;
    for (const Constant &constant : function->kernel.constants) {
      auto found = given->values.find(constant.index);
      if (found == given->values.end() ? !constant.defined : found->second.first != constant.type) {
        const std::string message = "Constant " + constant.name + " is not set, or has another type";
        function->release();
        return fail_to_compile(error, message);
      }
      if (found != given->values.end()) function->values[constant.index] = found->second.second;
    }
    return function;
  }

  const Methods &methods() const override {
    static const Methods table = {
        {"functionNames", method<&Library::function_names>},
        {"newFunctionWithName:", method<&Library::new_function>},
        {"newFunctionWithName:constantValues:error:", method<&Library::new_specialized>},
    };
    return table;
  }
  void deallocate() override { std::string().swap(source.text); }

  Source source;
  std::vector<std::string> names;
};

}  // namespace

Object *new_library(Object *source_object, Object *options_object, Object **error) {
  String *text = expect<String>(source_object, "the source");
  CompileOptions *options = expect<CompileOptions>(options_object, "the compile options");
  if (!text || !options) return nullptr;
  const long macos = knob("macos");
  if (options->version < 200 || options->version > (macos > 15 ? 400 : 300 + 10 * (macos - 13))) misuse("this macOS lacks the language version");
  knob("math-mode") = options->math;
  if (take("lost-libraries")) return lose_compiler(error);
  if (take("unreachable-compilers")) {
    return fail_to_compile(error, "Unable to reach MTLCompilerService. The process is unavailable because the compiler is no longer active.");
  }
  const Source source{text->text, options->version, knob("strict") != 0};
  std::string output;
  return check(source, output) ? new Library(source, output) : fail_to_compile(error, output);
}

Object *new_pipeline(Object *function_object, unsigned long options, Object **reflection, Object **error) {
  Function *function = expect<Function>(function_object, "a pipeline's function");
  if (!function) return nullptr;
  if (take("lost-pipelines")) return lose_compiler(error);
  Kernel &kernel = function->kernel;
  if (!kernel.constants.empty() && !function->specialized) misuse("a pipeline of a function with constants that was not specialized");
  if (kernel.failure.empty()) {
    function->apply_constants();
    describe(kernel);
  }
  if (!kernel.failure.empty()) return fail_to_compile(error, kernel.failure);
  Pipeline *pipeline = new Pipeline(function);
  if (const size_t bytes = pipeline->static_memory(); bytes > threadgroup_memory_limit) {
    pipeline->release();
    return fail_to_compile(error, std::to_string(bytes) + " bytes of threadgroup memory is past the limit of " + std::to_string(threadgroup_memory_limit));
  }
  const unsigned long binding_info = 1;
  if (reflection && options & binding_info) {
    Array *bindings = autorelease(new Array);
    for (const Parameter &parameter : kernel.parameters) {
      if (parameter.attribute == "buffer" || parameter.attribute == "threadgroup") bindings->adopt(new ReflectedBinding(parameter));
    }
    *reflection = autorelease(new Listing("MTLComputePipelineReflection", "bindings", bindings));
  }
  return pipeline;
}

Object *Function::constants_dictionary() {
  Array *all = autorelease(new Array);
  for (const Constant &constant : kernel.constants) all->adopt(new FunctionConstant(constant));
  return autorelease(new Listing("NSDictionary", "allValues", all));
}

void Function::apply_constants() const {
  for (const Constant &constant : kernel.constants) {
    auto found = values.find(constant.index);
    if (constant.defined) *constant.defined = found != values.end();
    if (constant.value) memset(constant.value, 0, constant.size);
    if (constant.value && found != values.end()) found->second.copy(constant.value, constant.size);
  }
}

const Methods &Function::methods() const {
  static const Methods table = {{"functionConstantsDictionary", method<&Function::constants_dictionary>}};
  return table;
}

unsigned long Pipeline::execution_width() { return simd_width; }

unsigned long Pipeline::static_memory() {
  size_t bytes = 0;
  for (const ThreadgroupVariable &variable : function->kernel.variables) bytes += (variable.size + 15) / 16 * 16;
  return bytes;
}

const Methods &Pipeline::methods() const {
  static const Methods table = {
      {"maxTotalThreadsPerThreadgroup", method<&Pipeline::max_threads>},
      {"threadExecutionWidth", method<&Pipeline::execution_width>},
      {"staticThreadgroupMemoryLength", method<&Pipeline::static_memory>},
  };
  return table;
}

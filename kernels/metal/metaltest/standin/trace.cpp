// MTLCaptureManager. Its trace is a folder, as Metal's is, with one file.
#include <sys/stat.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "foundation.h"

namespace {

const long trace_document = 2;

struct URL : Object {
  explicit URL(std::string path) : Object("NSURL"), path(std::move(path)) {}
  std::string path;
};

struct URLClass : Class {
  URLClass() : Class("NSURL") {}
  Object *of_file(Object *path) {
    String *text = expect<String>(path, "a URL's path");
    return text ? autorelease(new URL(text->text)) : nullptr;
  }
  const Methods &methods() const override {
    static const Methods table = {{"fileURLWithPath:", method<&URLClass::of_file>}};
    return table;
  }
} url_class;

struct Descriptor : Object {
  Descriptor() : Object("MTLCaptureDescriptor") {}
  void set_object(Object *object) { of_device = object && strcmp(object->class_name, "MTLDevice") == 0; }
  void set_destination(long value) { destination = value; }
  void set_url(Object *url) {
    if (URL *file = expect<URL>(url, "a capture's URL")) path = file->path;
  }
  const Methods &methods() const override {
    static const Methods table = {
        {"setCaptureObject:", method<&Descriptor::set_object>},
        {"setDestination:", method<&Descriptor::set_destination>},
        {"setOutputURL:", method<&Descriptor::set_url>},
    };
    return table;
  }

  bool of_device = false;
  long destination = 1;
  std::string path;
};

struct DescriptorClass : Class {
  DescriptorClass() : Class("MTLCaptureDescriptor") {}
  Object *create() { return new Descriptor; }
  const Methods &methods() const override {
    static const Methods table = {{"new", method<&DescriptorClass::create>}};
    return table;
  }
} descriptor_class;

struct Manager : Object {
  Manager() : Object("MTLCaptureManager") { make_immortal(); }
  bool supports(long destination) {
    const char *enabled = getenv("MTL_CAPTURE_ENABLED");
    return destination == trace_document && enabled && atoi(enabled);
  }

  bool start(Object *described, Object **error) {
    Descriptor *d = expect<Descriptor>(described, "a capture's descriptor");
    if (d && d->of_device && supports(d->destination) && d->path.ends_with(".gputrace") && mkdir(d->path.c_str(), 0755) == 0) {
      trace = d->path;
      return true;
    }
    *error = autorelease(new Error("MTLCaptureErrorDomain", 3, "the descriptor is not valid"));
    return false;
  }

  void stop() {
    if (trace.empty()) misuse("no capture has started");
    std::ofstream(trace + "/capture") << "a trace of the stand-in\n";
    trace.clear();
  }

  const Methods &methods() const override {
    static const Methods table = {
        {"supportsDestination:", method<&Manager::supports>},
        {"startCaptureWithDescriptor:error:", method<&Manager::start>},
        {"stopCapture", method<&Manager::stop>},
    };
    return table;
  }

  std::string trace;
};

struct ManagerClass : Class {
  ManagerClass() : Class("MTLCaptureManager") {}
  Object *shared() { return &instance; }
  const Methods &methods() const override {
    static const Methods table = {{"sharedCaptureManager", method<&ManagerClass::shared>}};
    return table;
  }

  Manager instance;
} manager_class;

}  // namespace

// Adds a kernel whose entries are in a library. load.go writes its description.
#include <dlfcn.h>

#include <poplar/exceptions.hpp>
#include <poputil/TileMapping.hpp>

#include <map>
#include <sstream>

#include "entry.hpp"
#include "failure.hpp"
#include "operations.hpp"

namespace kfarm {
namespace {

std::string item(const std::string &list, std::size_t index) { return list + "." + std::to_string(index); }

poplar::Type elementTypeNamed(const std::string &name) {
  const std::map<std::string, poplar::Type> types{
      {"f32", poplar::FLOAT},      {"f16", poplar::HALF},         {"i32", poplar::INT},
      {"u32", poplar::UNSIGNED_INT}, {"i16", poplar::SHORT},        {"u16", poplar::UNSIGNED_SHORT},
      {"i8", poplar::SIGNED_CHAR}, {"u8", poplar::UNSIGNED_CHAR}, {"bool", poplar::BOOL},
  };
  return types.at(name);
}

Tensor declareTensor(poplar::Graph &graph, const Request &description, const std::string &key) {
  std::vector<std::size_t> shape;
  std::istringstream extents(description.text(key + ".shape"));
  for (std::size_t extent = 0; extents >> extent;) {
    shape.push_back(extent);
  }
  const Tensor t = graph.addVariable(elementTypeNamed(description.text(key + ".dtype")), shape, description.text(key));
  poputil::mapTensorLinearly(graph, t);
  return t;
}

void addCodeletFiles(poplar::Graph &graph, const Request &description) {
  for (std::size_t i = 0; i < description.count("codelets"); ++i) {
    const std::string &file = description.text(item("codelets", i));
    try {
      graph.addCodelets(file, poplar::CodeletFileType::Auto, description.text("codelet_flags"));
    } catch (const poplar::poplar_error &error) {
      throw Unbuilt(file + ": " + error.what());
    }
  }
}

} // namespace

void addLoaded(Builder &builder, const Request &description) {
  // It stays open, since the graph may keep callbacks into it.
  void *library = dlopen(description.text("library").c_str(), RTLD_NOW);
  if (library == nullptr) {
    throw Unbuilt(dlerror());
  }
  addCodeletFiles(builder.graph, description);
  std::vector<Tensor> tensors;
  for (std::size_t i = 0; i < description.count("tensors"); ++i) {
    tensors.push_back(declareTensor(builder.graph, description, item("tensors", i)));
  }
  const std::vector<Tensor> declared = tensors;

  for (std::size_t i = 0; i < description.count("launches"); ++i) {
    const std::string launch = item("launches", i);
    Call call{description.text(launch), builder.graph, builder.kernel, {}};
    for (std::size_t j = 0; j < description.count(launch + ".args"); ++j) {
      const std::string arg = item(launch + ".args", j);
      Tensor *tensor = description.flag(arg + ".is_tensor") ? &tensors.at(description.count(arg + ".value")) : nullptr;
      call.arguments.push_back({description.text(arg), tensor, description.number(arg + ".value")});
    }
    void *entry = dlsym(library, ("kfarm_entry_" + std::to_string(i)).c_str());
    if (entry == nullptr) {
      throw Unbuilt(dlerror());
    }
    reinterpret_cast<void (*)(Call &)>(entry)(call);
  }

  // An entry may have put tensors of its own in their place.
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::string key = item("tensors", i), &handle = description.text(key + ".handle");
    if (tensors[i].shape() != declared[i].shape() || tensors[i].elementType() != declared[i].elementType()) {
      throw std::invalid_argument(description.text(key) + " was replaced by a tensor of another shape or type");
    }
    if (description.flag(key + ".read")) {
      builder.exposeOutput(handle, tensors[i]);
    } else if (description.flag(key + ".written")) {
      builder.exposeInput(handle, tensors[i]);
    }
  }
}

} // namespace kfarm

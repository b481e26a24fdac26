#include <poplar/Engine.hpp>
#include <poplar/exceptions.hpp>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "internal.hpp"

namespace poplar {

// The folder that POPLAR_ENGINE_OPTIONS names for a whole report, or nothing.
static std::string reportFolder() {
  const char *variable = std::getenv("POPLAR_ENGINE_OPTIONS");
  const std::string options = variable == nullptr ? "" : variable, key = "\"autoReport.directory\":\"";
  const std::size_t at = options.find(key), start = at + key.size();
  if (at == std::string::npos || options.find("\"autoReport.all\":\"true\"") == std::string::npos) {
    return "";
  }
  return options.substr(start, options.find('"', start) - start);
}

Executable compileGraph(const Graph &graph, ArrayRef<Program> progs, const OptionFlags &options) {
  requireKnownOptions(options, {"debug.instrument"});
  if (const std::string folder = reportFolder(); !folder.empty()) {
    std::filesystem::create_directories(folder);
    std::ofstream(folder + "/profile.pop") << "compiled\n";
  } else if (std::getenv("POPLAR_ENGINE_OPTIONS") != nullptr) {
    throw poplar_error("POPLAR_ENGINE_OPTIONS would override the program's options");
  }
  for (const Tensor &t : graph.variables) {
    if (!t.variable->mapped) {
      throw tile_mapping_error(describe(t) + " is not mapped to tiles");
    }
  }
  // IPUModel runs a graph that does not fit.
  if (graph.target.getTargetType() == TargetType::IPU) {
    requireRoom(graph, progs.items);
  }
  failIfAsked("compile");
  return Executable(std::make_shared<Image>(Image{graph.target.getTargetType(), progs.items, graph.handles}));
}

void Engine::load(const Device &onto) {
  if (!onto.isAttached() || onto.getTarget().getTargetType() != image->target) {
    throw application_runtime_error("the device is not attached, or is not the executable's target");
  }
  if (!setting("CHATTER").empty()) {
    std::puts(setting("CHATTER").c_str());
    std::fflush(stdout);
  }
  failIfAsked("load");
  device = &onto;
}

void Engine::requireLoaded() const {
  if (device == nullptr || !device->isAttached()) {
    throw application_runtime_error("the engine is not loaded");
  }
}

void Engine::run(unsigned prog) {
  requireLoaded();
  if (prog >= image->programs.size()) {
    throw application_runtime_error("there is no program " + std::to_string(prog));
  }
  failIfAsked("run" + std::to_string(prog));
  execute(image->programs[prog]);
  if (const std::string folder = reportFolder(); !folder.empty()) {
    std::ofstream(folder + "/profile.pop", std::ios::app) << "ran " << prog << "\n";
  }
}

const HostHandle &Engine::behind(const std::string &handle, bool writes, const void *buf, const void *bufEnd) const {
  requireLoaded();
  const auto bytes = static_cast<std::size_t>(static_cast<const char *>(bufEnd) - static_cast<const char *>(buf));
  for (const HostHandle &known : image->handles) {
    if (known.name != handle || known.writes != writes) {
      continue;
    }
    if (bytes != known.count * bytesOf(known.tensor.elementType())) {
      throw application_runtime_error(std::to_string(bytes) + " bytes do not match " + describe(known.tensor));
    }
    return known;
  }
  throw application_runtime_error("there is no handle " + handle + " in that direction");
}

void Engine::writeTensor(const std::string &handle, const void *buf, const void *bufEnd) {
  const HostHandle &stream = behind(handle, true, buf, bufEnd);
  scatter(stream.tensor, stream.first, decode(stream.tensor.elementType(), buf, stream.count));
}

void Engine::readTensor(const std::string &handle, void *buf, void *bufEnd) {
  const HostHandle &stream = behind(handle, false, buf, bufEnd);
  encode(stream.tensor.elementType(), gather(stream.tensor, stream.first, stream.count), buf);
}

} // namespace poplar

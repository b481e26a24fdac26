#pragma once

#include <poplar/Device.hpp>
#include <poplar/Executable.hpp>
#include <poplar/Graph.hpp>
#include <string>

namespace poplar {

Executable compileGraph(const Graph &graph, ArrayRef<program::Program> progs, const OptionFlags &options = {});

class Engine {
public:
  explicit Engine(Executable &&executable) : image(std::move(executable.image)) {}
  Engine(const Engine &) = delete;

  void load(const Device &device);
  void run(unsigned prog);
  void writeTensor(const std::string &handle, const void *buf, const void *bufEnd);
  void readTensor(const std::string &handle, void *buf, void *bufEnd);

private:
  void requireLoaded() const;
  const HostHandle &behind(const std::string &handle, bool writes, const void *buf, const void *bufEnd) const;

  std::shared_ptr<Image> image;
  const Device *device = nullptr;
};

} // namespace poplar

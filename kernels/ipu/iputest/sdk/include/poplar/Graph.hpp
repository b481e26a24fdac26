#pragma once

#include <poplar/ArrayRef.hpp>
#include <poplar/DebugContext.hpp>
#include <poplar/OptionFlags.hpp>
#include <poplar/Program.hpp>
#include <poplar/Target.hpp>
#include <poplar/Tensor.hpp>
#include <string>
#include <vector>

namespace poplar {

std::string versionString();
std::string packageHash();

struct HostHandle {
  std::string name;
  bool writes;
  // The host sees a run of the tensor's elements.
  Tensor tensor;
  std::size_t first, count;
};

enum class CodeletFileType { Auto };

class Graph {
public:
  explicit Graph(const Target &target) : target(target) {}
  Graph(const Graph &) = delete;

  Tensor addVariable(const Type &type, ArrayRef<std::size_t> shape, const DebugContext &debugContext = {});
  template <typename T>
  Tensor addConstant(const Type &type, ArrayRef<std::size_t> shape, T value, const DebugContext &debugContext = {}) {
    return addUniform(type, shape, value, debugContext);
  }
  // The double runs no vertex. It only refuses a file that is absent or has an #error.
  bool addCodelets(const std::string &src, CodeletFileType type = CodeletFileType::Auto, const std::string &compileFlags = "");
  Tensor clone(const Type &type, const Tensor &t, const DebugContext &debugContext = {});
  void setTileMapping(const Tensor &t, unsigned tile);
  void createHostWrite(const std::string &handle, const Tensor &t, bool rearrangeOnHost = false);
  void createHostRead(const std::string &handle, const Tensor &t, bool rearrangeOnHost = false);

  Target target;
  std::vector<Tensor> variables;
  std::vector<HostHandle> handles;
  std::vector<std::string> codelets;

private:
  Tensor addUniform(const Type &type, ArrayRef<std::size_t> shape, double value, const DebugContext &debugContext);
  void addHandle(const std::string &name, bool writes, const Tensor &t);
};

} // namespace poplar

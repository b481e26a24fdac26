// What the double's sources share. The runner never sees this.
#pragma once

#include <poplar/Graph.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace poplar {

using Shape = std::vector<std::size_t>;
// A double holds any element exactly.
using Values = std::vector<double>;
using program::Program;

struct Variable {
  Type type;
  std::size_t size = 0;
  std::string name;
  bool mapped = false;
  // The elements lie evenly on so many tiles, but for the parts that were given a tile of their own, by their offsets.
  unsigned firstTile = 0, tiles = 0;
  struct Part {
    unsigned tile;
    std::size_t size;
  };
  std::map<std::size_t, Part> parts;
  std::size_t sizeOfParts = 0;
  bool isConstant = false;
  double constant = 0;
  // Empty until an engine first touches the variable.
  Values values;
  std::vector<char> written;
};

struct Image {
  TargetType target;
  std::vector<Program> programs;
  std::vector<HostHandle> handles;
};

// Building graphs: tensor.cpp and graph.cpp.
std::string describe(const Tensor &t);
std::size_t bytesOf(Type type);
bool isFloating(Type type);
// A view that repeats t by NumPy's rules.
Tensor broadcastTo(const Tensor &t, const Shape &shape);
void requireStrided(const Tensor &t);
void requireWritable(const Tensor &t);
void requireCodelets(const Graph &graph, const std::string &library);
// PopLibs reads the mapping of its operands while it builds a step.
void addStep(program::Sequence &prog, Program::Kind kind, std::vector<Tensor> tensors, Values numbers = {});
void requireKnownOptions(const OptionFlags &options, const std::vector<std::string> &known);

// Tile memory: tiles.cpp.
// Lays t's variable evenly over the first tiles, on as many as so many elements fill with at least grain each.
void spread(const Graph &graph, const Tensor &t, std::size_t elements, std::size_t grain);
void mapLinearly(Graph &graph, const Tensor &t);
// A new variable that is mapped linearly, which stands for whatever layout PopLibs would plan.
Tensor addMapped(Graph &graph, Type type, const Shape &shape, const DebugContext &name);
unsigned tilesOf(const Variable &variable);
void requireRoom(const Graph &graph, const std::vector<Program> &programs);

// Elements: arithmetic.cpp.
double roundTo(Type type, double x);
void encode(Type type, const Values &values, void *bytes);
Values decode(Type type, const void *bytes, std::size_t count);
// Throws if an element has never been written.
Values gather(const Tensor &t);
void scatter(const Tensor &t, const Values &values);
// These take a run of t's elements, in row-major order.
Values gather(const Tensor &t, std::size_t first, std::size_t count);
void scatter(const Tensor &t, std::size_t first, const Values &values);
// A Map step holds each term of its postfix formula as this many numbers: op, operand, type.
constexpr std::size_t numbersPerTerm = 3;
Values evaluateMap(const Program &step);
Values evaluateReduce(const Program &step);
Values evaluateMatMul(const Program &step);

// Running programs: interpreter.cpp. It returns made-up cycles that grow with the work.
std::uint64_t execute(const Program &program);

// The scenario that a test has set up: scenario.cpp.
std::string setting(const std::string &name);
void failIfAsked(const std::string &point);

} // namespace poplar

// A rough model of tile memory. It counts the variables that are live together, and no code, exchange buffers or padding.
#include <poplar/exceptions.hpp>

#include <algorithm>
#include <set>

#include "internal.hpp"

namespace poplar {
namespace {

constexpr std::size_t largestStreamBytes = 128000000;

std::size_t dividedUp(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

void layEvenly(Variable &variable, unsigned firstTile, std::size_t tiles) {
  variable.firstTile = firstTile;
  variable.tiles = static_cast<unsigned>(tiles);
  variable.parts.clear();
  variable.sizeOfParts = 0;
  variable.mapped = true;
}

// Adds the bytes that a variable has on each tile, so many times.
void addBytes(const Variable &variable, double times, Values &bytes) {
  const double each = times * static_cast<double>(bytesOf(variable.type));
  for (const auto &[offset, part] : variable.parts) {
    bytes[part.tile] += each * static_cast<double>(part.size);
  }
  const std::size_t rest = variable.size - std::min(variable.size, variable.sizeOfParts);
  for (unsigned i = 0; i < variable.tiles; ++i) {
    bytes[variable.firstTile + i] += each * static_cast<double>(dividedUp(rest, variable.tiles));
  }
}

// A variable lives from its first step to its last, and throughout a loop that it is older than.
struct Lives {
  void add(const Program &program) {
    const std::size_t start = steps++;
    for (const Tensor &t : program.tensors) {
      spans.try_emplace(t.variable.get(), start, start).first->second.second = start;
    }
    for (const Program &child : program.children) {
      add(child);
    }
    if (program.kind == Program::Kind::ForLoop) {
      for (auto &[variable, span] : spans) {
        span.second = span.first <= start && span.second >= start ? steps - 1 : span.second;
      }
    }
  }

  std::size_t steps = 0;
  std::map<const Variable *, std::pair<std::size_t, std::size_t>> spans;
};

[[noreturn]] void refuse(const Target &target, const std::set<const Variable *> &live, std::size_t tile, double needed) {
  std::pair<double, std::string> largest;
  for (const Variable *variable : live) {
    Values bytes(target.getNumTiles());
    addBytes(*variable, 1, bytes);
    largest = std::max(largest, {bytes[tile], variable->name});
  }
  throw graph_memory_allocation_error("tile " + std::to_string(tile) + " needs " + std::to_string(static_cast<std::size_t>(needed)) +
                                      " bytes and has " + std::to_string(target.getBytesPerTile()) +
                                      "; the largest share is of " + largest.second);
}

} // namespace

void Graph::setTileMapping(const Tensor &t, unsigned tile) {
  if (tile >= target.getNumTiles()) {
    throw tile_mapping_error("there is no tile " + std::to_string(tile));
  }
  Variable &variable = *t.variable;
  if (t.numElements() == variable.size) {
    layEvenly(variable, tile, 1);
    return;
  }
  Variable::Part &part = variable.parts[t.offset];
  variable.sizeOfParts += t.numElements() - part.size;
  part = {tile, t.numElements()};
  variable.mapped |= variable.sizeOfParts >= variable.size;
}

unsigned tilesOf(const Variable &variable) {
  std::set<unsigned> ofParts;
  for (const auto &[offset, part] : variable.parts) {
    ofParts.insert(part.tile);
  }
  return variable.sizeOfParts < variable.size ? variable.tiles : static_cast<unsigned>(ofParts.size());
}

Tensor Graph::clone(const Type &type, const Tensor &t, const DebugContext &debugContext) {
  const Tensor copy = addVariable(type, t.shape(), debugContext);
  if (t.variable->mapped) {
    const unsigned tiles = tilesOf(*t.variable);
    layEvenly(*copy.variable, std::min(t.variable->firstTile, target.getNumTiles() - tiles), std::min<std::size_t>(tiles, t.numElements()));
  }
  return copy;
}

void spread(const Graph &graph, const Tensor &t, std::size_t elements, std::size_t grain) {
  const std::size_t perTile = std::max({dividedUp(elements, graph.target.getNumTiles()), grain, std::size_t{1}});
  layEvenly(*t.variable, 0, dividedUp(elements, perTile));
}

void mapLinearly(Graph &graph, const Tensor &t) {
  constexpr std::size_t fewestBytesPerTile = 128;
  spread(graph, t, t.variable->size, fewestBytesPerTile / bytesOf(t.elementType()));
}

Tensor addMapped(Graph &graph, Type type, const Shape &shape, const DebugContext &name) {
  const Tensor t = graph.addVariable(type, shape, name);
  mapLinearly(graph, t);
  return t;
}

void requireRoom(const Graph &graph, const std::vector<Program> &programs) {
  Lives lives;
  for (const Program &program : programs) {
    lives.add(program);
  }
  for (const HostHandle &handle : graph.handles) {
    if (handle.count * bytesOf(handle.tensor.elementType()) > largestStreamBytes) {
      throw stream_memory_allocation_error("the stream " + handle.name + " is larger than 128 MB");
    }
    // The host may come at any time.
    lives.spans[handle.tensor.variable.get()] = {0, lives.steps};
  }
  std::vector<std::vector<const Variable *>> born(lives.steps + 1), dying(lives.steps + 1);
  for (const auto &[variable, span] : lives.spans) {
    born[span.first].push_back(variable);
    dying[span.second].push_back(variable);
  }
  std::set<const Variable *> live;
  Values bytes(graph.target.getNumTiles());
  for (std::size_t step = 0; step <= lives.steps; ++step) {
    for (const Variable *variable : born[step]) {
      live.insert(variable);
      addBytes(*variable, 1, bytes);
    }
    const auto fullest = born[step].empty() ? bytes.begin() : std::max_element(bytes.begin(), bytes.end());
    if (*fullest > graph.target.getBytesPerTile()) {
      refuse(graph.target, live, static_cast<std::size_t>(fullest - bytes.begin()), *fullest);
    }
    for (const Variable *variable : dying[step]) {
      live.erase(variable);
      addBytes(*variable, -1, bytes);
    }
  }
}

} // namespace poplar

// Checks that the double has the behaviour, and the strictness, that makes a pass on it mean something.
#include <poplar/DeviceManager.hpp>
#include <poplar/Engine.hpp>
#include <poplin/MatMul.hpp>
#include <poplin/codelets.hpp>
#include <popops/Cast.hpp>
#include <popops/DynamicSlice.hpp>
#include <popops/ElementWise.hpp>
#include <popops/Fill.hpp>
#include <popops/Loop.hpp>
#include <popops/codelets.hpp>
#include <poputil/TileMapping.hpp>

#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <utility>

using namespace poplar;
using namespace popops::expr;

namespace {

struct Fixture {
  Fixture() {
    popops::addCodelets(graph);
    poplin::addCodelets(graph);
  }

  Tensor mapped(Type type, ArrayRef<std::size_t> shape) {
    const Tensor t = graph.addVariable(type, shape, "t");
    poputil::mapTensorLinearly(graph, t);
    return t;
  }

  // Writes values to in, runs the program so many times, and reads out.
  template <typename Out, typename In>
  std::vector<Out> run(const Tensor &in, const std::vector<In> &values, const Tensor &out, int times = 1) {
    graph.createHostWrite("in", in);
    graph.createHostRead("out", out);
    Engine engine(compileGraph(graph, {prog}));
    devices[0].attach();
    engine.load(devices[0]);
    engine.writeTensor("in", values.data(), values.data() + values.size());
    for (int i = 0; i < times; ++i) {
      engine.run(0);
    }
    std::vector<Out> result(out.numElements());
    engine.readTensor("out", result.data(), result.data() + result.size());
    return result;
  }

  std::vector<Device> devices = DeviceManager::createDeviceManager().getDevices(TargetType::IPU, 1);
  Graph graph{devices[0].getTarget()};
  program::Sequence prog;
};

int failures = 0;

void expect(bool condition, const std::string &what) {
  if (!condition) {
    std::fprintf(stderr, "failed: %s\n", what.c_str());
    ++failures;
  }
}

void expectRefusal(const std::string &wanted, void (*build)(Fixture &)) {
  try {
    Fixture fixture;
    build(fixture);
    expect(false, "no error: " + wanted);
  } catch (const std::runtime_error &error) {
    expect(std::string(error.what()).find(wanted) != std::string::npos, wanted + ", but got: " + error.what());
  }
}

using Floats = std::vector<float>;

void programsAreDeferredAndViewsAlias() {
  for (const int times : {0, 2}) {
    Fixture f;
    const Tensor t = f.mapped(FLOAT, {2, 3});
    popops::mapInPlace(f.graph, _1 * 10.0f, {t.dimShuffle({1, 0})[1]}, f.prog);
    const Floats before{1, 2, 3, 4, 5, 6}, after{1, 200, 3, 4, 500, 6};
    expect(f.run<float>(t, before, t, times) == (times == 0 ? before : after), "a column changes on each run");
  }
}

void everyStepOfAHalfFormulaRounds() {
  Fixture f;
  const Tensor t = f.mapped(FLOAT, {1});
  const Tensor sum = popops::map(f.graph, _1 + 1.0f + 1.0f, {popops::cast(f.graph, t, HALF, f.prog)}, f.prog);
  expect(f.run<float>(t, Floats{2048}, popops::cast(f.graph, sum, FLOAT, f.prog)) == Floats{2048}, "2048+1+1 in f16");
}

void mistakesAreRefused() {
  expectRefusal("not mapped", [](Fixture &f) { popops::cast(f.graph, f.graph.addVariable(FLOAT, {2}), HALF, f.prog); });
  expectRefusal("not mapped", [](Fixture &f) {
    f.graph.setTileMapping(f.graph.addVariable(FLOAT, {2, 2})[0], 0);
    compileGraph(f.graph, {f.prog});
  });
  expectRefusal("cannot copy", [](Fixture &f) { program::Copy(f.mapped(HALF, {2}), f.mapped(FLOAT, {2})); });
  expectRefusal("cannot copy", [](Fixture &f) { program::Copy(f.mapped(FLOAT, {3}), f.mapped(FLOAT, {2})); });
  expectRefusal("constant", [](Fixture &f) { popops::fill(f.graph, f.graph.addConstant(FLOAT, {}, 1), f.prog, 0.0f); });
  expectRefusal("types of two operands differ", [](Fixture &f) {
    popops::map(f.graph, _1 + _2, {f.mapped(HALF, {2}), f.mapped(FLOAT, {2})}, f.prog);
  });
  expectRefusal("does not broadcast", [](Fixture &f) {
    popops::mapInPlace(f.graph, _1 + _2, {f.mapped(FLOAT, {2, 1}), f.mapped(FLOAT, {2, 3})}, f.prog);
  });
  expectRefusal("cannot multiply", [](Fixture &f) {
    poplin::matMul(f.graph, f.mapped(FLOAT, {2, 3}), f.mapped(FLOAT, {2, 3}), f.prog, FLOAT);
  });
  expectRefusal("cannot multiply", [](Fixture &f) {
    poplin::matMul(f.graph, f.mapped(FLOAT, {2, 2}), f.mapped(HALF, {2, 2}), f.prog, FLOAT);
  });
  expectRefusal("lacks the codelets", [](Fixture &f) {
    f.graph.codelets.clear();
    popops::cast(f.graph, f.mapped(FLOAT, {2}), HALF, f.prog);
  });
  expectRefusal("read before it is written", [](Fixture &f) {
    const Tensor t = f.mapped(FLOAT, {2, 1});
    f.run<float>(t[0], Floats{1}, t);
  });
  expectRefusal("bytes do not match", [](Fixture &f) {
    const Tensor t = f.mapped(FLOAT, {2});
    f.run<float>(t, Floats{1}, t);
  });
  expectRefusal("offset 2 is outside", [](Fixture &f) {
    const Tensor index = f.mapped(UNSIGNED_INT, {1});
    const Tensor part = popops::dynamicSlice(f.graph, f.mapped(FLOAT, {2}), index, {0}, {1}, f.prog);
    f.run<float>(index, std::vector<unsigned>{2}, part);
  });
}

// Two thirds of a tile.
Tensor onOneTile(Fixture &f) {
  const Tensor t = f.graph.addVariable(FLOAT, {100000}, "piled");
  f.graph.setTileMapping(t, 3);
  popops::fill(f.graph, t, f.prog, 0.0f);
  return t;
}

void tilesHoldWhatIsLiveTogether() {
  Fixture apart;
  onOneTile(apart);
  onOneTile(apart);
  popops::fill(apart.graph, apart.mapped(FLOAT, {100000000}), apart.prog, 0.0f);
  compileGraph(apart.graph, {apart.prog});

  expectRefusal("tile 3 needs 800000", [](Fixture &f) {
    popops::map(f.graph, _1 + 1.0f, {onOneTile(f)}, f.prog);
    compileGraph(f.graph, {f.prog});
  });
  expectRefusal("tile 3 needs 800000", [](Fixture &f) {
    // The loop's next round needs the first again.
    const Tensor first = onOneTile(f);
    const program::Sequence before = std::exchange(f.prog, {});
    popops::mapInPlace(f.graph, _1 + 1.0f, {first}, f.prog);
    onOneTile(f);
    compileGraph(f.graph, {before, popops::countedForLoop(f.graph, f.mapped(UNSIGNED_INT, {}), 0, f.mapped(UNSIGNED_INT, {}), 1, f.prog)});
  });
  expectRefusal("tile 7 needs", [](Fixture &f) {
    const Tensor t = f.mapped(FLOAT, {10, 200000});
    f.graph.setTileMapping(t[4], 7);
    f.graph.createHostWrite("in", t);
    compileGraph(f.graph, {f.prog});
  });
  expectRefusal("tile 0 needs", [](Fixture &f) {
    f.graph.createHostWrite("in", popops::createSliceableTensor(f.graph, FLOAT, {20000, 64}, {0}, {1}, 16));
    compileGraph(f.graph, {f.prog});
  });
  expectRefusal("the stream in", [](Fixture &f) {
    f.graph.createHostWrite("in", f.mapped(FLOAT, {40000000}));
    compileGraph(f.graph, {f.prog});
  });
}

// Casts the floats on standard input to halves on standard output, for comparison with another implementation.
void castInputToHalves() {
  Floats values;
  for (float x; std::fread(&x, sizeof x, 1, stdin) == 1;) {
    values.push_back(x);
  }
  Fixture f;
  const Tensor t = f.mapped(FLOAT, {values.size()});
  const auto halves = f.run<std::uint16_t>(t, values, popops::cast(f.graph, t, HALF, f.prog));
  std::fwrite(halves.data(), sizeof halves[0], halves.size(), stdout);
}

} // namespace

int main() {
  programsAreDeferredAndViewsAlias();
  everyStepOfAHalfFormulaRounds();
  mistakesAreRefused();
  tilesHoldWhatIsLiveTogether();
  castInputToHalves();
  return failures == 0 ? 0 : 1;
}

#include "session.hpp"

#include <poplar/Graph.hpp>

#include <chrono>
#include <limits>
#include <stdexcept>

#include "graph_cache.hpp"
#include "programs.hpp"

namespace kfarm {
namespace {

template <typename T> T &madeBy(const char *command, std::optional<T> &state) {
  if (!state) {
    throw std::invalid_argument(std::string(command) + " must come first");
  }
  return *state;
}

} // namespace

Reply Session::answer(const Request &request) {
  static constexpr std::pair<const char *, Reply (Session::*)(const Request &)> commands[] = {
      {"select", &Session::select},   {"compile", &Session::compile}, {"attach", &Session::attach},
      {"load", &Session::load},       {"write", &Session::write},     {"read", &Session::read},
      {"prepare", &Session::prepare}, {"run", &Session::run},
  };
  for (const auto &[name, handler] : commands) {
    if (request.text("command") == name) {
      return (this->*handler)(request);
    }
  }
  throw std::invalid_argument("unknown command " + request.text("command"));
}

void Session::nameDevice(Reply &reply) const {
  if (!isModel && candidates && candidates->current() != nullptr) {
    reply.text("device", std::to_string(candidates->current()->getId()));
  }
}

Reply Session::select(const Request &request) {
  isModel = request.flag("model");
  candidates = isModel ? Candidates::model() : Candidates::among(request.text("devices"));
  const poplar::Target &target = candidates->target();
  return Reply()
      .text("version", poplar::versionString())
      .text("package_hash", poplar::packageHash())
      .count("tiles", target.getNumTiles())
      .count("tile_bytes", target.getBytesPerTile());
}

Reply Session::compile(const Request &request) {
  const poplar::Target &target = madeBy("select", candidates).target();
  // Poplar cannot serialize for IPUModel, and its cycles there are only estimates.
  if (isModel) {
    executable = compilePrograms(target, request, Counting::None);
    return Reply().flag("cached", false);
  }
  const std::string &cacheFile = request.text("cache_file");
  executable = loadExecutable(cacheFile);
  const bool cached = executable.has_value();
  if (!cached) {
    executable = compilePrograms(target, request, Counting::Cycles);
    saveExecutable(*executable, cacheFile);
  }
  return Reply().flag("cached", cached);
}

Reply Session::attach(const Request &request) {
  madeBy("select", candidates).attach(request.number("wait_seconds"));
  Reply reply;
  nameDevice(reply);
  return reply.number("clock_hz", candidates->current()->getTarget().getTileClockFrequency());
}

Reply Session::load(const Request &) {
  const poplar::Device *device = madeBy("select", candidates).current();
  if (device == nullptr) {
    throw std::invalid_argument("attach must come first");
  }
  exchange.emplace();
  engine.emplace(std::move(madeBy("compile", executable)));
  executable.reset();
  engine->load(*device);
  return {};
}

poplar::Engine &Session::loadedEngine() { return madeBy("load", engine); }

Reply Session::write(const Request &request) {
  const auto [start, end] = madeBy("load", exchange).range(request.count("offset"), request.count("bytes"));
  loadedEngine().writeTensor(writeHandle(request.text("tensor")), start, end);
  return {};
}

Reply Session::read(const Request &request) {
  const auto [start, end] = madeBy("load", exchange).range(request.count("offset"), request.count("bytes"));
  loadedEngine().readTensor(readHandle(request.text("tensor")), start, end);
  return {};
}

Reply Session::prepare(const Request &) {
  loadedEngine().run(prepareProgram);
  return {};
}

std::uint64_t Session::readCycles() {
  std::uint32_t lowThenHigh[2] = {};
  loadedEngine().readTensor(readHandle(cyclesTensor), lowThenHigh, lowThenHigh + 2);
  return std::uint64_t{lowThenHigh[1]} << 32 | lowThenHigh[0];
}

// Makes a number of calls from the host, each of which repeats the kernel on the device.
Reply Session::run(const Request &request) {
  using Clock = std::chrono::steady_clock;
  const std::uint64_t calls = request.count("calls"), wanted = request.count("repeats");
  if (wanted > std::numeric_limits<std::uint32_t>::max()) {
    throw std::invalid_argument("repeats must fit in 32 bits");
  }
  const auto repeats = static_cast<std::uint32_t>(wanted);
  loadedEngine().writeTensor(writeHandle(repeatsTensor), &repeats, &repeats + 1);

  std::chrono::duration<double> wall{};
  std::uint64_t cycles = 0;
  for (std::uint64_t call = 0; call < calls; ++call) {
    const auto start = Clock::now();
    engine->run(timedProgram);
    wall += Clock::now() - start;
    cycles += isModel ? 0 : readCycles();
  }
  return Reply().number("wall_seconds", wall.count()).count("cycles", cycles);
}

} // namespace kfarm

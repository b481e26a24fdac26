// One kernel's life on a device: select, compile, attach, load, then any number
// of write, prepare, run and read.
#pragma once

#include <poplar/Engine.hpp>
#include <poplar/Executable.hpp>

#include <optional>

#include "devices.hpp"
#include "exchange.hpp"
#include "message.hpp"

namespace kfarm {

class Session {
public:
  Reply answer(const Request &request);
  // Adds the ID of the device in use, if there is one.
  void nameDevice(Reply &reply) const;

private:
  Reply select(const Request &request);
  Reply compile(const Request &request);
  Reply attach(const Request &request);
  Reply load(const Request &request);
  Reply write(const Request &request);
  Reply read(const Request &request);
  Reply prepare(const Request &request);
  Reply run(const Request &request);

  poplar::Engine &loadedEngine();
  std::uint64_t readCycles();

  bool isModel = false;
  // The engine is declared after its device, so that it is destroyed first.
  std::optional<Candidates> candidates;
  std::optional<poplar::Executable> executable;
  std::optional<Exchange> exchange;
  std::optional<poplar::Engine> engine;
};

} // namespace kfarm

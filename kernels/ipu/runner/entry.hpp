// How the runner calls a function that is compiled into a library of its own. Both sides include this.
#ifndef KFARM_ENTRY_HPP
#define KFARM_ENTRY_HPP

#include <poplar/Graph.hpp>
#include <poplar/Program.hpp>
#include <poplar/Tensor.hpp>

#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace kfarm {

// A tensor, or else a number.
struct Argument {
  std::string text;
  poplar::Tensor *tensor;
  double number;
};

struct Call {
  std::string entry;
  poplar::Graph &graph;
  poplar::program::Sequence &program;
  std::vector<Argument> arguments;

  [[noreturn]] void refuse(std::size_t index, const std::string &why) const {
    throw std::invalid_argument("argument " + std::to_string(index + 1) + " of " + entry + ": " + arguments[index].text + why);
  }

  template <typename Parameter> decltype(auto) argument(std::size_t index) const {
    using Plain = std::decay_t<Parameter>;
    const Argument &given = arguments[index];
    if constexpr (std::is_same_v<Plain, poplar::Tensor>) {
      if (given.tensor == nullptr) {
        refuse(index, " is a number, and the parameter is a tensor");
      }
      return (*given.tensor);
    } else {
      static_assert(std::is_arithmetic_v<Plain>, "after the graph and the sequence, an entry takes only tensors and numbers");
      using Limits = std::numeric_limits<Plain>;
      const double x = given.number;
      if (given.tensor != nullptr) {
        refuse(index, " is a tensor, and the parameter is a number");
      }
      if (x < static_cast<double>(Limits::lowest()) || x > static_cast<double>(Limits::max()) || (Limits::is_integer && x != std::trunc(x))) {
        refuse(index, " does not fit the parameter's type");
      }
      return static_cast<Plain>(x);
    }
  }
};

template <typename... Parameters> using Entry = void (*)(poplar::Graph &, poplar::program::Sequence &, Parameters...);

template <typename... Parameters, std::size_t... Index>
void callWith(Entry<Parameters...> entry, Call &call, std::index_sequence<Index...>) {
  entry(call.graph, call.program, call.argument<Parameters>(Index)...);
}

template <typename... Parameters> void callEntry(Entry<Parameters...> entry, Call &call) {
  if (call.arguments.size() != sizeof...(Parameters)) {
    throw std::invalid_argument(call.entry + " takes " + std::to_string(sizeof...(Parameters)) +
                                " arguments after the graph and the sequence, and args gives " + std::to_string(call.arguments.size()));
  }
  callWith<Parameters...>(entry, call, std::index_sequence_for<Parameters...>{});
}

template <typename Other>
void callEntry(Other *, const Call &call) {
  throw std::invalid_argument(call.entry + " must return void, and start with poplar::Graph& and poplar::program::Sequence&");
}

} // namespace kfarm

#endif

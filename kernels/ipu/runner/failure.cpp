#include "failure.hpp"

#include <poplar/exceptions.hpp>

namespace kfarm {
namespace {

Reply failure(const char *errorClass, const std::exception &error) {
  return Reply().text("class", errorClass).text("error", error.what());
}

} // namespace

Reply describeCurrentFailure() {
  try {
    throw;
  } catch (const NoDevice &error) {
    return failure("no-device", error);
  } catch (const Unbuilt &error) {
    return failure("unbuilt", error);
  } catch (const AllBusy &error) {
    return failure("busy", error);
  } catch (const poplar::graph_memory_allocation_error &error) {
    return failure("out-of-memory", error);
  } catch (const poplar::stream_memory_allocation_error &error) {
    return failure("out-of-memory", error);
  } catch (const poplar::link_error &error) {
    return failure("unplaced", error);
  } catch (const poplar::memory_elem_constraints_error &error) {
    return failure("unplaced", error);
  } catch (const poplar::recoverable_runtime_error &error) {
    return failure("recoverable", error).text("recovery", poplar::toString(error.getRecoveryAction()));
  } catch (const poplar::unrecoverable_runtime_error &error) {
    return failure("unrecoverable", error);
  } catch (const poplar::unknown_runtime_error &error) {
    // Graphcore documents these as needing a person too.
    return failure("unrecoverable", error);
  } catch (const poplar::system_runtime_error &error) {
    return failure("system", error);
  } catch (const std::exception &error) {
    return failure("application", error);
  }
}

} // namespace kfarm

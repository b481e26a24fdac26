#pragma once

#include <stdexcept>
#include <string>

namespace poplar {

enum class RecoveryAction { IPU_RESET, LINK_RESET, PARTITION_RESET, FULL_RESET };

std::string toString(RecoveryAction action);

struct poplar_error : std::runtime_error {
  explicit poplar_error(const std::string &what) : std::runtime_error(what) {}
};

template <typename Base, typename Tag> struct KindOfError : Base {
  explicit KindOfError(const std::string &what) : Base(what) {}
};

using graph_memory_allocation_error = KindOfError<poplar_error, struct MemoryTag>;
using stream_memory_allocation_error = KindOfError<poplar_error, struct StreamTag>;
using memory_elem_constraints_error = KindOfError<poplar_error, struct ConstraintsTag>;
using link_error = KindOfError<poplar_error, struct LinkTag>;
using tile_mapping_error = KindOfError<poplar_error, struct MappingTag>;
using runtime_error = KindOfError<poplar_error, struct RuntimeTag>;
using application_runtime_error = KindOfError<runtime_error, struct ApplicationTag>;
using system_runtime_error = KindOfError<runtime_error, struct SystemTag>;
using unrecoverable_runtime_error = KindOfError<system_runtime_error, struct UnrecoverableTag>;
using unknown_runtime_error = KindOfError<system_runtime_error, struct UnknownTag>;

class recoverable_runtime_error : public system_runtime_error {
public:
  recoverable_runtime_error(RecoveryAction action, const std::string &what)
      : system_runtime_error(what), action(action) {}

  RecoveryAction getRecoveryAction() const { return action; }

private:
  RecoveryAction action;
};

} // namespace poplar

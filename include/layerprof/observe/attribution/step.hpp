#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <layerprof/observe/attribution/handover.hpp>
#include <layerprof/observe/layer_tree.hpp>

namespace layerprof::detail::observe {

/// A member function of a module class, found on the stack.
struct Frame {
  Index class_id = none;
  std::uint64_t key = 0;  ///< A hash of its callers, which identifies the calling place.
  bool is_forward = false;
  bool is_holder = false;  ///< An AnyModule's, as every child of a Sequential has.
  /// It was called by the `forward` of a class that the model does not have, as a helper's is.
  bool in_unknown = false;
  std::uintptr_t top = 0;  ///< Where its memory ends, and its caller's begins.
};

/// What the stack showed, from the innermost exact boundary inwards.
struct StackEvidence {
  bool available = false;
  bool optimized = false;       ///< The code that called the operator may have inlined layers.
  std::uint64_t site = 0;       ///< A hash of the stack, which identifies the operator's place.
  std::vector<Frame> frames{};  ///< Outermost first.
  bool stripped = false;        ///< Some of the program's functions have no names.
  std::shared_ptr<const StackImage> image{};  ///< Only for hooks.
};

/// One event of a pass: an operator starts, or a layer with exact boundaries starts or ends.
/// In a training step, the model has `returned` before the loss begins.
struct Step {
  enum class Kind : std::uint8_t { op, enter, exit, returned };

  Kind kind = Kind::op;
  Index op = 0;         ///< This operator, or the next to start.
  Index module = none;  ///< The layer that starts or ends.
  /// The layer's inputs or outputs. Where there are none, they are read off the dataflow.
  std::vector<Index> tensors{};
  bool settled = false;   ///< It belongs to the innermost exact layer; no evidence was gathered.
  bool sees_all = false;  ///< The layer that starts announces every module that it calls.
  bool reads_stranger = false;  ///< The operator reads a weight that is none of the model's.
  StackEvidence stack{};
  std::vector<Index> owners{};  ///< The modules whose own weights the operator reads.
};

}  // namespace layerprof::detail::observe

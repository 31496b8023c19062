#pragma once

// A model's inputs, and the dimensions of them that are open.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/support/shape.hpp>

namespace layerprof {

/// One input that a model takes.
struct ListedInput {
  /// @{ As the model's file states it.
  std::string name{};
  std::string dtype{};
  /// @}
  std::vector<std::string> sizes{};  ///< For each axis: "3" or "past + sequence". Or just "?".
  Shape shape{};                     ///< With each open dimension at its `size`.
};

/// A size of a model's inputs that its file leaves free.
struct OpenDimension {
  std::string name{};     ///< What a Dim calls it.
  std::int64_t size = 0;  ///< The size that it was given, or its default.
  bool given = false;     ///< Its size follows from what the caller gave, and is no default.
  /// Where a default is from: "the saved example", "the weights" or "layerprof".
  std::string origin{};
  std::int64_t least = 0;              ///< The smallest size that the model takes.
  std::optional<std::int64_t> most{};  ///< The largest; unset if it has no limit.
};

/// A model's inputs and open dimensions, from LoadedModel::list_inputs().
struct InputList {
  std::string model{};                      ///< As in LoadedModel::name.
  std::vector<ListedInput> inputs{};        ///< In the order in which the model takes them.
  std::vector<OpenDimension> dimensions{};  ///< Without those that follow from others.
  /// Warnings about the defaults that layerprof chose, and about sizes that usually go together but
  /// differ.
  std::vector<std::string> notes{};
};

}  // namespace layerprof

#pragma once

#include <fmt/format.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <layerprof/support/platform/compiler.hpp>

namespace layerprof {

/// Root of everything that layerprof throws. The message is meant for people as it stands.
class LAYERPROF_VISIBLE Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// Formats the message: `InputError("there is no layer '{}'.", name)`.
  template <class First, class... Rest>
  Error(fmt::format_string<const First&, const Rest&...> text, const First& first,
        const Rest&... rest)
      : std::runtime_error(fmt::format(text, first, rest...)) {}
};

/// The calling program asked for something that makes no sense, such as zero steps.
class LAYERPROF_VISIBLE UsageError : public Error {
 public:
  using Error::Error;
};

/// A file, or text that somebody typed, cannot be used.
class LAYERPROF_VISIBLE InputError : public Error {
 public:
  using Error::Error;
};

/// A progress callback ended work that has no result until it is whole.
class LAYERPROF_VISIBLE Cancelled : public Error {
 public:
  using Error::Error;
};

/// The model's forward pass failed. The original exception is nested in this one.
class LAYERPROF_VISIBLE ForwardError : public Error {
 public:
  /// `layer` is the name of the row that failed, if it is known.
  explicit ForwardError(const std::string& message, std::string layer = {})
      : Error(message), layer_(std::move(layer)) {}

  /// The row name of the layer that failed, or empty where that is not known.
  [[nodiscard]] const std::string& layer() const { return layer_; }

 private:
  std::string layer_;
};

namespace detail::inline support {

/// What `attempt` returns, unless it throws InputError.
template <class Attempt>
auto if_possible(const Attempt& attempt) -> std::optional<decltype(attempt())> {
  try {
    return attempt();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace detail::inline support
}  // namespace layerprof

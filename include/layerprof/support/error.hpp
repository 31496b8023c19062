#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace layerprof {

/// Root of everything that layerprof throws. The message is meant for people as it stands.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The calling program asked for something that makes no sense, such as zero steps.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A file, or text that somebody typed, cannot be used.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A progress callback ended work that has no result until it is whole.
class Cancelled : public Error {
 public:
  using Error::Error;
};

/// The model's forward pass failed. The original exception is nested in this one.
class ForwardError : public Error {
 public:
  explicit ForwardError(const std::string& message, std::string layer = {})
      : Error(message), layer_(std::move(layer)) {}

  /// The row name of the layer that failed, or empty where that is not known.
  [[nodiscard]] const std::string& layer() const { return layer_; }

 private:
  std::string layer_;
};

}  // namespace layerprof

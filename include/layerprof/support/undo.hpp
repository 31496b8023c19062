#pragma once

#include <cstdio>
#include <exception>
#include <functional>
#include <utility>
#include <vector>

namespace layerprof::detail::inline support {

/// Takes changes back when it goes out of scope, the latest first.
class Undo {
 public:
  Undo() = default;
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;

  ~Undo() {
    for (auto action = actions_.rbegin(); action != actions_.rend(); ++action) {
      try {
        (*action)();
      } catch (const std::exception& error) {
        // A destructor cannot throw, and the other changes must still be taken back.
        static_cast<void>(
            std::fprintf(stderr, "layerprof: could not restore the model: %s\n", error.what()));
      }
    }
  }

  void add(std::function<void()> action) { actions_.push_back(std::move(action)); }

 private:
  std::vector<std::function<void()>> actions_;
};

}  // namespace layerprof::detail::inline support

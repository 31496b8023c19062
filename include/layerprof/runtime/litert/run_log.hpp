#pragma once

// What ran in one pass, from the events of LiteRT's profiler. They come in this order:
//
//     begin 0, WHILE, begin 1, LESS, end 1, begin 2, ADD, end 2, begin 1, LESS, end 1, end 0
//
// The rounds of a loop are added up as they are read.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/runtime/litert/graph.hpp>

namespace layerprof::detail::litert {

struct RawEvent {
  static constexpr std::int32_t of_graph = 1;
  static constexpr std::int32_t of_operator = 2;
  static constexpr std::int32_t within_delegate = 8;
  static constexpr std::int32_t after_graph = 32;

  const char* tag;
  std::int32_t kind;
  std::uint64_t start_us;
  std::uint64_t elapsed_us;
  std::array<std::size_t, 6> memory;
  std::uint64_t node;
  std::uint64_t subgraph;
  std::int32_t source;
};

struct Event {
  std::string tag{};
  bool delegated = false;
  Index place = 0;  ///< In the file, unless it is delegated or out of a composite.
  double ms = 0;
};

/// The way from the model's own graph to a call of a subgraph: for each step the place of the
/// operator, or none within a composite, and the subgraph.
using Route = std::vector<std::pair<Index, Index>>;

struct RunLog {
  struct Scope {
    std::int64_t rounds = 0;
    std::vector<Event> events{};  ///< Those of one round, with the times of all.
  };

  std::map<Route, Scope> scopes{};
  bool complete = false;  ///< The profiler has room for only so many events.
};

class LogReader {
 public:
  static RunLog read(const FileModel& model, const std::vector<RawEvent>& events) {
    LogReader reader(model);
    for (const RawEvent& event : events) {
      if (event.kind == RawEvent::of_graph && std::string_view(event.tag) == "Invoke") {
        reader.begin(event.subgraph);
      } else if (reader.open_.empty()) {
        continue;
      } else if (event.kind == RawEvent::after_graph && std::string_view(event.tag) == "Invoke") {
        reader.end();
      } else if (event.kind == RawEvent::of_operator || event.kind == RawEvent::within_delegate) {
        reader.add(event);
      }
    }
    return std::move(reader.log_);
  }

 private:
  struct Open {
    Route route{};
    RunLog::Scope* scope = nullptr;  ///< Null for what runs only in the first pass.
    std::size_t places = 0;          ///< The operators that it has in the file.
    std::size_t next = 0;
    Event last{};  ///< Its latest operator, which calls any subgraph that begins.
    bool composite = false;
  };

  explicit LogReader(const FileModel& model) : model_(model) {}

  void begin(Index subgraph) {
    Open next{.places = model_.subgraphs.at(open_.empty() ? model_.entry : subgraph).ops.size()};
    if (!open_.empty()) {
      const Open& caller = open_.back();
      if (caller.scope == nullptr || caller.last.tag == "CALL_ONCE") {
        open_.emplace_back();
        return;
      }
      if (is_composite(caller.last.tag)) {
        open_.push_back({caller.route, caller.scope, 0, caller.next, {}, true});
        return;
      }
      next.route = caller.route;
      next.route.emplace_back(caller.last.place, subgraph);
    }
    next.scope = &log_.scopes[next.route];
    ++next.scope->rounds;
    open_.push_back(std::move(next));
  }

  void end() {
    const Open ended = std::move(open_.back());
    open_.pop_back();
    if (ended.composite) open_.back().next = ended.next;
    log_.complete = open_.empty();
  }

  void add(const RawEvent& raw) {
    Open& open = open_.back();
    const bool delegated = raw.kind == RawEvent::within_delegate;
    Event event{raw.tag, delegated, raw.node < open.places ? raw.node : none,
                static_cast<double>(raw.elapsed_us) / 1000};
    if (!delegated) open.last = event;
    if (open.scope == nullptr || is_composite(event.tag)) return;
    // Beyond its subgraphs' time, theirs is mostly the profiler's, which reads the heap's size for
    // each call.
    if (is_loop(event.tag) || is_branch(event.tag) || event.tag == "CALL_ONCE") event.ms = 0;
    if (std::vector<Event>& events = open.scope->events; open.next < events.size()) {
      events[open.next].ms += event.ms;
    } else {
      events.push_back(std::move(event));
    }
    ++open.next;
  }

  const FileModel& model_;
  RunLog log_;
  std::vector<Open> open_;
};

}  // namespace layerprof::detail::litert

#pragma once

// What ran in one pass, from the events of LiteRT's profiler. They come in this order:
//
//     begin 0, WHILE, begin 1, LESS, end 1, begin 2, ADD, end 2, begin 1, LESS, end 1, end 0
//
// "begin 1" and "end 1" are events with the tag "Invoke", around a call of subgraph 1. The rounds
// of a loop are added up as they are read.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/runtime/litert/c_api.hpp>
#include <layerprof/runtime/litert/graph.hpp>

namespace layerprof::detail::litert {

struct Event {
  std::string tag{};
  bool delegated = false;
  Index place = 0;  ///< Its operator's position in the file, unless delegated or inlined.
  double ms = 0;
};

/// The calls that lead from the main graph to a subgraph. Each is the position of the calling
/// operator (none within a composite) and the subgraph that it calls.
using Route = std::vector<std::pair<Index, Index>>;

struct RunLog {
  struct Scope {
    std::int64_t rounds = 0;
    std::vector<Event> events{};  ///< One round's events, with times summed over all rounds.
  };

  std::map<Route, Scope> scopes{};
  bool complete = false;  ///< False if the profiler's buffer filled before the pass ended.
};

class LogReader {
 public:
  static RunLog read(const FileModel& model, const std::vector<c_api::ProfiledEvent>& events) {
    using enum c_api::EventType;
    LogReader reader(model);
    for (const c_api::ProfiledEvent& event : events) {
      if (event.type == general && std::string_view(event.tag) == "Invoke") {
        reader.begin(event.subgraph);
      } else if (reader.open_.empty()) {
        continue;
      } else if (event.type == telemetry && std::string_view(event.tag) == "Invoke") {
        reader.end();
      } else if (event.type == operator_invoke || event.type == delegate_profiled_operator_invoke) {
        reader.add(event);
      }
    }
    return std::move(reader.log_);
  }

 private:
  /// A call of a subgraph that has begun and not ended.
  struct Open {
    Route route{};
    RunLog::Scope* scope = nullptr;  ///< Null under CALL_ONCE, which only the first pass runs.
    std::size_t places = 0;          ///< How many operators the subgraph has in the file.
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

  void add(const c_api::ProfiledEvent& raw) {
    Open& open = open_.back();
    const bool delegated = raw.type == c_api::EventType::delegate_profiled_operator_invoke;
    Event event{raw.tag, delegated, raw.node < open.places ? raw.node : none,
                static_cast<double>(raw.elapsed_us) / 1000};
    if (!delegated) open.last = event;
    if (open.scope == nullptr || is_composite(event.tag)) return;
    // The time of a loop or a branch is that of its subgraphs, which have their own events, and
    // the profiler's overhead: it reads the heap's size at each call.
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

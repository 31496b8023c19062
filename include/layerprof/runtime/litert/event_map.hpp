#pragma once

// From the events of LiteRT's profiler back to the operators of the file.
//
// An operator that LiteRT runs itself reports its place. XNNPACK reports only the kinds of its own
// operators, in order, and it adds some and drops others. So its list is aligned with that of the
// operators that it took, as two texts are in a diff.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/file_trace.hpp>
#include <layerprof/measure/node_timer.hpp>
#include <layerprof/runtime/litert/frame.hpp>
#include <layerprof/runtime/litert/names.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::litert {

/// How well an event's tag, such as "Fully Connected (NC, F32) GEMM", fits a type. 0 is not at all.
inline int likeness(const std::string& tag, const std::string& type) {
  const std::string kind = lowercase(split(tag, "(").front());
  const bool heavy =
      contains(kind, "convolution") || contains(kind, "connected") || contains(kind, "matrix");
  if (heavy != is_heavy(type) || kind.starts_with("pack")) return 0;
  const std::string name = lowercase(type);
  const auto shares = [&](const char* in_tag, const char* in_type) {
    return contains(kind, in_tag) && contains(name, in_type);
  };
  if (heavy)
    return shares("conv", "conv") || shares("conn", "conn") || shares("matrix", "matmul") ? 9 : 8;
  if (contains(name, kind.substr(0, 3)) || shares("reshape", "reshape") || shares("pad", "pad") ||
      shares("slice", "slice") || shares("convert", "quantize") || shares("sigmoid", "logistic") ||
      shares("clamp", "relu") || shares("reshape", "squeeze") || shares("reshape", "expand"))
    return 3;
  return contains(kind, "reshape") || contains(kind, "convert") || name == "reshape" ? 0 : 1;
}

/// For each tag, the index of its type, or none. The pairs keep the order of both lists, and have
/// the greatest sum of likeness.
inline std::vector<Index> align(const std::vector<std::string>& tags,
                                const std::vector<std::string>& types) {
  enum class Move : std::uint8_t { pair, skip_tag, skip_type };
  const std::size_t width = types.size() + 1;
  std::vector<Move> moves((tags.size() + 1) * width);
  std::map<std::string, std::vector<int>> scores;
  std::vector<int> below(width);
  for (std::size_t tag = tags.size(); tag-- > 0;) {
    std::vector<int>& score = scores[tags[tag]];
    while (score.size() < types.size()) score.push_back(likeness(tags[tag], types[score.size()]));
    std::vector<int> best(width);
    for (std::size_t type = types.size(); type-- > 0;) {
      const int paired = score[type] > 0 ? score[type] + below[type + 1] : -1;
      best[type] = std::max({paired, below[type], best[type + 1]});
      const Move skip = best[type] == below[type] ? Move::skip_tag : Move::skip_type;
      moves[tag * width + type] = best[type] == paired ? Move::pair : skip;
    }
    below = std::move(best);
  }
  std::vector<Index> pairs(tags.size(), none);
  for (std::size_t tag = 0, type = 0; tag < tags.size() && type < types.size();) {
    const Move move = moves[tag * width + type];
    if (move == Move::pair) pairs[tag] = type;
    tag += move == Move::skip_type ? 0 : 1;
    type += move == Move::skip_tag ? 0 : 1;
  }
  return pairs;
}

/// Maps the events of one site: the model's own graph, or a subgraph where one operator calls it.
class EventMap {
 public:
  EventMap(const trace::Trace& trace, const Site& site, const std::vector<Event>& events)
      : trace_(trace), site_(site), receivers_(events.size(), none) {
    std::vector<std::size_t> delegated;
    for (std::size_t at = 0; at < events.size(); ++at) {
      if (events[at].delegated) {
        delegated.push_back(at);
      } else {
        place_own(events[at], receivers_[at]);
      }
    }
    const std::vector<Index> order = delegated_order();
    const auto pairs = align(mapped(delegated, [&](std::size_t at) { return events[at].tag; }),
                             mapped(order, [&](Index op) { return type_of(op); }));
    for (std::size_t tag = 0; tag < pairs.size(); ++tag) {
      if (pairs[tag] != none) ran_.insert(receivers_[delegated[tag]] = order[pairs[tag]]);
    }
    place_the_rest(events);
  }

  [[nodiscard]] std::size_t event_count() const { return receivers_.size(); }

  void add_times(const std::vector<Event>& events, measure::PassTimes& times) const {
    for (std::size_t at = 0; at < events.size(); ++at) {
      if (receivers_.at(at) != none) times[receivers_[at]] += events[at].ms;
    }
  }

  /// Fills in the providers and the hosts of the site's operators.
  void describe(measure::NodeTimes& times) const {
    for (const Index op : site_.members) {
      times.providers[op] = own_.contains(op) ? "LiteRT" : "XNNPACK";
      const Index before = analysis::latest_producer(trace_, op);
      times.hosts[op] = ran_.contains(op) || !is_member(before) ? op : times.hosts[before];
    }
    // Padding goes into the convolution that follows it.
    for (const Index op : site_.members) {
      const Index before = analysis::latest_producer(trace_, op);
      if (is_member(before) && !ran_.contains(before) && type_of(before) == "PAD")
        times.hosts[before] = op;
    }
  }

 private:
  [[nodiscard]] std::string type_of(Index op) const {
    return trace::base_name(trace_.ops[op].name);
  }

  [[nodiscard]] bool is_member(Index op) const {
    return std::ranges::binary_search(site_.members, op);
  }

  void place_own(const Event& event, Index& receiver) {
    if (event.place < site_.ops.size()) {
      receiver = site_.ops[event.place];
    } else {
      // LiteRT numbers what it takes out of composites anew, so those go by their type.
      const auto found = std::ranges::find_if(
          site_.inlined, [&](Index op) { return !own_.contains(op) && type_of(op) == event.tag; });
      if (found != site_.inlined.end()) receiver = *found;
    }
    // Unpacking an operator's weight adds to its time, and does not show that LiteRT ran it.
    if (receiver == none ||
        (is_one_of(event.tag, "DEQUANTIZE DENSIFY") && type_of(receiver) != event.tag))
      return;
    own_.insert(receiver);
    ran_.insert(receiver);
  }

  /// XNNPACK's operators, in the order that they run. LiteRT cuts the graph into parts: all that
  /// XNNPACK can run next, then all that LiteRT itself can run next, and so on.
  [[nodiscard]] std::vector<Index> delegated_order() const {
    std::map<Index, std::size_t> parts;
    std::vector<Index> order;
    for (const Index op : site_.members) {
      const auto change = [&](Index from) -> std::size_t {
        return own_.contains(from) == own_.contains(op) ? 0 : 1;
      };
      std::size_t part = change(site_.members.front());
      for (const Index input : trace::inputs_of(trace_.ops[op])) {
        const auto from = parts.find(trace_.tensors[input].producer);
        if (from != parts.end()) part = std::max(part, from->second + change(from->first));
      }
      parts[op] = part;
      if (!own_.contains(op)) order.push_back(op);
    }
    std::ranges::stable_sort(order, {}, [&](Index op) { return parts[op]; });
    return order;
  }

  /// Places the events that match no operator. One that converts or packs an input, or that starts
  /// one of XNNPACK's parts, goes to the next operator. Any other goes to the previous one.
  void place_the_rest(const std::vector<Event>& events) {
    for (std::size_t at = events.size(); at-- > 1;) {
      const Event& event = events[at - 1];
      const bool starts_part =
          event.delegated && events[at].delegated && at > 1 && !events[at - 2].delegated;
      if (receivers_[at - 1] == none &&
          (starts_part || event.tag.starts_with("Convert") || event.tag.starts_with("Pack")))
        receivers_[at - 1] = receivers_[at];
    }
    const auto first = std::ranges::find_if(receivers_, [](Index op) { return op != none; });
    Index last = site_.members.empty() ? none : site_.members.front();
    if (first != receivers_.end()) last = *first;
    for (Index& receiver : receivers_) last = receiver = receiver == none ? last : receiver;
  }

  const trace::Trace& trace_;
  const Site& site_;
  std::set<Index> own_;           ///< The operators that LiteRT ran itself.
  std::set<Index> ran_;           ///< Those with an event. XNNPACK fused or dropped the others.
  std::vector<Index> receivers_;  ///< For each event, the operator that gets its time.
};

/// The times of a trace's operators, from the logs of passes.
class PassMapper {
 public:
  explicit PassMapper(const SourceTrace& source) : source_(source) {}

  void add(const RunLog& log) {
    measure::PassTimes& times = passes_.emplace_back(source_.trace.ops.size());
    for (const auto& [route, scope] : log.scopes) {
      const auto site = source_.sites.find(route);
      strayed_ |= site == source_.sites.end() || site->second.rounds != scope.rounds;
      if (site == source_.sites.end()) continue;
      if (maps_.contains(route) && maps_.at(route).event_count() != scope.events.size())
        maps_.erase(route);
      maps_.try_emplace(route, source_.trace, site->second, scope.events)
          .first->second.add_times(scope.events, times);
    }
  }

  [[nodiscard]] bool empty() const { return passes_.empty(); }

  measure::NodeTimes finish() {
    measure::NodeTimes times{.passes = std::move(passes_)};
    times.providers.resize(source_.trace.ops.size(), "LiteRT");
    for (Index op = 0; op < source_.trace.ops.size(); ++op) times.hosts.push_back(op);
    for (const auto& [route, map] : maps_) map.describe(times);
    if (strayed_) {
      times.doubts.push_back(
          {{.kind = CaveatKind::missing_times,
            .figures = {"speed_ms"},
            .message = "some timed passes took other branches or rounds than the counted one."}});
    }
    return times;
  }

 private:
  const SourceTrace& source_;
  std::map<Route, EventMap> maps_;
  std::vector<measure::PassTimes> passes_;
  bool strayed_ = false;
};

}  // namespace layerprof::detail::litert

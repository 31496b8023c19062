#pragma once

// The layer times of a running service.
//
// Finding an operator's layer takes a walk up the stack, which is too slow to time a request by. So
// an occasional request is recorded in full, and teaches which row each operator is in. A timed
// request then knows an operator by its key: the last weight that was read, and the operators
// since. Keys depend on the model's structure and not on shapes, loop counts or the branches taken
// before, so their number is bounded.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/analysis/request_tail.hpp>
#include <layerprof/analysis/rows.hpp>
#include <layerprof/analysis/shares.hpp>
#include <layerprof/measure/range_times.hpp>
#include <layerprof/measure/stalls.hpp>
#include <layerprof/measure/statistics.hpp>
#include <layerprof/result/service_profile.hpp>
#include <layerprof/support/hash.hpp>

namespace layerprof::detail::analysis {

inline std::uint64_t next_key(std::uint64_t key, std::string_view op_name, Index weight,
                              bool backward = false) {
  const std::uint64_t start = weight == none ? key : 2 * weight + (backward ? 2 : 1);
  return mix_hash(start, std::hash<std::string_view>{}(op_name));
}

/// A region is known by its name and those of the regions around it, and a LayerScope by its
/// module.
inline std::vector<std::uint64_t> keys_of(const std::vector<trace::Range>& ranges) {
  std::vector<std::uint64_t> keys;
  for (const trace::Range& range : ranges) {
    const Index outer = trace::region_around(ranges, range);
    const std::uint64_t around = outer == none || !range.is_region() ? 0 : keys[outer];
    keys.push_back(mix_hash(next_key(around, range.name, range.module), 1));
  }
  return keys;
}

/// Every member may be called from any thread.
class ServiceTally {
 public:
  enum class Duty : std::uint8_t { none, time, learn };

  explicit ServiceTally(std::int64_t sample_every, std::optional<double> deadline_ms = {},
                        std::size_t keep_slowest = 0)
      : sample_every_(static_cast<std::uint64_t>(sample_every)), tail_(deadline_ms, keep_slowest) {}

  /// What to do with a request that starts. One in each N is timed, at a place that varies, so that
  /// a pattern in the traffic cannot fall in step with it.
  Duty next_request() {
    const std::uint64_t request = requests_.fetch_add(1, std::memory_order_relaxed);
    if (must_learn_.load(std::memory_order_relaxed) && must_learn_.exchange(false))
      return Duty::learn;
    const std::uint64_t place = mix_hash(request / sample_every_, 1) % sample_every_;
    return request % sample_every_ == place ? Duty::time : Duty::none;
  }

  /// Has the next request recorded, in place of one that failed.
  void learn_again() { must_learn_ = true; }

  /// A request that was not sampled, or that failed, and took so long.
  void clock(double ms) { tail_.clock(ms); }

  void clock_recorded(double ms) { tail_.clock_recorded(ms); }

  void learn(const trace::Trace& trace) {
    const Rows rows(trace, cost::count_ops(trace));
    const std::vector<Index> ops = trace::top_level_ops(trace);
    const std::vector<double> max_pauses = measure::max_pauses_ms(trace);
    const std::scoped_lock lock(mutex_);
    std::uint64_t key = 0;
    for (std::size_t i = 0; i < ops.size() && places_.size() < max_places; ++i) {
      const trace::Op& op = trace.ops[ops[i]];
      key = next_key(key, op.name, first_weight(trace, op), op.is_backward());
      const trace::Call& call = trace.calls[op.call];
      const bool starts_call = !trace::is_leaf(trace.modules, call.module) ||
                               (call.first_op == ops[i] && !trace.modules[call.module].region);
      const Layer& layer = rows.layers[rows.of_op(ops[i])];
      const std::size_t row = row_for(layer.name, layer.type, layer.inferred);
      Place& place =
          places_.try_emplace(key, Place{row, starts_call && !op.is_backward()}).first->second;
      place.max_pause_ms = std::max(place.max_pause_ms, max_pauses[i]);
      // Layers that share a weight and an operator look alike.
      if (place.row != row) rows_[place.row].inferred = rows_[row].inferred = true;
    }
    learn_ranges(trace);
    gradients_ |= trace::has_backward(trace);
    // The request that was recorded need not be of the kind that was missed.
    if (tries_left_ > 0 && !places_.contains(missed_key_) && !ranges_.contains(missed_key_)) {
      --tries_left_;
      must_learn_ = true;
    }
  }

  /// `stamps_ms` are as for op_times. An operator that is not known yet goes to the remainder, and
  /// has the next few requests recorded, until one of them shows it.
  void add(const std::vector<measure::TimedOp>& ops, const std::vector<double>& stamps_ms,
           double observer_ms, const measure::TimedRanges& ranges = {}) {
    const std::scoped_lock lock(mutex_);
    std::vector<const Place*> places;
    places.reserve(ops.size());
    whole_ = true;
    std::uint64_t key = 0;
    for (const measure::TimedOp& op : ops) {
      key = next_key(key, op.name, op.weight, op.backward);
      places.push_back(look_up(places_, key));
    }

    auto max_pauses = mapped(
        places, [](const Place* place) { return place == nullptr ? 0 : place->max_pause_ms; });
    const measure::PassTimes own = measure::range_times(ranges, stamps_ms, 0, max_pauses).own;
    const measure::PassTimes times = measure::op_times(max_pauses, stamps_ms, observer_ms);
    std::vector<double> by_row(rows_.size(), -1);
    const auto credit = [&](std::size_t row, double ms, bool starts_call) {
      by_row.resize(rows_.size(), -1);
      by_row[row] = std::max(by_row[row], 0.0) + ms;
      rows_[row].calls += starts_call ? 1 : 0;
    };
    for (std::size_t i = 0; i < ops.size(); ++i) {
      if (places[i] == nullptr) continue;
      credit(places[i]->row, times[i], places[i]->starts_call);
      if (ops[i].backward) rows_[places[i]->row].backward_ms += times[i];
    }
    const std::vector<std::uint64_t> keys = keys_of(ranges.ranges);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      learn_region(ranges.ranges, keys, i);
      const RangeRow* row = look_up(ranges_, keys[i]);
      if (row == nullptr || (!row->is_leaf && own[i] < measure::notable_code_ms)) continue;
      const trace::Range& range = ranges.ranges[i];
      credit(row_for(row->name, row->type, false), own[i],
             range.is_region() || !row->is_leaf || range.first_op == range.end_op);
    }
    for (std::size_t row = 0; row < by_row.size(); ++row) {
      if (by_row[row] >= 0) rows_[row].times.add(by_row[row]);
    }
    const double ms =
        std::max(stamps_ms.back() - observer_ms * static_cast<double>(ops.size()), 0.0);
    latency_.add(ms);
    tail_.add(ms, by_row);
    spikes_.add(std::move(by_row));
    partial_ += whole_ ? 0 : 1;
  }

  [[nodiscard]] ServiceProfile snapshot() const {
    const std::scoped_lock lock(mutex_);
    ServiceProfile profile;
    profile.context.gradients = gradients_;
    profile.requests = static_cast<std::int64_t>(requests_.load() - requests_before_);
    profile.timed_requests = latency_.count();
    profile.partly_attributed_requests = partial_;
    if (latency_.count() == 0) {
      tail_.describe(profile);
      return profile;
    }
    const auto requests = static_cast<double>(latency_.count());
    static_cast<Quantiles&>(profile) = quantiles_of(latency_);
    profile.remainder_ms = profile.mean_ms = latency_.sum_ms() / requests;
    std::vector<double> spikes_ms = spikes_.sums_ms();
    spikes_ms.resize(rows_.size());
    for (const Row& row : rows_) {
      const double spike_ms = spikes_ms[profile.layers.size()];
      profile.layers.push_back({quantiles_of(row.times), row.name, row.type, row.inferred,
                                static_cast<double>(row.calls) / requests,
                                (row.times.sum_ms() - spike_ms) / requests, 0,
                                spike_ms / requests});
      ServiceLayer& layer = profile.layers.back();
      if (row.backward_ms > 0)
        layer.backward_ms = layer.speed_ms * row.backward_ms / row.times.sum_ms();
      profile.remainder_ms -= layer.speed_ms;
    }
    for (ServiceLayer& layer : profile.layers)
      layer.speed_percent = percent(layer.speed_ms, profile.mean_ms - profile.remainder_ms);
    tail_.describe(profile);
    return profile;
  }

  /// Forgets the figures, and keeps what it has learned of the model.
  void reset() {
    const std::scoped_lock lock(mutex_);
    requests_before_ = requests_.load();
    latency_ = {};
    spikes_ = {};
    tail_.reset();
    partial_ = 0;
    for (Row& row : rows_) {
      row.calls = 0;
      row.backward_ms = 0;
      row.times = {};
    }
  }

 private:
  /// Only a long loop that reads no weight could reach this. What is past it goes to the remainder.
  static constexpr std::size_t max_places = 200'000;
  /// Only regions that are named after each request could reach this.
  static constexpr std::size_t max_ranges = 20'000;

  struct Place {
    std::size_t row = 0;
    bool starts_call = false;
    double max_pause_ms = 0;
  };

  /// The row for a range's plain code. A container gets one only once that takes notable time.
  struct RangeRow {
    std::string name;
    std::string type;
    bool is_leaf;
  };

  struct Row {
    std::string name{};
    std::string type{};
    bool inferred = false;
    std::int64_t calls = 0;
    measure::Histogram times{};
    double backward_ms = 0;  ///< Of the sum of `times`.
  };

  static Index first_weight(const trace::Trace& trace, const trace::Op& op) {
    for (const Index input : trace::inputs_of(op)) {
      const trace::Tensor& tensor = trace.tensors[input];
      // A timed request knows a weight by its address and its size, so also when transposed.
      const bool whole =
          tensor.weight != none && numel(tensor.shape) == numel(trace.weights[tensor.weight].shape);
      if (whole) return tensor.weight;
    }
    return none;
  }

  static Quantiles quantiles_of(const measure::Histogram& times) {
    return {times.quantile_ms(0.5), times.quantile_ms(0.9), times.quantile_ms(0.99)};
  }

  void learn_ranges(const trace::Trace& trace) {
    if (modules_.empty()) modules_ = trace.modules;
    const std::vector<std::uint64_t> keys = keys_of(trace.ranges);
    for (std::size_t at = 0; at < keys.size() && ranges_.size() < max_ranges; ++at) {
      const Index index = trace.calls[trace.ranges[at].call].module;
      const trace::Module& module = trace.modules[index];
      ranges_.try_emplace(keys[at], trace::is_leaf(trace.modules, index)
                                        ? RangeRow{trace::layer_name(module), module.type, true}
                                        : RangeRow{module.path + "/code", "code", false});
    }
  }

  /// A region carries its name, so a rare one need not turn up in a recorded request.
  void learn_region(const std::vector<trace::Range>& ranges, const std::vector<std::uint64_t>& keys,
                    std::size_t at) {
    if (!ranges[at].is_region() || ranges_.contains(keys[at]) || ranges_.size() >= max_ranges)
      return;
    const Index outer = trace::region_around(ranges, ranges[at]);
    const std::string name = trace::region_path(outer == none ? "" : ranges_.at(keys[outer]).name,
                                                ranges[at].name, modules_);
    ranges_.try_emplace(keys[at], RangeRow{name, "Region", true});
  }

  /// Null for a key that is not known yet. The first such in a request has the next few recorded.
  template <class Known>
  const Known* look_up(const std::unordered_map<std::uint64_t, Known>& known, std::uint64_t key) {
    if (const auto found = known.find(key); found != known.end()) return &found->second;
    if (std::exchange(whole_, false) && places_.size() < max_places &&
        ranges_.size() < max_ranges) {
      missed_key_ = key;
      tries_left_ = 3;
      must_learn_ = true;
    }
    return nullptr;
  }

  std::size_t row_for(const std::string& name, const std::string& type, bool inferred) {
    const auto [entry, is_new] = row_of_name_.try_emplace(name, rows_.size());
    if (is_new) rows_.push_back({.name = name, .type = type});
    rows_[entry->second].inferred |= inferred;
    return entry->second;
  }

  std::uint64_t sample_every_;
  std::atomic<std::uint64_t> requests_ = 0;
  std::atomic<bool> must_learn_ = true;

  mutable std::mutex mutex_;
  std::uint64_t requests_before_ = 0;
  std::int64_t partial_ = 0;
  std::uint64_t missed_key_ = 0;
  int tries_left_ = 0;
  std::unordered_map<std::uint64_t, Place> places_;
  std::unordered_map<std::uint64_t, RangeRow> ranges_;
  std::vector<trace::Module> modules_;
  bool gradients_ = false;
  bool whole_ = true;  ///< Every key of the request that is being added was known.
  std::unordered_map<std::string, std::size_t> row_of_name_;
  std::vector<Row> rows_;
  measure::Histogram latency_;
  measure::SpikeTally spikes_;
  RequestTail tail_;
};

}  // namespace layerprof::detail::analysis

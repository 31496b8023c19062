#pragma once

// Works out the shape of every input from the few sizes that a user sets.
//
// Each open size is a sum of symbols. With ids [b, s], mask [b, m] and past [b, 8, p, 64], setting
// ids.1=1 and past.2=511 gives s and p. The file's own equations are then solved wherever one
// symbol is left, and after them the customs, such as m = p + s. What is still open gets its
// default, one symbol at a time, and each of those may settle more.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/runtime/inputs/defaults.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/shape.hpp>

namespace layerprof::detail::runtime {

struct SizeSetting {
  Place place{};
  std::int64_t size = 0;
  std::string words{};  ///< As the user gave it: "sequence=7".
  bool strict = true;   ///< False: if it contradicts another such, the model is left to judge.
};

inline bool is_broken(const SizeRule& rule, const SizeValues& values) {
  return evaluate(rule.holds, values) == 0;
}

/// Throws InputError for sizes that break a rule. The exporter's rules are for sizes from 2, and
/// only its equations are sure to hold for smaller ones too.
inline void check_rules(const std::vector<SizeRule>& rules, const SizeValues& values) {
  for (const SizeRule& rule : rules) {
    if (!is_broken(rule, values)) continue;
    bool below_two = false;
    rule.holds.for_each_symbol(
        [&](const std::string& symbol) { below_two |= values.at(symbol) < 2; });
    if (below_two && !linear_form(rule.holds)) continue;
    throw InputError("the model was exported only for sizes where {}. Give such sizes with --dim.",
                     rule.words);
  }
}

class SizeSolver {
 public:
  /// What is known of a symbol, and the setting that it comes from, if any.
  struct Known {
    LinearSize value{};
    const SizeSetting* source = nullptr;
  };
  using State = std::map<std::string, Known>;

  SizeSolver(Signature signature, InputRoles roles)
      : signature_(std::move(signature)), roles_(std::move(roles)) {
    read_forms();
    for (const SizeRule& rule : signature_.rules) {
      const std::optional<LinearSize> form = linear_form(rule.holds);
      if (form && !form->factors.empty()) equations_.push_back(*form);
    }
    own_equations_ = equations_.size();
    for (const Custom& custom : customs_of(signature_, roles_)) {
      LinearSize form = form_at(custom.place);
      for (const Place part : custom.parts) form.add(form_at(part), -1);
      if (!form.factors.empty()) equations_.push_back(form);
    }
  }

  [[nodiscard]] const Signature& signature() const { return signature_; }
  [[nodiscard]] const InputRoles& roles() const { return roles_; }
  [[nodiscard]] const LinearSize& form_at(Place at) const { return forms_[at.port][at.axis]; }

  /// The file's own name for a size if it has one, and else "ids.1".
  [[nodiscard]] std::string name_of(Place place) const {
    const std::string& symbol = signature_.at(place).symbol;
    return signature_.has_example || symbol.empty() ? signature_.name_of(place) : symbol;
  }

  /// A shape for each input. Throws InputError, and `by_rules` also for sizes that break a rule.
  [[nodiscard]] std::vector<Shape> solve(const std::vector<SizeSetting>& settings,
                                         bool by_rules = true) const {
    State state = given_by(settings);
    complete(state, [&](Place place) {
      return LinearSize{.constant = static_cast<double>(default_size(signature_, roles_, place))};
    });
    std::vector<Shape> shapes;
    for (Index port = 0; port < forms_.size(); ++port) {
      Shape& shape = shapes.emplace_back();
      for (Index axis = 0; axis < forms_[port].size(); ++axis)
        shape.push_back(checked_size({port, axis}, state));
    }
    for (const SizeSetting& setting : settings) check(setting, state);
    SizeValues values;
    for (const auto& [symbol, known] : state) values[symbol] = known.value.constant;
    if (by_rules) check_rules(signature_.rules, values);
    return shapes;
  }

  /// What follows from the settings alone.
  [[nodiscard]] State given_by(const std::vector<SizeSetting>& settings) const {
    State state;
    for (std::size_t known = SIZE_MAX; known != state.size();) {
      known = state.size();
      for (const SizeSetting& setting : settings) {
        LinearSize form = form_at(setting.place);
        form.constant -= static_cast<double>(setting.size);
        if (settle(form, state, &setting)) propagate(state, own_equations_);
      }
    }
    propagate(state, equations_.size());
    return state;
  }

  /// Calls `pick` for the value of each size that nothing else settles. Masks come last, since they
  /// follow the others.
  template <class Pick>
  void complete(State& state, const Pick& pick) const {
    for (const Place place : open_) {
      LinearSize form = form_at(place);
      if (unknowns(form, state).size() != 1) continue;
      const std::string symbol = unknowns(form, state).front();
      const double factor = form.factors[symbol];
      form.factors.erase(symbol);
      state[symbol] = {LinearSize().add(pick(place).add(value_of(form, state), -1), 1 / factor)};
      propagate(state, equations_.size());
    }
  }

  /// Symbols without a value count as 0.
  static LinearSize value_of(const LinearSize& form, const State& state) {
    LinearSize sum{.constant = form.constant};
    for (const auto& [symbol, factor] : form.factors) {
      if (const auto found = state.find(symbol); found != state.end())
        sum.add(found->second.value, factor);
    }
    return sum;
  }

  /// A size of `32*n` has the range that follows from that of n.
  [[nodiscard]] SizeRange range_at(Place place) const {
    const LinearSize& form = form_at(place);
    if (form.factors.size() != 1) return {};
    const auto found = signature_.ranges.find(form.factors.begin()->first);
    const double factor = form.factors.begin()->second;
    if (found == signature_.ranges.end() || factor < 0) return {};
    const auto at = [&](std::int64_t value) {
      return std::llround(std::min(factor * static_cast<double>(value) + form.constant, 1e18));
    };
    const SizeRange& own = found->second;
    return {own.least() == 0 ? std::min<std::int64_t>(at(own.low), 2) : at(own.low),
            own.high == SizeRange().high ? own.high : at(own.high)};
  }

  static std::vector<std::string> unknowns(const LinearSize& form, const State& state) {
    std::vector<std::string> symbols;
    for (const auto& [symbol, factor] : form.factors) {
      if (!state.contains(symbol)) symbols.push_back(symbol);
    }
    return symbols;
  }

 private:
  /// An ONNX file may call a size anything. "a + b" is a sum only if other sizes are called a and
  /// b.
  [[nodiscard]] LinearSize read_form(Place place, const std::set<std::string>& names) const {
    const Port::Size& size = signature_.at(place);
    if (!size.is_open()) return {.constant = static_cast<double>(size.value)};
    if (size.symbol.empty()) return LinearSize::of(signature_.name_of(place));
    const std::optional<SizeExpression> parsed = SizeParser::parse(size.symbol);
    const std::optional<LinearSize> form = parsed ? linear_form(*parsed) : std::nullopt;
    if (!form || form->factors.empty()) return LinearSize::of(size.symbol);
    if (signature_.has_example) return *form;
    // Exporters call a mask's length "past_sequence_length + 1", though it takes any more tokens.
    const bool is_sum = roles_.inputs[place.port].role != Role::mask &&
                        std::ranges::all_of(form->factors, [&](const auto& factor) {
                          return names.contains(factor.first);
                        });
    return is_sum ? *form : LinearSize::of(size.symbol);
  }

  void read_forms() {
    std::set<std::string> names;
    for (const Port& port : signature_.ports) {
      for (const Port::Size& size : port.sizes) names.insert(size.symbol);
    }
    for (Index port = 0; port < signature_.ports.size(); ++port) {
      forms_.emplace_back();
      for (Index axis = 0; axis < signature_.ports[port].sizes.size(); ++axis) {
        forms_.back().push_back(read_form({port, axis}, names));
        if (!forms_.back().back().factors.empty()) open_.push_back({port, axis});
      }
    }
    sort_by(open_, {}, [&](Place place) {
      const Role role = roles_.inputs[place.port].role;
      const LinearSize& form = form_at(place);
      const bool plain = form == LinearSize::of(form.factors.begin()->first);
      return std::pair(!plain || role == Role::mask || role == Role::position,
                       role != Role::tokens);
    });
  }

  /// Solves `form == 0` if just one of its symbols is unknown, and returns whether it did.
  static bool settle(const LinearSize& form, State& state, const SizeSetting* source = nullptr) {
    const std::vector<std::string> open = unknowns(form, state);
    if (open.size() != 1) return false;
    const LinearSize value = LinearSize().add(value_of(form, state), -1 / form.factors.at(open[0]));
    state[open[0]] = {value, source == nullptr ? source_of(form, state) : source};
    return true;
  }

  void propagate(State& state, std::size_t count) const {
    for (bool grew = true; grew;) {
      grew = false;
      for (std::size_t at = 0; at < count; ++at) grew |= settle(equations_[at], state);
    }
  }

  /// A setting other than `own` that some symbol of the form comes from, or null.
  static const SizeSetting* source_of(const LinearSize& form, const State& state,
                                      const SizeSetting* own = nullptr) {
    for (const auto& [symbol, factor] : form.factors) {
      const auto found = state.find(symbol);
      if (found != state.end() && found->second.source != nullptr && found->second.source != own)
        return found->second.source;
    }
    return nullptr;
  }

  [[nodiscard]] std::int64_t checked_size(Place place, const State& state) const {
    const LinearSize& form = form_at(place);
    const double size = value_of(form, state).constant;
    if (form.factors.empty()) return std::llround(size);
    const SizeSetting* source = source_of(form, state);
    const auto refuse = [&](const std::string& limit) {
      const bool direct = source != nullptr && form_at(source->place) == form;
      if (direct && source->words.ends_with(fmt::format("={}", size)))
        throw InputError("the model does not take {}: that must be {}.", source->words, limit);
      throw InputError("{} makes {} {}, and that must be {}.",
                       source == nullptr ? "the default" : source->words,
                       name_of(direct ? source->place : place), size, limit);
    };
    const SizeRange range = range_at(place);
    if (size < static_cast<double>(range.least()))
      refuse(fmt::format("at least {}", range.least()));
    if (size > static_cast<double>(range.high)) refuse(fmt::format("at most {}", range.high));
    if (size > 1e12) refuse("at most 10^12");
    if (size != std::floor(size)) refuse("a whole number");
    for (const auto& [symbol, factor] : form.factors) {
      const double value = value_of(LinearSize::of(symbol), state).constant;
      if (value == std::floor(value) && value >= 0) continue;
      refuse(fmt::format("{} times a whole number{}", factor,
                         form.constant == 0 ? "" : fmt::format(", plus {}", form.constant)));
    }
    return std::llround(size);
  }

  void check(const SizeSetting& setting, const State& state) const {
    const LinearSize& form = form_at(setting.place);
    const double size = value_of(form, state).constant;
    if (size == static_cast<double>(setting.size)) return;
    const SizeSetting* other = source_of(form, state, &setting);
    if (!setting.strict && (other == nullptr || !other->strict)) return;
    throw InputError("{} contradicts {}, which makes it {}. They are tied, so give only one.",
                     setting.words, other == nullptr ? "the other sizes" : other->words, size);
  }

  Signature signature_;
  InputRoles roles_;
  std::vector<std::vector<LinearSize>> forms_;  ///< By port and axis.
  std::vector<Place> open_;                     ///< In the order in which they get defaults.
  std::vector<LinearSize> equations_;           ///< Each is 0. The file's own come first.
  std::size_t own_equations_ = 0;
};

}  // namespace layerprof::detail::runtime

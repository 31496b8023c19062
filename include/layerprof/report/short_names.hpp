#pragma once

// Shortens a column of names, so that each keeps what tells it from the others. Of
// "model.layers.12.self_attn.q_proj", the parts that all its neighbours share go first, and the
// number and the last part stay: "..12..q_proj".

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/report/terminal_text.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::report {

/// "a.b/c" gives "a", ".b" and "/c". The ".." of "{0,2..30}" separates nothing.
inline std::vector<std::string> name_steps(std::string_view name) {
  std::vector<std::string> steps(1);
  bool braced = false;
  for (const char c : name) {
    if ((c == '.' || c == '/') && !braced && !steps.back().empty()) steps.emplace_back();
    if (c == '{' || c == '}') braced = c == '{';
    steps.back() += c;
  }
  return steps;
}

/// Leaves out the steps of the least worth first, and of those the first, but never the last.
inline std::string without_steps(const std::vector<std::string>& steps,
                                 const std::vector<int>& worth, std::size_t width) {
  std::vector<std::size_t> order = places_up_to(steps.size() - 1);
  sort_by(order, {}, [&](std::size_t at) { return worth[at]; });
  std::vector<bool> gone(steps.size());
  std::string text = join(steps, "");
  for (const std::size_t next : order) {
    if (display_width(text) <= width) break;
    gone[next] = true;
    text.clear();
    for (std::size_t at = 0; at < steps.size(); ++at) {
      if (gone[at]) continue;
      if (at > 0 && gone[at - 1]) text += steps[at].starts_with('.') ? "." : "..";
      text += steps[at];
    }
  }
  return shorten(text, width);
}

/// Printable names, of which each is shortened to the width that the caller gives.
class ShortNames {
 public:
  explicit ShortNames(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      std::string path;
      for (const std::string& step : first_few(name_steps(name), most_steps)) {
        after_[path].insert(step);
        path += step;
      }
    }
  }

  [[nodiscard]] std::string shortened(const std::string& name, std::size_t width) const {
    if (display_width(name) <= width) return name;
    const std::vector<std::string> steps = name_steps(name);
    if (steps.size() > most_steps) return shorten(name, width);
    std::vector<int> worth;
    std::string path;
    for (const std::string& step : steps) {
      const bool numbered = step.find_first_of("0123456789*") != std::string::npos;
      const auto known = after_.find(path);
      worth.push_back((numbered ? 2 : 0) +
                      (known != after_.end() && known->second.size() > 1 ? 1 : 0));
      path += step;
    }
    // Of "a_long_file_name.pt2" that would leave only "..pt2".
    const std::string text = without_steps(steps, worth, width);
    return 2 * display_width(text) < width ? shorten(name, width) : text;
  }

 private:
  static constexpr std::size_t most_steps = 32;

  std::map<std::string, std::set<std::string>> after_;  ///< The steps that follow each path.
};

/// Shows names that were shortened to one text from the word in which they first differ.
inline void tell_apart(const std::vector<std::string>& names, std::vector<std::string>& shown,
                       std::size_t width) {
  std::map<std::string, std::set<std::string>> meanings;
  for (std::size_t at = 0; at < names.size(); ++at) meanings[shown[at]].insert(names[at]);
  for (std::size_t at = 0; at < names.size(); ++at) {
    const std::set<std::string>& alike = meanings[shown[at]];
    if (alike.size() == 1 || shown[at] == names[at]) continue;
    const std::string& name = names[at];
    const auto differs = std::ranges::mismatch(*alike.begin(), *alike.rbegin()).in1;
    const auto common = static_cast<std::size_t>(differs - alike.begin()->begin());
    const std::size_t word = common == 0 ? 0 : name.find_last_of("./_", common - 1) + 1;
    const std::vector<std::string> steps = name_steps((word == 0 ? "" : "..") + name.substr(word));
    std::vector<int> worth(steps.size());
    std::fill_n(worth.begin(), std::min<std::size_t>(word == 0 ? 1 : 2, worth.size()), 1);
    shown[at] = without_steps(steps, worth, width);
  }
}

/// A column of printable names. Spaces before a name stay, up to half of the width.
inline std::vector<std::string> shorten_column(const std::vector<std::string>& cells,
                                               std::size_t width) {
  const auto fits = [&](const std::string& cell) { return display_width(cell) <= width; };
  const auto names = mapped(cells, [](const std::string& cell) { return std::string(trim(cell)); });
  const ShortNames known(std::ranges::all_of(cells, fits) ? std::vector<std::string>() : names);
  std::map<std::size_t, std::vector<std::size_t>> by_indent;
  for (std::size_t at = 0; at < cells.size(); ++at)
    by_indent[std::min({cells[at].find_first_not_of(' '), cells[at].size(), width / 2})].push_back(
        at);
  std::vector<std::string> result(cells.size());
  for (const auto& [indent, places] : by_indent) {
    const std::size_t room = width - indent;
    const auto whole = mapped(places, [&](std::size_t at) { return names[at]; });
    auto shown =
        mapped(whole, [&](const std::string& name) { return known.shortened(name, room); });
    tell_apart(whole, shown, room);
    for (std::size_t at = 0; at < places.size(); ++at)
      result[places[at]] = std::string(indent, ' ') + shown[at];
  }
  return result;
}

}  // namespace layerprof::detail::report

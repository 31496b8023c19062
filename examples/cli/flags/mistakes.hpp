#pragma once

// Slips on the command line that CLI11 would accept, or explain badly.

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <cstddef>
#include <span>
#include <string>

#include <layerprof/core.hpp>

#include "cli/flags/offers.hpp"

namespace cli {

/// Follows the words from command to subcommand, as CLI11 will.
class Mistakes {
 public:
  /// Throws InputError if a flag would take another flag for its value. That one would be lost, and
  /// it may be a limit.
  Mistakes(const CLI::App& app, std::span<char* const> words) : command_(&app) {
    for (std::size_t at = 1; at < words.size() && words[at] != std::string("--"); ++at) {
      const std::string word = words[at];
      if (!word.starts_with("--")) {
        if (!word.starts_with('-')) enter(word);
        continue;
      }
      const CLI::Option* flag = flag_called(word);
      if (flag == nullptr) note_unknown("flag", name_in(word), flags_of(*command_));
      if (flag == nullptr || flag->get_items_expected_min() == 0 || word != name_in(word) ||
          ++at == words.size())
        continue;
      const std::string value = words[at];
      if (value.starts_with("--") && flag_called(value) != nullptr)
        throw layerprof::InputError(fmt::format("{} needs a value ({}), but {} follows it.", word,
                                                flag->get_type_name(), value));
    }
  }

  /// An unknown word comes first, since it often causes what CLI11 complains of.
  [[nodiscard]] std::string explain(const CLI::ParseError& error) const {
    return fmt::format("{} See `{} --help`.",
                       unknown_.empty() ? std::string(error.what()) + "." : unknown_, path_);
  }

 private:
  static std::string name_in(const std::string& word) { return word.substr(0, word.find('=')); }

  static Words flags_of(const CLI::App& command) {
    Words names;
    for (const CLI::Option* option : command.get_options()) {
      if (!option->get_positional()) names.push_back(option->get_name());
    }
    for (const CLI::App* group : command.get_subcommands({})) {
      if (!group->get_name().empty()) continue;
      for (const std::string& name : flags_of(*group)) names.push_back(name);
    }
    return names;
  }

  [[nodiscard]] const CLI::Option* flag_called(const std::string& word) const {
    return command_->get_option_no_throw(name_in(word));
  }

  void enter(const std::string& word) {
    Words names;
    for (const CLI::App* inner : command_->get_subcommands({})) {
      if (inner->get_name().empty()) continue;
      if (inner->check_name(word)) {
        command_ = inner;
        path_ += " " + word;
        return;
      }
      names.push_back(inner->get_name());
    }
    if (!names.empty()) note_unknown("command", word, names);
  }

  void note_unknown(const char* what, const std::string& word, const Words& known) {
    try {
      if (unknown_.empty()) layerprof::parse_choice(word, what, known);
    } catch (const layerprof::InputError& error) {
      unknown_ = error.what();
    }
  }

  const CLI::App* command_;
  std::string path_ = "layerprof";
  std::string unknown_;
};

}  // namespace cli

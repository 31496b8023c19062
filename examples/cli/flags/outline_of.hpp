#pragma once

// Reads the commands and flags back out of CLI11, so that each is declared only once.

#include <CLI/CLI.hpp>

#include <cstddef>
#include <set>
#include <string>

#include "cli/flags/offers.hpp"
#include "cli/shell/outline.hpp"
#include "cli/words.hpp"

namespace cli {

inline shell::Values values_of(const CLI::Option& option, const std::string& called) {
  const auto found = offers().find(&option);
  if (found != offers().end()) {
    const Offer& own = found->second;
    return {own.words == nullptr ? Words() : own.words(), own.paths, own.separators};
  }
  if (called.starts_with("FILE")) return {.paths = Paths::files};
  return {.paths = called == "FOLDER" ? Paths::folders : Paths::none};
}

/// CLI11 orders them by address, which differs from run to run.
inline Words sorted_names(const std::set<CLI::Option*>& options) {
  std::set<std::string> names;
  for (const CLI::Option* option : options) names.insert(option->get_name());
  return {names.begin(), names.end()};
}

inline shell::Parameter parameter_of(const CLI::Option& option) {
  const bool has_value = option.get_items_expected_max() > 0;
  const std::string placeholder = has_value ? option.get_type_name() : "";
  return {.name = option.get_name(),
          .letter = option.get_snames().empty() ? "" : option.get_snames().front(),
          .placeholder = placeholder,
          .description = option.get_description(),
          .default_value = has_value ? option.get_default_str() : "",
          .needs = sorted_names(option.get_needs()),
          .excludes = sorted_names(option.get_excludes()),
          .values = values_of(option, option.get_positional() ? option.get_name() : placeholder),
          .required = option.get_required(),
          .repeats = option.get_expected_max() > 1 || option.get_trigger_on_parse(),
          .several = has_value && option.get_allow_extra_args()};
}

/// A footer has a command line on each of its lines, the first after "Example:".
inline Words examples_of(const CLI::App& app) {
  Words examples;
  for (const std::string& line : items_of(app.get_footer(), '\n')) {
    const std::size_t start = line.find("layerprof ");
    if (start != std::string::npos) examples.push_back(line.substr(start));
  }
  return examples;
}

/// It leaves out the commands that --help hides.
inline shell::Command outline_of(const CLI::App& app, const std::string& parent = "") {
  shell::Command command{.name = app.get_name(),
                         .path = parent + app.get_name(),
                         .description = app.get_description(),
                         .groups = {{}},
                         .examples = examples_of(app)};
  for (const CLI::Option* option : app.get_options()) {
    (option->get_positional() ? command.arguments : command.groups.front().flags)
        .push_back(parameter_of(*option));
  }
  for (const CLI::App* child : app.get_subcommands({})) {
    if (child->get_group().empty()) continue;
    if (!child->get_name().empty()) {
      command.commands.push_back(outline_of(*child, command.path + " "));
      continue;
    }
    // To CLI11 a group of flags is a command with no name, and with a --help of its own.
    command.groups.push_back({child->get_group(), child->get_description()});
    for (const CLI::Option* option : child->get_options()) {
      if (option != child->get_help_ptr())
        command.groups.back().flags.push_back(parameter_of(*option));
    }
  }
  return command;
}

}  // namespace cli

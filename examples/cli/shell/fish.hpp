#pragma once

// The completion script for fish: a `complete` line for each command, flag and argument.

#include <cstddef>
#include <string>
#include <string_view>

#include "cli/shell/outline.hpp"

namespace cli::shell {

inline constexpr const char* fish_opening =
    R"sh(# Completion of layerprof for fish, from `layerprof completion fish`.

# Prints the command at the cursor, the number of its arguments so far, and the last flag.
function __layerprof_position
    set -l command layerprof
    set -l place 0
    set -l flag none
    set -l wants_value false
    for word in (commandline -opc)[2..-1]
        if $wants_value
            set wants_value false
        else if string match -qr -- '^-.' $word
            set flag (string split -m 1 -- = $word)[1]
            contains -- "$command $word" $__layerprof_known; and set wants_value true
        else if contains -- "$command $word" $__layerprof_known
            set command "$command $word"
        else
            set place (math $place + 1)
        end
    end
    printf '%s\n' $command $place $flag
end

# Tells whether the cursor is in a command. The argument's place must then compare so with a number,
# as in `-eq 0`, and the last flag must be this one, if those are given.
function __layerprof_at -a command comparison place flag
    set -l now (__layerprof_position)
    test "$now[1]" = "$command"; or return
    test -z "$comparison"; or test $now[2] $comparison $place; or return
    test -z "$flag"; or test "$now[3]" = "$flag"
end

# Takes the separators of a list, the kind of paths to offer, and the words to offer.
function __layerprof_offer -a separators paths
    set -l value (commandline -ct | string replace -r -- '^--[^=]*=' '')
    set -l earlier
    test -n "$separators"; and set earlier (string match -r -- "^.*[$separators]" "$value")
    set -l words $argv[3..-1]
    if test $paths = folders
        set -a words (__fish_complete_directories "$value" '')
    else if test $paths = files -a -n "$earlier"
        set -a words (__fish_complete_path (string replace -- "$earlier" '' "$value"))
    end
    string join -- \n "$earlier"$words
end

# The commands, and the flags that take a value.
set -g __layerprof_known

complete -c layerprof -f
)sh";

/// One word for fish, in which nothing is expanded.
inline std::string fish_quoted(std::string_view text) { return "'" + escaped(text, "\\'") + "'"; }

/// The start of a line that holds within a command. `narrower` is more words for `__layerprof_at`.
inline std::string fish_complete(const Command& command, const std::string& narrower = "") {
  return "complete -c layerprof -n " +
         fish_quoted("__layerprof_at \"" + command.path + "\"" + narrower);
}

/// Fish expands the text of -a once more, so its words are quoted twice.
inline std::string fish_values(const Values& values) {
  std::string text = values.paths == Paths::files ? " -F" : " -f";
  if (values.words.empty() && values.paths != Paths::folders) return text;
  return text + " -a " +
         fish_quoted("(__layerprof_offer " + fish_quoted(values.separators) + " " +
                     name_of(values.paths) + each_quoted(values.words, fish_quoted) + ")");
}

inline std::string fish_flag(const Command& command, const Parameter& flag) {
  std::string text = fish_complete(command) + " -l " + flag.name.substr(2);
  if (!flag.letter.empty()) text += " -s " + flag.letter;
  if (!flag.placeholder.empty()) text += " -r" + fish_values(flag.values);
  text += " -d " + fish_quoted(flag.description) + "\n";
  if (flag.several) {
    text += fish_complete(command,
                          " -ge " + std::to_string(command.arguments.size()) + " " + flag.name);
    text += fish_values(flag.values) + "\n";
  }
  return text;
}

inline std::string fish_lines(const Command& command) {
  std::string known = "\nset -a __layerprof_known " + fish_quoted(command.path);
  std::string text;
  for (const Command& child : command.commands) {
    text += fish_complete(command, " -eq 0") + " -a " + child.name;
    text += " -d " + fish_quoted(child.description) + "\n";
  }
  for (std::size_t at = 0; at < command.arguments.size(); ++at) {
    const Parameter& argument = command.arguments[at];
    text += fish_complete(command, (argument.several ? " -ge " : " -eq ") + std::to_string(at));
    text += fish_values(argument.values) + "\n";
  }
  for (const Parameter& flag : command.flags()) {
    if (!flag.placeholder.empty()) known += " " + fish_quoted(command.path + " " + flag.name);
    text += fish_flag(command, flag);
  }
  return known + "\n" + text;
}

inline std::string fish_completion(const Command& root) {
  return fish_opening + for_each_command(root, fish_lines);
}

}  // namespace cli::shell

#pragma once

// The completion script for zsh: a function for each command, which calls `_arguments`.

#include <string>

#include "cli/shell/outline.hpp"

namespace cli::shell {

inline constexpr const char* zsh_opening = R"sh(#compdef layerprof
# Completion of layerprof for zsh, from `layerprof completion zsh`.

# Takes the separators of a list, the kind of paths to offer, and the words to offer.
_layerprof_offer() {
  local separators=$1 paths=$2 expl result=1
  local -a suffix
  shift 2
  if [[ -n $separators ]]; then
    compset -P "*[$separators]"
    # A separator that is typed next replaces the space after a word.
    suffix=(-S ' ' -r "$separators")
  fi
  (( $# )) && _wanted values expl value compadd "${suffix[@]}" -- "$@" && result=0
  case $paths in
    files) _files && result=0 ;;
    folders) _files -/ && result=0 ;;
  esac
  return result
}

# Offers more values for a flag that takes several, if it is the last flag before the cursor.
_layerprof_offer_more() {
  local -a before=("${(@)words[1,CURRENT-1]}")
  [[ ${before[(R)-*]%%=*} == "$1" ]] && _layerprof_offer "${@:2}"
}

# Takes the start of the subcommands' function names, and then NAME:DESCRIPTION for each.
_layerprof_subcommands() {
  local -a described=("${@:2}")
  if (( CURRENT == 1 )); then
    _describe -t commands command described
  elif (( $+functions[$1-$words[1]] )); then
    "$1-$words[1]"
  else
    return 1
  fi
}
)sh";

inline constexpr const char* zsh_closing = R"sh(
# From a folder of $fpath, this file is run as the function itself. Otherwise it is being sourced.
if [[ $funcstack[1] == _layerprof ]]; then
  _layerprof "$@"
else
  compdef _layerprof layerprof
fi
)sh";

/// "_layerprof-job-submit"
inline std::string zsh_function_name(const Command& command) {
  std::string name = "_";
  for (const char c : command.path) name += c == ' ' ? '-' : c;
  return name;
}

/// The ":message:action" of a specification. The space before the action keeps `_arguments` from
/// adding words of its own to the call.
inline std::string zsh_action(const std::string& message, const Values& values,
                              const std::string& function = "_layerprof_offer") {
  const std::string call = function + " " + single_quoted(values.separators) + " " +
                           name_of(values.paths) + each_quoted(values.words, single_quoted);
  return ":" + escaped(message, "\\:") + ": " + escaped(call, ":");
}

inline std::string zsh_specification(const std::string& text) {
  return " \\\n    " + single_quoted(text);
}

inline std::string zsh_flag(const Parameter& flag) {
  const std::string described = "[" + escaped(flag.description, "\\[]") + "]";
  const std::string start = (flag.repeats ? "*" : "") + flag.name;
  std::string text =
      zsh_specification(flag.placeholder.empty()
                            ? start + described
                            : start + "=" + described + zsh_action(flag.placeholder, flag.values));
  if (!flag.letter.empty()) text += zsh_specification("-" + flag.letter + described);
  if (flag.several) {
    text += zsh_specification(
        "*" + zsh_action(flag.placeholder, flag.values, "_layerprof_offer_more " + flag.name));
  }
  return text;
}

inline std::string zsh_function(const Command& command) {
  const std::string name = zsh_function_name(command);
  std::string text = "\n" + name + "() {\n  _arguments -S";
  for (const Parameter& flag : command.flags()) text += zsh_flag(flag);
  for (const Parameter& argument : command.arguments)
    text += zsh_specification((argument.several ? "*" : "") +
                              zsh_action(argument.name, argument.values));
  if (command.commands.empty()) return text + "\n}\n";

  // With two colons, `words` starts at the subcommand, as its own function expects.
  text += zsh_specification("(-)*:: : " + name + "--commands");
  text += "\n}\n\n" + name + "--commands() {\n  _layerprof_subcommands " + name;
  for (const Command& child : command.commands)
    text += zsh_specification(child.name + ":" + escaped(child.description, "\\"));
  return text + "\n}\n";
}

inline std::string zsh_completion(const Command& root) {
  return zsh_opening + for_each_command(root, zsh_function) + zsh_closing;
}

}  // namespace cli::shell

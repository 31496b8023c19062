#pragma once

// The completion script for bash: a table of what may be typed where, and a function that reads it.

#include <cstddef>
#include <string>
#include <vector>

#include "cli/shell/outline.hpp"

namespace cli::shell {

inline constexpr const char* bash_opening =
    R"sh(# Completion of layerprof for bash, from `layerprof completion bash`.

# Looks up a command, a flag that takes a value, or an argument by its place from 0.
_layerprof_find() {
  words=() flags=() paths=none separators=
  case $1 in
)sh";

inline constexpr const char* bash_closing = R"sh(    *) return 1 ;;
  esac
}

# Fills `typed` with the words up to the cursor. Bash has split zoo:mlp, t4@pytorch and --mode=raw
# into pieces, so a piece with no space before it is joined to the last.
_layerprof_read_line() {
  local line=${COMP_LINE:0:COMP_POINT} piece at
  for ((at = 0; at <= COMP_CWORD; at++)); do
    [[ $at == 0 || $line == [[:space:]]* ]] && typed+=('')
    line=${line#"${line%%[![:space:]]*}"}
    piece=${COMP_WORDS[at]-}
    ((at == COMP_CWORD)) && piece=$line
    typed[-1]+=$piece
    line=${line:${#piece}}
  done
}

# Offers the values that were looked up. $1 is what has been typed of the value, and $2 the end of
# it that bash will replace.
_layerprof_offer() {
  local value=${1//[\\\"\']/} end=${2//[\\\"\']/} earlier= word
  local kept=${value%"$end"} found=() kind=-f
  [[ -n $separators && $value == *["$separators"]* ]] && earlier=${value%"${value##*["$separators"]}"}
  for word in "${words[@]}"; do
    [[ $earlier$word == "$value"* ]] && found+=("$earlier$word")
  done
  if [[ $paths != none && ${#found[@]} == 0 && -z $earlier ]]; then
    # Where only a path can follow, bash knows best how to quote it.
    if [[ $paths == files ]]; then compopt -o default; else compopt -o dirnames; fi
  elif [[ $paths != none ]]; then
    [[ $paths == folders ]] && kind=-d
    while IFS= read -r word; do
      compopt -o filenames
      # Bash cannot tell that the end of a list is a folder.
      [[ -n $earlier && -d $word ]] && word+=/ && compopt -o nospace
      found+=("$earlier$word")
    done < <(compgen "$kind" -- "${value#"$earlier"}")
  fi
  COMPREPLY=("${found[@]#"$kept"}")
}

_layerprof() {
  local typed=() words flags paths separators
  local command=layerprof place=0 flag= wants_value= word current
  COMPREPLY=()
  _layerprof_read_line
  current=${typed[-1]}
  for word in "${typed[@]:1:${#typed[@]}-2}"; do
    if [[ -n $wants_value ]]; then
      wants_value=
    elif [[ $word == -?* ]]; then
      flag=${word%%=*}
      _layerprof_find "$command $word" && wants_value=yes
    elif [[ $word == [a-z]* ]] && _layerprof_find "$command $word"; then
      command+=" $word"
    else
      place=$((place + 1))
    fi
  done
  if [[ -n $wants_value ]]; then
    _layerprof_find "$command $flag"
  elif [[ $current == --*=* ]]; then
    _layerprof_find "$command ${current%%=*}"
    current=${current#*=}
  elif [[ $current == -* ]] ||
    ! { _layerprof_find "$command $place" || _layerprof_find "$command ..." ||
      _layerprof_find "$command $flag ..."; }; then
    _layerprof_find "$command"
    words=("${flags[@]}")
  fi
  _layerprof_offer "$current" "$2"
}

complete -F _layerprof layerprof
)sh";

inline std::string bash_case(const std::string& key, const Values& values) {
  std::string text = "    " + single_quoted(key) + ")";
  if (!values.words.empty()) text += " words=(" + each_quoted(values.words, single_quoted) + " )";
  if (values.paths != Paths::none) text += " paths=" + name_of(values.paths);
  if (!values.separators.empty()) text += " separators=" + single_quoted(values.separators);
  return text + " ;;\n";
}

inline std::string bash_cases(const Command& command) {
  const std::string key = command.path + " ";
  std::string text;
  std::vector<std::string> flags;
  for (const Parameter& flag : command.flags()) {
    flags.push_back(flag.name);
    if (!flag.placeholder.empty()) text += bash_case(key + flag.name, flag.values);
    if (flag.several) text += bash_case(key + flag.name + " ...", flag.values);
  }
  for (std::size_t at = 0; at < command.arguments.size(); ++at) {
    const Parameter& argument = command.arguments[at];
    text += bash_case(key + (argument.several ? "..." : std::to_string(at)), argument.values);
  }
  Values children;
  for (const Command& child : command.commands) children.words.push_back(child.name);
  if (!children.words.empty()) text += bash_case(key + "0", children);
  return "    " + single_quoted(command.path) + ") flags=(" + each_quoted(flags, single_quoted) +
         " ) ;;\n" + text;
}

inline std::string bash_completion(const Command& root) {
  return bash_opening + for_each_command(root, bash_cases) + bash_closing;
}

}  // namespace cli::shell

#pragma once

// The commands and their flags as plain data, from which the completion scripts and the man page
// are written. This folder needs only the standard library.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cli::shell {

enum class Paths : std::uint8_t { none, files, folders };

/// What the Tab key offers for a value.
struct Values {
  std::vector<std::string> words{};
  Paths paths = Paths::none;
  std::string separators{};  ///< For a list, the characters between its items, such as ",".
};

/// A flag such as `--mode NAME`, or an argument such as `MODEL`.
struct Parameter {
  std::string name{};
  std::string letter{};       ///< "h" for a flag that is also `-h`.
  std::string placeholder{};  ///< "NAME". It is empty for an argument and for a flag with no value.
  std::string description{};
  std::string default_value{};
  std::vector<std::string> needs{};
  std::vector<std::string> excludes{};
  Values values{};
  bool required = false;
  bool repeats = false;  ///< A flag that may be given again.
  bool several = false;  ///< It takes many words in a row, as in `--device a b c`.
};

struct FlagGroup {
  std::string title{};  ///< Empty for the flags that are in no group.
  std::string description{};
  std::vector<Parameter> flags{};
};

struct Command {
  std::string name{};  ///< "submit"
  std::string path{};  ///< "layerprof job submit"
  std::string description{};
  std::vector<Parameter> arguments{};
  std::vector<FlagGroup> groups{};
  std::vector<std::string> examples{};
  std::vector<Command> commands{};

  std::vector<Parameter> flags() const {
    std::vector<Parameter> all;
    for (const FlagGroup& group : groups)
      for (const Parameter& flag : group.flags) all.push_back(flag);
    return all;
  }
};

/// Joins the texts of a command and of all those under it, in the order of --help.
inline std::string for_each_command(const Command& command, std::string (*write)(const Command&)) {
  std::string text = write(command);
  for (const Command& child : command.commands) text += for_each_command(child, write);
  return text;
}

/// Puts a backslash before each character that is in `special`.
inline std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

/// One word for bash or zsh, in which nothing is expanded.
inline std::string single_quoted(std::string_view text) {
  std::string result = "'";
  for (const char c : text) result += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return result + "'";
}

/// Each word after a space, in the quotes of some shell.
inline std::string each_quoted(const std::vector<std::string>& words,
                               std::string (*quote)(std::string_view)) {
  std::string text;
  for (const std::string& word : words) text += " " + quote(word);
  return text;
}

inline std::string name_of(Paths paths) {
  if (paths == Paths::none) return "none";
  return paths == Paths::files ? "files" : "folders";
}

}  // namespace cli::shell

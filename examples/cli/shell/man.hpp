#pragma once

// The man page, in roff with the `man` macros.

#include <cctype>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cli/shell/outline.hpp"

namespace cli::shell {

inline constexpr const char* man_description = R"roff(.SH SYNOPSIS
.B layerprof
.I COMMAND
.RI [ ARGUMENTS ]
.RI [ FLAGS ]
.SH DESCRIPTION
.B layerprof
tells which layer of a model costs the time, the memory and the arithmetic.
It also finds the batch size and thread count to use, estimates the latency
on other hardware, and measures changes that make the model faster.
.PP
A
.I MODEL
is a TorchScript, torch.export, AOTInductor, ONNX or LiteRT file,
or a built\-in model with random weights, such as
.BR zoo:resnet18 .
A model file can run code, so load only those that you trust.
.PP
A
.I LIST
has commas between its items, as in 1,2,4.
A
.I SIZE
needs a unit, as in 512MiB or 1.5GB, and every prefix is a power of 1024.
A
.I SHARE
is written as 0.05 or as 5%.
.PP
Results go to standard output, and progress and errors to standard error.
Ctrl\-C ends the timing after the running pass,
and prints what has been measured.
)roff";

inline constexpr const char* man_status_and_environment = R"roff(.SH EXIT STATUS
.TP
.B 0
The command did its work.
.TP
.B 1
A budget,
.BR \-\-fits ,
a diff or an awaited job failed, or
.B \-\-strict
met a figure that is not exact.
.TP
.B 2
The input or the usage was wrong.
.TP
.B 130
The command was interrupted.
.SH ENVIRONMENT
.TP
.B LAYERPROF_HOME
The folder of the job store.
The default is $XDG_DATA_HOME/layerprof, or else \(ti/.local/share/layerprof.
.TP
.B LAYERPROF_CACHE
The folder in which fetched LiteRT and QNN runtimes are sought.
The default is $XDG_CACHE_HOME/layerprof, or else \(ti/.cache/layerprof.
.TP
.B LAYERPROF_LITERT
The folder ai_edge_litert of an installed ai\-edge\-litert package,
for .tflite files.
.TP
.B LAYERPROF_QNN
The folder onnxruntime_qnn of an installed onnxruntime\-qnn package, for QNN.
.TP
.B LAYERPROF_COMMAND
The layerprof command that runs jobs.
The default is the one beside the running program, or else the one on the PATH.
.TP
.B LAYERPROF_MAX_OPERATORS
The number of operators after which a first pass is stopped as an endless loop.
The default is 1000000.
.TP
.B LAYERPROF_SYSFS
The folder in which energy counters are sought, in place of /sys.
.TP
.B SBATCH_*
Slurm\(aqs own variables, such as SBATCH_PARTITION, apply to jobs on its nodes.
.TP
.B SOURCE_DATE_EPOCH
The date of the page that
.B layerprof man
prints, in seconds since 1970.
The default is today.
.TP
.B TMPDIR
The folder for temporary files,
and for the lock that keeps local jobs from overlapping.
)roff";

/// Text that roff prints as it is. It would otherwise typeset hyphens and quotes, so that a flag
/// could not be searched for or pasted, and take a line that starts with a dot for a request.
inline std::string roff(std::string_view text) {
  std::string result = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    switch (c) {
      case '\\':
        result += "\\e";
        break;
      case '-':
        result += "\\-";
        break;
      case '\'':
        result += "\\(aq";
        break;
      case '"':
        result += "\\(dq";
        break;
      case '`':
        result += "\\(ga";
        break;
      case '^':
        result += "\\(ha";
        break;
      case '~':
        result += "\\(ti";
        break;
      case '\n':
        result += ' ';
        break;
      default:
        result += c;
    }
  }
  return result;
}

inline std::string bold(std::string_view text) { return "\\fB" + roff(text) + "\\fR"; }
inline std::string italic(std::string_view text) { return "\\fI" + roff(text) + "\\fR"; }

/// Lets a list that is too long for one line, with no spaces in it, break after its commas.
inline std::string man_word(const std::string& word) {
  std::string text;
  for (const char c : roff(word)) {
    text += c;
    if (c == ',' && word.size() > 50) text += "\\:";
  }
  return text;
}

/// Ends the text with a full stop, and keeps its lines short, as mandoc's style asks.
inline std::string man_sentence(const std::string& text) {
  if (text.empty()) return "";
  const std::string whole = text + ". ";
  std::string lines;
  std::size_t width = 0;
  for (std::size_t at = 0, end = 0; at < whole.size(); at = end + 1) {
    end = whole.find(' ', at);
    const std::string word = man_word(whole.substr(at, end - at));
    if (width > 0) {
      const bool fits = width + word.size() < 78;
      lines += fits ? ' ' : '\n';
      width = fits ? width + 1 : 0;
    }
    lines += word;
    width += word.size();
  }
  return lines + "\n";
}

/// "Needs --a, --b."
inline std::string man_relation(const std::string& verb, const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? " " : ", ") + name;
  return list.empty() ? "" : man_sentence(verb + list);
}

/// "--mode NAME" or "ID...", in their fonts.
inline std::string man_usage(const Parameter& parameter) {
  std::string text = parameter.letter.empty() ? "" : bold("-" + parameter.letter) + ", ";
  text += parameter.name.starts_with('-') ? bold(parameter.name) : italic(parameter.name);
  if (!parameter.placeholder.empty()) text += " " + italic(parameter.placeholder);
  return parameter.several ? text + "..." : text;
}

inline std::string man_entry(const Parameter& parameter) {
  std::string text = ".TP\n" + man_usage(parameter) + "\n" + man_sentence(parameter.description);
  if (!parameter.default_value.empty()) text += man_sentence("Default: " + parameter.default_value);
  text += man_relation("Needs", parameter.needs);
  return text + man_relation("Cannot be given with", parameter.excludes);
}

inline std::string man_synopsis(const Command& command) {
  std::string text = bold(command.path);
  for (const Parameter& argument : command.arguments)
    text += argument.required ? " " + man_usage(argument) : " [" + man_usage(argument) + "]";
  bool has_optional_flags = false;
  for (const Parameter& flag : command.flags()) {
    if (flag.required) text += " " + man_usage(flag);
    has_optional_flags |= !flag.required && flag.name != "--help";
  }
  return text + (has_optional_flags ? " [" + italic("FLAGS") + "]\n" : "\n");
}

/// Nothing for a command that only holds others, such as `job`.
inline std::string man_section(const Command& command) {
  if (!command.commands.empty()) return "";
  std::string text = ".SS " + roff(command.path) + "\n" + man_synopsis(command) + ".PP\n" +
                     man_sentence(command.description);
  for (const Parameter& argument : command.arguments) text += man_entry(argument);
  for (const FlagGroup& group : command.groups) {
    if (!group.title.empty()) text += ".PP\n" + bold(group.title) + "\n";
    if (!group.description.empty()) text += ".br\n" + man_sentence(group.description);
    for (const Parameter& flag : group.flags)
      if (flag.name != "--help") text += man_entry(flag);
  }
  return text;
}

inline std::string man_examples(const Command& command) {
  if (command.examples.empty()) return "";
  std::string text = man_sentence(command.description);
  text.replace(text.size() - 2, 1, ":");
  text += ".RS 4\n.nf\n";
  for (const std::string& example : command.examples) {
    // A long example goes on in the next line, before a flag, as it would in a script.
    const std::size_t cut = example.size() > 66 ? example.rfind(" --", 64) : std::string::npos;
    text += bold(example.substr(0, cut));
    if (cut != std::string::npos) text += bold(" \\") + "\n" + bold("   " + example.substr(cut));
    text += "\n";
  }
  return text + ".fi\n.RE\n.PP\n";
}

/// `date` is as in 2030-12-31.
inline std::string man_page(const Command& root, const std::string& version,
                            const std::string& date) {
  std::string summary = root.description.substr(0, root.description.find_last_not_of('.') + 1);
  summary[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(summary[0])));
  std::string text = ".TH LAYERPROF 1 " + date + " \"layerprof " + version + "\"\n";
  // A hyphenated flag would be a wrong one. Newer versions of groff reset both settings at each
  // paragraph, from HY and AD.
  text += ".nr HY 0\n.ds AD l\n.nh\n.ad l\n";
  text += ".SH NAME\nlayerprof \\- " + roff(summary) + "\n" + man_description + ".SH OPTIONS\n";
  for (const Parameter& flag : root.flags()) text += man_entry(flag);
  text += ".SH COMMANDS\n";
  for (const Command& command : root.commands)
    text += ".TP 13\n" + bold(command.name) + "\n" + man_sentence(command.description);
  text += for_each_command(root, man_section) + man_status_and_environment;
  return text + ".SH EXAMPLES\n" + for_each_command(root, man_examples) +
         "The manual, which is installed in share/doc/layerprof, has many more.\n";
}

}  // namespace cli::shell

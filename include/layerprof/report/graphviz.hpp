#pragma once

// Pictures of the dataflow, through the `dot` program. POSIX only.

#include <fmt/format.h>

#include <filesystem>
#include <string>

#include <layerprof/api/reports.hpp>
#include <layerprof/support/platform/process.hpp>

namespace layerprof {

/// What write_graph() wrote.
struct GraphFiles {
  std::filesystem::path dot{};      ///< The DOT text, which is always written.
  std::filesystem::path picture{};  ///< Empty if none was asked for, or none could be drawn.
  std::string warning{};            ///< Why none could be drawn.
};

/// What write_graph draws for this path: "png", "svg", or "" for the DOT text alone. Throws
/// InputError for any other ending.
inline std::string picture_format(const std::filesystem::path& path) {
  const std::string extension = detail::lowercase(path.extension().string());
  if (extension == ".png" || extension == ".svg") return extension.substr(1);
  if (extension == ".dot" || extension == ".gv") return "";
  throw InputError("a graph's file must end in .dot, .png or .svg, unlike '{}'.", path.string());
}

/// Writes the DOT text, and for a path that ends in .png or .svg, the picture there with the text
/// beside it as .dot. Throws InputError if a file cannot be written.
inline GraphFiles write_graph(const std::filesystem::path& path, const Profile& profile,
                              const ReportOptions& options = {}) {
  const std::string format = picture_format(path);
  const std::string text = format_dot(profile, options);
  check_writable(path);
  GraphFiles files{.dot = path};
  if (!format.empty()) files.dot.replace_extension(".dot");
  write_file(files.dot, text);
  if (format.empty()) return files;

  const detail::ProgramResult drawn = detail::run_program({"dot", "-T" + format}, text, 120);
  if (drawn.status == 0 && !drawn.out.empty()) {
    write_file(path, drawn.out);
    files.picture = path;
    return files;
  }
  std::string cause = "`dot` failed: " + detail::split(drawn.err, "\n").front();
  if (drawn.timed_out) cause = "`dot` took over two minutes. The block mode makes a smaller graph";
  if (!drawn.found)
    cause =
        "Graphviz is missing. Install it, as with `apt install graphviz`, `brew install graphviz` "
        "or `conda install graphviz`";
  files.warning = fmt::format("no picture was drawn, since {}. The graph is in '{}'.", cause,
                              files.dot.string());
  return files;
}

}  // namespace layerprof

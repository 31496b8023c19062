#pragma once

// Lists, and names in any case, as they are typed.

#include <strings.h>

#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace cli {

/// Without the space around them. An empty item is kept, for its reader to refuse.
inline std::vector<std::string> items_of(const std::string& list, char separator = ',') {
  std::vector<std::string> items;
  std::istringstream stream(list + separator);
  for (std::string item; std::getline(stream, item, separator);) {
    item.erase(item.find_last_not_of(" \t\r\n") + 1);
    items.push_back(item.erase(0, item.find_first_not_of(" \t\r\n")));
  }
  return items;
}

inline bool is_zoo(const std::string& model) { return strncasecmp(model.c_str(), "zoo:", 4) == 0; }

inline bool has_ending(const std::string& path, std::string_view ending) {
  return path.size() >= ending.size() &&
         strncasecmp(&path[path.size() - ending.size()], ending.data(), ending.size()) == 0;
}

/// A file that states its own inputs.
inline bool is_graph_file(const std::string& path) {
  return has_ending(path, ".pt2") || has_ending(path, ".onnx") || has_ending(path, ".tflite");
}

/// By the name alone, whether or not there is such a model.
inline bool names_a_model(const std::string& word) {
  return is_zoo(word) || is_graph_file(word) || has_ending(word, ".pt");
}

}  // namespace cli

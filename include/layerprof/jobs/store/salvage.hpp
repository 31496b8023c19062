#pragma once

// The rows that a damaged database still gives.

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <layerprof/jobs/store/records.hpp>

namespace layerprof::detail::jobs {

/// A table's rows, by id. A scan stops at the first bad page, so the table is scanned from both
/// ends, and each of the `expected` ids is looked up too.
template <class Row>
std::map<std::string, Row> salvage(const std::filesystem::path& file, const char* table,
                                   const std::vector<std::string>& expected) {
  std::map<std::string, Row> rows;
  if (!exists(file)) return rows;
  const Records damaged(file);
  const auto take = [&](const char* clause, const auto&... values) {
    try {
      // Without this, SQLite refuses all of a file that is shorter than its header says.
      damaged.run("PRAGMA writable_schema = ON");
      const std::string sql = fmt::format("SELECT * FROM {} {}", table, clause);
      for (Statement found = damaged.query(sql.c_str(), values...); found.step();) {
        Row row;
        Records::read(found, row);
        rows.try_emplace(row.id, row);
      }
      return true;
    } catch (const DamagedDatabase&) {
      return false;
    }
  };
  if (take("ORDER BY rowid")) return rows;
  take("ORDER BY rowid DESC");
  for (const std::string& id : expected) {
    if (!rows.contains(id)) take("WHERE id = ?", id);
  }
  return rows;
}

}  // namespace layerprof::detail::jobs

#pragma once

// SQLite, with every value bound and never part of the statement. Throws InputError.

#include <fmt/format.h>
#include <sqlite3.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include <layerprof/support/choice.hpp>

namespace layerprof::detail::jobs {

/// The file's content is at fault, and not the disk, a lock or a permission.
class LAYERPROF_VISIBLE DamagedDatabase : public InputError {
 public:
  using InputError::InputError;
};

[[noreturn]] inline void fail_in_database(sqlite3* database) {
  const char* file = sqlite3_db_filename(database, "main");
  const std::string message = fmt::format("cannot use the job store '{}': {}.",
                                          file == nullptr ? "" : file, sqlite3_errmsg(database));
  // Our statements are fixed, so a plain error means that a table or a column is missing.
  const int code = sqlite3_errcode(database);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
    throw DamagedDatabase(message);
  throw InputError(message);
}

class Statement {
 public:
  template <class... Values>
  Statement(sqlite3* database, const char* sql, const Values&... values) : database_(database) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(database, sql, -1, &prepared, nullptr));
    statement_.reset(prepared);
    (bind(values), ...);
  }

  /// Goes to the next row, if there is one.
  bool step() {
    const int status = sqlite3_step(statement_.get());
    if (status != SQLITE_ROW && status != SQLITE_DONE) fail_in_database(database_);
    column_ = 0;
    return status == SQLITE_ROW;
  }

  /// Takes the row's next columns.
  template <class... Values>
  void read(Values&... values) {
    ((get(values), ++column_), ...);
  }

 private:
  void check(int status) const {
    if (status != SQLITE_OK) fail_in_database(database_);
  }

  template <class Value>
  void bind(const Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      bind(to_string(value));
    } else if constexpr (std::is_integral_v<Value>) {
      check(sqlite3_bind_int64(statement_.get(), ++bound_, value));
    } else if constexpr (std::is_floating_point_v<Value>) {
      check(sqlite3_bind_double(statement_.get(), ++bound_, value));
    } else {
      check(sqlite3_bind_text64(statement_.get(), ++bound_, value.c_str(), value.size(),
                                SQLITE_TRANSIENT, SQLITE_UTF8));  // NOLINT(performance-*)
    }
  }

  template <class Value>
  void bind(const std::optional<Value>& value) {
    if (value) {
      bind(*value);
    } else {
      ++bound_;  // It stays null.
    }
  }

  template <class Value>
  void get(Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      std::string name;
      get(name);
      value = from_string<Value>(name);
    } else if constexpr (std::is_integral_v<Value>) {
      value = sqlite3_column_int64(statement_.get(), column_);
    } else if constexpr (std::is_floating_point_v<Value>) {
      value = sqlite3_column_double(statement_.get(), column_);
    } else {
      const auto* text = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column_));
      value.assign(text == nullptr ? "" : text, sqlite3_column_bytes(statement_.get(), column_));
    }
  }

  template <class Value>
  void get(std::optional<Value>& value) {
    value.reset();
    if (sqlite3_column_type(statement_.get(), column_) != SQLITE_NULL) get(value.emplace());
  }

  sqlite3* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
  int bound_ = 0;
  int column_ = 0;
};

/// It keeps SQLite's rollback journal, since a write-ahead log fails on a network file system.
class Database {
 public:
  explicit Database(const std::filesystem::path& file) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open(file.c_str(), &opened);
    database_.reset(opened);
    if (status != SQLITE_OK) {
      throw InputError("cannot open the job store '{}': {}.", file.string(),
                       sqlite3_errstr(status));
    }
    constexpr int patience_ms = 300'000;
    sqlite3_busy_timeout(opened, patience_ms);
  }

  /// Whether its file has been deleted or replaced since it was opened.
  [[nodiscard]] bool has_moved() const {
    int moved = 0;
    sqlite3_file_control(database_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved != 0;
  }

  template <class... Values>
  [[nodiscard]] Statement query(const char* sql, const Values&... values) const {
    return {database_.get(), sql, values...};
  }

  template <class... Values>
  void run(const char* sql, const Values&... values) const {
    query(sql, values...).step();
  }

  /// No other process writes while `work` runs, and all of its changes are kept or none.
  template <class Work>
  void exclusively(const Work& work) const {
    run("BEGIN IMMEDIATE");
    try {
      work();
      run("COMMIT");
    } catch (...) {
      sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
  }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
};

}  // namespace layerprof::detail::jobs

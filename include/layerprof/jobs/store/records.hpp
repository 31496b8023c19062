#pragma once

// The store's tables. Results and logs are files, so a listing reads little.

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/api/jobs.hpp>
#include <layerprof/jobs/store/sqlite.hpp>
#include <layerprof/report/json/job.hpp>

namespace layerprof::detail::jobs {

class Records : public Database {
 public:
  using Database::Database;

  [[nodiscard]] std::int64_t stored_version() const {
    Statement row = query("PRAGMA user_version");
    std::int64_t number = 0;
    if (row.step()) row.read(number);
    return number;
  }

  /// Reads all of it. Throws DamagedDatabase.
  void verify() const {
    Statement row = query("PRAGMA integrity_check(1)");
    std::string verdict;
    if (row.step()) row.read(verdict);
    if (verdict != "ok" || stored_version() != job_store_version) throw DamagedDatabase(verdict);
    static_cast<void>(models());
    static_cast<void>(jobs({}));
  }

  void create_tables() const {
    run("CREATE TABLE models (id TEXT PRIMARY KEY, name TEXT, format TEXT, size_bytes INTEGER, "
        "uploaded_s REAL, inputs TEXT)");
    run("CREATE TABLE jobs (id TEXT PRIMARY KEY, kind TEXT, compile_to TEXT, model TEXT, "
        "model_name TEXT, device TEXT, device_kind TEXT, options TEXT, submitted_s REAL, "
        "state TEXT, message TEXT, host TEXT, started_s REAL, finished_s REAL, latency_ms REAL, "
        "compiled_model TEXT)");
    run("CREATE INDEX unfinished ON jobs (id) WHERE finished_s IS NULL");
    run(fmt::format("PRAGMA user_version = {}", job_store_version).c_str());
  }

  /// A model that is there already keeps its name, and takes the inputs if any are given.
  void add(const StoredModel& model) const {
    run("INSERT INTO models VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE "
        "SET inputs = excluded.inputs WHERE ?",
        model.id, model.name, model.format, model.size_bytes, model.uploaded_s,
        text_of(JobOptions{.inputs = model.inputs}), !model.inputs.empty());
  }

  /// The newest first.
  [[nodiscard]] std::vector<StoredModel> models(const std::optional<std::string>& id = {}) const {
    return all<StoredModel>(
        query("SELECT * FROM models WHERE ?1 IS NULL OR id = ?1 ORDER BY rowid DESC", id));
  }

  void rename_model(const std::string& id, const std::string& name) const {
    run("UPDATE models SET name = ? WHERE id = ?", name, id);
  }

  void remove_model(const std::string& id) const { run("DELETE FROM models WHERE id = ?", id); }

  /// Does nothing if the job is there, since a rebuild may have found its folder first.
  void add(const Job& job) const {
    run("INSERT OR IGNORE INTO jobs (id, kind, compile_to, model, model_name, device, device_kind, "
        "options, submitted_s, state) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        job.id, job.kind, job.compile_to, job.model, job.model_name, job.device, job.device_kind,
        text_of(job.options), job.submitted_s, job.state);
  }

  /// A finished job never changes.
  void update(const Job& job) const {
    run("UPDATE jobs SET state = ?, message = ?, host = ?, started_s = ?, finished_s = ?, "
        "latency_ms = ?, compiled_model = ? WHERE id = ? AND finished_s IS NULL",
        job.state, job.message, job.host, job.started_s, job.finished_s, job.latency_ms,
        job.compiled_model, job.id);
  }

  [[nodiscard]] std::optional<Job> job(const std::string& id) const {
    std::vector<Job> found = all<Job>(query("SELECT * FROM jobs WHERE id = ?", id));
    return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
  }

  [[nodiscard]] std::vector<Job> jobs(const JobFilter& filter) const {
    return all<Job>(
        query("SELECT * FROM jobs WHERE (?1 IS NULL OR state = ?1) AND (?2 IS NULL OR model = ?2) "
              "AND (?3 IS NULL OR device = ?3 OR host = ?3) ORDER BY rowid DESC LIMIT ?4",
              filter.state, filter.model, filter.device, filter.limit.value_or(-1)));
  }

  [[nodiscard]] std::vector<Job> unfinished_jobs() const {
    return all<Job>(query("SELECT * FROM jobs WHERE finished_s IS NULL"));
  }

  void remove_job(const std::string& id) const { run("DELETE FROM jobs WHERE id = ?", id); }

  /// One row of `models` or of `jobs`. Throws DamagedDatabase.
  template <class Row>
  static Row read(Statement& statement) {
    try {
      Row row;
      read_columns(statement, row);
      return row;
    } catch (const Error& error) {
      throw DamagedDatabase("a row of the job store is damaged: {}", error.what());
    }
  }

 private:
  static void read_columns(Statement& row, StoredModel& model) {
    std::string inputs;
    row.read(model.id, model.name, model.format, model.size_bytes, model.uploaded_s, inputs);
    model.inputs = options_from(inputs).inputs;
  }

  static void read_columns(Statement& row, Job& job) {
    std::string options;
    row.read(job.id, job.kind, job.compile_to, job.model, job.model_name, job.device,
             job.device_kind, options, job.submitted_s, job.state, job.message, job.host,
             job.started_s, job.finished_s, job.latency_ms, job.compiled_model);
    job.options = options_from(options);
  }

  static std::string text_of(const JobOptions& options) {
    return report::dump_line(report::JsonWriter().write(options));
  }

  static JobOptions options_from(const std::string& text) {
    const report::Json json = report::parse_object(text);
    report::JsonReader reader(json);
    JobOptions options;
    report::fields(reader, options);
    return options;
  }

  template <class Row>
  static std::vector<Row> all(Statement statement) {
    std::vector<Row> rows;
    while (statement.step()) rows.push_back(read<Row>(statement));
    return rows;
  }
};

}  // namespace layerprof::detail::jobs

#pragma once

// What a store holds, read from its folders. Where those do not tell, as of a model's name in a
// store of release 0.1, it takes what is left of the database, and then what the jobs say.

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/jobs/store/job_folder.hpp>
#include <layerprof/jobs/store/model_files.hpp>
#include <layerprof/jobs/store/records.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::jobs {

/// A copy of a model's row. It lies beside the folder, since any name within may be the model's.
inline std::filesystem::path card_of(const std::filesystem::path& model_folder) {
  return model_folder.string() + ".json";
}

/// The rows that a table of a damaged database still gives, by id. A scan stops at the first bad
/// page, so the table is scanned from both ends, and each of the `expected` ids is looked up too.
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
        const auto row = Records::read<Row>(found);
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

class Inventory {
 public:
  Inventory(const std::filesystem::path& home, const std::filesystem::path& damaged) {
    const std::vector<std::string> job_ids = folders_in(home / "jobs");
    const std::vector<std::string> model_ids = folders_in(home / "models");
    jobs_ = salvage<Job>(damaged, "jobs", job_ids);
    const auto salvaged = salvage<StoredModel>(damaged, "models", model_ids);
    for (const std::string& id : job_ids) add_job(id, {home / "jobs" / id});
    for (const std::string& id : model_ids) add_model(home / "models" / id, salvaged);
    for (const Job& job : jobs()) {
      if (unnamed_.contains(job.model)) models_.at(job.model).name = job.model_name;
    }
    for (const auto& [id, outcome] : products_) add_product(jobs_.at(id), outcome);
  }

  /// The oldest first.
  [[nodiscard]] std::vector<Job> jobs() const { return in_order(jobs_, &Job::submitted_s); }
  [[nodiscard]] std::vector<StoredModel> models() const {
    return in_order(models_, &StoredModel::uploaded_s);
  }

 private:
  template <class Row>
  static std::vector<Row> in_order(const std::map<std::string, Row>& by_id, double Row::* time) {
    auto rows = mapped(by_id, [](const auto& entry) { return entry.second; });
    sort_by(rows, {}, time);
    return rows;
  }

  static std::vector<std::string> folders_in(const std::filesystem::path& parent) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(parent)) {
      if (entry.is_directory()) names.push_back(entry.path().filename().string());
    }
    return names;
  }

  static double modified_s(const std::filesystem::path& path) {
    struct stat facts{};
    stat(path.c_str(), &facts);
    return static_cast<double>(facts.st_mtim.tv_sec) +
           static_cast<double>(facts.st_mtim.tv_nsec) / 1e9;
  }

  void add_job(const std::string& id, const JobFolder& folder) {
    if (!folder.has("order") && !folder.has("outcome")) return;
    const auto [entry, is_new] = jobs_.try_emplace(id);
    Job& job = entry->second;
    const Job salvaged = job;
    if (is_new) job.submitted_s = modified_s(folder.path);
    job = if_possible([&] { return folder.order().job; }).value_or(job);
    job.id = id;
    if_possible([&] { return folder.enter_start(job); });
    if (!folder.has("outcome")) return;  // The tracker finds out whether it is alive.
    Job finished = job;
    JobOutcome outcome = folder.enter_outcome(finished);
    if (!outcome.compiled_file.empty()) {
      if (exists(folder.output() / outcome.compiled_file)) return;  // The tracker stores it.
      finished.compiled_model = if_possible([&] { return folder.product(); }).value_or("");
      if (finished.compiled_model.empty()) finished.compiled_model = salvaged.compiled_model;
      products_.emplace(id, std::move(outcome));
    }
    job = std::move(finished);
  }

  void add_model(const std::filesystem::path& folder,
                 const std::map<std::string, StoredModel>& salvaged) {
    const std::string id = folder.filename().string();
    auto model = if_possible([&] { return load_document<StoredModel>(card_of(folder), "model"); });
    if (!model && salvaged.contains(id)) model = salvaged.at(id);
    if (!model) {
      model = described_by_files(folder);
      if (model) unnamed_.insert(id);
    }
    if (!model) return;
    model->id = id;
    models_.emplace(id, *std::move(model));
  }

  static std::optional<StoredModel> described_by_files(const std::filesystem::path& folder) {
    for (const auto& [format, name] : stored_files) {
      const std::filesystem::path file = folder / name;
      if (!is_regular_file(file)) continue;
      StoredModel model{
          .name = file.filename().string(), .format = format, .uploaded_s = modified_s(file)};
      if (format == StoredFormat::zoo)
        model.name = if_possible([&] { return read_head(file); }).value_or(model.name);
      for (const std::filesystem::path& path : paths_under(folder)) {
        if (is_regular_file(path)) model.size_bytes += static_cast<std::int64_t>(file_size(path));
      }
      return model;
    }
    return std::nullopt;
  }

  /// Release 0.1 kept only in its database which model a job had made. It is one that was stored
  /// after the job ended, under the name of the job's file or under none that is known.
  [[nodiscard]] std::vector<std::string> possible_products(const Job& job,
                                                           const JobOutcome& outcome) const {
    const StoredFormat format =
        job.compile_to == CompileFormat::torchscript ? StoredFormat::pytorch : StoredFormat::onnx;
    std::vector<std::string> named;
    std::vector<std::string> nameless;
    for (const auto& [id, model] : models_) {
      if (id == job.model || model.format != format) continue;
      const bool same_inputs = std::ranges::equal(model.inputs, outcome.compiled_inputs, {},
                                                  &InputSpec::shape, &InputSpec::shape);
      if (!unnamed_.contains(id) && !same_inputs) continue;
      if (model.name == outcome.compiled_file) named.push_back(id);
      // A file's time is coarser than the clock's.
      if (model.name == stored_file_name(format) && model.uploaded_s >= outcome.finished_s - 2)
        nameless.push_back(id);
    }
    named.insert(named.end(), nameless.begin(), nameless.end());
    return named;
  }

  void add_product(Job& job, const JobOutcome& outcome) {
    if (job.compiled_model.empty()) {
      const std::vector<std::string> possible = possible_products(job, outcome);
      const bool rivals = std::ranges::any_of(products_, [&](const auto& other) {
        const Job& rival = jobs_.at(other.first);
        return rival.id != job.id && rival.compiled_model.empty() &&
               possible_products(rival, other.second) == possible;
      });
      if (possible.size() != 1 || rivals) {
        job.message = "which model it made was lost with the store's database. " +
                      (possible.empty() ? "Rerun it." : "It may be " + join(possible) + ".");
        return;
      }
      job.compiled_model = possible.front();
    }
    if (!unnamed_.contains(job.compiled_model)) return;
    StoredModel& made = models_.at(job.compiled_model);
    made.name = outcome.compiled_file;
    made.inputs = outcome.compiled_inputs;
  }

  std::map<std::string, Job> jobs_;
  std::map<std::string, StoredModel> models_;
  std::set<std::string> unnamed_;               ///< The models whose rows are lost.
  std::map<std::string, JobOutcome> products_;  ///< Of the jobs that made a model.
};

}  // namespace layerprof::detail::jobs

#pragma once

// The store's folder: where models and jobs lie, and how they come and go. The steps of each change
// are in such an order that a process may be killed between any two.

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/jobs/store/home.hpp>
#include <layerprof/jobs/store/ledger.hpp>

namespace layerprof::detail::jobs {

class StoreFolder : public Ledger {
 public:
  StoreFolder(const std::filesystem::path& folder, Notify on_rebuild)
      : Ledger(open_home(folder), std::move(on_rebuild)) {
    try {
      use([&](const Records& records) { copy_rows_to_folders(records); });
    } catch (const InputError&) {
      return;  // A store that cannot be written to can still be read.
    }
  }

  [[nodiscard]] Draft draft() const { return Draft(home() / "drafts"); }
  [[nodiscard]] JobFolder job_folder(const std::string& id) const { return {home() / "jobs" / id}; }

  [[nodiscard]] std::filesystem::path model_folder(const std::string& id) const {
    return home() / "models" / id;
  }

  [[nodiscard]] std::vector<Job> unfinished_jobs() const {
    return use([](const Records& records) { return records.unfinished_jobs(); });
  }

  [[nodiscard]] Job recorded(const std::string& id) const {
    std::optional<Job> found = use([&](const Records& records) { return records.job(id); });
    if (found) return *std::move(found);
    throw InputError("the store has no job '{}'.", id);
  }

  /// Within a transaction. With `rename`, a model that is there already takes the new name.
  void keep_model(const Records& records, const StoredModel& model, const Draft& files,
                  bool rename = false) const {
    if (!exists(model_folder(model.id))) files.move_to(model_folder(model.id));
    records.add(model);
    if (rename) records.rename_model(model.id, model.name);
    write_card(records.models(model.id).at(0));
  }

  void remove_model(const std::string& id) const {
    const Draft bin = draft();
    change([&](const Records& records) {
      for (const Job& open : records.unfinished_jobs()) {
        if (open.model != id) continue;
        throw InputError("the job '{}' still needs the model '{}'.", open.id, id);
      }
      records.remove_model(id);
    });
    // The files go after the row, so that a kill never leaves a listed model without its files.
    change([&](const Records& records) {
      if (!records.models(id).empty()) return;
      std::error_code missing;
      rename(model_folder(id), bin.path() / id, missing);
      remove(card_of(model_folder(id)), missing);
    });
  }

  /// Moves in a new job's `files`, and records it.
  void add_job(const Job& job, const Draft& files) const {
    change([&](const Records& records) {
      if (!job.model.empty() && records.models(job.model).empty())
        throw InputError("the model '{}' has just been removed.", job.model);
      // After a rebuild this runs a second time, when the files have moved already.
      if (exists(files.path())) files.move_to(job_folder(job.id).path);
      records.add(job);
    });
  }

  void remove_job(const std::string& id) const {
    const Draft bin = draft();
    use([&](const Records& records) {
      records.remove_job(id);
      std::error_code missing;
      rename(job_folder(id).path, bin.path() / id, missing);
    });
  }

 private:
  void write_card(const StoredModel& model) const {
    const std::filesystem::path card = card_of(model_folder(model.id));
    write_file(card, format_json(model));
    flush_to_disk(card);
  }

  /// Release 0.1 kept models' names, and which job made them, only in the database.
  void copy_rows_to_folders(const Records& records) const {
    std::vector<StoredModel> models = records.models();
    std::erase_if(
        models, [&](const StoredModel& model) { return exists(card_of(model_folder(model.id))); });
    if (models.empty()) return;
    for (const Job& job : records.jobs({})) {
      const JobFolder folder = job_folder(job.id);
      if (!job.compiled_model.empty() && !folder.has("product"))
        folder.write_product(job.compiled_model);
    }
    for (const StoredModel& model : models) write_card(model);
  }
};

}  // namespace layerprof::detail::jobs

#pragma once

// Keeps store.sqlite usable. It is only an index of the store's folders, so one that is lost or
// damaged is made again from them.
//
// Each use holds store.lock shared, and a rebuild holds it alone. So the file is never replaced
// under a transaction, and of several processes that meet the damage, the first mends it.

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include <layerprof/jobs/store/inventory.hpp>
#include <layerprof/jobs/store/records.hpp>

namespace layerprof::detail::jobs {

class Ledger {
 public:
  using Notify = std::function<void(const std::string&)>;

  Ledger(std::filesystem::path home, Notify on_rebuild)
      : home_(std::move(home)),
        file_(weakly_canonical(home_ / "store.sqlite")),
        on_rebuild_(std::move(on_rebuild)) {
    use([](const Records& /*records*/) {});
  }

  [[nodiscard]] const std::filesystem::path& home() const { return home_; }

  /// Returns `work(records)`. If that meets damage, it is called once more after a rebuild.
  template <class Work>
  std::invoke_result_t<const Work&, const Records&> use(const Work& work) const {
    const auto attempt = [&] {
      // A user who cannot make the lock's file goes without, and can only read the store.
      const auto lock = if_possible([&] { return lock_file(home_ / "store.lock", LOCK_SH); });
      return work(opened());
    };
    try {
      return attempt();
    } catch (const DamagedDatabase&) {
      mend();
    }
    return attempt();
  }

  /// The same within one transaction.
  template <class Work>
  void change(const Work& work) const {
    use([&](const Records& records) { records.exclusively([&] { work(records); }); });
  }

 private:
  void refuse_if_later(std::int64_t stored) const {
    if (stored <= job_store_version) return;
    throw InputError(
        "the job store '{}' has version {}, and layerprof {} reads up to {}. Update layerprof.",
        file_.string(), stored, version, job_store_version);
  }

  /// Throws DamagedDatabase for a file that is missing or empty too.
  const Records& opened() const {
    if (records_ && records_->has_moved()) records_.reset();
    if (!records_ && !exists(file_)) throw DamagedDatabase("the job store has no database.");
    const Records& records = records_ ? *records_ : records_.emplace(file_);
    const std::int64_t stored = records.stored_version();
    refuse_if_later(stored);
    if (stored < 1) throw DamagedDatabase("the job store's database has no tables.");
    return records;
  }

  /// The user_version in the file's header, which can be read even where SQLite refuses the file.
  [[nodiscard]] std::int64_t version_in_header() const {
    const std::string head = if_possible([&] { return read_head(file_); }).value_or("");
    if (head.size() < 64 || !head.starts_with("SQLite format 3")) return 0;
    std::uint32_t number = 0;
    for (const char byte : head.substr(60, 4))
      number = number << 8U | static_cast<unsigned char>(byte);
    return static_cast<std::int32_t>(number);
  }

  void mend() const {
    records_.reset();
    std::string news;
    {
      const Descriptor lock = lock_file(home_ / "store.lock");
      try {
        opened().verify();
        return;  // Another process was first.
      } catch (const DamagedDatabase&) {
        records_.reset();
      }
      refuse_if_later(version_in_header());
      try {
        news = rebuild();
      } catch (const std::filesystem::filesystem_error& error) {
        throw InputError("cannot rebuild the job store '{}': {}.", file_.string(),
                         error.code().message());
      }
    }
    if (on_rebuild_ && !news.empty()) on_rebuild_(news);
  }

  /// The new file appears whole, so a rebuild that is killed is simply done again. Returns what to
  /// tell the user, which for a new store is nothing.
  [[nodiscard]] std::string rebuild() const {
    const Inventory inventory(home_, file_);
    const std::vector<StoredModel> models = inventory.models();
    const std::vector<Job> jobs = inventory.jobs();
    const std::filesystem::path fresh = file_.string() + ".new";
    for (const char* ending : {"", "-journal"}) remove_tree(fresh.string() + ending);
    {
      const Records records(fresh);
      records.exclusively([&] {
        records.create_tables();
        for (const StoredModel& model : models) records.add(model);
        for (const Job& job : jobs) {
          records.add(job);
          records.update(job);
        }
      });
    }
    const std::string kept = set_aside(fresh);
    rename(fresh, file_);
    flush_to_disk(file_.parent_path());
    if (kept.empty() && jobs.empty() && models.empty()) return "";
    return fmt::format("'{}' was {}, and has been rebuilt with {} and {}.{}", file_.string(),
                       kept.empty() ? "lost" : "damaged", format_plural(std::ssize(jobs), "job"),
                       format_plural(std::ssize(models), "model"),
                       kept.empty() ? "" : " The damaged file is kept as '" + kept + "'.");
  }

  /// Returns the name of the copy, if there was anything to keep.
  [[nodiscard]] std::string set_aside(const std::filesystem::path& fresh) const {
    std::string aside = file_.string() + ".damaged-" + random_name();
    std::error_code missing;
    // SQLite would play the old file's journal back into the new one.
    for (const char* ending : {"-journal", "-wal"})
      std::filesystem::rename(file_.string() + ending, aside + ending, missing);
    if (!exists(file_)) return "";
    permissions(fresh, status(file_).permissions());
    if (file_size(file_) == 0) return "";
    copy_file(file_, aside);
    flush_to_disk(aside);
    return aside;
  }

  std::filesystem::path home_;
  std::filesystem::path file_;
  Notify on_rebuild_;
  mutable std::optional<Records> records_;
};

}  // namespace layerprof::detail::jobs

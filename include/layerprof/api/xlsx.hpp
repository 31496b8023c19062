#pragma once

#include <string>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/reports.hpp>

namespace layerprof {

/// The bytes of an .xlsx file, for write_file, with the sheets "Profile Report" and "Statistics".
LAYERPROF_API std::string format_xlsx(const Profile& profile, const ReportOptions& options = {});

}  // namespace layerprof

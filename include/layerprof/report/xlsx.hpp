#pragma once

#include <string>

#include <layerprof/api/xlsx.hpp>
#include <layerprof/report/views/profile_report.hpp>
#include <layerprof/report/writers/xlsx.hpp>

namespace layerprof {

inline std::string format_xlsx(const Profile& profile, const ReportOptions& options) {
  return write_xlsx(detail::report::rows_and_statistics_view(profile, options));
}

}  // namespace layerprof

// Puts a check's report into lines for people, which begin as a compiler's do.
#pragma once

#include "backend/cli/check.h"
#include "backend/cli/terminal.h"
#include "protocol/parts/check.h"

namespace vkscope::cli {

// The width for a file or a pipe.
inline constexpr size_t kPlainColumns = 100;

// The first line of a finding is never broken, so that editors can read it.
std::vector<Row> linesOf(const protocol::CheckReport& report, const CheckOptions& wanted, size_t columns);

// Its warnings and errors, which `linesOf` leaves out.
std::vector<Row> complaintsOf(const protocol::CheckReport& report);

}  // namespace vkscope::cli

// Writes a method's text, such as CSV, where the user asked: to a file, or for "-" to standard output.
#pragma once

#include <string>

namespace vkscope::cli {

// Refuses the trace itself and a folder that is not there, before any work is spent.
void checkTextTarget(const std::string& path, const std::string& trace);

// For a file it says so: "Saved the table to a.csv: 1.2 KiB", where `what` is "the table".
void writeText(const std::string& path, std::string_view what, const std::string& contents);

// For --difference: as `checkTextTarget`, and it must be a .png file.
void checkDifferenceTarget(const std::string& path, const std::string& trace);

}  // namespace vkscope::cli

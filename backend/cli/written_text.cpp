#include "backend/cli/written_text.h"

#include <filesystem>
#include <sstream>

#include "backend/cli/terminal.h"
#include "backend/cli/wording.h"
#include "protocol/parts/memory.h"
#include "replay/base/error.h"
#include "replay/base/file.h"

namespace vkscope::cli {

void checkTextTarget(const std::string& path, const std::string& trace) {
  std::error_code absent;
  if (path.empty()) fail(ErrorCode::InvalidParams, "the output's path is empty");
  if (std::filesystem::equivalent(path, trace, absent))
    fail(ErrorCode::InvalidParams, "{} is the trace itself: choose another file", path);
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  if (!folder.empty() && !std::filesystem::is_directory(folder, absent))
    fail(ErrorCode::Io, "cannot write {}: there is no folder {}", path, folder.string());
}

void writeText(const std::string& path, std::string_view what, const std::string& contents) {
  // By way of JSON, so that it is the UTF-8 that any other client gets.
  const std::string words =
      protocol::decode<protocol::CsvText>(protocol::encode(protocol::CsvText{contents})).value().text;
  const Terminal out(stdout);
  if (path != "-") {
    writeWholeFile(path, bytesOf(words.data(), words.size()));
    out.line({text("Saved {} to {}: {}", what, path, humanBytes(words.size()))});
  } else if (out.interactive()) {
    std::istringstream lines(words);
    for (std::string line; std::getline(lines, line);) out.line({line.substr(0, line.size() - line.ends_with('\r'))});
  } else {
    std::fwrite(words.data(), 1, words.size(), stdout);
  }
}

void checkDifferenceTarget(const std::string& path, const std::string& trace) {
  if (!path.ends_with(".png")) fail(ErrorCode::InvalidParams, "--difference must name a .png file, not \"{}\"", path);
  checkTextTarget(path, trace);
}

}  // namespace vkscope::cli

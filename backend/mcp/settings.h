// What the user lets an agent do: where it may write, and whether it may launch programs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "replay/base/process.h"

namespace vkscope::mcp {

class Settings {
 public:
  // Makes the output folder, and sends the caches and scratch files of this process and its workers there. That
  // changes the environment, so no other thread may run yet.
  Settings(const std::optional<std::string>& output, bool mayLaunch);

  const std::filesystem::path& output() const { return output_; }
  bool mayLaunch() const { return mayLaunch_; }
  // The changes that give a launched program the environment that we were given.
  const decltype(Command::environment)& usersEnvironment() const { return usersEnvironment_; }

  // The only way from an agent's word to a path that is written. Fails unless that is a new file in the folder itself.
  std::string newFile(const std::string& name) const;
  // The first of STEM.EXTENSION, STEM-2.EXTENSION and so on that is new.
  std::string freeName(const std::string& stem, const std::string& extension) const;

 private:
  std::filesystem::path output_;
  bool mayLaunch_;
  decltype(Command::environment) usersEnvironment_;
};

}  // namespace vkscope::mcp

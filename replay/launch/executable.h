// Finds a program's file, and tells from it whether the capture layer could be loaded into it.
#pragma once

#include <filesystem>
#include <string>

#include "replay/launch/diagnosis.h"

namespace vkscope::launch {

// As a shell would find it. Empty when it is not on PATH.
std::filesystem::path executableOf(const std::string& program);

// It does not run the program.
Finding examineProgram(const std::string& program);

}  // namespace vkscope::launch

#include "replay/base/installation.h"

#include <filesystem>

namespace vkscope::installation {
namespace {

std::string part(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/vkscope" / name;
}

std::optional<std::string> optionalPart(const char* name) {
  std::string path = part(name);
  if (!std::filesystem::exists(path)) return std::nullopt;
  return path;
}

}  // namespace

std::string worker() { return part("vkscope-worker"); }
std::string layoutProgram() { return part("vkscope-layout"); }
std::optional<std::string> fontSettings() { return optionalPart("fonts/fonts.conf"); }
std::string captureLayerFolder() { return part("capture"); }
std::optional<std::string> embeddedDriver() { return optionalPart("lavapipe.json"); }
std::optional<std::string> validationLayerFolder() { return optionalPart("validation"); }
std::optional<std::string> shaderCompiler() { return optionalPart("libraries/glslang"); }
std::optional<std::string> viewsFolder() { return optionalPart("views"); }

}  // namespace vkscope::installation

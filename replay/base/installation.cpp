#include "replay/base/installation.h"

#include <cstring>
#include <filesystem>
#include <fstream>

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

std::optional<std::string> newerCxxRuntime() {
  std::string bundled;
  if (!(std::ifstream(part("libstdc++.version")) >> bundled)) return std::nullopt;
  // Where the later of these folders is not the system's own, it has 32-bit libraries.
  for (const std::filesystem::path folder :
       {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"}) {
    std::error_code absent;
    const std::filesystem::path library = std::filesystem::canonical(folder / "libstdc++.so.6", absent);
    if (absent) continue;
    if (strverscmp(library.filename().c_str(), bundled.c_str()) <= 0) return std::nullopt;
    const std::filesystem::path unwinder = folder / "libgcc_s.so.1";
    return library.string() + (std::filesystem::exists(unwinder, absent) ? ":" + unwinder.string() : "");
  }
  return std::nullopt;
}

}  // namespace vkscope::installation

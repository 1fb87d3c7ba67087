#include "replay/launch/environment.h"

#include <cstdlib>
#include <filesystem>

#include "replay/base/error.h"
#include "replay/base/installation.h"

namespace vkscope::launch {
namespace {

namespace fs = std::filesystem;

// Looks where the loader does; see "Driver Discovery on Linux" in its documentation.
bool machineHasDriver() {
  const std::string home = environmentVariable("HOME").value_or("");
  for (const std::vector<std::string>& folders :
       {listVariable("XDG_CONFIG_HOME", home + "/.config"), listVariable("XDG_CONFIG_DIRS", "/etc/xdg"),
        std::vector<std::string>({"/usr/local/etc", "/etc"}), listVariable("XDG_DATA_HOME", home + "/.local/share"),
        listVariable("XDG_DATA_DIRS", "/usr/local/share:/usr/share")})
    for (const std::string& folder : folders) {
      std::error_code absent;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder + "/vulkan/icd.d", absent))
        if (entry.path().extension() == ".json") return true;
    }
  return false;
}

bool userNamedDriver() {
  return environmentVariable("VK_DRIVER_FILES") || environmentVariable("VK_ICD_FILENAMES") ||
         environmentVariable("VK_ADD_DRIVER_FILES");
}

void putFirst(Command& command, const char* variable, const std::string& ours) {
  std::string value = ours;
  for (const std::string& theirs : listVariable(variable))
    if (theirs != ours) value += ":" + theirs;
  command.environment[variable] = value;
}

std::optional<std::string> spanValue(const std::optional<capture::Span>& span) {
  if (!span) return std::nullopt;
  return text("{}-{}", span->first, span->last);
}

}  // namespace

Command commandUnderLayer(const Request& request, const std::string& tracePath, const std::string& statusPath) {
  const std::string layerFolder = installation::captureLayerFolder();
  std::error_code absent;
  if (!fs::is_directory(layerFolder, absent))
    fail(ErrorCode::Io, "the capture layer is missing from {}; build or install vkscope again", layerFolder);
  if (layerFolder.find(':') != std::string::npos)
    fail(ErrorCode::Io, "the Vulkan loader cannot search {}; move vkscope to a path with no colon", layerFolder);

  Command command{.arguments = request.program,
                  .environment = {{capture::kOutputVariable, tracePath},
                                  {capture::kStatusVariable, statusPath},
                                  {capture::kFramesVariable, spanValue(request.scope.frames)},
                                  {capture::kSubmitsVariable, spanValue(request.scope.submits)},
                                  {capture::kLabelVariable, request.scope.label}}};
  command.environment[capture::kWaitVariable] = request.scope.wait ? std::optional("1") : std::nullopt;
  command.environment[capture::kStacksVariable] = request.stacks ? std::optional("1") : std::nullopt;
  if (request.noHide) command.environment[capture::kNoHideVariable] = "1";
  // The loader ignores the additions when VK_LAYER_PATH is set, even to nothing.
  putFirst(command, getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", layerFolder);
  // First is nearest the program, so the trace holds its calls and not another layer's.
  putFirst(command, "VK_INSTANCE_LAYERS", capture::kLayerName);
  offerEmbeddedDriver(command);
  command.environment.insert(request.environment.begin(), request.environment.end());
  command.descriptors = request.descriptors;
  command.folder = request.folder;
  return command;
}

void offerEmbeddedDriver(Command& command) {
  if (const auto driver = installation::embeddedDriver(); driver && !userNamedDriver() && !machineHasDriver())
    command.environment["VK_ADD_DRIVER_FILES"] = driver;
}

std::vector<std::string> listVariable(const char* name, const std::string& fallback) {
  const std::string value = environmentVariable(name).value_or(fallback);
  std::vector<std::string> entries;
  for (size_t begin = 0, end = 0; begin < value.size(); begin = end + 1) {
    end = std::min(value.find(':', begin), value.size());
    if (end > begin) entries.push_back(value.substr(begin, end - begin));
  }
  return entries;
}

}  // namespace vkscope::launch

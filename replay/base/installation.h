// Where vkscope's other parts are: in lib/vkscope, beside the folder of the running program.
#pragma once

#include <optional>
#include <string>

namespace vkscope::installation {

// The program that alone loads a driver.
std::string worker();
// The program that alone loads Graphviz.
std::string layoutProgram();
// The fontconfig file for that program; nothing in a build that uses the system's.
std::optional<std::string> fontSettings();
// The folder that holds the capture layer's manifest.
std::string captureLayerFolder();
// The manifest of the embedded lavapipe; nothing in a build that uses the system's.
std::optional<std::string> embeddedDriver();
// The folder that holds the embedded validation layer's manifest; nothing in a build that uses the system's.
std::optional<std::string> validationLayerFolder();
// The embedded glslang; nothing in a build that uses the system's.
std::optional<std::string> shaderCompiler();
// The folder that holds the web views; nothing in a build that was made without them.
std::optional<std::string> viewsFolder();
// The system's libstdc++ and libgcc_s, as a list for LD_PRELOAD, if they are newer than the bundled ones. A process has
// only one of each, and the system's drivers may need all that those have.
std::optional<std::string> newerCxxRuntime();

}  // namespace vkscope::installation

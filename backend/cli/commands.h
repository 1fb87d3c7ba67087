// The program's commands. Each calls methods, prints their results and returns the exit status; a failure is thrown.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/parts/replay.h"

namespace vkscope::cli {

inline constexpr int kFine = 0;
inline constexpr int kFoundSomething = 1;
inline constexpr int kCouldNot = 2;

// What several commands take.
struct Options {
  protocol::OpenTraceParams open;
  bool json = false;
};

struct CaptureOptions {
  std::vector<std::string> program;
  std::optional<std::string> output;
  std::optional<std::string> frames;
  std::optional<std::string> submits;
  std::optional<std::string> label;
  bool wait = false;
  bool stacks = false;
  bool noHide = false;
};

struct TriggerOptions {
  std::optional<std::string> process;
  std::optional<std::string> frames;
  std::optional<std::string> submits;
};

struct HttpOptions {
  uint16_t port = 0;
  bool noBrowser = false;
};

// Reads the arguments, which do not include the program's name, and runs the command that they name.
int runCommandLine(std::vector<std::string> arguments);

int capture(const Options& options, const CaptureOptions& wanted);
int trigger(const Options& options, const TriggerOptions& wanted);
// The subject is a program or a trace.
int doctor(const Options& options, const std::optional<std::string>& subject);
int replay(const Options& options, const protocol::VerifyReplayParams& params, bool profile);
int devices(const Options& options, bool withTrace);
int summary(const Options& options, const std::optional<std::string>& previewFile);
int save(const Options& options, const protocol::SaveResourceParams& params);
int call(const Options& options, const std::string& method, const std::string& params);
int serve(const std::optional<std::string>& name);
int debugAdapter(const std::optional<std::string>& backendName);
int serveHttp(const HttpOptions& wanted);
int view(const Options& options, const HttpOptions& wanted);

}  // namespace vkscope::cli

#include "replay/launch/diagnosis.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <sstream>

#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/base/installation.h"
#include "replay/launch/destination.h"
#include "replay/launch/environment.h"

namespace vkscope::launch {
namespace {

namespace fs = std::filesystem;
using State = Finding::State;
using Lines = std::vector<std::string>;

constexpr const char* kLoader = "libvulkan.so.1";
constexpr const char* kReinstall = "Build or install vkscope again.";

std::string part(const char* name) { return fs::path(installation::worker()).replace_filename(name); }

// What vkscope-probe said, by the first word of each line.
class Transcript {
 public:
  Transcript() : file_(memfd_create("probe", MFD_CLOEXEC), "the probe's output") {
    if (!file_.isOpen()) fail(ErrorCode::Io, "cannot collect {}: {}", file_.name(), systemReason());
  }

  std::map<int, int> descriptors() const {
    return {{STDOUT_FILENO, file_.descriptor()}, {STDERR_FILENO, file_.descriptor()}};
  }

  Lines operator[](const std::string& word) const {
    std::string all(file_.size(), '\0');
    file_.readAt(0, all.data(), all.size());
    std::istringstream lines(all);
    Lines found;
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with(word + ": ")) continue;
      line.erase(0, word.size() + 2);
      if (std::ranges::find(found, line) == found.end()) found.push_back(line);
    }
    return found;
  }

 private:
  File file_;
};

// Without the layer. Gives what failed.
Lines probe(const char* job, const std::string& library, const Transcript& said) {
  Command command{{part("vkscope-probe"), job, library}, {{capture::kOutputVariable, {}}}, said.descriptors()};
  offerEmbeddedDriver(command);
  const ExitStatus exit = Process(command).wait();
  Lines failures = said["failure"];
  if (exit.signal == SIGALRM) {
    failures.emplace_back("the test program hung");
  } else if (exit.signal || (exit.code != 0 && failures.empty())) {
    failures.push_back("the test program " + exit.describe());
  }
  return failures;
}

void add(Lines& lines, const Lines& more) { lines.insert(lines.end(), more.begin(), more.end()); }

// The loader's rules for its variables differ between versions, so they are not judged by their values: the failed
// thing is tried again without them. Gives advice when that helps.
Lines blameEnvironment(const std::function<bool()>& works) {
  std::map<std::string, std::string> suspects;
  for (char* const* entry = environ; *entry; ++entry)
    if (const char* equals = std::strchr(*entry, '=');
        equals && (std::string_view(*entry).starts_with("VK_") || std::string_view(*entry).starts_with("LD_")))
      suspects.emplace(std::string(*entry, equals - *entry), equals + 1);
  for (const auto& [name, value] : suspects) unsetenv(name.c_str());
  const bool toBlame = !suspects.empty() && works();
  // Each comes back, and goes again if it breaks the thing.
  Lines advice;
  for (const auto& [name, value] : suspects) {
    setenv(name.c_str(), value.c_str(), 1);
    if (!toBlame || works()) continue;
    unsetenv(name.c_str());
    advice.push_back(text("{}={} is a cause. Unset it.", name, value));
  }
  for (const auto& [name, value] : suspects) setenv(name.c_str(), value.c_str(), 1);
  return advice;
}

Finding examineLayer() {
  const fs::path folder = installation::captureLayerFolder();
  const std::string library = folder / "libVkLayer_vkscope.so";
  for (const std::string& file : Lines{folder / "VkLayer_vkscope.json", library})
    if (access(file.c_str(), R_OK) != 0)
      return {"Layer", State::Problem, text("cannot read {}: {}", file, systemReason()), {kReinstall}};
  Lines failures = probe("load", library, Transcript());
  if (failures.empty()) return {"Layer", State::Fine, library};
  failures.emplace_back(kReinstall);
  return {"Layer", State::Problem, "the capture layer does not load", failures};
}

// Leaves in `loader` the one to go on with, or nothing.
Finding examineLoader(std::string& loader) {
  const Transcript said;
  Lines failures = probe("load", kLoader, said);
  if (failures.empty()) {
    loader = kLoader;
    return {"Loader", State::Fine, said["library"].at(0)};
  }
  const std::string install = "Install the Vulkan loader: on Debian and Ubuntu, the package libvulkan1.";
  const std::string ours = part("libraries/libvulkan.so.1");
  if (failures[0].starts_with(text("{}: cannot open", kLoader)) && access(ours.c_str(), R_OK) == 0) {
    loader = ours;
    return {"Loader", State::Note, "the system has none, so only programs that bring their own can run", {install}};
  }
  const Lines advice = blameEnvironment([] { return probe("load", kLoader, Transcript()).empty(); });
  add(failures, advice.empty() ? Lines{install} : advice);
  return {"Loader", State::Problem, text("{} does not load", kLoader), failures};
}

Finding examineDrivers(const std::string& loader, bool& anyWorks) {
  const Transcript said;
  Lines details = probe("all", loader, said);
  add(details, said["loader"]);
  std::string names;
  for (const std::string& name : said["device"]) names += (names.empty() ? "" : ", ") + name;
  anyWorks = !names.empty();
  if (anyWorks && details.empty()) return {"Drivers", State::Fine, names};

  const Lines advice = blameEnvironment([&] {
    const Transcript again;
    return probe("all", loader, again).empty() && again["loader"].empty();
  });
  const char* otherwise = anyWorks ? "Repair or remove what is named above."
                                   : "Install your GPU's Vulkan driver, or Mesa's (mesa-vulkan-drivers).";
  add(details, advice.empty() ? Lines{otherwise} : advice);
  return {"Drivers", State::Problem,
          anyWorks ? text("{} works, but another driver or a layer does not", names) : "no Vulkan device works",
          details};
}

// Gives what failed.
Lines captureProbe(const std::string& loader, const std::string& trace) {
  const Transcript said;
  Lines failures;
  try {
    const Result result = captureProgram(
        {.program = {part("vkscope-probe"), "one", loader}, .output = trace, .descriptors = said.descriptors()});
    if (result.program.code == 0) return {};
    failures.push_back("the test program " + result.program.describe());
  } catch (const Error& error) {
    const bool unseen = !said["device"].empty() && std::strstr(error.what(), "never used Vulkan");
    failures.emplace_back(unseen ? "the test program ran, but the loader left the layer out" : error.what());
  }
  add(failures, said["failure"]);
  add(failures, said["loader"]);
  return failures;
}

Finding examineCapture(const std::string& loader, const std::string& trace) {
  Lines failures = captureProbe(loader, trace);
  if (failures.empty()) return {"Capture", State::Fine, "a test program was captured"};
  add(failures, blameEnvironment([&] { return captureProbe(loader, trace).empty(); }));
  return {"Capture", State::Problem, failures.front(), {failures.begin() + 1, failures.end()}};
}

}  // namespace

std::vector<Finding> examineSetUp(const std::string& trace) {
  if (const std::string program = part("vkscope-probe"); access(program.c_str(), X_OK) != 0)
    return {{"Capture", State::Problem, text("cannot run {}: {}", program, systemReason()), {kReinstall}}};
  std::string loader;
  bool anyDriverWorks = false;
  std::vector<Finding> findings{examineLayer(), examineLoader(loader)};
  if (!loader.empty()) findings.push_back(examineDrivers(loader, anyDriverWorks));
  if (anyDriverWorks && findings.front().state == State::Fine) findings.push_back(examineCapture(loader, trace));
  return findings;
}

Finding examineFolder() {
  try {
    const Destination tried(text(".doctor-{}.vkscope", getpid()), {"vkscope"});
    File::createNew(tried.statusPath()).write(Bytes(sizeof(capture::Status)));
    return {"Folder", State::Fine, "traces can be written here"};
  } catch (const Error& error) {
    const std::string message = error.what();
    return {"Folder",
            State::Problem,
            "traces cannot be written here" + message.substr(message.rfind(':')),
            {"Capture in another folder, or name one with -o."}};
  }
}

}  // namespace vkscope::launch

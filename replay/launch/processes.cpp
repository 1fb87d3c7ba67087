#include "replay/launch/processes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "replay/base/error.h"

namespace vkscope::launch {
namespace {

namespace fs = std::filesystem;

// A process may end at any moment, so nothing here fails for want of one.
std::vector<fs::path> entriesOf(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone); !gone && entry != fs::directory_iterator(); entry.increment(gone))
    entries.push_back(entry->path());
  return entries;
}

std::string factOf(int process, const char* name) {
  std::ostringstream fact;
  fact << std::ifstream(text("/proc/{}/{}", process, name)).rdbuf();
  return fact.str();
}

std::vector<int> allProcesses() {
  std::vector<int> processes;
  for (const fs::path& entry : entriesOf("/proc"))
    if (const std::string name = entry.filename(); name.find_first_not_of("0123456789") == std::string::npos)
      processes.push_back(std::stoi(name));
  std::ranges::sort(processes);
  return processes;
}

bool isOurs(int process) {
  struct stat status{};
  return stat(text("/proc/{}", process).c_str(), &status) == 0 && status.st_uid == geteuid();
}

bool isUnder(int process, int ancestor) {
  constexpr std::string_view kParent = "\nPPid:";
  while (process > 0 && process != ancestor) {
    const std::string status = factOf(process, "status");
    const size_t at = status.find(kParent);
    process = at == std::string::npos ? 0 : std::stoi(status.substr(at + kParent.size()));
  }
  return process > 0;
}

File triggerPageOf(int process) {
  const std::string name = text("/memfd:{} (deleted)", capture::kTriggerPageName);
  for (const fs::path& descriptor : entriesOf(text("/proc/{}/fd", process)))
    if (std::error_code gone; fs::read_symlink(descriptor, gone) == name)
      return {open(descriptor.c_str(), O_RDWR | O_CLOEXEC), text("the triggers of process {}", process)};
  return {};
}

}  // namespace

void WaitingProgram::send(capture::Trigger trigger) const {
  void* mapping = mmap(nullptr, sizeof(capture::TriggerPage), PROT_READ | PROT_WRITE, MAP_SHARED, page.descriptor(), 0);
  if (mapping == MAP_FAILED) fail(ErrorCode::Io, "cannot write {}: {}", page.name(), systemReason());
  static_cast<capture::TriggerPage*>(mapping)->triggers.ask(trigger);
  munmap(mapping, sizeof(capture::TriggerPage));
}

std::vector<WaitingProgram> waitingPrograms(std::optional<int> under) {
  std::vector<WaitingProgram> programs;
  for (const int process : allProcesses()) {
    if (under ? !isUnder(process, *under) : !isOurs(process)) continue;
    File file = triggerPageOf(process);
    capture::TriggerPage page{};
    if (!file.isOpen() || lockHolderOf(file) != process || file.size() != sizeof page) continue;
    file.readAt(0, &page, sizeof page);
    page.output[sizeof page.output - 1] = '\0';
    std::string line = factOf(process, "cmdline");
    line.erase(line.find_last_not_of('\0') + 1);
    std::ranges::replace(line, '\0', ' ');
    programs.push_back({process, line, page.output, std::move(file)});
  }
  return programs;
}

std::vector<int> processesWith(const std::string& setting) {
  std::vector<int> processes = allProcesses();
  std::erase_if(processes, [&](int process) {
    return !isOurs(process) || factOf(process, "environ").find(setting + '\0') == std::string::npos;
  });
  return processes;
}

std::optional<int> lockHolderOf(const File& file) {
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(file.descriptor(), F_GETLK, &lock) != 0) return 0;
  return lock.l_type == F_UNLCK ? std::nullopt : std::optional(lock.l_pid);
}

}  // namespace vkscope::launch

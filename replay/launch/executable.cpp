#include "replay/launch/executable.h"

#include <elf.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>

#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/launch/environment.h"

namespace vkscope::launch {
namespace {

using State = Finding::State;

Elf64_Ehdr headerOf(const File& file) {
  Elf64_Ehdr header{};
  file.readAt(0, &header, std::min<uint64_t>(sizeof header, file.size()));
  return header;
}

bool isStatic(const File& file, const Elf64_Ehdr& header) {
  for (uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    file.readAt(header.e_phoff + index * header.e_phentsize, &segment, sizeof segment);
    if (segment.p_type == PT_INTERP) return false;
  }
  return true;
}

// In these cases the loader ignores the variables that name layers. Null for any other.
const char* privilegeOf(const File& file) {
  struct stat status{};
  fstat(file.descriptor(), &status);
  if (status.st_mode & S_ISUID && status.st_uid != getuid()) return "is setuid";
  if (status.st_mode & S_ISGID && status.st_gid != getgid()) return "is setgid";
  if (getuid() != 0 && fgetxattr(file.descriptor(), "security.capability", nullptr, 0) > 0) return "has capabilities";
  return nullptr;
}

Finding examineFile(const std::string& path) {
  const auto problem = [&](const std::string& what, const char* advice) {
    return Finding{"Program", State::Problem, text("{} {}", path, what), {advice}};
  };
  const File file = File::openToRead(path);
  if (access(path.c_str(), X_OK) != 0)
    return problem("may not be run", "If it is a program, allow that with chmod +x.");
  const Elf64_Ehdr header = headerOf(file);
  if (std::memcmp(header.e_ident, "#!", 2) == 0)
    return {"Program", State::Note, text("{} is a script", path), {"Check the program that it starts, too."}};
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return problem("is not a Linux program", "Capture the program that runs it.");
  if (header.e_ident[EI_CLASS] != ELFCLASS64)
    return problem("is a 32-bit program, and the capture layer is 64-bit", "Capture a 64-bit build.");
  if (header.e_machine != headerOf(File::openToRead("/proc/self/exe")).e_machine)
    return problem("is built for another kind of processor than vkscope is", "Capture a build for this machine.");
  if (isStatic(file, header))
    return problem("is linked statically, so it cannot load a layer",
                   "Link it dynamically. If it only starts another program, check that one.");
  if (const char* privilege = privilegeOf(file))
    return problem(text("{}, so the Vulkan loader will not take a layer from the environment", privilege),
                   "Capture a plain copy of it.");
  return {"Program", State::Fine, text("{} can load the layer", path)};
}

}  // namespace

std::filesystem::path executableOf(const std::string& program) {
  if (program.find('/') != std::string::npos) return program;
  for (const std::string& folder : listVariable("PATH")) {
    std::filesystem::path candidate = std::filesystem::path(folder) / program;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return {};
}

Finding examineProgram(const std::string& program) {
  const std::string path = executableOf(program);
  if (path.empty())
    return {"Program",
            State::Problem,
            text("{} is not on PATH", program),
            {text("For a file in this folder, write ./{}", program)}};
  try {
    return examineFile(path);
  } catch (const Error& error) {
    return {"Program", State::Problem, error.what()};
  }
}

}  // namespace vkscope::launch

#include "backend/dap/shader_sources.h"

#include <algorithm>
#include <fstream>
#include <iterator>

#include "protocol/source_files.h"

namespace vkscope::dap {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kLargestSource = 4 << 20;
// The adapter may have begun in the user's home.
constexpr size_t kMostEntries = 100'000;

protocol::GetShaderCodeParams requestForCode(const std::string& shader, const std::string& file) {
  if (file.empty()) return {.shader = shader, .form = protocol::CodeForm::Disassembly};
  return {.shader = shader, .form = protocol::CodeForm::Source, .file = file};
}

}  // namespace

std::optional<std::string> readSource(const fs::path& file) {
  std::error_code problem;
  if (!fs::is_regular_file(file, problem) || fs::file_size(file, problem) > kLargestSource) return std::nullopt;
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return std::nullopt;
  return std::string(std::istreambuf_iterator<char>(stream), {});
}

ShaderSources::ShaderSources(Link& link) : link_(link) {
  std::error_code gone;
  firstFolder_ = fs::current_path(gone);
}

// Breadth first, so that a search that gives up has seen what is near.
std::vector<fs::path> ShaderSources::search(const std::string& file) const {
  const std::vector<std::string_view> parts = protocol::partsOfPath(file);
  std::vector<fs::path> found;
  std::error_code problem;
  std::deque<fs::path> folders{firstFolder_};
  if (const fs::path present = fs::current_path(problem); present != firstFolder_) folders.push_back(present);
  for (size_t seen = 0; !parts.empty() && !folders.empty() && seen < kMostEntries; folders.pop_front()) {
    for (fs::directory_iterator entry(folders.front(), problem); entry != fs::directory_iterator();
         entry.increment(problem), ++seen) {
      const std::string name = entry->path().filename().native();
      if (name == parts.back()) found.push_back(entry->path());
      if (!name.starts_with('.') && name != "node_modules" && !entry->is_symlink(problem) &&
          entry->is_directory(problem))
        folders.push_back(entry->path());
    }
  }
  std::ranges::sort(found);
  return found;
}

uint32_t ShaderSources::lineAfterEdit(const std::string& shader, const std::string& file, uint32_t line) const {
  for (const auto& [reference, embedded] : current_) {
    if (embedded.shader != shader || embedded.file != file) continue;
    const auto files = link_.call<protocol::GetShaderCode>({.shader = shader, .limit = 0}).files;
    if (!file.empty() && std::ranges::count(files, file) == 0) break;
    protocol::GetShaderCodeParams params = requestForCode(shader, file);
    params.earlier = protocol::EarlierLine{.text = embedded.code.text, .line = line};
    params.limit = 0;
    return link_.call<protocol::GetShaderCode>(params).line.value_or(line);
  }
  return line;
}

Json ShaderSources::show(const std::string& shader, const std::string& file) {
  auto known = std::ranges::find_if(
      current_, [&](const auto& each) { return each.second.shader == shader && each.second.file == file; });
  if (known == current_.end()) {
    Embedded embedded{shader, file, link_.call<protocol::GetShaderCode>(requestForCode(shader, file)), search(file)};
    known = current_.emplace(++lastReference_, std::move(embedded)).first;
  }
  const auto& [reference, embedded] = *known;

  const auto shared = [&](const fs::path& path) { return protocol::sharedEnding(path.native(), file); };
  std::vector<fs::path> copies(files_.begin(), files_.end());
  std::erase_if(copies, [&](const fs::path& path) { return shared(path) == 0; });
  const auto marked = static_cast<ptrdiff_t>(copies.size());
  copies.insert(copies.end(), embedded.namesakes.begin(), embedded.namesakes.end());
  // Of copies with the same text, one with breakpoints comes first. With no text, only the paths can tell.
  const bool hasText = !embedded.code.unavailable;
  std::ranges::stable_sort(copies.begin() + (hasText ? marked : 0), copies.end(), std::ranges::greater(), shared);
  // They are read at each stop, since the user may edit them meanwhile.
  for (const fs::path& copy : copies)
    if (const auto words = readSource(copy); words && (!hasText || protocol::sameText(*words, embedded.code.text)))
      return {{"name", copy.filename().native()}, {"path", copy.native()}};

  const auto nearest = std::ranges::max_element(copies, {}, shared);
  if (nearest != copies.end() && warned_.insert(*nearest).second) {
    link_.say(text("{} differs from the text that the shader was compiled from. The trace's copy is shown.",
                   nearest->native()));
    link_.alert("A shader's file differs from the one in the trace; the debug console says which.");
  }
  const std::vector<std::string_view> parts = protocol::partsOfPath(file);
  std::string name = parts.empty() ? shader + ".spvasm" : std::string(parts.back());
  std::ranges::replace(name, '/', '-');
  return {{"name", name}, {"sourceReference", reference}, {"origin", "from the trace"}};
}

const ShaderSources::Embedded* ShaderSources::find(size_t reference) const {
  const auto found = current_.find(reference);
  return found == current_.end() ? nullptr : &found->second;
}

}  // namespace vkscope::dap

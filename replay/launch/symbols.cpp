#include "replay/launch/symbols.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "replay/api/structures.h"
#include "replay/trace/reader.h"
#include "replay/trace/writer.h"

namespace vkscope::launch {
namespace {

using Path = std::filesystem::path;

template <class T>
using Malloced = std::unique_ptr<T, decltype([](void* block) { free(block); })>;

// "demo::Renderer::draw", without its parameters.
std::string readable(const char* symbol) {
  if (!symbol) return "";
  const Malloced<char> plain(
      std::string_view(symbol).starts_with("_Z") ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr);
  if (!plain) return symbol;
  std::string name = plain.get();
  int depth = 0;
  for (size_t i = name.rfind(')') + 1; i-- > 0;) {
    depth += name[i] == ')' ? 1 : name[i] == '(' ? -1 : 0;
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

std::string nameOf(Dwarf_Die* function) {
  Dwarf_Attribute attribute;
  const char* linkage = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
  return readable(linkage ? linkage : dwarf_diename(function));
}

uint64_t numberOf(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
  return number;
}

bool isOfSystem(std::string_view path) {
  return path.find("/include/c++/") != std::string_view::npos ||
         std::ranges::any_of(std::array{"/usr/include/", "/usr/local/include/", "/usr/lib", "/lib/", "/usr/src/debug/"},
                             [&](const char* folder) { return path.starts_with(folder); });
}

class Symbols {
 public:
  explicit Symbols(trace::Writer& writer) : writer_(writer) {}

  void add(const api::TraceModule& module) {
    if (modules_.emplace(api::textOf(module.pPath), module.bias).second && module.pPath && *module.pPath)
      dwfl_report_elf(session_.get(), module.pPath, module.pPath, -1, module.bias, true);
  }
  void finishModules() { dwfl_report_end(session_.get(), nullptr, nullptr); }

  // One event for each function that the address is in: those that were inlined, then the one around them.
  void resolve(uint64_t address) {
    Dwfl_Module* module = dwfl_addrmodule(session_.get(), address);
    const char* path =
        module ? dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) : "";
    const std::string moduleName = Path(path).filename();
    // Our own frames and the loader's are no part of the program.
    if (moduleName.starts_with("libVkLayer_vkscope") || moduleName.starts_with("libvulkan.so")) return;

    Dwfl_Line* row = module ? dwfl_module_getsrc(module, address) : nullptr;
    int line = 0;
    const char* file = row ? dwfl_lineinfo(row, nullptr, &line, nullptr, nullptr, nullptr) : nullptr;
    const Path folder = api::textOf(row ? dwfl_line_comp_dir(row) : nullptr);
    const auto emit = [&](const std::string& function) {
      const std::string source = file ? (folder / file).lexically_normal().string() : "";
      const bool ofSystem = isOfSystem(source) || isOfSystem(path);
      writer_.append(
          api::Record::of(api::TraceSourceFrame{address, function.c_str(), source.c_str(), moduleName.c_str(),
                                                static_cast<uint32_t>(line), file && !ofSystem}));
    };

    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = module ? dwfl_module_addrdie(module, address, &bias) : nullptr;
    Dwarf_Files* files = nullptr;
    if (unit && dwarf_getsrcfiles(unit, &files, nullptr) == 0) {
      for (Dwarf_Die& inlined : inlinedAt(unit, address - bias)) {
        emit(nameOf(&inlined));
        file = dwarf_filesrc(files, numberOf(&inlined, DW_AT_call_file), nullptr, nullptr);
        line = static_cast<int>(numberOf(&inlined, DW_AT_call_line));
      }
    }
    emit(readable(module ? dwfl_module_addrname(module, address) : nullptr));
  }

 private:
  // Innermost first.
  static std::vector<Dwarf_Die> inlinedAt(Dwarf_Die* unit, Dwarf_Addr address) {
    Dwarf_Die* found = nullptr;
    if (dwarf_getscopes(unit, address, &found) <= 0) return {};
    const Malloced<Dwarf_Die> lexical(found);
    // Those are the scopes of the inlined function's own source. These are where its code was put.
    const int count = dwarf_getscopes_die(lexical.get(), &found);
    if (count <= 0) return {};
    const Malloced<Dwarf_Die> placed(found);
    std::vector<Dwarf_Die> inlined;
    for (Dwarf_Die& scope : std::span(placed.get(), count))
      if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) inlined.push_back(scope);
    return inlined;
  }

  // Separate debug files are found by build id on this machine only: the standard search would also ask debuginfod.
  static constexpr Dwfl_Callbacks kLocalFiles{.find_debuginfo = dwfl_build_id_find_debuginfo};

  trace::Writer& writer_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{dwfl_begin(&kLocalFiles), dwfl_end};
  std::set<std::pair<std::string, uint64_t>> modules_;
};

}  // namespace

void resolveStacks(const std::string& trace) {
  const trace::Reader reader(File::openToRead(trace));
  const std::string resolved = trace + ".resolved";
  trace::Writer writer(File::createNew(resolved));
  for (const trace::Hash& content : reader.contents()) writer.store(reader.content(content));

  Symbols symbols(writer);
  std::set<uint64_t> addresses;
  const auto collect = [&](const api::Record& record) {
    if (const auto* site = record.get<api::TraceCallSite>())
      addresses.insert(site->pAddresses, site->pAddresses + site->addressCount);
  };
  std::vector<Bytes> storage;
  for (const api::Record& event : reader.events(storage)) {
    collect(event);
    if (const auto* recording = event.get<api::TraceRecording>()) {
      std::vector<Bytes> commands;
      std::ranges::for_each(reader.recording(recording->content, commands), collect);
    }
    if (const auto* module = event.get<api::TraceModule>()) symbols.add(*module);
    writer.append(event);
  }
  symbols.finishModules();
  for (const uint64_t address : addresses) symbols.resolve(address);
  reader.isWhole() ? writer.finish() : writer.flush();
  std::filesystem::rename(resolved, trace);
}

}  // namespace vkscope::launch

#include "replay/capture/call_stacks.h"

#include <link.h>
#include <unwind.h>

#include <filesystem>
#include <utility>

namespace vkscope::capture {

// glibc's backtrace would load libgcc_s into the program; our own unwinder is linked in.
CallStack::CallStack() {
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* self) {
        auto& stack = *static_cast<CallStack*>(self);
        // A return address may belong to the line after the call.
        if (const uint64_t address = _Unwind_GetIP(frame)) stack.addresses_[stack.count_++] = address - 1;
        return stack.count_ < stack.addresses_.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      this);
}

std::vector<Module> modulesIfChanged(uint64_t& loads) {
  struct Search {
    uint64_t& loads;
    std::vector<Module> found;
  } search{loads};
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* data) {
        auto& search = *static_cast<Search*>(data);
        if (search.found.empty() && std::exchange(search.loads, module->dlpi_adds) == module->dlpi_adds) return 1;
        // The program itself has no name here.
        std::error_code ignored;
        search.found.push_back(
            {std::filesystem::canonical(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", ignored),
             module->dlpi_addr});
        return 0;
      },
      &search);
  return search.found;
}

}  // namespace vkscope::capture

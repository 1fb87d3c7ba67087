#include "replay/spirv/reflection.h"

#include <doctest/doctest.h>

#include "replay/base/file.h"

namespace vkscope::spirv {
namespace {

std::vector<uint32_t> compiled() {
  const File file = File::openToRead(BINDINGS_SPV);
  std::vector<uint32_t> code(file.size() / sizeof(uint32_t));
  file.readAt(0, code.data(), file.size());
  return code;
}

TEST_CASE("a binding is read and written as the code does, and one that nothing names is left out") {
  const Reflection reflection = reflect(compiled()).value_or(Reflection{});
  CHECK(reflection.bindings ==
        std::vector<BindingUse>{{0, 0, false}, {0, 1, true}, {2, 5, false}, {2, 6, true, false}});
  CHECK(!reflection.usesDeviceAddresses);
}

TEST_CASE("malformed code gives nothing") {
  std::vector<uint32_t> code = compiled();
  CHECK(!reflect(std::span(code).first(6)));
  CHECK(!reflect(std::span(code).subspan(1)));
  code[5] &= 0xFFFF;
  CHECK(!reflect(code));
}

}  // namespace
}  // namespace vkscope::spirv

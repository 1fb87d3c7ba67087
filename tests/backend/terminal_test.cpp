#include "backend/cli/terminal.h"

#include <doctest/doctest.h>

#include <cstdlib>

#include "backend/cli/wording.h"

namespace vkscope::cli {
namespace {

TEST_CASE("text is kept, and what could command a terminal is spelt out") {
  CHECK(printable("café 影 <b>\"; rm") == "café 影 <b>\"; rm");
  CHECK(printable("a\x1b[2J\r\n\x7f") == R"(a\u001b[2J\u000d\u000a\u007f)");
  CHECK(printable("\u009b31m") == "\\u009b31m");
  CHECK(printable("\u202eab\u202c") == "\\u202eab\\u202c");
  CHECK(printable("\x9b\xff a\xe5\xbd") == "\uFFFD\uFFFD a\uFFFD");
}

TEST_CASE("columns line up around wide and escaped characters") {
  char* bytes = nullptr;
  size_t size = 0;
  std::FILE* stream = open_memstream(&bytes, &size);
  Terminal(stream).table("lrl", {{{"影", Style::Strong}, "1", "x"}, {"\n", "100", ""}, {"é", "20"}});
  std::fclose(stream);
  CHECK(std::string(bytes) == "  影        1  x\n  \\u000a  100\n  é        20\n");
  std::free(bytes);
}

TEST_CASE("figures are in human units") {
  CHECK(grouped(999) == "999");
  CHECK(grouped(1234567) == "1,234,567");
  CHECK(humanBytes(1023) == "1023 B");
  CHECK(humanBytes(1536) == "1.5 KiB");
  CHECK(humanBytes(1048575) == "1.0 MiB");
  CHECK(humanBytes(UINT64_MAX) == "16.0 EiB");
}

TEST_CASE("a suggested command can be pasted into a shell") {
  CHECK(shellPath("out/game.vkscope") == "out/game.vkscope");
  CHECK(shellPath("it's $HOME") == R"('it'\''s $HOME')");
  CHECK(shellPath("-x") == "./-x");
}

}  // namespace
}  // namespace vkscope::cli

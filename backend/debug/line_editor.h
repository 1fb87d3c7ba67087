// Reads lines from a terminal with libedit: editing, a history that outlasts the program, and completion.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backend/debug/link.h"

struct editline;
struct history;

namespace vkscope::debug {

// There is at most one at a time.
class LineEditor {
 public:
  // Given the words before the one at the cursor, and what there is of that one, gives the words that might be there.
  using Completer = std::function<std::vector<std::string>(const std::vector<std::string>&, const std::string&)>;

  // While it waits for a key, it takes what the link's backend sends.
  LineEditor(Link& link, Completer completer);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  // Ctrl-C gives an empty line. Ctrl-D, and a signal that ends the program, give nothing.
  std::optional<std::string> read(const std::string& prompt);

 private:
  static LineEditor& of(editline* editor);
  int readLetter(wchar_t& letter);
  unsigned char complete();

  Link& link_;
  Completer completer_;
  editline* editor_;
  struct history* history_;
  std::string historyFile_;
  std::string prompt_;
  bool abandoned_ = false;
};

}  // namespace vkscope::debug

// Shares the terminal's input between `capture --wait` and the program: an empty line is ours, any other is its.
#pragma once

#include "replay/base/file.h"

namespace vkscope::cli {

class Keyboard {
 public:
  Keyboard();

  // What the program reads in place of the terminal. It ends at Ctrl-D.
  int programInput() const { return programEnd_.descriptor(); }
  // Never waits.
  bool enterPressed();

 private:
  File programEnd_;
  File ourEnd_;
};

}  // namespace vkscope::cli

// Which invocations are the neighbours of one, and where each lies in a picture of them.
#pragma once

#include "plugins/shaders/choice.h"
#include "protocol/parts/shader_threads.h"
#include "replay/engine/thread_task.h"

namespace vkscope::plugins::shaders {

// The choice must outlive it.
class Neighbourhood {
 public:
  struct Cell {
    protocol::ShaderThread described;  // With no value.
    const engine::Threads::Thread* thread = nullptr;
    bool isCurrent = false;
  };

  // `runs` are the identities of all that fit the choice, and `run` is the chosen one's place among them.
  Neighbourhood(const Choice& choice, std::vector<spirv::Identity> runs, size_t run, bool knowsPrimitives,
                uint32_t side);

  // One thread for each cell that has any, row after row. It settles `height`.
  std::vector<Cell> arrange(const engine::Threads& found, const std::string& node, std::vector<std::string>& warnings);

  std::string title;
  uint32_t width = 1;
  uint32_t height = 1;
  // As in spirv::ThreadLog.
  std::array<uint32_t, 3> first{};
  std::array<uint32_t, 3> extent{1, 1, 1};

 private:
  using Rivals = std::vector<const engine::Threads::Thread*>;

  void surround(size_t part, uint32_t count);
  void fillWorkgroup();
  Cell chooseFragment(Rivals rivals) const;
  Cell chooseInOrder(const Rivals& rivals) const;
  Cell cellOf(const engine::Threads::Thread& thread) const;

  const Choice& choice_;
  std::vector<spirv::Identity> runs_;
  spirv::Identity own_;
  size_t ordinal_ = 0;  // Among the runs with the same identity.
  bool knowsPrimitives_;
};

}  // namespace vkscope::plugins::shaders

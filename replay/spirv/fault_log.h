// The log in which shaders report faults, and what the probes for NaNs and for bounds share to write it.
#pragma once

#include <map>

#include "replay/spirv/control_flow.h"
#include "replay/spirv/identity.h"
#include "replay/spirv/rewriter.h"

namespace vkscope::spirv {

// The start of the log. Records follow: one for each channel of NaNs, or one for each check of bounds.
struct FaultLog {
  // The ways by which a NaN leaves an invocation. Those between these two are varyings, by stage and location.
  static constexpr uint32_t kToResource = 0, kToOthers = 31, kChannels = 32;
  static constexpr uint32_t kMostRecords = 1 << 16;
  static constexpr uint32_t kOperandWords = 96;

  struct Summary {
    uint32_t reported = 0;  // A bit for each record that counts something, by its number's lowest five.
    uint32_t copies = 0;    // A NaN that no shader of the command made was stored.
    std::array<uint32_t, kChannels> sources{};  // For each channel, a bit for each from which a NaN came into it.
  };
  // It takes two runs. The first finds the least invocation; in the second, with `claims` set, that one fills it in.
  struct Record {
    uint32_t count = 0;
    uint32_t notFirst = 0;
    uint32_t claims = 0;
    uint32_t module = 0;
    uint32_t model = 0;
    Identity identity{};
    uint32_t site = 0;  // The instruction's place in `functions`; of a NaN, its tag.
    std::array<uint32_t, 3> values{};
    uint32_t visit = 0;  // Of an access: how often the invocation had run it, with this time.
  };
  // The operation that gave a NaN its tag, in the invocation that `FaultProbe::origin` names.
  struct Origin {
    uint32_t claims = 0;
    uint32_t visit = 0;  // How often the invocation had run the instruction, with this time.
    uint32_t words = 0;  // Of operands.
    std::array<uint32_t, kOperandWords> operands{};
  };

  Summary summary;
  uint32_t claims = 0;
  Origin origin;
};

struct FaultProbe {
  uint64_t log = 0;     // Its address.
  uint32_t module = 0;  // The number by which records know it.
  bool primitives = false;
  bool multisampled = false;
};

// Whether every entry point is of a stage whose invocations can be told apart.
bool canReportFaults(const Module& module);

// It probes all the entry points of a module at once. Values and types are ids.
class FaultWriter : public Rewriter {
 public:
  FaultWriter(Module& module, const FaultProbe& probe);

  // Call it before each of the original's instructions is copied.
  void beginEntryAt(size_t instruction);

  uint32_t zeroOf(uint32_t type);
  // A private variable, which starts as zero.
  uint32_t addState(uint32_t type);
  // Counts the invocation's visits to this place, from 1.
  uint32_t countVisit();

  Emitter::Address header(size_t offset) { return out.constant(probe_.log + offset); }
  Emitter::Address field(uint32_t record, size_t offset);
  void put(Emitter::Address at, uint32_t word) { out.store(out.word, at, word, sizeof(uint32_t)); }
  // Only inside `define`. It counts a fault, and has `claimed` add to the record in the one invocation that gets it.
  void report(uint32_t record, const std::function<void()>& claimed);
  uint32_t isInvocationOf(const FaultLog::Record& record);

  const Module& original = original_;
  const Types& types = types_;
  const ControlFlow flow{original};
  Emitter& out = out_;
  const uint32_t nothing = nothing_;

 private:
  FaultProbe probe_;
  std::map<uint32_t, uint32_t> zeros_;
  Words identity_;
  uint32_t model_ = 0;
  uint32_t notKey_ = 0;
};

}  // namespace vkscope::spirv

// The walker defines the format, so it gives the bytes that the flat plans must.

#include "replay/api/command_log.h"

#include <doctest/doctest.h>

#include "replay/base/error.h"
#include "tests/replay/api/random_values.h"

namespace vkscope::api {
namespace {

// An id depends on all that a translator is told.
struct Mixer final : Translator {
  uint64_t translate(VkObjectType type, uint64_t value, const Member& member) override {
    return (value * 31) + (uint64_t{member.offset} << 32) + type;
  }
};

void appendFlat(CommandLog& log, const Record& record, Mixer& mixer) {
  const Id first =
      mixer.translate(VK_OBJECT_TYPE_COMMAND_BUFFER, firstHandleOf(record), argumentsOf(record.call).members[0]);
  const auto translate = [&](auto... arguments) { return mixer.translate(arguments...); };
  REQUIRE(log.appendFlat(record, first, translate));
}

bool hasPlan(CallId call) { return !flatPlans()[static_cast<size_t>(call)].masks.empty(); }

// Makes some handles and pointers null, as a program may where they are optional.
void nullSome(const Type& type, void* arguments, std::mt19937_64& random) {
  for (const Member& member : type.members.subspan(1)) {
    const bool holdsHandles = typeOf(member).category == Category::Handle;
    if (member.form != Form::Pointer && !holdsHandles) continue;
    void*& word = pointerAt(arguments, member);
    if (member.form == Form::Pointer && holdsHandles && word && countOf(member, {&type, arguments}) && random() % 2)
      *static_cast<uint64_t*>(word) = 0;
    if (random() % 8 == 0) word = nullptr;
  }
}

TEST_CASE("a command log has the walker's bytes for every call") {
  constexpr uint64_t kRounds = 40;
  Mixer mixer;
  CommandLog reused;  // Its memory holds what the last call left.
  for (size_t id = 0; id < kCallCount; ++id) {
    const auto call = static_cast<CallId>(id);
    CommandLog fresh;  // It grows in the middle of records.
    RecordLog walked;
    reused.clear();
    std::mt19937_64 random(id);
    for (uint64_t round = 0; round < (hasPlan(call) ? kRounds : 2); ++round) {
      Builder builder((id * kRounds) + round, 0xCD);
      void* arguments = builder.build(argumentsOf(call));
      if (hasPlan(call)) nullSome(argumentsOf(call), arguments, random);
      const Record record{call, static_cast<CallId>(random() % kCallCount), arguments};
      walked.append(record, mixer);
      // The two ways take turns in one log.
      for (CommandLog* log : {&fresh, &reused})
        hasPlan(call) && round % 8 != 7 ? appendFlat(*log, record, mixer) : log->append(record, mixer);
    }
    INFO(std::string(callOf(call).name));
    REQUIRE(std::ranges::equal(fresh.bytes(), walked.bytes()));
    REQUIRE(std::ranges::equal(reused.bytes(), walked.bytes()));
  }
}

TEST_CASE("the commands that programs record most have flat plans") {
  for (const char* name :
       {"vkCmdDraw", "vkCmdDrawIndexed", "vkCmdDrawIndexedIndirectCount", "vkCmdDispatch", "vkCmdBindPipeline",
        "vkCmdBindDescriptorSets", "vkCmdBindVertexBuffers", "vkCmdBindVertexBuffers2", "vkCmdBindIndexBuffer",
        "vkCmdPushConstants", "vkCmdSetViewport", "vkCmdSetScissor", "vkCmdCopyBuffer", "vkCmdCopyBufferToImage"})
    CHECK_MESSAGE(hasPlan(findCall(name).value()), std::string(name));
}

TEST_CASE("a command that is too large is refused, and the log stays as it was") {
  Mixer mixer;
  CommandLog log;
  log.append(Record::of(CmdDraw{nullptr, 3, 1, 0, 0}), mixer);
  const Bytes before(log.bytes().begin(), log.bytes().end());
  const VkViewport viewport{};
  const CmdSetViewport huge{nullptr, 0, UINT32_MAX, &viewport};
  CHECK_FALSE(log.appendFlat(Record::of(huge), 1, [](auto...) { return Id{1}; }));
  CHECK_THROWS_WITH_AS(log.append(Record::of(huge), mixer), "pViewports has 4294967295 elements", Error);
  CHECK(std::ranges::equal(log.bytes(), before));
}

}  // namespace
}  // namespace vkscope::api

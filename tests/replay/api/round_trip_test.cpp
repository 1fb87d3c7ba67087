// Random values of every generated type, built and compared by code that shares nothing with the walker.

#include <doctest/doctest.h>

#include <cstring>
#include <random>
#include <set>

#include "replay/api/json.h"
#include "replay/base/error.h"
#include "tests/replay/api/random_values.h"

namespace vkscope::api {
namespace {

constexpr uint64_t kIdShift = 1000;

struct Shifter : Translator {
  uint64_t translate(VkObjectType, uint64_t value, const Member&) override { return value + kIdShift; }
};

// Throws the path of the first difference. It applies the rules for ignored members to the original as it goes.
class Comparer {
 public:
  std::set<const Type*> seen;

  void structure(const Frame& frame, const void* decoded) {
    Translator context;
    if (frame.type->dropIgnored) frame.type->dropIgnored(frame, context);
    seen.insert(frame.type);
    for (const Member& each : frame.type->members) member(each, frame, decoded);
  }

 private:
  static void expect(bool holds, const Member& member, const Frame& owner) {
    if (!holds) fail(ErrorCode::Internal, "{}.{} differs", owner.type->name, member.name);
  }

  void member(const Member& member, const Frame& owner, const void* decoded) {
    const Type& type = typeOf(member);
    seen.insert(&type);
    if (member.form == Form::Value && type.category == Category::Union && member.evaluate) {
      if (const Member* live = liveMember(member, owner))
        this->member(*live, {&type, at(owner.object, member.offset), &owner}, at(decoded, member.offset));
      return;
    }
    if (member.form == Form::Value)
      return elements(member, owner, at(owner.object, member.offset), at(decoded, member.offset));

    void* original = pointerAt(owner.object, member);
    const void* copy = pointerAt(decoded, member);
    const bool kept = member.form != Form::Dropped && original && countOf(member, owner);
    expect((copy != nullptr) == kept && (!kept || copy != original), member, owner);
    if (!kept) return;
    if (member.form == Form::String)
      expect(std::strcmp(static_cast<char*>(original), static_cast<const char*>(copy)) == 0, member, owner);
    if (member.form == Form::Chain)
      structure({findStructure(*static_cast<VkStructureType*>(original)), original, &owner}, copy);
    if (member.form == Form::Pointer) elements(member, owner, original, copy);
  }

  void elements(const Member& member, const Frame& owner, void* original, const void* copy) {
    const Type& type = typeOf(member);
    for (uint64_t i = 0; i < countOf(member, owner); ++i) {
      uint8_t* mine = at(original, i * type.size);
      const uint8_t* theirs = at(copy, i * type.size);
      if (isStructure(type)) {
        structure({&type, mine, &owner, i}, theirs);
      } else if (type.category == Category::Handle) {
        const uint64_t handle = *reinterpret_cast<uint64_t*>(mine);
        expect(*reinterpret_cast<const uint64_t*>(theirs) == (handle ? handle + kIdShift : 0), member, owner);
      } else {
        expect(std::memcmp(mine, theirs, type.size) == 0, member, owner);
      }
    }
  }
};

TEST_CASE("every generated type round-trips, and carries no stray bytes") {
  constexpr uint64_t kRounds = 12;
  const Names names;
  Shifter shifter;
  Comparer comparer;
  for (const Type& type : kAllTypes) {
    if (type.category != Category::Struct) continue;
    for (uint64_t round = 0; round < kRounds; ++round) {
      const uint64_t seed = ((&type - kAllTypes.data()) * kRounds) + round;
      INFO(std::string(type.name), ", seed ", seed);
      Builder builder(seed, 0xCD);
      Builder otherJunk(seed, 0x11);
      void* value = builder.build(type);
      Bytes encoded = encodeValue(type, value, shifter);
      REQUIRE(encoded == encodeValue(type, otherJunk.build(type), shifter));
      REQUIRE_NOTHROW(comparer.structure({&type, value}, decodeValue(type, encoded, names)));
    }
  }
  // The other kinds are reached through the structures that hold them.
  for (const Type& type : kAllTypes)
    if (isStructure(type)) CHECK_MESSAGE(comparer.seen.contains(&type), std::string(type.name));
}

TEST_CASE("a damaged record is refused, or decodes to something that can be printed") {
  const Names names;
  std::mt19937 random(1);
  Translator keep;
  size_t refused = 0;
  size_t printed = 0;
  for (size_t id = 0; id < kCallCount; ++id) {
    const auto call = static_cast<CallId>(id);
    Builder builder(id, 0);
    RecordLog log;
    log.append({call, call, builder.build(argumentsOf(call))}, keep);
    for (int round = 0; round < 20; ++round) {
      Bytes bytes(log.bytes().begin(), log.bytes().end());
      if (round % 5 == 4) bytes.resize(1 + (random() % (bytes.size() - 1)));
      if (round) bytes[random() % bytes.size()] ^= 1U << random() % 8;
      try {
        for (const Record& record : decode(bytes, names))
          printed += toJson(record, [](Id each) { return std::to_string(each); }).starts_with('{') ? 1 : 0;
      } catch (const Error& error) {
        REQUIRE_MESSAGE(round != 0, error.what());
        REQUIRE(error.code() == ErrorCode::BadTrace);
        ++refused;
      }
    }
  }
  CHECK(refused >= kCallCount * 4);
  CHECK(printed >= kCallCount);
}

}  // namespace
}  // namespace vkscope::api

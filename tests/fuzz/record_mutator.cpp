#include <cstring>
#include <map>
#include <utility>

#include "replay/api/walker.h"
#include "tests/fuzz/loose_trace.h"
#include "tests/fuzz/mutators.h"
#include "tests/replay/api/random_values.h"

namespace vkscope::fuzz {
namespace {

// The places in a decoded record that can be changed.
struct Sites : api::Visitor {
  static constexpr bool kEveryMember = true;

  struct Number {
    const api::Type* type;
    uint8_t* bytes;
    VkObjectType handleType = VK_OBJECT_TYPE_UNKNOWN;
    bool isOutput = false;
  };

  explicit Sites(const api::Record& record) { api::walk(*this, api::argumentsOf(record.call), record.arguments); }

  void beginMember(const api::Member& member, bool) { name = member.name; }
  void values(const api::Type& type, void* first, uint64_t count) {
    auto* bytes = static_cast<uint8_t*>(first);
    if (type.size > sizeof(uint64_t) || name == "sType") return;
    if (name.ends_with("Count") && type.size == sizeof(uint32_t)) counts.push_back(static_cast<uint32_t*>(first));
    for (uint64_t i = 0; i < std::min<uint64_t>(count, 8); ++i) numbers.push_back({&type, bytes + (i * type.size)});
  }
  void handle(const api::Member& member, VkObjectType type, uint64_t& value) {
    numbers.push_back(
        {&api::typeOf(member), reinterpret_cast<uint8_t*>(&value), type, (member.flags & api::Member::kOutput) != 0});
  }
  void string(const api::Member& member, void*& pointer) { follow(member, {}, pointer, 1); }
  bool follow(const api::Member& member, const api::Frame&, void*& pointer, uint64_t count) {
    if (pointer && !(member.flags & api::Member::kRequired)) optional.push_back(&pointer);
    return pointer && count;
  }
  const api::Type* followChain(void*& pointer) {
    chains.push_back(&pointer);
    if (pointer) optional.push_back(&pointer);
    return Visitor::followChain(pointer);
  }

  std::string_view name;
  std::vector<Number> numbers;
  std::vector<uint32_t*> counts;
  std::vector<void**> optional;
  std::vector<void**> chains;
};

// Those that a program gives, and not those that it asks a device to fill.
const std::vector<const api::Type*>& givenStructures() {
  static const std::vector<const api::Type*> kGiven = [] {
    std::vector<const api::Type*> given;
    for (const api::Type& type : api::kAllTypes)
      if (type.structureType != VK_STRUCTURE_TYPE_MAX_ENUM && !std::strstr(type.name, "PhysicalDevice") &&
          !std::strstr(type.name, "Properties") && !std::strstr(type.name, "Video"))
        given.push_back(&type);
    return given;
  }();
  return kGiven;
}

class RecordMutator {
 public:
  RecordMutator(LooseTrace& records, Dice& dice) : records_(records), dice_(dice) {
    for (LooseRecord each : records) {
      if (api::callOf(each.call).role != api::Role::Create) continue;
      const std::optional<api::Record> record = decodeBody(each.call, each.body);
      const api::Outputs outputs = record ? api::outputsOf(*record) : api::Outputs{};
      for (const api::Id id : outputs.handles) ids_[outputs.type].push_back(id);
    }
  }

  void mutate() {
    const uint64_t choice = records_.empty() ? 0 : dice_.below(16);
    if (choice < 2) return insertCall();
    if (choice < 5) return dice_.rearrange(records_);
    LooseRecord& record = dice_.among(records_);
    if (choice == 5 && dice_.oneIn(4)) record.flags ^= 1 + dice_.below(2);
    // The decoder has a target of its own, so a change that it would refuse is of no use here.
    Bytes changed = record.body;
    if (choice < 8) {
      if (!changed.empty()) LLVMFuzzerMutate(changed.data(), changed.size(), changed.size());
    } else if (choice < 14) {
      changeNumbers(record.call, changed, false);
    } else {
      reshape(record.call, changed);
    }
    if (Bytes trial = changed; decodeBody(record.call, trial)) record.body = std::move(changed);
  }

 private:
  uint64_t otherValue(const Sites::Number& site, uint64_t old) {
    if (site.type->category == api::Category::Handle) {
      const std::vector<api::Id>& alike = ids_[site.handleType];
      if (site.isOutput) return 1000 + dice_.below(8);
      return alike.empty() || dice_.oneIn(8) ? dice_.below(64) : dice_.among(alike);
    }
    if (site.type->enumerants.empty() || dice_.oneIn(8)) return dice_.number(old);
    const uint64_t named = dice_.among(site.type->enumerants).value;
    return site.type->category == api::Category::Flags && dice_.oneIn(2) ? old ^ named : named;
  }

  // One of them; or, in a new record, all those that are noise and so no lengths.
  void changeNumbers(api::CallId call, Bytes& body, bool isNew) {
    Bytes live = body;
    const std::optional<api::Record> record = decodeBody(call, live);
    if (!record) return;
    std::vector<Sites::Number> numbers = Sites(*record).numbers;
    if (!isNew && !numbers.empty()) numbers = {dice_.among(numbers)};
    for (const Sites::Number& site : numbers) {
      uint64_t value = 0;
      std::memcpy(&value, site.bytes, site.type->size);
      if (isNew && (value <= UINT16_MAX || !site.type->enumerants.empty())) continue;
      value = otherValue(site, isNew ? 0 : value);
      std::memcpy(&body[site.bytes - live.data()], &value, site.type->size);
    }
  }

  // Takes away what a pointer leads to, shortens an array, or adds to a chain.
  void reshape(api::CallId call, Bytes& body) {
    Bytes live = body;
    const std::optional<api::Record> record = decodeBody(call, live);
    if (!record) return;
    Sites sites(*record);
    std::optional<api::Builder> builder;
    const uint64_t choice = dice_.below(3);
    if (choice == 0 && !sites.optional.empty()) {
      *dice_.among(sites.optional) = nullptr;
    } else if (choice == 1 && !sites.counts.empty()) {
      uint32_t& count = *dice_.among(sites.counts);
      count = dice_.below(std::max(count, 1U));
    } else if (!sites.chains.empty()) {
      void* added = builder.emplace(dice_.any(), 0).build(*dice_.among(givenStructures()));
      static_cast<VkBaseOutStructure*>(added)->pNext =
          static_cast<VkBaseOutStructure*>(std::exchange(*dice_.among(sites.chains), added));
    }
    body = bodyOf(*record);
  }

  // A command goes among commands, and any other call among events.
  void insertCall() {
    const size_t place = records_.empty() ? 0 : 1 + dice_.below(records_.size());
    const uint8_t flags = place ? records_[place - 1].flags : 0;
    api::CallId call{};
    do {
      call = static_cast<api::CallId>(dice_.below(api::kAllCalls.size()));
    } while (api::callOf(call).isCommand() != ((flags & LooseRecord::kRecorded) != 0) ||
             api::callOf(call).role == api::Role::Query);
    api::Builder builder(dice_.any(), 0);
    LooseRecord added{call, flags, bodyOf({call, call, builder.build(api::argumentsOf(call))})};
    changeNumbers(call, added.body, true);
    records_.insert(records_.begin() + place, std::move(added));
  }

  LooseTrace& records_;
  Dice& dice_;
  std::map<VkObjectType, std::vector<api::Id>> ids_;
};

}  // namespace

Bytes mutateRecords(ByteSpan input, size_t most, Dice& dice) {
  LooseTrace records = splitRecords(input);
  RecordMutator mutator(records, dice);
  for (uint64_t left = 1 + dice.below(6); left > 0; --left) mutator.mutate();
  Bytes bytes = joinRecords(records);
  for (; bytes.size() > most; bytes = joinRecords(records)) records.erase(records.begin() + dice.below(records.size()));
  return bytes;
}

}  // namespace vkscope::fuzz

#include "replay/api/record.h"

#include <algorithm>
#include <cstring>

#include "replay/api/record_header.h"
#include "replay/api/walker.h"

namespace vkscope::api {
namespace {

// Copies each block into space that does not move, so that the copy's pointers are live throughout. When the space
// runs out it goes on counting, and the caller tries again with more.
class Copier : public Visitor {
 public:
  // With `sized`, each pointer ends up holding the size of its block.
  Copier(std::span<uint8_t> space, Translator& translator, bool sized)
      : space_(space), translator_(translator), sized_(sized) {}

  // The bytes taken; more than the space if that was too small.
  uint64_t copy(const Type& type, const void* value) {
    if (void* block = take(type.size)) walk(*this, type, std::memcpy(block, value, type.size));
    if (sized_ && used_ <= space_.size()) replacePointers();
    return used_;
  }

  void enter(const Frame& frame, const Shape& shape) {
    for (const Shape::Gap& gap : shape.padding) unused(static_cast<uint8_t*>(frame.object) + gap.offset, gap.size);
    if (frame.type->dropIgnored) frame.type->dropIgnored(frame, translator_);
  }
  void handle(const Member& member, VkObjectType type, uint64_t& value) {
    if (value) value = translator_.translate(type, value, member);
  }
  static void unused(void* bytes, size_t size) { std::memset(bytes, 0, size); }
  static void dropped(void*& pointer) { pointer = nullptr; }
  void string(const Member&, void*& pointer) {
    if (pointer) copyBlock(pointer, std::strlen(static_cast<const char*>(pointer)) + 1);
  }

  bool follow(const Member& member, const Frame& owner, void*& pointer, uint64_t count) {
    if (!count) pointer = nullptr;
    if (!pointer) return false;
    const uint64_t size = typeOf(member).size;
    if (count > kMaxRecordBytes / size) fail(ErrorCode::Unsupported, "{} has {} elements", member.name, count);
    if (!(member.flags & Member::kStrided)) return copyBlock(pointer, count * size);

    auto* strideBytes = static_cast<uint8_t*>(owner.object) + findMember(*owner.type, "stride")->offset;
    const uint64_t stride = std::exchange(*reinterpret_cast<uint32_t*>(strideBytes), size);
    const auto* source = static_cast<const uint8_t*>(pointer);
    if (!place(pointer, count * size)) return false;
    for (uint64_t i = 0; i < count; ++i)
      std::memcpy(static_cast<uint8_t*>(pointer) + (i * size), source + (i * stride), size);
    return true;
  }

  const Type* followChain(void*& pointer) {
    for (; pointer; pointer = static_cast<VkBaseOutStructure*>(pointer)->pNext) {
      const VkStructureType structureType = static_cast<VkBaseOutStructure*>(pointer)->sType;
      if (const Type* type = findStructure(structureType)) return copyBlock(pointer, type->size) ? type : nullptr;
      translator_.unknownStructure(structureType);
    }
    return nullptr;
  }

 private:
  struct Block {
    void** pointer;
    uint64_t size;
  };

  void* take(uint64_t size) {
    const uint64_t start = used_;
    used_ += alignUp(size, kBlockAlignment);
    if (used_ > space_.size()) return nullptr;
    std::memset(&space_[used_ - kBlockAlignment], 0, kBlockAlignment);
    return &space_[start];
  }

  bool place(void*& pointer, uint64_t size) {
    void* block = take(size);
    if (!block) return false;
    pointer = block;
    if (sized_) {
      (blockCount_ < firstBlocks_.size() ? firstBlocks_[blockCount_] : moreBlocks_.emplace_back()) = {&pointer, size};
      ++blockCount_;
    }
    return true;
  }

  bool copyBlock(void*& pointer, uint64_t size) {
    const void* source = pointer;
    return place(pointer, size) && std::memcpy(pointer, source, size);
  }

  void replacePointers() {
    const auto replace = [](const Block& block) { std::memcpy(block.pointer, &block.size, sizeof block.size); };
    std::for_each_n(firstBlocks_.begin(), std::min(blockCount_, firstBlocks_.size()), replace);
    std::ranges::for_each(moreBlocks_, replace);
  }

  std::span<uint8_t> space_;
  Translator& translator_;
  bool sized_;
  uint64_t used_ = 0;
  size_t blockCount_ = 0;
  std::array<Block, 8> firstBlocks_;  // Enough for most commands, which then allocate nothing.
  std::vector<Block> moreBlocks_;
};

// Copies the value to `start`, growing the storage until it fits, and gives its size.
uint64_t copyInto(Bytes& storage, size_t start, const Type& type, const void* value, Translator& translator,
                  bool sized) {
  while (true) {
    const auto space = std::span(storage).subspan(std::min(start, storage.size()));
    const uint64_t size = Copier(space, translator, sized).copy(type, value);
    if (size <= space.size()) return size;
    if (size > kMaxRecordBytes) fail(ErrorCode::Unsupported, "{} has over 4 GiB of arguments", type.name);
    storage.resize(std::max<size_t>((start + size) * 3 / 2, 256));
  }
}

class Decoder : public Visitor {
 public:
  Decoder(std::span<uint8_t> bytes, const Type& type, const Names& names) : rest_(bytes), type_(type), names_(names) {}

  const void* decode() {
    void* value = take(type_.size);
    walk(*this, type_, value);
    if (!rest_.empty()) damaged("its length");
    return value;
  }

  static void dropped(void*& pointer) { pointer = nullptr; }

  void string(const Member& member, void*& pointer) {
    const uint64_t size = idOf(pointer);
    if (!size && (member.flags & Member::kRequired)) damaged("a name");
    if (!size) return;
    pointer = take(size);
    if (static_cast<const char*>(pointer)[size - 1] != 0) damaged(member.name);
  }

  bool follow(const Member& member, const Frame& owner, void*& pointer, uint64_t count) {
    const uint64_t size = idOf(pointer);
    if (!size && count && (member.flags & Member::kRequired)) damaged(member.name);
    if (!size) return false;
    const uint32_t each = typeOf(member).size;
    if (count > size || size != count * each) damaged(member.name);
    if (member.flags & Member::kStrided)
      std::memcpy(static_cast<uint8_t*>(owner.object) + findMember(*owner.type, "stride")->offset, &each, sizeof each);
    pointer = take(size);
    return true;
  }

  const Type* followChain(void*& pointer) {
    const uint64_t size = idOf(pointer);
    if (!size) return nullptr;
    pointer = take(size);
    const VkStructureType structureType = *static_cast<const VkStructureType*>(pointer);
    const Type* type = findStructure(structureType);
    if (!type) names_.refuseStructure(structureType);
    if (type->size != size) damaged(type->name);
    return type;
  }

 private:
  [[noreturn]] void damaged(const char* part) const {
    fail(ErrorCode::BadTrace, "a record of {} is damaged in {}", type_.name, part);
  }

  void* take(uint64_t size) {
    // What is left is always a multiple of the alignment.
    if (size > rest_.size()) damaged("its length");
    return std::exchange(rest_, rest_.subspan(alignUp(size, kBlockAlignment))).data();
  }

  std::span<uint8_t> rest_;
  const Type& type_;
  const Names& names_;
};

struct HandleFinder : Visitor {
  const std::function<void(VkObjectType, Id, const Member&)>& visit;

  void handle(const Member& member, VkObjectType type, const uint64_t& value) const {
    if (value) visit(type, value, member);
  }
};

}  // namespace

const char* nameOf(const Record& record) {
  return callOf(record.origin == CallId::TraceSetup ? record.call : record.origin).name;
}

void RecordLog::append(const Record& record, Translator& translator) {
  const uint64_t size = sizeof(RecordHeader) + copyInto(storage_, size_ + sizeof(RecordHeader),
                                                        argumentsOf(record.call), record.arguments, translator, true);
  const RecordHeader header{static_cast<uint16_t>(record.call), static_cast<uint16_t>(record.origin),
                            static_cast<uint32_t>(size)};
  std::memcpy(&storage_[size_], &header, sizeof header);
  size_ += size;
}

void RecordCopy::assign(const Record& record, Translator& translator) {
  copyInto(storage_, 0, argumentsOf(record.call), record.arguments, translator, false);
  record_ = {record.call, record.origin, storage_.data()};
}

Bytes encodeValue(const Type& type, const void* value, Translator& translator) {
  Bytes bytes;
  bytes.resize(copyInto(bytes, 0, type, value, translator, true));
  return bytes;
}

const void* decodeValue(const Type& type, std::span<uint8_t> bytes, const Names& names) {
  return Decoder(bytes.first(bytes.size() / kBlockAlignment * kBlockAlignment), type, names).decode();
}

std::vector<Record> decode(std::span<uint8_t> log, const Names& names) {
  std::vector<Record> records;
  while (!log.empty()) {
    RecordHeader header{};
    if (log.size() >= sizeof header) std::memcpy(&header, log.data(), sizeof header);
    if (header.size < sizeof header || header.size > log.size() || header.size % kBlockAlignment)
      fail(ErrorCode::BadTrace, "a record's length is damaged");
    const CallId call = names.call(header.call);
    const std::span<uint8_t> body = log.subspan(sizeof header, header.size - sizeof header);
    records.push_back({call, names.call(header.origin), decodeValue(argumentsOf(call), body, names)});
    log = log.subspan(header.size);
  }
  return records;
}

void visitHandles(const Record& record, const std::function<void(VkObjectType, Id, const Member&)>& visit) {
  HandleFinder finder{{}, visit};
  walk(finder, argumentsOf(record.call), record.arguments);
}

Outputs outputsOf(const Record& record) {
  const Type& type = argumentsOf(record.call);
  const Member& last = type.members.back();
  if (!(last.flags & Member::kOutput) || typeOf(last).category != Category::Handle) return {};
  const Frame frame{&type, const_cast<void*>(record.arguments), nullptr, 0};
  const auto* first = *reinterpret_cast<const uint64_t* const*>(&frame.as<uint8_t>() + last.offset);
  if (!first) return {};
  return {typeOf(last).objectType, {first, last.evaluate ? last.evaluate(frame) : 1}};
}

}  // namespace vkscope::api

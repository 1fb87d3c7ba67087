// Turns values, objects and Vulkan's structures into facts.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "plugins/compare/facts.h"
#include "replay/api/walker.h"
#include "replay/base/units.h"

namespace vkscope::plugins::compare {

inline std::string spellWords(ByteSpan bytes) {
  std::string list;
  for (size_t i = 0; i < bytes.size(); i += 4) list += (i ? ", " : "") + spellWord(uint32_t(numberAt(bytes, i, 4)));
  return list;
}

inline std::string offsetText(uint64_t offset) { return offset ? text(" +{}", offset) : ""; }

// Adds facts to a block. As a visitor, it adds one for each member of a structure.
class Writer : public api::Visitor {
 public:
  using Kind = protocol::ComparedKind;
  static constexpr bool kEveryMember = true;

  Writer(const model::Model& model, const state::Addresses& addresses, std::string slot, Kind kind)
      : kind(kind), block{std::move(slot)}, model_(model), addresses_(addresses) {}

  Kind kind;
  Weight weight = Weight::Cause;
  Block block;

  void add(std::string name, std::string value, api::Id resource = 0) {
    block.facts.push_back({kind, std::move(name), std::move(value), resource, weight});
  }
  // One that is a change even if the other side has no such fact.
  void addOptional(std::string name, std::string value) {
    add(std::move(name), std::move(value));
    block.facts.back().isOptional = true;
  }
  template <class Value>
  void number(std::string name, Value value) {
    add(std::move(name), text("{}", value));
  }
  void named(std::string name, const char* type, int64_t value) { add(std::move(name), api::valueName(type, value)); }

  // False for a number that is no address.
  bool address(const std::string& name, uint64_t number) {
    const auto found = findAddress(addresses_, number);
    if (found) object(name, found->first, offsetText(found->second));
    return found.has_value();
  }

  // Empty for the whole of a buffer, and for any other object.
  std::string rangeText(api::Id id, uint64_t offset, uint64_t size) const {
    const VkBufferCreateInfo* buffer = model_.buffer(id);
    const bool isShort = buffer && offset < buffer->size && size < buffer->size - offset;
    return offsetText(offset) + (isShort ? text(" ({} bytes)", grouped(size)) : "");
  }

  // A view stands for its part of a resource. Other objects have only their names to go by.
  void object(const std::string& name, api::Id id, std::string part = {}) {
    if (const VkImageViewCreateInfo* view = model_.imageView(id)) {
      id = api::idOf(view->image);
      if (const VkImageCreateInfo* image = model_.image(id)) part += describeView(*image, *view);
    } else if (const auto* texels = model_.infoOf<api::CreateBufferView>(id)) {
      id = api::idOf(texels->buffer);
      part = text("{} as {}", rangeText(id, texels->offset, texels->range), api::valueName("VkFormat", texels->format));
    }
    const Kind own = std::exchange(kind, kind == Kind::Constant ? kind : Kind::Binding);
    if (model_.findResource(id)) {
      add(name, part, id);
    } else {
      add(name, id ? withoutNumbers(model_.nameOf(id)) : "nothing");
    }
    kind = own;
  }

  void structure(const std::string& name, const api::Type& type, const void* value) {
    paths_ = {name};
    api::walk(*this, type, value);
  }
  void structure(const std::string& name, const char* type, const void* value) {
    structure(name, *api::findType(type), value);
  }
  // Without those that are chained to it.
  void link(const api::Type& type, const void* value) {
    addOptional(type.name, "given");
    followsChains_ = false;
    structure(type.name, type, value);
    followsChains_ = true;
  }
  template <class Item>
  void structures(const char* name, const char* type, const std::vector<Item>& items) {
    number(text("{} count", name), items.size());
    for (size_t i = 0; i < items.size(); ++i) structure(i ? text("{}[{}]", name, i) : name, type, &items[i]);
  }

  void enter(const api::Frame& frame, const api::Shape&) {
    paths_.push_back(frame.index ? text("{}[{}]", paths_.back(), frame.index) : paths_.back());
    // The rest of a depth's clear value is whatever the program's stack held.
    clearsDepth_ = std::string_view(frame.type->name) == "VkClearAttachment" &&
                   !(frame.as<VkClearAttachment>().aspectMask & VK_IMAGE_ASPECT_COLOR_BIT);
  }
  void leave(const api::Frame&) { paths_.pop_back(); }
  void beginMember(const api::Member& member, bool) {
    paths_.push_back(paths_.back().empty() ? member.name : text("{}.{}", paths_.back(), member.name));
  }
  void endMember() { paths_.pop_back(); }
  const api::Type* followChain(void*& pointer) {
    const api::Type* next = followsChains_ ? Visitor::followChain(pointer) : nullptr;
    if (next) addOptional(paths_.back(), next->name);
    return next;
  }
  void handle(const api::Member&, VkObjectType type, const uint64_t& id) {
    if (type != VK_OBJECT_TYPE_COMMAND_BUFFER) object(paths_.back(), id);
  }

  void values(const api::Type& type, void* first, uint64_t count) {
    const ByteSpan bytes(static_cast<const uint8_t*>(first), count * type.size);
    const std::string& name = paths_.back();
    if (name.ends_with("sType") || (bytes.size() == 8 && count == 1 && address(name, numberAt(bytes, 0, 8)))) return;
    if (type.category == api::Category::Byte || type.category == api::Category::Opaque) {
      // As with a copy, what is made of the data is told where it is used.
      add(name, spellWords(bytes));
      block.facts.back().weight = Weight::Effect;
    } else if (type.category == api::Category::Union) {
      add(name, spellWords(clearsDepth_ ? bytes.first(sizeof(VkClearDepthStencilValue)) : bytes));
    } else {
      std::string list;
      for (uint64_t i = 0; i < count; ++i)
        list += (i ? ", " : "") + spell(type, numberAt(bytes, i * type.size, type.size));
      add(name, list);
    }
  }

 private:
  static std::string describeView(const VkImageCreateInfo& image, const VkImageViewCreateInfo& view) {
    std::string part;
    const auto addRange = [&](const char* unit, uint32_t first, uint32_t count, uint32_t all) {
      const uint32_t rest = all - std::min(first, all);
      if (std::min(count, rest) > 1 && (first || count < rest)) {
        part += text(", {}s {}-{}", unit, first, first + std::min(count, rest) - 1);
      } else if (first || count < rest) {
        part += text(", {} {}", unit, first);
      }
    };
    const VkImageSubresourceRange& range = view.subresourceRange;
    addRange("mip", range.baseMipLevel, range.levelCount, image.mipLevels);
    addRange("layer", range.baseArrayLayer, range.layerCount, image.arrayLayers);
    if (range.aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT) part += ", stencil";
    if (range.aspectMask >= VK_IMAGE_ASPECT_PLANE_0_BIT)
      part += text(", plane {}", std::countr_zero(range.aspectMask / VK_IMAGE_ASPECT_PLANE_0_BIT));
    if (image.format != view.format) part += " as " + api::valueName("VkFormat", view.format);
    const auto& [r, g, b, a] = view.components;
    std::string swizzle;
    for (const VkComponentSwizzle each : {r, g, b, a}) {
      const size_t place =
          each == VK_COMPONENT_SWIZZLE_IDENTITY ? VK_COMPONENT_SWIZZLE_R + swizzle.size() : size_t(each);
      swizzle += place <= VK_COMPONENT_SWIZZLE_A ? "?01rgba"[place] : '?';
    }
    return swizzle == "rgba" ? part : text("{}, swizzle {}", part, swizzle);
  }

  static std::string spell(const api::Type& type, uint64_t bits) {
    const unsigned spare = 64 - (type.size * 8);
    const int64_t extended = static_cast<int64_t>(bits << spare) >> spare;
    switch (type.category) {
      case api::Category::Signed: return std::to_string(extended);
      case api::Category::Bool: return bits ? "true" : "false";
      case api::Category::Enum: return api::valueName(type, extended);
      case api::Category::Flags: return api::valueName(type, bits);
      case api::Category::Float:
        return type.size == sizeof(float) ? text("{}", std::bit_cast<float>(uint32_t(bits)))
                                          : text("{}", std::bit_cast<double>(bits));
      default: return std::to_string(bits);
    }
  }

  const model::Model& model_;
  const state::Addresses& addresses_;
  std::vector<std::string> paths_;
  bool clearsDepth_ = false;
  bool followsChains_ = true;
};

}  // namespace vkscope::plugins::compare

#include "plugins/shaders/value_tree.h"

#include <algorithm>
#include <charconv>

#include "replay/base/text.h"

namespace vkscope::plugins::shaders {
namespace {

using spirv::TypeIndex;
using spirv::ValueType;
using TypeKind = ValueType::Kind;

constexpr uint32_t kMostRows = 4;
constexpr uint64_t kLongestListed = 64;
constexpr size_t kLongestLine = 160;

std::optional<uint64_t> indexIn(std::string_view name) {
  if (!name.starts_with('[') || !name.ends_with(']')) return std::nullopt;
  uint64_t index = 0;
  const auto [end, error] = std::from_chars(&name[1], &name.back(), index);
  return error == std::errc() && end == &name.back() ? std::optional(index) : std::nullopt;
}

}  // namespace

std::vector<std::string> partsOfName(std::string_view name) {
  std::vector<std::string> parts;
  while (!name.empty()) {
    if (name.starts_with('.')) name.remove_prefix(1);
    const size_t end = name.starts_with('[') ? std::min(name.find(']'), name.size() - 1) + 1
                                             : std::min(name.find_first_of(".["), name.size());
    parts.emplace_back(name.substr(0, end));
    name.remove_prefix(end);
  }
  return parts;
}

std::string nameOfPart(const std::string& whole, const std::string& part) {
  return whole + (whole.empty() || part.starts_with('[') ? "" : ".") + part;
}

ValueShapes::ValueShapes(spirv::ValueTypes types)
    : types_(std::move(types)), firstVector_(static_cast<TypeIndex>(types_.size())) {
  for (size_t scalar = 0; scalar < spirv::kScalars; ++scalar)
    for (uint32_t rows = 1; rows <= kMostRows; ++rows)
      types_.push_back(spirv::numbersType(static_cast<spirv::Scalar>(scalar), rows));
}

const ValueType& ValueShapes::operator[](TypeIndex type) const {
  static const ValueType kNone;
  return type < types_.size() ? types_[type] : kNone;
}

TypeIndex ValueShapes::typeOf(spirv::Scalar scalar, uint32_t rows) const {
  if (rows < 1 || rows > kMostRows) return ValueTree::kNoType;
  return firstVector_ + (static_cast<uint32_t>(scalar) * kMostRows) + rows - 1;
}

uint64_t ValueShapes::countOf(const ValueType& type) const {
  if (type.kind == TypeKind::Structure) return type.members.size();
  if (type.kind == TypeKind::Array) return type.length.value_or(UINT64_MAX);
  if (type.kind != TypeKind::Numbers) return 0;
  if (type.columns > 1) return type.columns;
  return type.rows > 1 ? type.rows : 0;
}

bool ValueShapes::isSparse(const ValueType& type) const {
  return countOf(type) == 0 || (type.kind == TypeKind::Array && countOf(type) > kLongestListed);
}

ValueShapes::Part ValueShapes::partAt(const ValueType& type, uint64_t index) const {
  if (type.kind == TypeKind::Structure) return {{index, type.members[index].name}, type.members[index].type};
  if (type.kind == TypeKind::Array) return {{index, text("[{}]", index)}, type.element};
  if (type.columns > 1) return {{index, text("[{}]", index)}, typeOf(type.scalar, type.rows)};
  return {{index, index < kMostRows ? std::string(1, "xyzw"[index]) : text("[{}]", index)}, typeOf(type.scalar)};
}

ValueShapes::Part ValueShapes::partOf(TypeIndex whole, const std::string& name) const {
  const ValueType& type = (*this)[(*this)[whole].kind == TypeKind::Pointer ? types_[whole].element : whole];
  std::optional<uint64_t> index = indexIn(name);
  const Part other{{index.value_or(0), name}};
  if (type.kind == TypeKind::Structure)
    index = std::ranges::find(type.members, name, &ValueType::Member::name) - type.members.begin();
  if (type.kind == TypeKind::Numbers && type.columns == 1 && name.size() == 1)
    if (const size_t letter = std::string_view("xyzwrgbastpq").find(name); letter != std::string_view::npos)
      index = letter % kMostRows;
  return index && *index < countOf(type) ? partAt(type, *index) : other;
}

std::vector<ValueShapes::Part> ValueShapes::partsOf(const ValueTree& value) const {
  const ValueType& type = (*this)[value.type];
  std::vector<Part> parts;
  for (uint64_t i = 0; !isSparse(type) && i < countOf(type); ++i) parts.push_back(partAt(type, i));
  // With a type of fixed size, these are the accesses out of its bounds.
  const size_t typed = parts.size();
  for (const auto& [key, part] : value.parts)
    if (key.first >= typed || parts[key.first].key != key) parts.push_back({key, part.type});
  return parts;
}

void ValueShapes::store(ValueTree& whole, std::span<const std::string> path, TypeIndex type,
                        std::span<const spirv::Number> numbers) const {
  ValueTree* place = &whole;
  for (const std::string& name : path) {
    const Part part = partOf(place->type, name);
    place = &place->parts.try_emplace(part.key, ValueTree{part.type}).first->second;
  }
  place->type = type;
  fill(*place, numbers);
}

void ValueShapes::fill(ValueTree& value, std::span<const spirv::Number>& numbers) const {
  const ValueType& type = (*this)[value.type];
  for (uint64_t i = 0; i < countOf(type) && !numbers.empty(); ++i) {
    const Part part = partAt(type, i);
    fill(value.parts.try_emplace(part.key, ValueTree{part.type}).first->second, numbers);
  }
  if (countOf(type) > 0 || numbers.empty()) return;
  // What was seen through a pointer is not what its new target holds.
  if (value.number != numbers.front()) value.parts.clear();
  value.number = numbers.front();
  numbers = numbers.subspan(1);
}

std::string ValueShapes::spell(const ValueTree& value) const {
  std::string line;
  spell(value, line);
  return line;
}

void ValueShapes::spell(const ValueTree& value, std::string& line) const {
  const ValueType& type = (*this)[value.type];
  if (value.number || value.parts.empty()) {
    line += value.number ? spirv::spell(type.scalar, *value.number) : "?";
    return;
  }
  const std::vector<Part> parts = partsOf(value);
  const bool isNamed = type.kind == TypeKind::Structure || parts.size() != countOf(type);
  line += isNamed ? "{" : "[";
  for (const Part& part : parts) {
    if (&part != parts.data()) line += ", ";
    if (line.size() > kLongestLine) {
      line += "…";
      break;
    }
    if (isNamed) line += part.key.second + ": ";
    const auto known = value.parts.find(part.key);
    if (known == value.parts.end()) {
      line += "?";
    } else {
      spell(known->second, line);
    }
  }
  line += isNamed ? "}" : "]";
}

}  // namespace vkscope::plugins::shaders

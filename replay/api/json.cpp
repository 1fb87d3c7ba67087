#include "replay/api/json.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "replay/api/walker.h"

namespace vkscope::api {
namespace {

using Json = nlohmann::ordered_json;

// Most clients read a JSON number into a double.
template <class Integer>
Json exactly(Integer value) {
  return std::abs(static_cast<double>(value)) < 0x1p53 ? Json(value) : Json(std::to_string(value));
}

Json number(const Type& type, const uint8_t* bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, type.size);
  const unsigned spare = 64 - (type.size * 8);
  const int64_t extended = static_cast<int64_t>(bits << spare) >> spare;
  switch (type.category) {
    case Category::Signed: return exactly(extended);
    case Category::Bool: return bits != 0;
    case Category::Enum: return valueName(type, extended);
    case Category::Flags: return valueName(type, bits);
    case Category::Float: {
      const bool wide = type.size == sizeof(double);
      const double value = wide ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
      // Through its shortest text, 0.1f stays 0.1. JSON has no number for NaN or infinity.
      const std::string shortest = wide ? text("{}", value) : text("{}", static_cast<float>(value));
      return std::isfinite(value) ? Json::parse(shortest) : Json(shortest);
    }
    default: return exactly(bits);
  }
}

std::string hexadecimal(ByteSpan bytes) {
  std::string digits;
  digits.reserve(bytes.size() * 2);
  for (const uint8_t byte : bytes) digits += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return digits;
}

class Printer : public Visitor {
 public:
  static constexpr bool kEveryMember = true;

  explicit Printer(const std::function<std::string(Id)>& nameOf) : nameOf_(nameOf) {}
  const Json& result() const { return open_.front().value; }

  void enter(const Frame&, const Shape&) { open_.push_back({Json::object()}); }
  void leave(const Frame& frame) {
    Json object = close();
    add(frame.type->category == Category::Indirect ? std::move(object.front()) : std::move(object));
  }
  void beginMember(const Member& member, bool isArray) { open_.push_back({nullptr, &member, isArray}); }
  void endMember() {
    const Member& member = *open_.back().member;
    Json value = close();
    open_.back().value[member.name] = member.form == Form::Chain ? flatChain(std::move(value)) : std::move(value);
  }
  void handle(const Member&, VkObjectType, const uint64_t& value) { add(value ? Json(nameOf_(value)) : Json()); }
  void string(const Member&, void* const& pointer) {
    if (pointer) add(static_cast<const char*>(pointer));
  }

  void values(const Type& type, void* first, uint64_t count) {
    auto* bytes = static_cast<uint8_t*>(first);
    if (type.category == Category::Char) {
      open_.back().value = std::string(static_cast<char*>(first), strnlen(static_cast<char*>(first), count));
    } else if (type.category == Category::Byte || type.category == Category::Opaque) {
      open_.back().value = hexadecimal({bytes, count * type.size});
    } else {
      for (uint64_t i = 0; i < count; ++i, bytes += type.size)
        add(type.category == Category::Union ? everyReading(type, bytes) : number(type, bytes));
    }
  }

 private:
  struct Open {
    Json value;
    const Member* member = nullptr;
    bool isArray = false;
  };

  // Of a union whose live member nothing tells: each member that holds only numbers.
  Json everyReading(const Type& type, uint8_t* bytes) {
    open_.push_back({Json::object()});
    for (const Member& member : type.members) {
      const Type& reading = typeOf(member);
      if (member.form != Form::Value || !shapeOf(reading).plain) continue;
      beginMember(member, member.size != reading.size);
      if (reading.category == Category::Struct) {
        walk(*this, reading, bytes);
      } else {
        values(reading, bytes, member.size / reading.size);
      }
      endMember();
    }
    return close();
  }

  static Json flatChain(Json first) {
    if (first.is_null()) return first;
    Json chain = first["pNext"].is_null() ? Json::array() : std::move(first["pNext"]);
    first.erase("pNext");
    chain.insert(chain.begin(), std::move(first));
    return chain;
  }

  void add(Json value) {
    if (open_.back().isArray) {
      open_.back().value.push_back(std::move(value));
    } else {
      open_.back().value = std::move(value);
    }
  }

  Json close() {
    Json value = std::move(open_.back().value);
    open_.pop_back();
    return value;
  }

  const std::function<std::string(Id)>& nameOf_;
  std::vector<Open> open_{1};
};

// No string of the program's can begin so.
constexpr char kHandleMark = '\0';

std::string wordsFor(const Json& value) {
  constexpr size_t kMostCharacters = 512;
  constexpr size_t kMostNumbers = 16;
  if (value.is_null()) return "none";
  if (value.is_string()) {
    const auto& whole = value.get_ref<const std::string&>();
    const bool cut = whole.size() > kMostCharacters && !whole.starts_with("VK_");
    return cut ? whole.substr(0, kMostCharacters) + "…" : whole;
  }
  if (!value.is_array()) return value.dump();
  std::string list;
  for (size_t i = 0; i < std::min(value.size(), kMostNumbers); ++i) list += (i ? ", " : "") + wordsFor(value[i]);
  return value.size() > kMostNumbers ? text("{}, … ({} in all)", list, value.size()) : list;
}

void listMembers(const Json& structure, uint32_t depth, std::vector<Property>& to);

void listProperty(const std::string& name, const Json& value, uint32_t depth, std::vector<Property>& to) {
  if (value.is_object()) {
    to.push_back({depth, name});
    listMembers(value, depth + 1, to);
  } else if (value.is_array() && !value.empty() && !value[0].is_number()) {
    to.push_back({depth, name, counted(value.size(), "element")});
    for (size_t i = 0; i < value.size(); ++i) listProperty(text("[{}]", i), value[i], depth + 1, to);
  } else if (const std::string words = wordsFor(value); words.starts_with(kHandleMark)) {
    to.push_back({.depth = depth, .name = name, .object = std::stoull(words.substr(1))});
  } else {
    to.push_back({depth, name, words.empty() ? "none" : words});
  }
}

void listMembers(const Json& structure, uint32_t depth, std::vector<Property>& to) {
  for (const auto& [name, value] : structure.items())
    if (name != "sType" && name != "pNext") listProperty(name, value, depth, to);
  if (structure.contains("pNext"))
    for (const Json& chained : structure["pNext"]) listProperty(chained.value("sType", "pNext"), chained, depth, to);
}

}  // namespace

std::vector<Property> propertiesOf(const Type& type, const void* structure) {
  const std::function<std::string(Id)> mark = [](Id id) { return kHandleMark + std::to_string(id); };
  Printer printer(mark);
  walk(printer, type, structure);
  std::vector<Property> properties;
  listMembers(printer.result(), 0, properties);
  return properties;
}

std::string toJson(const Record& record, const std::function<std::string(Id)>& nameOf) {
  Printer printer(nameOf);
  walk(printer, argumentsOf(record.call), record.arguments);
  return printer.result().dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace vkscope::api

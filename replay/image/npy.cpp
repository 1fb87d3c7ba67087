#include "replay/image/npy.h"

#include "replay/base/text.h"

namespace vkscope::image {
namespace {

std::string tupleOf(const std::vector<uint64_t>& shape) {
  std::string tuple = "(";
  for (const uint64_t each : shape) tuple += text("{},", each);
  return tuple + ")";
}

// A Python literal in ASCII, which every version of the format takes. Names are identifiers, but for a strange module.
std::string literalOf(const std::string& name) {
  std::string literal = "'";
  for (const unsigned char each : name)
    literal += each < ' ' || each > '~' || each == '\'' || each == '\\' ? text("\\x{:02x}", unsigned{each})
                                                                        : std::string(1, char(each));
  return literal + "'";
}

Bytes headerOf(const std::string& description, const std::vector<uint64_t>& shape) {
  constexpr size_t kAlignment = 64;
  std::string dictionary = text("{{'descr': {}, 'fortran_order': False, 'shape': {}}}", description, tupleOf(shape));
  const bool wide = dictionary.size() + kAlignment > UINT16_MAX;
  Bytes header{0x93, 'N', 'U', 'M', 'P', 'Y', uint8_t(wide ? 2 : 1), 0};
  const size_t lengthBytes = wide ? 4 : 2;
  const size_t before = header.size() + lengthBytes;
  dictionary.resize(alignUp(before + dictionary.size() + 1, kAlignment) - before, ' ');
  dictionary.back() = '\n';
  for (size_t i = 0; i < lengthBytes; ++i) header.push_back(uint8_t(dictionary.size() >> (8 * i)));
  for (const char each : dictionary) header.push_back(uint8_t(each));
  return header;
}

}  // namespace

Bytes npyHeader(const std::string& type, const std::vector<uint64_t>& shape) {
  return headerOf(literalOf(type), shape);
}

Bytes npyHeader(const std::vector<NpyField>& fields, const std::vector<uint64_t>& shape) {
  std::string list = "[";
  for (const NpyField& each : fields)
    list += text("({}, {}, {}),", literalOf(each.name), literalOf(each.type), tupleOf(each.shape));
  return headerOf(list + "]", shape);
}

}  // namespace vkscope::image

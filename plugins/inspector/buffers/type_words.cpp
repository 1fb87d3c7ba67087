#include "plugins/inspector/buffers/type_words.h"

#include <array>

#include "plugins/inspector/bound/blanks.h"
#include "plugins/sdk/terms.h"
#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::plugins::buffers {
namespace {

using spirv::Scalar;

struct Words {
  Scalar scalar;
  const char* hlsl;  // It takes "3" and "3x4" after it.
  const char* brief;
};

constexpr std::array<Words, 13> kWords{{{Scalar::Bool, "bool", "b32"},
                                        {Scalar::Int8, "char", "i8"},
                                        {Scalar::Uint8, "byte", "u8"},
                                        {Scalar::Int16, "short", "i16"},
                                        {Scalar::Uint16, "ushort", "u16"},
                                        {Scalar::Int32, "int", "i32"},
                                        {Scalar::Uint32, "uint", "u32"},
                                        {Scalar::Int64, "long", "i64"},
                                        {Scalar::Uint64, "ulong", "u64"},
                                        {Scalar::Float16, "half", "f16"},
                                        {Scalar::BFloat16, "bfloat", "bf16"},
                                        {Scalar::Float32, "float", "f32"},
                                        {Scalar::Float64, "double", "f64"}}};

std::map<std::string, NumbersShape, std::less<>> listWords() {
  std::map<std::string, NumbersShape, std::less<>> words{{"address", {Scalar::Address}}};
  for (const auto& [scalar, hlsl, brief] : kWords) {
    const std::string exact(spirv::nameOf(scalar));
    for (const std::string& word : {exact, exact + "_t", std::string(hlsl), std::string(brief)}) words[word] = {scalar};
    for (uint32_t rows = 2; rows <= 4; ++rows) {
      for (uint32_t columns = 1; columns <= 4; ++columns) {
        const NumbersShape shape{scalar, rows, columns};
        const std::string hlslShape = columns == 1 ? text("{}", rows) : text("{}x{}", rows, columns);
        const std::string glslShape = columns == 1 ? text("vec{}", rows) : text("mat{}x{}", columns, rows);
        const std::string glsl = spirv::numbersType(scalar, rows, columns).name;
        words[glsl] = words[hlsl + hlslShape] = words[text("{}_t{}", exact, hlslShape)] = shape;
        words[brief + glslShape] = shape;
        if (rows == columns) words[text("{}x{}", glsl, rows)] = words[text("{}mat{}", brief, rows)] = shape;
      }
    }
  }
  return words;
}

}  // namespace

const std::map<std::string, NumbersShape, std::less<>>& typeWords() {
  static const auto kAll = listWords();
  return kAll;
}

Scalar scalarNamed(std::string_view word) {
  std::string folded = fold(inspector::bound::withPlainBlanks(word.substr(word.find('.') + 1)));
  if (folded.starts_with("fp")) folded.erase(1, 1);
  // In a tensor, unlike in a shader, a Boolean is one byte.
  if (folded == "bool") return Scalar::Uint8;
  if (const auto found = typeWords().find(folded); found != typeWords().end() && found->second.rows == 1)
    return found->second.scalar;
  std::vector<std::string_view> valid{"half"};
  for (size_t i = 0; i < spirv::kScalars; ++i) valid.push_back(spirv::nameOf(Scalar(i)));
  fail(ErrorCode::InvalidParams, "a tensor cannot be of \"{}\"{}", protocol::shortened(word),
       protocol::suggestion(folded, valid));
}

}  // namespace vkscope::plugins::buffers

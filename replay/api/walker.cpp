#include "replay/api/walker.h"

namespace vkscope::api {
namespace {

class ShapeBuilder {
 public:
  const Shape* build() {
    for (const Type& type : kAllTypes) shape(type);
    return shapes_;
  }

 private:
  const Shape& shape(const Type& type) {
    const auto index = static_cast<size_t>(&type - kAllTypes.data());
    Shape& result = shapes_[index];
    if (built_[index]) return result;
    built_[index] = true;
    result.plain = type.category != Category::Handle;
    if (type.category != Category::Struct && type.category != Category::Indirect) return result;

    uint32_t end = 0;
    for (const Member& member : type.members) {
      if (member.offset > end) result.padding.push_back({end, member.offset - end});
      end = member.offset + member.size;
      if (member.form != Form::Value || member.evaluate || !shape(typeOf(member)).plain)
        result.active.push_back(&member);
    }
    if (type.size > end) result.padding.push_back({end, type.size - end});
    result.plain = result.padding.empty() && result.active.empty();
    return result;
  }

  // Never freed, because the layer still walks while the program exits.
  Shape* shapes_ = new Shape[kAllTypes.size()];
  std::vector<bool> built_ = std::vector<bool>(kAllTypes.size());
};

}  // namespace

const Shape& shapeOf(const Type& type) {
  static const Shape* shapes = ShapeBuilder().build();
  return shapes[&type - kAllTypes.data()];
}

}  // namespace vkscope::api

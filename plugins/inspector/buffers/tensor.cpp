#include "plugins/inspector/buffers/tensor.h"

#include <charconv>

#include "plugins/inspector/bound/blanks.h"
#include "plugins/inspector/buffers/type_words.h"
#include "protocol/spelling.h"
#include "replay/base/error.h"
#include "replay/base/units.h"

namespace vkscope::plugins::buffers {
namespace {

constexpr size_t kMostAxes = 16;

// A JSON array, or a string such as "(8, 64)", "8x64" or "torch.Size([8, 64])".
std::vector<int64_t> numbersIn(const std::optional<protocol::Json>& typed, std::string_view what) {
  std::vector<int64_t> numbers;
  std::string_view rest = typed ? std::string_view(typed->text) : std::string_view();
  while (!rest.empty()) {
    size_t gap =
        std::string_view("\"[](),xX*").find(rest[0]) == std::string_view::npos ? inspector::bound::blankAt(rest) : 1;
    for (const std::string_view other : {"×", "\\t", "\\r", "\\n", "torch.Size"})
      if (rest.starts_with(other)) gap = other.size();
    if (gap == 0) {
      const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), numbers.emplace_back());
      if (error != std::errc())
        fail(ErrorCode::InvalidParams, "the {} must be whole numbers, such as 8, 64, and not {}", what,
             protocol::shortened(typed->text));
      gap = stop - rest.data();
      if (gap > 1 && rest[0] == '0')
        fail(ErrorCode::InvalidParams, "a comma separates axes, so write 4096 and not 4,096 in the {}", what);
    }
    rest.remove_prefix(gap);
  }
  if (numbers.size() > kMostAxes) fail(ErrorCode::InvalidParams, "a tensor has at most {} axes", kMostAxes);
  return numbers;
}

uint64_t times(uint64_t a, uint64_t b) {
  if (b && a > spirv::kLargestType / b) fail(ErrorCode::InvalidParams, "the tensor is larger than any buffer");
  return a * b;
}

void measure(Tensor& tensor, const protocol::BufferView& view, uint64_t bytes) {
  const uint64_t each = spirv::sizeOf(tensor.scalar);
  std::vector<int64_t> shape = numbersIn(view.shape, "shape");
  const std::vector<int64_t> strides = numbersIn(view.strides, "strides");
  if (shape.empty()) shape = {-1};
  if (std::ranges::count(shape, -1) > 1 || std::ranges::any_of(shape, [](int64_t n) { return n == 0 || n < -1; }))
    fail(ErrorCode::InvalidParams, "each length of a shape is at least 1, but for one -1, which takes as many as fit");
  if (!strides.empty() && strides.size() != shape.size())
    fail(ErrorCode::InvalidParams, "the shape has {}, but {} given", counted(shape.size(), "axis", "axes"),
         counted(strides.size(), "stride is", "strides are"));
  if (std::ranges::any_of(strides, [](int64_t n) { return n < 0; }))
    fail(ErrorCode::InvalidParams, "a stride cannot be negative");

  const auto open = static_cast<size_t>(std::ranges::find(shape, -1) - shape.begin());
  for (const int64_t length : shape) tensor.shape.push_back(std::abs(length));
  tensor.strides.resize(shape.size());
  const auto span = [&] {
    uint64_t end = each;
    uint64_t packed = each;
    for (size_t axis = shape.size(); axis-- > 0; packed = times(packed, tensor.shape[axis])) {
      tensor.strides[axis] = strides.empty() ? packed : times(strides[axis], each);
      end += times(tensor.shape[axis] - 1, tensor.strides[axis]);
    }
    return end;
  };
  if (const uint64_t least = span(); open < shape.size() && least <= bytes) {
    const uint64_t step = strides.empty() ? least : tensor.strides[open];
    tensor.shape[open] = step ? ((bytes - least) / step) + 1 : 1;
  }
  if (span() > bytes)
    fail(ErrorCode::InvalidParams, "the tensor spans {} bytes of {}, but its range has only {}", grouped(span()),
         spirv::nameOf(tensor.scalar), grouped(bytes));
}

void chooseAxes(Tensor& tensor, const std::optional<std::vector<uint32_t>>& axes) {
  const size_t count = tensor.shape.size();
  if (count == 1) return;
  tensor.rowAxis = count - 2;
  tensor.columnAxis = count - 1;
  if (!axes) return;
  if (axes->size() != 2 || axes->front() == axes->back() || std::ranges::max(*axes) >= count)
    fail(ErrorCode::InvalidParams, "the rows and the columns must be two different axes, from 0 to {}", count - 1);
  tensor.rowAxis = axes->front();
  tensor.columnAxis = axes->back();
}

}  // namespace

Grid gridOfTensor(state::Range range, const protocol::BufferView& view) {
  if (!view.dtype) fail(ErrorCode::InvalidParams, "a tensor needs a dtype, such as float32, half or int8");
  Grid grid{.kind = Grid::Kind::Tensor, .range = range, .start = range.offset};
  Tensor& tensor = grid.tensor;
  tensor.scalar = scalarNamed(*view.dtype);
  measure(tensor, view, range.size);
  chooseAxes(tensor, view.axes);

  const std::vector<uint64_t> slice = view.slice.value_or(std::vector<uint64_t>(tensor.shape.size()));
  if (slice.size() != tensor.shape.size())
    fail(ErrorCode::InvalidParams, "the slice needs {}, one for each axis",
         counted(tensor.shape.size(), "index", "indices"));
  grid.rows = grid.shown = tensor.shape[tensor.rowAxis];
  grid.columns = tensor.columnAxis ? tensor.shape[*tensor.columnAxis] : 1;
  for (size_t axis = slice.size(); axis-- > 0;) {
    if (axis == tensor.rowAxis || axis == tensor.columnAxis) continue;
    if (slice[axis] >= tensor.shape[axis])
      fail(ErrorCode::InvalidParams, "index {} is outside axis {}, which runs from 0 to {}", slice[axis], axis,
           tensor.shape[axis] - 1);
    grid.firstShown += slice[axis] * grid.rows;
    grid.rows *= tensor.shape[axis];
  }
  return grid;
}

}  // namespace vkscope::plugins::buffers

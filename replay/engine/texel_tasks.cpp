#include "replay/engine/texel_tasks.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "replay/engine/comparing_tasks.h"
#include "replay/engine/slice_reader.h"
#include "replay/engine/task_list.h"

namespace vkscope::engine {
namespace {

using image::Range;

// About how many texels are held at once while a whole slice is gone through.
constexpr uint32_t kBandTexels = 1U << 20;
constexpr Range kEmpty{INFINITY, -INFINITY};

uint32_t rowsInBand(const SliceReader& reader) { return std::max(kBandTexels / reader.extent().width, 1U); }

image::Values bandOf(const SliceReader& reader, uint32_t top, uint32_t rows) {
  return reader.values({{0, int32_t(top)}, {reader.extent().width, rows}});
}

template <class Visit>
void forEachNumber(const SliceReader& reader, Visit visit) {
  const uint32_t rows = rowsInBand(reader);
  for (uint32_t top = 0; top < reader.extent().height; top += rows) {
    const image::Values band = bandOf(reader, top, std::min(rows, reader.extent().height - top));
    for (size_t first = 0; first < band.numbers.size(); first += band.channels)
      for (size_t channel = 0; channel < band.channels; ++channel) visit(channel, band.numbers[first + channel]);
  }
}

void include(Range& span, double value) { span = {std::min(span.low, value), std::max(span.high, value)}; }

// A shader gives a normalised channel as a float, which is a little off the fraction that it stands for.
double exactly(const api::Format& format, char name, double value) {
  const api::Component& component = *std::ranges::find(format.components, name, &api::Component::name);
  const bool isSigned = component.numeric == api::Numeric::Snorm;
  if (format.compressed ||
      (!isSigned && component.numeric != api::Numeric::Unorm && component.numeric != api::Numeric::Srgb))
    return value;
  const double steps = std::ldexp(1, component.bits - (isSigned ? 1 : 0)) - 1;
  return std::round(value * steps) / steps;
}

TileTask::Result readTile(const TaskContext& context, const TileTask& task) {
  const SliceReader reader(context, task.slice);
  return {reader.isUndefined(), image::shade(reader.format(), reader.values(task.area, task.step), task.look)};
}

TexelTask::Result readTexel(const TaskContext& context, const TexelTask& task) {
  const SliceReader reader(context, task.slice);
  TexelTask::Result result{reader.isUndefined(), reader.blocksAt(task.texel), {}};
  if (reader.format().compressed) result.numbers = reader.values({task.texel, {1, 1}}).numbers;
  return result;
}

ValuesTask::Result readValues(const TaskContext& context, const ValuesTask& task) {
  const SliceReader reader(context, task.slice);
  const std::string channels = image::channelsOf(reader.format());
  std::vector<double> numbers = reader.values(task.area).numbers;
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = exactly(reader.format(), channels[i % channels.size()], numbers[i]);
  return numbers;
}

void fillHistograms(const SliceReader& reader, uint32_t bins, StatisticsTask::Result& result) {
  for (ChannelStatistics& channel : result.channels) channel.histogram.resize(bins);
  // Halves, since the whole span of doubles is no double. The slack takes in what `exactly` has moved.
  const double low = result.range.low / 2;
  const double width = result.range.high / 2 - low;
  const double slack = image::isFloat(image::leadingComponent(reader.format())) ? 0 : std::min(1e-7 / width, 1e-3);
  forEachNumber(reader, [&](size_t channel, double value) {
    const double unit = (value / 2 - low) / width;
    if (unit >= -slack && unit <= 1 + slack)
      ++result.channels[channel].histogram[std::min(uint32_t(std::max(unit, 0.0) * bins), bins - 1)];
  });
}

StatisticsTask::Result gatherStatistics(const TaskContext& context, const StatisticsTask& task) {
  const SliceReader reader(context, task.slice);
  const api::Format& format = reader.format();
  const std::string names = image::channelsOf(format);
  StatisticsTask::Result result{reader.isUndefined(), std::vector<ChannelStatistics>(names.size()), kEmpty, kEmpty};
  std::vector<Range> spans(names.size(), kEmpty);
  const double share = 1 / (double(reader.extent().width) * reader.extent().height);
  const bool isDepth = names == "D";
  forEachNumber(reader, [&](size_t channel, double value) {
    ChannelStatistics& of = result.channels[channel];
    if (!std::isfinite(value)) return void(++(std::isnan(value) ? of.nans : of.infinities));
    ++of.finite;
    of.mean += value * share;
    include(spans[channel], value);
    // Clears leave depths of 0 and 1, while the rest crowd into a sliver between.
    if (isDepth && value != 0 && value != 1) include(result.fit, value);
  });

  for (size_t channel = 0; channel < names.size(); ++channel) {
    ChannelStatistics& of = result.channels[channel];
    if (!of.finite) continue;
    of.minimum = exactly(format, names[channel], spans[channel].low);
    of.maximum = exactly(format, names[channel], spans[channel].high);
    of.mean = std::clamp(of.mean / (double(of.finite) * share), of.minimum, of.maximum);
    for (const double value : {of.minimum, of.maximum}) {
      include(result.range, value);
      if (!isDepth && (names[channel] != 'A' || names.size() == 1)) include(result.fit, value);
    }
  }
  const Range own = image::ownRange(image::leadingComponent(format));
  if (names == "S") include(result.fit, 0);
  if (result.fit.low >= result.fit.high) result.fit = own;
  if (result.range.low >= result.range.high)
    for (const double value : {own.low, own.high}) include(result.range, value);
  result.range = task.range.value_or(result.range);
  fillHistograms(reader, task.bins, result);
  return result;
}

// Among the texels from `begin` up to `end`, which count row by row.
std::optional<VkOffset2D> searchBetween(const SliceReader& reader, const SearchTask& task, uint64_t begin,
                                        uint64_t end) {
  const uint64_t width = reader.extent().width;
  const uint64_t most = rowsInBand(reader) * width;
  const auto isSought = [&](double value) {
    return (task.nans && std::isnan(value)) || (task.infinities && std::isinf(value));
  };
  while (begin < end) {
    const uint64_t count = std::min(most, end - begin);
    const uint64_t first = task.backwards ? end - count : begin;
    const auto top = uint32_t(first / width);
    const image::Values band = bandOf(reader, top, uint32_t((first + count - 1) / width) + 1 - top);
    for (uint64_t passed = 0; passed < count; ++passed) {
      const uint64_t place = first + (task.backwards ? count - 1 - passed : passed);
      if (std::ranges::any_of(band.at(place - top * width, 0), isSought))
        return VkOffset2D{int32_t(place % width), int32_t(place / width)};
    }
    task.backwards ? end -= count : begin += count;
  }
  return std::nullopt;
}

SearchTask::Result search(const TaskContext& context, const SearchTask& task) {
  const SliceReader reader(context, task.slice);
  SearchTask::Result result{.undefined = reader.isUndefined()};
  if (!image::isFloat(image::leadingComponent(reader.format()))) return result;
  const uint64_t total = uint64_t{reader.extent().width} * reader.extent().height;
  uint64_t cut = task.backwards ? total : 0;
  if (task.after) cut = uint64_t(task.after->y) * reader.extent().width + task.after->x + (task.backwards ? 0 : 1);
  const auto searchSide = [&](bool before) {
    return searchBetween(reader, task, before ? 0 : cut, before ? cut : total);
  };
  result.found = searchSide(task.backwards);
  if (result.found) return result;
  result.found = searchSide(!task.backwards);
  result.wrapped = result.found.has_value();
  return result;
}

DecodeTask::Result decode(const TaskContext& context, const DecodeTask& task) {
  const api::Format& format = *api::findFormat(task.format);
  const auto rowBytes = [&](uint32_t texels) { return api::packedSize(format, {texels, 1, 1}); };
  const auto source = [&](VkRect2D blocks, const device::OwnBuffer& to) {
    const uint64_t size = rowBytes(blocks.extent.width);
    const uint32_t top = blocks.offset.y / format.blockExtent.height;
    for (uint32_t row = 0; row < blocks.extent.height / format.blockExtent.height; ++row)
      std::memcpy(&to.bytes()[row * size],
                  &task.blocks.at((top + row) * rowBytes(task.extent.width) + rowBytes(blocks.offset.x)), size);
  };
  return decodeArea(context.replayer.contextOf(task.device), format, source, {{}, task.extent}, 1).numbers;
}

}  // namespace

void addTexelTasks(Tasks& tasks) {
  tasks.add<TileTask>(readTile);
  tasks.add<TexelTask>(readTexel);
  tasks.add<StatisticsTask>(gatherStatistics);
  tasks.add<SearchTask>(search);
  tasks.add<DecodeTask>(decode);
  tasks.add<ValuesTask>(readValues);
}

}  // namespace vkscope::engine

#include "backend/debug/contents.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <tuple>

#include "backend/cli/wording.h"
#include "protocol/parts/attachments.h"
#include "protocol/parts/buffers.h"
#include "protocol/parts/overlays.h"
#include "protocol/parts/textures.h"
#include "protocol/spelling.h"
#include "replay/base/error.h"
#include "replay/base/joined.h"

namespace vkscope::debug {
namespace {

constexpr uint32_t kPictureWidth = 72;
constexpr uint32_t kPictureHeight = 44;
constexpr uint64_t kNumbersInLine = 8;
constexpr uint64_t kPageNumbers = 128;
constexpr uint32_t kPageColumns = 16;
constexpr uint64_t kMostRowsAtOnce = 1024;
constexpr uint64_t kMostMatchesAtOnce = 1000;

// The first binding that a dispatch writes, or that the last one in a scope does. Without one, the item itself.
BrowseItem outputOf(Debugger& debugger, const BrowseItem& item) {
  const std::string scope = "/api_calls/" + item.node.value_or("");
  std::string node = item.node.value_or("");
  if (const uint64_t count =
          debugger.link.call<protocol::BrowseFind>({.kind = "dispatch", .path = scope, .limit = 0}).total)
    node = debugger.link.call<protocol::BrowseFind>({.kind = "dispatch", .path = scope, .offset = count - 1})
               .rows.at(0)
               .node.value_or("");
  for (const protocol::BoundItem& each : debugger.link.call<protocol::ListBindings>({.at = node}).items)
    if (each.kind == protocol::BoundKind::Descriptor && each.resourceId &&
        (each.access == protocol::AccessMode::Write || each.access == protocol::AccessMode::ReadWrite))
      return debugger.itemAt(text("/commands/{}/{}", node, each.slot));
  return item;
}

protocol::BufferView viewOf(const Words& words, const BrowseItem& item) {
  protocol::BufferView view{.source = item.source,
                            .layout = words.text("--layout"),
                            .packing = words.text("--packing"),
                            .member = words.text("--member"),
                            .dtype = words.text("--dtype")};
  if (const auto shape = words.text("--shape")) view.shape = protocol::quote(*shape);
  if (const auto& part = item.part; part && !view.source) {
    view.byteOffset = part->offset;
    view.byteSize = part->size;
  }
  return view;
}

std::string momentOf(const BrowseItem& item) { return item.node ? "after " + *item.node : "as it last was"; }

struct Element {
  uint64_t row = 0;
  std::optional<uint64_t> column;
  std::string field;
};

Element elementIn(const std::string& typed) {
  const size_t close = typed.find(']');
  if (close == std::string::npos || (close + 1 < typed.size() && typed[close + 1] != '.'))
    fail(ErrorCode::InvalidParams, "an element is [N], [N].field or [ROW,COLUMN], not \"{}\"",
         protocol::shortened(typed));
  const std::vector<uint32_t> numbers = numbersIn(typed.substr(1, close - 1), "an element's index");
  if (numbers.size() > 2) fail(ErrorCode::InvalidParams, "an element has a row and a column at most: {}", typed);
  return {numbers[0], numbers.size() == 2 ? std::optional<uint64_t>(numbers[1]) : std::nullopt,
          typed.substr(std::min(typed.size(), close + 2))};
}

void expectFitting(const BrowseItem& item, const Subject& subject) {
  if (item.kind == "image" && subject.element)
    fail(ErrorCode::InvalidParams, "{} is an image, so give a pixel as X,Y", nameOf(item));
  if (item.kind == "buffer" && subject.pixel)
    fail(ErrorCode::InvalidParams, "{} is a buffer, so give an element as [N] or [ROW,COLUMN]", nameOf(item));
}

void expectRow(const protocol::BufferPage& page, uint64_t row) {
  if (page.rows.empty())
    fail(ErrorCode::InvalidParams, "there is no element [{}]: the table has {}", row, counted(page.totalRows, "row"));
}

// Two pixels to a character. Without colours, a character stands for their brightness.
void printPicture(const cli::Terminal& out, const protocol::TextureTile& tile) {
  const protocol::Picture& picture = tile.picture;
  if (out.coloured()) return out.picture(picture);
  constexpr std::string_view kShades = " .:-=+*#%@";
  for (size_t y = 0; y < picture.height; y += 2) {
    std::string line;
    for (size_t x = 0; x < picture.width; ++x) {
      size_t sum = 0;
      for (const size_t row : {y, std::min<size_t>(y + 1, picture.height - 1)})
        for (size_t channel = 0; channel < 3; ++channel)
          sum += picture.data.bytes.at((4 * ((row * picture.width) + x)) + channel);
      // Only black is blank.
      line += kShades[((sum * (kShades.size() - 1)) + (6 * 255) - 1) / (6 * 255)];
    }
    out.line({text("{:>6} |{}|", y * tile.step, line)});
  }
  std::string ruler;
  for (size_t x = 0; x < picture.width; x += 8) ruler += text("{:<8}", x * tile.step);
  out.line({"        " + ruler});
}

void printImage(Debugger& debugger, const Words& words, const BrowseItem& item, const Subject& subject) {
  const cli::Terminal& out = debugger.out;
  if (subject.pixel) {
    auto params = imageParams<protocol::GetTexelParams>(words, item);
    params.pixel = *subject.pixel;
    const protocol::TexelValue texel = debugger.link.call<protocol::GetTexel>(params);
    debugger.warn(texel.source.warnings);
    return debugger.answer(protocol::encode(texel), [&] {
      out.line({{text("{} at {}", nameOf(item), spellPixel(params.pixel)), Style::Strong},
                {"  " + momentOf(item), Style::Faint}});
      out.line(
          {text("  {} = {}", joined(texel.channels, ""), texel.source.undefined ? "undefined" : spell(texel.values))});
    });
  }

  auto wanted = imageParams<protocol::GetTextureStatisticsParams>(words, item);
  wanted.bins = 16;
  const protocol::TextureStatistics statistics = debugger.link.call<protocol::GetTextureStatistics>(wanted);
  debugger.warn(statistics.source.warnings);
  debugger.answer(protocol::encode(statistics), [&] {
    out.line({{nameOf(item), Style::Strong},
              "  " + cli::describeImage(statistics.source.image),
              {"  " + momentOf(item), Style::Faint}});
    if (statistics.source.undefined) return out.line({"It is undefined: nothing has written it, or it was discarded."});
    auto params = imageParams<protocol::GetTextureTileParams>(words, item);
    params.width = std::clamp(static_cast<uint32_t>(debugger.width()), 18U, kPictureWidth + 10) - 10;
    params.height = kPictureHeight;
    params.whole = true;
    params.encoding = protocol::PictureEncoding::Rgba;
    if (statistics.source.aspect == "depth" || statistics.source.aspect == "stencil") params.range = statistics.fit;
    const protocol::TextureTile tile = debugger.link.call<protocol::GetTextureTile>(params);
    printPicture(out, tile);
    std::vector<Row> rows{cli::faint({"", "Least", "Mean", "Greatest", "NaNs", "Infinities"})};
    const auto number = [](std::optional<double> value) { return value ? text("{:.6g}", *value) : "-"; };
    for (const protocol::ChannelStatistics& each : statistics.channels)
      rows.push_back({each.name,
                      number(each.minimum),
                      number(each.mean),
                      number(each.maximum),
                      {grouped(each.nans), each.nans ? Style::Bad : Style::Plain},
                      {grouped(each.infinities), each.infinities ? Style::Bad : Style::Plain}});
    out.table("lrrrrr", rows);
    debugger.hint(
        text("A character is {0}×{1} pixels. `print {2}` gives a pixel's value, `why {2}` its cause, and "
             "`history {2}` all that touched it.",
             tile.step, 2 * tile.step, sameView(words, subject, "X,Y")));
  });
}

// At most so many, from the start.
protocol::BufferMatches firstMatches(Debugger& debugger, const Words& words, const BrowseItem& item, uint64_t most) {
  protocol::FindInBufferParams params{
      .resource = item.resource.value_or(""), .at = item.node, .test = words.text("--where").value_or("")};
  protocol::BufferView view = viewOf(words, item);
  const auto placeOf = [](const protocol::BufferMatch& each) { return std::tie(each.slice, each.row, each.column); };
  protocol::BufferMatches all;
  while (all.matches.size() < most) {
    params.view = view;
    params.most = static_cast<uint32_t>(std::min(most - all.matches.size(), kMostMatchesAtOnce));
    const protocol::BufferMatches page = debugger.link.call<protocol::FindInBuffer>(params);
    all.warnings = page.warnings;
    for (const protocol::BufferMatch& each : page.matches) {
      // The search goes round to the start.
      if (!all.matches.empty() && placeOf(each) <= placeOf(all.matches.back())) return all;
      all.matches.push_back(each);
    }
    if (page.matches.size() < params.most) break;
    const protocol::BufferMatch& last = all.matches.back();
    params.after = std::vector{last.row, last.column};
    if (!last.slice.empty()) view.slice = last.slice;
  }
  return all;
}

void printMatches(Debugger& debugger, const Words& words, const BrowseItem& item) {
  const uint64_t end = words.offset() + words.limit(kPageRows).value_or(INT64_MAX);
  protocol::BufferMatches found = firstMatches(debugger, words, item, end + 1);
  const bool hasMore = found.matches.size() > end;
  if (hasMore) found.matches.pop_back();
  found.matches.erase(found.matches.begin(),
                      found.matches.begin() + static_cast<ptrdiff_t>(std::min(words.offset(), found.matches.size())));
  debugger.warn(found.warnings);
  debugger.answer(protocol::encode(found), [&] {
    std::vector<Row> rows{cli::faint({"Element", "Byte", "Value"})};
    for (const protocol::BufferMatch& each : found.matches)
      rows.push_back({each.column ? text("[{},{}]", each.row, each.column) : text("[{}]", each.row),
                      {std::to_string(each.byteOffset), Style::Faint},
                      each.text});
    found.matches.empty() ? debugger.out.line({"No value passes that test."}) : debugger.out.table("lrr", rows);
  });
  debugger.mark.more.reset();
  if (!hasMore) return;
  debugger.mark.more = words.again({item.path}, end);
  debugger.hint("There are others: `more` goes on");
}

void printTable(const Debugger& debugger, const protocol::BufferPage& page, bool isList) {
  std::vector<Row> rows;
  if (isList) {
    for (size_t at = 0; at < page.rows.size(); ++at) {
      if (at % kNumbersInLine == 0) rows.push_back({{text("[{}]", page.row + at), Style::Faint}});
      rows.back().emplace_back(page.rows[at].texts.at(0));
    }
    return debugger.out.table(std::string(kNumbersInLine + 1, 'r'), rows);
  }
  const bool isFields = !page.rows.empty() && page.rows[0].name;
  if (!isFields) rows.push_back(cli::faint({"", "Byte"}));
  for (const protocol::BufferColumn& column : page.columns)
    if (!isFields) rows[0].emplace_back(column.name, Style::Faint);
  for (size_t at = 0; at < page.rows.size(); ++at) {
    const protocol::BufferRow& row = page.rows[at];
    rows.push_back(cli::faint({text("[{}]", page.row + at), std::to_string(row.byteOffset)}));
    if (isFields) rows.back().insert(rows.back().end(), {{row.type.value_or(""), Style::Faint}, row.name.value_or("")});
    rows.back().insert(rows.back().end(), row.texts.begin(), row.texts.end());
  }
  debugger.out.table((isFields ? "rrll" : "rr") + std::string(page.columns.size(), 'r'), rows);
}

// With no binding and no type given, a buffer is read as one of its users reads it, and that may be a part.
void hintAtRest(Debugger& debugger, const BrowseItem& item, const protocol::BufferPage& page) {
  const std::string id = item.resource.value_or("");
  const protocol::BufferView bytes{.dtype = "uint8", .byteOffset = 0};
  const uint64_t size =
      debugger.link.call<protocol::GetBufferPage>({.resource = id, .at = item.node, .view = bytes, .rows = 1}).byteSize;
  if (page.byteSize >= size) return;
  debugger.hint(
      text("These are {0} of the buffer's {1} bytes; --dtype float32 shows them all.\n"
           "`list @{2}` numbers the commands that use it, and `print @{2} --at N` shows the part that one binds.",
           grouped(page.byteSize), grouped(size), id));
}

void printBuffer(Debugger& debugger, const Words& words, const BrowseItem& item, const Subject& subject) {
  if (subject.element) words.forbid({"--where", "--offset"}, "one element");
  if (words.has("--where")) return printMatches(debugger, words, item);
  const Element element = subject.element ? elementIn(*subject.element) : Element{words.offset()};
  protocol::GetBufferPageParams params{.resource = item.resource.value_or(""),
                                       .at = item.node,
                                       .view = viewOf(words, item),
                                       .row = element.row,
                                       .rows = 1,
                                       .column = element.column.value_or(words.number("--column").value_or(0)),
                                       .columns = kPageColumns};
  protocol::BufferPage page = debugger.link.call<protocol::GetBufferPage>(params);
  if (subject.element) expectRow(page, element.row);
  const bool isList = page.totalColumns == 1 && !page.rows.empty() && !page.rows[0].name;
  const uint64_t wanted = words.limit(subject.element ? 1 : isList ? kPageNumbers : 2 * kPageRows).value_or(UINT64_MAX);
  while (page.rows.size() < wanted && page.row + page.rows.size() < page.totalRows) {
    params.row = page.row + page.rows.size();
    params.rows = static_cast<uint32_t>(std::min(wanted - page.rows.size(), kMostRowsAtOnce));
    const std::vector<protocol::BufferRow> rows = debugger.link.call<protocol::GetBufferPage>(params).rows;
    page.rows.insert(page.rows.end(), rows.begin(), rows.end());
  }
  debugger.warn(page.warnings);
  debugger.answer(protocol::encode(page), [&] {
    const std::string type = isList ? page.columns.at(0).type.value_or("") : "";
    debugger.out.line(
        {{nameOf(item), Style::Strong},
         text("  {}, from byte {}",
              joined({page.member.value_or(""), counted(page.totalRows, isList ? "number" : "row"), type}),
              page.byteOffset),
         {"  " + momentOf(item), Style::Faint}});
    printTable(debugger, page, isList);
    if (const uint64_t end = page.column + page.columns.size(); end < page.totalColumns)
      debugger.hint(text("and {} more: --column {} shows the next", counted(page.totalColumns - end, "column"), end));
    if (page.members.size() > 1) debugger.hint("--member chooses among its tables: " + joined(page.members));
    const bool isTyped = words.has("--dtype") || words.has("--shape") || words.has("--layout");
    if (!debugger.isGoingOn && !subject.element && !isTyped && item.path.starts_with("/resources"))
      hintAtRest(debugger, item, page);
    if (!debugger.isGoingOn)
      debugger.hint(
          text("`why {}` finds what wrote an element. --where '> 5' searches; --dtype and --layout give other types.",
               sameView(words, subject, subject.element.value_or("[N]"))));
  });
  if (!subject.element) debugger.cutOff(words, {item.path}, page.row + page.rows.size(), page.totalRows);
}

void print(Debugger& debugger, const Words& words) {
  const Subject subject = debugger.subjectOf(words);
  if (subject.item.kind == "value") return debugger.perform({"info", subject.item.path});
  const BrowseItem item = contentsOf(debugger, words, subject.item);
  expectFitting(item, subject);
  (item.kind == "image" ? printImage : printBuffer)(debugger, words, item, subject);
}

// In the working folder, and not one that exists.
std::string fileFor(const BrowseItem& item, std::string_view extension) {
  std::string stem = item.label.empty() ? item.resource.value_or("") : item.label.substr(0, 80);
  std::ranges::replace_if(stem, [](unsigned char letter) { return letter > 0x7f || !std::isalnum(letter); }, '_');
  std::string file = text("{}.{}", stem, extension);
  std::error_code ignored;
  for (int number = 2; std::filesystem::exists(file, ignored); ++number)
    file = text("{}-{}.{}", stem, number, extension);
  return file;
}

void fetch(Debugger& debugger, const Words& words) {
  BrowseItem item = debugger.itemOf(words);
  const bool isShader = item.kind == "stage" || item.kind == "shader";
  if (isShader) forbidViewOptions(words, "a shader");
  if (!isShader) item = contentsOf(debugger, words, item);
  const protocol::BufferView view = viewOf(words, item);
  const bool isTyped = view.layout || view.dtype || view.shape || view.member;
  const std::string file = words.text("--output")
                               .value_or(fileFor(item, isShader               ? "spv"
                                                       : item.kind == "image" ? "png"
                                                       : isTyped              ? "csv"
                                                                              : "bin"));
  protocol::SaveResourceParams params{.resource = item.resource.value_or("")};
  if (item.kind == "image") params = imageParams<protocol::SaveResourceParams>(words, item);
  if (item.kind == "buffer")
    params = {.resource = params.resource,
              .at = item.node,
              .layout = view.layout,
              .source = view.source,
              .packing = view.packing,
              .member = view.member,
              .dtype = view.dtype,
              .shape = view.shape,
              .byteOffset = view.byteOffset,
              .byteSize = view.byteSize};
  if (file.empty()) fail(ErrorCode::InvalidParams, "--output needs a file's name");
  // A named session has a working folder of its own.
  params.file = std::filesystem::absolute(file);
  protocol::SavedFile saved = debugger.link.call<protocol::SaveResource>(params);
  debugger.warn(saved.warnings);
  debugger.answer(protocol::encode(saved), [&] {
    saved.file = file;
    debugger.out.line({cli::describeSaved(saved)});
  });
}

}  // namespace

std::string nameOf(const BrowseItem& item) {
  return cli::describeResource(item.part ? item.part->name : item.label, item.resource.value_or(""));
}

BrowseItem contentsOf(Debugger& debugger, const Words& words, BrowseItem item) {
  if (item.path == "/" || item.path == "/commands") {
    const auto preview = debugger.link.call<protocol::GetSummary>({.insights = false}).preview;
    if (!preview)
      fail(ErrorCode::InvalidParams, "the trace makes no picture; \"find --kind buffer\" lists its buffers");
    item = debugger.itemAt("@" + preview->resourceId);
  } else if (item.node && !item.part && item.kind != "stage" && item.kind != "value") {
    const auto attachments = debugger.link.call<protocol::ListAttachments>({.at = *item.node}).attachments;
    // A resolve target is written only as its pass ends.
    const bool isResolved =
        item.kind == "pass" || item.kind == "frame" || item.kind == "submit" || item.kind == "commandBuffer";
    if (attachments.empty()) {
      item = outputOf(debugger, item);
    } else {
      const protocol::Attachment& first = attachments[0];
      item = debugger.itemAt(
          text("/commands/{}/{}", *item.node, isResolved ? first.resolvedTo.value_or(first.slot) : first.slot));
    }
  }
  if (item.kind != "image" && item.kind != "buffer")
    Debugger::refuse(words, item, "an image, a buffer, or a command with an attachment or an output");
  if (item.kind == "image") {
    words.forbid({"--dtype", "--shape", "--layout", "--packing", "--member", "--where", "--column"},
                 nameOf(item) + ", which is an image");
  } else {
    words.forbid({"--mip", "--layer", "--slice", "--sample", "--aspect", "--channels"},
                 nameOf(item) + ", which is a buffer");
  }
  if (const auto at = words.text("--at")) {
    const BrowseItem moment = debugger.itemAt(debugger.pathOf({*at}));
    if (!moment.node) Debugger::refuse(words, moment, "a command after --at");
    item.node = moment.node;
    item.source.reset();
  }
  return item;
}

std::optional<std::vector<uint32_t>> pixelOfDraw(Debugger& debugger, const std::string& node) {
  return debugger.link
      .call<protocol::GetOverlayTile>({.node = node, .overlay = protocol::Overlay::Touched, .width = 1, .height = 1})
      .middle;
}

protocol::ValuePlace placeOf(Debugger& debugger, const Words& words, const Subject& subject) {
  const BrowseItem item = contentsOf(debugger, words, subject.item);
  expectFitting(item, subject);
  if (item.kind == "image") {
    auto place = imageParams<protocol::ValuePlace>(words, item);
    if (!subject.pixel)
      fail(ErrorCode::InvalidParams, "{} needs a pixel of {}, as X,Y; \"print\" shows the picture", words.command,
           nameOf(item));
    place.pixel = subject.pixel;
    return place;
  }
  if (!subject.element)
    fail(ErrorCode::InvalidParams, "{} needs an element of {}, as [N]; \"print\" shows them", words.command,
         nameOf(item));
  const Element element = elementIn(*subject.element);
  const protocol::BufferPage page =
      debugger.link.call<protocol::GetBufferPage>({.resource = item.resource.value_or(""),
                                                   .at = item.node,
                                                   .view = viewOf(words, item),
                                                   .row = element.row,
                                                   .rows = 1,
                                                   .column = element.column.value_or(0),
                                                   .columns = element.column ? 1U : 256U});
  expectRow(page, element.row);
  const protocol::BufferRow& row = page.rows[0];
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
  std::vector<std::string_view> fields;
  for (size_t at = 0; at < page.columns.size(); ++at) {
    const std::string& name = page.columns[at].name;
    fields.push_back(name);
    const bool isMeant = element.field.empty() || name == element.field || name.starts_with(element.field + ".") ||
                         name.starts_with(element.field + "[");
    if (!isMeant || !row.sizes[at]) continue;
    begin = std::min(begin, row.offsets[at]);
    end = std::max(end, row.offsets[at] + row.sizes[at]);
  }
  if (end == 0 && element.column)
    fail(ErrorCode::InvalidParams, "there is no column {}: the table has {}", *element.column, page.totalColumns);
  if (end == 0)
    fail(ErrorCode::InvalidParams, "there is no field \"{}\"{}", element.field,
         protocol::suggestion(element.field, fields));
  return {.resource = item.resource.value_or(""),
          .at = item.node,
          .offset = begin,
          .size = static_cast<uint32_t>(end - begin)};
}

std::string sameView(const Words& words, const Subject& subject, const std::string& position) {
  std::vector<std::string> parts{quoted(subject.pixel || subject.element ? subject.item.path
                                        : words.operands.empty()         ? "."
                                                                         : joined(words.operands, " ")),
                                 position};
  for (const Option& option : withViewOptions({}))
    if (const auto value = words.text(std::string(option.name)))
      parts.push_back(text("{} {}", option.name, quoted(*value)));
  return joined(parts, " ");
}

void forbidViewOptions(const Words& words, std::string_view what) {
  for (const Option& option : withViewOptions({}))
    if (option.name != "--sample") words.forbid({std::string(option.name)}, what);
}

std::vector<Option> withViewOptions(std::vector<Option> own) {
  own.insert(own.end(), {{"--at", "PLACE", "The contents just after that command"},
                         {"--mip", "N", "Of an image; by default the one that is bound, else the first"},
                         {"--layer", "N", "The same"},
                         {"--slice", "N", "The same, of a 3D image"},
                         {"--sample", "N", "The same, of a multisampled image"},
                         {"--aspect", "NAME", "color, depth, stencil, plane0..."},
                         {"--dtype", "TYPE", "Read a buffer as numbers of this type: float32, half, int8..."},
                         {"--shape", "SHAPE", "Read it as a tensor, such as 8x64"},
                         {"--layout", "TEXT", "Read it as records, such as 'vec3 position; float radius;'"},
                         {"--packing", "NAME", "Of those: std430, std140 or scalar"},
                         {"--member", "NAME", "One of the tables of a block"}});
  return own;
}

CommandGroup contentsCommands() {
  return {
      "Images and buffers",
      {{"print [PLACE] [POSITION]",
        "Show an image, a pixel, or a buffer with the shader's types",
        "A binding or an attachment is shown as it is just after its command, and a @resource as it last was. A draw "
        "or a\n"
        "pass stands for its first attachment, a dispatch for its first output, and the root for the last picture.",
        print,
        withViewOptions({{"--where", "TEST", "List a buffer's values that pass: nan, '!= 0', 'pos.y < 0'"},
                         {"--column", "N", "Begin at this column"}}),
        true,
        {"p", "show"}},
       {"fetch [PLACE]",
        "Save an image, a buffer or a shader to a file",
        "Without -o the file is named after the resource, and replaces none.",
        fetch,
        withViewOptions(
            {{"--output", "FILE", "Or -o. Its extension picks the format: png, exr, npy, csv, bin or spv"}}),
        false,
        {"save"}}}};
}

}  // namespace vkscope::debug

#include "backend/cli/command_list.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/why_report.h"
#include "backend/cli/wording.h"
#include "replay/base/error.h"

namespace vkscope::cli {
namespace {

constexpr uint32_t kDeepest = 64;

struct WhyOptions {
  protocol::ValuePlace place;  // Without its pixel or offset.
  std::string position;
  std::optional<uint32_t> depth;
  bool before = false;
  bool all = false;
};

int why(const Options& options, const WhyOptions& wanted) {
  protocol::GetValueOriginParams params{.place = wanted.place, .depth = wanted.depth.value_or(kFullDepth)};
  if (params.depth > kDeepest) fail(ErrorCode::InvalidParams, "--depth must be at most {}", kDeepest);
  if (wanted.before) params.place.before = true;
  setPosition(wanted.position, params.place);
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  const Terminal out(stdout);
  if (options.json) {
    const protocol::ValueOrigins found = backend.call<protocol::GetValueOrigin>(params);
    warn(found.warnings);
    out.json(protocol::encode(found));
    return kFine;
  }
  const auto commandFor = [&](const protocol::ValuePlace& place) {
    return text("vkscope why {} {}{}", shellPath(options.open.path), argumentsFor(place),
                options.open.device ? " --device " + shellPath(*options.open.device) : "");
  };
  printOrigins(out, params.place,
               {.ask = [&](const auto& place) { return backend.call<protocol::GetValueOrigin>({.place = place}); },
                .commandFor = commandFor,
                .depth = wanted.depth,
                .all = wanted.all});
  return kFine;
}

}  // namespace

Syntax whyCommand() {
  Syntax command("why FILE RESOURCE POSITION [OPTIONS]", "Trace a pixel or a buffer's element to its sources",
                 R"(Examples:
  vkscope why game.vkscope color0 640,360
  vkscope why game.vkscope "HDR colour" 640,360 --channels R --depth 8
  vkscope why solver.vkscope "result buffer" 96 --size 16)");
  auto& wanted = command.keep<WhyOptions>();
  command.addTrace();
  command.positional("RESOURCE", wanted.place.resource, "An id, a debug name, or a slot (color0, depth)").required();
  command.positional("POSITION", wanted.position, "A pixel as X,Y, or an offset in bytes").required();
  command.option("--at", "NODE", wanted.place.at, "Just after this node (default: its last contents)");
  command.flag("--before", wanted.before, "Just before the command that --at names");
  command.option("--depth", "N", wanted.depth, "Follow inputs this many times over (default: a screen or two)");
  command.flag("--all", wanted.all, "List every input, not just the path through the passes");
  command.option("--size", "BYTES", wanted.place.size, "Of a buffer's element (default: 4)");
  command.option("--channels", "RGBA", wanted.place.channels, "Only these channels of a pixel");
  command.option("--mip", "N", wanted.place.mip, "An image's mip level, from 0");
  command.option("--layer", "N", wanted.place.layer, "An image's array layer, from 0");
  command.option("--aspect", "NAME", wanted.place.aspect, "color, depth or stencil")
      .oneOf({"color", "depth", "stencil"});
  command.option("--slice", "N", wanted.place.slice, "One slice of a 3D image, from 0");
  command.option("--sample", "N", wanted.place.sample, "One sample of a multisampled image, from 0");
  command.option("--primitive", "N", wanted.place.primitive, "A vertex shader's output, over this primitive");
  command.option("--vertex", "N", wanted.place.vertex, "Or at this vertex; POSITION is then its location");
  command.option("--instance", "N", wanted.place.instance, "Of that vertex");
  command.addDevice();
  command.addJson();
  command.run = [&options = command.options(), &wanted] { return why(options, wanted); };
  return command;
}

}  // namespace vkscope::cli

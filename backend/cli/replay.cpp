#include <sstream>

#include "backend/cli/command_list.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/profile_report.h"
#include "backend/cli/terminal.h"
#include "backend/cli/wording.h"

namespace vkscope::cli {
namespace {

using protocol::Verdict;

Row headlineOf(const protocol::Verification& found) {
  switch (found.verdict) {
    case Verdict::Mismatch:
      return {{"Mismatch: ", Style::Bad},
              text("the replay differs from what the program produced in {}.",
                   counted(found.mismatches.size(), "resource"))};
    case Verdict::Unverified:
      return {{"Unverified: ", Style::Bad},
              found.inconclusive.empty() ? "the trace replayed, but nothing that the GPU wrote could be compared."
                                         : "the trace replayed, but its results cannot be checked on this device."};
    case Verdict::Invalid:
      return {{"Invalid: ", Style::Bad}, "the replay found no mismatch, but the validation layer reported errors."};
    case Verdict::WithinTolerance:
      return {{"Within tolerance: ", Style::Good},
              "on this device the replay is close to what the program produced, but not identical."};
    case Verdict::Identical: break;
  }
  if (found.resourcesWritten == 0)
    return {{"Replayed: ", Style::Good}, "the GPU wrote nothing, so there was nothing to compare."};
  if (found.unstable.empty()) return {{"Identical: ", Style::Good}, "the replay matches what the program produced."};
  if (found.bytesVerified == 0)
    return {{"Unstable: ", Style::Warning}, "all that was compared changes from one replay to the next."};
  return {
      {"Identical where stable: ", Style::Good},
      text("{} from one replay to the next.", counted(found.unstable.size(), "resource changes", "resources change"))};
}

void printFigures(const Terminal& out, const protocol::Verification& found) {
  std::vector<Row> rows{{{"Device", Style::Faint}, found.device.name}, {{"Driver", Style::Faint}, found.device.driver}};
  for (const std::string& reason : found.device.reasons) rows.push_back({"", {reason, Style::Warning}});
  std::string verified = text("{} of {}", found.resourcesVerified, counted(found.resourcesWritten, "written resource"));
  if (found.presentedImagesVerified) verified += ", " + counted(found.presentedImagesVerified, "presented image");
  rows.push_back({{"Verified", Style::Faint}, text("{}, {}", verified, humanBytes(found.bytesVerified))});
  if (found.bytesUndefined)
    rows.push_back({{"Left out", Style::Faint},
                    humanBytes(found.bytesUndefined) + " that depend on memory which the program never wrote"});
  if (!found.inconclusive.empty()) {
    rows.push_back({{"Inconclusive", Style::Faint}, firstFew(found.inconclusive)});
    rows.push_back({"", {"only their hashes are stored; those differ, as they may on another device", Style::Faint}});
  }
  if (!found.unchecked.empty()) rows.push_back({{"Unchecked", Style::Faint}, firstFew(found.unchecked)});
  if (found.replays > 1) rows.push_back({{"Replays", Style::Faint}, grouped(found.replays)});
  if (found.validation)
    rows.push_back({{"Validation", Style::Faint},
                    found.validation->empty()
                        ? "no messages"
                        : counted(found.validation->size(), "kind of message", "kinds of message")});
  out.table("ll", rows);
}

void printDifferences(const Terminal& out, const char* heading, const std::vector<protocol::Difference>& differences) {
  if (differences.empty()) return;
  out.line();
  out.line({{heading, Style::Strong}});
  for (const protocol::Difference& difference : differences) {
    out.line({"  " + describeResource(difference.resource, difference.resourceId, difference.subresource),
              {difference.node ? " after " + *difference.node : "", Style::Faint}});
    out.line({"    " + difference.detail});
  }
}

void printValidation(const Terminal& out, const protocol::ValidationMessage& message) {
  out.line();
  out.line({message.severity == protocol::Severity::Error ? Piece("Validation error ", Style::Bad)
                                                          : Piece("Validation warning ", Style::Warning),
            {message.id, Style::Strong},
            {message.node ? " at " + *message.node : "", Style::Faint},
            {message.count > 1 ? text(", {} times", grouped(message.count)) : "", Style::Faint}});
  std::istringstream lines(message.message);
  for (std::string line; std::getline(lines, line);) out.line({"  " + line});
}

Piece describeFit(protocol::Fit fit) {
  const Style style = fit == protocol::Fit::Exact        ? Style::Good
                      : fit == protocol::Fit::Compatible ? Style::Warning
                                                         : Style::Bad;
  return {std::string(nameOf(fit)), style};
}

void printDevices(const Terminal& out, const std::vector<protocol::Device>& devices, bool withTrace) {
  std::vector<Row> rows{faint({"Id", "Device", "Type", "Vulkan", "Driver", withTrace ? "Fit" : ""})};
  for (const protocol::Device& device : devices)
    rows.push_back({device.id,
                    {device.name, Style::Strong},
                    device.type,
                    device.apiVersion,
                    device.driver,
                    device.fit ? describeFit(*device.fit) : ""});
  out.table("rlllll", rows);
  for (const protocol::Device& device : devices) {
    if (device.reasons.empty()) continue;
    out.line();
    out.line({{text("Device {}, {}", device.id, device.name), Style::Strong}});
    for (const std::string& reason : device.reasons) out.line({"  " + reason});
  }
}

int replay(const Options& options, const protocol::VerifyReplayParams& params, bool profile) {
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  const protocol::Verification found = backend.call<protocol::VerifyReplay>(params);
  warn(found.warnings);
  const Terminal out(stdout);
  if (options.json) {
    out.json(protocol::encode(found));
  } else {
    out.line(headlineOf(found));
    printFigures(out, found);
    printDifferences(out, "Mismatches", found.mismatches);
    printDifferences(out, "Unstable", found.unstable);
    printDifferences(out, "Within tolerance", found.tolerated);
    if (found.tolerance && found.verdict != Verdict::Identical) {
      out.line();
      out.line({{"Tolerance: " + *found.tolerance, Style::Faint}});
    }
    if (found.validation)
      for (const protocol::ValidationMessage& message : *found.validation) printValidation(out, message);
  }
  if (profile) {
    std::fflush(stdout);
    const auto passes = backend.call<protocol::ListPassTimes>({.sortBy = protocol::TimeOrder::Time, .limit = 5});
    if (!options.json) {
      out.line();
      out.line({{"Profile", Style::Strong}, {"  `vkscope profile` says more", Style::Faint}});
      printProfileInfo(out, passes.profile.value());
      printPasses(out, passes, false);
    }
  }
  if (found.verdict == Verdict::Unverified) return kCouldNot;
  return found.verdict == Verdict::Identical || found.verdict == Verdict::WithinTolerance ? kFine : kFoundSomething;
}

int devices(const Options& options, const std::optional<std::string>& trace) {
  LocalBackend backend;
  if (trace) backend.call<protocol::OpenTrace>({.path = *trace});
  const protocol::DeviceList list = backend.call<protocol::ListDevices>({});
  const Terminal out(stdout);
  if (options.json)
    out.json(protocol::encode(list));
  else if (list.devices.empty())
    out.line({"No Vulkan device was found. Install a driver, or check VK_DRIVER_FILES if it is set."});
  else
    printDevices(out, list.devices, trace.has_value());
  return kFine;
}

int save(const Options& options, const protocol::SaveResourceParams& params) {
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  const protocol::SavedFile saved = backend.call<protocol::SaveResource>(params);
  warn(saved.warnings);
  if (options.json)
    Terminal(stdout).json(protocol::encode(saved));
  else
    Terminal(stdout).line({describeSaved(saved)});
  return kFine;
}

void addNumbers(Syntax& command, const char* name, std::optional<protocol::Json>& into, const char* help) {
  const Argument::Take<std::string> take = [&into](const std::string& typed) { into = protocol::quote(typed); };
  command.add(name, "N,N", take, help);
}

}  // namespace

Syntax replayCommand() {
  Syntax command("replay FILE [OPTIONS]", "Replay a trace and compare with the program's own output",
                 R"(Exit status: 0 identical, or on another device within tolerance (a resource that is
unstable between replays does not fail), 1 a mismatch or a validation error,
2 could not replay or could not check the results.

Examples:
  vkscope replay game.vkscope
  vkscope replay game.vkscope --device llvmpipe --validate)");
  auto& params = command.keep<protocol::VerifyReplayParams>();
  auto& profile = command.keep<bool>();
  command.addTrace();
  command.addDevice();
  command.flag("--validate", params.validate, "Replay under the Khronos validation layer");
  command.flag("--profile", profile, "Then time its passes, and cache that beside the trace");
  command.addJson();
  command.run = [&options = command.options(), &params, &profile] { return replay(options, params, profile); };
  return command;
}

Syntax saveCommand() {
  Syntax command("save FILE RESOURCE -o OUT [OPTIONS]", "Save the contents of a buffer or an image",
                 R"(Examples:
  vkscope save solver.vkscope "result buffer" -o result.bin
  vkscope save game.vkscope image12 --mip 2 -o small.png
  vkscope save game.vkscope "HDR colour" -o scene.exr
  vkscope call game.vkscope navigator/find '{"kind": "pass"}'    # lists paths for --at
  vkscope save game.vkscope depth --at frame20/submit41/cb1/pass1 -o depth.png)");
  auto& wanted = command.keep<protocol::SaveResourceParams>();
  command.addTrace();
  command.positional("RESOURCE", wanted.resource, "An id, a debug name, or a slot (color0, depth)").required();
  command
      .option("-o,--output", "OUT", wanted.file, "Its extension picks the format: .png .exr .npy .csv .obj .spv .bin")
      .required()
      .takes(Value::File);
  command.option("--at", "NODE", wanted.at, "Just after this node (default: its last contents)");
  command.option("--mip", "N", wanted.mip, "An image's mip level, from 0");
  command.option("--layer", "N", wanted.layer, "An image's array layer, from 0");
  command.option("--aspect", "NAME", wanted.aspect, "color, depth, stencil, plane0 and so on")
      .oneOf({"color", "depth", "stencil", "plane0", "plane1", "plane2"});
  command.option("--slice", "N", wanted.slice, "One slice of a 3D image (default: all)");
  command.option("--sample", "N", wanted.sample, "One sample of a multisampled image, from 0");
  command.option("--channels", "RGBA", wanted.channels, "In a PNG, only these; one alone is grey");
  command.option("--range", "LOW HIGH", wanted.range, "In a PNG, the values to show as black and white").values(2);
  command.option("--exposure", "STOPS", wanted.exposure, "In a PNG, brighten by this many stops");
  command.flag("--flip", wanted.flip, "Turn a PNG upside down");
  command.option("--skip", "NODE", wanted.skip, "Leave out this action or pass; may be repeated");
  command.option("--binding", "SLOT", wanted.source, "A buffer as the command binds it: 0.2, vertex0, index");
  command.option("--layout", "TEXT", wanted.layout, "A buffer's records, such as 'vec3 position; uint id;'");
  command.option("--packing", "NAME", wanted.packing, "Of the layout: std430 (default), std140 or scalar")
      .oneOf({"std430", "std140", "scalar"});
  command.option("--member", "NAME", wanted.member, "One long array of a block, or fields for the rest");
  command.option("--dtype", "TYPE", wanted.dtype, "Read a buffer as a tensor of float32, half, int8...");
  addNumbers(command, "--shape", wanted.shape, "The tensor's, outermost axis first");
  addNumbers(command, "--strides", wanted.strides, "The tensor's, in elements (default: tightly packed)");
  command.option("--offset", "BYTES", wanted.byteOffset, "Where the records or the tensor begin");
  command.option("--size", "BYTES", wanted.byteSize, "How far they may reach");
  command.addDevice();
  command.addJson();
  command.run = [&options = command.options(), &wanted] { return save(options, wanted); };
  return command;
}

Syntax devicesCommand() {
  Syntax command("devices [FILE] [OPTIONS]", "List the devices that can replay, best first",
                 R"(Examples:
  vkscope devices
  vkscope devices game.vkscope)");
  auto& trace = command.keep<std::optional<std::string>>();
  command.positional("FILE", trace, "A trace to rank them for").takes(Value::Trace);
  command.addJson();
  command.run = [&options = command.options(), &trace] { return devices(options, trace); };
  return command;
}

}  // namespace vkscope::cli

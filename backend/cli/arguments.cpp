#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>

#include "backend/cli/check.h"
#include "backend/cli/commands.h"
#include "backend/cli/edit.h"
#include "backend/cli/faults.h"
#include "backend/cli/graph.h"
#include "backend/cli/memory.h"
#include "backend/cli/profile.h"
#include "backend/cli/why.h"
#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::cli {
namespace {

std::string helpRow(const std::string& name, const std::string& meaning) {
  return text("  {:<20} {}\n", name, meaning);
}

// The library's own layout differs between its versions, and the newer ones refill the examples as a paragraph.
std::string helpOf(const CLI::App& app, const std::string& usage) {
  std::string help = text("{}.\n\nUsage: vkscope {}\n\n", app.get_description(), usage);
  for (const CLI::App* command : app.get_subcommands({}))
    help += helpRow(command->get_name(), command->get_description());
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    const std::string letter = option->get_snames().empty() ? "" : text("-{}, ", option->get_snames().front());
    help += helpRow(text("{}{} {}", letter, option->get_name(), option->get_type_name()), option->get_description());
  }
  return text("{}{}{}\n", help, help.ends_with("\n\n") ? "" : "\n", app.get_footer());
}

// The library would take the next option for the value that was left out.
void refuseMissingValues(const CLI::App& command, const std::vector<std::string>& arguments) {
  const auto optionNamed = [&](const std::string& word) {
    return word.starts_with('-') ? command.get_option_no_throw(word) : nullptr;
  };
  for (size_t at = 0; at + 1 < arguments.size() && arguments[at] != "--"; ++at) {
    std::string name = arguments[at];
    if (name.ends_with('=')) name.pop_back();
    const CLI::Option* option = optionNamed(name);
    if (!option || option->get_items_expected_min() == 0) continue;
    const std::string& next = arguments[++at];
    const bool longOption = next.starts_with("--") && (next.size() == 2 || std::isalpha(static_cast<uint8_t>(next[2])));
    if (longOption || optionNamed(next))
      fail(ErrorCode::InvalidParams, "{} needs a value ({}), but {} follows it. See `vkscope {} --help`.", name,
           option->get_type_name(), next, command.get_name());
  }
}

// The command line's grammar, and what it has read.
class Grammar {
 public:
  Grammar() {
    app_.set_version_flag("--version", "vkscope " VKSCOPE_VERSION, "Print the version and exit");
    app_.require_subcommand(0, 1);
    app_.footer(R"(Examples:
  vkscope capture --frames 20-22 -- vkcube --c 30
  vkscope summary vkcube.vkscope
  vkscope view vkcube.vkscope
  vkscope replay vkcube.vkscope

`vkscope COMMAND --help` says more. Exit status: 0 fine, 1 found something, 2 could not do it.)");
    addCapture();
    addTrigger();
    addSummary();
    addMemory();
    addView();
    addGraph();
    addProfile();
    addCheck();
    addReplay();
    addSave();
    addWhy();
    addNan();
    addBounds();
    addEdit();
    addDevices();
    addDoctor();
    addCall();
    addServe();
    addDap();
  }

  int run(std::vector<std::string> arguments) {
    if (arguments.empty()) {
      std::fputs(helpOf(app_, kUsage).c_str(), stderr);
      return kCouldNot;
    }
    const std::string name = arguments.front();
    const bool known = commands_.contains(name);
    if (!known && !name.starts_with('-')) refuseCommand(name);
    const CLI::App& command = known ? *app_.get_subcommand(name) : app_;
    // The library would interpret some of a program's arguments, such as `[a,b]`, so it never sees them.
    if (const auto dashes = std::ranges::find(arguments, "--"); name == "capture" && dashes != arguments.end()) {
      capture_.program.assign(dashes + 1, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    if (known) refuseMissingValues(command, arguments);
    try {
      app_.parse(std::vector(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::CallForHelp&) {
      std::fputs(helpOf(command, known ? commands_.at(name).usage : kUsage).c_str(), stdout);
      return kFine;
    } catch (const CLI::CallForVersion& version) {
      return app_.exit(version);
    } catch (const CLI::ParseError& problem) {
      const std::vector<std::string> extras = app_.remaining(true);
      fail(ErrorCode::InvalidParams, "{} See `vkscope {}--help`.",
           extras.empty() ? text("{}.", problem.what()) : explainExtra(command, extras.front()),
           known ? name + " " : "");
    }
    if (!known) refuseCommand(name);
    return commands_.at(name).run();
  }

 private:
  static constexpr const char* kUsage = "COMMAND [OPTIONS]";

  struct Command {
    std::string usage;
    std::function<int()> run;
  };

  [[noreturn]] void refuseCommand(const std::string& name) const {
    std::vector<std::string_view> names;
    names.reserve(commands_.size());
    for (const auto& [known, command] : commands_) names.emplace_back(known);
    fail(ErrorCode::InvalidParams, "there is no command \"{}\"{}", name, protocol::suggestion(name, names));
  }

  std::string explainExtra(const CLI::App& command, const std::string& word) const {
    if (command.get_name() == "capture" && command.count("PROGRAM") > 0 && capture_.program.empty())
      return text("\"{}\" was not expected; a program with arguments goes after --.", word);
    if (!word.starts_with('-')) return text("\"{}\" was not expected; put quotes around a name that has spaces.", word);
    std::vector<std::string> names;
    for (const CLI::Option* option : command.get_options())
      if (option->nonpositional()) names.push_back(option->get_name());
    const std::string advice = protocol::suggestion(word, std::vector<std::string_view>(names.begin(), names.end()));
    return text("there is no option \"{}\"{}{}", word, advice, advice.ends_with('?') ? "" : ".");
  }

  // The usage begins with the command's name.
  CLI::App& add(const std::string& usage, const std::string& job, const std::string& footer, std::function<int()> run) {
    const std::string name = usage.substr(0, usage.find(' '));
    commands_[name] = {usage, std::move(run)};
    return *app_.add_subcommand(name, job)->footer(footer);
  }

  template <class T>
  static CLI::Option* addOptional(CLI::App& command, const std::string& name, const std::string& valueName,
                                  std::optional<T>& into, const std::string& help) {
    return command.add_option_function<T>(name, [&into](const T& value) { into = value; }, help)->type_name(valueName);
  }

  CLI::Option* addFile(CLI::App& command, const std::string& help = "The trace") {
    return command.add_option("FILE", options_.open.path, help)->type_name("");
  }

  void addDevice(CLI::App& command) {
    addOptional(command, "--device", "ID", options_.open.device, "An id from `vkscope devices`, or a part of a name");
  }

  void addJson(CLI::App& command) { command.add_flag("--json", options_.json, "Print the result as JSON"); }

  CLI::Option* addPort(CLI::App& command) {
    return command.add_option("--port", http_.port, "Listen on this port of 127.0.0.1 (default: a free one)")
        ->type_name("N");
  }

  void addCapture() {
    CLI::App& command = add("capture [OPTIONS] -- PROGRAM [ARGUMENTS]", "Run a program and capture its Vulkan work",
                            R"(With no scope the whole run is captured. Frames and submits count from 1. The program
runs on to its end, and its failure status is passed on.

Examples:
  vkscope capture --frames 20-22 -- vkcube --c 30
  vkscope capture --wait -- ./game
  vkscope capture -o solver.vkscope -- python solve.py --steps 10
  vkscope capture --label "bake lighting" -- ./editor)",
                            [this] { return runCapture(); });
    addOptional(command, "PROGRAM", "", bareProgram_, "The program; put -- before it to give it arguments");
    addOptional(command, "-o,--output", "FILE", capture_.output, "The trace (default: PROGRAM.vkscope)");
    addOptional(command, "--frames", "A[-B]", capture_.frames, "Capture these frames");
    addOptional(command, "--submits", "A[-B]", capture_.submits, "Capture these queue submissions");
    addOptional(command, "--label", "NAME", capture_.label, "Capture the first stretch inside this queue label");
    command.add_flag("--wait", capture_.wait, "Capture at each Enter, `vkscope trigger` or request of the program");
    command.add_flag("--stacks", capture_.stacks, "Record where the program made each call");
    command.add_flag("--no-hide", capture_.noHide, "Show the program even what vkscope cannot replay");
    addJson(command);
  }

  int runCapture() {
    if (bareProgram_ && !capture_.program.empty())
      fail(ErrorCode::InvalidParams, "\"{}\" stands before --, where only options go; see `vkscope capture --help`",
           *bareProgram_);
    if (bareProgram_) capture_.program = {*bareProgram_};
    if (capture_.program.empty())
      fail(ErrorCode::InvalidParams, "name the program to run: vkscope capture [OPTIONS] -- PROGRAM [ARGUMENTS]");
    return capture(options_, capture_);
  }

  void addTrigger() {
    CLI::App& command = add("trigger [PID] [OPTIONS]", "Capture now, in a program that runs under `capture --wait`",
                            R"(It captures the next frame, or the next submit of a program that has no frames. It does
not wait for that: `vkscope capture` names each trace as it ends.

Examples:
  vkscope trigger
  vkscope trigger 4321 --frames 3)",
                            [this] { return trigger(options_, trigger_); });
    addOptional(command, "PID", "", trigger_.process, "The program, or what started it (default: the one that waits)");
    CLI::Option* frames = addOptional(command, "--frames", "N", trigger_.frames, "Capture this many frames");
    addOptional(command, "--submits", "N", trigger_.submits, "Capture this many queue submissions")->excludes(frames);
    addJson(command);
  }

  void addDoctor() {
    CLI::App& command = add("doctor [SUBJECT] [OPTIONS]", "Explain why a capture or a device does not work",
                            R"(It captures and replays a tiny program of its own, in your environment. It does not run
yours. Exit status: 0 fine, 1 it found a problem.

Examples:
  vkscope doctor
  vkscope doctor ./game
  vkscope doctor game.vkscope)",
                            [this] { return doctor(options_, subject_); });
    addOptional(command, "SUBJECT", "", subject_, "A program to check for capture, or a trace to check for replay");
    addJson(command);
  }

  void addSummary() {
    CLI::App& command = add("summary FILE [OPTIONS]", "Show what a trace holds; needs no device",
                            R"(Examples:
  vkscope summary game.vkscope
  vkscope summary game.vkscope --preview last-frame.png
  vkscope summary game.vkscope --json | jq .overview.draws)",
                            [this] { return summary(options_, previewFile_); });
    addFile(command)->required();
    addOptional(command, "--preview", "OUT", previewFile_, "Save the program's last picture (.png or .bin)");
    addJson(command);
  }

  void addMemory() {
    CLI::App& command = add("memory FILE [OPTIONS]", "Show where a trace's memory goes; needs no device",
                            R"(Columns: name, type, size, used, kind, allocation, offset, format, extent, mips, layers,
samples, usage, cpu-access, frames-since-use. Filters leave the totals and the peak whole.

Examples:
  vkscope memory game.vkscope
  vkscope memory game.vkscope --unused --columns size,format,frames-since-use
  vkscope memory game.vkscope --filter "shadow -debug" --group allocation
  vkscope memory game.vkscope --csv memory.csv)",
                            [this] { return memory(options_, memory_); });
    addFile(command)->required();
    addOptional(command, "--filter", "TERMS", memory_.filter,
                R"(Words, "a phrase" or -excluded, in names and formats)");
    command.add_flag("--any", memory_.any, "One of the terms is enough");
    addOptional(command, "--type", "TYPE", memory_.type, "Only buffer, texture or attachment");
    addOptional(command, "--kind", "KIND", memory_.kind, "Only device-local, host-visible, transient or swapchain");
    CLI::Option* used = command.add_flag("--used", memory_.used, "Only what the captured work can reach");
    command.add_flag("--unused", memory_.unused, "Only what it cannot")->excludes(used);
    addOptional(command, "--allocation", "ID", memory_.allocation, "Only what is bound to this allocation");
    addOptional(command, "--at", "NODE", memory_.at, "Only what the passes at this node use");
    addOptional(command, "--sort", "COLUMN", memory_.sort, "A column, or first-use (default: size, largest first)");
    command.add_flag("--reverse", memory_.reverse, "Sort the other way");
    addOptional(command, "--group", "BY", memory_.group, "type, size, kind, allocation or pass");
    addOptional(command, "--columns", "A,B", memory_.columns, "The table's columns (default: those that fit)");
    CLI::Option* limit =
        addOptional(command, "--limit", "N", memory_.limit, "Rows of each list or group (default: 15)");
    command.add_flag("--all", memory_.all, "Every row")->excludes(limit);
    addJson(command);
    addOptional(command, "--csv", "OUT", memory_.csv, "Write the whole table as CSV; - is standard output")
        ->excludes(limit, "--json");
  }

  void addView() {
    CLI::App& command = add("view FILE [OPTIONS]", "Explore a trace in a browser",
                            R"(It prints the address, and serves it to this machine alone until Ctrl-C.

Examples:
  vkscope view game.vkscope
  vkscope view game.vkscope --no-browser --port 8400    # for ssh -L 8400:127.0.0.1:8400)",
                            [this] { return view(options_, http_); });
    addFile(command)->required();
    addDevice(command);
    addPort(command);
    command.add_flag("--no-browser", http_.noBrowser, "Only print the address");
  }

  void addGraph() {
    CLI::App& command = add("graph FILE [OPTIONS]", "Show how a trace's passes feed one another",
                            R"(With no -o it prints a list. Repeated and numerous passes are folded.

Examples:
  vkscope graph game.vkscope
  vkscope graph game.vkscope -o frame.svg --mode data
  vkscope graph game.vkscope --leading-to "HDR colour" --filter=-debug)",
                            [this] { return graph(options_, graph_); });
    addFile(command)->required();
    addOptional(command, "-o,--output", "OUT", graph_.output, "Write a .svg, .png, .dot or .json file");
    addOptional(command, "--mode", "MODE", graph_.mode, "The edges to show: all (default), data or sync");
    addOptional(command, "--filter", "TERMS", graph_.filter, "Keep the passes that match, by name or by resource");
    addOptional(command, "--leading-to", "ID", graph_.leadingTo, "Keep what leads to this node or resource");
    addOptional(command, "--following", "ID", graph_.followingFrom, "Keep what follows from this node or resource");
    const auto addRepeated = [&](const char* name, std::vector<std::string>& into, const char* help) {
      command.add_option_function<std::string>(
                 name, [&into](const std::string& id) { into.push_back(id); }, help)
          ->type_name("ID")
          ->trigger_on_parse();
    };
    addRepeated("--open", graph_.open, "Open this fold; may be repeated");
    addRepeated("--pin", graph_.pinned, "Show this resource wherever it is used; may be repeated");
    CLI::Option* unfold = command.add_flag("--unfold", graph_.unfold, "Open every fold");
    command.add_flag("--fold", graph_.fold, "Close every fold")->excludes(unfold);
    command.add_flag("--no-probe", graph_.noProbe, "Use no device; bindless accesses stay \"may access\"");
    addDevice(command);
    addJson(command);
  }

  void addProfile() {
    CLI::App& command = add("profile FILE [OPTIONS]", "Show where the GPU's time goes: passes, pipelines, lines",
                            R"(Times are cached beside the trace. A software device's times do not predict a GPU's.

Examples:
  vkscope profile game.vkscope
  vkscope profile game.vkscope --pass frame20/submit41/cb1/pass1
  vkscope profile game.vkscope --set pixels --sort overdraw
  vkscope profile game.vkscope --commands --csv draws.csv
  vkscope profile game.vkscope --perfetto timeline.json    # for ui.perfetto.dev)",
                            [this] { return profile(options_, profile_); });
    addFile(command)->required();
    addOptional(command, "--mode", "MODE", profile_.mode, "Time passes isolated (default), or overlapped");
    command.add_flag("--afresh", profile_.afresh, "Measure again, whatever is cached");
    addOptional(command, "--pass", "NODE", profile_.pass, "Show this pass's commands and lines");
    command.add_flag("--no-lines", profile_.noLines, "Leave out shader lines, which take more replays");
    command.add_flag("--counters", profile_.counters, "Show a table of counters, with a row for each pass");
    command.add_flag("--commands", profile_.commands, "The same, for each draw, dispatch and transfer");
    addOptional(command, "--set", "SET", profile_.set, "Only geometry, shaders, pixels, memory or vendor counters");
    addOptional(command, "--sort", "COUNTER", profile_.sort, "Sort the counters by this one, largest first");
    CLI::Option* limit = addOptional(command, "--limit", "N", profile_.limit, "Rows of each list (default: 10)");
    command.add_flag("--all", profile_.all, "Every row")->excludes(limit);
    addDevice(command);
    addJson(command);
    addOptional(command, "--csv", "OUT", profile_.csv, "Write all the counters as CSV; - is standard output")
        ->excludes(limit, "--json");
    addOptional(command, "--perfetto", "OUT", profile_.perfetto, "Write the timeline as JSON, for Perfetto")
        ->excludes(limit, "--json");
  }

  void addCheck() {
    CLI::App& command = add("check FILE [OPTIONS]", "List waste and mistakes, and fail on them or on a budget; for CI",
                            R"(Budgets, severities and suppressions come from the nearest vkscope.json in the working
folder or above it, else from the one beside the trace. Exit status: 0 passed,
1 a failing finding or a broken budget, 2 could not check all that was asked.

Examples:
  vkscope check game.vkscope
  vkscope check game.vkscope --prove --fail-on error
  vkscope check game.vkscope --write-baseline vkscope-baseline.json
  vkscope check game.vkscope --baseline vkscope-baseline.json -o report.sarif)",
                            [this] { return check(options_, check_); });
    addFile(command)->required();
    addOptional(command, "--fail-on", "LEVEL", check_.failOn, "note, warning (default), error or never");
    CLI::Option* prove = command.add_flag("--prove", check_.prove, "Use a device: run every rule, and try each fix");
    command.add_flag("--no-timing", check_.noTiming, "Prove fixes, but do not time them")->needs(prove);
    addDevice(command);
    CLI::Option* config = addOptional(command, "--config", "FILE", check_.config, "Use this configuration");
    command.add_flag("--no-config", check_.noConfig, "Use none")->excludes(config);
    CLI::Option* baseline =
        addOptional(command, "--baseline", "FILE", check_.baseline, "Let the findings in this file pass");
    command.add_flag("--no-baseline", check_.noBaseline, "Leave out the configuration's baseline")->excludes(baseline);
    addOptional(command, "--write-baseline", "OUT", check_.writeBaseline, "Accept every finding, in this file")
        ->excludes(baseline);
    command.add_flag("--all", check_.all, "Show in full the findings that do not fail, too");
    addJson(command);
    addOptional(command, "--format", "FORMAT", check_.format, "text, json or sarif (default: by the extension of OUT)")
        ->excludes("--json");
    addOptional(command, "-o,--output", "OUT", check_.output, "Write the report there, and print it as text");
    addOptional(command, "--root", "FOLDER", check_.root, "Where SARIF's paths start (default: the Git work tree)");
  }

  void addReplay() {
    CLI::App& command = add("replay FILE [OPTIONS]", "Replay a trace and compare with the program's own output",
                            R"(Exit status: 0 identical, or on another device within tolerance (a resource that is
unstable between replays does not fail), 1 a mismatch or a validation error,
2 could not replay or could not check the results.

Examples:
  vkscope replay game.vkscope
  vkscope replay game.vkscope --device llvmpipe --validate)",
                            [this] { return replay(options_, verify_, profileAfter_); });
    addFile(command)->required();
    addDevice(command);
    command.add_flag("--validate", verify_.validate, "Replay under the Khronos validation layer");
    command.add_flag("--profile", profileAfter_, "Then time its passes, and cache that beside the trace");
    addJson(command);
  }

  void addSave() {
    CLI::App& command = add("save FILE RESOURCE -o OUT [OPTIONS]", "Save the contents of a buffer or an image",
                            R"(Examples:
  vkscope save solver.vkscope "result buffer" -o result.bin
  vkscope save game.vkscope image12 --mip 2 -o small.png
  vkscope save game.vkscope "HDR colour" -o scene.exr
  vkscope call game.vkscope navigator/find '{"kind": "pass"}'    # lists paths for --at
  vkscope save game.vkscope depth --at frame20/submit41/cb1/pass1 -o depth.png)",
                            [this] { return save(options_, save_); });
    addFile(command)->required();
    command.add_option("RESOURCE", save_.resource, "An id, a debug name, or a slot (color0, depth)")
        ->type_name("")
        ->required();
    command.add_option("-o,--output", save_.file, "Its extension picks the format: .png .exr .npy .csv .obj .spv .bin")
        ->type_name("OUT")
        ->required();
    addOptional(command, "--at", "NODE", save_.at, "Just after this node (default: its last contents)");
    addOptional(command, "--mip", "N", save_.mip, "An image's mip level, from 0");
    addOptional(command, "--layer", "N", save_.layer, "An image's array layer, from 0");
    addOptional(command, "--aspect", "NAME", save_.aspect, "color, depth, stencil, plane0 and so on");
    addOptional(command, "--slice", "N", save_.slice, "One slice of a 3D image (default: all)");
    addOptional(command, "--sample", "N", save_.sample, "One sample of a multisampled image, from 0");
    addOptional(command, "--channels", "RGBA", save_.channels, "In a PNG, only these; one alone is grey");
    addOptional(command, "--range", "LOW HIGH", save_.range, "In a PNG, the values to show as black and white")
        ->expected(2)
        ->allow_extra_args(false);
    command.add_option("--exposure", save_.exposure, "In a PNG, brighten by this many stops")->type_name("STOPS");
    command.add_flag("--flip", save_.flip, "Turn a PNG upside down");
    addOptional(command, "--skip", "NODE", save_.skip, "Leave out this action or pass; may be repeated")
        ->allow_extra_args(false);
    addBufferView(command);
    addDevice(command);
    addJson(command);
  }

  void addBufferView(CLI::App& command) {
    const auto addNumbers = [&](const char* name, std::optional<protocol::Json>& into, const char* help) {
      const auto take = [&into](const std::string& typed) { into = protocol::quote(typed); };
      command.add_option_function<std::string>(name, take, help)->type_name("N,N");
    };
    addOptional(command, "--binding", "SLOT", save_.source, "A buffer as the command binds it: 0.2, vertex0, index");
    addOptional(command, "--layout", "TEXT", save_.layout, "A buffer's records, such as 'vec3 position; uint id;'");
    addOptional(command, "--packing", "NAME", save_.packing, "Of the layout: std430 (default), std140 or scalar");
    addOptional(command, "--member", "NAME", save_.member, "One long array of a block, or fields for the rest");
    addOptional(command, "--dtype", "TYPE", save_.dtype, "Read a buffer as a tensor of float32, half, int8...");
    addNumbers("--shape", save_.shape, "The tensor's, outermost axis first");
    addNumbers("--strides", save_.strides, "The tensor's, in elements (default: tightly packed)");
    addOptional(command, "--offset", "BYTES", save_.byteOffset, "Where the records or the tensor begin");
    addOptional(command, "--size", "BYTES", save_.byteSize, "How far they may reach");
  }

  void addWhy() {
    CLI::App& command =
        add("why FILE RESOURCE POSITION [OPTIONS]", "Trace a pixel or a buffer's element to its sources",
            R"(Examples:
  vkscope why game.vkscope color0 640,360
  vkscope why game.vkscope "HDR colour" 640,360 --channels R --depth 8
  vkscope why solver.vkscope "result buffer" 96 --size 16)",
            [this] { return why(options_, why_); });
    addFile(command)->required();
    command.add_option("RESOURCE", why_.place.resource, "An id, a debug name, or a slot (color0, depth)")
        ->type_name("")
        ->required();
    command.add_option("POSITION", why_.position, "A pixel as X,Y, or an offset in bytes")->type_name("")->required();
    addOptional(command, "--at", "NODE", why_.place.at, "Just after this node (default: its last contents)");
    command.add_flag("--before", why_.before, "Just before the command that --at names");
    addOptional(command, "--depth", "N", why_.depth, "Follow inputs this many times over (default: a screen or two)");
    command.add_flag("--all", why_.all, "List every input, not just the path through the passes");
    addOptional(command, "--size", "BYTES", why_.place.size, "Of a buffer's element (default: 4)");
    addOptional(command, "--channels", "RGBA", why_.place.channels, "Only these channels of a pixel");
    addOptional(command, "--mip", "N", why_.place.mip, "An image's mip level, from 0");
    addOptional(command, "--layer", "N", why_.place.layer, "An image's array layer, from 0");
    addOptional(command, "--aspect", "NAME", why_.place.aspect, "color, depth or stencil");
    addOptional(command, "--slice", "N", why_.place.slice, "One slice of a 3D image, from 0");
    addOptional(command, "--sample", "N", why_.place.sample, "One sample of a multisampled image, from 0");
    addOptional(command, "--primitive", "N", why_.place.primitive, "A vertex shader's output, over this primitive");
    addOptional(command, "--vertex", "N", why_.place.vertex, "Or at this vertex; POSITION is then its location");
    addOptional(command, "--instance", "N", why_.place.instance, "Of that vertex");
    addDevice(command);
    addJson(command);
  }

  void addNan() {
    CLI::App& command = add("nan FILE [OPTIONS]", "Find the operation that makes the first NaN", R"(Examples:
  vkscope nan game.vkscope
  vkscope nan game.vkscope --infinities

Exit status 1 means that a shader stores one.)",
                            [this] { return firstNan(options_, faults_); });
    addFile(command)->required();
    command.add_flag("--infinities", faults_.infinities, "Count infinities as NaNs");
    addDevice(command);
    addJson(command);
  }

  void addBounds() {
    CLI::App& command = add("bounds FILE [OPTIONS]", "List shaders' out-of-bounds accesses to buffers", R"(Examples:
  vkscope bounds solver.vkscope
  vkscope bounds solver.vkscope --commands 100

Exit status 1 means that there is one.)",
                            [this] { return outOfBounds(options_, faults_); });
    addFile(command)->required();
    addOptional(command, "--commands", "N", faults_.commands,
                "Stop after this many commands that have one (default: 16)");
    addDevice(command);
    addJson(command);
  }

  void addEdit() {
    CLI::App& command = add("edit FILE SOURCE... [OPTIONS]", "Replay with changed shaders, and show the difference",
                            R"(The trace does not change.
Exit status: 0 the output is the same, 1 it differs, 2 an edit was refused.

Examples:
  vkscope edit game.vkscope shaders/light.frag -o after.png
  vkscope edit game.vkscope new.hlsl --shader pipeline31/fragment --difference where.png)",
                            [this] { return edit(options_, edit_); });
    addFile(command)->required();
    command.add_option("SOURCE", edit_.files, "A shader's file or include, SPIR-V assembly, or a .spv")
        ->type_name("")
        ->required();
    addOptional(command, "--shader", "ID", edit_.shader, "The shader to replace (default: those built from SOURCE)");
    addOptional(command, "--node", "NODE", edit_.node, "Or the one that this draw or dispatch runs");
    addOptional(command, "--stage", "NAME", edit_.stage, "Of that node, such as vertex (default: by SOURCE)");
    addOptional(command, "--language", "NAME", edit_.language, "glsl, hlsl, assembly, spirv or external");
    addOptional(command, "--compiler", "COMMAND", edit_.compiler, "Not glslang, as in 'slangc {input} -o {output}'");
    addOptional(command, "--resource", "NAME", edit_.resource, "What to compare (default: the trace's output)");
    addOptional(command, "--at", "NODE", edit_.at, "Just after this node (default: its last contents)");
    addOptional(command, "-o,--output", "OUT", edit_.output, "Save it as it is with the edits");
    addOptional(command, "--difference", "OUT", edit_.difference, "Save a picture of where it differs (.png)");
    command.add_flag("--no-time", edit_.noTime, "Do not time the edits");
    command.add_flag("--nan", edit_.nan, "Tell whether the edits make a NaN, in any pass");
    addDevice(command);
    addJson(command);
  }

  void addDevices() {
    CLI::App& command = add("devices [FILE] [OPTIONS]", "List the devices that can replay, best first",
                            R"(Examples:
  vkscope devices
  vkscope devices game.vkscope)",
                            [this] { return devices(options_, app_.get_subcommand("devices")->count("FILE") > 0); });
    addFile(command, "A trace to rank them for");
    addJson(command);
  }

  void addCall() {
    CLI::App& command = add("call FILE METHOD [JSON] [OPTIONS]", "Call one method and print its result as JSON",
                            R"(Examples:
  vkscope call game.vkscope rpc.discover    # describes every method
  vkscope call game.vkscope navigator/children
  vkscope call game.vkscope navigator/find '{"kind": "draw", "limit": 10}')",
                            [this] { return call(options_, method_, params_); });
    addFile(command)->required();
    command.add_option("METHOD", method_, "The method's name")->type_name("")->required();
    command.add_option("JSON", params_, "Its parameters, as an object")->type_name("");
    addDevice(command);
    command.add_flag("--json", options_.json, "The result is JSON with or without this");
  }

  void addServe() {
    CLI::App& command = add("serve [OPTIONS]", "Answer JSON-RPC 2.0 on standard input and output, or over HTTP",
                            R"(Messages have Content-Length framing, as in LSP. It ends when its input ends and every
request is answered. With --http it prints an ADDRESS, and takes POSTs until Ctrl-C.

Examples:
  body='{"jsonrpc": "2.0", "id": 1, "method": "rpc.discover"}'
  printf 'Content-Length: %d\r\n\r\n%s' ${#body} "$body" | vkscope serve
  vkscope serve --http    # then: curl --json "$body" "${ADDRESS}rpc")",
                            [this] { return overHttp_ ? serveHttp(http_) : serve(backendName_); });
    CLI::Option* http = command.add_flag("--http", overHttp_, "Serve the methods and the web views on loopback");
    addPort(command)->needs(http);
    addOptional(command, "--name", "NAME", backendName_, "Also serve `vkscope dap --backend NAME`")->excludes(http);
  }

  void addDap() {
    CLI::App& command = add("dap [OPTIONS]", "Be an editor's debug adapter, on standard input and output",
                            R"(An editor starts it, and steps through a trace with the Debug Adapter Protocol.

Examples:
  vkscope dap    # the adapter's command in the editor, with launch attributes such as:
  {"trace": "game.vkscope", "stopOnEntry": true}
  {"program": "build/game", "args": ["--level", "2"], "frames": "20-22"})",
                            [this] { return debugAdapter(backendName_); });
    addOptional(command, "--backend", "NAME", backendName_, "Share the traces of `vkscope serve --name NAME`");
  }

  CLI::App app_{"Captures, replays and explains the work that a Vulkan program gives its GPU", "vkscope"};
  std::map<std::string, Command> commands_;
  Options options_;
  CaptureOptions capture_;
  TriggerOptions trigger_;
  std::optional<std::string> subject_;
  std::optional<std::string> bareProgram_;
  std::optional<std::string> previewFile_;
  protocol::VerifyReplayParams verify_;
  protocol::SaveResourceParams save_;
  WhyOptions why_;
  EditOptions edit_;
  FaultOptions faults_;
  GraphOptions graph_;
  MemoryOptions memory_;
  ProfileOptions profile_;
  CheckOptions check_;
  bool profileAfter_ = false;
  HttpOptions http_;
  bool overHttp_ = false;
  std::optional<std::string> backendName_;
  std::string method_;
  std::string params_ = "{}";
};

}  // namespace

int runCommandLine(std::vector<std::string> arguments) { return Grammar().run(std::move(arguments)); }

}  // namespace vkscope::cli

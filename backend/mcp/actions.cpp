#include "backend/mcp/actions.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "backend/mcp/capture.h"

namespace vkscope::mcp {
namespace {

// Of base64. Some clients refuse a result of more than a megabyte.
constexpr size_t kMaxImageBytes = 900000;

Json only(const Json& object, std::string_view names) {
  Json kept = Json::object();
  for (const std::string& name : wordsOf(names))
    if (object.contains(name)) kept[name] = object[name];
  return kept;
}

uint64_t divideUp(uint64_t count, uint64_t by) { return (count + by - 1) / by; }

// An agent does not see standard error, and would take the want of a plugin's findings for good news.
Json withLostPlugins(const Call& call, Json result) {
  const Json list = call.ask("plugins/list", Json::object());
  for (const Json& plugin : list["plugins"])
    if (plugin.contains("problem")) result["lostPlugins"].push_back(plugin["problem"]);
  return result;
}

// Opening a file again gives the same trace, unless a device is named: comparing two devices needs it open twice.
Json openAndSummarise(const Call& call, Json params) {
  params["shared"] = !params.contains("device");
  const Json before = call.ask("trace/list", Json::object())["traces"];
  Json opened = call.ask("trace/open", params);
  const Json trace = only(opened, "trace");
  Json others = Json::array();
  for (const Json& each : before)
    if (each["trace"] == opened["trace"])
      call.ask("trace/close", trace);  // So that one `close` is enough.
    else
      others.push_back(each);
  opened.update(call.ask("summary/get", {{"trace", opened["trace"]}, {"insights", false}}));
  opened["alsoOpen"] = others;
  return withLostPlugins(call, std::move(opened));
}

// The terminal's commands mean nothing here, but for the one that says that there are children.
void simplifyItem(Json& item) {
  const Json& actions = item["actions"];
  if (std::find(actions.begin(), actions.end(), "go") != actions.end()) item["hasChildren"] = true;
  for (const char* name : {"actions", "part", "binding", "stage"}) item.erase(name);
}

std::string replacedOnce(std::string source, const std::string& old, const std::string& fresh) {
  const size_t at = source.find(old);
  if (at == std::string::npos || source.find(old, at + 1) != std::string::npos)
    fail(ErrorCode::InvalidParams,
         "the source has \"replace\" {}; give a text that it has once. `inspect` with what=source shows it, and "
         "\"file\" chooses an included file",
         at == std::string::npos ? "nowhere" : "more than once");
  return source.replace(at, old.size(), fresh);
}

}  // namespace

Json captureProgram(Call& call) {
  const Json& given = call.arguments;
  const std::string program = given["program"];
  const std::string name = std::filesystem::path(program).filename();
  Launch wanted{.limit = std::chrono::seconds(given["timeout"].get<int>())};
  launch::Request& request = wanted.request;
  request.folder = given.value("cwd", "");
  request.program = given.value("args", std::vector<std::string>());
  request.program.insert(request.program.begin(), program);
  request.output = call.settings.newFile(
      given.value("file", call.settings.freeName(name.empty() || name.starts_with('.') ? "trace" : name, ".vkscope")));
  request.stacks = given["stacks"];
  request.environment = call.settings.usersEnvironment();
  for (const auto& [variable, value] : given.value("env", std::map<std::string, std::string>()))
    request.environment[variable] = value;
  if (only(given, "frames submits label").size() > 1)
    fail(ErrorCode::InvalidParams, R"(give only one of "frames", "submits" and "label")");
  if (given.contains("frames"))
    request.scope.frames = capture::parseSpan(given["frames"].get<std::string>(), "\"frames\"");
  if (given.contains("submits"))
    request.scope.submits = capture::parseSpan(given["submits"].get<std::string>(), "\"submits\"");
  if (given.contains("label")) request.scope.label = given["label"].get<std::string>();

  Monitor monitor = call.caller.monitor;
  monitor.cancelled = [&] { return call.caller.monitor.cancelled() || call.agentHasLeft(); };
  const Launched run = runProgram(std::move(wanted), monitor, call.caller.longWorkBegins);
  Json result = openAndSummarise(call, {{"path", run.traces.front()}});
  result.update({{"programEnding", run.ending},
                 {"programOutput", run.output},
                 {"warnings", run.warnings},
                 {"otherFiles", std::vector(run.traces.begin() + 1, run.traces.end())}});
  return result;
}

Json openTrace(Call& call) { return openAndSummarise(call, call.params); }

Json browseTree(Call& call) {
  const bool finds = call.params.contains("filter") || call.params.contains("kind");
  Json result = call.ask(finds ? call.method : "browse/list", call.params);
  simplifyItem(result["item"]);
  const Json item = result["item"];
  for (Json& row : result["rows"]) {
    simplifyItem(row);
    // One way to name a row is enough, and a node's path serves every tool.
    const bool isNode = row["path"] == "/commands/" + row.value("node", "");
    if (isNode || !finds) row.erase("path");
    if (isNode || finds) row.erase("name");
    if (!isNode && row.value("node", "") == item.value("node", "")) row.erase("node");
    if (row.value("within", "") == item.value("within", "")) row.erase("within");
  }
  return result;
}

Json describeItem(Call& call) {
  Json result = call.ask(call.method, call.params);
  simplifyItem(result["item"]);
  std::string heading;
  for (Json& fact : result["facts"]) {
    const std::string group = fact["group"];
    const bool begins = std::exchange(heading, group) != group;
    fact = text("{}{}: {}", begins ? "[" + group + "] " : "", fact["name"].get<std::string>(),
                fact["value"].get<std::string>());
  }
  return result;
}

Json readBuffer(Call& call) {
  Json page = call.ask(call.method, call.params);
  if (const uint64_t next = page["column"].get<uint64_t>() + page["columns"].size(); next < page["totalColumns"])
    call.more += text("More columns follow: repeat the call with column={}. ", next);
  for (Json& column : page["columns"])
    column = column.value("type", "") + (column.contains("type") ? " " : "") + column["name"].get<std::string>();
  // The text has a float's own digits, where the value has those of the double that holds it.
  for (Json& row : page["rows"])
    for (size_t index = 0; index < row["values"].size(); ++index)
      if (Json shorter = Json::parse(row["texts"][index].get<std::string>(), nullptr, false);
          row["values"][index].is_number_float() && shorter.is_number() &&
          shorter.get<float>() == row["values"][index].get<float>())
        row["values"][index] = std::move(shorter);
  return page;
}

Json readVertices(Call& call) {
  Json page = call.ask(call.method, call.params);
  const Json described = call.ask("geometry/describe", only(call.params, "trace node side"));
  bool hasDoubles = false;
  for (const Json& column : described["columns"]) {
    hasDoubles |= column["format"].get<std::string>().find("64") != std::string::npos;
    page["columns"].push_back(column["name"]);
  }
  if (!hasDoubles)
    for (Json& vertex : page["vertices"]) shortenFloats(vertex["values"]);
  return page;
}

Json readSource(Call& call) {
  Json code = call.ask(call.method, call.params);
  const std::string source = code["text"];
  uint64_t number = call.params.value("offset", uint64_t{0});
  for (size_t begin = 0, end = 0; begin < source.size(); begin = end + 1) {
    end = std::min(source.find('\n', begin), source.size());
    code["lines"].push_back(text("{}: {}", ++number, source.substr(begin, end - begin)));
  }
  return code;
}

Json showImage(Call& call) {
  Json& params = call.params;
  params["resource"] = call.arguments.value("resource", "color0");
  if (!call.arguments.contains("resource") && !params.contains("at")) {
    const Json preview = call.askOfTrace("summary/get", {{"insights", false}})["preview"];
    if (preview.is_null())
      fail(ErrorCode::InvalidParams,
           "this trace made no picture; give a \"resource\" from `browse`, or read buffers with `inspect`");
    params["resource"] = preview["resourceId"];
  }
  Json part = only(params, "trace resource at mip layer aspect slice sample");
  part["bins"] = 1;
  Json statistics = call.ask("textures/statistics", part);
  const uint64_t width = statistics["source"]["image"]["width"];
  const uint64_t height = statistics["source"]["image"]["height"];
  if (call.arguments.value("fit", false)) params["range"] = statistics["fit"];

  auto region = call.arguments.value("region", std::vector<uint64_t>{0, 0, width, height});
  if (region[0] >= width || region[1] >= height || region[2] == 0 || region[3] == 0)
    fail(ErrorCode::InvalidParams,
         "\"region\" is [x, y, width, height], and must hold some of the image's {}x{} texels", width, height);
  region[2] = std::min(region[2], width - region[0]);
  region[3] = std::min(region[3], height - region[1]);
  params["pixel"] = {region[0], region[1]};
  for (uint64_t step = divideUp(std::max(region[2], region[3]), call.arguments["maxSize"]);; ++step) {
    params.update({{"step", step}, {"width", divideUp(region[2], step)}, {"height", divideUp(region[3], step)}});
    Json tile = call.ask(call.method, params);
    if (tile["picture"]["data"].get_ref<const std::string&>().size() > kMaxImageBytes) continue;
    if (step > 1)
      call.more += text(
          "Reduced: the picture's pixel [x, y] is the mean of {0}x{0} texels from [{1}+{0}x, {2}+{0}{3}]. A smaller "
          "\"region\" shows each. ",
          step, region[0], region[1], params.value("flip", false) ? "(height-1-y)" : "y");
    tile.update({{"region", region}, {"wholeImage", std::move(statistics["channels"])}});
    return tile;
  }
}

Json listInsights(Call& call) { return withLostPlugins(call, call.ask(call.method, call.params)); }

Json debugShader(Call& call) {
  Json run = call.ask(call.method, call.params);
  Json previous = Json::object();
  for (Json& step : run["steps"])
    for (const char* name : {"file", "function"})
      if (std::exchange(previous[name], step[name]) == step[name]) step.erase(name);
  if (run["runs"].size() == 1) run.erase("run");
  return run;
}

Json tellHistory(Call& call) {
  Json history = call.ask(call.method, call.params);
  if (history["total"] > history["events"].size())
    call.more += text("These are the last {} of {} events; raise \"latest\" for the others. ", history["events"].size(),
                      history["total"].get<uint64_t>());
  return history;
}

Json tryEdit(Call& call) {
  Json& params = call.params;
  if (const Json change = only(call.arguments, "replace with"); !change.empty()) {
    if (change.size() < 2 || params.contains("text") || !params.contains("shader"))
      fail(ErrorCode::InvalidParams, R"("replace" goes with "with" and "shader", and in place of "text")");
    const Json code = call.askOfTrace("shader/code", only(params, "shader file"));
    params.update(only(code, "file"));
    params["text"] = replacedOnce(code["text"], change["replace"], change["with"]);
  }
  Json outcome = call.ask(call.method, params);
  if (outcome["applied"] == false) return outcome;
  try {
    Json& difference = outcome["difference"] = call.askOfTrace("shader/editDifference", Json::object());
    if (difference.contains("image") && difference["differing"] > 0) {
      Json after = call.askOfTrace("shader/editPicture", {{"show", "after"}, {"width", 400}, {"height", 400}});
      call.showPicture(after);
    }
  } catch (const std::exception& error) {
    // The edit is in place, so the reply must not be an error.
    outcome["notCompared"] = error.what();
  }
  return outcome;
}

Json compareOutput(Call& call) {
  Json output = call.ask(call.method, call.params);
  if (!output.contains("first") || !output["first"].contains("image")) return output;
  Json params = only(output["first"], "a b");
  params.update(call.params);
  params.update({{"show", "difference"}, {"width", 400}, {"height", 400}});
  try {
    output.update(call.ask("compare/picture", params));
  } catch (const std::exception& error) {
    output["noPicture"] = error.what();
  }
  return output;
}

Json saveResource(Call& call) {
  call.params["file"] = call.settings.newFile(call.arguments["file"]);
  return call.ask(call.method, call.params);
}

Json giveMore(Call& call) { return call.cuts.rest(call.arguments["cursor"]); }

}  // namespace vkscope::mcp

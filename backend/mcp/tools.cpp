#include "backend/mcp/tools.h"

#include "backend/mcp/actions.h"

namespace vkscope::mcp {
namespace {

constexpr std::string_view kNotInSummary = "hidden devices/name";

Tool captureTool() {
  return {
      .name = "capture",
      .description =
          "Runs a Vulkan program, records a trace in the output folder and opens it. The program is stopped soon after "
          "its trace is ready. Give frames, submits or label; with none, the whole run is recorded.",
      .effect = Effect::Launch,
      .properties = R"json({
        "program": {"type": "string", "description": "A path, or a name on PATH. No shell reads it."},
        "args": {"type": "array", "items": {"type": "string"}},
        "cwd": {"type": "string", "description": "The program's working folder."},
        "env": {"type": "object", "additionalProperties": {"type": "string"}, "description": "Variables to set."},
        "frames": {"type": "string", "description": "From 1, such as \"3\" or \"10-12\"."},
        "submits": {"type": "string", "description": "The same, for a program that presents no frames."},
        "label": {"type": "string", "description": "The name of a queue label."},
        "stacks": {"type": "boolean", "default": true, "description": "Records the source line of each command."},
        "file": {"type": "string", "description": "A new name in the output folder. Without it, the program's."},
        "timeout": {"type": "integer", "minimum": 1, "maximum": 600, "default": 50,
                    "description": "Seconds until the program is stopped."}})json",
      .actions = {{.method = "trace/open",
                   .own = "program* args cwd env frames submits label stacks file timeout",
                   .omit = kNotInSummary,
                   .run = captureProgram}}};
}

Tool openTool() {
  return {.name = "open",
          .description =
              "Opens a .vkscope trace, and gives its id and what it holds. Start here. Several can be open at once.",
          .actions = {{.name = "trace",
                       .method = "trace/open",
                       .about = "Opens the file. With a device it is opened anew, so that two devices can be compared.",
                       .takes = "path device",
                       .omit = kNotInSummary,
                       .run = openTrace},
                      {.name = "verify", .method = "replay/verify", .takes = "validate", .omit = "device/apiVersion"},
                      {.name = "devices", .method = "devices/list"},
                      {.name = "close", .method = "trace/close"}}};
}

Tool browseTool() {
  return {
      .name = "browse",
      .description =
          "Lists the trace as a tree, with commands, api_calls, resources, performance and insights at its root. A "
          "draw's children are its pipeline, its stages with their bindings, and its attachments. With filter or "
          "kind it searches at every depth. A row's node or resource is what other tools take; they also take a "
          "path from the root, such as /commands/NODE/color0.",
      .properties =
          R"json({"path": "Such as /resources, a node's path, NODE/fragment or @resource. A row's name is the next step."})json",
      .actions = {{.method = "browse/find",
                   .takes = "path filter kind offset limit",
                   .defaults = R"({"limit": 40})",
                   .list = "rows",
                   .omit = "item/name",
                   .run = browseTree}}};
}

Tool inspectTool() {
  return {
      .name = "inspect",
      .description =
          "Reads one thing exactly: a command's state and arguments, a buffer as a typed table or a tensor, a texel, a "
          "shader's source, a draw's vertices, a pass's dependencies, a resource's uses, or memory.",
      .properties = R"json({
        "path": "As in `browse`.",
        "resource": "An id, a debug name, or a slot at the node (`color0`, `depth`).",
        "at": "A node's path: the contents are those just after it, and a buffer has the types that its shaders give it. Without it, the last.",
        "source": "Which of the command's slots gives the types, such as `0.2` or `vertex0`.",
        "aspect": "Such as `depth` or `stencil`.",
        "index": "Of a tensor: one for each axis. The last two are ignored, being the rows and columns.",
        "file": "One of the shader's `files`.",
        "item": "The path of a pass, or of a command in it.",
        "node": "A draw's path; for memory, any node's."})json",
      .actions = {
          {.name = "item",
           .method = "browse/info",
           .about = "Gives the facts about any item of the tree, such as a command's state.",
           .takes = "path offset limit",
           .defaults = R"({"limit": 100})",
           .list = "facts",
           .omit = "item/name",
           .run = describeItem},
          {.name = "buffer",
           .method = "buffers/page",
           .about = "Gives rows and columns of a buffer, in its shader's types, in a layout, or as a tensor.",
           .takes =
               "resource at view.source view.member view.layout view.dtype view.shape index=view.slice view.byteOffset "
               "view.byteSize row rows column columns",
           .defaults = R"({"rows": 16, "columns": 32})",
           .list = "rows",
           .offset = "row",
           .total = "totalRows",
           .omit = "rows/texts rows/offsets rows/sizes passesRun",
           .run = readBuffer},
          {.name = "search",
           .method = "buffers/find",
           .takes = "resource at view.source view.member view.layout view.dtype view.shape view.byteOffset "
                    "view.byteSize test after most",
           .defaults = R"({"most": 10})"},
          {.name = "texel",
           .method = "textures/texel",
           .takes = "resource at pixel mip layer aspect slice sample",
           .omit = "source/passesRun"},
          {.name = "source",
           .method = "shader/code",
           .takes = "shader form file offset limit",
           .defaults = R"({"limit": 200})",
           .list = "lines",
           .omit = "text",
           .run = readSource},
          {.name = "vertices",
           .method = "geometry/vertices",
           .takes = "node side only offset limit",
           .defaults = R"({"limit": 12})",
           .list = "vertices",
           .run = readVertices},
          {.name = "dependencies",
           .method = "dependencies/explain",
           .about = "Gives what a pass reads and writes, the passes that feed it, and those that it feeds.",
           .takes = "item",
           .defaults = R"({"view": {"folding": "open"}})",
           .omit = "resources/id resources/image resources/pinned resources/thumbnail producers/resourceId "
                   "consumers/resourceId producerCards consumerCards edges",
           .bytes = 4000},
          {.name = "uses",
           .method = "resource/uses",
           .takes = "resource at writes offset limit",
           .defaults = R"({"limit": 20})",
           .list = "uses",
           .omit = "before"},
          {.name = "memory",
           .method = "memory/resources",
           .about = "Lists buffers and images with their memory, the largest first.",
           .takes = "filter node used offset limit",
           .defaults = R"({"limit": 15, "sortBy": "size"})",
           .list = "resources",
           .omit = "resources/bindings resources/node resources/lastUse resources/framesSinceUse resources/cpuAccess "
                   "resources/image/depth"}}};
}

Tool imageTool() {
  return {.name = "image",
          .description =
              "Shows an image as it is after a command, with each channel's range and count of NaNs. With no "
              "arguments, the "
              "program's last picture. NaN is magenta, infinity yellow and minus infinity cyan.",
          .properties = R"json({
        "resource": {"type": "string",
                     "description": "An id, a debug name, or a slot at the node. Without it, `color0` at the node."},
        "aspect": "Such as `depth` or `stencil`.",
        "range": "The values to show as black and as white. Without it, the format's own.",
        "fit": {"type": "boolean", "description": "Takes the range from the image's values. Good for depth."},
        "region": {"type": "array", "items": {"type": "integer", "minimum": 0}, "minItems": 4, "maxItems": 4,
                   "description": "`[x, y, width, height]` in texels. Without it, all."},
        "maxSize": {"type": "integer", "minimum": 32, "maximum": 1024, "default": 640,
                    "description": "The picture's longer side, at most."}})json",
          .actions = {{.method = "textures/tile",
                       .takes = "at channels range exposure flip mip layer aspect slice sample",
                       .own = "resource region maxSize fit",
                       .omit = "source/passesRun wholeImage/histogram",
                       .run = showImage}}};
}

Tool profileTool() {
  return {
      .name = "profile",
      .description =
          "Says where GPU time goes, the costliest first: by pass, then by command, pipeline, source line or pixel. "
          "The first call replays the trace many times. lowNs and highNs give a time's spread.",
      .properties = R"json({"node": "A pass's path; for lines and heatMap, also a command's."})json",
      .actions = {{.name = "passes",
                   .method = "profiling/passes",
                   .takes = "sortBy afresh offset limit",
                   .defaults = R"({"sortBy": "time", "limit": 12})",
                   .list = "rows"},
                  {.name = "commands",
                   .method = "profiling/commands",
                   .takes = "node sortBy offset limit",
                   .defaults = R"({"sortBy": "time", "limit": 12})",
                   .list = "rows",
                   .omit = "rows/kind rows/pipeline"},
                  {.name = "pipelines",
                   .method = "profiling/pipelines",
                   .takes = "offset limit",
                   .defaults = R"({"limit": 12})",
                   .list = "rows"},
                  {.name = "lines",
                   .method = "profiling/lines",
                   .takes = "node offset limit",
                   .defaults = R"({"limit": 12})",
                   .list = "lines",
                   .omit = "lines/fileId lines/kinds lines/dataTypes lines/shaders files shaders"},
                  {.name = "heatMap",
                   .method = "profiling/heatMap",
                   .about = "Shows what each pixel or invocation cost, as a picture.",
                   .takes = "node metric",
                   .defaults = R"({"maxWidth": 400, "maxHeight": 400})",
                   .omit = "histogram colors"}}};
}

Tool insightsTool() {
  return {.name = "insights",
          .description =
              "Lists wasted memory, bandwidth and time, and misuse of the API, each with advice. It needs no device, "
              "unless prove is set.",
          .actions = {{.method = "insights/list",
                       .takes = "category rule under resource id prove measure maxPlaces offset limit",
                       .defaults = R"({"limit": 10, "maxPlaces": 2})",
                       .list = "insights",
                       .omit = "insights/node insights/nodeLabel insights/resource insights/resourceId insights/pass "
                               "insights/passLabel insights/source insights/places/resourceId "
                               "insights/places/source/function insights/relatedResources/id revision",
                       .run = listInsights}}};
}

Tool debugTool() {
  return {
      .name = "debug",
      .description =
          "Shows what shaders computed on the device: one invocation line by line, the first NaN, or accesses out of "
          "bounds. A fault's `debug` holds the arguments that show its run, and its `step` is the offset there.",
      .actions = {
          {.name = "run",
           .method = "shader/debug",
           .about = "Gives each line that one invocation ran, with the values that it read and wrote. A step "
                    "names its file and function only when they change.",
           .takes = "node stage pixel sample primitive vertex instance invocation run logs line file offset limit",
           .defaults = R"({"limit": 40})",
           .list = "steps",
           .omit = "steps/types steps/depth steps/caller",
           .run = debugShader},
          {.name = "firstNaN", .method = "shader/firstNaN", .takes = "infinities"},
          {.name = "outOfBounds", .method = "shader/outOfBounds", .takes = "commands locate"}}};
}

Tool whyTool() {
  return {
      .name = "why",
      .description =
          "Explains a wrong result: where a pixel's or a buffer's value came from, all that touched a pixel, or why a "
          "draw cannot be seen. To go further back, give an input's `place` as the arguments.",
      .properties = R"json({"pixel": "Of an image: `[x, y]` from the top left."})json",
      .actions = {
          {.name = "value",
           .method = "value/origin",
           .takes = "place.resource place.at place.before place.pixel place.mip place.layer place.aspect "
                    "place.slice place.sample place.channels place.offset place.size place.location "
                    "place.primitive place.vertex place.instance depth",
           .omit = "origins/place origins/inputs/title origins/inputs/source/function origins/inputs/source/text"},
          {.name = "history",
           .method = "pixel/history",
           .takes = "resource at pixel mip layer aspect slice sample latest",
           .defaults = R"({"latest": 12})",
           .omit = "events/beforeColor events/afterColor",
           .run = tellHistory},
          {.name = "invisible", .method = "draw/visibility", .takes = "node", .omit = "stages/stage"}}};
}

Tool editTool() {
  return {
      .name = "edit",
      .description =
          "Tries a change to a shader without building the program again. Every tool then sees the edited trace, until "
          "it is reverted. No file changes.",
      .effect = Effect::Session,
      .properties = R"json({
        "shader": "The `shader` of a reply of `debug` or `why`, or a stage's resource in `browse`.",
        "replace": {"type": "string", "description": "A text that the shader's present source has once."},
        "with": {"type": "string", "description": "What takes its place."}})json",
      .actions = {
          {.name = "try",
           .method = "shader/edit",
           .about = "Compiles a replacement, a whole text or a file on disk. Gives the compiler's errors, or how "
                    "the program's output changed, with its new picture.",
           .takes = "shader node stage file text",
           .own = "replace with",
           .run = tryEdit},
          {.name = "time", .method = "shader/editTime"},
          {.name = "revert", .method = "shader/revert", .takes = "shader"}}};
}

Tool compareTool() {
  return {.name = "compare",
          .description =
              "Compares two open traces: trace is side A, and other side B. For two devices, open one file twice, each "
              "with its device, and ask for output.",
          .properties = R"json({"a": "A change's `shaderA`.", "b": "Its `shaderB`.", "other": "Side B's id."})json",
          .actions = {{.name = "changes",
                       .method = "compare/changes",
                       .takes = "other* offset limit",
                       .defaults = R"({"limit": 20})",
                       .list = "changes",
                       .omit = "changes/row changes/name changes/a changes/b changes/nodeA/kind changes/nodeB/kind"},
                      {.name = "shader",
                       .method = "compare/shader",
                       .takes = "other* a b offset limit",
                       .defaults = R"({"limit": 60})",
                       .list = "lines"},
                      {.name = "resources",
                       .method = "compare/resources",
                       .takes = "other* offset limit",
                       .defaults = R"({"limit": 20})",
                       .list = "resources"},
                      {.name = "output",
                       .method = "compare/output",
                       .about = "Replays both, and finds the first command whose output differs. In its picture, "
                                "unchanged pixels are black. With no `first`, all agree.",
                       .takes = "other* tolerance",
                       .omit = "replays first/row last/row",
                       .run = compareOutput},
                      {.name = "times",
                       .method = "compare/times",
                       .takes = "other* offset limit",
                       .defaults = R"({"limit": 8})",
                       .list = "passes",
                       .omit = "passes/row passes/nodeA passes/nodeB/kind passes/nodeB/label"}}};
}

Tool saveTool() {
  return {
      .name = "save",
      .description = "Writes all of a buffer, an image or a shader to a new file in the output folder, for scripts.",
      .effect = Effect::NewFile,
      .properties = R"json({
            "file": {"type": "string", "description": "A new name, with no folder. It ends in .bin, .npy, .csv, .png, .exr or .spv."},
            "layout": "For a buffer: this, `source`, `dtype` and `shape` are as in `inspect`."})json",
      .actions = {{.method = "resource/save",
                   .takes = "resource at mip layer aspect slice source layout dtype shape",
                   .own = "file*",
                   .run = saveResource}}};
}

Tool moreTool() {
  return {.name = "more",
          .description = R"(Gives what a reply left out where it has {"cut": COUNT, "cursor": N}.)",
          .properties = R"({"cursor": {"type": "integer", "minimum": 1}})",
          .actions = {{.own = "cursor*", .run = giveMore}}};
}

}  // namespace

const std::vector<Tool>& allTools() {
  static const std::vector<Tool> kTools{openTool(),    captureTool(),  browseTool(), inspectTool(), imageTool(),
                                        profileTool(), insightsTool(), debugTool(),  whyTool(),     editTool(),
                                        compareTool(), saveTool(),     moreTool()};
  return kTools;
}

}  // namespace vkscope::mcp

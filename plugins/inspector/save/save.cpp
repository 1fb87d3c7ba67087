// `resource/save`: chooses a format by the file's name and the kind of resource, and writes what it makes.
#include <algorithm>
#include <filesystem>

#include "plugins/inspector/inspector.h"
#include "plugins/inspector/save/saved_resource.h"
#include "plugins/sdk/contents.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/terms.h"
#include "replay/base/utf8.h"

namespace vkscope::plugins::inspector {
namespace {

using Of = SaveFormat::Of;

// ".png, .exr or .bin"
std::string listExtensions(std::optional<Of> of) {
  std::vector<std::string_view> all;
  for (const SaveFormat& format : saveFormats())
    if ((!of || format.of == of) && !std::ranges::count(all, format.extension)) all.push_back(format.extension);
  std::string list(all.front());
  for (size_t i = 1; i < all.size(); ++i) list.append(i + 1 == all.size() ? " or " : ", ").append(all[i]);
  return list;
}

const SaveFormat& chooseFormat(Context& context, const protocol::SaveResourceParams& params) {
  const std::string extension = fold(std::filesystem::path(params.file).extension().native());
  const std::span<const SaveFormat> formats = saveFormats();
  const auto first = std::ranges::find(formats, extension, &SaveFormat::extension);
  if (first == formats.end())
    fail(ErrorCode::InvalidParams, "cannot tell the format of \"{}\": end its name with {}", params.file,
         listExtensions(std::nullopt));
  if (first->of == Of::Other) return *first;

  const model::Model& model = context.session(params.trace).model();
  const auto hasName = [&](const model::Resource& each) { return model.debugName(each.id) == params.resource; };
  if ((params.resource == "inputs" || params.resource == "outputs") && std::ranges::none_of(model.resources(), hasName))
    fail(ErrorCode::InvalidParams, "a draw's {} are geometry: save them as .obj", params.resource);
  const SavedResource named(context, params);
  const Of of = named.resource().image ? Of::Image : Of::Buffer;
  for (const SaveFormat& format : formats)
    if (format.extension == extension && format.of == of) return format;
  fail(ErrorCode::InvalidParams, "\"{}\" is {}: save it as {}", model.nameOf(named.resource().id),
       of == Of::Image ? "an image" : "a buffer, which has no picture", listExtensions(of));
}

protocol::SavedFile saveResource(Context& context, const protocol::SaveResourceParams& params) {
  const Session& session = context.session(params.trace);
  const SaveFormat& format = chooseFormat(context, params);
  if (format.extension != ".png" && (params.channels || params.range || params.exposure != 0 || params.flip))
    fail(ErrorCode::InvalidParams,
         "channels, range, exposure and flip are for a .png; a {} file holds the values as they are", format.extension);
  if ((format.of != Of::Buffer || format.extension == ".bin") &&
      (params.layout || params.packing || params.member || params.dtype || params.shape || params.strides))
    fail(ErrorCode::InvalidParams, "a layout or a tensor is for a buffer that is saved as .npy or .csv");
  if (format.of != Of::Buffer && (params.source || params.byteOffset || params.byteSize))
    fail(ErrorCode::InvalidParams, "a binding, an offset and a size are for a buffer");
  // Only the folder, since the file's own name may be meant for a new one.
  const std::filesystem::path given = params.file;
  const std::string file = std::filesystem::path(pathOnDisk(given.parent_path())) / given.filename();
  refuseTraceItself(session, file);

  Saving saving = format.make(context, params);
  writeWholeFile(file, saving.contents);
  saving.saved.file = params.file;
  saving.saved.bytes = saving.contents.size();
  return std::move(saving.saved);
}

}  // namespace

void addSaveMethods(Methods& methods) { methods.add<protocol::SaveResource>(saveResource); }

}  // namespace vkscope::plugins::inspector

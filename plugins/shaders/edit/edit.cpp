// shader/edit, shader/revert and shader/edits.
#include "plugins/shaders/edit/edit.h"

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <list>

#include "plugins/sdk/pipelines.h"
#include "plugins/sdk/shader_names.h"
#include "plugins/shaders/edit/fit.h"
#include "plugins/shaders/edit/targets.h"
#include "protocol/parts/profiling.h"
#include "replay/base/process.h"
#include "replay/engine/comparing_tasks.h"
#include "replay/engine/task.h"
#include "replay/spirv/assembly.h"

namespace vkscope::plugins::shaders {
namespace {

using Clock = std::chrono::steady_clock;
using protocol::EditLanguage;

constexpr const char* kPatienceVariable = "VKSCOPE_EDIT_SECONDS";
// An edit may take this many times as long as the whole unedited trace.
constexpr int kSlowest = 4;
constexpr std::chrono::milliseconds kTick{50};
constexpr const char* kUnnamed = "edited shader";

// Requests that depend on the edits take their turns in the order in which they came.
class Turn {
 public:
  Turn(Context& context, const std::optional<std::string>& trace, bool isEdit = false)
      : queue_(context.session(trace).unedited().state<Queue>()), isEdit_(isEdit) {
    std::unique_lock lock(queue_.mutex);
    queue_.turns.push_back(this);
    lock.unlock();
    const Monitor& monitor = context.beginLongWork();
    while (!isNext()) {
      if (!monitor.cancelled()) continue;
      leave();
      fail(ErrorCode::Cancelled, "cancelled");
    }
    session_ = context.session(trace).current();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { leave(); }

  const std::shared_ptr<Session>& session() const { return session_; }

  // The trace is closed, and no request waits to see what the edits do.
  bool isInVain(const Sessions& sessions) const {
    if (std::ranges::count(sessions.all(), session_->id(), &Session::id) > 0) return false;
    const std::scoped_lock lock(queue_.mutex);
    return std::ranges::all_of(queue_.turns, &Turn::isEdit_);
  }

 private:
  struct Queue {
    std::mutex mutex;
    std::condition_variable shortened;
    std::list<const Turn*> turns;
  };

  // It waits a little for that.
  bool isNext() const {
    std::unique_lock lock(queue_.mutex);
    return queue_.shortened.wait_for(lock, kTick, [&] { return queue_.turns.front() == this; });
  }

  void leave() const {
    const std::scoped_lock lock(queue_.mutex);
    queue_.turns.remove(this);
    queue_.shortened.notify_all();
  }

  Queue& queue_;
  bool isEdit_;
  std::shared_ptr<Session> session_;
};

bool hasErrors(const Diagnostics& all) {
  return std::ranges::count(all, "error", &protocol::EditDiagnostic::severity) > 0;
}

// Shaders that share a file say the same of it.
void addNew(Diagnostics& all, const Diagnostics& more) {
  const auto key = [](const auto& each) { return std::tie(each.message, each.file, each.line); };
  for (const protocol::EditDiagnostic& each : more)
    if (std::ranges::none_of(all, [&](const auto& known) { return key(known) == key(each); })) all.push_back(each);
}

// With no byte order mark, and one kind of line end. False for what is no text.
bool tidy(std::string& contents) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string tidied;
  for (size_t i = contents.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0; i < contents.size(); ++i)
    if (contents[i] != '\r' || contents[i + 1] != '\n') tidied += contents[i] == '\r' ? '\n' : contents[i];
  contents = std::move(tidied);
  return contents.find('\0') == std::string::npos;
}

// Non-semantic instructions never reach the driver, and some compilers get them wrong.
std::optional<std::string> whyInvalid(const model::Model& model, std::span<const uint32_t> code, uint32_t minor) {
  std::optional<spirv::Module> module = spirv::Module::parse(code);
  if (!module) return "an instruction runs past the end";
  module->stripNonSemantic();
  for (const model::CapturedDevice& device : model.devices())
    minor = std::max(minor, VK_API_VERSION_MINOR(device.description->instanceVersion));
  return spirv::whyInvalid(module->words(), minor);
}

// What the program's own shader lacks too is no fault of the edit's.
std::optional<std::string> firstLack(Session& original, const model::ShaderStage& stage, const spirv::Words& code,
                                     const Monitor& monitor) {
  const auto lacksOf = [&](std::span<const uint32_t> words) {
    const engine::ShaderLacksTask task{{words.begin(), words.end()}, stage.stage, std::string(stage.entryPoint)};
    return engine::runTask(*original.worker(), task, monitor);
  };
  for (const std::string& lack : lacksOf(code))
    if (!std::ranges::count(lacksOf(stage.code), lack)) return lack;
  return std::nullopt;
}

// Nothing when it fails, or is the trace's own again.
std::optional<Edit> makeEdit(Session& original, const Shaders::Shader& shader, Edit edit, const std::string& file,
                             bool isFirst, Diagnostics& diagnostics, const Monitor& monitor) {
  if (isCompiled(edit.language) && edit.source.edited.empty() && edit.source.main == shader.source.main)
    return std::nullopt;
  Compiled compiled = compile(edit.source, file, edit.language, shader.stage, monitor);
  addNew(diagnostics, compiled.diagnostics);
  if (compiled.code.empty() || std::ranges::equal(compiled.code, shader.stage.code)) return std::nullopt;
  if (const auto why = whyInvalid(original.model(), compiled.code, vulkanMinorFor(shader.stage.code))) {
    addNew(diagnostics, {errorSaying(text("spirv-val refuses the shader: {}", *why))});
    return std::nullopt;
  }
  if (const auto lack = firstLack(original, shader.stage, compiled.code, monitor)) {
    addNew(diagnostics,
           {errorSaying(text("The edit needs {}, which the device lacks or the program did not enable.", *lack))});
    return std::nullopt;
  }
  const Source& own = shader.source;
  if (isFirst && isCompiled(edit.language) && own.text(own.main) && own.main == edit.source.main &&
      !isSameProgram(compile(own, own.main, edit.language, shader.stage, monitor).code, shader.stage.code))
    addNew(diagnostics, {warningSaying(text("The unedited {} does not compile to the trace's code here. The program "
                                            "may use another compiler, an optimiser, or macros that it did not record, "
                                            "so not every difference need come from the edit.",
                                            own.main))});
  edit.code = std::move(compiled.code);
  return edit;
}

// Null with no edits.
std::shared_ptr<Session> sessionWith(Session& original, Edits edits) {
  if (edits.empty()) return nullptr;
  model::CodeEdits codes;
  for (const auto& [shader, edit] : edits) {
    const std::span<const uint32_t> own = original.state<Shaders>().all[shader].stage.code;
    codes.push_back({{own.begin(), own.end()}, edit.code});
  }
  auto session = std::make_shared<Session>(original, std::move(codes));
  session->state<Edits>() = std::move(edits);
  return session;
}

std::chrono::seconds patience() {
  const std::string value = environmentVariable(kPatienceVariable).value_or("10");
  uint32_t seconds = 0;
  const auto [end, problem] = std::from_chars(value.data(), value.data() + value.size(), seconds);
  if (problem != std::errc() || end != value.data() + value.size() || !seconds)
    fail(ErrorCode::InvalidParams, "{} must be a whole number from 1 up, not \"{}\"", kPatienceVariable, value);
  return std::chrono::seconds(seconds);
}

// Why the whole trace does not replay on that worker, which is stopped when it gets nowhere for so long.
std::optional<std::string> whyNoReplay(engine::Worker& worker, std::chrono::seconds limit, const Monitor& monitor) {
  Clock::time_point lastBeat = Clock::now();
  const Monitor watch{[&](const std::string&, double fraction) {
                        lastBeat = Clock::now();
                        monitor.progress("Replaying with the edit", fraction);
                      },
                      [&] { return monitor.cancelled() || Clock::now() - lastBeat > limit; }};
  try {
    engine::runTask(worker, engine::WholeRunTask{}, watch);
    return std::nullopt;
  } catch (const Error& error) {
    if (monitor.cancelled()) throw;
    if (error.code() != ErrorCode::Cancelled) return text("The replay fails with this edit: {}", error.what());
    return text("The edit may never end: its replay got nowhere for {}, and was stopped. Set {} to wait longer.",
                counted(limit.count(), "second"), kPatienceVariable);
  }
}

// The edit is blamed only if the unedited trace replays, and much sooner. If that fails too, so does the request.
std::optional<std::string> whyNoReplay(Session& edited, const Monitor& monitor) {
  const std::chrono::seconds limit = patience();
  std::optional<std::string> why = whyNoReplay(*edited.worker(), limit, monitor);
  if (!why) return why;
  // A new worker, since the edit's had to start and compile too.
  engine::Worker control(&edited.unedited().model(), {.device = edited.device()});
  const Clock::time_point start = Clock::now();
  engine::runTask(control, engine::WholeRunTask{}, monitor);
  const auto fair = std::chrono::ceil<std::chrono::seconds>(kSlowest * (Clock::now() - start));
  return fair > limit ? whyNoReplay(*edited.worker(), fair, monitor) : why;
}

// A trace that was profiled is profiled again.
void makeCurrent(Context& context, const std::shared_ptr<Session>& old, std::shared_ptr<Session> edited) {
  Context before(context, old);
  const protocol::ProfileStatus profile = before.call<protocol::GetProfileStatus>({});
  old->makeCurrent(std::move(edited));
  const std::shared_ptr<Session> now = old->current();
  context.announce<protocol::ShaderEdited>({now->id(), now->editRevision(), now->edits().size()});
  Context after(context, now);
  if (profile.state == protocol::ProfileState::Running || profile.profile) {
    after.call<protocol::StartProfile>({.commands = false});
  } else {
    context.announce<protocol::ProfileChanged>({now->id(), after.call<protocol::GetProfileStatus>({})});
  }
}

// A text that changes no code counts too, since the next edit starts from it.
bool isSame(const Edits& one, const Edits& other) {
  const auto key = [](const Edits::value_type& each) {
    return std::tie(each.first, each.second.code, each.second.source.edited);
  };
  return std::ranges::equal(one, other, {}, key, key);
}

// The user's text in the place of one of the shader's files, or of all of them. Gives that file's name.
std::string giveText(Edit& edit, std::string name, const std::string& contents,
                     const std::optional<std::string>& path) {
  Source& source = edit.source;
  if (name.empty()) name = kUnnamed;
  if (!isCompiled(edit.language)) {
    source.edited = {{name, contents}};
    return name;
  }
  if (!std::ranges::count(source.names(), name)) {
    source.edited.erase(source.main);
    source.main = name;
  }
  source.replace(name, contents);
  if (std::error_code unknown; path && std::filesystem::is_regular_file(*path, unknown))
    source.onDisk.emplace(name, std::filesystem::absolute(*path));
  return name;
}

protocol::EditOutcome editShader(Context& context, const protocol::EditShaderParams& params) {
  if (!params.text && !params.file) fail(ErrorCode::InvalidParams, R"(give the new "text", or a "file" that holds it)");
  const Turn turn(context, params.trace, true);
  const Monitor& request = context.beginLongWork();
  const Monitor monitor{request.progress, [&] { return request.cancelled() || turn.isInVain(context.sessions()); }};
  Session& session = *turn.session();
  const Shaders& shaders = session.unedited().state<Shaders>();
  const Finder finder(context, session);
  const Finder::Targets targets = finder.targetsOf(params);
  const std::string given = params.text ? *params.text : readSourceFile(params.file.value_or(""));
  std::string tidied = given;
  const bool isText = tidy(tidied);

  protocol::EditOutcome outcome{.revision = session.editRevision()};
  Edits edits = session.state<Edits>();
  std::set<std::string> names;
  for (const auto& [place, file] : targets) {
    const Shaders::Shader& shader = shaders.all[place];
    monitor.progress(text("Compiling {}", shader.name.id), double(outcome.shaders.size()) / double(targets.size()));
    outcome.shaders.push_back(shader.name);
    Edit edit{finder.sourceOf(place)};
    edit.language = params.language.value_or(languageOf(isText ? tidied : given, file, edit.source));
    // An include is in the language of the shader around it.
    const bool isInclude = file != edit.source.main && std::ranges::count(edit.source.names(), file);
    if (const std::string* main = edit.source.text(edit.source.main); isInclude && !params.language)
      edit.language = languageOf(main ? *main : "", edit.source.main, edit.source);
    if (!isText && edit.language != EditLanguage::Spirv) {
      addNew(outcome.diagnostics,
             {errorSaying("This is neither SPIR-V nor UTF-8 text. If it is UTF-16, save it as UTF-8.")});
      continue;
    }
    // An include may well be.
    if (!isInclude && tidied.find_first_not_of(" \t\n") == std::string::npos) {
      addNew(outcome.diagnostics, {errorSaying(text("The shader's {} is empty.", params.text ? "text" : "file"))});
      continue;
    }
    const std::string name = giveText(edit, file, edit.language == EditLanguage::Spirv ? given : tidied, params.file);
    names.insert(name);
    const bool isFirst = edits.erase(place) == 0;
    if (auto made = makeEdit(session.unedited(), shader, std::move(edit), name, isFirst, outcome.diagnostics, monitor))
      edits.emplace(place, std::move(*made));
  }

  if (!hasErrors(outcome.diagnostics) && !isSame(edits, session.state<Edits>())) {
    const std::shared_ptr<Session> edited = sessionWith(session.unedited(), std::move(edits));
    if (edited) addNew(outcome.diagnostics, checkFit(*edited));
    if (edited && !hasErrors(outcome.diagnostics))
      if (const auto why = whyNoReplay(*edited, monitor)) outcome.diagnostics.push_back(errorSaying(*why));
    if (!hasErrors(outcome.diagnostics)) makeCurrent(context, turn.session(), edited);
  }
  outcome.applied = !hasErrors(outcome.diagnostics);
  outcome.revision = session.editRevision();
  for (protocol::EditDiagnostic& each : outcome.diagnostics)
    if (!each.file || names.contains(*each.file)) each.file = params.file;
  return outcome;
}

protocol::ShaderEdits describeEdits(Context& context, Session& session) {
  protocol::ShaderEdits list{.files = Finder(context, session).files(), .revision = session.editRevision()};
  for (const auto& [place, edit] : session.state<Edits>()) {
    const Shaders::Shader& shader = session.unedited().state<Shaders>().all[place];
    protocol::ShaderEdit described{.shader = shader.name, .users = shader.users, .language = edit.language};
    for (const auto& [name, contents] : edit.source.edited)
      if (edit.language != EditLanguage::Spirv)
        described.files.push_back({isCompiled(edit.language) ? name : "", contents});
    list.edits.push_back(std::move(described));
  }
  return list;
}

protocol::ShaderEdits listEdits(Context& context, const protocol::ListShaderEditsParams& params) {
  return describeEdits(context, context.session(params.trace));
}

protocol::ShaderEdits revertShader(Context& context, const protocol::RevertShaderParams& params) {
  const Turn turn(context, params.trace);
  Session& session = *turn.session();
  const Finder finder(context, session);
  Edits edits = session.state<Edits>();
  if (params.shader) {
    edits.erase(finder.named(*params.shader));
  } else if (params.file) {
    for (const auto& [shader, file] : finder.targetsOf({.file = params.file}))
      if (edits.contains(shader) && edits.at(shader).source.edited.contains(file)) edits.erase(shader);
  } else {
    edits.clear();
  }
  if (edits.size() == session.state<Edits>().size()) return describeEdits(context, session);
  const std::shared_ptr<Session> edited = sessionWith(session.unedited(), std::move(edits));
  if (const Diagnostics misfits = edited ? checkFit(*edited) : Diagnostics(); hasErrors(misfits))
    fail(ErrorCode::InvalidParams, "another edit needs this one, so revert that first. {}", misfits[0].message);
  makeCurrent(context, turn.session(), edited);
  return describeEdits(context, *session.current());
}

}  // namespace

std::shared_ptr<Session> sessionAfterEdits(Context& context, const std::optional<std::string>& trace) {
  return Turn(context, trace).session();
}

void addEditMethods(Methods& methods) {
  methods.add<protocol::EditShader>(editShader);
  methods.add<protocol::RevertShader>(revertShader);
  methods.add<protocol::ListShaderEdits>(listEdits);
  addEditEffectMethods(methods);
}

}  // namespace vkscope::plugins::shaders

// The worker program: it answers its backend's requests, one at a time, until the backend goes.

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "replay/engine/fit.h"
#include "replay/engine/packing.h"
#include "replay/engine/run_plan.h"
#include "replay/engine/verify.h"
#include "replay/engine/worker.h"

namespace vkscope::engine {
namespace {

model::CodeEdits readEdits() {
  const File file(dup(kEditsDescriptor), "the edited shaders");
  Bytes packed(file.size());
  file.readAt(0, packed.data(), packed.size());
  model::CodeEdits edits;
  for (ByteSpan rest = packed; !rest.empty();) {
    unpack(rest, edits.emplace_back().original);
    unpack(rest, edits.back().code);
  }
  return edits;
}

// Makes each thing when a request first needs it. The device and validation are those of that request.
class Engine {
 public:
  Engine(const char* traceName, Activity& activity) : traceName_(traceName), activity_(activity) {}

  Reply answer(const Request& request) {
    Reply reply;
    if (traceName_ && !table_) {
      model_ = std::make_unique<model::Model>(File(dup(kTraceDescriptor), traceName_));
      edits_ = readEdits();
      model::replaceCode(*model_, edits_);
      table_ = std::make_unique<model::AccessTable>(*model_);
    }
    if (!instance_) instance_ = std::make_unique<Instance>(instanceVersion(), request.validate, activity_);
    if (request.kind == Request::Kind::Devices) {
      reply.devices = rankDevices(*instance_, model_.get(), table_.get());
      return reply;
    }

    if (request.kind == Request::Kind::ChosenDevice) {
      reply.devices = {replayer_ ? device_
                                 : chooseDevice(rankDevices(*instance_, model_.get(), table_.get()), request.device)};
      return reply;
    }

    if (!replayer_) {
      device_ = chooseDevice(rankDevices(*instance_, model_.get(), table_.get()), request.device);
      replayer_ =
          std::make_unique<Replayer>(*model_, *instance_, instance_->devices()[std::stoul(device_.id)], activity_);
      seeker_ = std::make_unique<Seeker>(*model_, *table_, *replayer_, activity_);
      prover_ = std::make_unique<Prover>(*model_, *table_, *replayer_);
    }
    seeker_->checkpoints().setBudget(request.checkpointBytes);
    if (request.kind == Request::Kind::Run) {
      reply.result = runPlan(*model_, *table_, *replayer_, *seeker_, *prover_, request.plan);
      // Edited shaders are meant to differ.
      const auto isExpected = [](const std::string& each) { return each.find(kNotAsProduced) != std::string::npos; };
      if (!edits_.empty()) std::erase_if(reply.result.warnings, isExpected);
      return reply;
    }
    seeker_->forget();
    std::vector<ValidationMessage> messages;
    reply.verification = verify(*model_, *table_, *replayer_, activity_, device_.fit.value(),
                                [&] { messages = instance_->takeMessages(); });
    reply.verification.device = device_;
    reply.verification.validation = std::move(messages);
    return reply;
  }

  CheckpointUse checkpointUse() const { return seeker_ ? seeker_->checkpoints().use() : CheckpointUse(); }

 private:
  // The program's own, since it decides what shaders and calls mean; our own calls need 1.1.
  uint32_t instanceVersion() const {
    uint32_t version = VK_API_VERSION_1_1;
    if (model_)
      for (const model::CapturedDevice& device : model_->devices())
        version = std::max(version, device.description->instanceVersion);
    return version;
  }

  const char* traceName_;
  Activity& activity_;
  model::CodeEdits edits_;
  std::unique_ptr<model::Model> model_;
  std::unique_ptr<model::AccessTable> table_;
  std::unique_ptr<Instance> instance_;
  DeviceInfo device_;
  std::unique_ptr<Replayer> replayer_;
  std::unique_ptr<Seeker> seeker_;
  std::unique_ptr<Prover> prover_;
};

[[noreturn]] void serve(const char* traceName) {
  // Ctrl-C is for the backend to handle. When the backend goes, so do we, even from inside a driver that hangs.
  std::signal(SIGINT, SIG_IGN);
  std::thread([] {
    pollfd gone{kSocketDescriptor, POLLRDHUP, 0};
    while (poll(&gone, 1, -1) <= 0) {
    }
    _exit(0);
  }).detach();

  const File socket(kSocketDescriptor, "the backend's socket");
  Engine engine(traceName, *Activity::map(File(kActivityDescriptor, "the backend's page")));
  while (const std::optional<Request> request = receiveRequest(socket)) {
    Reply reply;
    try {
      reply = engine.answer(*request);
    } catch (const Error& error) {
      reply = {error.code(), error.what()};
    } catch (const std::exception& error) {
      reply = {ErrorCode::WorkerLost, text("the replay worker failed ({})", error.what())};
    }
    reply.checkpoints = engine.checkpointUse();
    send(socket, reply);
  }
  _exit(0);
}

}  // namespace
}  // namespace vkscope::engine

int main(int argc, char** argv) try {
  vkscope::engine::serve(argc > 1 ? argv[1] : nullptr);
} catch (const std::exception& error) {
  std::fprintf(stderr, "vkscope-worker is started by vkscope, not by hand: %s\n", error.what());
  return 2;
}

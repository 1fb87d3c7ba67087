#include "backend/named_socket.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "backend/connection.h"
#include "replay/base/error.h"
#include "replay/base/process.h"

namespace vkscope::backend {
namespace {

std::string privateFolder() {
  const std::optional<std::string> runtime = environmentVariable("XDG_RUNTIME_DIR");
  const std::string folder = runtime ? *runtime + "/vkscope" : text("/tmp/vkscope-{}", geteuid());
  struct stat status{};
  if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || lstat(folder.c_str(), &status) != 0)
    fail(ErrorCode::Io, "cannot make {}: {}; set XDG_RUNTIME_DIR to a folder of your own", folder, systemReason());
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    fail(ErrorCode::Io, "{} is not a folder that only you can enter; remove it, or set XDG_RUNTIME_DIR", folder);
  return folder;
}

std::string pathOf(const std::string& name) {
  const auto plain = [](unsigned char each) { return std::isalnum(each) || each == '-' || each == '_'; };
  if (name.empty() || !std::ranges::all_of(name, plain))
    fail(ErrorCode::InvalidParams, "\"{}\" cannot be a backend's name; use letters, digits, - and _", name);
  std::string path = text("{}/{}", privateFolder(), name);
  if (path.size() >= sizeof(sockaddr_un::sun_path))
    fail(ErrorCode::InvalidParams, "{} is too long for a socket; shorten the name, or XDG_RUNTIME_DIR", path);
  return path;
}

// `use` is bind or connect. The result is not open when that fails, and errno says why.
File socketAt(const std::string& path, int (*use)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(&address.sun_path[0], path.size());
  File made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), path);
  if (use(made.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return made;
}

// A backend that is killed leaves its socket behind. One that is new may not be listening yet.
void removeDead(const std::filesystem::path& folder) {
  std::error_code ignored;
  const auto settled = std::filesystem::file_time_type::clock::now() - std::chrono::minutes(1);
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
    if (entry.is_socket(ignored) && entry.last_write_time(ignored) < settled &&
        entry.path().native().size() < sizeof(sockaddr_un::sun_path) && !socketAt(entry.path(), connect).isOpen() &&
        errno == ECONNREFUSED)
      std::filesystem::remove(entry, ignored);
}

}  // namespace

SocketClient::SocketClient(Host& host, File socket) : socket_(std::move(socket)) {
  thread_ = std::thread([this, &host] {
    serveClient(host, socket_.descriptor(), socket_.descriptor(), [] { return false; });
    shutdown(socket_.descriptor(), SHUT_RDWR);
    left_ = true;
  });
}

SocketClient::~SocketClient() {
  shutdown(socket_.descriptor(), SHUT_RDWR);
  thread_.join();
}

NamedSocket::NamedSocket(Host& host, const std::string& name) : path_(pathOf(name)) {
  if (socketAt(path_, connect).isOpen())
    fail(ErrorCode::InvalidParams, "a backend named \"{}\" is running already; choose another name", name);
  removeDead(std::filesystem::path(path_).parent_path());
  unlink(path_.c_str());
  socket_ = socketAt(path_, bind);
  if (!socket_.isOpen() || listen(socket_.descriptor(), SOMAXCONN) != 0)
    fail(ErrorCode::Io, "cannot listen at {}: {}", path_, systemReason());
  thread_ = std::thread([this, &host] {
    std::list<SocketClient> clients;
    while (true) {
      File client(accept4(socket_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), path_);
      if (client.isOpen())
        clients.emplace_back(host, std::move(client));
      else if (errno == EINVAL)
        return;  // The socket has been shut down.
      else
        std::this_thread::sleep_for(std::chrono::milliseconds(50));  // As for want of descriptors.
      clients.remove_if([](const SocketClient& each) { return each.hasLeft(); });
    }
  });
}

NamedSocket::~NamedSocket() {
  unlink(path_.c_str());
  shutdown(socket_.descriptor(), SHUT_RDWR);
  thread_.join();
}

File connectToBackend(const std::string& name) {
  File connected = socketAt(pathOf(name), connect);
  if (!connected.isOpen())
    fail(ErrorCode::Io, "no backend named \"{0}\" is running; start one with `vkscope serve --name {0}`", name);
  return connected;
}

}  // namespace vkscope::backend

#include "backend/named_socket.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "backend/connection.h"
#include "replay/base/error.h"
#include "replay/base/process.h"

namespace vkscope::backend {
namespace {

constexpr const char* kNoticeEnding = ".notice";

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

// Held briefly by whoever makes, removes or looks for sockets, so that none is ever seen half made.
File lockFolderOf(const std::filesystem::path& path) {
  File folder(open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), path.parent_path());
  while (folder.isOpen() && flock(folder.descriptor(), LOCK_EX) != 0 && errno == EINTR) {
  }
  return folder;
}

void removeFilesOf(const std::string& path) {
  unlink((path + kNoticeEnding).c_str());
  unlink(path.c_str());
}

uint64_t inodeOf(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

// A backend that is killed leaves its socket behind, which this removes. The folder must be locked.
std::optional<FoundBackend> reach(const std::filesystem::path& path) {
  FoundBackend found{.name = path.filename(), .socket = socketAt(path, connect)};
  if (!found.socket.isOpen()) {
    if (errno == ECONNREFUSED) removeFilesOf(path);
    return std::nullopt;
  }
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(found.socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0) found.process = peer.pid;
  if (std::ifstream notice(path.native() + kNoticeEnding); notice)
    found.notice.emplace(std::istreambuf_iterator<char>(notice), std::istreambuf_iterator<char>());
  return found;
}

std::vector<FoundBackend> reachAllBeside(const std::filesystem::path& path) {
  std::vector<FoundBackend> running;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path.parent_path(), ignored)) {
    if (!entry.is_socket(ignored) || entry.path().native().size() >= sizeof(sockaddr_un::sun_path)) continue;
    if (std::optional<FoundBackend> found = reach(entry.path())) running.push_back(std::move(*found));
  }
  return running;
}

void writeNotice(const std::string& path, const std::string& notice) {
  writeWholeFile(path + kNoticeEnding, bytesOf(notice.data(), notice.size()));
}

bool sendsAnything(const File& socket) {
  while (true) {
    char first = 0;
    const ssize_t count = recv(socket.descriptor(), &first, 1, MSG_PEEK);
    if (count >= 0 || errno != EINTR) return count > 0;
  }
}

}  // namespace

SocketClient::SocketClient(Host& host, File socket, ClientHooks hooks) : socket_(std::move(socket)) {
  thread_ = std::thread([this, &host, hooks = std::move(hooks)] {
    if (sendsAnything(socket_) && hooks.arrives()) {
      serveClient(host, socket_.descriptor(), socket_.descriptor(), [] { return false; });
      hooks.leaves();
    }
    shutdown(socket_.descriptor(), SHUT_RDWR);
    left_ = true;
  });
}

SocketClient::~SocketClient() {
  shutdown(socket_.descriptor(), SHUT_RDWR);
  thread_.join();
}

NamedSocket::NamedSocket(Host& host, const std::string& name, const std::optional<std::string>& notice,
                         const ClientHooks& hooks)
    : path_(pathOf(name)) {
  const File lock = lockFolderOf(path_);
  for (const FoundBackend& other : reachAllBeside(path_))
    if (other.name == name)
      fail(ErrorCode::InvalidParams, "a backend named \"{}\" is running already; choose another name", name);
  removeFilesOf(path_);
  socket_ = socketAt(path_, bind);
  if (!socket_.isOpen() || listen(socket_.descriptor(), SOMAXCONN) != 0)
    fail(ErrorCode::Io, "cannot listen at {}: {}", path_, systemReason());
  inode_ = inodeOf(path_);
  if (notice) writeNotice(path_, *notice);
  thread_ = std::thread([this, &host, hooks] {
    std::list<SocketClient> clients;
    while (true) {
      File client(accept4(socket_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), path_);
      if (client.isOpen())
        clients.emplace_back(host, std::move(client), hooks);
      else if (errno == EINVAL)
        return;  // The socket has been shut down.
      else
        std::this_thread::sleep_for(std::chrono::milliseconds(50));  // As for want of descriptors.
      clients.remove_if([](const SocketClient& each) { return each.hasLeft(); });
    }
  });
}

NamedSocket::~NamedSocket() {
  if (const File lock = lockFolderOf(path_); isReachable()) removeFilesOf(path_);
  shutdown(socket_.descriptor(), SHUT_RDWR);
  thread_.join();
}

bool NamedSocket::isReachable() const { return inodeOf(path_) == inode_; }

void NamedSocket::replaceNotice(const std::string& notice) const {
  if (isReachable()) writeNotice(path_, notice);
}

std::optional<FoundBackend> findBackend(const std::string& name) {
  const std::string path = pathOf(name);
  const File lock = lockFolderOf(path);
  return reach(path);
}

std::vector<FoundBackend> runningBackends() {
  const std::string inside = privateFolder() + "/";
  const File lock = lockFolderOf(inside);
  std::vector<FoundBackend> running = reachAllBeside(inside);
  std::ranges::sort(running, {}, &FoundBackend::name);
  return running;
}

File connectToBackend(const std::string& name) {
  std::optional<FoundBackend> found = findBackend(name);
  if (!found)
    fail(ErrorCode::Io, "no backend named \"{0}\" is running; start one with `vkscope serve --name {0}`", name);
  return std::move(found->socket);
}

}  // namespace vkscope::backend

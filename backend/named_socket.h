// Lets other processes of the same user reach a backend by its name.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "backend/host.h"
#include "replay/base/file.h"

namespace vkscope::backend {

// Called on a client's thread. One that connects and never sends, as to see whether the backend runs, is no client.
struct ClientHooks {
  // Before its first request is read. False turns it away.
  std::function<bool()> arrives = [] { return true; };
  std::function<void()> leaves = [] {};
};

// Serves one client of a connected socket on a thread of its own. Destroying it cancels the client's requests.
class SocketClient {
 public:
  SocketClient(Host& host, File socket, ClientHooks hooks = {});
  SocketClient(const SocketClient&) = delete;
  SocketClient& operator=(const SocketClient&) = delete;
  ~SocketClient();

  bool hasLeft() const { return left_; }

 private:
  File socket_;
  std::atomic<bool> left_ = false;
  std::thread thread_;
};

// Listens, in a folder that only this user can enter, until it is destroyed. The host must outlive it.
class NamedSocket {
 public:
  // Fails when a running backend has the name. One that died leaves it free. Others can read the notice for as long as
  // they can connect, without troubling the backend.
  NamedSocket(Host& host, const std::string& name, const std::optional<std::string>& notice = std::nullopt,
              const ClientHooks& hooks = {});
  NamedSocket(const NamedSocket&) = delete;
  NamedSocket& operator=(const NamedSocket&) = delete;
  ~NamedSocket();

  // False once the socket's file has been removed, as when its user logs out.
  bool isReachable() const;
  void replaceNotice(const std::string& notice) const;

 private:
  std::string path_;
  uint64_t inode_ = 0;
  File socket_;
  std::thread thread_;
};

// A connection to a running backend.
struct FoundBackend {
  std::string name;
  File socket;
  int process = 0;  // Zero for one in another container.
  std::optional<std::string> notice;
};

// These two also remove what dead backends have left behind.
std::optional<FoundBackend> findBackend(const std::string& name);
std::vector<FoundBackend> runningBackends();  // By name.

File connectToBackend(const std::string& name);

}  // namespace vkscope::backend

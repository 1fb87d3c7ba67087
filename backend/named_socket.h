// Lets other processes of the same user reach a backend by its name.
#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "backend/host.h"
#include "replay/base/file.h"

namespace vkscope::backend {

// Serves one client of a connected socket on a thread of its own. Destroying it cancels the client's requests.
class SocketClient {
 public:
  SocketClient(Host& host, File socket);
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
  // Fails when a running backend has the name. One that died leaves it free.
  NamedSocket(Host& host, const std::string& name);
  NamedSocket(const NamedSocket&) = delete;
  NamedSocket& operator=(const NamedSocket&) = delete;
  ~NamedSocket();

 private:
  std::string path_;
  File socket_;
  std::thread thread_;
};

File connectToBackend(const std::string& name);

}  // namespace vkscope::backend

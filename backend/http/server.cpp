#include "backend/http/server.h"

#include <httplib.h>

#include <future>

#include "backend/http/guard.h"
#include "backend/http/posts.h"
#include "protocol/framing.h"
#include "replay/base/error.h"
#include "replay/base/file.h"

namespace vkscope::http {
namespace {

using httplib::DataSink;
using httplib::Request;
using httplib::Response;
using Routing = httplib::Server::HandlerResponse;

// An event stream and a request that waits for the device each hold one.
constexpr size_t kThreads = 64;
constexpr std::chrono::milliseconds kPatience{100};
constexpr const char* kPlainText = "text/plain; charset=utf-8";

void configure(httplib::Server& server, const Guard& guard) {
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // The library's default, SO_REUSEPORT, would let a second server share the port.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_tcp_nodelay(true);
  // One request a connection, so that the unread body of a refused request is never taken for the next.
  server.set_keep_alive_max_count(1);
  server.set_payload_max_length(protocol::kMaxRequestBytes);
  server.set_error_handler([](const Request&, Response& response) {
    if (response.status == 413)
      response.set_content(text("a message is over the limit of {} bytes\n", protocol::kMaxRequestBytes), kPlainText);
  });
  server.set_default_headers({
      // The frames are plugins' web views, which inherit this policy and have their scripts and styles inline.
      {"Content-Security-Policy",
       text("default-src 'none'; script-src 'self' 'nonce-{0}'; style-src 'self' 'nonce-{0}'; font-src 'self'; "
            "img-src 'self' data:; connect-src 'self'; frame-src data:; base-uri 'none'; form-action 'none'; "
            "frame-ancestors 'none'",
            guard.nonce())},
      {"Cache-Control", "no-store"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"Referrer-Policy", "same-origin"},
      {"X-Content-Type-Options", "nosniff"},
  });
}

Routing admit(const Guard& guard, const Request& request, Response& response) {
  const auto origin = request.has_header("Origin") ? std::optional(request.get_header_value("Origin")) : std::nullopt;
  if (const auto refusal = guard.refusal(request.path, request.get_header_value("Host"), origin)) {
    response.status = 403;
    response.set_content(*refusal + "\n", kPlainText);
    return Routing::Handled;
  }
  // A body is JSON whatever its client calls it. The library would parse a form, as curl's default is, and refuse a
  // long one.
  const_cast<Request&>(request).headers.erase("Content-Type");
  if (request.path != guard.root()) return Routing::Unhandled;
  response.set_redirect(guard.root() + "/");
  return Routing::Handled;
}

// The work is done while the response is being streamed, since only a stream can tell that its client has hung up.
void answerPost(Posts& posts, const ServerOptions& options, const Request& request, Response& response) {
  response.set_chunked_content_provider(
      "application/json; charset=utf-8",
      [&posts, &options, packet = protocol::parsePacket(request.body)](size_t, DataSink& sink) {
        const std::string body = posts.answer(packet, [&] { return options.stopping() || !sink.is_writable(); });
        if (!body.empty() && !sink.write(body.data(), body.size())) return false;
        sink.done();
        return true;
      });
}

void streamEvents(const EventLog& events, const ServerOptions& options, Response& response) {
  response.set_chunked_content_provider(
      "text/event-stream", [&events, &options, cursor = events.end()](size_t sent, DataSink& sink) mutable {
        // Some browsers report a stream as open only at its first bytes.
        std::string chunk = sent == 0 ? "retry: 1000\n\n" : "";
        if (sent > 0)
          for (const std::string& event : events.read(cursor, kPatience)) chunk += "data: " + event + "\n\n";
        if (options.stopping() || !sink.is_writable()) return false;
        return chunk.empty() || sink.write(chunk.data(), chunk.size());
      });
}

int bindPort(httplib::Server& server, uint16_t port) {
  if (port == 0) {
    const int taken = server.bind_to_any_port(kLoopback);
    if (taken < 0) fail(ErrorCode::Io, "cannot listen on {}: {}", kLoopback, systemReason());
    return taken;
  }
  if (!server.bind_to_port(kLoopback, port))
    fail(ErrorCode::Io, "cannot listen on port {}: {}; choose another, or leave --port out", port, systemReason());
  return port;
}

}  // namespace

void serve(backend::Host& host, const ServerOptions& options) {
  const Guard guard;
  EventLog events;
  Posts posts(host, events);
  const auto subscription = host.subscribe([&](const std::string& event) { events.add(event); });

  httplib::Server server;
  configure(server, guard);
  server.set_pre_routing_handler([&](const Request& in, Response& out) { return admit(guard, in, out); });
  server.Post(guard.root() + "/rpc", [&](const Request& in, Response& out) { answerPost(posts, options, in, out); });
  server.Get(guard.root() + "/events", [&](const Request&, Response& out) { streamEvents(events, options, out); });
  if (options.views)
    server.set_mount_point(guard.root(), *options.views);
  else
    server.Get(guard.root() + "/", [](const Request&, Response& out) {
      out.status = 404;
      out.set_content(text("{}\n", kNoViews), kPlainText);
    });

  options.listening(text("http://{}:{}{}/", kLoopback, bindPort(server, options.port), guard.root()));
  std::future<bool> accepting = std::async(std::launch::async, [&] { return server.listen_after_bind(); });
  for (bool stopped = false; accepting.wait_for(kPatience) != std::future_status::ready;) {
    // Stopping a server that has not yet started does nothing.
    if (stopped || !options.stopping() || !server.is_running()) continue;
    server.stop();
    stopped = true;
  }
  if (!accepting.get() && !options.stopping()) fail(ErrorCode::Io, "cannot accept connections; start vkscope again");
}

}  // namespace vkscope::http

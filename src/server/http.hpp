// The HTTP server: it listens on loopback, and passes on only the requests that access.hpp lets in.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace foresim::server {

struct Request {
  bool post = false;
  std::string path;  // after the token and its slash
  std::map<std::string, std::string, std::less<>> parameters;
  std::string body;
};

struct Reply {
  std::string body;
  std::string type = "application/json";
  int status = 200;
};

Reply text_reply(int status, std::string text);

class HttpServer {
 public:
  // Called from many threads. An InputError is answered with status 400 and its text, any other with 500.
  using Handler = std::function<Reply(const Request&)>;

  // Port 0 takes a free one. Throws InputError if the port cannot be had.
  explicit HttpServer(int port);
  // Waits for the requests in progress.
  ~HttpServer();

  void start(Handler handler);

  int port() const;
  // With the token.
  std::string address() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace foresim::server

#include <semaphore.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "api/report.hpp"
#include "cli/shared_arguments.hpp"
#include "diagnostics/json.hpp"
#include "errors/input_error.hpp"
#include "server/browser.hpp"
#include "server/site.hpp"

namespace foresim::cli {
namespace {

sem_t stop_asked;

// A second signal of the same kind does not wait for the workbench's programs to end.
void stop_on_signals() {
  sem_init(&stop_asked, 0, 0);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto previous = std::signal(number, [](int caught) {
      if (caught != SIGHUP) std::signal(caught, SIG_DFL);  // a closing terminal sends two
      sem_post(&stop_asked);
    });
    if (previous == SIG_IGN && number == SIGHUP) std::signal(number, SIG_IGN);  // as under nohup
  }
}

class View final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("TRACE", "", &traces_.paths, "The runs to show; without any, the workbench opens",
                  Need::optional);
    declare_trace_format(arguments, traces_.format);
    arguments.add("--port", "N", &port_, "The port on 127.0.0.1; by default a free one", Need::optional);
    arguments.add("--no-browser", "", &no_browser_, "Only print the address", Need::optional);
    arguments.json_flag(json_);
  }

  int run(api::Observer& observer) override {
    if (port_ && (*port_ < 0 || *port_ > 65535)) throw InputError("--port takes a number up to 65535");
    server::Site site;
    server::HttpServer http(static_cast<int>(port_.value_or(0)));
    const std::vector<web::Run> runs = api::open_runs(traces_, observer, api::DamageCheck::if_quick);
    for (std::size_t index = 0; index < runs.size(); ++index)
      site.runs().add_given(traces_.paths[index], runs[index]);
    site.runs().restore();
    Diagnostics diagnostics = api::diagnostics_of(runs);

    stop_on_signals();
    http.start([&](const server::Request& request) { return site.answer(request); });
    std::optional<server::BrowserVisit> visit;
    try {
      if (!no_browser_) visit.emplace(http.address());
    } catch (const std::exception& error) {
      diagnostics.push_back(Diagnostic::warning(
          "no_browser", fmt::format("no browser was opened ({}); open the address yourself", error.what())));
    }
    announce(http, diagnostics);
    while (sem_wait(&stop_asked) != 0) continue;
    site.stop();
    return 0;
  }

 private:
  void announce(const server::HttpServer& http, const Diagnostics& diagnostics) const {
    tell(diagnostics);
    if (json_) {
      print_json(with_diagnostics(api::Json{{"url", http.address()}, {"port", http.port()}}, diagnostics),
                 -1);
    } else {
      print("{}\n", http.address());
    }
    std::fflush(stdout);
    tell("serving until Ctrl-C. Keep the address to yourself: it lets programs run as you.");
    if (std::array<char, 256> host{}; std::getenv("SSH_CONNECTION") && gethostname(host.data(), 255) == 0) {
      tell(fmt::format("on your own machine, first run: ssh -N -L {0}:127.0.0.1:{0} {1}", http.port(),
                       host.data()));
    }
  }

  api::TraceFiles traces_;
  std::optional<std::int64_t> port_;
  bool no_browser_ = false;
  bool json_ = false;
};

const Registration<View> view_registration{
    "view", "Show runs in a browser, and compile, run and simulate programs from there",
    "foresim view run.fsim slow.fsim --port 8123 --no-browser"};

}  // namespace
}  // namespace foresim::cli

#include "client.h"

#include <fmt/core.h>
#include <httplib.h>

#include <atomic>
#include <future>

#include "agent/support/retry.h"
#include "agent/support/secrets.h"
#include "agent/support/transcript.h"
#include "util/base/interrupt.h"

namespace opsmith::http {
namespace {

constexpr size_t max_stream_bytes = size_t{64} << 20U;
constexpr size_t max_error_bytes = 8192;

std::unique_ptr<httplib::ClientImpl> make_client(const Endpoint& endpoint, double seconds) {
  const Server& url = endpoint.url;
  std::unique_ptr<httplib::ClientImpl> client = url.secure ? std::make_unique<httplib::SSLClient>(url.host, url.port)
                                                           : std::make_unique<httplib::ClientImpl>(url.host, url.port);
  if (!endpoint.ca_file.empty()) client->set_ca_cert_path(endpoint.ca_file);
  if (const auto& proxy = endpoint.proxy) {
    client->set_proxy(proxy->host, proxy->port);
    client->set_proxy_basic_auth(proxy->user, proxy->password);
  }
  // The watchdog ends a request that is silent. These timeouts only bound the steps that it cannot cancel, such as
  // connecting.
  const auto patience = static_cast<time_t>(std::clamp(seconds + 1, 1.0, 86400.0));
  client->set_connection_timeout(std::min<time_t>(patience, 20));
  client->set_read_timeout(patience);
  client->set_write_timeout(std::min<time_t>(patience, 60));
  return client;
}

Envelope::Outcome outcome_of_status(int status, const std::string& body) {
  const std::string text = lowercase(body);
  if (text.contains("insufficient_quota")) return Envelope::Outcome::rejected;
  if (status == 408 || status == 409 || status == 429 || status >= 500) return Envelope::Outcome::unavailable;
  const Strings overflow{"*context length*", "*context_length*", "*context size*", "*context window*", "*too long*"};
  if (status == 413 || (status == 400 && matches_any(overflow, text))) return Envelope::Outcome::failed;
  return Envelope::Outcome::rejected;
}

/// One request. `send` runs in a thread of its own, since the library can only block.
class Exchange {
 public:
  Exchange(const Endpoint& endpoint, double seconds)
      : endpoint_(endpoint),
        client_(make_client(endpoint, seconds)),
        builder_(endpoint.dialect.reader()),
        lines_([this](std::string_view line) { read_line(line); }) {}

  void send(const std::string& body) {
    const Server& url = endpoint_.url;
    httplib::Request request;
    request.method = "POST";
    request.path = endpoint_.dialect.path(url.path);
    request.body = body;
    request.headers = {
        {"Content-Type", "application/json"}, {"Accept", "text/event-stream"}, {"User-Agent", "opsmith"}};
    for (const auto& header : endpoint_.dialect.headers(endpoint_.key)) request.headers.insert(header);
    request.response_handler = [this](const httplib::Response& response) {
      status_ = response.status;
      retry_after_ = response.get_header_value("Retry-After");
      return true;
    };
    request.content_receiver = [this](const char* bytes, size_t size, uint64_t /*offset*/, uint64_t /*total*/) {
      return receive({bytes, size});
    };
    error_ = client_->send(request).error();
    lines_.finish();
  }

  void cancel() { client_->stop(); }
  bool heard_news() { return heard_.exchange(false); }

  Answer answer() {
    Answer answer{.reply = builder_->finish()};
    if (status_ != 200 || !answer.reply.complete || !answer.reply.error.empty()) answer.failure = failure(answer.reply);
    return answer;
  }

 private:
  bool receive(std::string_view bytes) {
    heard_ = true;
    received_ += bytes.size();
    start_ += bytes.substr(0, max_error_bytes - start_.size());
    if (status_ == 200) lines_.feed(bytes);
    return received_ <= max_stream_bytes;
  }

  void read_line(std::string_view line) {
    if (!line.starts_with("data:")) return;
    streamed_ = true;
    try {
      builder_->add(parse_or_null(line.substr(5)));
    } catch (const Json::exception& error) {
      malformed_ = error.what();
    }
  }

  Envelope failure(const Reply& reply) const {
    using Outcome = Envelope::Outcome;
    const std::string server = fmt::format("{}:{}", endpoint_.url.host, endpoint_.url.port);
    const std::string said = head(redact(std::string(trim(start_)), secrets_in({{"key", endpoint_.key}}, {})), 600);
    if (error_ == httplib::Error::SSLServerVerification || error_ == httplib::Error::SSLLoadingCerts) {
      return {Outcome::rejected, fmt::format("the certificate of {} is not trusted; see -B ca_file", server)};
    }
    if (status_ == 0) {
      return {Outcome::unavailable, fmt::format("no answer from {}: {}", server, httplib::to_string(error_))};
    }
    if (status_ != 200) {
      const std::string hint = status_ == 401 ? fmt::format(" (the key is read from {})", endpoint_.key_variable) : "";
      return {.outcome = outcome_of_status(status_, start_),
              .text = fmt::format("{} answered {}{}: {}", server, status_, hint, said),
              .retry_after = parse_retry_after(retry_after_, std::time(nullptr))};
    }
    if (!streamed_ && !said.empty() && error_ == httplib::Error::Success && !matches_any({":*", "event:*"}, said)) {
      return {Outcome::rejected, fmt::format("{} answered with no stream of events: {}", server, said)};
    }
    return {Outcome::unavailable, fmt::format("the reply of {} broke off. {}{}", server, reply.error, malformed_)};
  }

  const Endpoint& endpoint_;
  std::unique_ptr<httplib::ClientImpl> client_;
  std::unique_ptr<ReplyBuilder> builder_;
  LineSplitter lines_;
  std::atomic<bool> heard_{false};
  int status_ = 0;
  httplib::Error error_ = httplib::Error::Success;
  size_t received_ = 0;
  bool streamed_ = false;
  std::string start_;
  std::string retry_after_;
  std::string malformed_;
};

}  // namespace

Answer ask_model(const Endpoint& endpoint, const std::string& body, Watchdog& watchdog) {
  Exchange exchange(endpoint, watchdog.seconds_left());
  auto sent = std::async(std::launch::async, [&] { exchange.send(body); });
  const auto ended = [&] { return sent.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready; };
  const auto cancel = [&] {
    // A request that has not connected yet ignores a cancel, so it is repeated until the request has ended.
    for (exchange.cancel(); !ended();) exchange.cancel();
  };
  std::optional<std::string> overdue;
  try {
    while (!overdue && !ended()) {
      throw_if_interrupted();
      if (exchange.heard_news()) watchdog.heard();
      overdue = watchdog.overdue();
    }
  } catch (const Interrupted&) {
    cancel();
    throw;
  }
  cancel();
  sent.get();
  watchdog.heard();
  Answer answer = exchange.answer();
  if (overdue) answer.failure = Envelope{Envelope::Outcome::timed_out, *overdue};
  return answer;
}

}  // namespace opsmith::http

#include "report/server.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/html.h"
#include "report/listener.h"
#include "report/site.h"
#include "util/base/interrupt.h"
#include "util/base/url.h"
#include "util/proc/module.h"

namespace opsmith::report {
namespace {

constexpr const char* json_type = "application/json";

HttpReply refusal(int status, const std::string& why) { return {status, "text/plain; charset=utf-8", why + "\n"}; }

/// "[::1]:80" gives "::1". The port may be any, since a tunnel changes it. Empty if the header holds anything more.
std::string host_name(const std::string& header) {
  const Url url = Url::split(header);
  const bool has_more = url.scheme || url.login || !url.path.empty() || url.query || (url.port && !url.port_number());
  return has_more ? "" : lowercase(url.host);
}

/// Another site's script can reach this server by pointing a name of its own here, but that name is then
/// in the Host header.
bool is_own_host(const HttpRequest& request, const ServerOptions& options) {
  Strings own = options.allowed_hosts;
  own.insert(own.end(), {"localhost", "127.0.0.1", "::1", options.host, request.local_address});
  const std::string name = host_name(request.host);
  return !name.empty() && std::ranges::contains(own, name, lowercase);
}

HttpReply run_reply(const Index& index, const HttpRequest& request) {
  const std::vector<batch::OpRow>& ops = index.summary.ops;
  const auto name = request.query.find("name");
  const auto op = name == request.query.end() ? ops.end() : std::ranges::find(ops, name->second, &batch::OpRow::name);
  if (op == ops.end()) return refusal(404, "There is no such operator.");
  return {200, json_type, run_document(index.places[op - ops.begin()], {}).json};
}

HttpReply reply_to(const HttpRequest& request, const Site& site, const ServerOptions& options) {
  if (!is_own_host(request, options))
    return refusal(403, "This server is not known by that name. If it should be, start it with --allow-host NAME.");
  if (request.method != "GET" && request.method != "HEAD") return refusal(405, "This server is read-only.");
  try {
    if (request.path == "/") return {200, "text/html; charset=utf-8", live_page()};
    if (request.path == "/index.json") return {200, json_type, index_document(site.index())};
    if (request.path == "/run.json") return run_reply(site.index(), request);
  } catch (const std::exception& error) {
    return refusal(500, error.what());
  }
  return refusal(404, "There is no such page.");
}

}  // namespace

void serve(const fs::path& folder, const ServerOptions& options,
           const std::function<void(const std::string& url)>& ready) {
  const Site site({folder});
  site.index();  // a fault in the folder is told now, and not by the first page
  void* entry = module_symbol("listener", "opsmith_listen");
  const std::string host = !options.host.contains(':') ? options.host : "[" + options.host + "]";
  try {
    reinterpret_cast<decltype(&opsmith_listen)>(entry)(
        {options.host, options.port, [&](int port) { ready(fmt::format("http://{}:{}/", host, port)); },
         [&](const HttpRequest& request) { return reply_to(request, site, options); }});
  } catch (const Interrupted&) {
    return;  // the usual way to end
  }
}

}  // namespace opsmith::report

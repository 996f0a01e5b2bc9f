#include "measure/lane/wire.h"

#include <set>

#include "util/base/hash.h"
#include "util/data/failure.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// A worker on another machine may be of another release.
constexpr int wire_format = 1;
constexpr size_t longest_inline_text = 128;

std::string encode_message(const char* key, Json body) {
  std::string bytes;
  Json::to_cbor({{"format", wire_format}, {key, std::move(body)}}, bytes);
  return bytes;
}

/// Calls `read` with the message. Whatever is wrong with it is the connection's fault, or the other end's.
template <class Read>
auto read_message(const std::string& bytes, const Read& read) {
  Json message = parse_cbor(bytes);
  if (!message.is_object()) throw SurroundingsError("the message between opsmith and its worker was cut short");
  if (message["format"] != wire_format) throw SurroundingsError("opsmith and its worker are of different releases");
  try {
    if (message.contains("failure")) throw_failure(message["failure"]);
    return read(message);
  } catch (const Json::exception& error) {
    throw SurroundingsError("the message between opsmith and its worker is malformed: " + head(error.what(), 300));
  }
}

template <class T>
T decode_body(const std::string& bytes, const char* key) {
  return read_message(bytes, [&](const Json& message) { return message.at(key).get<T>(); });
}

const std::string& part_named(const RequestParts& parts, const std::string& hash) {
  if (!parts.contains(hash)) throw SurroundingsError("opsmith and its worker disagree about the parts of a request");
  return parts.at(hash);
}

void for_each_leaf(Json& value, const std::function<void(Json&)>& visit) {
  if (!value.is_structured()) return visit(value);
  for (Json& child : value) for_each_leaf(child, visit);
}

/// A request has no binary values of its own, so one is a part's hash.
std::string hash_at(const Json& leaf) { return {leaf.get_binary().begin(), leaf.get_binary().end()}; }

}  // namespace

std::string encode_request(const Request& request) { return encode_message("request", request); }
Request decode_request(const std::string& bytes) { return decode_body<Request>(bytes, "request"); }

std::string encode_outcome(const std::function<Evidence()>& measure) {
  try {
    return encode_message("evidence", measure());
  } catch (const std::exception& error) {
    return encode_message("failure", encode_failure(error));
  }
}

Evidence decode_answer(const std::string& bytes) { return decode_body<Evidence>(bytes, "evidence"); }

Offer make_offer(const Request& request, const std::string& fingerprint) {
  Offer offer;
  Json outline = request;
  for_each_leaf(outline, [&](Json& leaf) {
    if (!leaf.is_string() || leaf.get_ref<const std::string&>().size() <= longest_inline_text) return;
    const std::string hash = sha256(leaf.get_ref<const std::string&>());
    offer.parts[hash] = leaf.get<std::string>();
    leaf = Json::binary({hash.begin(), hash.end()});
  });
  offer.message =
      encode_message("offer", {{"fingerprint", fingerprint}, {"target", request.target}, {"request", outline}});
  return offer;
}

OfferSummary summarize_offer(const std::string& message) {
  return read_message(message, [](Json& whole) {
    Json& offer = whole.at("offer");
    std::set<std::string> hashes;
    for_each_leaf(offer, [&](const Json& leaf) {
      if (leaf.is_binary()) hashes.insert(hash_at(leaf));
    });
    return OfferSummary{offer.at("fingerprint"), offer.at("target"), {hashes.begin(), hashes.end()}};
  });
}

Request complete_offer(const std::string& message, const RequestParts& parts) {
  return read_message(message, [&](Json& whole) {
    Json& request = whole.at("offer").at("request");
    for_each_leaf(request, [&](Json& leaf) {
      if (leaf.is_binary()) leaf = part_named(parts, hash_at(leaf));
    });
    return request.get<Request>();
  });
}

std::string encode_wants(const Strings& hashes) { return encode_message("wants", hashes); }
Strings decode_wants(const std::string& bytes) { return decode_body<Strings>(bytes, "wants"); }

std::string encode_parts(const Offer& offer, const Strings& wanted) {
  Strings parts;
  for (const std::string& hash : wanted) parts.push_back(part_named(offer.parts, hash));
  return encode_message("parts", parts);
}

Strings decode_parts(const std::string& bytes) { return decode_body<Strings>(bytes, "parts"); }

}  // namespace opsmith

#pragma once

// A worker reads one request on its standard input and writes one answer. Both are CBOR, which unlike JSON
// carries source files of any encoding unchanged.

#include <functional>
#include <map>
#include <string>

#include "evidence/evidence.h"

namespace opsmith {

std::string encode_request(const Request& request);
Request decode_request(const std::string& bytes);

/// The evidence that `measure` returns, or the error that it throws.
std::string encode_outcome(const std::function<Evidence()>& measure);
/// Throws the worker's Error, if that is what it sent.
Evidence decode_answer(const std::string& bytes);

// A remote worker is first offered the request with a hash in place of each long text. It says which of these parts
// it wants, and gets only those.

using RequestParts = std::map<std::string, std::string>;  ///< by their SHA-256

struct Offer {
  std::string message;
  RequestParts parts;
};
Offer make_offer(const Request& request, const std::string& fingerprint);

struct OfferSummary {
  std::string fingerprint;
  std::string target;
  Strings hashes;
};
OfferSummary summarize_offer(const std::string& message);
Request complete_offer(const std::string& message, const RequestParts& parts);

std::string encode_wants(const Strings& hashes);
/// Throws the worker's Error, if that is what it sent.
Strings decode_wants(const std::string& bytes);

std::string encode_parts(const Offer& offer, const Strings& wanted);
Strings decode_parts(const std::string& bytes);

}  // namespace opsmith

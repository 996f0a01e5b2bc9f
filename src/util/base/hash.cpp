#include "util/base/hash.h"

#include <fmt/format.h>
// The EVP interface spends milliseconds loading its providers; the direct one does not.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#include <unistd.h>

#include <array>

#include "util/base/error.h"

namespace opsmith {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, bytes.data(), bytes.size());
  SHA256_Final(digest.data(), &state);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string sha256_of_parts(const Strings& parts) {
  std::string framed;
  for (const auto& part : parts) framed.append(std::to_string(part.size())).append(":").append(part);
  return sha256(framed);
}

std::string random_token() {
  std::array<unsigned char, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) throw_errno("get random bytes");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace opsmith

#include "agent/program/login.h"

#include "util/base/log.h"
#include "util/data/json.h"
#include "util/fs/durable.h"
#include "util/fs/file_tree.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

constexpr size_t max_login_bytes = size_t{256} << 10U;
constexpr size_t shortest_token = 20;

/// Like write_file, but no other user can read it at any moment.
void write_private_file(const fs::path& file, const std::string& text) {
  const TempDir drafts(file.parent_path());
  write_file(drafts.path() / "draft", text);
  fs::permissions(drafts.path() / "draft", fs::perms::owner_read | fs::perms::owner_write);
  sync_path(drafts.path() / "draft");
  fs::rename(drafts.path() / "draft", file);
}

/// Values by JSON pointer. The parser's message is dropped, as it would quote the file.
Json login_fields(const std::string& text, const fs::path& file) {
  try {
    return parse_json(text, file).flatten();
  } catch (const InputError&) {
    throw InputError({file}, "is not JSON; log in again");
  }
}

}  // namespace

LoginFile::LoginFile(const Document& declared)
    : in_home_(declared["file"].text()), renewed_(declared["renewed"].texts()) {
  if (const auto home = environment_variable("HOME")) on_host_ = *home / in_home_;
  for (const auto& [variable, below] : declared["moved_by"].entries()) {
    if (const auto folder = environment_variable(variable)) on_host_ = fs::path(*folder) / below.text();
  }
  if (fs::is_regular_file(on_host_)) text_ = read_file(on_host_, max_login_bytes);
}

Strings LoginFile::secrets() const {
  Strings secrets;
  if (!exists()) return secrets;
  for (const Json& value : login_fields(text_, on_host_)) {
    if (value.is_string() && value.get<std::string>().size() >= shortest_token)
      secrets.push_back(value.get<std::string>());
  }
  return secrets;
}

void LoginFile::copy_into(const fs::path& home) const {
  if (exists()) write_private_file(home / in_home_, text_);
}

void LoginFile::keep_renewal(const fs::path& home) const try {
  const fs::path copy = home / in_home_;
  if (!exists() || !is_within(fs::canonical(copy), fs::canonical(home))) return;
  const Json theirs = login_fields(read_file(copy, max_login_bytes), copy);
  const Json fields = login_fields(text_, on_host_);
  Json ours = parse_json(text_, on_host_);
  bool changed = false;
  for (const auto& [pointer, value] : fields.items()) {
    if (!matches_any(renewed_, pointer) || !theirs.contains(pointer)) continue;
    if (theirs[pointer].type() != value.type() || theirs[pointer] == value) continue;
    ours[Json::json_pointer(pointer)] = theirs[pointer];
    changed = true;
  }
  // If the file has changed meanwhile, its owner's login is the newer one.
  if (changed && read_file(on_host_) == text_) write_private_file(fs::canonical(on_host_), dump_json(ours));
} catch (const std::exception& error) {
  log::debug("the login in {} is left as it was: {}", on_host_.string(), error.what());
}

}  // namespace opsmith

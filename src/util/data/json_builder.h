#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "util/data/json.h"

namespace opsmith {

/// Gathers the members of an object in less than the quadratic time that inserting them into a Json takes.
class JsonMembers {
 public:
  /// Null if there is no such key. It lasts until the next `add`.
  Json* find(const std::string& key);
  /// `key` must be new.
  Json& add(std::string key, Json value);
  Json take_object();

 private:
  static constexpr size_t max_unindexed = 32;
  std::vector<std::pair<std::string, Json>> members_;
  std::map<std::string, size_t> index_;  ///< of the members after the first `max_unindexed`
};

/// Makes a Json from the events of the library's parsers. Copying and printing recurse, so depth is bounded here,
/// once.
class JsonBuilder final : public nlohmann::json_sax<Json> {
 public:
  static constexpr size_t max_depth = 128;

  explicit JsonBuilder(RepeatedKeys repeated) : repeated_(repeated) {}

  Json take_result() { return std::move(result_); }
  /// Why the parse has failed.
  const std::string& problem() const { return problem_; }

  bool null() override { return put(nullptr); }
  bool boolean(bool value) override { return put(value); }
  bool number_integer(int64_t value) override { return put(value); }
  bool number_unsigned(uint64_t value) override { return put(value); }
  bool number_float(double value, const std::string& /*spelling*/) override { return put(value); }
  bool string(std::string& value) override { return put(std::move(value)); }
  bool binary(Json::binary_t& value) override { return put(Json::binary(std::move(value))); }
  bool start_object(size_t /*size*/) override { return open(); }
  bool start_array(size_t /*size*/) override { return open(); }
  bool end_object() override { return close(open_.back().members.take_object()); }
  bool end_array() override { return close(std::move(open_.back().items)); }
  bool key(std::string& name) override;
  bool parse_error(size_t position, const std::string& token, const Json::exception& error) override;

 private:
  struct Container {
    Json::array_t items;
    JsonMembers members;
    Json* awaited = nullptr;  ///< the member whose value comes next
  };

  bool put(Json value);
  bool open();
  bool close(Json whole);

  RepeatedKeys repeated_;
  std::vector<Container> open_;
  Json result_;
  std::string problem_;
};

}  // namespace opsmith

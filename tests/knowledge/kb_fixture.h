#pragma once

#include "engine/run_fixture.h"

namespace opsmith::test {

/// The user's knowledge base is in its usual place, under the test's own home.
class KbTest : public RunTest {
 protected:
  static std::string own(const std::string& name) { return "home/.config/opsmith/knowledge/" + name; }

  /// A `kb` command that must succeed.
  Json kb(Strings arguments, const Environment& environment = {}) const {
    arguments.insert(arguments.begin(), "kb");
    arguments.emplace_back("--json");
    const CliResult result = opsmith(arguments, environment);
    EXPECT_EQ(result.exit, 0) << result;
    return result.json();
  }

  /// The ids in a command's list: all, or only the user's own.
  static Strings ids(const Json& found, bool with_bundled = true) {
    Strings names;
    for (const Json& lesson : found.at("lessons")) {
      if (with_bundled || lesson["bundled"] == false) names.push_back(lesson["id"]);
    }
    return names;
  }

  Strings own_ids() const { return ids(kb({"list"}), false); }
  std::string status_of(const std::string& id) const { return kb({"show", id})["status"]; }

  Strings effects_on(const std::string& id) const {
    const Json lesson = kb({"show", id});
    Strings effects;
    for (const Json& entry : lesson.at("evidence")) effects.push_back(entry["effect"]);
    return effects;
  }
};

}  // namespace opsmith::test

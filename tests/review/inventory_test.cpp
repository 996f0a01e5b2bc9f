#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

class Inventory : public FolderTest {
 protected:
  void SetUp() override { write("sdk [1]/include/api.h", "// api\r\n\r\n  int launch(void);\r\n"); }
};

TEST_F(Inventory, ShowsWhereEachIsAndWhyOneIsNot) {
  write("lists/inventory.yaml", R"(
- {group: runtime, name: launch, root: "../sdk [1]", file: "include/*.h", pattern: '^\s*int launch\(.*;$'}
- {group: runtime, name: wait, root: "../sdk [1]", file: include/api.h, pattern: 'wait\('}
- {group: tools, name: profiler, file: bin/profiler, pattern: .}
)");
  const CliResult all = opsmith({"inventory", "lists/inventory.yaml"});
  EXPECT_EQ(all.exit, 1);
  EXPECT_THAT(all.out, HasSubstr("sdk [1]/include/api.h:3\n"));
  EXPECT_THAT(all.out, HasSubstr("nothing fits wait"));
  EXPECT_THAT(all.out, HasSubstr("lists/bin/profiler: no such file"));
  const CliResult missing = opsmith({"inventory", "lists/inventory.yaml", "--list-missing", "--json"});
  EXPECT_EQ(missing.exit, 1);
  ASSERT_EQ(missing.json().size(), 2);
  EXPECT_EQ(missing.json()[0]["name"], "wait");
}

TEST_F(Inventory, FindsANamedRootByVariableOrFlag) {
  write("inventory.yaml", R"(
roots: {sdk: $SDK_HOME/include}
entries: [{name: launch, root: sdk, file: api.h, pattern: launch}]
)");
  EXPECT_THAT(opsmith({"inventory", "inventory.yaml"}).out, HasSubstr("is not set"));
  EXPECT_EQ(opsmith({"inventory", "inventory.yaml"}, {{"SDK_HOME", path("sdk [1]")}}).exit, 0);
  EXPECT_EQ(opsmith({"inventory", "inventory.yaml", "--root", "sdk=sdk [1]/include"}).exit, 0);
  EXPECT_THAT(opsmith({"inventory", "inventory.yaml", "--root", "sdks=x"}).err, HasSubstr("did you mean 'sdk'"));
}

TEST_F(Inventory, RefusesWhatProvesNothing) {
  const std::map<std::string, std::string> messages{
      {"[]", "lists nothing"},
      {"- name: a\n  file: b\n  pattern: 'launch('", "inventory.yaml:3: not a regular expression"},
      {"- {name: a, file: b, pattern: 'a|'}", "proves nothing"},
      {"- {name: a, file: b, patern: c}", "did you mean 'pattern'"},
      {"{format: 2, entries: []}", "upgrade opsmith"}};
  for (const auto& [text, message] : messages) {
    const CliResult result = opsmith({"inventory", write("inventory.yaml", text)});
    EXPECT_EQ(result.exit, 2) << result;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace opsmith::test

#include "util/base/url.h"

#include "support/testing.h"

namespace opsmith::test {
namespace {

TEST(Url, SplitsIntoEveryPart) {
  const Url url = Url::split("https://me%40corp:pass:%2F@[::1]:8443/v1/a@b?to=x://y@z?");
  EXPECT_EQ(url.scheme, "https");
  EXPECT_EQ(url.user(), "me@corp");
  EXPECT_EQ(url.password(), "pass:/");
  EXPECT_EQ(url.host, "::1");
  EXPECT_TRUE(url.has_brackets);
  EXPECT_EQ(url.port_number(), 8443);
  EXPECT_EQ(url.path, "/v1/a@b");
  EXPECT_EQ(url.query, "to=x://y@z?");
}

TEST(Url, LeavesOutWhatIsNotWritten) {
  for (const auto& [text, host] : std::map<std::string, std::string>{{"", ""}, {"box", "box"}, {"[::1]", "::1"}}) {
    const Url url = Url::split(text);
    EXPECT_EQ(url.host, host);
    EXPECT_FALSE(url.scheme || url.login || url.port || url.query) << text;
    EXPECT_EQ(url.user() + url.password() + url.path, "");
  }
  EXPECT_EQ(Url::split("local?setup=a://b").scheme, std::nullopt);
}

TEST(Url, KeepsABadPortForTheCallerToRefuse) {
  for (const std::string port : {"", "0", "65536", "http"}) {
    const Url url = Url::split("box:" + port);
    EXPECT_EQ(url.port, port);
    EXPECT_EQ(url.port_number(), std::nullopt);
  }
}

TEST(Url, FindsAnUnescapedPasswordOnRequest) {
  const char* const text = "http://me:a/b?c@proxy:3128";
  EXPECT_EQ(Url::split(text).login, std::nullopt);
  const Url lenient = Url::split(text, Url::Login::anywhere);
  EXPECT_EQ(lenient.password(), "a/b?c");
  EXPECT_EQ(lenient.host, "proxy");
}

}  // namespace
}  // namespace opsmith::test

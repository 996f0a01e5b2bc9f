#include "util/base/text.h"

#include "support/testing.h"

namespace opsmith::test {
namespace {

TEST(Text, ABarePercentSignKeepsNoEscapeFromBeingDecoded) {
  EXPECT_EQ(percent_decoded("p%40ss100%"), "p@ss100%");
  EXPECT_EQ(percent_decoded("%zz%2541%4"), "%zz%41%4");
}

}  // namespace
}  // namespace opsmith::test

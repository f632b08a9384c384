#include "Launch.hpp"

namespace BellowsTest {

template void launch(Exec const&, Vector&, Job const&, int64_t, View<int*> const&);

}  // namespace BellowsTest

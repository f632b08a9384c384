// Real cards, which a test may force with `overrides().card = &v100`.
#pragma once

#include <impl/backend/Bellows_Card.hpp>

namespace BellowsTest {

using Bellows::Impl::Card;

inline constexpr Card h100{50 << 20, 228 << 10, 132, 48 << 10};
inline constexpr Card a100{40 << 20, 164 << 10, 108, 48 << 10};
inline constexpr Card v100{6 << 20, 96 << 10, 80, 48 << 10};
inline constexpr Card t4{4 << 20, 64 << 10, 40, 48 << 10};
inline constexpr Card rtx3090{6 << 20, 100 << 10, 82, 48 << 10};
inline constexpr Card mi250x{8 << 20, 64 << 10, 110, 64 << 10};  // one of its two dies

}  // namespace BellowsTest

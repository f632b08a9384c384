// The tag that both erase_if and a Selection take.
#ifndef BELLOWS_IMPL_ANY_ORDER_HPP
#define BELLOWS_IMPL_ANY_ORDER_HPP

namespace Bellows {

/// Asks to fill the holes from the tail: the first hole gets the last element that stays, and so
/// on. Nothing else moves.
struct AnyOrder {};
inline constexpr AnyOrder any_order{};

}  // namespace Bellows

#endif

// The parts of bellows_first_look. Their examples are formatted by hand, to be short on a page.
#pragma once

#include "Example.hpp"

namespace Examples {

using Ints = Kokkos::View<int*>;

template <class View>
void check_holds(View const& view, std::vector<typename View::non_const_value_type> const& values,
                 std::string_view name) {
  check(to_vector(view) == values, join(name, " holds what the reference says"));
}

// `x` holds 2, 0, 3, 1, and `all` is the range of its indices on `exec`.
void try_growing_arrays(Exec const& exec, Range const& all, Ints const& x);
void try_emitting(Exec const& exec, Range const& all, Ints const& x);
void try_containers(Exec const& exec, Range const& all, Ints const& x);
void try_selection(Exec const& exec, Range const& all, Ints const& x);
void try_kernel_tools(Exec const& exec, Range const& all, Ints const& x);

}  // namespace Examples

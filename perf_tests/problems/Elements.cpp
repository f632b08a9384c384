#include "Elements.hpp"

#include <algorithm>

namespace Bench {
namespace {

KOKKOS_FUNCTION void assign(std::int32_t& x, std::int64_t level, std::int64_t) {
  x = static_cast<std::int32_t>(level);
}
KOKKOS_FUNCTION void assign(std::int64_t& x, std::int64_t level, std::int64_t i) {
  x = i << 32 | level;
}
KOKKOS_FUNCTION void assign(Wide& x, std::int64_t level, std::int64_t i) {
  x = {level, {hash(3 * i), hash(3 * i + 1), hash(3 * i + 2)}};
}

KOKKOS_FUNCTION std::uint64_t fingerprint(std::int64_t x) { return hash(x); }
KOKKOS_FUNCTION std::uint64_t fingerprint(Wide const& x) {
  return hash(hash(hash(hash(x.head) + x.tail[0]) + x.tail[1]) + x.tail[2]);
}

template <class T>
View<T*> make_elements(Input const& input) {
  View<T*> values(Kokkos::view_alloc(Kokkos::WithoutInitializing, "elements"), input.items);
  std::int64_t const run = input.clustered ? std::max<std::int64_t>(1, input.items / 128) : 1;
  int const levels = input.density.levels;
  Kokkos::parallel_for(
      "Bench::make_elements", Range(0, input.items),
      KOKKOS_LAMBDA(std::int64_t i) { assign(values(i), uniform(i / run, levels), i); });
  return values;
}

// Whether `out` holds source(i) for exactly the kept i. Sums of hashes ignore the order.
template <class T, class Source, class Out>
bool has_same_members(Elements<T> const& in, Source const& source, Out const& out) {
  auto const wanted = KOKKOS_LAMBDA(std::int64_t i) { return in(i) ? fingerprint(source(i)) : 0; };
  auto const found = KOKKOS_LAMBDA(std::int64_t j) { return fingerprint(out(j)); };
  return sum_over(in.size(), wanted) == sum_over(in.kept, found);
}

template <class T, class Source, class Out>
bool has_same_sequence(Elements<T> const& in, Source const& source, Out const& out) {
  View<int> const differs("differs");
  Kokkos::parallel_scan(
      "Bench::compare", Range(0, in.size()), KOKKOS_LAMBDA(int i, int& place, bool last_pass) {
        if (!in(i)) return;
        if (last_pass && fingerprint(out(place)) != fingerprint(source(i))) differs() = 1;
        ++place;
      });
  return read(differs) == 0;
}

template <class T, class Source, class Out>
Result selection_result(Cost const& cost, Elements<T> const& in, Source const& source,
                        Out const& out, std::int64_t count, Order order) {
  check(count == in.kept,
        "the count is " + std::to_string(in.kept) + ", not " + std::to_string(count));
  check(order == Order::stable ? has_same_sequence(in, source, out)
                               : has_same_members(in, source, out),
        "the output holds the kept items");
  return {cost, in.size(), in.size() * bytes_of<T> + count * bytes_of<typename Out::value_type>};
}

bool are_offsets_of(View<Counts::Offset*> const& offsets, View<int*> const& counts) {
  return all_of(
      length(offsets), KOKKOS_LAMBDA(std::int64_t i) {
        return offsets(i) == (i == 0 ? 0 : offsets(i - 1) + counts(i - 1));
      });
}

}  // namespace

Named<Input> sparse_and_dense_inputs() {
  return {{"sparse", {scaled(28), sparse}}, {"dense", {scaled(28), dense}}};
}

Named<Input> index_inputs() {
  Named<Input> inputs = sparse_and_dense_inputs();
  inputs.insert({"small", {std::min<std::int64_t>(1 << 16, scaled(28)), sparse}});
  return inputs;
}

Named<Input> erase_inputs() { return {{"half", {scaled(26), {2, 1}}}}; }

Named<Input> sweep_inputs(std::int64_t element_bytes) {
  constexpr Density rare{1000, 999};
  Named<Input> const patterns = {{"none", {0, {17, 17}}},
                                 {"rare", {0, rare}},
                                 {"sparse", {0, sparse}},
                                 {"dense", {0, dense}},
                                 {"all", {0, {17, 0}}},
                                 {"sparse_clustered", {0, sparse, true}},
                                 {"dense_clustered", {0, dense, true}}};
  std::int64_t const most_bytes = scaled(33);  // 8 GiB, and as much again for the output
  Named<Input> inputs;
  for (int log2_items = 10; log2_items <= settings().size + 2; log2_items += 2) {
    for (auto [pattern, input] : patterns) {
      input.items = std::int64_t{1} << log2_items;
      if (input.items * element_bytes > most_bytes) break;
      inputs.emplace(
          std::to_string(element_bytes) + "B/" + pattern + "/2^" + std::to_string(log2_items),
          input);
    }
  }
  return inputs;
}

template <class T>
Elements<T>::Elements(Input const& input)
    : values(make_elements<T>(input)), keep{input.density.threshold} {
  kept = count_if(size(), *this);
}

template <class T>
Result Elements<T>::indices_result(Cost const& cost, View<int const*> const& out,
                                   std::int64_t count, Order order) const {
  return selection_result(cost, *this, Position{}, out, count, order);
}

template <class T>
Result Elements<T>::values_result(Cost const& cost, View<T const*> const& out, std::int64_t count,
                                  Order order) const {
  return selection_result(cost, *this, values, out, count, order);
}

template struct Elements<std::int32_t>;
template struct Elements<std::int64_t>;
template struct Elements<Wide>;

Counts::Counts(std::int64_t items)
    : size(items), padded(make_elements<int>({items + 1, dense})), offsets("offsets", items + 1) {}

Result Counts::result(Cost const& cost, std::int64_t total) const {
  check(are_offsets_of(offsets, padded), "each offset is the sum of the counts before it");
  check(total == read(Kokkos::subview(offsets, size)), "the total is the last offset");
  return {cost, size, size * (bytes_of<int> + bytes_of<Offset>)};
}

}  // namespace Bench

// group_by as a counting sort, for a CPU. Its few threads can each have a counter for every group,
// so an item moves once, where the radix sort moves it once for every 8 bits of its key. A thread
// takes one *part* of the range, and within a group the parts follow each other, so it is stable.
#ifndef BELLOWS_IMPL_GROUP_BY_COUNTING_HPP
#define BELLOWS_IMPL_GROUP_BY_COUNTING_HPP

#include <impl/group_by/Bellows_GroupKeys.hpp>
#include <impl/primitives/Bellows_PrefixSum.hpp>
#include <impl/ragged/Bellows_RaggedState.hpp>

namespace Bellows::Impl {

template <class Exec>
int64_t counting_parts(Exec const& exec, int64_t n) {
  return overrides().teams.value_or(
      clamp(n / Tuning<Exec>::radix_least_items, 1, exec.concurrency()));
}

// Whether the counters of the further parts take no more room than the items.
template <class W, class Exec>
bool counting_suits(Exec const& exec, int64_t n, int64_t num_groups) {
  return n <= largest_size<W> && saturating_product(counting_parts(exec, n) - 1, num_groups) <= n;
}

// For each part and group, first how many items they share, and then where the next of those goes.
template <class W>
struct GroupCounters {
  W* words;
  int64_t pitch;
  int64_t parts;
  int64_t n;

  KOKKOS_FUNCTION W* of(int64_t part) const { return words + part * pitch; }
  KOKKOS_FUNCTION int64_t first_item(int64_t part) const {
    return min(part * ceil_div(n, parts), n);
  }

  // As the source of a scan: the size of a group.
  KOKKOS_FUNCTION int64_t operator()(int64_t group) const {
    int64_t size = 0;
    for (int64_t part = 0; part < parts; ++part) size += static_cast<int64_t>(of(part)[group]);
    return size;
  }
  KOKKOS_FUNCTION void prefetch(int64_t /*begin*/, int64_t /*end*/) const {}
};

struct GroupTotals {
  int64_t kept;
  Violation violation;
};

template <class W, class Ask>
struct CountGroups {
  Ask ask;
  GroupCounters<W> counters;
  GroupTotals* totals;

  KOKKOS_FUNCTION void operator()(int64_t part) const {
    W* const counts = counters.of(part);
    int64_t const end = counters.first_item(part + 1);
    int64_t kept = 0;
    for (int64_t k = counters.first_item(part); k < end; ++k) {
      auto const answer = ask(k);
      if (!ask.keeps(k, answer)) continue;
      ++counts[answer.key];
      ++kept;
    }
    fetch_add(&totals->kept, kept);
  }
};

template <class W, class Offset>
struct ShareGroups {
  GroupCounters<W> counters;
  Offset const* row_map;

  KOKKOS_FUNCTION void operator()(int64_t group) const {
    auto next = static_cast<W>(row_map[group]);
    for (int64_t part = 0; part < counters.parts; ++part) {
      W const count = counters.of(part)[group];
      counters.of(part)[group] = next;
      next += count;
    }
  }
};

template <class W, class Index>
struct FillGroups {
  GroupCounters<W> counters;
  W const* groups;
  int64_t begin;
  Index* entries;

  KOKKOS_FUNCTION void operator()(int64_t part) const {
    W* const next = counters.of(part);
    int64_t const end = counters.first_item(part + 1);
    for (int64_t k = counters.first_item(part); k < end; ++k) {
      if (groups[k] != left_out<W>) entries[next[groups[k]]++] = static_cast<Index>(begin + k);
    }
  }
};

// As group_by_radix.
template <class W, class Tag, class Exec, class Index, class Space, class Offset, class KeyOf>
void group_by_counting(Exec const& exec, std::string const& label, int64_t begin, int64_t n,
                       int64_t num_groups, RaggedState<Index, Space, Offset>& out,
                       KeyOf const& key_of) {
  using Workspace = typename Exec::memory_space;
  using Ask = AskGroups<W, Tag, KeyOf>;
  int64_t const parts = counting_parts(exec, n);
  int64_t const pitch = num_groups + 128 / bytes_of<W>;  // No two parts share a cache line.
  Temporary<W*, Workspace> const groups(exec, label + "::groups", n);
  Temporary<W**, Workspace> const words(exec, label + "::counters", zeroed, parts, pitch);
  Temporary<GroupTotals, Workspace> const totals(exec, label + "::totals", zeroed);
  GroupCounters<W> const counters{words.data(), pitch, parts, n};

  Ask const ask{key_of, begin, num_groups, groups.data(), &totals.data()->violation};
  for_each_index(exec, label, parts, CountGroups<W, Ask>{ask, counters, totals.data()});
  GroupTotals const found = read(exec, totals.data(), Workspace{});
  check_keys(label, found.violation);
  out.make_room_for_rows(exec, num_groups);
  out.make_room_for_entries(exec, found.kept);

  lookback_scan(
      exec, label + "::row_map", num_groups,
      RunningSums<int64_t, Offset, GroupCounters<W>>{counters, {out.row_map.data()}, num_groups},
      nullptr);
  for_each_index(exec, label + "::row_map", num_groups,
                 ShareGroups<W, Offset>{counters, out.row_map.data()});
  for_each_index(exec, label + "::entries", parts,
                 FillGroups<W, Index>{counters, groups.data(), begin, out.entries.data()});
  out.num_entries = found.kept;
  out.num_rows = num_groups;
}

}  // namespace Bellows::Impl

#endif

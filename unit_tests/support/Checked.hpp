// A container beside a serial model of what it should hold.
#pragma once

#include <utility>

#include "Job.hpp"

namespace BellowsTest {

// (key, amount) in order of key: a map's contents, or how often a container holds each code.
using Tally = std::vector<std::pair<int64_t, int64_t>>;

inline Tally merged(Tally entries) {
  if (!std::is_sorted(entries.begin(), entries.end())) std::sort(entries.begin(), entries.end());
  Tally tally;
  for (auto const& [key, amount] : entries) {
    if (tally.empty() || tally.back().first != key) tally.emplace_back(key, 0);
    tally.back().second += amount;
  }
  return tally;
}

inline testing::AssertionResult is_part_of(Tally const& part, Tally const& whole) {
  for (auto const& entry : part) {
    auto const match = std::lower_bound(whole.begin(), whole.end(), entry);
    if (match == whole.end() || match->first != entry.first) {
      return testing::AssertionFailure() << "unmatched: " << testing::PrintToString(entry);
    }
  }
  return testing::AssertionSuccess();
}

inline Tally tally_of(std::vector<int64_t> const& codes) {
  return merged(tabulate(length(codes), [&](int64_t i) { return Tally::value_type(codes[i], 1); }));
}

inline Tally contents(Exec const& exec, Vector& vector) {
  return tally_of(to_host(vector.view(exec), exec));
}

inline Tally contents(Exec const& exec, Ragged& ragged) {
  return tally_of(to_host(ragged.entries(), exec));
}

// Not merged, so that a key held twice shows.
inline Tally contents(Exec const& exec, Map& map) {
  auto const extracted = map.extract(exec);
  auto const keys = to_host(extracted.keys, exec);
  auto const values = to_host(extracted.values, exec);
  return in_order(
      tabulate(length(keys), [&](int64_t i) { return Tally::value_type(keys[i], values.at(i)); }));
}

// Row r holds the codes of item r, in the order emitted if `ordered`.
inline testing::AssertionResult has_one_row_per_item(Exec const& exec, Ragged const& ragged,
                                                     int64_t items, bool ordered) {
  auto const starts = to_host(ragged.row_map(), exec);
  auto const entries = to_host(ragged.entries(), exec);
  if (ragged.num_rows() != items || length(starts) != items + 1 || starts.front() != 0 ||
      starts.back() != length(entries) || !std::is_sorted(starts.begin(), starts.end())) {
    return testing::AssertionFailure()
           << ragged.num_rows() << " rows for " << items << " items, " << entries.size()
           << " entries, row_map " << testing::PrintToString(starts);
  }
  for (int64_t row = 0; row < items; ++row) {
    for (int64_t at = starts[row]; at < starts[row + 1]; ++at) {
      int64_t const place = entries[at] - code_of(row, 0);
      if (ordered ? place != at - starts[row] : place < 0 || place >= codes_per_item) {
        return testing::AssertionFailure()
               << "entry " << at - starts[row] << " of row " << row << " is value "
               << entries[at] % codes_per_item << " of item " << entries[at] / codes_per_item;
      }
    }
  }
  return testing::AssertionSuccess();
}

template <class Container>
class Checked {
 public:
  static constexpr char const* label = "subject";

  explicit Checked(int64_t capacity = 0, Exec const& exec = {})
      : exec_(exec), container_(exec, label, capacity) {}

  Container& operator*() { return container_; }
  Container* operator->() { return &container_; }

  Tally const& expected() const { return expected_; }

  int64_t size() {
    if constexpr (is_ragged) {
      return container_.num_entries();
    } else {
      return container_.size(exec_);
    }
  }

  // Runs the job without checking anything. If it throws, call `recovers`.
  void run(Job const& job) {
    runs_ = filled(length(job.counts), 0, exec_);
    launch(exec_, container_, job, begin(job), runs_);
    end(job);
  }

  // These go around a job that the caller launches. The first returns the number of its first item.
  int64_t begin(Job const& job) {
    ordered_ = ordered_ && !job.uses_teams();
    return items_;
  }
  void end(Job const& job) {
    expected_ = expected_after(job);
    items_ += length(job.counts);
  }

  // Runs the job: every value arrives once, and items run as often as the contract allows.
  testing::AssertionResult emits(Job const& job) {
    run(job);
    auto result = ran_between(1, job.contract == Contract::repeatable ? most_runs() : 1);
    if (result) result = is_right();
    return result << " (" << job << ")";
  }

  testing::AssertionResult ran_between(int fewest, int most) const {
    auto const runs = to_host(runs_, exec_);
    for (int64_t item = 0; item < length(runs); ++item) {
      if (runs[item] >= fewest && runs[item] <= most) continue;
      return testing::AssertionFailure() << "item " << item << " ran " << runs[item] << " times";
    }
    return testing::AssertionSuccess();
  }

  testing::AssertionResult is_right() {
    if (size() != length(expected_) || size() > container_.capacity()) {
      return testing::AssertionFailure() << "size " << size() << ", expected " << expected_.size()
                                         << ", capacity " << container_.capacity();
    }
    if constexpr (is_ragged) {
      auto rows = has_one_row_per_item(exec_, container_, items_, ordered_);
      if (!rows) return rows;
    }
    return same(contents(exec_, container_), expected_);
  }

  // After `job` threw, the container holds what it did and perhaps some of the job's values, and
  // takes more.
  testing::AssertionResult recovers(Job const& job) {
    Tally held = contents(exec_, container_);
    if (auto kept = is_part_of(expected_, held); !kept) return kept << " was lost";
    if (auto known = is_part_of(held, expected_after(job)); !known) return known << " is foreign";
    expected_ = std::move(held);
    if constexpr (is_ragged) {
      items_ = container_.num_rows();
    } else {
      items_ += length(job.counts);
    }
    return emits(Job(std::vector<int>(100, 3)));
  }

  void clear() {
    container_.clear(exec_);
    expected_.clear();
    items_ = 0;
    ordered_ = true;
  }

 private:
  static constexpr bool is_ragged = std::is_same_v<Container, Ragged>;
  static constexpr bool is_map = std::is_same_v<Container, Map>;

  Tally expected_after(Job const& job) const {
    Tally entries = expected_;
    for (int64_t item = 0; item < length(job.counts); ++item) {
      for (int place = 0; place < job.counts[item]; ++place) {
        int64_t const code = code_of(items_ + item, place);
        entries.emplace_back(is_map ? key_of(code, job.num_keys) : code,
                             is_map ? weight_of(code) : 1);
      }
    }
    return merged(std::move(entries));
  }

  Exec exec_;
  Container container_;
  View<int*> runs_;
  Tally expected_;
  int64_t items_ = 0;
  bool ordered_ = true;
};

}  // namespace BellowsTest

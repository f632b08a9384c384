// A call of parallel_emit with several outputs, described by data, beside serial models of them.
#pragma once

#include <Bellows_Accumulator.hpp>

#include "Checked.hpp"

namespace BellowsTest {

// The outputs that a mix chooses from. The containers come first.
enum Part { vector_a, vector_b, map_a, map_b, ragged_rows, one_bin, many_bins, reduced };
inline constexpr int num_containers = one_bin;
inline constexpr int num_parts = reduced + 1;

// Each is one compiled kernel. `Mix::launch` has their policies, outputs and contracts.
enum class Shape { batched, all_eight, inserting_box, rerunning_teams, inserting_teams };
inline constexpr std::array<Shape, 5> all_shapes{Shape::batched, Shape::all_eight,
                                                 Shape::inserting_box, Shape::rerunning_teams,
                                                 Shape::inserting_teams};

struct MixJob {
  Shape shape;
  std::array<std::vector<int>, num_parts> counts;  // how many values each item gives each output
  int64_t num_keys = 0;                            // as in a Job
  int team_size = emulated ? 16 : 0;  // Every emulated thread takes time, even an idle one.
  int lanes = 1;
  int64_t bound = -1;  // of the outputs that have a constant one; -1 makes it tight
  int cheated = -1;    // The last item gives this output one value more than its count.
  int changed = -1;    // An item that runs again gives this output one value more.

  // Each item gives each output fewer than `limit` values.
  MixJob(Shape how, int64_t n, int limit, int64_t seed = 0) : shape(how) {
    for (int k = 0; k < num_parts; ++k) counts[k] = random_ints(n, limit, num_parts * seed + k);
  }

  int64_t items() const { return length(counts[0]); }
  bool uses_teams() const {
    return shape == Shape::rerunning_teams || shape == Shape::inserting_teams;
  }
  bool may_rerun() const {
    return shape != Shape::inserting_box && shape != Shape::inserting_teams;
  }

  // In the order of the call.
  std::vector<Part> parts() const {
    switch (shape) {
      case Shape::batched:
        return {vector_a, many_bins, vector_b, reduced};
      case Shape::all_eight:
        return {vector_a, vector_b, map_a, map_b, ragged_rows, one_bin, many_bins, reduced};
      case Shape::inserting_box:
        return {reduced, vector_a, vector_b, map_a, ragged_rows, many_bins};
      case Shape::rerunning_teams:
        return {vector_a, vector_b, map_b, ragged_rows, one_bin, many_bins, reduced};
      case Shape::inserting_teams:
        break;
    }
    return {vector_a, map_a, map_b, reduced};
  }

  // What one output sees of the job.
  Job of(int part) const {
    Job job(counts[part], Contract::at_most, uses_teams() ? Policy::teams : Policy::range);
    job.num_keys = num_keys;
    job.team_size = team_size;
    job.lanes = lanes;
    return job;
  }
};

inline std::ostream& operator<<(std::ostream& out, MixJob const& job) {
  constexpr std::array<char const*, 5> shapes{"batched", "all eight", "inserting box",
                                              "rerunning teams", "inserting teams"};
  return out << job.items() << " items, " << shapes.at(static_cast<std::size_t>(job.shape))
             << ", teams of " << job.team_size << " x " << job.lanes << ", " << job.num_keys
             << " keys";
}

using Sums = Bellows::Accumulator<int64_t, Bellows::Op::Sum, Space>;

// Gives each output the codes of an item, whatever its kind.
struct FeedCodes {
  using Scratch = Bellows::Scratch<Exec>;

  struct Output {
    View<int const*> counts;
    int64_t first_item = 0;
    int64_t num_keys = 0;  // or bins
    bool cheated = false;
    bool changed = false;
  };

  Kokkos::Array<Output, num_parts> outputs;
  ItemCounts box;
  View<int*> runs;
  Bellows::ThreadSlot<int64_t*> slot;

  template <class... Arguments>
  KOKKOS_FUNCTION void operator()(int64_t item, Arguments&... arguments) const {
    int const earlier_runs = Kokkos::atomic_fetch_add(&runs(item), 1);
    int k = 0;
    (feed(outputs[k++], item, earlier_runs, arguments), ...);
  }

  template <class... Arguments>
  KOKKOS_FUNCTION void operator()(Member const& team, Arguments&... arguments) const {
    int earlier_runs = 0;
    Kokkos::single(
        Kokkos::PerTeam(team),
        [&](int& result) { result = Kokkos::atomic_fetch_add(&runs(team.league_rank()), 1); },
        earlier_runs);
    int k = 0;
    (share(outputs[k++], team, earlier_runs, arguments), ...);
  }

  // With a plan the item's number passes through scratch, which the outputs must leave alone.
  template <class... Arguments>
  KOKKOS_FUNCTION void operator()(Tag /*tag*/, int64_t i, Scratch& scratch,
                                  Arguments&... arguments) const {
    scratch[slot](0) = i;
    (*this)(scratch[slot](0), arguments...);
    if (scratch[slot](0) != i) Kokkos::abort("an output wrote to the functor's scratch");
  }

  template <class... Arguments>
  KOKKOS_FUNCTION void operator()(Tag tag, int64_t i, int64_t j, Scratch& scratch,
                                  Arguments&... arguments) const {
    (*this)(tag, box.item(i, j), scratch, arguments...);
  }

  template <class... Arguments>
  KOKKOS_FUNCTION void operator()(Tag /*tag*/, Member const& team, Scratch& scratch,
                                  Arguments&... arguments) const {
    scratch[slot](0) = team.league_rank();
    (*this)(team, arguments...);
    if (scratch[slot](0) != team.league_rank()) Kokkos::abort("an output wrote to scratch");
  }

 private:
  KOKKOS_FUNCTION static int count(Output const& output, int64_t item, int earlier_runs) {
    return output.counts(item) + (output.cheated && item + 1 == output.counts.extent_int(0)) +
           (output.changed ? earlier_runs : 0);
  }

  template <class Argument>
  KOKKOS_FUNCTION static void feed(Output const& output, int64_t item, int earlier_runs,
                                   Argument& argument) {
    int const n = count(output, item, earlier_runs);
    for (int place = 0; place < n; ++place) put(output, item, place, argument);
  }

  // The vector lanes of a thread hold one reducer's value between them, as in Kokkos.
  template <class Argument>
  KOKKOS_FUNCTION static void share(Output const& output, Member const& team, int earlier_runs,
                                    Argument& argument) {
    int const n = count(output, team.league_rank(), earlier_runs);
    auto const one = [&](int place) { put(output, team.league_rank(), place, argument); };
    if constexpr (std::is_same_v<Argument, int64_t>) {
      Kokkos::parallel_for(Kokkos::TeamThreadRange(team, n), one);
    } else {
      Kokkos::parallel_for(Kokkos::TeamVectorRange(team, n), one);
    }
  }

  template <class Argument>
  KOKKOS_FUNCTION static void put(Output const& output, int64_t item, int place,
                                  Argument& argument) {
    int64_t const code = code_of(output.first_item + item, place);
    if constexpr (std::is_same_v<Argument, int64_t>) {
      argument += weight_of(code);
    } else if constexpr (std::is_same_v<Argument, Sums::emitter_type>) {
      if (output.num_keys == 1) return argument(weight_of(code));
      argument(scramble_below(code, output.num_keys), weight_of(code));
    } else if constexpr (std::is_same_v<Argument, Map::emitter_type> ||
                         std::is_same_v<Argument, Map::inserter_type>) {
      argument(key_of(code, output.num_keys), weight_of(code));
    } else {
      argument(code);
    }
  }
};

class Mix {
 public:
  static constexpr char const* label = "subject's mix";
  static constexpr int64_t num_bins = 5;

  explicit Mix(int64_t capacity = 0, Exec const& exec = {})
      : exec_(exec),
        vector_a_(capacity, exec),
        vector_b_(capacity, exec),
        map_a_(capacity, exec),
        map_b_(capacity, exec),
        ragged_(capacity, exec),
        one_bin_(exec, "subject"),
        many_bins_(exec, "subject", num_bins) {}

  // Runs the job without checking anything. If it throws, call `recovers`.
  void run(MixJob const& job) {
    FeedCodes f{{}, {{}, 0, columns_for(job.items())}, runs_ = filled(job.items(), 0, exec_), {}};
    std::array<int64_t, num_parts> first_items{};
    for_each_container(job,
                       [&](int part, auto& one) { first_items[part] = one.begin(job.of(part)); });
    int k = 0;
    for (int const part : job.parts()) {
      counts_[part] = to_device(job.counts[part], exec_);
      int64_t const keys = part == one_bin ? 1 : part == many_bins ? num_bins : job.num_keys;
      f.outputs[k++] = {counts_[part], first_items[part], keys, part == job.cheated,
                        part == job.changed};
    }
    launch(job, f);
    for_each_container(job, [&](int part, auto& one) { one.end(job.of(part)); });
    add_to_totals(job);
  }

  // Runs the job: every output gets each value once, and items run as often as the contracts allow.
  testing::AssertionResult emits(MixJob const& job) {
    run(job);
    auto result = is_right();
    auto const runs = in_order(to_host(runs_, exec_));
    if (result && !runs.empty() &&
        (runs.front() < 1 || runs.back() > (job.may_rerun() ? most_runs() : 1))) {
      result = testing::AssertionFailure() << runs.front() << " to " << runs.back() << " runs";
    }
    return result << " (" << job << ")";
  }

  bool ran_an_item_twice() const { return in_order(to_host(runs_, exec_)).back() > 1; }

  testing::AssertionResult is_right() {
    auto result = testing::AssertionSuccess();
    for_each_container([&](int part, auto& one) {
      if (result && !(result = one.is_right())) result << " in part " << part;
    });
    auto totals = to_host(many_bins_.values(exec_), exec_);
    totals.insert(totals.end(), {one_bin_.value(exec_), sum_});
    return result ? same(totals, totals_) << " of the totals" : result;
  }

  // After `job` threw, each container is valid, and all outputs take more.
  testing::AssertionResult recovers(MixJob const& job) {
    auto result = testing::AssertionSuccess();
    for_each_container(job, [&](int part, auto& one) {
      if (result && !(result = one.recovers(job.of(part)))) result << " in part " << part;
    });
    clear_totals();
    return result ? emits(MixJob(job.shape, 20, 3)) : result;
  }

  void clear() {
    for_each_container([](int /*part*/, auto& one) { one.clear(); });
    clear_totals();
  }

 private:
  void launch(MixJob const& job, FeedCodes& f) {
    using Bellows::insert_into, Bellows::into, Bellows::parallel_emit, Bellows::repeatable;
    auto const constant = [&](Part part) {
      int64_t const largest = job.items() == 0 ? 0 : in_order(job.counts[part]).back();
      return Bellows::at_most(job.bound < 0 ? largest : job.bound);
    };
    auto const own = [&](Part part) {
      return Bellows::at_most(ItemCounts{counts_[part], 0, f.box.columns});
    };
    auto const sum = into(Kokkos::Sum<int64_t, Kokkos::HostSpace>(sum_));
    Bellows::ScratchPlan plan;
    f.slot = plan.per_thread<int64_t*>(1);
    switch (job.shape) {
      case Shape::batched:
        return parallel_emit(label, Range(exec_, 0, job.items()),
                             into(*vector_a_, constant(vector_a)), into(many_bins_),
                             into(*vector_b_, repeatable), sum, f);
      case Shape::all_eight:
        return parallel_emit(label, TaggedRange<Tag>(exec_, 0, job.items()), plan,
                             into(*vector_a_, constant(vector_a)), into(*vector_b_, own(vector_b)),
                             into(*map_a_, own(map_a)), into(*map_b_, constant(map_b)),
                             into(*ragged_, repeatable), into(one_bin_), into(many_bins_), sum, f);
      case Shape::inserting_box: {
        using Point = Box<2, Tag>::point_type;
        Point const lower{0, ItemCounts::first_column};
        Point const upper{job.items() / f.box.columns, lower[1] + f.box.columns};
        return parallel_emit(label, Box<2, Tag>(exec_, lower, upper), plan, sum,
                             insert_into(*vector_a_, own(vector_a)),
                             into(*vector_b_, constant(vector_b)), insert_into(*map_a_, own(map_a)),
                             into(*ragged_, constant(ragged_rows)), into(many_bins_), f);
      }
      case Shape::rerunning_teams:
        return parallel_emit(label, teams_for(exec_, job.of(0)),
                             into(*vector_a_, constant(vector_a)), into(*vector_b_, repeatable),
                             into(*map_b_, constant(map_b)), into(*ragged_, own(ragged_rows)),
                             into(one_bin_), into(many_bins_), sum, f);
      case Shape::inserting_teams:
        return parallel_emit(label, teams_for<Tag>(exec_, job.of(0)), plan,
                             insert_into(*vector_a_, constant(vector_a)),
                             insert_into(*map_a_, own(map_a)), into(*map_b_, constant(map_b)), sum,
                             f);
    }
  }

  template <class F>
  void for_each_container(F const& f) {
    f(vector_a, vector_a_);
    f(vector_b, vector_b_);
    f(map_a, map_a_);
    f(map_b, map_b_);
    f(ragged_rows, ragged_);
  }

  // Those of them that the job fills.
  template <class F>
  void for_each_container(MixJob const& job, F const& f) {
    auto const parts = job.parts();
    for_each_container([&](int part, auto& one) {
      if (std::count(parts.begin(), parts.end(), part) > 0) f(part, one);
    });
  }

  void add_to_totals(MixJob const& job) {
    totals_.back() = 0;  // A reducer overwrites its result.
    for (int const part : job.parts()) {
      for (int64_t item = 0; part >= num_containers && item < job.items(); ++item) {
        for (int place = 0; place < job.counts[part][item]; ++place) {
          int64_t const code = code_of(item, place);
          int64_t const at =
              part == many_bins ? scramble_below(code, num_bins) : num_bins + (part == reduced);
          totals_[at] += weight_of(code);
        }
      }
    }
  }

  void clear_totals() {
    one_bin_.clear(exec_);
    many_bins_.clear(exec_);
    sum_ = 0;
    totals_.assign(totals_.size(), 0);
  }

  Exec exec_;
  Checked<Vector> vector_a_;
  Checked<Vector> vector_b_;
  Checked<Map> map_a_;
  Checked<Map> map_b_;
  Checked<Ragged> ragged_;
  Sums one_bin_;
  Sums many_bins_;
  int64_t sum_ = 0;
  std::vector<int64_t> totals_ = std::vector<int64_t>(num_bins + 2);  // the bins, the one, the sum
  std::array<View<int*>, num_parts> counts_;
  View<int*> runs_;
};

}  // namespace BellowsTest
